"""Colliders for the meshes that ride on a ragdoll's parts: a sword, a shield, a stiff cape.

A part's props are a body of their own, joined to it, so that they can pass through the figure
while the part itself cannot. Animators seldom keep a shield clear of a knee.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ....solver import (
    BallJoint3,
    Body3,
    Collider3,
    Compound3,
    ConvexHull,
    FixedJoint3,
    Limb,
    Part3,
    Rig,
)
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
from ...blender.meshes import island_labels
from ...blender.scene_settings import plane_of
from ...properties.access import has_collider, tumble_of
from ..colliders.shapes import outer_points
from ..nodes import Node
from ..shot_builder import ShotBuilder
from .hierarchy import PartHierarchy
from .poses import RagdollPoses
from .rest_pose import bounds_in, reaches, shape_of

_OF_PART, _OF_FIGURE = 0.3, 0.005
"""The most that props weigh. It comes out of their part's own mass."""
_SLICK = 0.1
"""Of the figure's friction. A shield or a cape that gripped the floor would hold it upright."""
_STILL = 0.02
"""In radians. A bone that turns less than this in its part is as good as fixed."""
_GRIP = 1000.0
"""The strength that keeps a prop to its bone's animation, whatever lies on it."""


def add_props(builder: ShotBuilder, armature: Object, depsgraph: Depsgraph) -> None:
    """The joints must be in the draft, since props pass through what their part is joined to."""
    ragdoll, poses = tumble_of(armature).ragdoll, builder.ragdolls[armature]
    if not ragdoll.use_props:
        return
    carried: dict[str | None, list[tuple[str, Floats]]] = {}
    for bone, points in rigid_pieces(poses.hierarchy, depsgraph):
        carried.setdefault(poses.hierarchy.owner(bone), []).append((bone, points))
    if not any(carried):
        return
    rig = builder.shot.rigs[builder.rigs[armature]]
    entries = [builder.shot.bodies[limb.body] for limb in rig.limbs]
    shapes = [shape_of(entry.collider) for entry in entries if entry.collider is not None]
    frames = (builder.samples.start(builder.nodes[limb.body]) for limb in rig.limbs)
    bounds = list(map(bounds_in, shapes, frames))
    size = float(np.linalg.norm(np.ptp(np.concatenate(bounds), axis=0)))
    for limb, shape in zip(rig.limbs[:], shapes, strict=True):
        part = builder.nodes[limb.body]
        if not (pieces := carried.get(part.bone)):
            continue
        if builder.plane is not None:  # A layer does not stand out by its depth.
            pieces = _levelled(builder, part, shape, pieces, builder.plane.depth)
        hulls: dict[Node, list[Part3]] = {}
        within = _within(builder, part)
        for place in standing_out([within(each) for _, each in pieces], shape, size):
            bone, points = pieces[place]
            poses.hold(poses.hierarchy.lineage(bone))  # A limp hand does not twirl its sword.
            holder = Node(armature, bone) if _turns_in(poses, bone) else part
            hulls.setdefault(holder, []).append(hull_of(_within(builder, holder)(points)))
        for holder, held in hulls.items():
            index = _add_body(builder, limb, holder, Compound3(held), _OF_FIGURE * ragdoll.mass)
            _let_through(builder, rig, limb.body, index)
            rig.limbs.append(_join(builder, limb, holder, index))


def _levelled(
    builder: ShotBuilder, part: Node, shape: Compound3, pieces: list[tuple[str, Floats]], depth: int
) -> list[tuple[str, Floats]]:
    """Each with its middle at the depth of the part's shape."""
    world = builder.samples.world[Node(part.obj)][0]
    middle = bounds_in(shape, np.eye(4)).mean(axis=0)
    level = matrices.transform(builder.samples.start(part), middle)[depth] / builder.samples.metres
    step = np.linalg.inv(world[:3, :3])[:, depth]
    return [
        (bone, points + step * (level - matrices.transform(world, points.mean(0))[depth]))
        for bone, points in pieces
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
    builder: ShotBuilder, limb: Limb, holder: Node, shape: Compound3, heaviest: float
) -> int:
    """It has its holder's frame, and stands for its part in events."""
    bodies, part = builder.shot.bodies, builder.nodes[limb.body]
    entry = bodies[limb.body]
    own, body = entry.collider, entry.body
    assert own is not None
    assert body is not None
    assert body.mass is not None
    mass, motion = min(_OF_PART * body.mass, heaviest), entry.motion
    if holder != part:
        entry = replace(entry, motion=builder.motion(part))
        within = matrices.without_scale(builder.ragdolls[part.obj].in_part(holder.bone))
        motion = builder.motion_of(builder.samples.rigid[part] @ within)
    bodies[limb.body] = replace(entry, body=replace(body, mass=body.mass - mass))
    load = Body3(mass, velocity=body.velocity, angular_damping=body.angular_damping)
    index = builder.add_body(holder, None, load, motion)
    collider = Collider3(shape, friction=_SLICK * own.friction, layers=own.layers)
    bodies[index] = replace(bodies[index], name=f"{entry.name} props", collider=collider)
    builder.nodes[index] = part
    return index


def _let_through(builder: ShotBuilder, rig: Rig, part: int, index: int) -> None:
    passed = {limb.body for limb in rig.limbs}
    for joint in builder.shot.joints:
        if part in (joint.a, joint.b) and not joint.collide:
            passed.update(side for side in (joint.a, joint.b) if isinstance(side, int))
    builder.shot.ignored_pairs += [(other, index) for other in sorted(passed)]


def _join(builder: ShotBuilder, limb: Limb, holder: Node, index: int) -> Limb:
    joints, name = builder.shot.joints, builder.shot.bodies[index].name
    joined = Limb(index, len(joints), follow=limb.follow)
    if holder == builder.nodes[limb.body]:
        joints.append(FixedJoint3(limb.body, index, name=name))
        return joined
    anchors = builder.ragdolls[holder.obj].in_part(holder.bone)[:, :3, 3] * builder.samples.metres
    joints.append(BallJoint3(limb.body, index, anchors[0], name=name))
    return replace(joined, strength=_GRIP, anchors=anchors)


_DIRECTIONS = np.concatenate([np.eye(3), -np.eye(3), spread_directions(42)])
_SLIGHT, _CLEAR, _SMALL, _FAR = 0.015, 0.04, 0.1, 0.15
"""Of the figure's size."""
_MOST_HULLS = 6
_PROBES = 16
"""How many of a piece's vertices are asked which bones move them."""
_RIGID = 0.95
"""The least share of their weights that one part must have."""


def rigid_pieces(hierarchy: PartHierarchy, depsgraph: Any) -> Iterator[tuple[str, Floats]]:
    """Each piece that one part carries: its main bone, and its points in the armature's space."""
    armature, plane = hierarchy.armature, plane_of(depsgraph.scene)
    for obj in depsgraph.scene.objects:
        is_outline = plane is not None and (obj.type != "MESH" or is_cut_by_alpha(obj))
        bone = parent_bone_of(obj, armature) if is_outline else None
        is_worn = bone is not None if is_outline else is_moved_by(obj, armature)
        if not is_worn or not _is_bare_and_shown(obj, depsgraph.view_layer):
            continue
        if plane is None or bone is None:
            yield from _pieces_of(obj, hierarchy, depsgraph)
        elif (
            hierarchy.owner(bone)
            and (sheet := planar_triangles(obj, depsgraph, plane))
            and len(sheet[1])
        ):
            inward = np.linalg.inv(np.array(armature.matrix_world))
            yield bone, sheet[0] @ inward[:3, :3].T + inward[:3, 3]


def _is_bare_and_shown(obj: Object, layer: Any) -> bool:
    """A mesh with a collider, or under one, is in the shot already."""
    own = takewhile(lambda node: node.obj.type != "ARMATURE", Node(obj).lineage())
    is_shown = not obj.hide_render and obj.visible_get(view_layer=layer)
    return is_shown and not any(has_collider(node.obj) for node in own)


def _pieces_of(obj: Any, hierarchy: PartHierarchy, depsgraph: Any) -> Iterator[tuple[str, Floats]]:
    armature: Any = hierarchy.armature
    surface = read_skin_mesh(obj, armature, depsgraph)
    if not surface.areas.sum() > 0:
        return
    vertices = np.unique(surface.triangles)
    pieces = [vertices]
    if armature_modifier(obj, armature) or obj.parent_type == "ARMATURE":
        labels = island_labels(surface.points, surface.triangles)[vertices]
        order = labels.argsort(kind="stable")
        pieces = np.split(vertices[order], np.diff(labels[order]).nonzero()[0] + 1)
    probes = np.array([piece[np.arange(_PROBES) * len(piece) // _PROBES] for piece in pieces])
    asked, places = np.unique(probes.ravel(), return_inverse=True)
    bones, weights = (
        each[places].reshape(len(pieces), -1) for each in bone_weights(surface, armature, asked)
    )
    names, parts = armature.data.bones.keys(), [None, *hierarchy.parts]
    owners = np.array([parts.index(hierarchy.owner(name)) for name in names])
    for piece, movers, shares in zip(pieces, bones, weights, strict=True):
        main = int(np.bincount(movers, shares).argmax())
        if owners[main] and shares[owners[movers] == owners[main]].sum() >= _RIGID * _PROBES:
            yield names[main], surface.points[piece]


def standing_out(pieces: list[Floats], shape: Compound3, size: float) -> list[int]:
    """The places of the fewest pieces that reach as far beyond a part's shape as all of them do."""
    reach = np.array([(_DIRECTIONS @ points.T).max(1) for points in pieces])
    covered = reaches(shape, _DIRECTIONS)
    # What wraps the part closely is its own skin, so a collider that was slimmed stays slim.
    wraps = (reach > covered - _SLIGHT * size).mean(1) > 0.9
    # So is something small, such as the ball of a joint or a buckle.
    is_skin = wraps | (_width(reach) < max(_SMALL * size, 0.6 * _width(covered)))
    reach[(reach - covered).max(1) < np.where(is_skin, _FAR, _CLEAR) * size] = -np.inf
    chosen: list[int] = []
    while len(chosen) < _MOST_HULLS and (reach - covered).max() > _SLIGHT * size:
        chosen.append(int((reach - covered).max(1).argmax()))
        covered = np.maximum(covered, reach[chosen[-1]])
    return chosen


def _width(reach: Floats) -> Floats:
    return (reach[..., :3] + reach[..., 3:6]).max(-1)


def hull_of(points: Floats) -> Part3:
    return Part3(ConvexHull(outer_points(points, _DIRECTIONS)))
