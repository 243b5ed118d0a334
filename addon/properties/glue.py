"""`obj.tumble.glue`: breakable bonds to the pieces that it touches."""

from bpy.types import PropertyGroup

from .declarations import amount, distance, string, switch

DEFAULT_STRENGTH = 100.0
STRENGTH = amount(
    "Strength (kPa)",
    "The pull that a bond bears for its area: dried mud is 20, mortar 100 and concrete 3000. "
    "Two pieces use the lesser value. Key it to 0 to let go",
    default=DEFAULT_STRENGTH,
    soft_max=10000.0,
    step=500,
    precision=1,
    keyable=True,
)


class TumbleGlue(PropertyGroup):
    enabled: switch(
        "Glue", "Bond this to each piece of its group that it touches on the first frame"
    )
    group: string("Group", "Only pieces with the same group are bonded")
    strength: STRENGTH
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
