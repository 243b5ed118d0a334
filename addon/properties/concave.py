"""`obj.tumble.concave`: how a mesh is cut into convex pieces, and those pieces."""

from bpy.props import FloatProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup

from .declarations import KEYABLE, UNKEYABLE


class TumbleConcave(PropertyGroup):
    tolerance: FloatProperty(
        name="Tolerance",
        description="The deepest hollow that may be filled in, as a share of the object's size. "
        "Less follows the mesh more closely, with more pieces",
        subtype="PERCENTAGE",
        default=3.0,
        min=0.5,
        soft_min=1.0,
        soft_max=10.0,
        max=50.0,
        precision=1,
        **UNKEYABLE,
    )
    max_pieces: IntProperty(
        name="Max Pieces",
        description="Join pieces until there are no more than this, even past the tolerance. "
        "Fewer bake faster",
        default=32,
        min=2,
        soft_max=128,
        max=1024,
        **UNKEYABLE,
    )
    pieces: StringProperty(name="Saved Pieces", options={"HIDDEN"}, **KEYABLE)


CLASSES = (TumbleConcave,)
