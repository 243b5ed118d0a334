"""`obj.tumble.concave`: how a mesh is cut into convex pieces, and those pieces."""

from bpy.types import PropertyGroup

from .declarations import integer, number, string

USUAL_PIECES = 32


class TumbleConcave(PropertyGroup):
    tolerance: number(
        "Tolerance",
        "The deepest hollow that may be filled in, as a share of the object's size. "
        "Less follows the mesh more closely, with more pieces",
        subtype="PERCENTAGE",
        default=3.0,
        min=0.5,
        soft_min=1.0,
        soft_max=10.0,
        max=50.0,
        precision=1,
    )
    max_pieces: integer(
        "Max Pieces",
        "Join pieces until there are no more than this, even past the tolerance. Fewer bake "
        "faster. From 32 up, an extruded outline such as a gear gets all that its teeth need",
        default=USUAL_PIECES,
        min=2,
        soft_max=128,
        max=1024,
    )
    pieces: string("Saved Pieces", options={"HIDDEN"})
