"""Cut a mesh into convex pieces, and keep them in the file."""
