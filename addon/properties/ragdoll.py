"""`armature.tumble.ragdoll`, and what each pose bone stores of its part.

A bone's lengths and directions are in its own space, from its head, so they scale with it.
"""

from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
)
from bpy.types import PropertyGroup

from .flags import STEADY
from .joint import JOINT_TYPES
from .joint_forces import JointBearing
from .joint_limits import SteadyLimits
from .layers import CollisionLayers
from .versions import stamp


class RagdollMaterial(CollisionLayers):
    """The settings that the Add operator shares with the finished ragdoll."""

    friction: FloatProperty(
        name="Friction",
        description="Grip of every part: 0 slides like ice and 1 holds like rubber",
        default=0.6,
        min=0.0,
        soft_max=2.0,
        **STEADY,
    )
    damping: FloatProperty(
        name="Damping",
        description="Calms the flailing of limbs. The figure falls as fast as anything else",
        default=0.5,
        min=0.0,
        soft_max=10.0,
        **STEADY,
    )


class TumbleRagdoll(RagdollMaterial, PropertyGroup):
    enabled: BoolProperty(
        name="Ragdoll",
        description="Let this armature fall from its pose on the first frame",
        update=stamp,
        **STEADY,
    )


class TumbleBoneBody(PropertyGroup):
    enabled: BoolProperty(
        name="Ragdoll Part",
        description="Simulate this bone. Otherwise it follows its parent and its own animation",
        **STEADY,
    )
    mass: FloatProperty(
        name="Mass (kg)",
        description="A heavier part drags its neighbours along",
        default=1.0,
        min=1e-9,
        soft_min=0.001,
        soft_max=1000.0,
        step=10,
        **STEADY,
    )
    center_of_mass: FloatVectorProperty(
        name="Center of Mass",
        description="Where the part balances, from the middle of its capsule",
        subtype="TRANSLATION",
        precision=4,
        **STEADY,
    )


class TumbleBoneCollider(PropertyGroup):
    length: FloatProperty(
        name="Length",
        description="The capsule's size along the bone, from tip to tip",
        subtype="DISTANCE",
        default=0.3,
        min=1e-6,
        **STEADY,
    )
    radius: FloatProperty(
        name="Radius",
        description="Half the capsule's thickness",
        subtype="DISTANCE",
        default=0.05,
        min=1e-6,
        step=1,
        **STEADY,
    )
    offset: FloatVectorProperty(
        name="Offset",
        description="The middle of the capsule, from the bone's head",
        subtype="TRANSLATION",
        default=(0.0, 0.15, 0.0),
        **STEADY,
    )


class TumbleBoneJoint(SteadyLimits, JointBearing, PropertyGroup):
    type: EnumProperty(
        name="Type",
        description="How this part turns, at its head, against the nearest part above it",
        items=JOINT_TYPES[:3],
        **STEADY,
    )
    axis: FloatVectorProperty(
        name="Axis",
        description="The direction in the bone that a hinge turns about and a ball twists about",
        subtype="XYZ",
        default=(0.0, 1.0, 0.0),
        soft_min=-1.0,
        soft_max=1.0,
        **STEADY,
    )
    cone_axis: FloatVectorProperty(
        name="Center",
        description="The direction of the cone's centre, in the bone as it is in the rest pose",
        subtype="XYZ",
        default=(0.0, 1.0, 0.0),
        soft_min=-1.0,
        soft_max=1.0,
        **STEADY,
    )
    friction: FloatProperty(
        name="Friction (N m)",
        description="The torque that it takes to turn the joint. More makes it stiffer, "
        "and stops a hanging part from swinging on",
        min=0.0,
        soft_max=100.0,
        precision=3,
        **STEADY,
    )
    tolerate_start: BoolProperty(
        name="Allow Starting Pose",
        description="Let a pose that starts beyond a limit stay there instead of snapping back",
        default=True,
        **STEADY,
    )
