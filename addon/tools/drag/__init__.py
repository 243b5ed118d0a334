"""Pose with Physics: drag a body or a figure into place."""
