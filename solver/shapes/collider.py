"""What a body is made of, and what it meets."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..algebra.arrays import IDENTITY, ZERO, Quaternion, Vector
from .shapes2 import Shape2
from .shapes3 import Shape3

ALL_LAYERS = 0xFFFFFFFF


@dataclass(frozen=True)
class Layers:
    """Two colliders meet when each one's `layer` shares a bit with the other's `mask`."""

    layer: int = ALL_LAYERS
    mask: int = ALL_LAYERS


@dataclass(frozen=True, kw_only=True)
class ColliderSettings:
    """What colliders have in any dimension."""

    friction: float = 0.5
    """A pair takes the geometric mean."""
    restitution: float = 0.0
    """0 to 1. A pair takes the larger."""
    ball_restitution: float = 0.0
    """The least between two balls, which take the smaller. Hard ones lose little to ringing."""
    rolling_resistance: float = 0.0
    """The slope (rise over run) on which a round shape just stays put. A pair takes the larger."""
    trigger: bool = False
    """Reports overlaps and pushes nothing."""
    layers: Layers = Layers()
    collides: bool = True
    """While false it meets nothing, and queries pass through it."""
    fluid_density: float = 0.0
    """In kg/m³. Above zero it is full of a fluid, in which bodies float. It reports overlaps."""
    fluid_drag: float = 1.0
    """Multiplies how much that slows them."""


@dataclass(frozen=True)
class Collider3(ColliderSettings):
    """A shape, placed in its body's frame, and its surface."""

    shape: Shape3 | Shape2
    """A 2D shape needs a world with a plane, and `rotation` must lay it in that."""
    offset: Vector = ZERO
    rotation: Quaternion = field(default=IDENTITY, kw_only=True)
    surface_velocity: Vector = field(default=ZERO, kw_only=True)
    """In its body's frame. Its surface runs like a conveyor belt, or its fluid flows."""
