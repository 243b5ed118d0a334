"""`obj.tumble.glue`: breakable bonds to the pieces that it touches."""

from typing import Any

from bpy.props import BoolProperty, FloatProperty, StringProperty
from bpy.types import PropertyGroup

from .declarations import KEYABLE, UNKEYABLE

DEFAULT_STRENGTH = 100.0
STRENGTH: dict[str, Any] = {
    "name": "Strength (kPa)",
    "description": "The pull that a bond bears for its area: dried mud is 20, mortar 100 and "
    "concrete 3000. Two pieces use the lesser value. Key it to 0 to let go",
    "default": DEFAULT_STRENGTH,
    "min": 0.0,
    "soft_max": 10000.0,
    "step": 500,
    "precision": 1,
}


class TumbleGlue(PropertyGroup):
    enabled: BoolProperty(
        name="Glue",
        description="Bond this to each piece of its group that it touches on the first frame",
        **UNKEYABLE,
    )
    group: StringProperty(
        name="Group", description="Only pieces with the same group are bonded", **UNKEYABLE
    )
    strength: FloatProperty(**STRENGTH, **KEYABLE)
    use_gap: BoolProperty(
        name="Set Gap",
        description="Say how wide a gap the glue bridges, instead of going by the pieces' size",
        **UNKEYABLE,
    )
    gap: FloatProperty(
        name="Gap",
        description="Pieces this far apart still count as touching. A group uses its widest value",
        subtype="DISTANCE",
        default=0.01,
        min=0.0,
        soft_max=1.0,
        precision=4,
        **UNKEYABLE,
    )


CLASSES = (TumbleGlue,)
