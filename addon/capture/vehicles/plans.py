"""The speed that each driver plans along its path, kept in memory for the overlay."""

from typing import NamedTuple

import numpy as np
from bpy.types import Scene

from ....solver import Route, Shot
from ....solver.algebra.arrays import Floats
from ....solver.shots.run import Run
from ...blender.centre_lines import line_length
from ..shot_builder import ShotBuilder

_CLEARLY = 1.25


class SpeedPlan(NamedTuple):
    """In scene units."""

    line: Floats
    """The path as it was read."""
    points: Floats
    """(n, 3), on the ground under that."""
    speeds: Floats
    wanted: float
    """The most that its Speed or its marks ask for."""


_plans: dict[int, dict[int, SpeedPlan]] = {}
"""By the `session_uid`s of the scene and the chassis."""


def plans_of(scene: Scene) -> dict[int, SpeedPlan]:
    """As of the last check, preview or bake."""
    return _plans.get(scene.session_uid, {})


def note_plans(scene: Scene, builder: ShotBuilder) -> None:
    shot, metres, run = builder.shot, builder.samples.metres, builder.run
    plans = _plans[scene.session_uid] = {}
    for index, entry in enumerate(shot.vehicles):
        if entry.route is None:
            continue
        run = run or Run(shot)
        run.first_frame()
        plan, line = run.vehicles[index].plan, route_line(entry.route)
        wanted = float(np.abs(control_series(shot, index, "speed")).max())
        if entry.marks is not None:
            frames, shares = np.diff(entry.marks, axis=0, prepend=0).T
            wanted = max(wanted, (shares / frames).max() * line_length(line) * shot.frame_rate)
        speeds = np.minimum(plan["speed"], wanted)
        found = SpeedPlan(line / metres, plan["point"] / metres, speeds / metres, wanted / metres)
        plans[builder.nodes[entry.chassis].obj.session_uid] = found


def dips(speeds: Floats) -> list[int]:
    """Where it is slowest, between each two places at which it is clearly faster."""
    found, is_falling, extreme = [], True, 0
    for index, speed in enumerate(values := speeds.tolist()):
        if speed < values[extreme] if is_falling else speed > values[extreme]:
            extreme = index
        elif max(speed, values[extreme]) > _CLEARLY * min(speed, values[extreme]):
            found += [extreme] * is_falling
            is_falling, extreme = not is_falling, index
    return found + [extreme] * is_falling


def route_line(route: Route) -> Floats:
    """A lap ends on its first point."""
    points = np.array(route.points, float)
    return np.concatenate([points, points[:1]]) if route.closed else points


def control_series(shot: Shot, index: int, name: str) -> Floats:
    """(frames,) of a vehicle's control, whether it is keyed or not."""
    for track in shot.tracks:
        if (track.target, track.index, track.setting) == ("vehicle", index, name):
            return np.array(track.values, float)
    return np.full(shot.frame_count, getattr(shot.vehicles[index], name), float)
