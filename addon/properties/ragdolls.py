"""`armature.tumble.ragdoll`, and what each pose bone stores of its part.

A bone's lengths and directions are in its own space, from its head, so they scale with it.
"""

from collections.abc import Sequence
from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Object, PropertyGroup

from .access import pose_bones, tumble_of
from .bodies import AppliedForces, force_vector
from .bone_renames import remember_bones
from .colliders import CollisionLayers
from .declarations import KEYABLE, LIST, UNKEYABLE
from .joints import JOINT_TYPES, JointBearing, SteadyLimits
from .migrations import stamp_version
from .watchers import WATCHED, notify_watchers, unwatched

TRUNK = ("pelvis", "spine", "chest", "neck", "head")
LIMBS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
SIDES = {"l": "Left", "r": "Right"}
ROLES = {role: role.title() for role in TRUNK} | {
    f"{limb}_{side}": f"{word} {limb.replace('_', ' ').title()}"
    for side, word in SIDES.items()
    for limb in LIMBS
}
"""Each part's property, and its label."""


class TumbleMapping(PropertyGroup):
    __annotations__ = {
        role: StringProperty(  # type: ignore[func-returns-value]
            name=label,
            description=f"The bone that is the {label.lower()}. Fit again after changing it",
            update=remember_bones,
            **UNKEYABLE,
        )
        for role, label in ROLES.items()
    }


def store_corners(stored: Any, corners: Sequence[Any]) -> None:
    while len(stored) > len(corners):
        try:
            stored.remove(len(stored) - 1)
        except TypeError:  # An override cannot remove its library's items, so they are repeats.
            break
    while len(stored) < len(corners):
        place = len(stored)
        stored.add().name = str(place)  # An override saves only the items that have names.
    for place, item in enumerate(stored if corners else ()):
        item.co = corners[place % len(corners)]


def _bodies(armature: Object) -> list[Any]:
    bodies = (tumble_of(bone).body for bone in pose_bones(armature))
    return [body for body in bodies if body.enabled]


def total_mass(armature: Object) -> float:
    return sum(body.mass for body in _bodies(armature))


@unwatched()
def scale_masses(armature: Object, mass: float) -> None:
    """Scale the parts' masses to a new total."""
    before = total_mass(armature)
    for body in _bodies(armature):
        body.mass *= mass / before


def _active_part(ragdoll: Any) -> int:
    armature = ragdoll.id_data
    active = armature.data.bones.active if armature.pose else None
    return armature.pose.bones.find(active.name) if active else -1


def _activate_part(ragdoll: Any, index: int) -> None:
    armature = ragdoll.id_data
    if 0 <= index < len(pose_bones(armature)):
        chosen = armature.pose.bones[index]
        for bone in pose_bones(armature):
            bone_state(bone).select = bone == chosen
        armature.data.bones.active = chosen.bone


def bone_state(bone: Any) -> Any:
    """Whatever has `select` and `hide`, which Blender 5 moved to the pose bone."""
    return bone if hasattr(bone, "select") else bone.bone


class PartViews:
    # An override must not record this, or loading it would scale the parts a second time.
    mass: FloatProperty(
        name="Total Mass (kg)",
        description="Of all the parts together. Changing it scales every part's mass",
        min=1e-6,
        soft_min=0.1,
        soft_max=1000.0,
        step=100,
        options=set(),
        get=lambda ragdoll: total_mass(ragdoll.id_data),
        set=lambda ragdoll, mass: scale_masses(ragdoll.id_data, mass),
    )
    active_bone_index: IntProperty(
        name="Active Part",
        description="The bone whose settings are shown",
        get=_active_part,
        set=_activate_part,
        **UNKEYABLE,
    )


# Files hold the numbers, which are those of an object's shapes.
BONE_SHAPES = (
    ("CAPSULE", "Capsule", "A rod with round ends", "MESH_CAPSULE", 3),
    ("BOX", "Box", "Flat sides, for a foot or a hand", "MESH_CUBE", 1),
    ("SPHERE", "Sphere", "A ball", "MESH_UVSPHERE", 2),
    ("HULL", "Skin Hull", "Wrapped round the skin as it was fitted", "MESH_ICOSPHERE", 6),
)


class RagdollMaterial(CollisionLayers):
    """The settings that the Add operator shares with the finished ragdoll."""

    friction: FloatProperty(
        name="Friction",
        description="Grip of every part: 0 slides like ice and 1 holds like rubber",
        default=0.6,
        min=0.0,
        soft_max=2.0,
        **UNKEYABLE,
    )
    damping: FloatProperty(
        name="Damping",
        description="Calms the flailing of limbs. The figure falls as fast as anything else",
        default=0.5,
        min=0.0,
        soft_max=10.0,
        **UNKEYABLE,
    )


class AnimationFollowing:
    """How hard a rig, or one bone, tries to keep to its animation."""

    follow: FloatProperty(
        name="Follow",
        description="At 1 the bones are exactly the animation, and push things aside. At 0 they "
        "fall freely. Key it down to let go, and up to lead them back",
        subtype="FACTOR",
        min=0.0,
        max=1.0,
        **KEYABLE,
    )
    strength: FloatProperty(
        name="Strength",
        description="Muscles that pull the joints towards the animated pose. 0 is limp, and 1 "
        "holds the pose against the figure's own weight",
        subtype="FACTOR",
        min=0.0,
        soft_max=1.0,
        max=100.0,
        **KEYABLE,
    )


class TumbleRagdoll(RagdollMaterial, AnimationFollowing, PartViews, PropertyGroup):
    enabled: BoolProperty(
        name="Ragdoll",
        description="Let this armature fall from its pose on the first frame",
        update=stamp_version,
        **UNKEYABLE,
    )
    velocity: FloatVectorProperty(
        name="Velocity",
        description="Of the whole figure on the first frame, along the world's axes",
        subtype="VELOCITY",
        **UNKEYABLE,
    )
    impulse: force_vector(
        "Impulse (N s)",
        "A blast on the whole figure along the world's axes, given once on each of its "
        "keyframes, or on the first frame if it has none. It adds impulse ÷ mass to the velocity",
    )
    use_props: BoolProperty(
        name="Props Collide",
        description="Keep weapons, shields and other meshes that ride on a part out of the floor "
        "and other things. They never touch the figure itself, and hidden ones are left out",
        default=True,
        **UNKEYABLE,
    )
    use_mirror: BoolProperty(
        name="Mirror Edits",
        description="Copy each change of a part's mass, shape or joint to its opposite",
        **UNKEYABLE,
    )
    mapping: PointerProperty(type=TumbleMapping, **UNKEYABLE)
    known_size: FloatProperty(name="Span When Shaped", options={"HIDDEN"}, **KEYABLE)


class TumbleBoneBody(AppliedForces, PropertyGroup):
    enabled: BoolProperty(
        name="Ragdoll Part",
        description="Simulate this bone. Otherwise it follows its parent and its own animation",
        **UNKEYABLE,
    )
    mass: FloatProperty(
        name="Mass (kg)",
        description="A heavier part drags its neighbours along",
        default=1.0,
        min=1e-9,
        soft_min=0.001,
        soft_max=1000.0,
        step=10,
        **WATCHED,
    )
    center_of_mass: FloatVectorProperty(
        name="Center of Mass",
        description="Where the part balances, from the middle of its shape",
        subtype="TRANSLATION",
        precision=4,
        **WATCHED,
    )


class TumbleBonePoint(PropertyGroup):
    co: FloatVectorProperty(name="Corner", subtype="XYZ", **UNKEYABLE)


class TumbleBoneCollider(PropertyGroup):
    shape: EnumProperty(
        name="Shape",
        description="The shape that other bodies touch",
        items=BONE_SHAPES,
        default="CAPSULE",
        **WATCHED,
    )
    length: FloatProperty(
        name="Length",
        description="The capsule's size along the bone, from tip to tip",
        subtype="DISTANCE",
        default=0.3,
        min=1e-6,
        **WATCHED,
    )
    radius: FloatProperty(
        name="Radius",
        description="Half the thickness of the capsule or the sphere",
        subtype="DISTANCE",
        default=0.05,
        min=1e-6,
        step=1,
        **WATCHED,
    )
    offset: FloatVectorProperty(
        name="Offset",
        description="The middle of the shape, from the bone's head",
        subtype="TRANSLATION",
        default=(0.0, 0.15, 0.0),
        **WATCHED,
    )
    rotation: FloatVectorProperty(
        name="Rotation",
        description="Turns the shape about its middle. Unturned, a capsule runs along the bone",
        subtype="EULER",
        step=100,
        **WATCHED,
    )
    size: FloatVectorProperty(
        name="Size",
        description="Of the box or the hull, from side to side along its own axes",
        subtype="XYZ_LENGTH",
        default=(0.1, 0.3, 0.1),
        min=1e-6,
        step=1,
        **WATCHED,
    )
    # A hull's corners, from -0.5 to 0.5 on each axis, so that `size` stretches them.
    points: CollectionProperty(type=TumbleBonePoint, **LIST)


def _hung(joint: PropertyGroup, context: object) -> None:
    remember_bones(joint)
    notify_watchers(joint, context)


class TumbleBoneJoint(SteadyLimits, JointBearing, PropertyGroup):
    type: EnumProperty(
        name="Type",
        description="How this part turns, at its head, against the nearest part above it",
        items=JOINT_TYPES[:3],
        **WATCHED,
    )
    parent: StringProperty(
        name="Hangs From",
        description="The bone that this part is joined to. Leave it empty for the nearest part "
        "above it",
        update=_hung,
        **UNKEYABLE,
    )
    axis: FloatVectorProperty(
        name="Axis",
        description="The direction in the bone that a hinge turns about and a ball twists about",
        subtype="XYZ",
        default=(0.0, 1.0, 0.0),
        soft_min=-1.0,
        soft_max=1.0,
        **WATCHED,
    )
    cone_axis: FloatVectorProperty(
        name="Center",
        description="The direction of the cone's centre, in the bone as it is in the rest pose",
        subtype="XYZ",
        default=(0.0, 1.0, 0.0),
        soft_min=-1.0,
        soft_max=1.0,
        **WATCHED,
    )
    friction: FloatProperty(
        name="Friction (N m)",
        description="The torque that it takes to turn the joint. More makes it stiffer, "
        "and stops a hanging part from swinging on",
        min=0.0,
        soft_max=100.0,
        precision=3,
        **WATCHED,
    )
    tolerate_start: BoolProperty(
        name="Allow Starting Pose",
        description="Let a pose that starts beyond a limit stay there instead of snapping back",
        default=True,
        **WATCHED,
    )
