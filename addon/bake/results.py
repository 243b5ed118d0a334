"""What a bake leaves with the scene besides keys: its report, events and markers."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import Scene

from ...solver import Recording
from ..basics.errors import SceneError
from ..basics.views import view_layer_of
from ..capture.draft import Draft
from ..properties.access import tumble_of
from .event_table import table_of, unpacked
from .markers import place_markers, remove_markers
from .report import BakeReport

_MOST_ROWS = 5
"""Of each kind."""


def packed_events(scene: Scene, draft: Draft, recording: Recording) -> str:
    earlier = unpacked(tumble_of(scene).output.events) if draft.alone else None
    return table_of(draft, recording, earlier).packed()


def keep_events(scene: Scene, packed: str) -> None:
    tumble_of(scene).output.events = packed
    place_markers(scene)


def keep_report(scene: Scene, report: BakeReport) -> None:
    stored = tumble_of(scene).output.report
    stored.bodies, stored.frames, stored.seconds = report.bodies, report.frames, report.seconds
    stored.breaks, stored.cracks = len(report.breaks), len(report.cracks)
    stored.falls, stored.keys_written = len(report.fallen), min(report.keys, 2**31 - 1)
    stored.rows.clear()
    for values in _rows(report):
        row = stored.rows.add()
        row.kind, row.frame, row.a, row.b, row.bone, row.length = values


def _rows(report: BakeReport) -> Iterator[tuple[str, int, str, str, str, float]]:
    if overlap := report.worst_overlap:
        yield "OVERLAP", overlap.frame, overlap.a, overlap.b, "", overlap.depth
    if gap := report.worst_gap:
        yield "GAP", gap.frame, gap.joint, "", gap.bone, gap.width
    for broken in report.breaks[:_MOST_ROWS]:
        yield "BREAK", broken.frame, broken.joint, "", "", 0.0
    for crack in report.cracks[:_MOST_ROWS]:
        yield "CRACK", crack.frame, crack.a, crack.b, "", 0.0
    for fall in report.fallen[:_MOST_ROWS]:
        yield "FALL", fall.frame, fall.object, "", "", 0.0


def forget(scene: Scene) -> None:
    remove_markers(scene)
    for name in ("report", "events", "markers"):
        tumble_of(scene).output.property_unset(name)


def show_row(scene: Scene, index: int) -> list[str]:
    """Go to the frame of a row of the report, and select its objects. Returns the names of those
    that could not be selected."""
    rows = tumble_of(scene).output.report.rows
    if not 0 <= index < len(rows):
        raise SceneError(f'The report of the scene "{scene.name}" has no such row. Bake again')
    row = rows[index]
    layer: Any = view_layer_of(scene)
    scene.frame_set(row.frame)
    found = {name: layer.objects.get(name) for name in (row.a, row.b) if name}
    shown = [
        obj
        for obj in found.values()
        if obj is not None and obj.visible_get(view_layer=layer) and not obj.hide_select
    ]
    if shown:
        for other in list(layer.objects.selected):
            other.select_set(False, view_layer=layer)
        for obj in shown:
            obj.select_set(True, view_layer=layer)
        if bpy.context.mode == "OBJECT":
            layer.objects.active = shown[-1]
    return [name for name, obj in found.items() if obj not in shown]
