"""What drives a joint, and what breaks it. Forces are in SI units at any unit scale."""

import math
from typing import Any

from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
)

from .aliases import linear_alias
from .flags import KEYABLE, STEADY
from .watching import WATCHED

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
        name="Aim For", description="What the motor tries to reach", items=MOTOR_MODES, **STEADY
    )
    motor_axis: EnumProperty(
        name="Axis",
        description="Which of the six degrees the motor drives. It must not be locked",
        items=MOTOR_AXES,
        default="ANGULAR_Z",
        **STEADY,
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
        **STEADY,
    )
    motor_strength: amount(
        "Strength",
        "The most that the motor gives: a torque in N m, or on a slider a force in N",
        100,
    )


class JointSpring:
    use_spring: BoolProperty(
        name="Spring", description="Pull the joint back to its starting pose", **STEADY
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
        **STEADY,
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
        **STEADY,
    )
    spring_angular: BoolVectorProperty(
        name="Turn",
        description="The axes about which the spring pulls, unless they are locked",
        subtype="XYZ",
        default=(True,) * 3,
        **STEADY,
    )
    linear_stiffness_scale: _per_axis("Move Stiffness", "Multiplies the stiffness along each axis")
    linear_damping_scale: _per_axis("Move Damping", "Multiplies the damping along each axis")
    angular_stiffness_scale: _per_axis("Turn Stiffness", "Multiplies the stiffness about each axis")
    angular_damping_scale: _per_axis("Turn Damping", "Multiplies the damping about each axis")


class JointBreaking:
    use_break_force: BoolProperty(
        name="Break by Force", description="Let too hard a pull or push break the joint", **STEADY
    )
    break_force: amount(
        "Force (N)",
        "The joint breaks for good above this. Each kilogram that hangs on it is 9.81 N",
        1000,
    )
    use_break_torque: BoolProperty(
        name="Break by Torque", description="Let too hard a bend or twist break the joint", **STEADY
    )
    break_torque: amount("Torque (N m)", "The joint breaks for good above this bend or twist", 1000)
    use_break_impulse: BoolProperty(
        name="Break by Impulse", description="Let too hard a blow break the joint", **STEADY
    )
    break_impulse: amount(
        "Impulse (N s)",
        "The joint breaks for good if it passes on more than this in a sixtieth of a second",
        100,
    )
