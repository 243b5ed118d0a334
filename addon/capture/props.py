"""Colliders for the meshes that ride on a ragdoll's parts: a sword, a shield, a stiff cape.

A part's props are a body of their own, joined to it, so that they can pass through the figure
while the part itself cannot. Animators seldom keep a shield clear of a knee.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from bpy.types import Depsgraph, Object

from ...solver import (
    BallJoint3,
    Body3,
    Collider3,
    Compound3,
    FixedJoint3,
    Limb,
    Part3,
    Rig,
)
from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..properties.access import tumble_of
from .draft import Draft
from .figure import Figure
from .nodes import Node
from .prop_shapes import hull_of, rigid_pieces, standing_out
from .rest_pose import bounds_in, shape_of

_OF_PART, _OF_FIGURE = 0.3, 0.005
"""The most that props weigh. It comes out of their part's own mass."""
_SLICK = 0.1
"""Of the figure's friction. A shield or a cape that gripped the floor would hold it upright."""
_STILL = 0.02
"""In radians. A bone that turns less than this in its part is as good as fixed."""
_GRIP = 1000.0
"""The strength that keeps a prop to its bone's animation, whatever lies on it."""


def add_props(draft: Draft, armature: Object, rig: Rig, depsgraph: Depsgraph) -> None:
    """The joints must be in the draft, since props pass through what their part is joined to."""
    ragdoll, figure = tumble_of(armature).ragdoll, draft.figures[armature]
    if not ragdoll.use_props:
        return
    carried: dict[str | None, list[tuple[str, Floats]]] = {}
    for bone, points in rigid_pieces(figure.anatomy, depsgraph):
        carried.setdefault(figure.anatomy.owner(bone), []).append((bone, points))
    if not any(carried):
        return
    entries = [draft.shot.bodies[limb.body] for limb in rig.limbs]
    shapes = [shape_of(entry.collider) for entry in entries if entry.collider is not None]
    frames = (draft.samples.start(draft.nodes[limb.body]) for limb in rig.limbs)
    bounds = list(map(bounds_in, shapes, frames))
    size = float(np.linalg.norm(np.ptp(np.concatenate(bounds), axis=0)))
    for limb, shape in zip(rig.limbs[:], shapes, strict=True):
        part = draft.nodes[limb.body]
        if not (pieces := carried.get(part.bone)):
            continue
        if draft.plane is not None:  # A layer does not stand out by its depth.
            pieces = _levelled(draft, part, shape, pieces, draft.plane.depth)
        hulls: dict[Node, list[Part3]] = {}
        within = _within(draft, part)
        for place in standing_out([within(each) for _, each in pieces], shape, size):
            bone, points = pieces[place]
            figure.hold(figure.anatomy.lineage(bone))  # A limp hand does not twirl its sword.
            holder = Node(armature, bone) if _turns_in(figure, bone) else part
            hulls.setdefault(holder, []).append(hull_of(_within(draft, holder)(points)))
        for holder, held in hulls.items():
            index = _add_body(draft, limb, holder, Compound3(held), _OF_FIGURE * ragdoll.mass)
            _let_through(draft, rig, limb.body, index)
            rig.limbs.append(_join(draft, limb, holder, index))


def _levelled(
    draft: Draft, part: Node, shape: Compound3, pieces: list[tuple[str, Floats]], depth: int
) -> list[tuple[str, Floats]]:
    """Each with its middle at the depth of the part's shape."""
    world = draft.samples.world[Node(part.obj)][0]
    middle = bounds_in(shape, np.eye(4)).mean(axis=0)
    level = matrices.transform(draft.samples.start(part), middle)[depth] / draft.samples.metres
    step = np.linalg.inv(world[:3, :3])[:, depth]
    return [
        (bone, points + step * (level - matrices.transform(world, points.mean(0))[depth]))
        for bone, points in pieces
    ]


def _within(draft: Draft, node: Node) -> Callable[[Floats], Floats]:
    """From the armature's space to the frame of a bone's body, on the first frame."""
    samples = draft.samples
    inward = matrices.inverse(samples.rigid[node][0]) @ samples.world[Node(node.obj)][0]
    return lambda points: matrices.transform(inward, points) * samples.metres


def _turns_in(figure: Figure, bone: str) -> bool:
    """Whether a bone plays an animation of its own within its part, as a weapon's slot may."""
    if bone in figure.anatomy.parts or not matrices.scales(figure.world(bone)).all():
        return False
    turns = matrices.rotation_part(figure.in_part(bone))
    return bool(np.ptp(turns, axis=0).max() > _STILL)


def _add_body(draft: Draft, limb: Limb, holder: Node, shape: Compound3, heaviest: float) -> int:
    """It has its holder's frame, and stands for its part in events."""
    bodies, part = draft.shot.bodies, draft.nodes[limb.body]
    entry = bodies[limb.body]
    own, body = entry.collider, entry.body
    assert own is not None
    assert body is not None
    assert body.mass is not None
    mass, motion = min(_OF_PART * body.mass, heaviest), entry.motion
    if holder != part:
        entry = replace(entry, motion=draft.motion(part))
        within = matrices.rigid_part(draft.figures[part.obj].in_part(holder.bone))
        motion = draft.motion_of(draft.samples.rigid[part] @ within)
    bodies[limb.body] = replace(entry, body=replace(body, mass=body.mass - mass))
    load = Body3(mass, velocity=body.velocity, angular_damping=body.angular_damping)
    index = draft.add_body(holder, None, load, motion)
    collider = Collider3(shape, friction=_SLICK * own.friction, layers=own.layers)
    bodies[index] = replace(bodies[index], name=f"{entry.name} props", collider=collider)
    draft.nodes[index] = part
    return index


def _let_through(draft: Draft, rig: Rig, part: int, index: int) -> None:
    passed = {limb.body for limb in rig.limbs}
    for joint in draft.shot.joints:
        if part in (joint.a, joint.b) and not joint.collide:
            passed.update(side for side in (joint.a, joint.b) if isinstance(side, int))
    draft.shot.ignored_pairs += [(other, index) for other in sorted(passed)]


def _join(draft: Draft, limb: Limb, holder: Node, index: int) -> Limb:
    joints, name = draft.shot.joints, draft.shot.bodies[index].name
    joined = Limb(index, len(joints), follow=limb.follow)
    if holder == draft.nodes[limb.body]:
        joints.append(FixedJoint3(limb.body, index, name=name))
        return joined
    anchors = draft.figures[holder.obj].in_part(holder.bone)[:, :3, 3] * draft.samples.metres
    joints.append(BallJoint3(limb.body, index, anchors[0], name=name))
    return replace(joined, strength=_GRIP, anchors=anchors)
