"""`obj.tumble.body`: how an object moves."""

from typing import Any

from bpy.types import PropertyGroup

from .declarations import amount, choice, duration, number, string, switch, switches, vector
from .migrations import stamp_version


def force_vector(name: str, description: str) -> Any:
    return vector(
        name,
        description,
        subtype="XYZ",
        soft_min=-1e6,
        soft_max=1e6,
        step=1000,
        precision=2,
        keyable=True,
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


BODY_TYPES = (
    ("NONE", "None", "Takes no part in the simulation", 0),
    ("ACTIVE", "Active", "Falls, collides and gets keyframes from a bake", 1),
    ("PASSIVE", "Passive", "Stays put or follows its own animation, and pushes active bodies", 2),
    ("PART", "Part", "Adds its shape and mass to the body that it is parented to", 3),
)
_PIECES = (
    ("AUTO", "Auto", "Each instance of nodes, particles, vertices or faces is a body", 0),
    ("WHOLE", "Whole", "All that the object shows is one body", 1),
    ("INSTANCES", "Instances", "Each instance is a body, and each object of a collection too", 2),
    ("LOOSE_PARTS", "Loose Parts", "Each separate part of the mesh, or each letter, is a body", 3),
)


class TumbleBody(AppliedForces, PropertyGroup):
    type: choice(
        "Type",
        "The part that this object plays in the simulation",
        items=BODY_TYPES,
        update=stamp_version,
    )
    pieces: choice(
        "Pieces",
        "Whether the object is one body, or many that all have its settings",
        items=_PIECES,
        update=stamp_version,
    )
    velocity_attribute: string(
        "Velocity",
        "The vector attribute that is added to each piece's velocity, along the object's axes",
        default="velocity",
    )
    density_attribute: string(
        "Density",
        "The attribute that gives each piece its density in kg/m³, where it is above zero",
        default="density",
    )
    frame_attribute: string(
        "First Frame",
        "The attribute that gives the frame on which each piece appears",
        default="first_frame",
    )
    animated: switch(
        "Animated",
        "Follow the object's own animation. Key this off to let go of the body, "
        "which keeps its speed and spin",
        keyable=True,
    )
    use_return_time: switch(
        "Set Return Time",
        "Say how long the way back to the animation takes, instead of suiting it to the distance",
    )
    return_time: duration(
        "Return Time",
        "How long the body takes to rejoin its animation once Animated is keyed on again",
        default=0.5,
        soft_max=5.0,
        step=10,
    )
    use_density: switch(
        "Use Density",
        "Work the mass out from the volume, so that bigger is heavier",
        default=True,
    )
    use_mesh_volume: switch(
        "Mesh Volume",
        "With an Automatic or Convex Hull shape, weigh only what the mesh encloses, and not the "
        "hollows that the shape wraps",
        default=True,
    )
    use_watertight: switch(
        "Watertight",
        "Water stays out of its hollows, so it floats as a boat does, even if it is made of steel",
    )
    # Blender's own mass unit would show these multiplied by the cube of the unit scale.
    density: number(
        "Density (kg/m³)",
        "Mass of a cubic metre: pine is 500, water 1000, stone 2600 and steel 7800",
        default=1000.0,
        min=1e-6,
        soft_min=1.0,
        soft_max=20000.0,
        step=1000,
        precision=0,
    )
    mass: number(
        "Mass (kg)",
        "A heavier body pushes lighter ones aside. It falls no faster",
        default=1.0,
        min=1e-9,
        soft_min=0.001,
        soft_max=10000.0,
        step=10,
        precision=3,
    )
    velocity: vector(
        "Velocity",
        "Speed along the world's axes on the first frame",
        subtype="VELOCITY",
        unit="VELOCITY",
        soft_min=-1000.0,
        soft_max=1000.0,
        step=10,
    )
    angular_velocity: vector(
        "Spin per Second",
        "Turning about the world's axes on the first frame",
        subtype="XYZ",
        unit="ROTATION",
        soft_min=-200.0,
        soft_max=200.0,
        step=1000,
    )
    linear_damping: amount(
        "Linear Damping",
        "Slows the body like thick air. At 1 it loses 63% of its speed each second",
        soft_max=10.0,
        keyable=True,
    )
    angular_damping: amount(
        "Angular Damping",
        "Slows the body's turning. At 1 it loses 63% of its spin each second",
        soft_max=10.0,
        keyable=True,
    )
    enabled: switch(
        "In Simulation",
        "While this is off the body touches nothing, its joints let go, and it waits "
        "where it is. Key it to add or remove the body during the shot",
        default=True,
        keyable=True,
    )
    frozen: switch(
        "Frozen",
        "Hold the body still, as an obstacle. Key this off, and it goes on with the "
        "speed that it had",
        keyable=True,
    )
    start_asleep: switch(
        "Start Asleep",
        "Stay put, even in mid-air, until something touches, pushes or wakes the body",
    )
    wait_for_trigger: switch(
        "Wait for Trigger", "Stay put, whatever hits the body, until a trigger reaches it"
    )
    wake: switch(
        "Wake",
        "The body cannot sleep while this is on. Key it on to wake the body on a frame",
        keyable=True,
    )
    gravity_scale: number(
        "Gravity Scale",
        "Multiplies gravity for this body: at 0 it floats, and below 0 it rises",
        default=1.0,
        soft_min=-10.0,
        soft_max=10.0,
        keyable=True,
    )
    angular_impulse: force_vector(
        "Angular Impulse (N m s)",
        "A flick about the world's axes, given once on each of its keyframes, or on the first "
        "frame if it has none",
    )
    lock_rotation: switch("Lock Rotation", "Keep the body from turning at all")
    lock_linear: switches(
        "Lock Movement", "The world's axes along which the body cannot move", subtype="XYZ"
    )
    lock_angular: switches(
        "Lock Turning", "The world's axes about which the body cannot turn", subtype="XYZ"
    )
    gyroscopic: switch(
        "Gyroscopic",
        "Let an uneven body wobble and flip as it spins, as real ones do",
        default=True,
    )
    continuous: switch(
        "Continuous Collision",
        "Look ahead along the body's path, so that at speed it cannot pass through thin things",
        default=True,
    )
    use_center_of_mass: switch(
        "Set Center of Mass",
        "Balance the body at a point of your own, and not at its collider's true centre",
        update=stamp_version,
    )
    center_of_mass: vector(
        "Center of Mass",
        "Where the body balances, from the object's origin and along its own axes",
        subtype="TRANSLATION",
        precision=4,
    )
    use_inertia: switch(
        "Set Inertia",
        "Say how hard the body is to turn, instead of working it out from the collider",
        update=stamp_version,
    )
    inertia: vector(
        "Inertia (kg m²)",
        "How hard the body is to turn about each of its own axes, through its centre of mass",
        subtype="XYZ",
        default=(1.0, 1.0, 1.0),
        min=1e-15,
        soft_min=0.001,
        soft_max=1e6,
        precision=3,
    )
