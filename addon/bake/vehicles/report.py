"""How well each driver did what it was told: its path, its speed, its drifts and its marks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ....solver import Recording, ShotVehicle, SpeedLimit
from ....solver.algebra.arrays import Flags, Floats, Ints
from ...blender.centre_lines import line_length
from ...blender.wording import length_text, list_text, speed_text
from ...capture.shot_builder import ShotBuilder
from ...capture.vehicles.plans import control_series, dips, route_line
from ...properties.access import tumble_of

_ON_PATH, _ON_MARK = 0.3, 0.5
"""In metres, and less for a toy."""
_SLOWED = 0.95
_ON_ANGLE = math.radians(5)
_MOST_NAMED = 3
_REASONS = {SpeedLimit.BEND: "a bend", SpeedLimit.CREST: "a crest", SpeedLimit.GRIP: "poor grip"}


class Stray(NamedTuple):
    """A vehicle's farthest from its path, once it has joined that."""

    frame: int
    object: str
    distance: float
    """This and all lengths and speeds below are in scene units."""


class Slowdown(NamedTuple):
    """Where a driver gave up speed to stay on its path."""

    frame: int
    """On which it planned the least."""
    object: str
    speed: float
    wanted: float
    reason: str

    def text(self, metres: float) -> str:
        return f"to {speed_text(self.speed * metres)} for {self.reason}"


class MissedDrift(NamedTuple):
    frame: int
    object: str
    angle: float
    """That it held, in radians."""
    wanted: float

    def text(self, metres: float) -> str:
        return f"reaches {math.degrees(self.angle):.0f}° of its {math.degrees(self.wanted):.0f}°"


class MissedMark(NamedTuple):
    frame: int
    object: str
    distance: float
    """Short of it along the path, or below zero past it."""
    speed: float
    """The average that it would take, from the mark before or from the start."""

    def text(self, metres: float) -> str:
        side = "short" if self.distance > 0 else "past"
        missed = length_text(abs(self.distance) * metres)
        return f"is {missed} {side}, and would have to average {speed_text(self.speed * metres)}"


@dataclass(frozen=True)
class DrivingReport:
    strays: list[Stray] = field(default_factory=list)
    slowdowns: list[Slowdown] = field(default_factory=list)
    missed_drifts: list[MissedDrift] = field(default_factory=list)
    missed_marks: list[MissedMark] = field(default_factory=list)

    def lines(self, metres: float) -> Iterator[str]:
        for frame, name, distance in self.strays:
            yield f'Worst stray: {length_text(distance * metres)}, "{name}" on frame {frame}'
        slowed = [f'"{s.object}" {s.text(metres)} on frame {s.frame}' for s in self.slowdowns]
        if slowed:
            yield f"Slowed: {list_text(slowed, _MOST_NAMED)}"

    def warnings(self, metres: float) -> Iterator[str]:
        for mark in self.missed_marks:
            yield f'"{mark.object}" misses its mark on frame {mark.frame}: it {mark.text(metres)}'
        for drift in self.missed_drifts:
            yield (
                f'The drift of "{drift.object}" {drift.text(metres)} on frame {drift.frame}. '
                "Give it more speed or more time"
            )


def driving_report(builder: ShotBuilder, recording: Recording) -> DrivingReport:
    report = DrivingReport()
    for index, drive in enumerate(recording.drives.T):
        if drive["following"].any():
            log = _DriveLog(builder, index, drive, recording.times)
            report.strays.append(log.worst_stray())
            report.slowdowns.extend(log.slowdowns())
            report.missed_drifts.extend(log.missed_drifts())
            report.missed_marks.extend(log.missed_marks())
    return report


def _runs(flags: Flags) -> list[Ints]:
    """The indices of each unbroken run of true ones."""
    pieces = np.split(np.arange(len(flags)), np.flatnonzero(np.diff(flags)) + 1)
    return [piece for piece in pieces if flags[piece[0]]]


class _DriveLog:
    def __init__(self, builder: ShotBuilder, index: int, drive: Floats, times: Floats) -> None:
        self._entry: ShotVehicle = builder.shot.vehicles[index]
        chassis = builder.nodes[self._entry.chassis].obj
        self._name, self._size = chassis.name, min(tumble_of(chassis).vehicle.size, 1.0)
        self._drive, self._times, self._metres = drive, times, builder.samples.metres
        self._angles = control_series(builder.shot, index, "drift_angle") * drive["following"]
        self._frame_of = builder.samples.frame_of

    def _at(self, row: float) -> tuple[int, str]:
        return int(self._frame_of(row)), self._name

    def worst_stray(self) -> Stray:
        strays = self._drive["stray"].copy()
        for run in _runs(self._drive["following"]):
            strays[run[: (strays[run] < _ON_PATH * self._size).argmax()]] = 0.0
        return Stray(*self._at(int(strays.argmax())), float(strays.max()) / self._metres)

    def slowdowns(self) -> Iterator[Slowdown]:
        drive = self._drive
        is_slowed = drive["allowed"] < _SLOWED * drive["wanted"]
        runs = _runs(is_slowed & np.isin(drive["limit"], list(_REASONS)))
        for row in (run[at] for run in runs for at in dips(drive["allowed"][run])):
            speed, wanted = (
                float(drive[name][row]) / self._metres for name in ("allowed", "wanted")
            )
            yield Slowdown(*self._at(row), speed, wanted, _REASONS[drive["limit"][row]])

    def missed_drifts(self) -> list[MissedDrift]:
        found = []
        for side in (1, -1):
            wanted, reached = side * self._angles, side * self._drive["drift"]
            for run in _runs(wanted > _ON_ANGLE):
                peak = run[wanted[run] > wanted[run].max() - _ON_ANGLE / 2]
                held = peak[len(peak) // 2 :]  # The first half is for swinging out.
                if (angle := float(np.median(reached[held]))) < wanted[held].min() - _ON_ANGLE:
                    angles = side * angle, side * float(wanted[run].max())
                    found.append(MissedDrift(*self._at(held[0]), *angles))
        return sorted(found)

    def missed_marks(self) -> Iterator[MissedMark]:
        if self._entry.marks is None or self._entry.route is None:
            return
        length, rows = (
            line_length(route_line(self._entry.route)),
            np.flatnonzero(self._drive["following"]),
        )
        since, first = self._times[max(rows[0] - 1, 0)], self._drive[rows[0]]
        start = first["along"] - first["speed"] * (self._times[rows[0]] - since)
        for row, share in self._entry.marks[
            self._entry.marks[:, 0] <= len(self._times) - 1
        ].tolist():
            time = float(np.interp(row, np.arange(len(self._times)), self._times))
            short = share * length - np.interp(row, rows, self._drive["along"][rows])
            if abs(short) > _ON_MARK * self._size and time > since:
                speed = (share * length - start) / (time - since)
                yield MissedMark(
                    *self._at(row), float(short) / self._metres, float(speed) / self._metres
                )
            since, start = time, share * length
