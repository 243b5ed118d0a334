"""Hand a bake's events to sound and effects, as JSON or CSV."""

import csv
import json
import os
from collections.abc import Iterator
from typing import Any, TextIO

from bpy.types import Scene

from ...solver.shots.files.atomic_write import replacing
from ..bake.events import BREAK, CRACK, IMPACT, KINDS, EventTable, stored_events
from ..blender.errors import SceneError
from ..blender.file_paths import absolute_path

ENDINGS = (".json", ".csv")
_NAMES = ("a", "bone_a", "b", "bone_b")
_MEASURES = ("normal_x", "normal_y", "normal_z", "speed", "impulse", "force", "torque")
_COLUMNS = ("kind", "frame", "time", *_NAMES, "x", "y", "z", *_MEASURES)
_FORMULA_SIGNS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")

Event = dict[str, Any]


def baked_events(scene: Scene, *, min_speed: float = 0.0) -> list[Event]:
    """The bake's events in order of time, less the impacts slower than `min_speed` m/s."""
    return list(_events(_stored(scene), min_speed))


def export_events(scene: Scene, path: str | os.PathLike[str], *, min_speed: float = 0.0) -> int:
    """Write `baked_events` to a .json or .csv file, whole or not at all. Returns how many."""
    target, table = absolute_path(path), _stored(scene)
    if target.suffix.lower() not in ENDINGS:
        raise SceneError(f'"{target.name}" must end in {" or ".join(ENDINGS)}')
    events, is_csv = list(_events(table, min_speed)), target.suffix.lower() == ".csv"
    encoding = "utf-8-sig" if is_csv else "utf-8"  # Without the mark, Excel takes a code page.
    try:
        with (
            replacing(target) as partial,
            partial.open("w", encoding=encoding, errors="replace", newline="") as file,
        ):
            if is_csv:
                _write_csv(file, events)
            else:
                _write_json(file, table, events)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SceneError(f'Cannot write "{target}": {reason}. Choose another place') from error
    return len(events)


def _stored(scene: Scene) -> EventTable:
    if (table := stored_events(scene)) is None:
        raise SceneError(f'The scene "{scene.name}" holds no events. Bake it')
    return table


def _events(table: EventTable, min_speed: float) -> Iterator[Event]:
    for row in table.faster_than(min_speed).tolist():
        kind, frame, a, b, time, point, normal, speed, impulse, force, torque = row
        names = (*table.names[a], *(("", "") if kind == BREAK else table.names[b]))
        event = {"kind": KINDS[kind], "frame": frame, "time": round(time, 6)}
        event |= dict(zip(_NAMES, names, strict=True)) | {"point": list(map(_short, point))}
        if kind == IMPACT:
            event["normal"] = list(map(_short, normal))
            event |= {"speed": _short(speed), "impulse": _short(impulse)}
        elif kind in (BREAK, CRACK):
            event |= {"force": _short(force), "torque": _short(torque)}
        yield event


def _short(number: float) -> float:
    """Without the digits that single precision makes up."""
    return float(f"{number:.7g}") + 0.0


def _write_json(file: TextIO, table: EventTable, events: list[Event]) -> None:
    head = {"version": 1, "first_frame": table.first_frame, "frame_rate": table.frame_rate}
    lines = ",\n".join(json.dumps(event, ensure_ascii=False) for event in events)
    file.write(f'{json.dumps(head)[:-1]}, "events": [\n{lines}\n]}}\n')


def _write_csv(file: TextIO, events: list[Event]) -> None:
    writer = csv.DictWriter(file, _COLUMNS, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for event in events:
        row = event | {name: _as_text(event[name]) for name in _NAMES}
        row.update(zip("xyz", event["point"], strict=True))
        row.update(zip(_MEASURES, event.get("normal", ()), strict=False))
        writer.writerow(row)


def _as_text(name: str) -> str:
    """A spreadsheet runs even a quoted cell as a formula, unless an apostrophe leads it. A name's
    own apostrophe gets one too, so that taking one off always gives the name back."""
    risky = name.startswith((*_FORMULA_SIGNS, "'")) or name[:1].isspace()
    return f"'{name}" if risky else name
