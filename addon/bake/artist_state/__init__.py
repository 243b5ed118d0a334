"""Keep the artist's state through a bake, take in their edits, and bring both back."""
