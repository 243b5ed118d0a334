"""`empty.tumble.joint`: its type, its bodies and its ends."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import Object, PropertyGroup

from .access import has_collider
from .flags import KEYABLE, STEADY
from .joint_forces import JointBearing, JointBreaking, JointMotor, JointSpring, amount
from .joint_limits import JointLimits
from .renames import remember
from .versions import stamp

# Files hold the numbers, so an item keeps its number for good.
JOINT_TYPES = (
    ("NONE", "None", "No joint", 0),
    ("BALL", "Ball", "Turns every way about one point, like a shoulder or a chain's link", 1),
    ("HINGE", "Hinge", "Turns about one axis, like a door or a knee", 2),
    ("SLIDER", "Slider", "Slides along one axis without turning, like a drawer or a piston", 3),
    ("WHEEL", "Wheel", "Body B spins on an axle, and rides on a sprung suspension", 4),
    ("DISTANCE", "Distance", "Keeps two points a length apart, like a rod or a rope", 5),
    ("SPRING", "Spring", "Pulls and pushes two points towards a length", 6),
    ("FIXED", "Fixed", "Holds the bodies together like a weld", 7),
    ("SIX_DOF", "Six Degrees", "Each of three moves and three turns is locked, limited or free", 8),
)
AXLES = (
    ("AUTO", "Automatic", "The axis that Body B is round about", 0),
    ("X", "X", "The Empty's X axis", 1),
    ("Y", "Y", "The Empty's Y axis", 2),
    ("Z", "Z", "The Empty's Z axis. The suspension is then upright", 3),
)
TWO_ENDED = frozenset({"DISTANCE", "SPRING"})


def _can_join(_joint: PropertyGroup, obj: Object) -> bool:
    return has_collider(obj) or obj.type == "ARMATURE"


def _bone(side: str) -> Any:
    return StringProperty(
        name=f"Bone {side}",
        description=f"The bone that the joint holds, if Body {side} is an armature. Leave it empty "
        "for the one nearest this Empty",
        update=remember,
        **STEADY,
    )


def _end(side: str) -> Any:
    return PointerProperty(
        name=f"End {side}",
        description=f"An object that marks where the joint is tied to Body {side}. Leave it empty "
        "for that body's centre or, on the world's side, for this Empty",
        type=Object,
        **STEADY,
    )


class TumbleJoint(JointLimits, JointBearing, JointMotor, JointSpring, JointBreaking, PropertyGroup):
    type: EnumProperty(
        name="Type",
        description="How two bodies may move about this Empty, whose Z is the joint's axis",
        items=JOINT_TYPES,
        update=stamp,
        **STEADY,
    )
    a: PointerProperty(
        name="Body A",
        description="The body that angles and travel are measured against. Leave it empty for "
        "the world",
        type=Object,
        poll=_can_join,
        update=remember,
        **STEADY,
    )
    b: PointerProperty(
        name="Body B",
        description="The body that moves against the other. Leave it empty for the world",
        type=Object,
        poll=_can_join,
        update=remember,
        **STEADY,
    )
    bone_a: _bone("A")
    bone_b: _bone("B")
    enabled: BoolProperty(
        name="Enabled",
        description="Key this off to let go. Keyed on again, it pulls the bodies back into place",
        default=True,
        **KEYABLE,
    )
    collide: BoolProperty(
        name="Bodies Collide",
        description="Let the two bodies hit each other instead of passing through",
        **KEYABLE,
    )
    friction: amount(
        "Friction",
        "What it takes to move the joint: a torque in N m to turn it, or a force in N to slide it",
        0,
    )
    axle: EnumProperty(
        name="Axle", description="The axis that the wheel spins about", items=AXLES, **STEADY
    )
    end_a: _end("A")
    end_b: _end("B")
    use_rope: BoolProperty(
        name="Rope",
        description="Go slack when the ends come closer, instead of pushing them apart",
        **STEADY,
    )
    use_length: BoolProperty(
        name="Set Length",
        description="Give the length, instead of taking the distance between the ends at the start",
        **STEADY,
    )
    length: FloatProperty(
        name="Length",
        description="Of the rod, the rope or the spring at rest. Key it to winch",
        subtype="DISTANCE",
        default=1.0,
        min=0.0,
        soft_max=100.0,
        precision=3,
        **KEYABLE,
    )
