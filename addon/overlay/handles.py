"""Points that stand for settings, and how they follow the mouse."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...solver.algebra.arrays import Floats

_MOST_STEPS = 200
_FINE = 1e-6
"""Of a stride."""


class Ray(NamedTuple):
    origin: Floats
    direction: Floats
    """Of unit length."""

    def miss(self, point: Floats) -> float:
        offset = point - self.origin
        return float(np.linalg.norm(offset - self.direction * (offset @ self.direction)))


class Handle(NamedTuple):
    """It holds no Blender data."""

    label: str
    unit: str
    """LENGTH, ROTATION, or VELOCITY for a handle that moves freely and whose value is a vector."""
    value: Any
    place: Callable[[Any], Floats]
    """Where it is in the world at a value."""
    settings: Callable[[Any], dict[str, Any]]
    """What to set for a value, by paths below `tumble`, in order."""
    bone: str = ""
    """The active object's bone that has those settings, if the object does not."""
    least: float = -math.inf
    most: float = math.inf

    @property
    def point(self) -> Floats:
        return self.place(self.value)

    @property
    def is_free(self) -> bool:
        return self.unit == "VELOCITY"

    def clamped(self, value: float) -> float:
        return min(max(value, self.least), self.most)

    def follow(self, ray: Ray, value: Any, axis: int | None = None) -> Any:
        """The value that brings it from `value` nearest to the ray.

        A free handle moves across the view, or along one of the world's axes.
        """
        if self.unit == "ROTATION":
            return self._round_arc(ray, value)
        if not self.is_free:
            return self.clamped(self.value + self._along(ray, 1.0))
        if axis is not None:
            return self.value + np.eye(3)[axis] * self._along(ray, np.eye(3)[axis])
        offset = ray.origin - self.point
        pace = np.linalg.norm(self.place(self.value + np.eye(3)[0]) - self.point)
        return self.value + (offset - ray.direction * (offset @ ray.direction)) / pace

    def _along(self, ray: Ray, change: Any) -> float:
        step = self.place(self.value + change) - self.point
        across = step - ray.direction * (step @ ray.direction)
        if across @ across <= 1e-6 * (step @ step):  # It would run off to no end.
            return 0.0
        return float(across @ (ray.origin - self.point) / (across @ across))

    def _round_arc(self, ray: Ray, value: float) -> float:
        """Downhill in small strides, so that an arc seen edge-on does not jump to its far side."""
        miss, stride = ray.miss(self.place(value)), 0.1
        for _ in range(_MOST_STEPS):
            tried = [self.clamped(value + stride), self.clamped(value - stride)]
            least, best = min((ray.miss(self.place(each)), each) for each in tried)
            if least < miss:
                miss, value = least, best
            elif (stride := stride / 2) < _FINE:
                break
        return value

    def snapped(self, value: Any) -> Any:
        """To five degrees, to whole speeds, or to about a tenth of a length."""
        if self.is_free:
            return np.round(value) + 0.0
        step = math.radians(5)
        if self.unit == "LENGTH":
            step = 10.0 ** (round(math.log10(abs(self.value) or 1.0)) - 1)
        return self.clamped(round(value / step) * step)


def slide(start: Floats, step: Floats, value: float = 0.0) -> Callable[[float], Floats]:
    """A straight track that is at `start` for `value`."""
    return lambda now: start + step * (now - value)


class Edit:
    """Changes a handle's settings, and can put them back. It serves for one drag."""

    def __init__(self, obj: Any, handle: Handle) -> None:
        self._obj, self._handle = obj, handle
        self._before = []
        for path in handle.settings(handle.value):
            group, name = self._find(path)
            value = getattr(group, name)
            value = value if isinstance(value, bool | float) else tuple(value)
            self._before.append((path, value, group.is_property_set(name)))

    def _find(self, path: str) -> tuple[Any, str]:
        owner = self._obj.pose.bones[self._handle.bone] if self._handle.bone else self._obj
        group, name = path.split(".")
        return getattr(owner.tumble, group), name

    def set(self, value: Any) -> None:
        for path, setting in self._handle.settings(value).items():
            setattr(*self._find(path), setting)
        self._announce()

    def cancel(self) -> None:
        for path, value, was_set in reversed(self._before):
            group, name = self._find(path)
            setattr(group, name, value)
            if not was_set:
                group.property_unset(name)
        self._announce()

    def _announce(self) -> None:
        """Blender tells nobody when a script changes a setting."""
        self._obj.update_tag(refresh={"OBJECT"})
