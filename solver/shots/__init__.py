"""A shot goes in, a recording comes out. Neither knows Blender."""
