"""The stage, with the records from which its entities and joints were made."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field, replace

import numpy as np

from ..algebra import checks, rotations
from ..algebra.arrays import Floats, Ints
from ..algebra.grouping import marked
from ..algebra.vectors import length
from ..dynamics.bodies import WORLD, Mode
from ..dynamics.sleep import disturb
from ..dynamics.stage import Stage
from ..joints.joint import Joint3, Start
from ..joints.wheel import WheelJoint3
from .blueprint import Blueprint, write_behaviour, write_shape, write_surface

_IMPULSES_A_SECOND = 60.0


@dataclass(frozen=True)
class EntityEntry:
    name: str
    blueprint: Blueprint
    parts: Ints
    present: bool = True
    held_velocity: Floats | None = None
    """What it goes on with once it is thawed or brought back."""


@dataclass(frozen=True)
class JointEntry:
    name: str
    record: Joint3
    rest_rotation: Floats
    start_distance: float


@dataclass
class Registry:
    """Entries never change in place, and a removed one leaves None, so indices stay good."""

    stage: Stage
    entities: list[EntityEntry | None] = field(default_factory=list)
    joints: list[JointEntry | None] = field(default_factory=list)

    def copy(self) -> Registry:
        # The library only ever grows, so copies can share it.
        stage = copy.deepcopy(self.stage, {id(self.stage.library): self.stage.library})
        return Registry(stage, self.entities.copy(), self.joints.copy())

    def add_entity(self, name: str, plan: Blueprint, position: Floats, rotation: Floats) -> int:
        bodies = self.stage.bodies
        index = bodies.append()
        entry = EntityEntry(name, plan, write_shape(self.stage, index, plan))
        bodies.matrix[..., index] = matrix = rotations.to_matrix(rotation)
        bodies.position[:, index], bodies.rotation[:, index] = (
            position + matrix @ plan.centre,
            rotation,
        )
        start = np.array([*plan.body.velocity, *plan.body.angular_velocity], float)
        self.entities.append(None)
        self._write_entity(index, replace(entry, held_velocity=start))
        bodies.island[index] = ~index
        if plan.body.start_asleep:
            bodies.awake[index] = False
        self.stage.unplaced.append(index)
        return index

    def change_entity(self, index: int, entry: EntityEntry) -> None:
        self._disturb(np.array([index]))
        self._write_entity(index, entry)
        self.stage.broad_phase.forget(entry.parts)

    def _disturb(self, index: Ints) -> None:
        """Until the first step the scene is only being set up, and what starts asleep stays so."""
        if self.stage.time:
            disturb(self.stage, index)

    def _write_entity(self, index: int, entry: EntityEntry) -> None:
        stage, plan = self.stage, entry.blueprint
        bodies = stage.bodies
        write_behaviour(stage, index, plan)
        write_surface(stage, entry.parts, plan)
        mode = plan.mode if entry.present else Mode.ABSENT
        velocity = bodies.velocity[:, index] if entry.held_velocity is None else entry.held_velocity
        moves = mode in (Mode.DYNAMIC, Mode.KINEMATIC)
        self.entities[index] = replace(entry, held_velocity=None if moves else velocity.copy())
        bodies.velocity[:, index] = velocity * (
            bodies.free[:, index] if mode == Mode.DYNAMIC else moves
        )
        arrives = not stage.time or bodies.mode[index] == Mode.ABSENT
        bodies.awake[index] = mode == Mode.DYNAMIC and not (arrives and plan.body.start_asleep)
        bodies.mode[index] = mode
        stage.parts.present[entry.parts] = entry.present
        stage.changed()

    def teleport(self, index: Ints, positions: Floats, rotation: Floats) -> None:
        """Move the bodies' own origins. Joints that tolerate their start take this as a new one."""
        stage = self.stage
        bodies, joints, blocks = stage.bodies, stage.joints, stage.joint_blocks
        self._disturb(index)
        bodies.turn_to(index, rotation)
        bodies.position[:, index] += positions - bodies.origins(index)
        bodies.coasting[:, index] = 0.0
        moved = marked(index, bodies.capacity)
        stage.place_parts(moved)
        stage.broad_phase.forget(moved[stage.parts.body].nonzero()[0])
        stage.changed()
        self._disturb(index)
        reset = moved[joints.bodies].any(0)
        joints.turns[:, reset] = 0.0
        blocks.force[:, reset[blocks.joint]] = 0.0
        blocks.excess[:, (reset & joints.tolerant)[blocks.joint]] = np.inf

    def add_joint(self, name: str, record: Joint3, pair: tuple[int, int]) -> int:
        bodies, joints = self.stage.bodies, self.stage.joints
        sides = np.array(pair)
        rest = rotations.relative(*bodies.rotation[:, sides].T)
        arms = np.einsum("ijs,js->is", bodies.matrix[..., sides], self._anchors(record, sides))
        ends = bodies.position[:, sides] + arms
        entry = JointEntry(name, record, rest, float(length(ends[:, 1] - ends[:, 0])))
        self._write_joint(None, entry, sides)
        self._share_suspension(record, pair[0])
        return joints.count - 1

    def change_joint(self, index: int, entry: JointEntry) -> None:
        self._write_joint(index, entry, self.stage.joints.bodies[:, index])

    def remove_joint(self, index: int) -> None:
        entry, joints = self.joints[index], self.stage.joints
        assert entry is not None
        self.stage.bodies.wake(joints.bodies[:, index])
        self.joints[index], joints.enabled[index] = None, False
        self.stage.pairs_changed()
        self._share_suspension(entry.record, joints.bodies[0, index])

    def _anchors(self, record: Joint3, sides: Ints) -> Floats:
        anchors = [
            checks.vector(record.anchor_a, "anchor_a"),
            checks.vector(record.anchor_b, "anchor_b"),
        ]
        return np.array(anchors).T - self.stage.bodies.centre[:, sides]

    def _write_joint(self, index: int | None, entry: JointEntry, sides: Ints) -> None:
        """Checks everything before it changes anything. No index adds the joint."""
        stage, record = self.stage, entry.record
        joints, rest = stage.joints, entry.rest_rotation
        if record.rest_rotation is not None:
            rest = checks.quaternion(record.rest_rotation, "rest_rotation")
        anchors, frames = self._anchors(record, sides), np.array(record.frames(rest)).T
        rows = record.rows(self._start(entry, anchors, sides))
        force, torque, impulse = (
            checks.number(getattr(record, name), name, 0, endless=True)
            for name in ("break_force", "break_torque", "break_impulse")
        )
        if index is None:
            index = joints.append()
            self.joints.append(None)
        self.joints[index] = entry
        joints.bodies[:, index], joints.anchors[..., index] = sides, anchors
        joints.frames[..., index], joints.tolerant[index] = frames, record.tolerate_start
        joints.enabled[index] = record.enabled and not joints.broken[index]
        joints.collide[index] = record.collide
        joints.breaks_at[:, index] = min(force, impulse * _IMPULSES_A_SECOND), torque
        stage.joint_blocks.write(index, rows, np.inf if record.tolerate_start else 0.0)
        if not joints.enabled[index]:
            joints.load[:, index] = 0.0
        if stage.time:
            stage.bodies.wake(sides)
        stage.pairs_changed()

    def _start(self, entry: JointEntry, anchors: Floats, sides: Ints) -> Start:
        bodies, levers = self.stage.bodies, length(anchors)
        mass, reach = bodies.mass[sides], bodies.reach[sides]
        movable = np.isfinite(mass)
        # An anchor well outside its body hangs on something unseen and thin.
        radii = bodies.thickness[sides] * (reach / np.maximum(levers, reach)) ** 2
        return Start(
            distance=entry.start_distance,
            sprung_mass=self._sprung_mass(entry.record, sides),
            bearing_radius=float(radii[movable].min()) if movable.any() else 0.0,
            lever=float(levers[movable].min()) if movable.any() else 0.0,
            lighter_mass=float(mass.min()),
            both_move=bool(movable.all()),
        )

    def _wheels_on(self, chassis: int) -> list[tuple[int, JointEntry]]:
        joints = self.stage.joints
        entries = [
            (int(i), self.joints[i])
            for i in (joints.bodies[0, : joints.count] == chassis).nonzero()[0]
        ]
        return [
            (i, entry) for i, entry in entries if entry and isinstance(entry.record, WheelJoint3)
        ]

    def _sprung_mass(self, record: Joint3, sides: Ints) -> float:
        if not isinstance(record, WheelJoint3):
            return 0.0
        chassis, wheel = self.stage.bodies.mass[sides]
        if np.isfinite(chassis):
            return float(chassis / max(len(self._wheels_on(sides[0])), 1))
        return float(wheel) if np.isfinite(wheel) else 0.0

    def _share_suspension(self, record: Joint3, chassis: int) -> None:
        """Each wheel carries its share of the chassis, which changes as wheels come and go."""
        if isinstance(record, WheelJoint3) and chassis != WORLD:
            for index, entry in self._wheels_on(chassis):
                self.change_joint(index, entry)
