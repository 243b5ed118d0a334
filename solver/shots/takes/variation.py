"""Make a take's small changes to a shot."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats
from ...algebra.vectors import cross, dot, length
from ...shapes.shapes2 import Compound2
from ...shapes.shapes3 import Compound3
from ...world.body_arrays import BodyProperties
from ..run import Run
from ..shot import Shot, ShotBody, Track
from .groups import Groups
from .take import Take

# The most of each change, at a variation of 1.
_POSE = 0.04
"""Of a body's least half width."""
_SPEED = 0.02
"""Of its speed, or of the speed that it would gain in a fall of half its length."""
_FRICTION = 0.1
_UNIT = 3**-0.5
"""Keeps three draws within a length of 1."""


def take_of(shot: Shot, take: Take | int) -> Shot:
    """The shot with that take's changes. The one given is left as it is."""
    take = take if isinstance(take, Take) else Take(take)
    if take.is_unchanged or not shot.bodies:
        return shot
    run = Run(shot)
    world, gravity = run.first_frame(), np.array(shot.settings.gravity, float)
    pull = float(length(gravity))
    up = -gravity / pull if pull else np.zeros(3)
    groups = Groups(shot, world, up, _POSE * take.variation)
    draws = take.draws([each.name for each in shot.bodies], 13)
    shift, turn, *pushes = _UNIT * draws[:12, groups.leader].reshape(4, 3, -1)
    share = _SPEED * take.variation
    factors = np.array([math.pow(1 + _FRICTION, each) for each in take.variation * draws[12]])
    positions, turns = _poses(shot, groups, up, shift, turn)
    changes = _velocities(shot, world.body_properties(), groups, up, pull, share * np.array(pushes))
    changes = run.starting_velocities().without_inherited(changes)
    bodies = list(shot.bodies)
    for index, each in enumerate(bodies):
        if each.body is None or each.body.kinematic or each.body.mass == 0:
            factors[index] = 1.0
            continue
        bodies[index] = _with_friction(each, float(factors[index]))
        if groups.loose[index]:
            start = positions[:, index], turns[:, index], changes[:, index]
            bodies[index] = _with_start(bodies[index], *start)
    tracks = [
        replace(each, values=np.asarray(each.values) * factors[each.index])
        if (each.target, each.setting) == ("body", "friction")
        else each
        for each in shot.tracks
    ]
    tracks += _throws(run, share * pushes[0] * groups.free[:3])
    vehicles = [
        replace(
            each,
            spec=replace(
                each.spec,
                grip=each.spec.grip * math.sqrt(factors[each.chassis]),
                start_speed=each.spec.start_speed * (1 + share * float(draws[6, each.chassis])),
            ),
        )
        for each in shot.vehicles
    ]
    return replace(shot, bodies=bodies, tracks=tracks, vehicles=vehicles)


def _along(axis: Floats, vectors: Floats) -> Floats:
    return axis[:, None] * dot(axis[:, None], vectors)


def _poses(
    shot: Shot, groups: Groups, up: Floats, shift: Floats, turn: Floats
) -> tuple[Floats, Floats]:
    """A group moves as one. On level ground it only slides and turns on the spot."""
    shift = np.where(groups.grounded, shift - _along(up, shift), shift) * groups.free[:3]
    turn = np.where(groups.grounded, _along(up, turn), turn) * groups.free[3:]
    room = groups.room / 2 * ~(groups.anchored | groups.wedged | groups.waiting)
    # Turning about the group's middle would carry its members along a locked axis.
    turn *= (
        (np.bincount(groups.leader)[groups.leader] == 1)
        | groups.free[:3].all(0)
        | (shot.plane is not None)
    )
    change = rotations.from_rotation_vector(turn * room / groups.reach)
    positions = np.array([each.position for each in shot.bodies], float).T
    starts = np.array([each.rotation for each in shot.bodies], float).T
    arms = positions - groups.middle
    moved = positions + (rotations.rotate(change, arms) - arms) + shift * room
    return (
        np.where(room > 0, moved, positions),
        np.where(room > 0, rotations.multiply(change, starts), starts),
    )


def _velocities(
    shot: Shot, bodies: BodyProperties, groups: Groups, up: Floats, pull: float, pushes: Floats
) -> Floats:
    """(6, bodies) to add. What rests gets none, or balls would roll off and doors swing open."""
    own = np.array(
        [
            np.append(each.body.velocity, each.body.angular_velocity) if each.body else np.zeros(6)
            for each in shot.bodies
        ]
    ).T
    push, spin = pushes
    is_still = groups.grounded | groups.waiting | (groups.anchored & groups.fragile)
    weight = pull * np.abs(bodies.gravity_scale[: len(shot.bodies)])
    size = np.where(groups.anchored, groups.thickness, groups.reach)
    fall = np.sqrt(2 * weight * size) * ~is_still
    # What hangs is only sent along gravity, which whatever holds it still takes up.
    linear = np.where(groups.anchored, _along(up, push), push) * fall
    angular = spin * fall / groups.reach * ~groups.anchored
    linear += cross(angular, bodies.center_of_mass[:, : len(shot.bodies)] - groups.middle)
    linear += np.where(groups.grounded, push - _along(up, push), push) * length(own[:3])
    angular += spin[0] * own[3:] / _UNIT
    return np.concatenate([linear, angular]) * groups.free


def _with_start(each: ShotBody, position: Floats, rotation: Floats, change: Floats) -> ShotBody:
    assert each.body is not None
    body = replace(
        each.body,
        velocity=tuple((change[:3] + each.body.velocity).tolist()),
        angular_velocity=tuple((change[3:] + each.body.angular_velocity).tolist()),
    )
    return replace(
        each, body=body, position=tuple(position.tolist()), rotation=tuple(rotation.tolist())
    )


def _with_friction(each: ShotBody, factor: float) -> ShotBody:
    if each.collider is None:
        return each
    shape = _scale_friction(each.collider.shape, factor)
    friction = float(each.collider.friction * factor)
    return replace(each, collider=replace(each.collider, shape=shape, friction=friction))


def _scale_friction(shape: Any, factor: float) -> Any:
    if not isinstance(shape, Compound2 | Compound3):
        return shape
    parts: Any = [
        replace(
            part,
            shape=_scale_friction(part.shape, factor),
            friction=part.friction and part.friction * factor,
        )
        for part in shape.parts
    ]
    return replace(shape, parts=parts)


def _throws(run: Run, pushes: Floats) -> Iterator[Track]:
    """What its animation lets go of takes its change of velocity then."""
    motions, times = run.motions, run.clock.times
    for column in (motions.followed[:, 1:-1] & ~motions.followed[:, 2:]).any(1).nonzero()[0]:
        followed, index = motions.followed[column], motions.entities[column].index
        frames = 1 + (followed[1:-1] & ~followed[2:]).nonzero()[0]
        ends = motions.places[column, frames]
        ends -= motions.frames[ends - 1] == frames  # A cut is no speed.
        ways = (motions.poses[ends, :3] - motions.poses[ends - 1, :3]).T
        spans = (times[frames] - times[frames - 1]) * (frames - motions.frames[ends - 1])
        speeds = np.divide(length(ways), spans, out=np.zeros(len(frames)), where=spans > 0)
        impulses = np.zeros((len(times), 3))
        impulses[frames] = np.outer(speeds * motions.entities[column].mass, pushes[:, index])
        if impulses.any():
            yield Track("body", index, "impulse", impulses)
