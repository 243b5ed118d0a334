"""Synthetic skinned rigs: a person in any naming convention, a four-legged animal, a chain.

Figures stand on z = 0 and face -Y. Each builder returns the armature, active and in Object Mode.
"""

import math
import os
from dataclasses import dataclass, replace

import addon_utils
import bpy
import numpy as np
from mathutils import Matrix, Vector

TRUNK = ("pelvis", "spine", "spine2", "chest", "neck", "head")
LIMBS = ("clavicle", "upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe")
# The trunk's names, the limbs' with {} for the side, and the two sides.
CONVENTIONS = {
    "plain": (
        "pelvis spine spine2 chest neck head",
        "clavicle.{} upper_arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} toe.{}",
        "L R",
    ),
    "mixamo": (
        "Hips Spine Spine1 Spine2 Neck Head",
        "{}Shoulder {}Arm {}ForeArm {}Hand {}UpLeg {}Leg {}Foot {}ToeBase",
        "Left Right",
    ),
    "metarig": (
        "spine spine.001 spine.002 spine.003 spine.004 spine.006",
        "shoulder.{} upper_arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} toe.{}",
        "L R",
    ),
    "unreal": (
        "pelvis spine_01 spine_02 spine_03 neck_01 head",
        "clavicle_{} upperarm_{} lowerarm_{} hand_{} thigh_{} calf_{} foot_{} ball_{}",
        "l r",
    ),
    "vroid": (
        "C_Hips C_Spine C_Chest C_UpperChest C_Neck C_Head",
        "{}_Shoulder {}_UpperArm {}_LowerArm {}_Hand {}_UpperLeg {}_LowerLeg {}_Foot {}_ToeBase",
        "L R",
    ),
    "mmd": (
        "下半身 上半身 上半身2 上半身3 首 頭",
        "{}肩 {}腕 {}ひじ {}手首 {}足 {}ひざ {}足首 {}つま先",
        "左 右",
    ),
    "creator": (
        "Hip Waist Spine01 Spine02 NeckTwist01 Head",
        "{}_Clavicle {}_Upperarm {}_Forearm {}_Hand {}_Thigh {}_Calf {}_Foot {}_ToeBase",
        "L R",
    ),
    "daz8": (
        "hip abdomenLower abdomenUpper chestLower neckLower head",
        "{}Collar {}ShldrBend {}ForearmBend {}Hand {}ThighBend {}Shin {}Foot {}Toe",
        "l r",
    ),
    "daz9": (
        "hip spine1 spine2 spine3 neck1 head",
        "{}_shoulder {}_upperarm {}_forearm {}_hand {}_thigh {}_shin {}_foot {}_toes",
        "l r",
    ),
    "biped": (
        "Pelvis Spine Spine1 Spine2 Neck Head",
        "{}_Clavicle {}_UpperArm {}_Forearm {}_Hand {}_Thigh {}_Calf {}_Foot {}_Toe0",
        "L R",
    ),
    "joints": (
        "pelvis spine1 spine2 spine3 neck head",
        "{}_collar {}_shoulder {}_elbow {}_wrist {}_hip {}_knee {}_ankle {}_foot",
        "left right",
    ),
}
PREFIXES = {"mixamo": "mixamorig:", "vroid": "J_Bip_", "creator": "CC_Base_", "biped": "Bip01 "}


@dataclass(frozen=True)
class Bone:
    name: str
    parent: str | None
    head: tuple
    tail: tuple
    girth: tuple | None = None
    """The skin's two radii, the first across the figure. None leaves the bone bare."""


def names(convention="plain"):
    """Bone names by part, such as `shin_l`. The convention "anonymous" only numbers them."""
    keys = [*TRUNK, *(f"{limb}_{side}" for side in "lr" for limb in LIMBS)]
    if convention == "anonymous":
        return {key: f"Bone.{index * 7 % len(keys):03}" for index, key in enumerate(keys)}
    trunk, limbs, sides = (text.split() for text in CONVENTIONS[convention])
    words = [*trunk, *(limb.format(side) for side in sides for limb in limbs)]
    return {key: PREFIXES.get(convention, "") + word for key, word in zip(keys, words, strict=True)}


def human_bones(convention="plain", arm_drop=0.0, bend=0.0):
    """A person 1.8 tall. Arms drop from a T by `arm_drop`; elbows and knees are bent by `bend`."""
    bones = [Bone("root", None, (0, 0, 0), (0, 0.3, 0))]
    heights = (0.95, 1.06, 1.18, 1.3, 1.5, 1.58, 1.8)
    girths = ((0.17, 0.11), (0.15, 0.1), (0.15, 0.1), (0.17, 0.11), (0.05, 0.05), (0.08, 0.1))
    for index, key in enumerate(TRUNK):
        ends = [(0, 0, height) for height in heights[index : index + 2]]
        bones.append(Bone(key, bones[-1].name, *ends, girths[index]))
    for side, sign in (("l", 1), ("r", -1)):
        along = np.array([sign * math.cos(arm_drop), 0, -math.sin(arm_drop)])
        onward = along * math.cos(bend) + (0, -math.sin(bend), 0)
        shoulder = np.array([sign * 0.21, 0, 1.45])
        elbow = shoulder + 0.29 * along
        wrist = elbow + 0.26 * onward
        x, knee = sign * 0.1, -0.42 * math.tan(bend / 2)
        arm = [(sign * 0.03, 0, 1.45), shoulder, elbow, wrist, wrist + 0.17 * onward]
        leg = [(x, 0, 0.92), (x, knee, 0.5), (x, 0, 0.08), (x, -0.12, 0.03), (x, -0.19, 0.03)]
        for parent, keys, points, radii in (
            ("chest", LIMBS[:4], arm, (0.05, 0.048, 0.04, 0.03)),
            ("pelvis", LIMBS[4:], leg, (0.08, 0.055, 0.04, 0.03)),
        ):
            for index, key in enumerate(keys):
                above = bones[-1].name if index else parent
                ends = map(tuple, points[index : index + 2])
                bones.append(Bone(f"{key}_{side}", above, *ends, (radii[index],) * 2))
    name = names(convention) | {"root": "Bone" if convention == "anonymous" else "root", None: None}
    return [replace(bone, name=name[bone.name], parent=name[bone.parent]) for bone in bones]


def humanoid(convention="plain", *, arm_drop=0.0, bend=0.0, **options):
    return build(human_bones(convention, arm_drop, bend), **options)


def quadruped_bones():
    """A dog 0.75 tall, whose bones are named like a person's."""
    bones = [
        Bone("Hips", None, (0, 0.3, 0.5), (0, 0.1, 0.5), (0.1, 0.1)),
        Bone("Spine", "Hips", (0, 0.1, 0.5), (0, -0.1, 0.5), (0.1, 0.1)),
        Bone("Chest", "Spine", (0, -0.1, 0.5), (0, -0.3, 0.52), (0.11, 0.12)),
        Bone("Neck", "Chest", (0, -0.3, 0.52), (0, -0.42, 0.65), (0.06, 0.06)),
        Bone("Head", "Neck", (0, -0.42, 0.65), (0, -0.62, 0.65), (0.07, 0.08)),
        Bone("Tail1", "Hips", (0, 0.33, 0.53), (0, 0.5, 0.5), (0.03, 0.03)),
        Bone("Tail2", "Tail1", (0, 0.5, 0.5), (0, 0.65, 0.4), (0.025, 0.025)),
    ]
    front = ("Chest", ("Arm", "ForeArm", "Hand"), (-0.25, -0.19, -0.25, -0.28))
    hind = ("Hips", ("UpLeg", "Leg", "Foot"), (0.27, 0.19, 0.31, 0.28))
    for side, x in (("Left", 0.09), ("Right", -0.09)):
        for parent, words, depths in (front, hind):
            points = [(x, y, z) for y, z in zip(depths, (0.47, 0.29, 0.12, 0.01), strict=True)]
            for index, word in enumerate(words):
                above = bones[-1].name if index else parent
                girth = (0.04 - 0.008 * index,) * 2
                bones.append(Bone(side + word, above, *points[index : index + 2], girth))
    return bones


def quadruped(**options):
    return build(quadruped_bones(), **options)


def chain_bones(count=6, start=(0, 0, 2), step=(0.2, 0, 0), parent=None, name="link", radius=0.04):
    points = [tuple(np.add(start, np.multiply(step, index))) for index in range(count + 1)]
    links = [parent, *(f"{name}{index}" for index in range(count))]
    return [
        Bone(links[index + 1], links[index], *points[index : index + 2], (radius, radius))
        for index in range(count)
    ]


def chain(count=6, **options):
    return build(chain_bones(count), **options)


def build(bones, *, skin=True, scale=1.0, turn=(0, 0, 0), rolled=False, astray=False, name="Rig"):
    """The figure is the same in the world, whatever the armature's own `scale` and `turn`.

    `rolled` gives each bone some roll, and `astray` points it away from its child, as imports do.
    """
    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(armature)
    armature.scale, armature.rotation_euler = (scale,) * 3, turn
    activate(armature)
    inward, random = armature.matrix_basis.inverted(), np.random.default_rng(1)
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in bones:
        made = armature.data.edit_bones.new(bone.name)
        tail = np.add(bone.head, random.normal(size=3) * 0.08) if astray else bone.tail
        made.head, made.tail = inward @ Vector(bone.head), inward @ Vector(tail)
        made.roll = random.uniform(-3, 3) if rolled else 0
    for bone in bones:
        if bone.parent is not None:
            armature.data.edit_bones[bone.name].parent = armature.data.edit_bones[bone.parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    if skin:
        add_skin(armature, bones)
    return armature


def activate(armature):
    for obj in bpy.context.selected_objects:
        obj.select_set(False)
    bpy.context.view_layer.update()
    armature.select_set(True)
    bpy.context.view_layer.objects.active = armature


def add_skin(armature, bones, *, name="Skin", sides=12, rings=7):
    """A rounded tube about each bone, given in world space. None reaches below z = 0."""
    points, faces, groups = [], [], {}
    for bone in bones:
        if bone.girth is not None:
            first = len(points)
            points += _tube(bone, sides, rings).tolist()
            groups.setdefault(bone.name, []).extend(range(first, len(points)))
            grid = first + np.arange(rings * sides).reshape(rings, sides)
            beside = np.roll(grid, -1, axis=1)
            quads = np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], axis=-1)
            faces += [*quads.reshape(-1, 4).tolist(), grid[0, ::-1].tolist(), grid[-1].tolist()]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, [], faces)
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    obj.parent, obj.matrix_parent_inverse = armature, Matrix(armature.matrix_basis).inverted()
    for group, members in groups.items():
        obj.vertex_groups.new(name=group).add(members, 1.0, "REPLACE")
    obj.modifiers.new("Armature", "ARMATURE").object = armature
    return obj


def _tube(bone, sides, rings):
    head, span = np.array(bone.head, dtype=float), np.subtract(bone.tail, bone.head)
    along = span / np.linalg.norm(span)
    hint = np.array([1.0, 0, 0] if abs(along[0]) < 0.9 else [0, 1.0, 0])
    across = hint - along * (hint @ along)
    across /= np.linalg.norm(across)
    angles = np.linspace(0, 2 * math.pi, sides, endpoint=False)[:, None]
    ring = np.cos(angles) * across * bone.girth[0]
    ring += np.sin(angles) * np.cross(along, across) * bone.girth[1]
    steps = np.linspace(0, 1, rings)[:, None, None]
    points = (head + steps * span + ring * (1 - 0.3 * (2 * steps - 1) ** 8)).reshape(-1, 3)
    points[:, 2] = np.maximum(points[:, 2], 0)
    return points


def skin_of(armature):
    return next(child for child in armature.children if child.type == "MESH")


def rigify_metarig():
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_human_metarig_add()
    return bpy.context.object


def generate_rigify():
    is_safe = bpy.app.version >= (4, 4) or "TUMBLE_TEST_ALONE" in os.environ
    assert is_safe, "Mark this test generates_rigify, or a later one may crash"
    bpy.ops.pose.rigify_generate()


def rigify_human(*, skin=True):
    """A generated Rigify rig, which takes some seconds. It has no face, to take fewer."""
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_basic_human_metarig_add()
    metarig = bpy.context.object
    generate_rigify()
    armature = bpy.context.object
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.data.objects.remove(metarig)
    if skin:
        add_skin(armature, rigify_flesh(armature))
    activate(armature)
    return armature


def rigify_flesh(armature, prefix="DEF-"):
    girths = {
        "spine.006": (0.085, 0.1),
        "spine.005": (0.05, 0.05),
        "spine.004": (0.05, 0.05),
        "spine": (0.16, 0.11),
        "shoulder": (0.05, 0.05),
        "upper_arm": (0.05, 0.05),
        "forearm": (0.04, 0.04),
        "hand": (0.035, 0.035),
        "thigh": (0.08, 0.08),
        "shin": (0.055, 0.055),
        "foot": (0.045, 0.045),
        "toe": (0.04, 0.025),
    }
    return [
        Bone(bone.name, None, tuple(bone.head_local), tuple(bone.tail_local), girths[found[0]])
        for bone in armature.data.bones
        if (found := [word for word in girths if bone.name.startswith(prefix + word)])
    ]
