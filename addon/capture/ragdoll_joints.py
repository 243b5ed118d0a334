"""The joint at the head of a ragdoll's part."""

from typing import Any

import numpy as np

from ...solver import BallJoint3, HingeJoint3
from ...solver.algebra.arrays import Floats
from ...solver.rigs.flat_joints import flattened
from ..basics import matrices
from ..properties.access import tumble_of
from .draft import Draft
from .figure import Figure
from .joint_settings import bearing_of, check_range
from .nodes import Node


def add_part_joint(draft: Draft, figure: Figure, node: Node) -> tuple[int | None, Floats | None]:
    """The joint's place in the shot if the part has one, and its anchors if they move."""
    samples, anatomy, side = draft.samples, figure.anatomy, None
    if node.bone in anatomy.joined:
        parent = Node(node.obj, anatomy.joined[node.bone])
        anchors = figure.anchors(node.bone)
    elif node.bone in anatomy.hangers:
        parent = Node(node.obj, anatomy.hangers[node.bone])
        draft.check_scale(parent)
        frame = samples.rigid[draft.host(parent) or parent]
        anchors = figure.steadied((matrices.inverse(frame) @ figure.world(node.bone))[:, :3, 3])
        if len(anchors) > 1 and draft.host(parent) is None:
            # Scenery that goes with the part's own head passes on its speed and its cuts.
            motion = draft.motion_of(frame @ matrices.compose(np.eye(3), anchors - anchors[0]))
            side, anchors = draft.add_body(parent, None, motion=motion), anchors[:1]
            draft.pivots[side] = node
    else:
        return None, None
    anchors = anchors * samples.metres
    _add_joint(draft, parent, draft.holder(parent) if side is None else side, node, anchors[0])
    return len(draft.shot.joints) - 1, anchors if len(anchors) > 1 else None


def _add_joint(draft: Draft, parent: Node, side: int, node: Node, anchor: Floats) -> None:
    samples, settings = draft.samples, tumble_of(node.owner).joint
    mirrored = matrices.is_mirrored(samples.stretch(node))
    mirror = np.array([-1.0 if mirrored else 1.0, 1.0, 1.0])
    # Limits count from the rest pose, whatever pose the figure starts in.
    rest = mirror[:, None] * (_rest_rotation(parent).T @ _rest_rotation(node)) * mirror
    if draft.nodes[side] != parent:  # The armature rides on another body.
        rest = samples.start(draft.nodes[side])[:3, :3].T @ samples.start(parent)[:3, :3] @ rest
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
        "a": side,
        "b": draft.indices[node],
        "anchor_a": anchor,
        "axis_a": rest @ (mirror * np.array(centre[:])),
        "axis_b": mirror * np.array(settings.axis[:]),
        "rest_rotation": matrices.to_quaternions(rest),
        "friction": settings.friction,
        "tolerate_start": settings.tolerate_start,
        **bearing_of(settings),
    }
    cone = settings.cone_angle if has_cone else None
    joint = (
        HingeJoint3(min_angle=lower, max_angle=upper, **fields)
        if settings.type == "HINGE"
        else BallJoint3(min_twist=lower, max_twist=upper, cone_angle=cone, **fields)
    )
    if draft.plane is not None:
        a, b = (np.array(draft.shot.bodies[fields[each]].rotation) for each in "ab")
        joint = flattened(joint, a, b, draft.plane)
    draft.shot.joints.append(joint)


def _rest_rotation(node: Node) -> Floats:
    if not node.bone:
        return np.eye(3)
    return matrices.rotation_part(np.array(node.owner.bone.matrix_local))
