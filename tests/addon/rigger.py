"""Make ragdolls of test rigs by hand, animate them, and compare their poses."""

import bpy
import numpy as np
from mathutils import Quaternion
from numpy.testing import assert_allclose

from rig_builder import activate, humanoid
from scene_builder import configure, key, keys_of
from tumble.addon.blender import matrices
from tumble.addon.blender.rotation_modes import rotation_property

LIMBS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
PARTS = ["pelvis", "spine", "chest", "head", *(f"{limb}.{side}" for limb in LIMBS for side in "LR")]


def make_parts(rig, names, *, free=True):
    """Thin capsules on ball joints. With `free` the first is a root that hangs from nothing."""
    rig.tumble.ragdoll.enabled = True
    for name in names:
        bone = rig.pose.bones[name]
        length, part = bone.bone.length, bone.tumble
        configure(part.body, enabled=True, mass=2)
        radius = 0.03 / rig.scale.x
        configure(part.collider, length=length, radius=radius, offset=(0, length / 2, 0))
        part.joint.type = "NONE" if free and name == names[0] else "BALL"
    return rig


def person(*, skin=False, **options):
    """Its second spine bone, neck, clavicles and toes are not parts."""
    return make_parts(humanoid(skin=skin, **options), PARTS)


def add_bones(rig, *, deform=True, **bones):
    """Each is given as (parent, head, tail)."""
    activate(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    edited = rig.data.edit_bones
    for name, (parent, head, tail) in bones.items():
        above = edited[parent] if parent else None
        configure(edited.new(name), head=head, tail=tail, parent=above, use_deform=deform)
    bpy.ops.object.mode_set(mode="OBJECT")


def connect(rig, *names):
    activate(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for name in names:
        rig.data.edit_bones[name].use_connect = True
    bpy.ops.object.mode_set(mode="OBJECT")


def constrain(bone, kind, target, **settings):
    return configure(bone.constraints.new(kind), target=target, **settings)


def animate(rig, names=None, *, seed=0, reach=0.15):
    """Turn bones steadily, each its own way, over the scene's range."""
    random = np.random.default_rng(seed)
    for name in names or rig.pose.bones.keys():
        bone, values = rig.pose.bones[name], {}
        for frame in (1, bpy.context.scene.frame_end):
            turn = Quaternion(random.uniform(-reach, reach, 3))
            if bone.rotation_mode == "AXIS_ANGLE":
                values[frame] = (turn.angle, *turn.axis)
            elif bone.rotation_mode == "QUATERNION":
                values[frame] = turn
            else:
                values[frame] = turn.to_euler(bone.rotation_mode)
        key(bone, rotation_property(bone.rotation_mode), values)
    bpy.context.scene.frame_set(1)


def degrees_apart(one, other):
    turns = matrices.rotation_of(one) - matrices.rotation_of(other)
    return np.degrees(2 * np.arcsin(np.minimum(np.linalg.norm(turns, axis=(-2, -1)) / 8**0.5, 1)))


def assert_same_poses(played, wanted):
    assert degrees_apart(played, wanted).max() < 0.1
    assert_allclose(played[..., 3], wanted[..., 3], atol=2e-4)
    assert_allclose(matrices.scales(played), matrices.scales(wanted), rtol=1e-3)


def rig_state(rig):
    """All that a bake touches."""
    animation = rig.animation_data
    bones = [
        (np.array(bone.matrix_basis).round(6).tolist(), [each.enabled for each in bone.constraints])
        for bone in rig.pose.bones
    ]
    bones += [bone.inherit_scale for bone in rig.data.bones]
    strips = [strip.action for track in animation.nla_tracks for strip in track.strips]
    playback = (animation.action, animation.action_blend_type, animation.action_influence)
    return bones, keys_of(rig), strips, playback, [curve.mute for curve in animation.drivers]
