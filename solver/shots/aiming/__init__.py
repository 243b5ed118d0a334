"""Find the throw that gives a chosen ending."""
