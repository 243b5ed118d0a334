"""`empty.tumble.joint`, and the limits that a bone's joint shares with it."""

import math

from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty
from bpy.types import Object, PropertyGroup

from .access import is_body
from .flags import STEADY
from .versions import stamp

# Files hold the numbers, so an item keeps its number for good.
JOINT_TYPES = (
    ("NONE", "None", "No joint", 0),
    ("BALL", "Ball", "Turns every way about one point, like a shoulder or a chain's link", 1),
    ("HINGE", "Hinge", "Turns about one axis, like a door or a knee", 2),
)


class JointLimits:
    use_limit: BoolProperty(
        name="Limit", description="Stop the turn about the joint's axis at two angles", **STEADY
    )
    lower: FloatProperty(
        name="Lower",
        description="The furthest turn clockwise, seen from the tip of the axis",
        subtype="ANGLE",
        default=-math.pi / 4,
        soft_min=-math.pi,
        soft_max=math.pi,
        step=100,
        **STEADY,
    )
    upper: FloatProperty(
        name="Upper",
        description="The furthest turn anticlockwise, seen from the tip of the axis",
        subtype="ANGLE",
        default=math.pi / 4,
        soft_min=-math.pi,
        soft_max=math.pi,
        step=100,
        **STEADY,
    )
    use_cone: BoolProperty(
        name="Cone", description="Stop the swing away from the joint's axis at a cone", **STEADY
    )
    cone_angle: FloatProperty(
        name="Angle",
        description="The furthest swing from the cone's centre",
        subtype="ANGLE",
        default=math.pi / 4,
        min=0.0,
        max=math.pi,
        step=100,
        **STEADY,
    )


def _can_join(_joint: PropertyGroup, obj: Object) -> bool:
    return is_body(obj)


class TumbleJoint(JointLimits, PropertyGroup):
    type: EnumProperty(
        name="Type",
        description="How two bodies may move about this Empty, whose Z is the joint's axis",
        items=JOINT_TYPES,
        update=stamp,
        **STEADY,
    )
    a: PointerProperty(
        name="Body A",
        description="The body that angles are measured against. Leave it empty for the world",
        type=Object,
        poll=_can_join,
        **STEADY,
    )
    b: PointerProperty(
        name="Body B",
        description="The body that turns against the other. Leave it empty for the world",
        type=Object,
        poll=_can_join,
        **STEADY,
    )
    collide: BoolProperty(
        name="Bodies Collide",
        description="Let the two bodies hit each other instead of passing through",
        **STEADY,
    )
