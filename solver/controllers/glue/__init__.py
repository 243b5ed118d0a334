"""Glued bodies move as one rigid cluster, and the loads on its bonds say where it breaks."""
