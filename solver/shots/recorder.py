"""Keep what a run shows on each frame, and what happens between frames."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats
from ..controllers.playback import Playback
from ..controllers.tick import Core
from ..rigs.vehicles.vehicle import DRIVE, WHEEL
from ..world.events import (
    BREAK,
    CRACK,
    IMPACT,
    as_array,
    breaks_of,
    clear_events,
    entries_of,
    impacts_of,
    in_time_order,
)
from .recording import CONTACT, FAULTS, GAIT, RELEASE, Recording
from .shot import Shot


class Recorder:
    def __init__(
        self, shot: Shot, core: Core, play: Playback, moments: Floats, times: Floats
    ) -> None:
        """It has a frame for each of the `moments`, which are in the shot's frames."""
        self._shot, self._core, self._play, self._times = shot, core, play, times
        self._moments, shape, shown = moments, (len(moments), len(shot.bodies)), play.frame
        self.positions, self.rotations = np.zeros((*shape, 3)), np.zeros((*shape, 4))
        self.states = np.zeros(shape, np.int8)
        self._wheels = np.zeros((shape[0], len(core.fleet.hubs)), WHEEL)
        self._drives = np.zeros((shape[0], len(core.fleet.cars)), DRIVE)
        self._gaits = np.zeros((shape[0], len(shot.characters)), GAIT)
        self._faults = np.zeros(shape[0], FAULTS)
        self._contacts = [np.zeros(0, CONTACT)]
        self._events = [
            [np.zeros(0, IMPACT)],
            [entries_of(core)],
            [np.zeros(0, BREAK)],
            [np.zeros(0, CRACK)],
        ]
        shown.poses.fill(shape[1])
        shown.activities.fill(shape[1])
        shown.gaits.fill(len(shot.characters))
        shown.joint_count = len(shot.joints)
        self._poses, self._activities = shown.poses.array, shown.activities.array

    def take(self, frame: int) -> None:
        """What the playback now shows."""
        shown = self._play.frame
        self.positions[frame], self.rotations[frame] = self._poses[:, :3], self._poses[:, 3:]
        self.states[frame] = self._activities
        self._faults[frame] = shown.overlap, shown.a, shown.b, shown.gap, shown.joint
        if self._wheels.size:
            self._wheels[frame] = as_array(self._core.fleet.readings, WHEEL)
            self._drives[frame] = as_array(self._core.fleet.drives, DRIVE)
        if self._gaits.size:
            self._take_gaits(frame)
        if len(shown.marks):
            table, marks = np.empty(len(shown.marks), CONTACT), shown.marks.array
            table["frame"], table["point"], table["normal"] = frame, marks[:, :3], marks[:, 3:]
            self._contacts.append(table)

    def _take_gaits(self, frame: int) -> None:
        gaits = self._gaits
        shown = self._play.frame.gaits
        free = self._moments[frame] >= self._play.character_tracks.characters.column("first_free")
        gaits["speed"][frame] = shown.column("speed")
        gaits["grounded"][frame] = shown.column("grounded")
        gaits[frame, free] = 0.0, False, True
        if frame == 1 and not self._shot.pre_roll:  # Before its first tick it knew no ground.
            gaits[0, ~free] = gaits[1, ~free]

    def recording(self, frames: int) -> Recording:
        """It shares its arrays with this recorder."""
        core, rotations = self._core, self.rotations[:frames]
        flipped = np.einsum("fbk,fbk->fb", rotations[1:], rotations[:-1]) < 0
        if flipped.any():
            rotations[1:][np.logical_xor.accumulate(flipped)] *= -1
        cracks = as_array(core.glue.cracks, CRACK)
        cracks = cracks[np.argsort(-cracks["force"], kind="stable")]  # So the blow's own is first.
        broken = breaks_of(core), cracks
        for kept, new in zip(
            self._events, (impacts_of(core)[0], entries_of(core), *broken), strict=True
        ):
            kept.append(in_time_order(new))
        clear_events(core)
        for kept in (*self._events, self._contacts):  # Or a run that is watched would slow down.
            kept[:] = [np.concatenate(kept)]
        (impacts,), (entries,), (breaks,), (cracks,) = self._events
        return Recording(
            [body.name for body in self._shot.bodies],
            self._shot.frame_rate,
            self.positions[:frames],
            rotations,
            impacts,
            entries,
            breaks,
            self._wheels[:frames],
            self._times[:frames],
            cracks,
            self.states[:frames],
            self._contacts[0],
            self._faults[:frames],
            self._gaits[:frames],
            as_array(self._play.ragdolls.releases, RELEASE),
            drives=self._drives[:frames],
        )
