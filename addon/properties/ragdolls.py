"""`armature.tumble.ragdoll`, and what each pose bone stores of its part.

A bone's lengths and directions are in its own space, from its head, so they scale with it.
"""

from collections.abc import Sequence
from typing import Any

from bpy.types import Object, PropertyGroup

from ..blender.evaluation import scene_of
from ..blender.scene_settings import metres_per_unit
from .access import pose_bones, ragdoll_bones, tumble_of
from .bodies import AppliedForces, force_vector
from .bone_renames import remember_bones
from .colliders import CollisionLayers
from .declarations import (
    amount,
    choice,
    distance,
    factor,
    integer,
    list_of,
    number,
    pointer,
    speed,
    string,
    subgroup,
    switch,
    vector,
)
from .joint_types import JOINT_ITEMS
from .joints import BoneLimits, JointBearing
from .migrations import stamp_version
from .watchers import notify_watchers, unwatched

# The numbers are those of an object's shapes.
_SHAPES = (
    ("CAPSULE", "Capsule", "A rod with round ends", "MESH_CAPSULE", 3),
    ("BOX", "Box", "Flat sides, for a foot or a hand", "MESH_CUBE", 1),
    ("SPHERE", "Sphere", "A ball", "MESH_UVSPHERE", 2),
    ("HULL", "Skin Hull", "Wrapped round the skin as it was fitted", "MESH_ICOSPHERE", 6),
)
TRUNK = ("pelvis", "spine", "chest", "neck", "head")
LIMBS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
SIDES = {"l": "Left", "r": "Right"}
ROLES = {role: role.title() for role in TRUNK} | {
    f"{limb}_{side}": f"{word} {limb.replace('_', ' ').title()}"
    for side, word in SIDES.items()
    for limb in LIMBS
}
"""Each part's property, and its label."""
LARGEST_SEED = 2**31 - 1


def part_roles(armature: Object) -> dict[str, str]:
    """The role of each part that its Mapping names."""
    mapping = tumble_of(armature).ragdoll.mapping
    parts = {bone.name for bone in ragdoll_bones(armature)}
    return {name: role for role in ROLES if (name := getattr(mapping, role)) in parts}


class TumbleMapping(PropertyGroup):
    """Which bone is each part of a humanoid."""

    __annotations__ = {
        role: string(
            label,
            f"The bone that is the {label.lower()}. Fit again after changing it",
            update=remember_bones,
        )
        for role, label in ROLES.items()
    }


def _enabled_bodies(armature: Object) -> list[Any]:
    bodies = (tumble_of(bone).body for bone in pose_bones(armature))
    return [body for body in bodies if body.enabled]


def _total_mass(armature: Object) -> float:
    return sum(body.mass for body in _enabled_bodies(armature))


@unwatched()
def scale_masses(armature: Object, mass: float) -> None:
    """Scale the parts' masses to a new total."""
    before = _total_mass(armature)
    for body in _enabled_bodies(armature):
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


class DerivedSettings:
    """Worked out from the bones, and never saved."""

    # An override must not record this, or loading it would scale the parts a second time.
    mass: number(
        "Total Mass (kg)",
        "Of all the parts together. Changing it scales every part's mass",
        min=1e-6,
        soft_min=0.1,
        soft_max=1000.0,
        step=100,
        override=set(),
        get=lambda ragdoll: _total_mass(ragdoll.id_data),
        set=lambda ragdoll, mass: scale_masses(ragdoll.id_data, mass),
    )
    active_bone_index: integer(
        "Active Part", "The bone whose settings are shown", get=_active_part, set=_activate_part
    )


class RagdollMaterial(CollisionLayers):
    """The settings that the Add operator shares with the finished ragdoll."""

    friction: amount(
        "Friction",
        "Grip of every part: 0 slides like ice and 1 holds like rubber",
        default=0.6,
        soft_max=2.0,
    )
    damping: amount(
        "Damping",
        "Calms the flailing of limbs. The figure falls as fast as anything else",
        default=0.5,
        soft_max=10.0,
    )


class AnimationFollowing:
    """How hard a rig, or one bone, tries to keep to its animation."""

    follow: factor(
        "Follow",
        "At 1 the bones are exactly the animation, and push things aside. At 0 they "
        "fall freely. Key it down to let go, and up to lead them back",
        keyable=True,
    )
    strength: factor(
        "Strength",
        "Muscles that pull the joints towards the animated pose. 0 is limp, and 1 "
        "holds the pose against the figure's own weight",
        soft_max=1.0,
        max=100.0,
        keyable=True,
    )


class PinWeight:
    pin: factor(
        "Pin",
        "Hold this part, and the figure by it. 1 holds it fast, less is a spring, and 0 lets go",
        keyable=True,
    )


class PinSettings(PinWeight):
    pin_position: switch("Location", "Hold the part's place", default=True)
    pin_rotation: switch("Rotation", "Hold the part's turn", default=True)
    pin_head_tail: factor("Head/Tail", "Where along the bone it is held")
    pin_target: pointer(
        "Target",
        "The object that the part is drawn to. With none, it stays where it is when Pin leaves 0",
    )


def _suit_hit_speed(ragdoll: Any, _context: object) -> None:
    """Its default is meant in m/s, whatever the scene's unit."""
    metres = metres_per_unit(scene_of(ragdoll.id_data))
    if metres != 1 and not ragdoll.is_property_set("hit_speed"):
        ragdoll.hit_speed /= metres


class TumbleRagdoll(RagdollMaterial, AnimationFollowing, DerivedSettings, PropertyGroup):
    enabled: switch(
        "Ragdoll", "Let this armature fall from its pose on the first frame", update=stamp_version
    )
    velocity: vector(
        "Velocity",
        "Of the whole figure on the first frame, along the world's axes",
        subtype="VELOCITY",
    )
    impulse: force_vector(
        "Impulse (N s)",
        "A blast on the whole figure along the world's axes, given once on each of its "
        "keyframes, or on the first frame if it has none. It adds impulse ÷ mass to the velocity",
    )
    density: number(
        "Density (kg/m³)",
        "Decides how it floats, and leaves its mass as it is. A person is 985, or with a life "
        "jacket 850. Above 1000 it sinks in water",
        default=985.0,
        min=1e-3,
        soft_min=100.0,
        soft_max=8000.0,
        step=1000,
        precision=0,
    )
    gravity_scale: number(
        "Gravity Scale",
        "Multiplies the gravity that the parts feel. At 0 they float",
        default=1.0,
        soft_min=-2.0,
        soft_max=2.0,
        step=10,
        keyable=True,
    )
    reflexes: factor(
        "Reflexes",
        "How well a humanoid protects itself as it falls: it reaches for the ground, guards its "
        "head, curls as it rolls, and relaxes when it is still",
        keyable=True,
    )
    balance: factor(
        "Balance",
        "How well a humanoid keeps its feet. At 1 it stands still, and steps when it is pushed. "
        "With less it reels",
        keyable=True,
    )
    sway: factor(
        "Sway",
        "Loosens a humanoid's trunk, head and arms from Follow, so that they lag and lean as a "
        "rider's do. Its hips, legs and hands stay",
        keyable=True,
    )
    seed: integer(
        "Seed",
        "Gives this figure its own habits and build, so that it falls unlike its copies",
        min=0,
        max=LARGEST_SEED,
    )
    release_on_hit: switch(
        "Release on Hit",
        "Let a hard blow knock the figure off its animation. A light one moves only the limb that "
        "it strikes, which then recovers",
        update=_suit_hit_speed,
    )
    hit_speed: speed(
        "Hit Speed",
        "A blow that would give the whole figure this speed knocks it down",
        default=0.5,
        min=1e-3,
        soft_max=10.0,
    )
    align_recovery: switch(
        "Rise in Place",
        "When Follow returns from 0, move the animation to where the figure lies, instead of "
        "drawing the figure back to it",
        default=True,
    )
    bake_to: choice(
        "Bake To",
        "What the bake keys on a rig that has controls",
        items=(
            ("AUTO", "Controls", "Its own FK and IK controls, which go on working", 0),
            ("BONES", "Bones", "The deform bones, with their constraints switched off", 1),
        ),
        default="AUTO",
    )
    use_layer: switch(
        "As NLA Layer",
        "Leave the bake as an NLA strip over your own animation, with a keyable influence",
    )
    use_props: switch(
        "Props Collide",
        "Keep weapons, shields and other meshes that ride on a part out of the floor "
        "and other things. They never touch the figure itself, and hidden ones are left out",
        default=True,
    )
    use_animated_colliders: switch(
        "Body Collides",
        "Keep a tail, hair or a cape out of the bones that stay on their animation. "
        "Those push nothing else in the scene",
        default=True,
    )
    use_mirror: switch(
        "Mirror Edits", "Copy each change of a part's mass, shape or joint to its opposite"
    )
    mapping: subgroup(TumbleMapping)
    known_size: number("Span When Shaped", options={"HIDDEN"})


class TumbleBoneBody(AppliedForces, PropertyGroup):
    enabled: switch(
        "Ragdoll Part", "Simulate this bone. Otherwise it follows its parent and its own animation"
    )
    mass: number(
        "Mass (kg)",
        "A heavier part drags its neighbours along",
        default=1.0,
        min=1e-9,
        soft_min=0.001,
        soft_max=1000.0,
        step=10,
        update=notify_watchers,
    )
    center_of_mass: vector(
        "Center of Mass",
        "Where the part balances, from the middle of its shape",
        subtype="TRANSLATION",
        precision=4,
        update=notify_watchers,
    )


class TumbleBonePoint(PropertyGroup):
    co: vector("Corner", subtype="XYZ")


class TumbleBoneCollider(PropertyGroup):
    shape: choice(
        "Shape",
        "The shape that other bodies touch",
        items=_SHAPES,
        default="CAPSULE",
        update=notify_watchers,
    )
    length: distance(
        "Length",
        "The capsule's size along the bone, from tip to tip",
        default=0.3,
        min=1e-6,
        update=notify_watchers,
    )
    radius: distance(
        "Radius",
        "Half the thickness of the capsule or the sphere",
        default=0.05,
        min=1e-6,
        step=1,
        update=notify_watchers,
    )
    offset: vector(
        "Offset",
        "The middle of the shape, from the bone's head",
        subtype="TRANSLATION",
        default=(0.0, 0.15, 0.0),
        update=notify_watchers,
    )
    rotation: vector(
        "Rotation",
        "Turns the shape about its middle. Unturned, a capsule runs along the bone",
        subtype="EULER",
        step=100,
        update=notify_watchers,
    )
    size: vector(
        "Size",
        "Of the box or the hull, from side to side along its own axes",
        subtype="XYZ_LENGTH",
        default=(0.1, 0.3, 0.1),
        min=1e-6,
        step=1,
        update=notify_watchers,
    )
    # A hull's corners, from -0.5 to 0.5 on each axis, so that `size` stretches them.
    points: list_of(TumbleBonePoint)


def store_corners(stored: Any, corners: Sequence[Any]) -> None:
    """Write the `points` of a bone's hull."""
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


def _on_parent_change(joint: PropertyGroup, context: object) -> None:
    remember_bones(joint)
    notify_watchers(joint, context)


class TumbleBoneJoint(BoneLimits, JointBearing, PropertyGroup):
    type: choice(
        "Type",
        "How this part turns against the nearest part above it",
        items=JOINT_ITEMS[:3],
        update=notify_watchers,
    )
    parent: string(
        "Hangs From",
        "The bone that this part is joined to. Leave it empty for the nearest part above it",
        update=_on_parent_change,
    )
    at_tail: switch(
        "Turn at Tail",
        "Put the joint at the bone's tail instead of its head, for a bone that points to the body",
        update=notify_watchers,
    )
    axis: vector(
        "Axis",
        "The direction in the bone that a hinge turns about and a ball twists about",
        subtype="XYZ",
        default=(0.0, 1.0, 0.0),
        soft_min=-1.0,
        soft_max=1.0,
        update=notify_watchers,
    )
    cone_axis: vector(
        "Center",
        "The direction of the cone's centre, in the bone as it is in the rest pose",
        subtype="XYZ",
        default=(0.0, 1.0, 0.0),
        soft_min=-1.0,
        soft_max=1.0,
        update=notify_watchers,
    )
    side_axis: vector(
        "Side",
        "The direction in which Side Angle limits the swing, in the bone as it is in the rest pose",
        subtype="XYZ",
        default=(1.0, 0.0, 0.0),
        soft_min=-1.0,
        soft_max=1.0,
        update=notify_watchers,
    )
    friction: amount(
        "Friction (N m)",
        "The torque that it takes to turn the joint. More makes it stiffer, "
        "and stops a hanging part from swinging on",
        soft_max=100.0,
        precision=3,
        update=notify_watchers,
    )
    tolerate_start: switch(
        "Allow Starting Pose",
        "Let a pose that starts beyond a limit stay there instead of snapping back",
        default=True,
        update=notify_watchers,
    )
