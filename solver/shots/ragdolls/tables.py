"""Give a shot's limbs their guides, muscles, pins and animation."""

from __future__ import annotations

import math
from collections import Counter
from random import Random

import numpy as np

from ...algebra import checks, rotations
from ...algebra.conversion import quat, vec
from ...algebra.errors import PhysicsError, naming
from ...algebra.vec import Pose, inverse, rotate
from ...controllers.gravity import upward
from ...controllers.ragdolls.humanoid_setup import add_humanoid
from ...controllers.ragdolls.setup import (
    LimbTree,
    add_velocity,
    anchor_pin,
    mark_assembly,
    seat_joint,
    size_muscle,
)
from ...controllers.ragdolls.state import PoweredLimb, PoweredRagdolls
from ...joints.rows import OFFSETS, SPINS, Coordinate, Role, Row
from ...world.world3 import World3
from ..motions import Motions
from ..shot import Pin, Rig, Shot
from .limbs import Limbs, keyed_number


def add_ragdolls(
    shot: Shot, world: World3, limbs: Limbs, motions: Motions, ragdolls: PoweredRagdolls
) -> None:
    core, clock = world.core, motions.clock
    local_centers = np.pad(world.body_properties().local_center, ((0, 0), (0, 1)))  # The world's.
    tree = LimbTree(core.state, limbs.body, limbs.joint, limbs.ragdoll)
    posed = dict[int, int]()
    efforts = np.stack(
        [limbs.follow, limbs.strength, limbs.arrivals(clock.times), limbs.follow], -1
    )
    living = {number for number, rig in enumerate(shot.rigs) if _is_living(rig)}
    trying = set(limbs.ragdoll[efforts[..., :2].any(axis=(0, 2))].tolist())
    trying |= living

    def centre_track(index: int) -> int:
        if index not in posed:
            track = motions.pose_track(index)
            origins, turns = np.split(track.poses.T, [3])
            centres = origins + rotations.rotate(turns, local_centers[:, index, None])
            posed[index] = track._replace(poses=np.r_[centres, turns].T).write(ragdolls.pose_tracks)
        return posed[index]

    for column, ragdoll in enumerate(limbs.ragdoll):
        limb, parent = ragdolls.limbs.append(), int(tree.parent[column])
        limb.body, limb.joint = limbs.body[column], limbs.joint[column]
        limb.motion = motions.columns.get(limb.body, -1)
        limb.mass = tree.mass[column]
        limb.moment = tree.moment[column]
        limb.spread = tree.spread[column]
        follow, strength = limbs.follow[:, column], limbs.strength[:, column]
        limb.first_effort = ragdolls.efforts.extend(efforts[:, column])
        if ragdoll in trying:
            limb.track, limb.parent_track = centre_track(limb.body), centre_track(parent)
        entity = world.entity(limb.body)
        entity.set_family(limbs.body[limbs.ragdoll.searchsorted(ragdoll)])
        entity.mark_posed()
        can_flinch = shot.rigs[ragdoll].hit_speed is not None and follow.any()
        if can_flinch or ((follow > 0) & (follow < 1)).any():
            limb.guide = world.add_controlled_joint(-1, limb.body, _drives(*OFFSETS, *SPINS))
        if limb.joint >= 0:
            seat_joint(core.state, limb)
        if limb.joint >= 0 and (strength.any() or ragdoll in living):
            limb.muscle = world.add_controlled_joint(parent, limb.body, _drives(*SPINS))
            size_muscle(limb, tree, column, bool(limbs.bears_weight[column]))
        if limb.joint in limbs.anchors:
            limb.first_anchor = ragdolls.anchors.extend(limbs.anchors[limb.joint])
            limb.is_carried = limbs.carried[column] and not strength.any()
        if follow[0]:  # It is already moving with its animation.
            add_velocity(core.state, limb, motions.starting_velocity(limb.body) * float(follow[0]))
    _link_chains(ragdolls, tree)
    first = 0
    for rig in filter(lambda each: each.limbs, shot.rigs):
        _add_ragdoll(world, ragdolls, rig, first, shot.frame_count)
        first += len(rig.limbs)
        if _is_living(rig):
            _add_humanoid(shot, world, ragdolls, rig)


def _link_chains(ragdolls: PoweredRagdolls, tree: LimbTree) -> None:
    columns = {body: column for column, body in enumerate(tree.body.tolist())}
    above = [columns.get(body, -1) for body in tree.parent.tolist()]
    above = [
        up if tree.ragdoll[up] == own else -1 for up, own in zip(above, tree.ragdoll, strict=True)
    ]
    children = Counter(above)
    for column in range(len(above)):
        chain = [column]
        while above[chain[-1]] not in (-1, *chain):
            chain.append(above[chain[-1]])
        limb, top = ragdolls.limbs[column], chain[-1]
        if above[top] < 0:  # Limbs that hang from each other in a ring have no top.
            limb.above = above[column]
            limb.hanger = tree.parent[top] if tree.joint[top] >= 0 else limb.hanger
        starts = (each for each in chain if above[each] == top or children[above[each]] > 1)
        limb.base = next(starts, column)


def _add_ragdoll(
    world: World3, ragdolls: PoweredRagdolls, rig: Rig, first: int, frames: int
) -> None:
    ragdoll = ragdolls.ragdolls.append()
    ragdoll.first, ragdoll.end = first, first + len(rig.limbs)
    own = {index: ragdolls.limbs[index] for index in range(first, ragdoll.end)}
    ragdoll.mass = math.fsum(limb.mass for limb in own.values())
    roots = [index for index, limb in own.items() if limb.joint < 0]
    ragdoll.root = max(roots, key=lambda index: own[index].mass, default=-1)
    is_free = all(limb.hanger < -1 for limb in own.values()) and rig.parent is None
    ragdoll.aligns = bool(rig.aligns_recovery and roots and is_free)
    if rig.parent is not None:
        ragdoll.assembly = mark_assembly(world.core.state, rig.parent)
        if len(roots) == 1 < len(own):
            state, seat = world.core.state, ragdoll.seat
            seat.body = rig.parent
            seat.up = rotate(inverse(state.bodies[rig.parent].rotation), upward(state.gravity))
    for record, limb in zip(rig.limbs, own.values(), strict=True):
        limb.cancels_sag = bool(rig.cancels_sag and limb.hanger >= -1)
        with naming(world.entity(limb.body).label, world.entity(limb.body).name):
            if rig.hit_speed is not None:
                ragdoll.hit_speed = checks.positive(rig.hit_speed, "its rig's hit_speed")
            if record.pin is not None:
                _add_pin(world, ragdolls, record.pin, limb, ragdoll.mass, frames)


def _is_living(rig: Rig) -> bool:
    return bool(np.any(rig.reflexes) or np.any(rig.balance))


def _add_humanoid(shot: Shot, world: World3, ragdolls: PoweredRagdolls, rig: Rig) -> None:
    entity, levels = world.entity(rig.limbs[0].body), np.zeros((shot.frame_count, 2))
    roles = [limb.role for limb in rig.limbs]
    bends = [
        None if limb.joint is None else shot.joints[limb.joint].rest_rotation for limb in rig.limbs
    ]
    with naming(entity.label, entity.name):
        levels[:, 0] = keyed_number(rig.reflexes, "its rig's reflexes", shot.frame_count, 1)
        levels[:, 1] = keyed_number(rig.balance, "its rig's balance", shot.frame_count, 1)
        random = Random(checks.number(rig.seed, "its rig's seed", 0))
        add_humanoid(world.core.state, ragdolls, roles, bends, levels, random)


def _add_pin(
    world: World3, ragdolls: PoweredRagdolls, pin: Pin, limb: PoweredLimb, mass: float, frames: int
) -> None:
    weights = keyed_number(checks.expect(pin, Pin, "its pin").weight, "its pin's weight", frames, 1)
    point = vec(checks.vector(pin.point, "its pin's point"))
    position = vec(checks.vector(pin.position, "its pin's position"))
    rotation = quat(checks.quaternion(pin.rotation, "its pin's rotation"))
    target = -1 if pin.target is None else world.entity(pin.target).index
    if target == limb.body:
        raise PhysicsError("its pin cannot have the limb itself as its target")
    rows = _drives(*OFFSETS * bool(pin.holds_position), *SPINS * bool(pin.holds_rotation))
    if rows and weights.any():
        track = ragdolls.pins.append()
        track.body, track.joint = limb.body, world.add_controlled_joint(target, limb.body, rows)
        track.first_weight = ragdolls.pin_weights.extend(np.broadcast_to(weights, frames))
        track.holds_position = bool(pin.holds_position)
        track.holds_rotation = bool(pin.holds_rotation)
        track.mass, track.inertia = mass, limb.moment + mass * limb.spread
        anchor_pin(world.core.state, track, point, Pose(position, rotation))


def _drives(*coordinates: Coordinate) -> list[Row]:
    return [Row(each, Role.DRIVE) for each in coordinates]
