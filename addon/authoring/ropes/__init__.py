"""Make a rope or a chain from a curve, and tie its ends."""
