"""Bones to bodies and joints. A part's frame is its bone's, without the scale."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...solver import BallJoint3, Body3, Collider3, HingeJoint3, Joint3
from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..basics.errors import SceneError
from ..basics.skeleton import bone_above
from ..properties.access import ragdoll_bones, tumble_of
from .bone_shapes import bone_shape
from .compounds import layers_of
from .draft import Draft
from .joint_settings import bearing_of, check_range
from .nodes import Node


def add_ragdoll(draft: Draft, armature: Object) -> None:
    parts = [Node(armature, bone.name) for bone in ragdoll_bones(armature)]
    _check(armature, parts)
    for node in parts:
        draft.check_scale(node, throughout=True)  # Keys on a bone divide by its parent's scale.
        _add_part(draft, node)
    names = {node.bone for node in parts}
    for node in parts:
        settings = tumble_of(node.owner).joint
        chosen = settings.parent if settings.parent in armature.data.bones else node.bone
        above = chosen if chosen in names - {node.bone} else bone_above(armature, chosen, names)
        if above is not None and settings.type in ("BALL", "HINGE"):
            draft.shot.joints.append(_joint(draft, Node(armature, above), node))
    if not all(matrices.is_even(draft.samples.world[node][0]) for node in parts):
        draft.warnings.append(
            f'"{armature.name}" is scaled unevenly, so its limbs change thickness as they turn. '
            "Give it and its bones one scale on all axes"
        )


def _check(armature: Object, parts: list[Node]) -> None:
    data: Any = armature.data
    if not parts:
        raise SceneError(
            f'No bone of "{armature.name}" is a ragdoll part. Turn its ragdoll off, '
            "or turn on Ragdoll Part for some bones"
        )
    if data.is_editmode:
        raise SceneError(f'"{armature.name}" is in Edit Mode, where it has no pose. Leave it')
    if data.pose_position == "REST":
        raise SceneError(f'"{armature.name}" shows its Rest Position. Switch it to Pose Position')


def _add_part(draft: Draft, node: Node) -> None:
    ragdoll, settings = tumble_of(node.obj).ragdoll, tumble_of(node.owner)
    stretch = draft.samples.stretch(node)
    shape, offset, rotation = bone_shape(node, stretch)
    collider = Collider3(
        shape,
        offset,
        rotation=rotation,
        friction=ragdoll.friction,
        layers=layers_of(ragdoll),
    )
    body = Body3(
        settings.body.mass,
        angular_damping=ragdoll.damping,
        center_of_mass=offset + stretch @ np.array(settings.body.center_of_mass),
    )
    draft.add_body(node, collider, body)


def _joint(draft: Draft, parent: Node, node: Node) -> Joint3:
    samples, settings = draft.samples, tumble_of(node.owner).joint
    mirrored = matrices.is_mirrored(samples.stretch(node))
    mirror = np.array([-1.0 if mirrored else 1.0, 1.0, 1.0])
    # Limits count from the rest pose, whatever pose the figure starts in.
    rest = mirror[:, None] * (_rest_rotation(parent).T @ _rest_rotation(node)) * mirror
    has_cone = settings.type == "BALL" and settings.use_cone
    centre = settings.cone_axis if has_cone else settings.axis
    lower = upper = None
    if settings.use_limit:
        lower, upper = settings.lower, settings.upper
        check_range(node, np.array([lower]), np.array([upper]))
        if mirrored:
            lower, upper = -upper, -lower
    fields: dict[str, Any] = {
        "name": f"{node.obj.name}/{node.bone}",
        "a": draft.indices[parent],
        "b": draft.indices[node],
        "anchor_a": (np.linalg.inv(samples.start(parent)) @ samples.start(node))[:3, 3],
        "axis_a": rest @ (mirror * np.array(centre)),
        "axis_b": mirror * np.array(settings.axis),
        "rest_rotation": matrices.to_quaternions(rest),
        "friction": settings.friction,
        "tolerate_start": settings.tolerate_start,
        **bearing_of(settings),
    }
    if settings.type == "HINGE":
        return HingeJoint3(min_angle=lower, max_angle=upper, **fields)
    cone = settings.cone_angle if has_cone else None
    return BallJoint3(min_twist=lower, max_twist=upper, cone_angle=cone, **fields)


def _rest_rotation(node: Node) -> Floats:
    return matrices.rotation_part(np.array(node.owner.bone.matrix_local))
