"""Drag things about on a shot's first frame."""
