"""Shapes on the bones that keep to their animation, for a tail or a ponytail to land on.

They meet only their own ragdoll's parts, so fitting a tail changes nothing else in the scene.
"""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....solver import Collider3
from ....solver.algebra.arrays import Floats
from ...properties.access import character_of, collider_bones
from ..nodes import Node, has_zero_scale
from ..shot_builder import ShotBuilder
from .build import bone_collider
from .directing import ride
from .rest_pose import RestPose, reaches, shape_of

_LEAST_SCALE = 0.1
"""A shape that would have to shrink further lies within the part."""


def add_animated_colliders(builder: ShotBuilder, armature: Object) -> None:
    """Call this once all that is simulated is in the shot."""
    if bodies := add_animated_shapes(builder, armature):
        bodies = _pair_with_parts(builder, armature, bodies)
        if host := builder.host(Node(armature)):
            ride(builder, host, bodies)


def add_animated_shapes(builder: ShotBuilder, armature: Object) -> list[int]:
    """Returns their bodies. In 2D there are none, as a figure's layers pass each other."""
    if builder.plane is not None or character_of(armature):
        return []
    hierarchy, samples = builder.ragdolls[armature].hierarchy, builder.samples
    bones = (bone.name for bone in collider_bones(armature))
    nodes = [Node(armature, name) for name in bones if hierarchy.owner(name) is None]
    return [
        _add_body(builder, node, bone_collider(node, samples.stretch(node)))
        for node in nodes
        if not has_zero_scale(samples.world[node][0])
    ]


def _pair_with_parts(builder: ShotBuilder, armature: Object, bodies: list[int]) -> list[int]:
    """Say what each meets, and return them with their copies.

    A part that is inside one at rest meets a copy instead, which is shrunk until it only touches.
    So it is not pushed off its pose, and still cannot sink deeper. A chain's root passes through
    what it grows from, which would lever it up: its joint and the next part hold its two ends.
    """
    shot, hierarchy = builder.shot, builder.ragdolls[armature].hierarchy
    others = {
        index
        for index, each in enumerate(shot.bodies)
        if each.body is not None or (each.collider is not None and each.collider.trigger)
    }.difference(bodies)
    parts = {builder.indices[Node(armature, name)] for name in hierarchy.parts}
    rest, met = RestPose(builder, hierarchy), dict[int, set[int]]()
    for index in bodies:
        node, (collider, _) = builder.nodes[index], builder.collider_and_body(index)
        passed = rest.roots_beside(node, shape_of(collider))
        met[index] = parts - passed
        for part, outward, depth in rest.parts_inside(node, shape_of(collider)):
            met[index].discard(part)
            if part not in passed and (shrunk := _shrunk(builder, node, collider, outward, depth)):
                met[_add_body(builder, node, shrunk)] = {part}
    for index, own in met.items():
        shot.ignored_pairs += [(other, index) for other in sorted(others - own)]
    return list(met)


def _add_body(builder: ShotBuilder, node: Node, collider: Collider3) -> int:
    """Left out of the builder's `indices`, where it would count as the scene's scenery."""
    builder.update_body(index := builder.add_scenery(node), collider=collider)
    return index


def _shrunk(
    builder: ShotBuilder, node: Node, collider: Collider3, outward: Floats, depth: float
) -> Collider3 | None:
    """With one side drawn in by that depth, and the far side where it was. None if none is left."""
    ahead, behind = reaches(shape_of(collider), np.array([outward, -outward]))
    if (scale := 1 - depth / (ahead + behind)) < _LEAST_SCALE:
        return None
    middle = np.array(collider.offset)
    offset = middle - outward * ((1 - scale) * (behind + middle @ outward))
    return replace(bone_collider(node, builder.samples.stretch(node) * scale), offset=offset)
