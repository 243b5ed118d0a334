"""`obj.tumble.concave`: how a mesh is cut into convex pieces, and those pieces."""

from bpy.types import PropertyGroup


class TumbleConcave(PropertyGroup):
    pass


CLASSES = (TumbleConcave,)
