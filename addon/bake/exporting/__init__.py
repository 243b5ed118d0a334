"""One file for each format that a bake is exported to, and what they share."""
