"""`tumble run`: from a shot to a recording, or to a folder of takes."""

import argparse
import time
from collections.abc import Iterator
from contextlib import closing
from operator import itemgetter
from pathlib import Path
from typing import Any

from ..solver import FileError, Take, final_distance, load_shot, read_recording
from ..solver.shots.files.recording_file import RecordingFile
from ..solver.shots.takes.take import LARGEST, MOST_VARIATION, body_index
from . import arguments, file_access
from .console import Console, counted, first_few, shot_size
from .errors import CommandError, UsageError
from .file_access import reading
from .run_takes import TakeRecorder, record_takes

SUMMARY = "simulate a .tumble shot and write a recording, or many takes"
_MOST_TAKES = 9999
_MOST_NAMED = 5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Simulate a shot, without Blender. Takes that are already in the folder are kept."
    )
    add = parser.add_argument
    add("shot", type=Path, metavar="SHOT", help="a .tumble file")
    add(
        "--out",
        metavar="PATH",
        help="the .npz to write, or the folder for takes (default: SHOT.npz, or SHOT_takes)",
    )
    which = parser.add_mutually_exclusive_group().add_argument
    which(
        "--takes",
        type=arguments.whole_number(1, _MOST_TAKES),
        metavar="N",
        help="make takes 1 to N, of which the first is the shot as it is",
    )
    which("--take", type=arguments.whole_number(1, LARGEST), metavar="K", help="make take K alone")
    add(
        "--seed",
        type=arguments.whole_number(0, LARGEST),
        default=0,
        help="another gives another set of takes (default: 0)",
    )
    add(
        "--variation",
        type=_variation,
        default=1.0,
        metavar="X",
        help="multiplies a take's changes (default: 1)",
    )
    add("--body", metavar="NAME", help="rank the takes by how near this body ends to --target")
    add(
        "--target",
        type=arguments.point_or_name,
        metavar="X,Y,Z|NAME",
        help="a point in metres, or another body",
    )
    add("--force", action="store_true", help="make finished takes again")
    arguments.add_scale(parser, "takes")
    parser.set_defaults(command=run)


def run(options: argparse.Namespace, console: Console) -> None:
    began, (place, paths) = time.perf_counter(), _destinations(options)
    if (options.body is None) != (options.target is None):
        raise UsageError("--body and --target go together")
    with reading(options.shot, ".tumble"):
        recorder, is_folder = TakeRecorder(load_shot(options.shot)), place not in paths.values()
    _check_names(options, [body.name for body in recorder.shot.bodies])
    if not (options.take or options.takes) and (options.seed, options.variation) != (0, 1):
        console.warning("--seed and --variation do nothing without --take or --takes")
    if is_folder:
        file_access.make_folder(place)
    rows: dict[Take, dict[str, Any]] = {
        take: {"take": take.number, "path": str(path), "state": "missing"}
        for take, path in paths.items()
    }
    console.facts |= {"shot": str(options.shot), "out": str(place), "takes": list(rows.values())}

    def note(take: Take, state: str, saved: RecordingFile) -> None:
        rows[take]["state"] = state
        if options.body is not None:
            rows[take]["distance"] = final_distance(saved.recording, options.body, options.target)

    if is_folder and not options.force:
        for take, saved in _finished_takes(paths, recorder, console):
            note(take, "kept", saved)
    missing = [take for take in paths if rows[take]["state"] == "missing"]
    for take in missing:
        file_access.check_writable(paths[take])
    with closing(record_takes(recorder, missing, options, console)) as made:
        for take, data, failure in made:
            if failure is not None:
                rows[take] |= {"state": "failed", "error": failure}
                if not is_folder:
                    raise CommandError(f"{options.shot}: {failure}")
                continue
            saved = read_recording(data)
            if saved.origin is None or saved.origin.shot != recorder.origin.shot:
                raise CommandError(f"{options.shot} changed while it was being read. Run again")
            file_access.write(paths[take], data)
            note(take, "made", saved)
    console.facts["seconds"] = round(time.perf_counter() - began, 3)
    _summarize(recorder, list(rows.values()), is_folder, console)


def _check_names(options: argparse.Namespace, names: list[str]) -> None:
    if options.body is not None:
        body_index(names, options.body)
    if isinstance(options.target, str):
        arguments.target_index(names, options.target)


def _destinations(options: argparse.Namespace) -> tuple[Path, dict[Take, Path]]:
    """The file or the folder, and each take's file."""
    numbers = range(1, options.takes + 1) if options.takes else [options.take or 1]
    takes = [Take(number, options.seed, options.variation) for number in numbers]
    of_takes, shot = bool(options.takes or options.take), options.shot
    if options.out == "":
        raise UsageError("--out is empty")
    place = Path(options.out or shot.parent / (shot.stem + ("_takes" if of_takes else ".npz")))
    if place.suffix.lower() != ".npz":
        if not of_takes:
            raise UsageError(f"--out {place} must end in .npz; only takes go in a folder")
        return place, {take: place / f"take_{take.number:04}.npz" for take in takes}
    if options.takes:
        raise UsageError(f"--takes needs a folder for --out, not {place}")
    if place.resolve() == shot.resolve():
        raise CommandError(f"{place} is the input: choose another file with --out")
    return place, {takes[0]: place}


def _finished_takes(
    paths: dict[Take, Path], recorder: TakeRecorder, console: Console
) -> Iterator[tuple[Take, RecordingFile]]:
    """Those that are whole, and of this very shot."""
    stale = 0
    for take, path in paths.items():
        if not path.exists():
            continue
        try:
            origin = (saved := read_recording(path)).origin
        except FileError as error:
            console.warning(f"{error}; it is made again")
            continue
        if origin and origin.shot == recorder.origin.shot and origin.take.plays_like(take):
            yield take, saved
        else:
            stale += 1
    if stale:
        console.warning(f"replacing {counted(stale, 'take')} of another shot, seed or variation")


def _summarize(recorder: TakeRecorder, rows: list[Any], is_folder: bool, console: Console) -> None:
    shot, facts, states = recorder.shot, console.facts, [row["state"] for row in rows]
    facts |= {"bodies": len(shot.bodies), "frames": int(shot.frame_count)}
    done = f"in {facts['seconds']:.1f} s: {facts['out']}"
    if is_folder:
        kept = f" and kept {states.count('kept')}" if "kept" in states else ""
        console.result(f"Made {counted(states.count('made'), 'take')}{kept} {done}")
    else:
        console.result(f"Simulated {shot_size(len(shot.bodies), shot.frame_count)} {done}")
    ranked = sorted((row for row in rows if "distance" in row), key=itemgetter("distance"))
    if ranked:
        facts["ranking"] = [row["take"] for row in ranked]
    for rank, row in enumerate(ranked, 1):
        console.result(f"{rank:>4}. take {row['take']:<4} {row['distance']:9.3f} m  {row['path']}")
    failures: dict[str, list[str]] = {}
    for row in (row for row in rows if "error" in row):
        failures.setdefault(row["error"], []).append(str(row["take"]))
    for reason, numbers in failures.items():
        console.error(f"take {first_few(numbers, _MOST_NAMED)}: {reason}")
    if failures:
        raise CommandError(f"{states.count('failed')} of {counted(len(rows), 'take')} failed")


def _variation(text: str) -> float:
    try:
        return Take(variation=float(text)).variation
    except ValueError:
        message = f"{text!r} is not a number from 0 to {MOST_VARIATION:g}"
        raise argparse.ArgumentTypeError(message) from None
