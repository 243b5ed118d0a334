"""Forces that act from a distance: fields and blasts."""
