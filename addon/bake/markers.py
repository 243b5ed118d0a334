"""Mark a bake's events on the timeline.

A marker is the bake's only while it has the name and frame that it was given, and no camera.
"""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from bpy.types import Scene

from ..properties.access import tumble_of
from ..properties.bake import marker_watchers
from .events import BREAK, CRACK, IMPACT, TRIGGER, EventTable, stored_events

_BURST = 0.1
"""Seconds within which impacts, or cracks, are heard as one."""
_LABELS = {
    IMPACT: "{b} hits {a}",
    TRIGGER: "{b} enters {a}",
    BREAK: "{a} breaks",
    CRACK: "{b} cracks off {a}",
}


def place_markers(scene: Scene) -> None:
    """Replace the bake's markers with those that the scene's settings now ask for."""
    remove_markers(scene)
    output = tumble_of(scene).output
    table = stored_events(scene) if output.use_markers else None
    if table is None:
        return
    scenery = {obj.name for obj in scene.objects if tumble_of(obj).body.type == "PASSIVE"}
    for frame, labels in sorted(_choose_labels(table, output, scenery).items()):
        marker = scene.timeline_markers.new(", ".join(labels.values()), frame=frame)
        marker.select = False
        note = output.markers.add()
        note.name, note.frame = marker.name, frame  # Blender may have cut the name short.


def remove_markers(scene: Scene) -> None:
    notes = tumble_of(scene).output.markers
    own = Counter((note.name, note.frame) for note in notes)
    for marker in reversed(scene.timeline_markers[:]):
        if own[marker.name, marker.frame] > 0 and marker.camera is None:
            own[marker.name, marker.frame] -= 1
            scene.timeline_markers.remove(marker)
    notes.clear()


def _choose_labels(table: EventTable, output: Any, scenery: set[str]) -> dict[int, dict[int, str]]:
    """By frame and kind."""
    wanted = np.array([output.mark_impacts, output.mark_entries, *[output.mark_breaks] * 2])
    rows = table.faster_than(output.marker_speed)
    rows = rows[wanted[rows["kind"]]]
    ranks = np.array([3, 1, 0, 2])[rows["kind"]]
    rows = rows[np.lexsort((-rows["speed"], ranks))]
    near, limit = round(_BURST * table.frame_rate), output.marker_limit
    chosen: dict[int, dict[int, str]] = defaultdict(dict)
    names = [bone or name for name, bone in table.names]
    taken: set[tuple[int, int]] = set()
    for kind, frame, a, b in rows[["kind", "frame", "a", "b"]].tolist():
        if (kind, frame) in taken or (len(chosen) == limit and frame not in chosen):
            continue
        hit, hitter = (b, a) if kind == IMPACT and table.names[b][0] in scenery else (a, b)
        chosen[frame][kind] = _LABELS[kind].format(a=names[hit], b=names[hitter])
        span = near if kind in (IMPACT, CRACK) else 0
        taken.update((kind, each) for each in range(frame - span, frame + span + 1))
    return chosen


marker_watchers.append(place_markers)
