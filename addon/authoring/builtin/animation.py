"""Copy a built-in setting with the keys or the driver that animate it.

A series is (frames,), or (1,) for a setting that holds still.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import FCurve, Scene

from ....solver.algebra.arrays import Floats
from ...blender import actions
from .notes import Notes

_KEY_STYLE = ("interpolation", "easing", "type", "handle_left_type", "handle_right_type")
_KEY_POINTS = ("co", "handle_left", "handle_right")
_BUILTIN = ("rigid_body.", "rigid_body_constraint.", "rigidbody_world.")


class Setting(NamedTuple):
    """A property of an object or a scene, or one axis of a vector."""

    block: Any
    path: str
    axis: int | None = None

    def assign(self, value: Any) -> None:
        group, _, name = self.path.rpartition(".")
        owner = self.block.path_resolve(group)
        if self.axis is None:
            setattr(owner, name, value)
        else:
            getattr(owner, name)[self.axis] = value


class SettingCopier:
    def __init__(self, scene: Scene, blocks: list[Any], notes: Notes) -> None:
        """The scene must be on its first frame, and is left there."""
        self.frames = range(scene.frame_start, scene.frame_end + 1)
        self._blocks, self._notes = blocks, notes
        self._series = _sample(scene, blocks, self.frames)
        self._read: set[Setting] = set()
        self._copied: set[Setting] = set()
        self._renamed: dict[Setting, Setting] = {}
        # Curves that something else plays must stay as they are.
        ours = set(blocks)
        others = (each for each in (*bpy.data.objects, *bpy.data.scenes) if each not in ours)
        self._foreign = {
            curve.as_pointer()
            for each in others
            for curve in actions.all_played_fcurves(each)
            if curve.data_path.startswith(_BUILTIN)
        }

    def read(self, source: Setting) -> Any:
        if source in self._series:
            self._read.add(source)
            return self._series[source]
        return np.array([source.block.path_resolve(source.path)])

    def write(self, target: Setting, series: Floats) -> None:
        target.assign(series[0].item())
        if (series != series[0]).any():
            _key_series(target, self.frames, series)

    def copy(self, source: Setting, target: Setting, factor: float = 1) -> None:
        """Keep the artist's own keys or driver where they can say the same."""
        series = self.read(source) if factor == 1 else self.read(source) * factor
        target.assign(series[0].item())
        if source not in self._series:
            return
        animation = source.block.animation_data
        played = actions.all_played_fcurves(source.block)
        keyed = [each for each in played if each.data_path == source.path]
        driver = animation.drivers.find(source.path)
        alike = factor == 1 and source.block == target.block and source not in self._renamed
        if driver and not keyed and not driver.mute and _can_copy_driver(driver):
            _copy_driver(driver, target, factor)
        elif alike and not driver and all(map(self._is_ours, keyed)):
            self._renamed[source] = target
        elif not driver and _plays_alone(keyed, animation, target):
            _copy_keys(keyed[0], target, factor)
        else:
            self.write(target, series)
            return
        self._copied.add(source)

    def finish(self) -> None:
        """Retire the curves of the built-in. Those that were not copied are only muted."""
        for source, series in self._series.items():
            name = source.path.rpartition(".")[2]
            driven = source.block.animation_data.drivers.find(source.path)
            if source not in self._read and (series != series[0]).any():
                self._notes.add(source.block, f"{name} is animated, but keeps its first value")
            elif driven and source in self._read - self._copied:
                self._notes.add(source.block, f"the driver of {name} became keys or a plain value")
        # Blocks may share a curve, so each is dealt with once, and renaming comes before the rest.
        sources_by_curve: dict[Any, list[Setting]] = defaultdict(list)
        for block in self._blocks:
            drivers = block.animation_data.drivers if block.animation_data else ()
            for curve in filter(self._is_ours, (*actions.all_played_fcurves(block), *drivers)):
                if curve.data_path.startswith(_BUILTIN):
                    sources_by_curve[curve].append(Setting(block, curve.data_path))
        for curve, sources in sources_by_curve.items():
            target = next(filter(None, map(self._renamed.get, sources)), None)
            if target is not None:
                curve.data_path, curve.array_index = target.path, target.axis or 0
            elif self._copied.issuperset(sources):
                _remove_curve(curve)
            else:
                curve.mute = True

    def _is_ours(self, curve: Any) -> bool:
        return curve.id_data.library is None and curve.as_pointer() not in self._foreign


class BuiltinSettings:
    """One built-in group, such as an object's `rigid_body`, read by name."""

    def __init__(self, copier: SettingCopier, block: Any, group: str) -> None:
        self.copier, self.block, self._group = copier, block, group
        self.now = block.path_resolve(group)

    def __getitem__(self, name: str) -> Any:
        return self.copier.read(Setting(self.block, f"{self._group}.{name}"))

    def copy(self, name: str, target: Setting, factor: float = 1) -> None:
        self.copier.copy(Setting(self.block, f"{self._group}.{name}"), target, factor)


def _sample(scene: Scene, blocks: list[Any], frames: range) -> dict[Setting, Any]:
    values: dict[Setting, list[Any]] = {
        Setting(block, path): []
        for block in blocks
        for path in sorted(actions.animated_paths(block))
        if path.startswith(_BUILTIN) and _resolves(block, path)
    }
    if values:
        for frame in frames:
            scene.frame_set(frame)
            for source, series in values.items():
                series.append(np.array(source.block.path_resolve(source.path)))
        scene.frame_set(frames[0])
    return {source: np.array(series) for source, series in values.items()}


def _resolves(block: Any, path: str) -> bool:
    try:
        block.path_resolve(path)
    except ValueError:
        return False
    return True


def _plays_alone(keyed: list[Any], animation: Any, target: Setting) -> bool:
    """Whether one plain curve of the active action gives the value, and would on the target."""
    if len(keyed) != 1 or keyed[0].modifiers or keyed[0].mute:
        return False
    both = filter(None, (animation, target.block.animation_data))
    return keyed[0] in actions.played_fcurves(animation) and all(map(actions.plays_plainly, both))


def _key_series(setting: Setting, frames: range, values: Floats) -> None:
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


def _copy_keys(source: FCurve, setting: Setting, factor: float) -> None:
    curve = _fresh_curve(setting)
    curve.extrapolation, curve.auto_smoothing = source.extrapolation, source.auto_smoothing
    curve.keyframe_points.add(len(source.keyframe_points))
    for old, new in zip(source.keyframe_points, curve.keyframe_points, strict=True):
        for name in (*_KEY_STYLE, *_KEY_POINTS, "back", "amplitude", "period"):
            setattr(new, name, getattr(old, name))
    _scale_keys(curve, factor)


def _can_copy_driver(curve: Any) -> bool:
    """Whether it can be scaled, and means the same on another setting of another object."""
    straight = all(
        item.type == "GENERATOR" and item.mode == "POLYNOMIAL" for item in curve.modifiers
    )
    paths = (target.data_path for item in curve.driver.variables for target in item.targets)
    reads_builtin = any(path.startswith(("rigid_body", "rigidbody_world")) for path in paths)
    return straight and not curve.driver.use_self and not reads_builtin


def _copy_driver(source: FCurve, setting: Setting, factor: float) -> None:
    drivers = setting.block.animation_data_create().drivers
    if (old := drivers.find(setting.path, index=setting.axis or 0)) is not None:
        drivers.remove(old)
    curve = drivers.from_existing(src_driver=source)
    curve.data_path, curve.array_index = setting.path, setting.axis or 0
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
    curves = actions.ensure_channelbag(animation.action, slot)
    if (old := curves.fcurves.find(setting.path, index=setting.axis or 0)) is not None:
        curves.fcurves.remove(old)
    return actions.new_fcurve(curves, setting.path, setting.axis or 0, "")


def _remove_curve(curve: Any) -> None:
    owner = curve.id_data
    if curve.driver:
        owner.animation_data.drivers.remove(curve)
        return
    for _, held in actions.channelbags_by_slot(owner):
        if curve in list(held.fcurves):
            held.fcurves.remove(curve)
            return
