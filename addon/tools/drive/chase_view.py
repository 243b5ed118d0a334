"""Have a 3D view follow a vehicle from behind. The artist can still orbit and zoom."""

import math
from contextlib import ExitStack
from typing import Any

import numpy as np
from mathutils import Euler, Quaternion

from ....solver.algebra.arrays import Floats
from ...blender.temporary_changes import restore_later

_PITCH = math.radians(75)
_DISTANCE = 4.5
"""In the distances between its farthest hubs."""
_LAG = 0.35
"""Seconds. Turning late shows a slide for what it is."""


class ChaseView:
    def __init__(self, view: Any, pose: Floats, size: float, *, turns: bool) -> None:
        """A `pose` is at the point to look at, and has forward for its X."""
        self._view, self._turns = view, turns
        self._heading = math.atan2(pose[1, 0], pose[0, 0])
        if turns:
            view.view_perspective, view.view_distance = "PERSP", _DISTANCE * size
            view.view_rotation = Euler((_PITCH, 0, self._heading - math.pi / 2)).to_quaternion()

    def follow(self, pose: Floats, seconds: float) -> None:
        self._view.view_location = pose[:3, 3]
        if self._turns:
            # A nose that points up or down says little of the heading.
            nose, share = pose[:2, 0], 1 - math.exp(-seconds / _LAG)
            off = math.remainder(math.atan2(nose[1], nose[0]) - self._heading, math.tau)
            self._heading += (turn := off * share * float(np.hypot(*nose)))
            self._view.view_rotation = Quaternion((0, 0, 1), turn) @ self._view.view_rotation


def borrow_view(stack: ExitStack, screen: Any) -> Any:
    """The largest that does not look through the camera, or None. The stack puts it back."""
    areas = [area for area in screen.areas if area.type == "VIEW_3D"]
    areas.sort(key=lambda area: -area.width * area.height)
    for view in (area.spaces.active.region_3d for area in areas):
        if view.view_perspective != "CAMERA":
            for name in ("view_perspective", "view_distance", "view_rotation", "view_location"):
                restore_later(stack, view, name)
            return view
    return None
