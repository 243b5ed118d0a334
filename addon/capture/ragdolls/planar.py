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
    """Put the weight of a solid figure's legs off their bones, unless it is seen in profile."""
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
        entry = builder.shot.bodies[builder.indices[node]]
        assert entry.body is not None
        radius = (
            tumble_of(node.owner).collider.radius * matrices.scales(samples.stretch(node)).mean()
        )
        centre = np.array(entry.body.center_of_mass) + radius * lean @ samples.start(node)[:3, :3]
        body = replace(entry.body, center_of_mass=centre)
        builder.shot.bodies[builder.indices[node]] = replace(entry, body=body)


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
