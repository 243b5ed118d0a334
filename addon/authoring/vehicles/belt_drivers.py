"""Have a belt that is an array on a curve run with its track's baked travel."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Floats
from ...properties.access import wheels_of
from ...properties.baked_values import TRACK_TRAVEL, path_of
from ..object_meshes import object_mesh

_NAME = "Tumble Track"
_STILL = 'The belt "{}" cannot run. {}, and use Make Vehicle again'
_NUDGE = 0.002
"""The trial shift, as a share of the belt's size in its own space."""


def bending_curves(obj: Any) -> list[Object]:
    return [each.object for each in _curve_modifiers(obj)]


def _curve_modifiers(obj: Any) -> list[Any]:
    return [each for each in obj.modifiers if each.type == "CURVE" and each.object]


def drive_belts(chassis: Object, belts: Iterable[Object], axes: Floats) -> Iterator[str]:
    """A Displace modifier before the Curve modifier slides the links along. `axes` are forward,
    left and up in rows, in world space. Yields warnings."""
    for belt in belts:
        undrive_belt(belt)
        if not (bends := _curve_modifiers(belt)):
            continue
        if not all(spline.use_cyclic_u for spline in bends[0].object.data.splines):
            yield _STILL.format(belt.name, "Make its curve cyclic")
            continue
        shift: Any = belt.modifiers.new(_NAME, "DISPLACE")
        belt.modifiers.move(len(belt.modifiers) - 1, belt.modifiers.find(bends[0].name))
        shift.mid_level = shift.strength = 0.0
        points = _points(belt)
        rates = {name: _rate(belt, shift, name, points, axes) for name in "XYZ"}
        shift.direction, shift.strength = max(rates, key=lambda name: abs(rates[name])), 0.0
        if not rates[shift.direction]:
            undrive_belt(belt)
            yield _STILL.format(belt.name, "Turn its curve's Bounds Clamp off")
            continue
        aside = (points - _middle(chassis)) @ axes[1]
        names = [
            name
            for name, side in zip(TRACK_TRAVEL, (1, -1), strict=True)
            if (side * aside > 0).any()
        ]
        if len(names) > 1:
            yield f'"{belt.name}" holds both belts, so they run alike. Give each an object'
        _add_driver(shift, chassis, names, -1 / rates[shift.direction])


def undrive_belt(obj: Any) -> None:
    if (shift := obj.modifiers.get(_NAME)) is not None:
        shift.driver_remove("strength")
        obj.modifiers.remove(shift)
        animation = obj.animation_data
        if animation and not (animation.action or animation.drivers or animation.nla_tracks):
            obj.animation_data_clear()


def driven_belts(chassis: Object) -> list[Object]:
    return [obj for obj in chassis.children_recursive if _NAME in obj.modifiers]


def _points(obj: Object) -> Floats:
    mesh = object_mesh(obj, bpy.context.evaluated_depsgraph_get())
    return np.zeros((0, 3)) if mesh is None else mesh.points


def _middle(chassis: Object) -> Floats:
    return np.concatenate([_points(obj) for obj in wheels_of(chassis)]).mean(axis=0)


def _rate(belt: Object, shift: Any, direction: str, points: Floats, axes: Floats) -> float:
    """How far the lower run goes forward for each unit of the shift, or 0 if it does not. It is
    measured, since every scale, rotation and setting of the belt and its curve bears on it."""
    size = np.ptp(points, axis=0).max()
    shift.direction, shift.strength = direction, _NUDGE * size / belt.matrix_world.median_scale
    if (moved := _points(belt)).shape != points.shape:
        return 0.0
    heights = points @ axes[2]
    lower = heights < heights.min() + 0.1 * np.ptp(heights)
    ahead, *others = np.median((moved - points)[lower] @ axes.T, axis=0)
    is_along = abs(ahead) > max(*np.abs(others), 0.01 * _NUDGE * size)
    return float(ahead / shift.strength) if is_along else 0.0


def _add_driver(shift: Any, chassis: Object, names: list[str], gain: float) -> None:
    """A simple expression, which Blender plays with scripts turned off."""
    curve = shift.driver_add("strength")
    curve.keyframe_points.clear()
    for name in names:
        variable = curve.driver.variables.new()
        variable.name = name.rpartition("_")[2]
        variable.targets[0].id, variable.targets[0].data_path = chassis, path_of(name)
    travel = " + ".join(variable.name for variable in curve.driver.variables)
    scale = curve.driver.variables.new()  # So that the vehicle can be resized afterwards.
    scale.name, scale.type = "scale", "TRANSFORMS"
    scale.targets[0].id, scale.targets[0].transform_type = chassis, "SCALE_AVG"
    gain *= abs(chassis.matrix_world.determinant()) ** (1 / 3) / len(names)
    curve.driver.expression = f"{gain:.6g} * ({travel}) / abs(scale)"
