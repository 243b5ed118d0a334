"""Collision layers, which colliders and ragdolls share."""

from collections.abc import Iterable
from itertools import compress

from bpy.props import BoolVectorProperty

from .flags import STEADY

LAYER_COUNT = 32
_BITS = [1 << place for place in range(LAYER_COUNT)]


def to_bits(flags: Iterable[bool]) -> int:
    return sum(compress(_BITS, flags))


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
