"""Flat figures and cars. Points are complex numbers in the scene's plane, with up imaginary."""

import bpy
import numpy as np
from mathutils import Matrix

from tumble.addon.blender.modes import editing_bones
from tumble.addon.blender.scene_settings import plane_of
from vehicle_builder import mesh

# Parent, head, tail and half the width of a person who faces right.
TRUNK = {
    "hips": (None, 0.9j, 1.1j, 0.11),
    "spine": ("hips", 1.1j, 1.52j, 0.12),
    "head": ("spine", 1.52j, 1.8j, 0.11),
}
LIMBS = {
    "upper_arm": ("spine", 1.45j, 1.17j, 0.04),
    "forearm": ("upper_arm", 1.17j, 0.92j, 0.035),
    "hand": ("forearm", 0.92j, 0.8j, 0.03),
    "thigh": ("hips", 0.92j, 0.5j, 0.07),
    "shin": ("thigh", 0.5j, 0.08j, 0.05),
    "foot": ("shin", 0.08j, 0.2 + 0.08j, 0.07),
}


def in_2d(plane="XZ", frames=72):
    scene = bpy.context.scene
    scene.tumble.dimensions, scene.tumble.plane, scene.frame_end = "2D", plane, frames
    ground = polygon([-90 - 1j, 90 - 1j, 90, -90], name="Ground")
    ground.tumble.body.type = "PASSIVE"
    return ground


def laid(point, depth=0.0):
    plane = plane_of(bpy.context.scene)
    return plane.laid(np.array(complex(point))) + depth * np.eye(3)[plane.depth]


def seen(vector):
    return complex(plane_of(bpy.context.scene).seen(np.array(vector)[:3]))


def polygon(corners, at=0, depth=0.0, name="Piece"):
    return mesh([laid(each) for each in corners], [range(len(corners))], laid(at, depth), name)


def disc(radius, at, depth=0.0, name="Disc"):
    return polygon(radius * np.exp(2j * np.pi * np.arange(32) / 32), at, depth, name)


def strip(head, tail, half):
    side = 1j * half * (tail - head) / abs(tail - head)
    return [head + side, head - side, tail - side, tail + side]


def person(way=1, sides=(".L", ".R")):
    """`way` is 1 to face right, -1 for left and 0 for the front. Each bone also gets a depth."""
    bones = {name: (*entry, 0.0) for name, entry in TRUNK.items()}
    for ending, sign in zip(sides, (1, -1), strict=True):
        for name, (parent, head, tail, half) in LIMBS.items():
            aside = 0 if way else sign * (0.1 if name in ("thigh", "shin", "foot") else 0.19)
            ends = (aside + (way or sign) * end.real + 1j * end.imag for end in (head, tail))
            bones[name + ending] = (parent + ending * (parent in LIMBS), *ends, half, 0.05 * sign)
    return bones


def rig(bones, names=None):
    """A bare armature with odd rolls. `names` renames its bones."""
    names, scene = names or {name: name for name in bones}, bpy.context.scene
    armature = bpy.data.objects.new("Puppet", bpy.data.armatures.new("Puppet"))
    ends = [(laid(head, depth), laid(tail, depth)) for _, head, tail, _, depth in bones.values()]
    with editing_bones(armature):
        for number, (name, (parent, *_)) in enumerate(bones.items()):
            bone = armature.data.edit_bones.new(names[name])
            (bone.head, bone.tail), bone.roll = ends[number], 0.7 * number
            bone.parent = parent and armature.data.edit_bones[names[parent]]
    scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.context.view_layer.update()
    return armature


def hang(obj, armature, bone):
    held = armature.pose.bones[bone]
    obj.parent, obj.parent_type, obj.parent_bone = armature, "BONE", bone
    obj.matrix_parent_inverse = (held.matrix @ Matrix.Translation((0, held.length, 0))).inverted()


def puppet(bones, names=None, skinned=False):
    armature = rig(bones, names)
    for name, (_, head, tail, half, depth) in bones.items():
        start = head - 0.35 * (tail - head) * name.startswith("foot")  # A heel.
        piece, bone = (
            polygon(strip(start, tail, half), depth=2 * depth),
            (names or {}).get(name, name),
        )
        if skinned:
            piece.vertex_groups.new(name=bone).add(range(4), 1, "REPLACE")
            piece.modifiers.new("Armature", "ARMATURE").object = armature
        else:
            hang(piece, armature, bone)
    return armature


def flat_car(make_wheel=disc):
    """A body, and its rear and front wheels."""
    outline = [-2 + 0.3j, 2 + 0.3j, 2 + 0.8j, 0.8 + 0.9j, 0.3 + 1.4j, -1.5 + 1.4j, -2 + 0.9j]
    wheels = [make_wheel(0.35, x + 0.35j, depth) for x, depth in ((-1.2, -0.1), (1.2, -0.6))]
    return polygon(outline, name="Body"), wheels
