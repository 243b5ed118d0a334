"""Put keys and drivers on a Tumble setting."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import FCurve

from ....solver.algebra.arrays import Floats
from ...basics import actions

_KEY_STYLE = ("interpolation", "easing", "type", "handle_left_type", "handle_right_type")
_KEY_POINTS = ("co", "handle_left", "handle_right")


class Setting(NamedTuple):
    """A property of an object or a scene, or one number of an array."""

    block: Any
    path: str
    place: int | None = None

    def assign(self, value: Any) -> None:
        group, _, name = self.path.rpartition(".")
        owner = self.block.path_resolve(group)
        if self.place is None:
            setattr(owner, name, value)
        else:
            getattr(owner, name)[self.place] = value


def key_series(setting: Setting, frames: range, values: Floats) -> None:
    """As few keys as give these values on these frames."""
    switch = values.dtype == bool
    if switch:
        needed = np.append(True, values[1:] != values[:-1])
    else:
        bends = np.abs(np.diff(values, 2)) > 1e-6 * np.abs(values[1:-1])
        needed = np.concatenate([[True], bends, [True]])
    curve = _fresh_curve(setting)
    for index in np.flatnonzero(needed):
        key = curve.keyframe_points.insert(frames[index], float(values[index]), options={"FAST"})
        key.interpolation = "CONSTANT" if switch else "LINEAR"
    curve.update()


def copy_keys(source: FCurve, setting: Setting, factor: float) -> None:
    curve = _fresh_curve(setting)
    curve.extrapolation, curve.auto_smoothing = source.extrapolation, source.auto_smoothing
    curve.keyframe_points.add(len(source.keyframe_points))
    for old, new in zip(source.keyframe_points, curve.keyframe_points, strict=True):
        for name in (*_KEY_STYLE, *_KEY_POINTS, "back", "amplitude", "period"):
            setattr(new, name, getattr(old, name))
    _scale_keys(curve, factor)


def can_copy_driver(curve: Any) -> bool:
    """Whether it can be scaled, and means the same on another setting of another object."""
    straight = all(
        item.type == "GENERATOR" and item.mode == "POLYNOMIAL" for item in curve.modifiers
    )
    return straight and not curve.driver.use_self and not reads_builtin(curve)


def reads_builtin(curve: Any) -> bool:
    paths = (target.data_path for item in curve.driver.variables for target in item.targets)
    return any(path.startswith(("rigid_body", "rigidbody_world")) for path in paths)


def copy_driver(source: FCurve, setting: Setting, factor: float) -> None:
    drivers = setting.block.animation_data_create().drivers
    if (old := drivers.find(setting.path, index=setting.place or 0)) is not None:
        drivers.remove(old)
    curve = drivers.from_existing(src_driver=source)
    curve.data_path, curve.array_index = setting.path, setting.place or 0
    if factor == 1:
        return
    if not curve.keyframe_points and not curve.modifiers:
        curve.modifiers.new("GENERATOR")
    _scale_keys(curve, factor)
    for generator in curve.modifiers:
        for power in range(generator.poly_order + 1):
            generator.coefficients[power] *= factor


def _scale_keys(curve: FCurve, factor: float) -> None:
    for key in curve.keyframe_points:
        key.amplitude *= abs(factor)
        for name in _KEY_POINTS:
            getattr(key, name).y *= factor
    curve.update()


def _fresh_curve(setting: Setting) -> FCurve:
    """In an action that plays on this block alone."""
    block = setting.block
    animation = block.animation_data_create()
    action = animation.action
    if action is None:
        animation.action = bpy.data.actions.new(f"{block.name}Action")
    elif action.library or action.users - action.use_fake_user > 1:
        actions.assign(animation, action.copy(), actions.slot_handle(animation))
    slot = None
    if actions.HAS_SLOTS:
        if animation.action_slot is None:
            animation.action_slot = animation.action.slots.new(block.id_type, block.name)
        slot = animation.action_slot
    curves = actions.curves_in(animation.action, slot)
    if (old := curves.fcurves.find(setting.path, index=setting.place or 0)) is not None:
        curves.fcurves.remove(old)
    return actions.new_curve(curves, setting.path, setting.place or 0, "")
