"""Empties to joints, and the limits that bones share with them."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...solver import BallJoint3, HingeJoint3, Joint3
from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..basics.errors import SceneError
from ..properties.access import tumble_of
from .draft import Draft
from .nodes import Node, carrier


def make_joint(node: Node, settings: Any, *, mirrored: bool = False, **fields: Any) -> Joint3:
    """The solver's joint for an Empty's or a bone's settings. `fields` say where it is."""
    lower = upper = None
    if settings.use_limit:
        lower, upper = settings.lower, settings.upper
        if lower > upper:
            raise SceneError(f"The lower limit of {node.label} is above its upper one. Swap them")
        if mirrored:
            lower, upper = -upper, -lower
    fields["name"] = f"{node.obj.name}/{node.bone}" if node.bone else node.obj.name
    if settings.type == "HINGE":
        return HingeJoint3(min_angle=lower, max_angle=upper, **fields)
    cone = settings.cone_angle if settings.use_cone else None
    return BallJoint3(min_twist=lower, max_twist=upper, cone_angle=cone, **fields)


def add_joints(draft: Draft, empties: list[Object]) -> None:
    simulated = set(draft.simulated)
    for empty in empties:
        node, settings = Node(empty), tumble_of(empty).joint
        a, b = (_side(draft, node, obj) for obj in (settings.a, settings.b))
        if a is not None and a == b:
            raise SceneError(
                f'The joint {node.label} has "{settings.a.name}" on both sides. '
                "Choose another body for one, or leave it empty for the world"
            )
        if not any(side is not None and draft.nodes[side] in simulated for side in (a, b)):
            draft.warnings.append(
                f"The joint {node.label} holds no active body and does nothing. Choose its bodies"
            )
            continue
        draft.check_scale(node)
        if None in (a, b) and draft.samples.moves(node) and carrier(node, simulated) is None:
            # A pin in the world goes wherever its Empty is animated.
            pin = draft.add_body(node, None, motion=draft.motion(node))
            a, b = (pin if side is None else side for side in (a, b))
        anchor_a, axis_a = _place(draft, node, a)
        anchor_b, axis_b = _place(draft, node, b)
        joint = make_joint(
            node,
            settings,
            a=a,
            b=b,
            anchor_a=anchor_a,
            anchor_b=anchor_b,
            axis_a=axis_a,
            axis_b=axis_b,
            collide=settings.collide,
        )
        draft.shot.joints.append(joint)


def _side(draft: Draft, joint: Node, obj: Object | None) -> int | None:
    if obj is None:
        return None
    if Node(obj) not in draft.indices or obj.type == "EMPTY":
        raise SceneError(
            f'The joint {joint.label} holds "{obj.name}", which is not a body in this scene. '
            "Make it active or passive, or choose another"
        )
    return draft.indices[Node(obj)]


def _place(draft: Draft, joint: Node, side: int | None) -> tuple[Floats, Floats]:
    """The Empty's position and Z axis in one side's frame."""
    samples = draft.samples
    into = np.eye(4) if side is None else np.linalg.inv(samples.start(draft.nodes[side]))
    axis = matrices.unit(samples.world[joint][0, :3, 2])
    return matrices.transform(into, samples.start(joint)[:3, 3]), into[:3, :3] @ axis
