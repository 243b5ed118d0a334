"""`obj.tumble.glue`: breakable bonds to the pieces that it touches."""

from typing import Any

from bpy.types import PropertyGroup

from .declarations import amount, distance, string, switch
from .migrations import stamp_version

MORTAR = 100.0
"""In kPa."""


def _use_strength(glue: Any, context: object) -> None:
    stamp_version(glue, context)
    glue.use_strength = True


class TumbleGlue(PropertyGroup):
    enabled: switch(
        "Glue", "Bond this to each piece of its group that it touches on the first frame"
    )
    group: string("Group", "Only pieces with the same group are bonded")
    factor: amount(
        "Factor",
        "Multiplies the strength that the material gives. Key it down to bring the thing down, "
        "or to 0 to let go",
        default=1.0,
        soft_max=10.0,
        precision=3,
        keyable=True,
    )
    strength: amount(
        "Strength (kPa)",
        "The pull that a bond bears for its area: dried mud is 20, mortar 100 and concrete 1000. "
        "Two pieces use the lesser value. Key it to 0 to let go",
        default=MORTAR,
        soft_max=10000.0,
        step=500,
        precision=1,
        keyable=True,
        update=_use_strength,
    )
    # After `strength`, so that a copy of the settings in their order gets this right.
    use_strength: switch(
        "Set Strength",
        "Give the strength yourself, so that what is too heavy for it breaks. Otherwise the "
        "material gives it, and what is glued holds its own weight",
    )
    use_gap: switch(
        "Set Gap", "Say how wide a gap the glue bridges, instead of going by the pieces' size"
    )
    gap: distance(
        "Gap",
        "Pieces this far apart still count as touching. A group uses its widest value",
        default=0.01,
        soft_max=1.0,
        precision=4,
    )
