"""Give a ragdoll whose parts are links the joints and the surface of a rope."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...solver.algebra.arrays import Floats
from ...solver.rigs.ropes.spec import ROLLING_RESISTANCE, close_pairs, link_joint
from ...solver.rigs.ropes.ties import buried_links, knots_of
from ...solver.shots.ropes import holder_of
from ..blender import matrices
from ..properties.access import tumble_of
from .joints.placement import side_frame
from .nodes import Node
from .shot_builder import ShotBuilder

_LIFT = 1e-3
"""In thicknesses. A curve that is drawn exactly on a plane is then above it, and not below."""


def add_rope(builder: ShotBuilder, armature: Object) -> None:
    """Its ragdoll, and the joints that tie it, must be in the shot already."""
    shot, rope = builder.shot, tumble_of(armature).rope
    limbs = shot.rigs[builder.rigs[armature]].limbs
    up = np.eye(3)[builder.plane.up if builder.plane else 2]
    for limb in limbs:
        collider, body = builder.collider_and_body(limb.body)
        length, thickness = _size_of(builder, builder.nodes[limb.body])
        builder.update_body(
            limb.body,
            collider=replace(collider, rolling_resistance=ROLLING_RESISTANCE),
            body=replace(body, linear_damping=rope.drag),
            position=shot.bodies[limb.body].position + up * _LIFT * thickness,
        )
        if limb.joint is not None:
            old, planar = shot.joints[limb.joint], shot.plane is not None
            new = link_joint(length, thickness, body.mass or 0.0, rope.stiffness, planar=planar)
            kept = {name: getattr(old, name) for name in ("a", "b", "anchor_a", "anchor_b", "name")}
            shot.joints[limb.joint] = replace(new, **kept)

    links = [limb.body for limb in limbs]
    heads = np.array([shot.bodies[index].position for index in links])
    knots = knots_of(heads, shot.bodies[links[-1]].rotation, length)
    shot.ignored_pairs += close_pairs(links, length, thickness)
    for knot, body_index in sorted(set(_holders(builder, links, knots, thickness))):
        buried = buried_links(
            knots, thickness, knot, holder_of(shot.bodies[body_index]), shot.plane
        )
        shot.ignored_pairs += [(body_index, links[place]) for place in buried]


def _size_of(builder: ShotBuilder, node: Node) -> tuple[float, float]:
    """A link's length and thickness, in metres."""
    across, along, deep = matrices.scales(builder.samples.stretch(node))
    radius = tumble_of(node.owner).collider.radius
    return node.owner.bone.length * along, 2 * radius * np.sqrt(across * deep)


def _holders(
    builder: ShotBuilder, links: list[int], knots: Floats, thickness: float
) -> Iterator[tuple[int, int]]:
    """Each tied knot, with each body that it may be inside: its holder, and scenery round it."""
    bodies = builder.shot.bodies
    for placement in builder.joint_placements.values():
        for own, side in enumerate(placement.sides):
            if side not in links:
                continue
            place = (side_frame(builder, side) @ placement.frames[own])[:3, 3]
            knot, other = (
                int(np.linalg.norm(knots - place, axis=1).argmin()),
                placement.sides[1 - own],
            )
            if other is not None and bodies[other].body is not None:
                if other not in links:
                    yield knot, other
                continue
            for index, body in enumerate(bodies):
                if body.body is None and _is_near(builder, builder.nodes[index], place, thickness):
                    yield knot, index


def _is_near(builder: ShotBuilder, node: Node, place: Floats, reach: float) -> bool:
    """To its bounds. An Empty has its shape in its children."""
    box = np.array(node.obj.bound_box) @ builder.samples.stretch(node).T
    local = matrices.transform(np.linalg.inv(builder.samples.start(node)), place)
    is_within = (box.min(axis=0) - reach < local).all() and (local < box.max(axis=0) + reach).all()
    return bool(is_within or node.obj.type == "EMPTY")
