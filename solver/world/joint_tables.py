"""Check a joint's record, and write it into a world's tables."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ..algebra import checks
from ..algebra.conversion import array_of, quat, vec
from ..algebra.tolerances import STRAIN_TIME
from ..algebra.vec import Vec, combine, dot, inverse, is_zero, length, reject
from ..compiling import Table
from ..dynamics.bodies import origin_of, wake
from ..dynamics.joints import JointUpdate, append_joint, change_joint
from ..dynamics.state import WORLD, JointRow, JointSettings, State, next_joint
from ..joints.couplings import PulleyJoint3
from ..joints.joint import Joint3, Start
from ..joints.path import PathJoint3
from ..joints.rows import Row
from ..joints.wheel import WheelJoint3
from .registry import JointEntry, Registry

Pair = tuple[int, int]


def add_joint(registry: Registry, record: Joint3, pair: Pair) -> None:
    state = registry.state
    a, b = (state.bodies[side] for side in pair)
    on_a, on_b = _anchors(state, record, pair)
    way = b.position + combine(b.axes, on_b) - a.position - combine(a.axes, on_a)
    rest = array_of(inverse(a.rotation) * b.rotation)
    entry = JointEntry(record, rest, length(reject(way, state.depth)))
    update = _update_for(registry, entry, pair)
    index = append_joint(state, *pair)
    change_joint(state, index, update)
    _write_curve(state, index, record)
    registry.joints.append(entry)
    _share_suspension(registry, record, pair[0])


def add_controlled_joint(registry: Registry, pair: Pair, rows: Sequence[Row]) -> int:
    update = JointUpdate()
    index, update.settings.collide = append_joint(registry.state, *pair), True
    write_rows(update.rows, rows)
    change_joint(registry.state, index, update)
    registry.joints.append(None)
    return index


def rewrite_joint(registry: Registry, index: int, entry: JointEntry) -> None:
    """Checks everything before it changes anything."""
    joint = registry.state.joints[index]
    change_joint(registry.state, index, _update_for(registry, entry, (joint.a, joint.b)))
    old, registry.joints[index] = registry.joints[index], entry
    if old is None or _curve_of(old.record) != _curve_of(entry.record):
        _write_curve(registry.state, index, entry.record)


def _curve_of(record: Joint3) -> bytes | None:
    return record.corners()[0].tobytes() if isinstance(record, PathJoint3) else None


def _write_curve(state: State, index: int, record: Joint3) -> None:
    joint = state.joints[index]
    if isinstance(record := _in_plane(state, record, joint.a), PathJoint3):
        samples = record.samples()
        curve, joint.is_engaged = joint.curve, False
        curve.first, curve.steps = state.curve_poses.extend(samples), len(samples) - 1
        curve.spacing, curve.closed = record.corners()[1][-1] / curve.steps, bool(record.closed)


def _in_plane(state: State, record: Joint3, holder: int) -> Joint3:
    """A path that left a 2D world's plane would lock its body."""
    if is_zero(state.depth) or not isinstance(record, PathJoint3):
        return record
    body, points = state.bodies[holder], record.corners()[0]
    depth = array_of(body.axes @ state.depth)[:, None]
    away = dot(origin_of(body), state.depth) + (points * depth).sum(0)
    return replace(record, points=(points - depth * away).T)


def _update_for(registry: Registry, entry: JointEntry, pair: Pair) -> JointUpdate:
    update = registry.update
    update.rows.clear()
    write_rows(update.rows, describe(registry, entry, pair, update.settings))
    return update


def joints_on(state: State, body: int) -> list[int]:
    """In the order in which they were added."""
    found, edge = [], state.bodies[body].first_joint
    while edge >= 0:
        found.append(edge >> 1)
        edge = next_joint(state, edge)
    return found[::-1]


def refit_joints(registry: Registry, body: int) -> None:
    """Anchors, bearings and suspensions follow from a body's centre, size and mass."""
    for index in joints_on(registry.state, body):
        if (entry := registry.joints[index]) is not None:
            rewrite_joint(registry, index, entry)


def remove_joint(registry: Registry, index: int) -> None:
    entry, state, joint = registry.joints[index], registry.state, registry.state.joints[index]
    assert entry is not None
    wake(state, joint.a)
    wake(state, joint.b)
    registry.joints[index], joint.settings.enabled = None, False
    state.filters += 1
    _share_suspension(registry, entry.record, joint.a)


def write_rows(table: Table[JointRow], rows: Sequence[Row]) -> None:
    for row in rows:
        own = table.append()
        own.coordinate, own.role, own.target, own.speed, own.strength = row[:5]
        own.stiffness, own.damping, own.least_load, own.most_load, own.squeeze = row[5:10]
        own.ratio = row.ratio


def describe(
    registry: Registry, entry: JointEntry, pair: Pair, settings: JointSettings
) -> list[Row]:
    """Fills in its settings, and returns its rows."""
    record, rest = _in_plane(registry.state, entry.record, pair[0]), entry.rest_rotation
    if record.rest_rotation is not None:
        rest = checks.quaternion(record.rest_rotation, "rest_rotation")
    settings.anchor_a, settings.anchor_b = anchors = _anchors(registry.state, record, pair)
    settings.frame_a, settings.frame_b = map(quat, record.frames(rest))
    if isinstance(record, PulleyJoint3):
        settings.over_a = vec(checks.vector(record.over_a, "over_a"))
        settings.over_b = vec(checks.vector(record.over_b, "over_b"))
    rows = record.rows(_start(registry, entry, anchors, pair))
    force, torque, impulse = (
        checks.number(getattr(record, name), name, 0, endless=True)
        for name in ("break_force", "break_torque", "break_impulse")
    )
    settings.break_force = min(force, impulse / STRAIN_TIME)
    settings.break_torque = torque
    settings.enabled, settings.collide = bool(record.enabled), bool(record.collide)
    settings.tolerant = bool(record.tolerate_start)
    return rows


def _anchors(state: State, record: Joint3, pair: Pair) -> tuple[Vec, Vec]:
    on_a = checks.vector(record.anchor_a, "anchor_a")
    on_b = checks.vector(record.anchor_b, "anchor_b")
    return vec(on_a) - state.bodies[pair[0]].centre, vec(on_b) - state.bodies[pair[1]].centre


def _start(registry: Registry, entry: JointEntry, anchors: tuple[Vec, Vec], pair: Pair) -> Start:
    state, masses, levers, radii = registry.state, [], [], []
    for side, anchor in zip(pair, anchors, strict=True):
        body = state.bodies[side]
        if body.mass < math.inf:
            masses.append(body.mass)
            levers.append(length(reject(combine(body.axes, anchor), state.depth)))
            # An anchor well outside its body hangs on something unseen and thin.
            inside = body.reach / max(levers[-1], body.reach)
            radii.append(body.thickness * inside * inside)
    # Anchors that are apart only by rounding give a rod or a spring no direction.
    is_apart = entry.start_distance > min(state.bodies[side].slop for side in pair)
    return Start(
        distance=entry.start_distance * is_apart,
        sprung_mass=_sprung_mass(registry, entry.record, pair),
        bearing_radius=min(radii, default=0.0),
        lever=min(levers, default=0.0),
        lighter_mass=min(masses, default=math.inf),
        both_move=len(masses) == 2,
    )


def _wheels_on(registry: Registry, chassis: int) -> list[tuple[int, JointEntry]]:
    own = [i for i in joints_on(registry.state, chassis) if registry.state.joints[i].a == chassis]
    entries = [(index, registry.joints[index]) for index in own]
    return [(i, entry) for i, entry in entries if entry and isinstance(entry.record, WheelJoint3)]


def _sprung_mass(registry: Registry, record: Joint3, pair: Pair) -> float:
    if not isinstance(record, WheelJoint3):
        return 0.0
    chassis, wheel = (registry.state.bodies[side].mass for side in pair)
    if chassis < math.inf:
        return chassis / max(len(_wheels_on(registry, pair[0])), 1)
    return wheel if wheel < math.inf else 0.0


def _share_suspension(registry: Registry, record: Joint3, chassis: int) -> None:
    """Each wheel carries its share of the chassis, which changes as wheels come and go."""
    if isinstance(record, WheelJoint3) and chassis != WORLD:
        for index, entry in _wheels_on(registry, chassis):
            rewrite_joint(registry, index, entry)
