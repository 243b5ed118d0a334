"""Colliders for the meshes that move with a ragdoll's parts: a sword, a shield, a stiff cape.

A part's props are a body of their own, joined to it, so that they can pass through the ragdoll
while the part itself cannot. Animators seldom keep a shield clear of a knee.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ....solver import BallJoint3, Body3, Collider3, Compound3, ConvexHull, FixedJoint3, Limb, Part3
from ....solver.algebra.arrays import Floats
from ...authoring.object_meshes import is_cut_by_alpha, planar_triangles
from ...authoring.ragdolls.skinning import (
    armature_modifier,
    bone_weights,
    is_moved_by,
    parent_bone_of,
    read_skin_mesh,
)
from ...authoring.vector_math import spread_directions
from ...blender import matrices
from ...blender.scene_settings import plane_of
from ...properties.access import has_collider, tumble_of
from ...properties.ragdolls import TRUNK, part_roles
from ..colliders.shapes import thicken
from ..nodes import Node
from ..shot_builder import ShotBuilder
from ..water import figure_buoyancy
from .build import BODY_SETTINGS
from .hierarchy import PartHierarchy
from .poses import RagdollPoses
from .rest_pose import RestPose, bounds_in, reaches, shape_of

_OF_PART, _OF_RAGDOLL = 0.3, 0.005
"""The most that props weigh. It comes out of their part's own mass."""
_SLICK = 0.1
"""Of the ragdoll's friction. A shield or a cape that gripped the floor would hold it upright."""
_STILL = 0.02
"""In radians. A bone that turns less than this in its part is as good as fixed."""
_GRIP = 1000.0
"""The strength that keeps a prop to its bone's animation, whatever lies on it."""
_DIRECTIONS = np.concatenate([np.eye(3), -np.eye(3), spread_directions(150)])
_UNSEEN, _SLIGHT, _CLEAR, _SMALL, _FAR = 0.002, 0.015, 0.04, 0.1, 0.15
"""Of the ragdoll's size."""
_MOST_HULLS = 6
_PROBES = 16
"""How many of an island's vertices are asked which bones move them."""
_RIGID = 0.95
"""The least share of their weights that one part must have."""


def add_props(builder: ShotBuilder, armature: Object, depsgraph: Depsgraph) -> None:
    """Call this after the joints, since props pass through what their part is joined to."""
    ragdoll, poses = tumble_of(armature).ragdoll, builder.ragdolls[armature]
    if not ragdoll.use_props:
        return
    carried: dict[str | None, list[tuple[str, Floats]]] = {}
    for bone, points in _rigid_islands(poses.hierarchy, depsgraph):
        carried.setdefault(poses.hierarchy.owner(bone), []).append((bone, points))
    if not any(carried):
        return
    rig = builder.shot.rigs[builder.rigs[armature]]
    shapes = [shape_of(builder.collider_and_body(limb.body)[0]) for limb in rig.limbs]
    frames = (builder.samples.start(builder.nodes[limb.body]) for limb in rig.limbs)
    bounds = list(map(bounds_in, shapes, frames))
    size = float(np.linalg.norm(np.ptp(np.concatenate(bounds), axis=0)))
    roles = part_roles(armature)
    rest = RestPose(builder, poses.hierarchy) if {"pelvis", "head"} <= {*roles.values()} else None
    for limb, shape in zip(rig.limbs[:], shapes, strict=True):
        part = builder.nodes[limb.body]
        if not (islands := carried.get(part.bone)):
            continue
        if builder.plane is not None:  # A layer does not stand out by its depth.
            islands = _at_depth_of_part(builder, part, shape, islands, builder.plane.depth)
        hulls: dict[Node, list[Part3]] = {}
        within = _within(builder, part)
        for place in _protruding([within(each) for _, each in islands], shape, size):
            bone, points = islands[place]
            if rest and limb.role in TRUNK:
                # A cape would fold under a figure that sits down, and a scabbard would swing aside.
                # As stiff as they are, they would hold it up like a stand.
                points = _cut_hull(points, rest.above_seat(roles, part.bone, within(points)))
                if not len(points):
                    continue
            poses.hold(poses.hierarchy.lineage(bone))  # A limp hand does not twirl its sword.
            mount = Node(armature, bone) if _turns_in(poses, bone) else part
            corners = thicken(_within(builder, mount)(points), None)
            hulls.setdefault(mount, []).append(Part3(ConvexHull(corners)))
        for mount, held in hulls.items():
            index = _add_body(builder, limb, mount, Compound3(held), _OF_RAGDOLL * ragdoll.mass)
            passed = {each.body for each in rig.limbs} | _joined_bodies(builder, limb.body)
            builder.shot.ignored_pairs += [(other, index) for other in sorted(passed)]
            rig.limbs.append(_join(builder, limb, mount, index))


def _cut_hull(points: Floats, heights: Floats) -> Floats:
    """Points whose hull is as much of theirs as has a height above zero."""
    if (heights > 0).all():
        return points
    corners = np.unique((_DIRECTIONS @ points.T).argmax(1))
    upper, lower = corners[heights[corners] > 0, None], corners[heights[corners] <= 0]
    shares = heights[upper] / (heights[upper] - heights[lower])
    crossings = points[upper] + shares[..., None] * (points[lower] - points[upper])
    return np.concatenate([points[heights > 0], crossings.reshape(-1, 3)])


def _at_depth_of_part(
    builder: ShotBuilder,
    part: Node,
    shape: Compound3,
    islands: list[tuple[str, Floats]],
    depth: int,
) -> list[tuple[str, Floats]]:
    """Each with its middle at the depth of the part's shape."""
    world = builder.samples.world[Node(part.obj)][0]
    middle = bounds_in(shape, np.eye(4)).mean(axis=0)
    level = matrices.transform(builder.samples.start(part), middle)[depth] / builder.samples.metres
    step = np.linalg.inv(world[:3, :3])[:, depth]
    return [
        (bone, points + step * (level - matrices.transform(world, points.mean(0))[depth]))
        for bone, points in islands
    ]


def _within(builder: ShotBuilder, node: Node) -> Callable[[Floats], Floats]:
    """From the armature's space to the frame of a bone's body, on the first frame."""
    samples = builder.samples
    inward = matrices.inverse(samples.rigid[node][0]) @ samples.world[Node(node.obj)][0]
    return lambda points: matrices.transform(inward, points) * samples.metres


def _turns_in(poses: RagdollPoses, bone: str) -> bool:
    """Whether a bone plays an animation of its own within its part, as a weapon's slot may."""
    if bone in poses.hierarchy.parts or not matrices.scales(poses.world(bone)).all():
        return False
    turns = matrices.rotation_of(poses.in_part(bone))
    return bool(np.ptp(turns, axis=0).max() > _STILL)


def _add_body(
    builder: ShotBuilder, limb: Limb, mount: Node, shape: Compound3, heaviest: float
) -> int:
    """It has its mount's frame, and stands for its part in events."""
    part, entry = builder.nodes[limb.body], builder.shot.bodies[limb.body]
    own, body = builder.collider_and_body(limb.body)
    assert body.mass is not None
    mass, motion = min(_OF_PART * body.mass, heaviest), entry.motion
    builder.update_body(limb.body, body=replace(body, mass=body.mass - mass))
    if mount != part:
        builder.update_body(limb.body, motion=builder.motion(part))
        within = matrices.without_scale(builder.ragdolls[part.obj].in_part(mount.bone))
        motion = builder.motion_of(builder.samples.rigid[part] @ within)
    keyed = builder.body_settings(len(builder.nodes), part.obj, BODY_SETTINGS)
    load = Body3(mass, velocity=body.velocity, angular_damping=body.angular_damping, **keyed)
    load = replace(load, buoyancy=figure_buoyancy(part, mass, shape))
    index = builder.add_body(mount, None, load, motion)
    collider = Collider3(shape, friction=_SLICK * own.friction, layers=own.layers)
    builder.update_body(index, name=f"{entry.name} props", collider=collider)
    builder.nodes[index] = part
    return index


def _joined_bodies(builder: ShotBuilder, index: int) -> set[int]:
    """The sides of those of its joints that turn off collisions."""
    pairs = ((joint.a, joint.b) for joint in builder.shot.joints if not joint.collide)
    return {side for pair in pairs if index in pair for side in pair if isinstance(side, int)}


def _join(builder: ShotBuilder, limb: Limb, mount: Node, index: int) -> Limb:
    joints, name = builder.shot.joints, builder.shot.bodies[index].name
    joined = Limb(index, len(joints), follow=limb.follow)
    if mount == builder.nodes[limb.body]:
        joints.append(FixedJoint3(limb.body, index, name=name))
        return joined
    anchors = builder.ragdolls[mount.obj].in_part(mount.bone)[:, :3, 3] * builder.samples.metres
    joints.append(BallJoint3(limb.body, index, anchors[0], name=name))
    return replace(joined, strength=_GRIP, anchors=anchors)


def _rigid_islands(hierarchy: PartHierarchy, depsgraph: Any) -> Iterator[tuple[str, Floats]]:
    """Each island that moves with one part: its main bone, and its points in armature space."""
    armature, plane = hierarchy.armature, plane_of(depsgraph.scene)
    for obj in depsgraph.scene.objects:
        is_outline = plane is not None and (obj.type != "MESH" or is_cut_by_alpha(obj))
        bone = parent_bone_of(obj, armature) if is_outline else None
        is_attached = bone is not None if is_outline else is_moved_by(obj, armature)
        if not is_attached or not _is_bare_and_shown(obj, depsgraph.view_layer):
            continue
        if plane is None or bone is None:
            yield from _islands_of(obj, hierarchy, depsgraph)
        elif hierarchy.owner(bone) and len(
            (mesh := planar_triangles(obj, depsgraph, plane)).triangles
        ):
            inward = np.linalg.inv(np.array(armature.matrix_world))
            yield bone, matrices.transform(inward, mesh.points)


def _is_bare_and_shown(obj: Object, layer: Any) -> bool:
    """A mesh with a collider, or under one, is in the shot already."""
    own = takewhile(lambda node: node.obj.type != "ARMATURE", Node(obj).lineage())
    is_shown = not obj.hide_render and obj.visible_get(view_layer=layer)
    return is_shown and not any(has_collider(node.obj) for node in own)


def _islands_of(obj: Any, hierarchy: PartHierarchy, depsgraph: Any) -> Iterator[tuple[str, Floats]]:
    armature: Any = hierarchy.armature
    surface = read_skin_mesh(obj, armature, depsgraph)
    if not surface.areas.sum() > 0:
        return
    vertices = np.unique(surface.triangles)
    islands = [vertices]
    if armature_modifier(obj, armature) or obj.parent_type == "ARMATURE":
        labels = surface.island_labels[vertices]
        order = labels.argsort(kind="stable")
        islands = np.split(vertices[order], np.diff(labels[order]).nonzero()[0] + 1)
    probes = np.array([island[np.arange(_PROBES) * len(island) // _PROBES] for island in islands])
    asked, places = np.unique(probes.ravel(), return_inverse=True)
    bones, weights = (
        each[places].reshape(len(islands), -1) for each in bone_weights(surface, armature, asked)
    )
    names, parts = armature.data.bones.keys(), [None, *hierarchy.parts]
    owners = np.array([parts.index(hierarchy.owner(name)) for name in names])
    for island, movers, shares in zip(islands, bones, weights, strict=True):
        main = int(np.bincount(movers, shares).argmax())
        if owners[main] and shares[owners[movers] == owners[main]].sum() >= _RIGID * _PROBES:
            yield names[main], surface.points[island]


def _protruding(islands: list[Floats], shape: Compound3, size: float) -> list[int]:
    """Which few islands reach as far beyond a part's shape as all of them do."""
    reach = np.array([(_DIRECTIONS @ points.T).max(1) for points in islands])
    covered = reaches(shape, _DIRECTIONS)
    # What wraps the part closely is its own skin, so a collider that was slimmed stays slim.
    wraps = (reach > covered - _SLIGHT * size).all(1)
    # So is something small, such as the ball of a joint or a buckle.
    is_skin = wraps | (_width(reach) < max(_SMALL * size, 0.6 * _width(covered)))
    reach[(reach - covered).max(1) < np.where(is_skin, _FAR, _CLEAR) * size] = -np.inf
    chosen: list[int] = []
    while len(chosen) < _MOST_HULLS and (reach - covered).max() > _UNSEEN * size:
        chosen.append(int((reach - covered).max(1).argmax()))
        covered = np.maximum(covered, reach[chosen[-1]])
    return chosen


def _width(reach: Floats) -> Floats:
    return (reach[..., :3] + reach[..., 3:6]).max(-1)
