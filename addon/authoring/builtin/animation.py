"""Copy a built-in setting with the keys or the driver that animate it.

A series is (frames,), or (1,) for a setting that holds still.
"""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import FCurve, Scene

from ....solver.algebra.arrays import Floats
from ...blender import actions
from ...blender.fcurves import CurveCopy, fill_corners
from .notes import Notes

_BUILTIN = ("rigid_body.", "rigid_body_constraint.", "rigidbody_world.")


class Setting(NamedTuple):
    """A property of an object or a scene, or one axis of a vector."""

    block: Any
    path: str
    axis: int | None = None

    @property
    def address(self) -> actions.Address:
        return self.path, self.axis or 0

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
        self._foreign = {
            curve.as_pointer()
            for user in actions.other_action_users(blocks)
            for curve in actions.played_fcurves(user)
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
            curve = actions.ensure_fcurve(_free_channelbag(target), *target.address)
            fill_corners(curve, np.array(self.frames), series, 1e-6 * np.abs(series[1:-1]))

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
            copy = replace(
                CurveCopy.of(keyed[0]), path=target.path, index=target.axis or 0, group=""
            )
            _scale_keys(copy.write(_free_channelbag(target)), factor)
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
            for curve in filter(self._is_ours, actions.fcurves_and_drivers(block)):
                if curve.data_path.startswith(_BUILTIN):
                    sources_by_curve[curve].append(Setting(block, curve.data_path))
        for curve, sources in sources_by_curve.items():
            target = next(filter(None, map(self._renamed.get, sources)), None)
            if target is not None:
                curve.data_path, curve.array_index = target.address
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
        for path in actions.animated_settings(block, "|".join(map(re.escape, _BUILTIN)))
    }
    if values:
        for frame in frames:
            scene.frame_set(frame)
            for source, series in values.items():
                series.append(np.array(source.block.path_resolve(source.path)))
        scene.frame_set(frames[0])
    return {source: np.array(series) for source, series in values.items()}


def _plays_alone(keyed: list[Any], animation: Any, target: Setting) -> bool:
    """Whether one plain curve of the active action gives the value, and would on the target."""
    if len(keyed) != 1 or keyed[0].modifiers or keyed[0].mute:
        return False
    both = filter(None, (animation, target.block.animation_data))
    return keyed[0] in actions.played_fcurves(animation) and all(map(actions.plays_plainly, both))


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
    curve.data_path, curve.array_index = setting.address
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
        for point in (key.co, key.handle_left, key.handle_right):
            point.y *= factor
    curve.update()


def _free_channelbag(setting: Setting) -> actions.Channelbag:
    """With no curve for the setting, in an action that plays on its block alone."""
    animation = setting.block.animation_data_create()
    action = animation.action or bpy.data.actions.new(f"{setting.block.name}Action")
    if action.library or action.users - action.use_fake_user > 1:
        action = action.copy()
    curves, handle = actions.ensure_slot(action, setting.block, actions.slot_handle(animation))
    actions.assign(animation, action, handle)
    if (old := curves.fcurves.find(setting.path, index=setting.axis or 0)) is not None:
        curves.fcurves.remove(old)
    return curves


def _remove_curve(curve: Any) -> None:
    owner = curve.id_data
    if curve.driver:
        owner.animation_data.drivers.remove(curve)
        return
    for _, held in actions.channelbags_by_slot(owner):
        if curve in list(held.fcurves):
            held.fcurves.remove(curve)
            return
