"""`obj.tumble.collider`: an object's shape, surface and collision layers."""

from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np
from bpy.types import PropertyGroup

from .declarations import amount, choice, distance, factor, number, switch, switches, vector
from .migrations import stamp_version

LAYER_COUNT = 32
_BITS = [1 << place for place in range(LAYER_COUNT)]


def to_bits(flags: Iterable[bool]) -> int:
    return sum(compress(_BITS, flags))


def to_flags(bits: int) -> list[bool]:
    return [bool(bits >> place & 1) for place in range(LAYER_COUNT)]


class CollisionLayers:
    layers: switches(
        "Layers",
        "The collision layers that this is on",
        size=LAYER_COUNT,
        subtype="LAYER",
        default=(True,) * LAYER_COUNT,
    )
    mask: switches(
        "Collides With",
        "This passes through whatever is on none of these layers",
        size=LAYER_COUNT,
        subtype="LAYER",
        default=(True,) * LAYER_COUNT,
    )


SHAPES = (
    (
        "AUTO",
        "Automatic",
        "The simple shape that the object is, or else its hull if active and its mesh if passive",
        "SHADERFX",
        0,
    ),
    ("BOX", "Box", "The object's local bounds", "MESH_CUBE", 1),
    ("SPHERE", "Sphere", "As wide as the longest side", "MESH_UVSPHERE", 2),
    ("CAPSULE", "Capsule", "Along the longest side", "MESH_CAPSULE", 3),
    ("CYLINDER", "Cylinder", "Along the side that is unlike the other two", "MESH_CYLINDER", 4),
    ("CONE", "Cone", "With its tip at the object's narrow end", "MESH_CONE", 5),
    ("HULL", "Convex Hull", "Wrapped round the object, with no hollows", "MESH_ICOSPHERE", 6),
    ("CONCAVE", "Concave", "Cut into convex pieces, which keeps its hollows", "MESH_TORUS", 7),
    ("MESH", "Mesh", "Every face, from both sides. For passive bodies", "MESH_MONKEY", 8),
)


def _start_from_bounds(collider: Any, _context: object) -> None:
    """So that ticking the box changes nothing until a number is changed."""
    size = np.ptp(np.array(collider.id_data.bound_box), axis=0)
    if collider.use_size and size.any() and not collider.is_property_set("size"):
        collider.size = size


class TumbleCollider(CollisionLayers, PropertyGroup):
    shape: choice("Shape", "The shape that other bodies touch", items=SHAPES)
    enabled: switch(
        "Collides",
        "While this is off the body passes through everything, but still falls and "
        "hangs on its joints",
        default=True,
        keyable=True,
    )
    friction: amount(
        "Friction",
        "Grip: 0 slides like ice and 1 holds like rubber. Two surfaces use the "
        "geometric mean of their values",
        default=0.5,
        soft_max=2.0,
        keyable=True,
    )
    restitution: factor(
        "Bounciness",
        "The share of its speed that a body keeps in a bounce. Two surfaces use the larger value",
        keyable=True,
    )
    rolling_resistance: amount(
        "Rolling Resistance",
        "Brings round things to a stop: the slope, as rise over run, on which one just "
        "stays put. Two surfaces use the larger value",
        soft_max=1.0,
        step=1,
        precision=3,
        keyable=True,
    )
    surface_velocity: vector(
        "Surface Velocity",
        "The surface runs like a conveyor belt, along the object's own axes, while the object "
        "stays put. In water it is the current",
        subtype="VELOCITY",
        unit="VELOCITY",
        soft_min=-100.0,
        soft_max=100.0,
        step=10,
        keyable=True,
    )
    trigger: switch(
        "Trigger", "Let bodies pass through, and list each one that enters in the bake's report"
    )
    use_fluid: switch(
        "Water", "Fill this passive body with water, in which others float", update=stamp_version
    )
    fluid_density: number(
        "Density (kg/m³)",
        "What is less dense floats: oil is 900, fresh water 1000 and sea water 1025",
        default=1000.0,
        min=1e-6,
        soft_min=1.0,
        soft_max=14000.0,
        step=1000,
        precision=0,
    )
    fluid_drag: amount(
        "Drag",
        "How much it slows bodies and takes them along: 1 is water, and 10 is like syrup",
        default=1.0,
        soft_max=20.0,
    )
    use_fluid_depth: switch(
        "Set Depth",
        "Say how deep the water under a plane is. Otherwise it is as deep as it is wide",
    )
    fluid_depth: distance(
        "Depth", "How far the water reaches under a plane", default=2.0, min=1e-4, soft_max=100.0
    )
    offset: vector(
        "Offset",
        "Move the collider along the object's own axes. It scales with the object",
        subtype="TRANSLATION",
        update=stamp_version,
        precision=4,
    )
    rotation: vector(
        "Rotation",
        "Turn the collider about its middle",
        subtype="EULER",
        step=100,
        update=stamp_version,
    )
    use_size: switch(
        "Set Size",
        "Fit the shape to a size of your own, and not to the object's bounds",
        update=_start_from_bounds,
    )
    size: vector(
        "Size",
        "The collider's whole width along the object's own axes. It scales with the object",
        subtype="XYZ_LENGTH",
        update=stamp_version,
        default=(1.0, 1.0, 1.0),
        min=0.0,
        soft_max=100.0,
        precision=4,
    )
