"""What choosing a vehicle's preset writes."""

import math
from dataclasses import replace
from typing import Any

from ...solver import VEHICLE_PRESETS, VehicleSpec
from .access import tumble_of, wheels_of

# Files hold the numbers, so an item keeps its number for good.
PRESETS = (
    ("CAR", "Car", "Soft and sure-footed, with every wheel driven", 0),
    ("SPORTS_CAR", "Sports Car", "Firm and fast, with the rear wheels driven", 1),
    ("TRUCK", "Truck", "Slow to start and to stop, with the rear wheels driven", 2),
    ("BUGGY", "Buggy", "Bouncy and easy to slide, with every wheel driven", 3),
    ("MOTORCYCLE", "Motorcycle", "Quick, with the rear wheel driven", 4),
    ("TRAILER", "Trailer", "Neither driven nor steered. Hitch it with a joint", 5),
)
TUNING = (
    *("frequency", "damping_ratio", "anti_roll", "max_steer", "ackermann", "power"),
    *("acceleration", "top_speed", "braking", "anti_lock", "grip", "sliding_grip", "rolling_drag"),
)
"""The settings that a `VehicleSpec` has under the same names."""

_ALL_DRIVEN = ("CAR", "BUGGY")
_TRAILER = replace(VEHICLE_PRESETS["car"], frequency=1.8, damping_ratio=0.45, anti_roll=1.0)


def spec_of(preset: str, size: float) -> VehicleSpec:
    """Under the same gravity, a model `size` times as large takes √size times as long."""
    spec, slower = VEHICLE_PRESETS.get(preset.lower(), _TRAILER), math.sqrt(size)
    return replace(
        spec,
        frequency=spec.frequency / slower,
        power=spec.power * slower,
        top_speed=spec.top_speed * slower,
    )


def apply_preset(vehicle: Any, _context: object = None) -> None:
    spec = spec_of(vehicle.preset, vehicle.size)
    for name in TUNING:
        setattr(vehicle, name, getattr(spec, name))
    wheels = [tumble_of(obj).wheel for obj in wheels_of(vehicle.id_data)]
    towed = vehicle.preset == "TRAILER"
    if towed or not any(wheel.steered for wheel in wheels):
        for wheel in wheels:
            wheel.steered = wheel.leading and not towed
    for wheel in wheels:
        wheel.driven = is_driven(vehicle.preset, leading=wheel.leading)


def is_driven(preset: str, *, leading: bool) -> bool:
    return preset != "TRAILER" and (preset in _ALL_DRIVEN or not leading)
