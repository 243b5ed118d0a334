"""Cut an object into glued pieces, and bring it back."""
