"""Draw each vehicle's path in the colours of its planned speed, and its marks."""

import colorsys
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...solver.algebra.arrays import Floats
from ..authoring.vehicles.marks import marks_of
from ..blender.centre_lines import line_length, longest_first, point_at, wires_of
from ..blender.scene_settings import metres_per_unit
from ..blender.wording import speed_text
from ..capture.vehicles.plans import SpeedPlan, dips, plans_of
from ..properties.access import chassis_of, tumble_of
from . import glyphs
from .draw_cache import draw_cache_of
from .drawing import draw_label, gpu_batch, is_shown, line_shader, stroke

Colour = tuple[float, float, float]

_SHADES = 12
_RED = 0.3
"""The share of the wanted speed at which the path is wholly red."""
_SLOWED = 0.9
"""A dip to below this share of the wanted speed gets a label."""
_MARK_SIZE = 0.5
"""In metres, at a road vehicle's size."""
_WHITE = (1.0, 1.0, 1.0)
_MOVED = 0.01
"""The share of its length by which a path may differ from the one that was planned."""


class Label(NamedTuple):
    text: str
    point: Floats
    colour: Colour


class PathDrawing(NamedTuple):
    lines: dict[Colour, Floats]
    """(segments, 2, 3), in the world."""
    labels: list[Label]


def path_drawings(scene: Scene, depsgraph: Depsgraph) -> Iterator[PathDrawing]:
    settings, plans = tumble_of(scene).overlay, plans_of(scene)
    for chassis in _vehicles(scene) if settings.show_paths else ():
        vehicle = tumble_of(chassis).vehicle
        if (path := vehicle.path) is None or path.type != "CURVE" or not path.users_collection:
            continue
        if settings.scope == "SELECTED" and not _is_selected(chassis, depsgraph):
            continue
        # A curve with a bevel shows no centre line, and none can be worked out during a redraw.
        lines = longest_first(wires_of(path, depsgraph), np.array(path.matrix_world))
        plan, metres = plans.get(chassis.session_uid), metres_per_unit(scene)
        if plan and plan.wanted and not (lines and _differ(lines[0], plan.line)):
            yield _speeds(plan, metres)
        if lines or plan:
            line = plan.line if plan and not lines else lines[0]
            yield _marks(chassis, line, _MARK_SIZE * vehicle.size / metres)


def _vehicles(scene: Scene) -> list[Object]:
    buffers, objects = draw_cache_of(scene).buffers, scene.objects
    wheeled = (batch for batch in buffers.batches if batch.layer == "travel")
    places = {place for batch in wheeled for place in batch.object_places[:, 1].tolist()}
    found = (objects[place] for place in sorted(places) if place < len(objects))
    return [obj for obj in found if obj.visible_get()]


def _is_selected(chassis: Object, depsgraph: Any) -> bool:
    path, selected = tumble_of(chassis).vehicle.path, depsgraph.view_layer.objects.selected
    return any(obj == path or chassis_of(obj) == chassis for obj in selected)


def _differ(one: Floats, other: Floats) -> bool:
    gaps = [point_at(one, share) - point_at(other, share) for share in np.linspace(0, 0.95, 8)]
    return bool(np.abs(gaps).max() > _MOVED * line_length(other))


def _colour(shade: int) -> Colour:
    return colorsys.hsv_to_rgb(shade / _SHADES / 3, 0.9, 1.0)


def _speeds(plan: SpeedPlan, metres: float) -> PathDrawing:
    shares = plan.speeds / plan.wanted
    shades = np.rint(np.interp(shares, (_RED, 1), (0, _SHADES))).astype(int)
    segments = np.stack([plan.points[:-1], plan.points[1:]], 1).astype(np.float32)
    lines = {_colour(shade): segments[shades[:-1] == shade] for shade in set(shades[:-1].tolist())}
    labels = [
        Label(speed_text(plan.speeds[at] * metres), plan.points[at], _colour(shades[at]))
        for at in dips(shares)
        if 0 < shares[at] < _SLOWED
    ]
    return PathDrawing(lines, labels)


def _marks(chassis: Object, line: Floats, size: float) -> PathDrawing:
    frames: dict[tuple[float, ...], list[str]] = {}
    for frame, share in marks_of(chassis):  # A stop, or a lap, puts several in one place.
        frames.setdefault(tuple(point_at(line, round(share, 4)).round(5)), []).append(f"{frame:g}")
    labels = [
        Label(f"Frame {', '.join(each)}", np.array(at), _WHITE) for at, each in frames.items()
    ]
    diamonds = [label.point + glyphs.diamond(size) for label in labels]
    return PathDrawing(
        {_WHITE: np.concatenate(diamonds, dtype=np.float32)} if labels else {}, labels
    )


def draw_paths() -> None:
    context: Any = bpy.context
    if not is_shown(context):
        return
    memo, width = draw_cache_of(context.scene).buffers.memo, context.scene.tumble.overlay.line_width
    drawings = memo["paths"] = list(path_drawings(context.scene, context.view_layer.depsgraph))
    for place, drawing in enumerate(drawings):
        with line_shader() as shader:
            for colour, lines in drawing.lines.items():
                stroke(
                    shader, gpu_batch(shader, lines, memo, (place, colour)), (*colour, 1), 2 * width
                )


def draw_path_labels() -> None:
    """Of the paths that were drawn just before."""
    context: Any = bpy.context
    for drawing in draw_cache_of(context.scene).buffers.memo.pop("paths", ()):
        for label in drawing.labels:
            draw_label(*label)
