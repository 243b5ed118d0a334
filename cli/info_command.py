"""`tumble info`: what a shot or a recording holds."""

import argparse
from collections import Counter
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from ..solver import FileError, Shot, ShotBody, State, load_shot, read_recording
from ..solver.shots.files import archive
from ..solver.shots.files.digests import shot_digest
from ..solver.shots.files.limits import explained
from ..solver.shots.files.recording_file import RecordingFile
from ..solver.shots.files.shot_file import INDEX
from ..solver.shots.timeline import FrameTimes
from .arguments import matching
from .console import Console, first_few
from .errors import CommandError
from .file_access import reading

SUMMARY = "check and describe shots and recordings"
_ENDINGS = (".tumble", ".npz")
_MOST_NAMES = 8
_SHOWN_DIGEST = 12


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Check and describe each file. A recording belongs to the shot that has its digest."
    )
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="a .tumble, an .npz or a folder"
    )
    parser.set_defaults(command=info)


def info(options: argparse.Namespace, console: Console) -> None:
    console.facts["files"] = described = []
    paths = [path for given in matching(options.files) for path in _files_in(given)]
    for path in paths:
        try:
            with reading(path, *_ENDINGS):
                facts = _facts(path)
        except FileError as error:
            if not paths[1:]:
                raise
            console.error(str(error))
            described.append({"path": str(path), "error": str(error)})
            continue
        described.append({"path": str(path), **facts})
        console.result(f"{path}: a {facts.pop('kind')}")
        for name, value in facts.items():
            if value or name == "bodies":
                console.result(f"  {name.replace('_', ' ') + ':':<16}{_text(name, value)}")
    if failed := sum("error" in each for each in described):
        raise CommandError(f"{failed} of {len(described)} files cannot be read")


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    with explained("read", path):
        found = sorted(each for each in path.iterdir() if each.suffix.lower() in _ENDINGS)
    return found or [path]


def _facts(path: Path) -> dict[str, Any]:
    with explained("read", path), archive.opened(path) as members:
        is_shot = INDEX in members.names or (
            "format.npy" not in members.names and path.suffix.lower() != ".npz"
        )
    return _of_shot(load_shot(path)) if is_shot else _of_recording(read_recording(path))


def _of_shot(shot: Shot) -> dict[str, Any]:
    lists = {each.name: getattr(shot, each.name) for each in fields(shot)}
    shapes = [each.collider.shape for each in shot.bodies if each.collider]
    return {
        "kind": "shot",
        "digest": shot_digest(shot),
        "frames": int(shot.frame_count),
        "frame_rate": float(shot.frame_rate),
        "seconds": float(FrameTimes(shot).times[-1]),
        "pre_roll": float(shot.pre_roll),
        "plane": shot.plane,
        "gravity": np.array(shot.settings.gravity, float).tolist(),
        "bodies": len(shot.bodies),
        "roles": Counter(map(_role, shot.bodies)),
        "shapes": Counter(type(each).__name__ for each in shapes),
        **{name: len(each) for name, each in lists.items() if isinstance(each, list)},
        "names": [each.name for each in shot.bodies],
    }


def _role(each: ShotBody) -> str:
    if each.body is None or each.body.mass == 0:
        return "animated" if each.motion or each.deformation else "static"
    return "animated" if each.body.kinematic else "dynamic"


def _of_recording(saved: RecordingFile) -> dict[str, Any]:
    recording, origin = saved.recording, saved.origin
    faults = recording.faults
    return {
        "kind": "recording",
        "digest": origin and origin.shot,
        "take": origin and asdict(origin.take),
        "numpy": origin and origin.numpy,
        "frames": recording.frame_count,
        "frame_rate": recording.frame_rate,
        "seconds": float(recording.times[-1]),
        "plane": origin and origin.plane,
        "bodies": len(recording.names),
        "still_moving": int((recording.states[-1:] == State.AWAKE).sum()),
        **{
            name: len(getattr(recording, name))
            for name in ("impacts", "entries", "breaks", "cracks")
        },
        "worst_overlap": float(faults["overlap"].max(initial=0)),
        "worst_gap": float(faults["gap"].max(initial=0)),
        "names": recording.names,
    }


def _text(name: str, value: Any) -> str:
    if name == "digest":
        return value[:_SHOWN_DIGEST]
    if name == "names":
        return first_few([f'"{each}"' for each in value], _MOST_NAMES)
    if name == "take":
        return "{number} (seed {seed}, variation {variation:g})".format(**value)
    if name.startswith("worst"):
        return f"{value * 1000:.2f} mm"
    if isinstance(value, Counter):
        return ", ".join(f"{count} {kind}" for kind, count in value.most_common())
    if isinstance(value, list):
        return ", ".join(f"{each:g}" for each in value)
    return f"{value:g}" if isinstance(value, float) else str(value)
