"""A built-in constraint's limits and springs."""

import math
from typing import Any

import numpy as np
from bpy.types import Object

from ...properties.access import tumble_of
from ...properties.joint_limits import DEGREES
from .carrier import Settings
from .curves import Setting
from .world import World

AXES = tuple(f"{motion}_{axis}" for motion in ("lin", "ang") for axis in "xyz")
"""The built-in's names for the six degrees."""
_OUT_OF_REACH = 1e5
"""Where a limit goes while it is keyed off."""


def convert_range(old: Settings, axis: str, empty: Object) -> None:
    """Of a hinge or a slider."""
    old.carrier.write(Setting(empty, "tumble.joint.use_limit"), _is_limited(old, axis))
    names = ("lower", "upper") if axis[0] == "a" else ("lower_travel", "upper_travel")
    _carry_ends(old, axis, [Setting(empty, f"tumble.joint.{name}") for name in names])


def convert_freedoms(old: Settings, axes: tuple[str, ...], empty: Object) -> None:
    """Of a six-degree joint. What is not among `axes` is locked."""
    for place, (axis, degree) in enumerate(zip(AXES, DEGREES, strict=True)):
        mode = _freedom(old, axis, empty, place) if axis in axes else "LOCKED"
        setattr(tumble_of(empty).joint, degree, mode)


def _freedom(old: Settings, axis: str, empty: Object, place: int) -> str:
    limited = _is_limited(old, axis)
    if not limited.any():
        return "FREE"
    motion = DEGREES[place].partition("_")[0]
    ends = [Setting(empty, f"tumble.joint.{motion}_{end}", place % 3) for end in ("lower", "upper")]
    sources = _ends(old, axis)
    if not limited.all():
        for target, (name, sign), side in zip(ends, sources, (-1, 1), strict=True):
            old.carrier.write(target, np.where(limited, old[name] * sign, side * _OUT_OF_REACH))
    elif any(old[name].any() for name, _ in sources):
        _carry_ends(old, axis, ends)
    else:
        return "LOCKED"
    return "LIMITED"


def _is_limited(old: Settings, axis: str) -> Any:
    """The built-in ignores a range that is upside down, or of a whole turn."""
    span = old[f"limit_{axis}_upper"] - old[f"limit_{axis}_lower"]
    widest = math.tau - 1e-4 if axis[0] == "a" else math.inf
    return old[f"use_limit_{axis}"] & (span >= 0) & (span < widest)


def _ends(old: Settings, axis: str) -> list[tuple[str, int]]:
    """Where the lower and the upper end come from. But for a piston's, angles run clockwise."""
    lower, upper = f"limit_{axis}_lower", f"limit_{axis}_upper"
    if axis[0] == "a" and old.now.type != "PISTON":
        return [(upper, -1), (lower, -1)]
    return [(lower, 1), (upper, 1)]


def _carry_ends(old: Settings, axis: str, targets: list[Setting]) -> None:
    for target, (name, sign) in zip(targets, _ends(old, axis), strict=True):
        old.carry(name, target, sign)


def convert_springs(old: Settings, empty: Object, world: World) -> None:
    joint = tumble_of(empty).joint
    joint.use_stiffness = True
    for motion, prefix, unit in (("linear", "", 1.0), ("angular", "ang_", world.metres**2)):
        axes = [prefix + axis for axis in "xyz"]
        on = [old[f"use_spring_{axis}"] for axis in axes]
        setattr(joint, f"spring_{motion}", [bool(each.any()) for each in on])
        used = [(place, axis) for place, axis in enumerate(axes) if on[place].any()]
        joint.use_spring |= bool(used)
        for name in ("stiffness", "damping") if used else ():
            most = max(old[f"spring_{name}_{axis}"].max() for _, axis in used)
            if name == "damping" and old.now.spring_type == "SPRING1":
                most = 0.0  # Its Damping takes no energy out, short of jamming the spring at 1.
                world.notes.add(old.block, "the Damping of a Blender 2.7 spring is dropped")
            setattr(joint, name if motion == "linear" else f"angular_{name}", most * unit)
            for place, axis in used if most else ():
                target = Setting(empty, f"tumble.joint.{motion}_{name}_scale", place)
                if on[place].all():
                    old.carry(f"spring_{name}_{axis}", target, 1 / most)
                else:
                    old.carrier.write(target, old[f"spring_{name}_{axis}"] * on[place] / most)
