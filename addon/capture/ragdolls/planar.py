"""A ragdoll's animation as a 2D scene sees it."""

from dataclasses import replace

import numpy as np

from ....solver.algebra import rotations
from ....solver.rigs.ragdolls.planar import leg_lean, planar_turn
from ...blender import matrices
from ...properties.access import tumble_of
from ..nodes import Node
from ..shot_builder import ShotBuilder
from .hierarchy import PartHierarchy


def offset_leg_masses(builder: ShotBuilder, legs: list[Node]) -> None:
    """Put the weight of a 3D ragdoll's legs off their bones, unless it is seen in profile."""
    if (plane := builder.plane) is None:
        return
    samples, pins = builder.samples, []
    for node in legs:
        if (joint := tumble_of(node.owner).joint).type == "HINGE":
            own = samples.world[node][0, :3, :3]
            sense = np.sign(np.linalg.det(own)) * np.copysign(1, joint.lower + joint.upper)
            pins.append(sense * matrices.unit(own @ joint.axis))
    if not pins:
        return
    lean = leg_lean(max(pins, key=lambda pin: abs(pin[plane.depth])), plane)
    for node in legs:
        _, body = builder.collider_and_body(index := builder.indices[node])
        scale = matrices.scales(samples.stretch(node)).mean()
        offset = tumble_of(node.owner).collider.radius * scale * lean @ samples.start(node)[:3, :3]
        builder.update_body(index, body=replace(body, center_of_mass=body.center_of_mass + offset))


def keep_in_plane(builder: ShotBuilder, hierarchy: PartHierarchy) -> None:
    """The bodies get only what the plane shows of the animation. The rest stays between each
    body and its bone, where it plays while the limb tries and is held while it is limp."""
    if (plane := builder.plane) is None:
        return
    for name in dict.fromkeys([*hierarchy.parts, *hierarchy.hung_from.values()]):
        node = Node(hierarchy.armature, name)
        poses = builder.samples.rigid[node]
        start, places = poses[0, :3, :3], poses[:, :3, 3].copy()
        turns = np.outer(np.eye(3)[plane.depth], planar_turn(start, poses[:, :3, :3], plane))
        turned = matrices.from_quaternions(rotations.from_rotation_vector(turns).T) @ start
        if name in hierarchy.parts and name not in (*hierarchy.joined, *hierarchy.hung_from):
            places[:, plane.depth] = places[0, plane.depth]  # The others get theirs from it.
        builder.samples.rigid[node] = matrices.compose(turned, places)
