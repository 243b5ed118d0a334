"""`obj.tumble.collider`: an object's shape and surface."""

from bpy.props import EnumProperty, FloatProperty
from bpy.types import PropertyGroup

from .flags import STEADY

# Files hold the numbers, so an item keeps its number for good. 7 is kept for concave bodies.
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
    ("MESH", "Mesh", "Every face, from both sides. For passive bodies", "MESH_MONKEY", 8),
)


class TumbleCollider(PropertyGroup):
    shape: EnumProperty(
        name="Shape", description="The shape that other bodies touch", items=SHAPES, **STEADY
    )
    friction: FloatProperty(
        name="Friction",
        description="Grip: 0 slides like ice and 1 holds like rubber. Two surfaces use the "
        "geometric mean of their values",
        default=0.5,
        min=0.0,
        soft_max=2.0,
        **STEADY,
    )
    restitution: FloatProperty(
        name="Bounciness",
        description="The share of its speed that a body keeps in a bounce. Two surfaces use the "
        "larger value",
        subtype="FACTOR",
        min=0.0,
        max=1.0,
        **STEADY,
    )
