"""`empty.tumble.joint`, and its baked readings. Forces are in SI units at any unit scale."""

import math
from collections.abc import Container
from functools import partial
from typing import Any

from bpy.types import Object, PropertyGroup, Scene

from .access import has_collider, is_plain_empty, tumble_of
from .bone_renames import remember_bones
from .declarations import (
    amount,
    angle,
    choice,
    curve,
    distance,
    integer,
    number,
    pointer,
    string,
    switch,
    switches,
    vector,
)
from .joint_types import JOINT_ITEMS
from .migrations import stamp_version
from .watchers import notify_watchers

_AXLES = (
    ("AUTO", "Automatic", "The axis that Body B is round about", 0),
    ("X", "X", "The Empty's X axis", 1),
    ("Y", "Y", "The Empty's Y axis", 2),
    ("Z", "Z", "The Empty's Z axis. The suspension is then upright", 3),
)
_FREEDOMS = (
    ("LOCKED", "Locked", "Does not move this way", 0),
    ("LIMITED", "Limited", "Moves between two limits", 1),
    ("FREE", "Free", "Moves without limit", 2),
)
_MOTOR_MODES = (
    ("SPEED", "Speed", "Keep going at a speed", 0),
    ("TARGET", "Target", "Go to an angle or a travel, and hold it", 1),
)
_MOTOR_AXES = (
    ("LINEAR_X", "Move X", "Push along the Empty's X axis", 0),
    ("LINEAR_Y", "Move Y", "Push along the Empty's Y axis", 1),
    ("LINEAR_Z", "Move Z", "Push along the Empty's Z axis", 2),
    ("ANGULAR_X", "Turn X", "Turn about the Empty's X axis", 3),
    ("ANGULAR_Y", "Turn Y", "Turn about the Empty's Y axis", 4),
    ("ANGULAR_Z", "Turn Z", "Turn about the Empty's Z axis", 5),
)
LINEAR_ALIASES = {
    "lower": "lower_travel",
    "upper": "upper_travel",
    "motor_speed": "motor_travel_speed",
    "motor_target": "motor_travel_target",
    "ratio": "radius",
}
"""A joint's angles and ratio, and the names under which a panel shows and keys them as lengths."""


def _linear_alias(of: str, name: str, description: str, unit: Any = "LENGTH") -> Any:
    """A second name for a number, since Blender fixes each property's unit."""
    return number(
        name,
        description,
        unit=unit,
        soft_min=-100.0,
        soft_max=100.0,
        step=1,
        precision=3,
        get=lambda group: getattr(group, of),
        set=lambda group, value: setattr(group, of, value),
        keyable=True,
    )


def _limits(**flags: Any) -> Any:
    """The limits that an Empty's joint, which can key them, shares with a bone's."""
    end = partial(angle, soft_min=-math.pi, soft_max=math.pi, **flags)

    class Limits:
        use_limit: switch("Limit", "Stop the joint's turn or travel at two ends", **flags)
        lower: end(
            "Lower",
            "The furthest turn clockwise, seen from the tip of the axis",
            default=-math.pi / 4,
        )
        upper: end(
            "Upper",
            "The furthest turn anticlockwise, seen from the tip of the axis",
            default=math.pi / 4,
        )
        use_cone: switch("Cone", "Stop the swing away from the joint's axis at a cone", **flags)
        cone_angle: angle(
            "Angle",
            "The furthest swing from the cone's centre",
            default=math.pi / 4,
            min=0.0,
            max=math.pi,
            **flags,
        )
        use_ellipse: switch(
            "Elliptical",
            "Give the cone another angle to the sides, as a hip has",
            **{name: value for name, value in flags.items() if name != "keyable"},
        )
        side_angle: angle(
            "Side Angle",
            "The furthest swing either way along a bone's Side axis or an Empty's X axis. "
            "Cone Angle is then the swing at right angles to that",
            default=math.pi / 8,
            min=0.0,
            max=math.pi,
            **flags,
        )

    return Limits


BoneLimits: Any = _limits(update=notify_watchers)
_KeyableLimits: Any = _limits(keyable=True)


def _freedom(verb: str, axis: str) -> Any:
    return choice(
        f"{verb} {axis}",
        f"Whether Body B may {verb.lower()} on the Empty's {axis} axis",
        items=_FREEDOMS,
    )


def _ends(name: str, what: str, subtype: Any, default: float) -> Any:
    return vector(
        name,
        f"The furthest {what} each limited axis, from the starting pose",
        subtype=subtype,
        default=(default,) * 3,
        step=100 if subtype == "EULER" else 1,
        precision=3,
        keyable=True,
    )


class JointLimits(_KeyableLimits):
    lower_travel: _linear_alias("lower", "Lower", "The furthest travel backwards, from the start")
    upper_travel: _linear_alias("upper", "Upper", "The furthest travel forwards, from the start")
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


def _force(name: str, description: str, default: float) -> Any:
    """A force, or anything else that has no unit in Blender and is never negative."""
    return amount(name, description, default=default, soft_max=1e6, step=100, keyable=True)


def _per_axis(name: str, description: str) -> Any:
    return vector(
        name,
        description,
        subtype="XYZ",
        default=(1.0,) * 3,
        min=0.0,
        soft_max=10.0,
        precision=3,
        keyable=True,
    )


class JointBearing:
    """Of a ball or a hinge, on an Empty or a bone."""

    use_bearing_friction: switch(
        "Set Bearing Friction",
        "Give the friction that grows with the load. Otherwise a joint with limits "
        "gets enough to come to rest, and pendulums and motors run free",
        update=notify_watchers,
    )
    bearing_friction: amount(
        "Bearing Friction",
        "Resists turning in proportion to the load, so it suits any mass. At 0 the "
        "joint swings on freely",
        default=0.15,
        soft_max=1.0,
        step=1,
        precision=3,
        update=notify_watchers,
    )


class JointMotor:
    use_motor: switch("Motor", "Drive Body B against Body A", keyable=True)
    motor_mode: choice("Aim For", "What the motor tries to reach", items=_MOTOR_MODES)
    motor_axis: choice(
        "Axis",
        "Which of the six degrees the motor drives. It must not be locked",
        items=_MOTOR_AXES,
        default="ANGULAR_Z",
    )
    motor_speed: angle(
        "Speed per Second",
        "The turn in each second, anticlockwise from the tip of the axis. On the way "
        "to a target it is the top speed, and 0 sets none",
        default=1.0,
        soft_min=-200.0,
        soft_max=200.0,
        step=1000,
        keyable=True,
    )
    motor_target: angle(
        "Target",
        "The angle to go to, from the starting pose. It may be several turns",
        soft_min=-10 * math.tau,
        soft_max=10 * math.tau,
        keyable=True,
    )
    motor_travel_speed: _linear_alias(
        "motor_speed",
        "Speed",
        "The speed along the axis. On the way to a target it is the top speed, and 0 sets none",
        "VELOCITY",
    )
    motor_travel_target: _linear_alias(
        "motor_target", "Target", "The travel to go to, from the starting pose"
    )
    use_motor_strength: switch(
        "Set Strength",
        "Give the motor a strength at which it stalls. Otherwise it is far stronger "
        "than the bodies that it moves are heavy",
    )
    motor_strength: _force(
        "Strength",
        "The most that the motor gives: a torque in N m, or on a slider a force in N",
        100,
    )


class JointSpring:
    use_spring: switch("Spring", "Pull the joint back to its starting pose")
    frequency: amount(
        "Frequency (Hz)",
        "Bounces in a second, whatever the load weighs. Higher is stiffer: the load "
        "sags 25 cm at 1 and 6 cm at 2",
        default=2.0,
        soft_max=15.0,
        step=10,
        keyable=True,
    )
    damping_ratio: amount(
        "Damping Ratio",
        "At 0 it bounces for ever, and at 1 it settles without a bounce",
        default=0.3,
        soft_max=2.0,
        keyable=True,
    )
    use_stiffness: switch(
        "Set Stiffness", "Give the spring in newtons, so that a heavier load stretches it further"
    )
    stiffness: _force("Stiffness (N/m)", "The pull for each metre of stretch", 1000)
    damping: _force("Damping (N s/m)", "The drag for each metre a second of stretching", 10)
    angular_stiffness: _force(
        "Angular Stiffness (N m/rad)", "The torque for each radian of turn", 100
    )
    angular_damping: _force(
        "Angular Damping (N m s/rad)", "The drag for each radian a second of turning", 1
    )
    spring_linear: switches(
        "Move",
        "The axes along which the spring pulls, unless they are locked",
        subtype="XYZ",
        default=(True,) * 3,
    )
    spring_angular: switches(
        "Turn",
        "The axes about which the spring pulls, unless they are locked",
        subtype="XYZ",
        default=(True,) * 3,
    )
    linear_stiffness_scale: _per_axis("Move Stiffness", "Multiplies the stiffness along each axis")
    linear_damping_scale: _per_axis("Move Damping", "Multiplies the damping along each axis")
    angular_stiffness_scale: _per_axis("Turn Stiffness", "Multiplies the stiffness about each axis")
    angular_damping_scale: _per_axis("Turn Damping", "Multiplies the damping about each axis")


class JointBreaking:
    use_break_force: switch("Break by Force", "Let too hard a pull or push break the joint")
    break_force: _force(
        "Force (N)",
        "The joint breaks for good above this. Each kilogram that hangs on it is 9.81 N",
        1000,
    )
    use_break_torque: switch("Break by Torque", "Let too hard a bend or twist break the joint")
    break_torque: _force("Torque (N m)", "The joint breaks for good above this bend or twist", 1000)
    use_break_impulse: switch("Break by Impulse", "Let too hard a blow break the joint")
    break_impulse: _force(
        "Impulse (N s)",
        "The joint breaks for good if it passes on more than this in a sixtieth of a second",
        100,
    )


def _pulley(side: str) -> Any:
    return pointer(
        f"Over {side}",
        f"An object that marks the point which Body {side} hangs from. Leave it empty for straight "
        "above that body, at this Empty's height",
    )


class JointMachine:
    ratio: number(
        "Ratio",
        "How many times as fast Body B goes as Body A. Gears turn opposite ways, or below 0 the "
        "same way, as under a belt",
        default=1.0,
        soft_min=-100.0,
        soft_max=100.0,
        precision=4,
        keyable=True,
    )
    radius: _linear_alias(
        "ratio", "Radius", "How far the rack slides for each radian that the pinion turns"
    )
    over_a: _pulley("A")
    over_b: _pulley("B")
    path: curve("Path", "The curve that Body B runs along. It may be animated, or on another body")
    use_align: switch(
        "Follow Curve",
        "Turn Body B with the curve, like a car on a rail. Otherwise it swings and spins freely",
        default=True,
    )


def _can_join(_joint: PropertyGroup, obj: Object) -> bool:
    return has_collider(obj) or obj.type == "ARMATURE" or is_plain_empty(obj)


def _bone(side: str) -> Any:
    return string(
        f"Bone {side}",
        f"The bone or piece that the joint holds, if Body {side} has many. Leave it empty "
        "for the one nearest this Empty",
        update=remember_bones,
    )


def _end(side: str) -> Any:
    return pointer(
        f"End {side}",
        f"An object that marks where the joint is tied to Body {side}. Leave it empty "
        "for that body's centre or, on the world's side, for this Empty",
    )


class TumbleJoint(
    JointLimits, JointBearing, JointMotor, JointSpring, JointBreaking, JointMachine, PropertyGroup
):
    type: choice(
        "Type",
        "How two bodies may move about this Empty, whose Z is the joint's axis",
        items=JOINT_ITEMS,
        update=stamp_version,
    )
    a: pointer(
        "Body A",
        "The body that angles and travel are measured against. Leave it empty for the world",
        poll=_can_join,
        update=remember_bones,
    )
    b: pointer(
        "Body B",
        "The body that moves against the other. Leave it empty for the world",
        poll=_can_join,
        update=remember_bones,
    )
    bone_a: _bone("A")
    bone_b: _bone("B")
    enabled: switch(
        "Enabled",
        "Key this off to let go, and on to take hold",
        default=True,
        keyable=True,
    )
    use_grab: switch(
        "Grab",
        "When Enabled is keyed on, take hold where the bodies then are, instead of pulling them "
        "into the places that they have on the first frame",
        default=True,
    )
    collide: switch(
        "Bodies Collide",
        "Let the two bodies hit each other instead of passing through",
        keyable=True,
    )
    friction: _force(
        "Friction",
        "What it takes to move the joint: a torque in N m to turn it, or a force in N to slide it",
        0,
    )
    axle: choice("Axle", "The axis that the wheel spins about", items=_AXLES)
    end_a: _end("A")
    end_b: _end("B")
    use_rope: switch("Rope", "Go slack when the ends come closer, instead of pushing them apart")
    use_length: switch(
        "Set Length",
        "Give the length, instead of taking the distance between the ends at the start",
    )
    length: distance(
        "Length",
        "Of the rod, the rope or the spring at rest. Key it to winch",
        default=1.0,
        soft_max=100.0,
        precision=3,
        keyable=True,
    )


class TumbleReadings(PropertyGroup):
    """What a bake measured of a joint. Scripts use `api.read_joint`."""

    first_frame: integer()
    # Text, because an array property has a fixed length.
    table: string(
        description="Base64 of little-endian float32: each frame's angle, swing, travel and length"
    )
    broke: switch()
    break_frame: integer()


def forget_readings(scene: Scene, keep: Container[Object] = ()) -> None:
    for obj in scene.objects:
        if obj.type == "EMPTY" and tumble_of(obj).readings.table and obj not in keep:
            tumble_of(obj).property_unset("readings")
