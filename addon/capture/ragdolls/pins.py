"""A part's pin."""

import numpy as np
from bpy.types import Object

from ....solver import Pin
from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.errors import SceneError
from ...properties.access import is_ragdoll, ragdoll_bones, tumble_of
from ..nodes import Node
from ..samples import collapse_if_constant
from ..shot_builder import ShotBuilder


def pin_targets(objects: list[Object]) -> list[Object]:
    bones = (bone for obj in filter(is_ragdoll, objects) for bone in ragdoll_bones(obj))
    return [target for bone in bones if (target := tumble_of(bone).pin_target) is not None]


def pin_of(builder: ShotBuilder, node: Node) -> Pin | None:
    samples, settings = builder.samples, tumble_of(node.owner)
    if samples.is_zero(node.obj, path := f"{node.owner.path_from_id()}.tumble.pin"):
        return None
    target = None
    offset: Floats = np.eye(4)
    if settings.pin_target is not None:
        target = builder.body_for_joint(Node(settings.pin_target))
        if target == builder.indices[node]:
            raise SceneError(
                f'The {node.label} is pinned to "{settings.pin_target.name}", which it carries '
                "itself. Clear that object's parent, or choose another Target",
                node.obj,
            )
        holder = samples.start(builder.nodes[target])
        offset = matrices.inverse(holder) @ samples.start(Node(settings.pin_target))
    return Pin(
        collapse_if_constant(np.clip(samples.setting(node.obj, path), 0.0, 1.0)),
        holds_position=settings.pin_position,
        holds_rotation=settings.pin_rotation,
        point=samples.stretch(node)[:, 1] * (settings.pin_head_tail * node.owner.bone.length),
        target=target,
        position=offset[:3, 3],
        rotation=matrices.to_quaternions(offset),
    )
