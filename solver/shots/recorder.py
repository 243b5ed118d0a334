"""Keep what a run shows on each frame, and what happens between frames."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.checks import BlownUp
from ..algebra.vectors import length
from ..dynamics.between_ticks import poses_before
from ..dynamics.bodies import Mode
from ..dynamics.stage import Stage
from ..rigs.characters.crowd import GAIT
from ..rigs.vehicles.readings import WHEEL, read_wheels
from ..rigs.vehicles.vehicle import Vehicle3
from ..world.events import BREAK, CRACK, ENTRY, IMPACT, Journal, entry_keys, joined
from ..world.world3 import World3
from .recording import CONTACT, FAULTS, Recording, State
from .shot import Shot

_MOST_CONTACTS = 2000
"""On one frame. They are for looking at, and more would only fill the memory."""


class Recorder:
    def __init__(self, shot: Shot, world: World3, vehicles: list[Vehicle3], times: Floats) -> None:
        self._shot, self._world, self._vehicles, self._times = shot, world, vehicles, times
        shape = shot.frame_count, len(shot.bodies)
        self.positions, self.rotations = np.zeros((*shape, 3)), np.zeros((*shape, 4))
        self._states = np.zeros(shape, np.int8)
        self._wheels = np.zeros((shape[0], sum(len(each.wheels) for each in vehicles)), WHEEL)
        self.gaits = np.zeros((shape[0], len(shot.characters)), GAIT)
        self._faults = np.array([(0, -1, -1, 0, -1)], FAULTS).repeat(shape[0])
        self._contacts: list[Floats] = []
        self._impacts: list[Floats] = []
        self._entries: list[Floats] = []
        self._events = Journal()
        self._inside = np.zeros(0, np.int64)

    def log(self, journal: Journal) -> None:
        """After each tick."""
        if any(contacts.began.any() for _, contacts in journal.contacts):
            self._impacts.append(journal.touches(only_new=True)[0])
        if journal.overlaps or len(self._inside):
            entries = journal.entries()
            keys = entry_keys(entries)
            self._entries.append(entries[~np.isin(keys, self._inside)])
            self._inside = keys
        self._events.breaks += journal.breaks
        self._events.cracks += journal.cracks

    def take(self, frame: int, ago: float) -> None:
        """The frame lies this many seconds before the end of the last tick."""
        world, count = self._world, len(self._shot.bodies)
        stage, tick = world._registry.stage, world._last_tick
        position, rotation = (each[:, :count] for each in poses_before(stage, tick, ago))
        if not (sound := np.isfinite(position).all(0)).all():
            entity = world._entities[int(sound.argmin())]
            raise BlownUp(entity.label, entity.index)
        self.positions[frame], self.rotations[frame] = position.T, rotation.T
        self._states[frame] = _states(stage)[:count]
        if self._vehicles:
            self._wheels[frame] = read_wheels(self._vehicles[0]._fleet, stage, ago)
        if len(contacts := stage.contacts):
            worst = contacts.end_gap.argmin()
            if (overlap := -contacts.end_gap[worst]) > 0:
                self._faults[["overlap", "a", "b"]][frame] = overlap, *contacts.bodies[:, worst]
            index = contacts.touching.nonzero()[0]
            index = index[:: -(-len(index) // _MOST_CONTACTS) or 1]
            table = np.zeros(len(index), CONTACT)
            table["point"], table["normal"] = contacts.point.T[index], contacts.normal.T[index]
            table["frame"] = frame
            self._contacts.append(table)
        if tick.plan is not None and (joints := tick.plan.joints) is not None:
            gaps = length(joints.gaps()) * (joints.index[joints.owner] < len(self._shot.joints))
            if gaps.any():
                joint = joints.index[joints.owner[gaps.argmax()]]
                self._faults[["gap", "joint"]][frame] = gaps.max(), joint

    def recording(self, frames: int) -> Recording:
        """It shares its arrays with this recorder."""
        rotations = self.rotations[:frames]
        flipped = np.einsum("fbk,fbk->fb", rotations[1:], rotations[:-1]) < 0
        rotations[1:][flipped.cumsum(0) % 2 == 1] *= -1
        return Recording(
            [body.name for body in self._shot.bodies],
            self._shot.frame_rate,
            self.positions[:frames],
            rotations,
            joined(self._impacts, IMPACT),
            joined(self._entries, ENTRY),
            joined(self._events.breaks, BREAK),
            self._wheels[:frames],
            self._times[:frames],
            joined(self._events.cracks, CRACK),
            self._states[:frames],
            joined(self._contacts, CONTACT),
            self._faults[:frames],
            self.gaits[:frames],
        )


def _states(stage: Stage) -> Floats:
    bodies = stage.bodies
    resting = np.where(bodies.mode == Mode.DYNAMIC, State.ASLEEP, State.STATIC)
    states = np.where(bodies.awake | bodies.driven(), State.AWAKE, resting)
    return np.where(bodies.mode == Mode.ABSENT, State.ABSENT, states)
