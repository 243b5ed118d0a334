"""`obj.tumble.body`: how an object moves."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty
from bpy.types import PropertyGroup

from .flags import KEYABLE, STEADY
from .versions import stamp

# Files hold the numbers, so an item keeps its number for good.
BODY_TYPES = (
    ("NONE", "None", "Takes no part in the simulation", 0),
    ("ACTIVE", "Active", "Falls, collides and gets keyframes from a bake", 1),
    ("PASSIVE", "Passive", "Stays put or follows its own animation, and pushes active bodies", 2),
)


class TumbleBody(PropertyGroup):
    type: EnumProperty(
        name="Type",
        description="The part that this object plays in the simulation",
        items=BODY_TYPES,
        update=stamp,
        **STEADY,
    )
    animated: BoolProperty(
        name="Animated",
        description="Follow the object's own animation. Key this off to let go of the body, "
        "which keeps its speed and spin",
        **KEYABLE,
    )
    use_density: BoolProperty(
        name="Use Density",
        description="Work the mass out from the collider's volume, so that bigger is heavier",
        default=True,
        **STEADY,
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
        **STEADY,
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
        **STEADY,
    )
    velocity: FloatVectorProperty(
        name="Velocity",
        description="Speed along the world's axes on the first frame",
        subtype="VELOCITY",
        unit="VELOCITY",
        soft_min=-1000.0,
        soft_max=1000.0,
        step=10,
        **STEADY,
    )
    angular_velocity: FloatVectorProperty(
        name="Spin per Second",
        description="Turning about the world's axes on the first frame",
        subtype="XYZ",
        unit="ROTATION",
        soft_min=-200.0,
        soft_max=200.0,
        step=1000,
        **STEADY,
    )
    linear_damping: FloatProperty(
        name="Linear Damping",
        description="Slows the body like thick air. At 1 it loses 63% of its speed each second",
        min=0.0,
        soft_max=10.0,
        **STEADY,
    )
    angular_damping: FloatProperty(
        name="Angular Damping",
        description="Slows the body's turning. At 1 it loses 63% of its spin each second",
        min=0.0,
        soft_max=10.0,
        **STEADY,
    )
