"""Handles on the ends of a joint's arcs and travel, and on the rim of its cone."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...solver.algebra.arrays import Floats, Z
from . import glyphs
from .handles import Handle, slide
from .joints import ONTO, TWIST_RADIUS, has_flat_cone
from .layout import swung
from .strokes import Pivot

Track = Callable[[float], Floats]


def limit_handles(pivot: Pivot, joint: Any, poses: Floats, metres: float) -> Iterator[Handle]:
    """`poses` (2, 4, 4) are the world matrices of the joint's sides."""
    near, far = poses @ pivot.frames
    kind, size, bone = pivot.kind, pivot.size, pivot.owner[1]
    if kind == "SIX_DOF":
        for axis, name in enumerate("xyz"):
            frame = near @ ONTO[axis]
            if getattr(joint, f"linear_{name}") == "LIMITED":
                yield from _ends(joint, "LENGTH", _rail(frame, metres), bone, "linear_", axis)
            if getattr(joint, f"angular_{name}") == "LIMITED":
                yield from _ends(joint, "ROTATION", _arc(frame, size), bone, "angular_", axis)
    rim = []
    if has_flat_cone(pivot, joint):
        rim = [_arc(near, TWIST_RADIUS * size, sense) for sense in (1, -1)]
    elif kind == "BALL" and joint.use_cone:
        for side in glyphs.around(np.arange(4) * math.pi / 2):
            meridian = np.eye(4)
            meridian[:3, 0], meridian[:3, 1] = Z, side
            rim.append(_arc(near @ meridian, size))
    for track in rim:
        angle, change = joint.cone_angle, _setter(joint, "cone_angle", None)
        yield Handle("Cone Angle", "ROTATION", angle, track, change, bone, 0.0, math.pi)
    if not joint.use_limit:
        return
    if kind == "BALL":
        twist = _arc(swung(near, far), TWIST_RADIUS * size, pivot.sense)
        yield from _ends(joint, "ROTATION", twist, bone)
    elif kind == "HINGE":
        yield from _ends(joint, "ROTATION", _arc(near, size, pivot.sense), bone)
    elif kind in ("SLIDER", "WHEEL"):
        rail = _rail(near @ ONTO[0 if kind == "WHEEL" else 2], metres)
        yield from _ends(joint, "LENGTH", rail, bone)


def _arc(frame: Floats, radius: float, sense: float = 1.0) -> Track:
    return lambda angle: glyphs.placed(frame, radius * glyphs.around(np.array(sense * angle)))


def _rail(frame: Floats, metres: float) -> Track:
    return slide(frame[:3, 3], frame[:3, 2] * metres)


def _setter(joint: Any, name: str, axis: int | None) -> Callable[[float], dict[str, Any]]:
    if axis is None:
        return lambda now: {f"joint.{name}": now}
    before = np.array(getattr(joint, name))
    return lambda now: {f"joint.{name}": np.where(np.arange(3) == axis, now, before)}


def _ends(
    joint: Any, unit: str, track: Track, bone: str, prefix: str = "", axis: int | None = None
) -> Iterator[Handle]:
    """Neither passes the other."""
    lower, upper = getattr(joint, f"{prefix}lower"), getattr(joint, f"{prefix}upper")
    if axis is not None:
        lower, upper = lower[axis], upper[axis]
    reach = math.inf if unit == "LENGTH" else max(math.pi, abs(lower), abs(upper))
    for end, value, span in (("lower", lower, (-reach, upper)), ("upper", upper, (lower, reach))):
        label = f"{end.title()} Limit" + ("" if axis is None else f" {'XYZ'[axis]}")
        yield Handle(label, unit, value, track, _setter(joint, prefix + end, axis), bone, *span)
