"""`obj.tumble.body`: how an object moves."""

from typing import Any

from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
)
from bpy.types import PropertyGroup

from .declarations import KEYABLE, UNKEYABLE
from .migrations import stamp_version


def force_vector(name: str, description: str) -> Any:
    return FloatVectorProperty(
        name=name,
        description=description,
        subtype="XYZ",
        soft_min=-1e6,
        soft_max=1e6,
        step=1000,
        precision=2,
        **KEYABLE,
    )


class AppliedForces:
    force: force_vector(
        "Force (N)",
        "A steady push on the centre of mass, along the world's axes. It takes 9.81 N to lift "
        "each kilogram",
    )
    torque: force_vector("Torque (N m)", "A steady twist about the world's axes")
    impulse: force_vector(
        "Impulse (N s)",
        "A kick along the world's axes, given once on each of its keyframes, or on the first "
        "frame if it has none. It adds impulse ÷ mass to the velocity",
    )


# Files hold the numbers, so an item keeps its number for good.
BODY_TYPES = (
    ("NONE", "None", "Takes no part in the simulation", 0),
    ("ACTIVE", "Active", "Falls, collides and gets keyframes from a bake", 1),
    ("PASSIVE", "Passive", "Stays put or follows its own animation, and pushes active bodies", 2),
    ("PART", "Part", "Adds its shape and mass to the body that it is parented to", 3),
)


class TumbleBody(AppliedForces, PropertyGroup):
    type: EnumProperty(
        name="Type",
        description="The part that this object plays in the simulation",
        items=BODY_TYPES,
        update=stamp_version,
        **UNKEYABLE,
    )
    animated: BoolProperty(
        name="Animated",
        description="Follow the object's own animation. Key this off to let go of the body, "
        "which keeps its speed and spin",
        **KEYABLE,
    )
    use_return_time: BoolProperty(
        name="Set Return Time",
        description="Say how long the way back to the animation takes, instead of suiting it to "
        "the distance",
        **UNKEYABLE,
    )
    return_time: FloatProperty(
        name="Return Time",
        description="How long the body takes to rejoin its animation once Animated is keyed on "
        "again",
        subtype="TIME_ABSOLUTE",
        unit="TIME_ABSOLUTE",
        default=0.5,
        min=0.0,
        soft_max=5.0,
        step=10,
        **UNKEYABLE,
    )
    use_density: BoolProperty(
        name="Use Density",
        description="Work the mass out from the collider's volume, so that bigger is heavier",
        default=True,
        **UNKEYABLE,
    )
    # Blender's own mass unit would show these multiplied by the cube of the unit scale.
    density: FloatProperty(
        name="Density (kg/m³)",
        description="Mass of a cubic metre: pine is 500, water 1000, stone 2600 and steel 7800",
        default=1000.0,
        min=1e-6,
        soft_min=1.0,
        soft_max=20000.0,
        step=1000,
        precision=0,
        **UNKEYABLE,
    )
    mass: FloatProperty(
        name="Mass (kg)",
        description="A heavier body pushes lighter ones aside. It falls no faster",
        default=1.0,
        min=1e-9,
        soft_min=0.001,
        soft_max=10000.0,
        step=10,
        precision=3,
        **UNKEYABLE,
    )
    velocity: FloatVectorProperty(
        name="Velocity",
        description="Speed along the world's axes on the first frame",
        subtype="VELOCITY",
        unit="VELOCITY",
        soft_min=-1000.0,
        soft_max=1000.0,
        step=10,
        **UNKEYABLE,
    )
    angular_velocity: FloatVectorProperty(
        name="Spin per Second",
        description="Turning about the world's axes on the first frame",
        subtype="XYZ",
        unit="ROTATION",
        soft_min=-200.0,
        soft_max=200.0,
        step=1000,
        **UNKEYABLE,
    )
    linear_damping: FloatProperty(
        name="Linear Damping",
        description="Slows the body like thick air. At 1 it loses 63% of its speed each second",
        min=0.0,
        soft_max=10.0,
        **KEYABLE,
    )
    angular_damping: FloatProperty(
        name="Angular Damping",
        description="Slows the body's turning. At 1 it loses 63% of its spin each second",
        min=0.0,
        soft_max=10.0,
        **KEYABLE,
    )
    enabled: BoolProperty(
        name="In Simulation",
        description="While this is off the body touches nothing, its joints let go, and it waits "
        "where it is. Key it to add or remove the body during the shot",
        default=True,
        **KEYABLE,
    )
    frozen: BoolProperty(
        name="Frozen",
        description="Hold the body still, as an obstacle. Key this off, and it goes on with the "
        "speed that it had",
        **KEYABLE,
    )
    start_asleep: BoolProperty(
        name="Start Asleep",
        description="Stay put, even in mid-air, until something touches, pushes or wakes the body",
        **UNKEYABLE,
    )
    wait_for_trigger: BoolProperty(
        name="Wait for Trigger",
        description="Stay put, whatever hits the body, until a trigger reaches it",
        **UNKEYABLE,
    )
    wake: BoolProperty(
        name="Wake",
        description="The body cannot sleep while this is on. Key it on to wake the body on a frame",
        **KEYABLE,
    )
    gravity_scale: FloatProperty(
        name="Gravity Scale",
        description="Multiplies gravity for this body: at 0 it floats, and below 0 it rises",
        default=1.0,
        soft_min=-10.0,
        soft_max=10.0,
        **KEYABLE,
    )
    angular_impulse: force_vector(
        "Angular Impulse (N m s)",
        "A flick about the world's axes, given once on each of its keyframes, or on the first "
        "frame if it has none",
    )
    lock_rotation: BoolProperty(
        name="Lock Rotation", description="Keep the body from turning at all", **UNKEYABLE
    )
    lock_linear: BoolVectorProperty(
        name="Lock Movement",
        description="The world's axes along which the body cannot move",
        subtype="XYZ",
        **UNKEYABLE,
    )
    lock_angular: BoolVectorProperty(
        name="Lock Turning",
        description="The world's axes about which the body cannot turn",
        subtype="XYZ",
        **UNKEYABLE,
    )
    gyroscopic: BoolProperty(
        name="Gyroscopic",
        description="Let an uneven body wobble and flip as it spins, as real ones do",
        default=True,
        **UNKEYABLE,
    )
    continuous: BoolProperty(
        name="Continuous Collision",
        description="Look ahead along the body's path, so that at speed it cannot pass through "
        "thin things",
        default=True,
        **UNKEYABLE,
    )
    use_center_of_mass: BoolProperty(
        name="Set Center of Mass",
        description="Balance the body at a point of your own, and not at its collider's true "
        "centre",
        update=stamp_version,
        **UNKEYABLE,
    )
    center_of_mass: FloatVectorProperty(
        name="Center of Mass",
        description="Where the body balances, from the object's origin and along its own axes",
        subtype="TRANSLATION",
        precision=4,
        **UNKEYABLE,
    )
    use_inertia: BoolProperty(
        name="Set Inertia",
        description="Say how hard the body is to turn, instead of working it out from the collider",
        update=stamp_version,
        **UNKEYABLE,
    )
    inertia: FloatVectorProperty(
        name="Inertia (kg m²)",
        description="How hard the body is to turn about each of its own axes, through its centre "
        "of mass",
        subtype="XYZ",
        default=(1.0, 1.0, 1.0),
        min=1e-15,
        soft_min=0.001,
        soft_max=1e6,
        precision=3,
        **UNKEYABLE,
    )
