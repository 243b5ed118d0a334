"""`empty.tumble.joint`, and its baked readings. Forces are in SI units at any unit scale."""

import math
from collections.abc import Container
from typing import Any

from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Object, PropertyGroup, Scene

from .access import has_collider, tumble_of
from .bone_renames import remember_bones
from .declarations import KEYABLE, UNKEYABLE
from .migrations import stamp_version
from .watchers import WATCHED

LINEAR_ALIASES = {
    "lower": "lower_travel",
    "upper": "upper_travel",
    "motor_speed": "motor_travel_speed",
    "motor_target": "motor_travel_target",
}
"""A joint's angles, and the names under which a panel shows and keys them as lengths."""


def linear_alias(of: str, name: str, description: str, unit: Any = "LENGTH") -> Any:
    return FloatProperty(
        name=name,
        description=description,
        unit=unit,
        soft_min=-100.0,
        soft_max=100.0,
        step=1,
        precision=3,
        get=lambda group: getattr(group, of),
        set=lambda group, value: setattr(group, of, value),
        **KEYABLE,
    )


# Files hold the numbers, so an item keeps its number for good.
FREEDOMS = (
    ("LOCKED", "Locked", "Does not move this way", 0),
    ("LIMITED", "Limited", "Moves between two limits", 1),
    ("FREE", "Free", "Moves without limit", 2),
)
DEGREES = tuple(f"{motion}_{axis}" for motion in ("linear", "angular") for axis in "xyz")
"""The names of a six-degree joint's freedoms."""


def _limits(flags: dict[str, Any]) -> Any:
    """The limits that an Empty's joint, which can key them, shares with a bone's."""
    angle = {"subtype": "ANGLE", "soft_min": -math.pi, "soft_max": math.pi, "step": 100, **flags}

    class Limits:
        use_limit: BoolProperty(
            name="Limit", description="Stop the joint's turn or travel at two ends", **flags
        )
        lower: FloatProperty(
            name="Lower",
            description="The furthest turn clockwise, seen from the tip of the axis",
            default=-math.pi / 4,
            **angle,
        )
        upper: FloatProperty(
            name="Upper",
            description="The furthest turn anticlockwise, seen from the tip of the axis",
            default=math.pi / 4,
            **angle,
        )
        use_cone: BoolProperty(
            name="Cone", description="Stop the swing away from the joint's axis at a cone", **flags
        )
        cone_angle: FloatProperty(
            name="Angle",
            description="The furthest swing from the cone's centre",
            subtype="ANGLE",
            default=math.pi / 4,
            min=0.0,
            max=math.pi,
            step=100,
            **flags,
        )

    return Limits


SteadyLimits: Any = _limits(WATCHED)
_KeyableLimits: Any = _limits(KEYABLE)


def _freedom(verb: str, axis: str) -> Any:
    return EnumProperty(
        name=f"{verb} {axis}",
        description=f"Whether Body B may {verb.lower()} on the Empty's {axis} axis",
        items=FREEDOMS,
        **UNKEYABLE,
    )


def _ends(name: str, what: str, subtype: Any, default: float) -> Any:
    return FloatVectorProperty(
        name=name,
        description=f"The furthest {what} each limited axis, from the starting pose",
        subtype=subtype,
        default=(default,) * 3,
        step=100 if subtype == "EULER" else 1,
        precision=3,
        **KEYABLE,
    )


class JointLimits(_KeyableLimits):
    lower_travel: linear_alias("lower", "Lower", "The furthest travel backwards, from the start")
    upper_travel: linear_alias("upper", "Upper", "The furthest travel forwards, from the start")
    linear_x: _freedom("Move", "X")
    linear_y: _freedom("Move", "Y")
    linear_z: _freedom("Move", "Z")
    angular_x: _freedom("Turn", "X")
    angular_y: _freedom("Turn", "Y")
    angular_z: _freedom("Turn", "Z")
    linear_lower: _ends("Lower", "travel backwards along", "TRANSLATION", -0.5)
    linear_upper: _ends("Upper", "travel forwards along", "TRANSLATION", 0.5)
    angular_lower: _ends("Lower", "turn clockwise about", "EULER", -math.pi / 4)
    angular_upper: _ends("Upper", "turn anticlockwise about", "EULER", math.pi / 4)


# Files hold the numbers, so an item keeps its number for good.
MOTOR_MODES = (
    ("SPEED", "Speed", "Keep going at a speed", 0),
    ("TARGET", "Target", "Go to an angle or a travel, and hold it", 1),
)
MOTOR_AXES = (
    ("LINEAR_X", "Move X", "Push along the Empty's X axis", 0),
    ("LINEAR_Y", "Move Y", "Push along the Empty's Y axis", 1),
    ("LINEAR_Z", "Move Z", "Push along the Empty's Z axis", 2),
    ("ANGULAR_X", "Turn X", "Turn about the Empty's X axis", 3),
    ("ANGULAR_Y", "Turn Y", "Turn about the Empty's Y axis", 4),
    ("ANGULAR_Z", "Turn Z", "Turn about the Empty's Z axis", 5),
)


def amount(name: str, description: str, default: float) -> Any:
    """A force, or anything else that has no unit in Blender and is never negative."""
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=0.0,
        soft_max=1e6,
        step=100,
        **KEYABLE,
    )


def _per_axis(name: str, description: str) -> Any:
    return FloatVectorProperty(
        name=name,
        description=description,
        subtype="XYZ",
        default=(1.0,) * 3,
        min=0.0,
        soft_max=10.0,
        precision=3,
        **KEYABLE,
    )


class JointBearing:
    """Of a ball or a hinge, on an Empty or a bone."""

    use_bearing_friction: BoolProperty(
        name="Set Bearing Friction",
        description="Give the friction that grows with the load. Otherwise a joint with limits "
        "gets enough to come to rest, and pendulums and motors run free",
        **WATCHED,
    )
    bearing_friction: FloatProperty(
        name="Bearing Friction",
        description="Resists turning in proportion to the load, so it suits any mass. At 0 the "
        "joint swings on freely",
        default=0.15,
        min=0.0,
        soft_max=1.0,
        step=1,
        precision=3,
        **WATCHED,
    )


class JointMotor:
    use_motor: BoolProperty(name="Motor", description="Drive Body B against Body A", **KEYABLE)
    motor_mode: EnumProperty(
        name="Aim For", description="What the motor tries to reach", items=MOTOR_MODES, **UNKEYABLE
    )
    motor_axis: EnumProperty(
        name="Axis",
        description="Which of the six degrees the motor drives. It must not be locked",
        items=MOTOR_AXES,
        default="ANGULAR_Z",
        **UNKEYABLE,
    )
    motor_speed: FloatProperty(
        name="Speed per Second",
        description="The turn in each second, anticlockwise from the tip of the axis. On the way "
        "to a target it is the top speed, and 0 sets none",
        subtype="ANGLE",
        default=1.0,
        soft_min=-200.0,
        soft_max=200.0,
        step=1000,
        **KEYABLE,
    )
    motor_target: FloatProperty(
        name="Target",
        description="The angle to go to, from the starting pose. It may be several turns",
        subtype="ANGLE",
        soft_min=-10 * math.tau,
        soft_max=10 * math.tau,
        step=100,
        **KEYABLE,
    )
    motor_travel_speed: linear_alias(
        "motor_speed",
        "Speed",
        "The speed along the axis. On the way to a target it is the top speed, and 0 sets none",
        "VELOCITY",
    )
    motor_travel_target: linear_alias(
        "motor_target", "Target", "The travel to go to, from the starting pose"
    )
    use_motor_strength: BoolProperty(
        name="Set Strength",
        description="Give the motor a strength at which it stalls. Otherwise it is far stronger "
        "than the bodies that it moves are heavy",
        **UNKEYABLE,
    )
    motor_strength: amount(
        "Strength",
        "The most that the motor gives: a torque in N m, or on a slider a force in N",
        100,
    )


class JointSpring:
    use_spring: BoolProperty(
        name="Spring", description="Pull the joint back to its starting pose", **UNKEYABLE
    )
    frequency: FloatProperty(
        name="Frequency (Hz)",
        description="Bounces in a second, whatever the load weighs. Higher is stiffer: the load "
        "sags 25 cm at 1 and 6 cm at 2",
        default=2.0,
        min=0.0,
        soft_max=15.0,
        step=10,
        **KEYABLE,
    )
    damping_ratio: FloatProperty(
        name="Damping Ratio",
        description="At 0 it bounces for ever, and at 1 it settles without a bounce",
        default=0.3,
        min=0.0,
        soft_max=2.0,
        **KEYABLE,
    )
    use_stiffness: BoolProperty(
        name="Set Stiffness",
        description="Give the spring in newtons, so that a heavier load stretches it further",
        **UNKEYABLE,
    )
    stiffness: amount("Stiffness (N/m)", "The pull for each metre of stretch", 1000)
    damping: amount("Damping (N s/m)", "The drag for each metre a second of stretching", 10)
    angular_stiffness: amount(
        "Angular Stiffness (N m/rad)", "The torque for each radian of turn", 100
    )
    angular_damping: amount(
        "Angular Damping (N m s/rad)", "The drag for each radian a second of turning", 1
    )
    spring_linear: BoolVectorProperty(
        name="Move",
        description="The axes along which the spring pulls, unless they are locked",
        subtype="XYZ",
        default=(True,) * 3,
        **UNKEYABLE,
    )
    spring_angular: BoolVectorProperty(
        name="Turn",
        description="The axes about which the spring pulls, unless they are locked",
        subtype="XYZ",
        default=(True,) * 3,
        **UNKEYABLE,
    )
    linear_stiffness_scale: _per_axis("Move Stiffness", "Multiplies the stiffness along each axis")
    linear_damping_scale: _per_axis("Move Damping", "Multiplies the damping along each axis")
    angular_stiffness_scale: _per_axis("Turn Stiffness", "Multiplies the stiffness about each axis")
    angular_damping_scale: _per_axis("Turn Damping", "Multiplies the damping about each axis")


class JointBreaking:
    use_break_force: BoolProperty(
        name="Break by Force",
        description="Let too hard a pull or push break the joint",
        **UNKEYABLE,
    )
    break_force: amount(
        "Force (N)",
        "The joint breaks for good above this. Each kilogram that hangs on it is 9.81 N",
        1000,
    )
    use_break_torque: BoolProperty(
        name="Break by Torque",
        description="Let too hard a bend or twist break the joint",
        **UNKEYABLE,
    )
    break_torque: amount("Torque (N m)", "The joint breaks for good above this bend or twist", 1000)
    use_break_impulse: BoolProperty(
        name="Break by Impulse", description="Let too hard a blow break the joint", **UNKEYABLE
    )
    break_impulse: amount(
        "Impulse (N s)",
        "The joint breaks for good if it passes on more than this in a sixtieth of a second",
        100,
    )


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
        update=remember_bones,
        **UNKEYABLE,
    )


def _end(side: str) -> Any:
    return PointerProperty(
        name=f"End {side}",
        description=f"An object that marks where the joint is tied to Body {side}. Leave it empty "
        "for that body's centre or, on the world's side, for this Empty",
        type=Object,
        **UNKEYABLE,
    )


class TumbleJoint(JointLimits, JointBearing, JointMotor, JointSpring, JointBreaking, PropertyGroup):
    type: EnumProperty(
        name="Type",
        description="How two bodies may move about this Empty, whose Z is the joint's axis",
        items=JOINT_TYPES,
        update=stamp_version,
        **UNKEYABLE,
    )
    a: PointerProperty(
        name="Body A",
        description="The body that angles and travel are measured against. Leave it empty for "
        "the world",
        type=Object,
        poll=_can_join,
        update=remember_bones,
        **UNKEYABLE,
    )
    b: PointerProperty(
        name="Body B",
        description="The body that moves against the other. Leave it empty for the world",
        type=Object,
        poll=_can_join,
        update=remember_bones,
        **UNKEYABLE,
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
        name="Axle", description="The axis that the wheel spins about", items=AXLES, **UNKEYABLE
    )
    end_a: _end("A")
    end_b: _end("B")
    use_rope: BoolProperty(
        name="Rope",
        description="Go slack when the ends come closer, instead of pushing them apart",
        **UNKEYABLE,
    )
    use_length: BoolProperty(
        name="Set Length",
        description="Give the length, instead of taking the distance between the ends at the start",
        **UNKEYABLE,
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


class TumbleReadings(PropertyGroup):
    first_frame: IntProperty(**UNKEYABLE)
    # Text, because an array property has a fixed length.
    table: StringProperty(
        description="Base64 of little-endian float32: each frame's angle, swing, travel and length",
        **UNKEYABLE,
    )
    broke: BoolProperty(**UNKEYABLE)
    break_frame: IntProperty(**UNKEYABLE)


def forget_readings(scene: Scene, keep: Container[Object] = ()) -> None:
    for obj in scene.objects:
        if obj.type == "EMPTY" and tumble_of(obj).readings.table and obj not in keep:
            tumble_of(obj).property_unset("readings")
