"""Join two objects, or pin one to the world."""

import math
from itertools import product

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Quaternion

from ...solver.algebra.arrays import Floats
from ..blender.errors import SceneError
from ..blender.evaluation import on_first_frame, scene_context
from ..blender.meshes import box_corners
from ..blender.scene_settings import plane_of
from ..properties.access import (
    chassis_of,
    compound_children,
    has_collider,
    is_character,
    is_ragdoll,
    pose_bones,
    ragdoll_bones,
    tumble_of,
)
from ..properties.joint_types import JOINT_ITEMS, JOINT_TYPES
from .bodies import can_be_body, can_collide
from .gears import proposed_ratio
from .linking import link


def add_joint(
    scene: Scene,
    a: Object | None,
    b: Object | None,
    kind: str = "BALL",
    *,
    bone_a: str = "",
    bone_b: str = "",
) -> Object:
    """A joint's Empty, placed where the two objects meet on the first frame.

    A side of None is the world, and the Empty is then at the other's origin. An object that is no
    body becomes active. An armature is held by the bone given, or else by the nearest. For a
    PATH, one of the two is the curve. A baked piece is held in later bakes too.
    """
    labels = {identifier: label for identifier, label, *_ in JOINT_ITEMS[1:]}
    sides = [obj for obj in (a, b) if obj is not None]
    if not sides:
        raise SceneError("Cannot join the world to itself. Choose an object")
    name = sides[0].name
    if kind not in labels:
        raise SceneError(
            f'Cannot join "{name}" by {kind!r}. Choose from {", ".join(labels)}', sides[0]
        )
    if a == b and (bone_a == bone_b or not bone_a or not bone_b):
        raise SceneError(f'Cannot join "{name}" to itself. Choose two objects', sides[0])
    if JOINT_TYPES[kind].ratio and len(sides) < 2:
        raise SceneError(f'A {kind.lower()} joins two bodies. Choose one for "{name}"', sides[0])
    path = next((obj for obj in sides if obj.type == "CURVE"), None) if kind == "PATH" else None
    if kind == "PATH" and (path is None or len(sides) < 2):
        raise SceneError("A path joint needs a curve and a body. Choose both", sides[0])
    if path is not None:
        b, bone_b = (b, bone_b) if path == a else (a, bone_a)
        a, bone_a, sides = None, "", [obj for obj in sides if obj != path]
    held = [(obj, bone) for obj, bone in ((a, bone_a), (b, bone_b)) if obj is not None]
    children = [part for obj in sides for part in compound_children(obj)]
    with scene_context(scene, sides + children), on_first_frame(scene):
        for obj, bone in held:
            check_side(obj, bone)
        plane = plane_of(scene)
        pivot, size = _pivot_and_size(held, kind, plane.up if plane else 2)
        ratio = proposed_ratio(scene, kind, *sides) if kind in ("GEAR", "RACK") else None

    empty = new_joint_empty(labels[kind], size / 3)
    joint = tumble_of(empty).joint
    joint.type = kind
    joint.a, joint.bone_a = _stored_side(scene, a, bone_a)
    joint.b, joint.bone_b = _stored_side(scene, b, bone_b)
    if path is not None:
        joint.path = path
    if ratio is not None:
        joint.ratio = ratio
    empty.location = pivot.tolist()
    if plane and JOINT_TYPES[kind].has_bearing:  # Its Z then shows the axis.
        empty.rotation_euler = Quaternion(list(plane.rotation)).to_euler()
    link(scene, empty)
    for obj in filter(None, (joint.a, joint.b)):
        if not (has_collider(obj) or is_character(obj)) and can_be_body(obj):
            # A tow bar stays on its vehicle, but a door that is hinged to the vehicle swings.
            vehicle = chassis_of(obj)
            tows = vehicle is not None and sum(chassis_of(each) == vehicle for each in sides) == 1
            tumble_of(obj).body.type = "PART" if tows else "ACTIVE"
    return empty


def _stored_side(scene: Scene, obj: Object | None, bone: str) -> tuple[Object | None, str]:
    """A baked piece goes with its bake, so a joint holds it by its source and its number."""
    for note in tumble_of(scene).extras:
        if note.is_piece and obj is not None and note.made == obj:
            return note.source, note.name[note.name.rindex("Piece ") :]
    return obj, bone


def new_joint_empty(name: str, size: float) -> Object:
    empty = bpy.data.objects.new(name, None)
    empty.empty_display_type, empty.empty_display_size, empty.show_in_front = "ARROWS", size, True
    return empty


def distances_to(point: Floats, obj: Object, bone: str) -> tuple[float, float]:
    """From a point to the bounds that a joint would hold an object by, and to their middle."""
    return min(
        (math.dist(point, np.clip(point, low, high)), math.dist(point, (low + high) / 2))
        for low, high in _candidate_bounds(obj, bone)
    )


def check_side(obj: Object, bone: str) -> None:
    bones = [each.name for each in pose_bones(obj)]
    if bone and bone not in bones:
        raise SceneError(
            f'"{obj.name}" has no bone "{bone}". Choose one of its bones, or none', obj
        )
    if not bones and not can_collide(obj):
        raise SceneError(f'"{obj.name}" cannot be a body, so it cannot be joined. Use a mesh', obj)


def _pivot_and_size(held: list[tuple[Object, str]], kind: str, up: int) -> tuple[Floats, float]:
    """Where the pivot goes, and the size of the smaller side."""
    sides = [obj for obj, _ in held]
    choices = product(*(_candidate_bounds(obj, bone) for obj, bone in held))
    low, high = min((np.swapaxes(choice, 0, 1) for choice in choices), key=_gap)
    size = float((high - low).max(axis=1).min())
    # The middle of the bounds' overlap or, on an axis where they are apart, of their gap.
    middle = (low.max(axis=0) + high.min(axis=0)) / 2
    if kind == "WHEEL" and not sides[-1].pose:  # Anywhere but at its middle, a wheel would wobble.
        return box_corners(sides[-1]).mean(axis=0), size
    if kind == "PULLEY":  # The rope runs at its height, so they need room to rise.
        middle[up] = high[:, up].max() + (high.max(axis=0) - low.min(axis=0)).max()
    if len(sides) == 2:
        return middle, size
    if JOINT_TYPES[kind].has_ends:  # The other end is the body's centre, so it needs room to hang.
        return middle + np.eye(3)[up] * 2 * size, size
    return middle if sides[0].pose else np.array(sides[0].matrix_world.translation), size


def _candidate_bounds(obj: Object, name: str) -> list[tuple[Floats, Floats]]:
    """The bounds of each thing that the joint might hold an object by."""
    bones = pose_bones(obj)
    if not bones or (has_collider(obj) and not name):
        return [_bounds(obj)]
    children = ragdoll_bones(obj) if is_ragdoll(obj) else []
    bones = [bone for bone in bones if bone.name == name] or children or bones
    ends = np.array([[obj.matrix_world @ end for end in (bone.head, bone.tail)] for bone in bones])
    return list(zip(ends.min(axis=1), ends.max(axis=1), strict=True))


def _gap(bounds: Floats) -> float:
    low, high = bounds
    return float(np.linalg.norm(np.maximum(low.max(axis=0) - high.min(axis=0), 0)))


def _bounds(obj: Object) -> tuple[Floats, Floats]:
    corners = np.concatenate([box_corners(each) for each in (obj, *compound_children(obj))])
    return corners.min(axis=0), corners.max(axis=0)
