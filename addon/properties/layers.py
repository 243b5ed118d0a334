"""Collision layers, which colliders and ragdolls share."""

from collections.abc import Iterable

from bpy.props import BoolVectorProperty

from .flags import STEADY

LAYER_COUNT = 32


def to_bits(flags: Iterable[bool]) -> int:
    return sum(1 << place for place, flag in enumerate(flags) if flag)


def to_flags(bits: int) -> list[bool]:
    return [bool(bits >> place & 1) for place in range(LAYER_COUNT)]


class CollisionLayers:
    layers: BoolVectorProperty(
        name="Layers",
        description="The collision layers that this is on",
        size=LAYER_COUNT,
        subtype="LAYER",
        default=(True,) * LAYER_COUNT,
        **STEADY,
    )
    mask: BoolVectorProperty(
        name="Collides With",
        description="This passes through whatever is on none of these layers",
        size=LAYER_COUNT,
        subtype="LAYER",
        default=(True,) * LAYER_COUNT,
        **STEADY,
    )
