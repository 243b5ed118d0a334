"""Scene to Shot, with the problems found on the way."""
