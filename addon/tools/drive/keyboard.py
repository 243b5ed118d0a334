"""From keys that are down or up to controls that move as pedals and a steering wheel do.

A control moves by a power of two on each frame. Single precision holds such numbers exactly, so
two linear keys at the ends of a ramp play every frame of it bit for bit.
"""

import math
from collections.abc import Container, Mapping
from typing import NamedTuple

KEYS = ("UP", "DOWN", "LEFT", "RIGHT", "SPACE")

_EASING = {
    "throttle": (0.3, 0.15),
    "brake": (0.3, 0.15),
    "handbrake": (0.08, 0.08),
    "steering": (0.35, 0.18),
}
"""The simulated seconds that each control takes to go in, and to come out."""
_FINEST = 2.0**-16
_STOPPED = 0.3
"""The speed below which it may change gear, in m/s over the root of its wheelbase."""
_CORNERING = 0.8
"""The share of the tyres' grip that a held key asks for."""
_UNDERSTEER, _SLIP = 0.01, 0.08
"""In radians: the lock that the tyres' slip takes up, and the widest slide that is only slip."""
_LEEWAY = 1.25
"""The lock follows the speed only once it is off by this factor, or each frame would be a key."""


class Handling(NamedTuple):
    wheelbase: float
    grip: float
    """In m/s²."""
    max_steer: float
    """Zero if it steers by tracks, which never ask for more than their grip."""

    def lock(self, speed: float, slide: float) -> float:
        """The most Steering that is of use. `slide` is the angle by which the vehicle travels to
        that side of its nose, which takes as much more to catch."""
        if not (self.max_steer and speed):
            return 1.0
        angle = math.atan2(self.wheelbase * _CORNERING * self.grip, speed * speed)
        return min((angle + _UNDERSTEER + max(slide - _SLIP, 0.0)) / self.max_steer, 1.0)


class Keyboard:
    def __init__(self, handling: Handling, start: Mapping[str, float]) -> None:
        """It works the controls that have a `start`."""
        self._handling = handling
        self._ramps = {name: _Ramp(value, *_EASING[name]) for name, value in start.items()}
        self._gear, self._lock = 0, 0.0

    def step(
        self, pressed: Container[str], seconds: float, ahead: float, aside: float
    ) -> dict[str, float]:
        """The controls a frame later. The vehicle goes `ahead` and to the left, in m/s."""
        way = ("UP" in pressed) - ("DOWN" in pressed)
        is_against = way * ahead < -_STOPPED * math.sqrt(self._handling.wheelbase)
        if way != self._gear:  # A gear stays in while its key is held, even through a spin.
            self._gear = 0 if is_against else way
        side = ("LEFT" in pressed) - ("RIGHT" in pressed)
        slide = math.atan2(side * aside, ahead) if ahead > 0 else 0.0
        lock = side * self._handling.lock(math.hypot(ahead, aside), slide)
        if abs(lock) == 1 or not (self._lock and 1 / _LEEWAY < lock / self._lock < _LEEWAY):
            self._lock = lock
        wanted = {
            "throttle": self._gear,
            "brake": not self._gear and ("UP" in pressed or "DOWN" in pressed),
            "handbrake": "SPACE" in pressed,
            "steering": self._lock,
        }
        return {name: ramp.step(wanted[name], seconds) for name, ramp in self._ramps.items()}


class _Ramp:
    def __init__(self, value: float, going_in: float, coming_out: float) -> None:
        self._value, self._times = value, (going_in, coming_out)
        self._wanted: float | None = None
        self._target = self._rate = 0.0

    def step(self, wanted: float, seconds: float) -> float:
        if not seconds:
            return self._value
        if wanted != self._wanted:
            reach = max(abs(wanted), abs(self._value), abs(wanted - self._value))
            self._wanted, self._rate = wanted, reach / max(self._times[not wanted], seconds)
            size = _power_of_two(self._rate * seconds)
            self._target = math.copysign(
                max(round(abs(wanted) / size), bool(wanted)) * size, wanted
            )
        size, way = _power_of_two(self._rate * seconds), -1 if self._target < self._value else 1
        further = (math.floor(way * self._value / size) + 1) * size
        self._value = way * min(further, way * self._target) + 0.0
        return self._value


def _power_of_two(size: float) -> float:
    return min(2.0 ** round(math.log2(max(size, _FINEST))), 1.0)
