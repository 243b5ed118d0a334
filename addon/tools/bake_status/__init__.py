"""Tell when a bake is out of date, and take in the artist's edits to it as they are made."""
