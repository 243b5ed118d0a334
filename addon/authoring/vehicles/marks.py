"""Marks: keys that say where on its path a vehicle is to be on which frame."""

import math
from collections.abc import Sequence
from numbers import Real

import numpy as np
from bpy.types import Object

from ....solver.controllers.vehicles.path_progress import BEHIND
from ...blender import actions, matrices
from ...blender.actions import SETTINGS_GROUP
from ...blender.centre_lines import centre_lines, is_lap, longest_first, nearest_shares
from ...blender.errors import SceneError
from ...blender.evaluation import on_first_frame, scene_context, scene_of
from ...blender.modes import check_not_tweaking
from ...blender.scene_settings import baked_frames
from ...properties.access import tumble_of, wheels_of
from .model import axes_of, check_vehicle

MARKS = "tumble.vehicle.path_position"
_SAME = 1e-4
"""A mark this little of a lap behind the last one holds the vehicle there."""
_CROSSING = 0.25
"""In wheelbases: stretches that are as near as each other to within this both pass a point. The
driver joins its path by the same rule."""


def marks_of(chassis: Object) -> list[tuple[float, float]]:
    """Each one's frame and share of the path, the earliest first."""
    return sorted({frame: share for frame, _, share in actions.key_values(chassis, MARKS)}.items())


def add_mark(
    chassis: Object, point: Sequence[float] | None = None, frame: float | None = None
) -> float:
    """Key it to be at its path's nearest place to a point, by default the 3D cursor, on a frame,
    by default this one. Where the path laps or crosses itself, that is the next time that it comes
    by after its mark before. Returns the share of the path."""
    check_vehicle(chassis)
    check_not_tweaking(chassis)
    scene, vehicle, name = scene_of(chassis), tumble_of(chassis).vehicle, chassis.name
    frame = scene.frame_current if frame is None else frame
    place = np.array(scene.cursor.location if point is None else point, float)
    if place.shape != (3,) or not np.isfinite(place).all():
        raise SceneError(f'A mark of "{name}" needs a point of three numbers', chassis)
    if not (isinstance(frame, Real) and (first := baked_frames(scene).start) < frame < math.inf):
        raise SceneError(
            f'"{name}" starts where it stands, so a mark must come after the first frame. '
            "Go to a later one",
            chassis,
        )
    if (path := vehicle.path) is None or path.type != "CURVE":
        raise SceneError(f'"{name}" has no path to put a mark on. Use Add Path', chassis)
    with scene_context(scene, [chassis, path]), on_first_frame(scene):
        lines = longest_first(centre_lines(path), np.array(path.matrix_world))
        hubs = [
            np.array(obj.matrix_world)[:3] @ [*np.mean(obj.bound_box, 0), 1]
            for obj in wheels_of(chassis)
        ]
        forward = matrices.unit(np.array(chassis.matrix_world)[:3, :3] @ axes_of(chassis)[0])
    if not lines:
        raise SceneError(f'"{path.name}" has no length. Give it two points or more', path)
    line, slack = lines[0], _CROSSING * float(np.ptp(np.array(hubs) @ forward))
    start = nearest_shares(line, np.mean(hubs, axis=0), slack)[0]
    earlier = [each for time, each in marks_of(chassis) if first < time < frame]
    before = earlier[-1] if earlier else start - (is_lap(line) and start > BEHIND)
    shares = nearest_shares(line, place, slack)
    if is_lap(line):
        shares += np.ceil(before - shares - _SAME)
    share = float(min(shares[shares >= before - _SAME], default=shares[-1]))
    actions.make_single_user(chassis)
    vehicle.path_position = share
    chassis.keyframe_insert(MARKS, frame=frame, group=SETTINGS_GROUP)
    return share
