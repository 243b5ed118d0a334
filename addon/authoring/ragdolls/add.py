"""Build a humanoid ragdoll as an armature."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Quaternion, Vector

from ....solver import Box3, HingeJoint3, RagdollPart, RagdollSpec, ragdoll_parts
from ....solver.algebra import checks
from ....solver.algebra.arrays import IDENTITY, ZERO, Floats, Y
from ....solver.algebra.planes import Plane
from ...blender import matrices
from ...blender.errors import SceneError, scene_errors
from ...blender.modes import editing_bones
from ...blender.scene_settings import metres_per_unit, plane_of
from ...properties.access import tumble_of
from ...properties.bone_resizing import remember_sizes
from ...properties.colliders import to_flags
from ..linking import link
from .cones import Cone
from .mannequin import build_mannequin

_SIDES = {"_l": ".L", "_r": ".R"}
"""Blender mirrors poses and weights by these endings."""
_FINEST = 4e-6
"""The shortest bone, in scene units or as a share of the ragdoll."""


def add_ragdoll(scene: Scene, spec: RagdollSpec | None = None) -> Object:
    """An armature with a skinned mannequin as its child. The spec is in metres."""
    plane = plane_of(scene)
    spec = spec or RagdollSpec(rotation=upright_rotation(plane) if plane else IDENTITY)
    units = 1 / metres_per_unit(scene)
    with scene_errors():
        position = checks.vector(spec.position, "The ragdoll's position")
        rotation = checks.quaternion(spec.rotation, "The ragdoll's rotation")
        parts = ragdoll_parts(replace(spec, position=ZERO, rotation=IDENTITY))
        _check_sizes(parts, units)

    data = bpy.data.armatures.new("Ragdoll")
    data.display_type = "STICK"
    armature: Any = bpy.data.objects.new("Ragdoll", data)
    armature.location = position * units
    armature.rotation_euler = Quaternion(rotation.tolist()).to_euler()
    armature.show_in_front = True
    with editing_bones(armature):
        for part in parts:
            _add_bone(armature.data.edit_bones, part, units)
    for part in parts:
        _store_part(armature.pose.bones[_bone_name(part.name)], part, units)
    ragdoll = tumble_of(armature).ragdoll
    ragdoll.enabled, ragdoll.friction, ragdoll.damping = True, spec.friction, spec.damping
    ragdoll.layers, ragdoll.mask = to_flags(spec.layers.layer), to_flags(spec.layers.mask)
    for part in parts:
        setattr(ragdoll.mapping, part.name, _bone_name(part.name))
    remember_sizes(armature)

    skin = build_mannequin({_bone_name(part.name): part for part in parts}, units)
    skin.parent = armature
    modifier: Any = skin.modifiers.new("Armature", "ARMATURE")
    modifier.object = armature
    for obj in (armature, skin):
        link(scene, obj)
    return armature


def _check_sizes(parts: list[RagdollPart], units: float) -> None:
    """Blender deletes a bone whose ends it cannot tell apart."""
    for part in parts:
        checks.size(part.length, f"The length of the ragdoll's {part.name}")
        checks.size(part.radius, f"The radius of the ragdoll's {part.name}")
    reach = max(float(np.abs(part.position).max()) for part in parts)
    shortest = min(parts, key=lambda part: part.length)
    if shortest.length < _FINEST * max(reach, 1 / units):
        raise SceneError(
            f"The ragdoll's {shortest.name}, of {shortest.length:g} m, is too short for a bone in "
            f"a figure of {reach:g} m. Give it other sizes"
        )


def upright_rotation(plane: Plane) -> Floats:
    """The rotation of a ragdoll that is upright in a 2D scene, and faces right."""
    forward, up = np.eye(3)[[plane.right, plane.up]]
    return matrices.to_quaternions(np.array([np.cross(up, forward), -forward, up]).T)


def _bone_name(part: str) -> str:
    return part[:-2] + _SIDES[part[-2:]] if part[-2:] in _SIDES else part


def _head(part: RagdollPart) -> Floats:
    """In the part's frame: its joint, or the height of the hips for the pelvis."""
    return np.array(part.joint.anchor_b if part.joint else (0, -part.length / 3, 0))


def _add_bone(bones: Any, part: RagdollPart, units: float) -> None:
    rotation, head = matrices.from_quaternions(part.rotation), _head(part)
    tail = -head if part.joint else np.array(Y) * part.length * 0.4
    bone = bones.new(_bone_name(part.name))
    bone.head = (part.position + rotation @ head) * units
    bone.tail = (part.position + rotation @ tail) * units
    # Every bone's X is the ragdoll's left, so knees and elbows are posed about X.
    bone.align_roll(Vector(rotation[:, 0].tolist()).cross(bone.vector))
    if part.parent is not None:
        bone.parent = bones[_bone_name(part.parent)]


def _store_part(bone: Any, part: RagdollPart, units: float) -> None:
    rest = np.array(bone.bone.matrix_local)[:3, :3]
    into_bone = rest.T @ matrices.from_quaternions(part.rotation)
    settings = tumble_of(bone)
    settings.body.enabled, settings.body.mass = True, part.body.mass
    collider, shape, middle = settings.collider, part.collider.shape, np.array(part.collider.offset)
    settings.body.center_of_mass = into_bone @ (part.body.center_of_mass - middle) * units
    collider.length, collider.radius = (part.length + 2 * middle[1]) * units, part.radius * units
    collider.offset = into_bone @ (middle - _head(part)) * units
    if isinstance(shape, Box3):
        collider.shape, collider.size = "BOX", 2 * np.array(shape.half) * units
        collider.rotation = Matrix(into_bone.tolist()).to_euler()

    source, joint = part.joint, settings.joint
    if source is None:
        return
    # A standing ragdoll's parts all have one rotation, so a parent's axes are this part's too.
    axis = Y if source.axis_b is None else source.axis_b
    joint.axis = into_bone @ np.array(axis)
    joint.use_limit, joint.tolerate_start = True, source.tolerate_start
    joint.friction = source.friction
    if isinstance(source, HingeJoint3):
        joint.type, joint.lower, joint.upper = "HINGE", source.min_angle, source.max_angle
    else:
        even, joint.type = source.twist_angle, "BALL"
        joint.lower, joint.upper = (-even, even) if even else (source.min_twist, source.max_twist)
        Cone.of_joint(source).turned(into_bone).store(joint)
