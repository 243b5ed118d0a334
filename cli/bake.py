"""`tumble bake`: from a .blend to a baked .blend or an exported clip."""

from __future__ import annotations

import argparse
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from . import blend_file, blender, interrupts, output
from .console import Console
from .errors import CommandError

SUMMARY = "simulate a .blend and write the keyframes to a .blend, or export them"
ENDINGS = (".blend", ".glb", ".gltf", ".fbx", ".usd", ".usda", ".usdc", ".usdz", ".abc")
EVENT_ENDINGS = (".json", ".csv")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Simulate the file's active scene over its frame range, and write the result as "
        "keyframes. Scripts in the file are not run."
    )
    parser.add_argument("file", type=Path, metavar="FILE.blend", help="the scene to bake")
    parser.add_argument(
        "--out",
        type=partial(_path_ending_in, ENDINGS),
        metavar="PATH",
        help=f"the {_listed(ENDINGS)} file to write or replace "
        "(default: FILE_baked.blend, beside the input)",
    )
    parser.add_argument(
        "--events",
        type=partial(_path_ending_in, EVENT_ENDINGS),
        metavar="PATH",
        help=f"also write impacts, trigger entries and breaks to a {_listed(EVENT_ENDINGS)} file",
    )
    parser.add_argument(
        "--finalize", action="store_true", help="leave none of Tumble's settings in the output"
    )
    parser.add_argument(
        "--report",
        action="store_true",
        help="also print the worst overlap and joint gap, and what broke or fell out of the world",
    )
    parser.set_defaults(command=bake)


def bake(options: argparse.Namespace, console: Console) -> None:
    source: Path = options.file
    compress = blend_file.is_compressed(source)
    target: Path = options.out or _default_output(source)
    for path in filter(None, (target, options.events)):
        output.check_writable(path)

    blender.require()
    import bpy

    from .. import addon
    from ..addon import api
    from ..addon.bake.report import report_lines
    from ..addon.basics.units import metres_per_unit
    from ..addon.capture.findings import ProblemsError

    def progress(done: int, total: int) -> None:
        interrupts.check()
        console.progress(done, total)

    addon.register()
    for warning in blend_file.load(source):
        console.warning(warning)
    scene: Any = bpy.context.scene
    try:
        report = api.bake(scene, progress=progress)
    except ProblemsError as error:
        *others, last = (each.message for each in error.problems if each.severity == "ERROR")
        for problem in error.problems:
            if problem.severity == "WARNING":
                console.warning(problem.message)
        for message in others:
            console.error(f"{source}: {message}")
        raise CommandError(f"{source}: {last}") from error
    except api.SceneError as error:
        raise CommandError(f"{source}: {error}") from error
    for warning in report.warnings:
        console.warning(warning)

    _write(scene, target, options, console, compress=compress)
    console.result(
        f"Baked {_count(report.bodies, 'body', 'bodies')} over "
        f"{_count(report.frames, 'frame', 'frames')} in {report.seconds:.1f} s: {target}"
    )
    for line in report_lines(report, metres_per_unit(scene)) if options.report else ():
        console.result(line)


def _write(
    scene: Any, target: Path, options: argparse.Namespace, console: Console, *, compress: bool
) -> None:
    """Neither file is replaced until both are complete."""
    from ..addon import api

    with ExitStack() as files:
        try:
            if options.events:
                draft = files.enter_context(output.replacing(options.events))
                api.export_events(scene, blend_file.absolute(draft))
            draft = files.enter_context(output.replacing(target))
            if options.finalize:
                api.finalize(scene)
            if draft.suffix == ".blend":
                blend_file.save(draft, compress=compress)
            else:
                for warning in api.export(scene, blend_file.absolute(draft)).warnings:
                    console.warning(warning)
        except (RuntimeError, api.SceneError) as error:
            # These name the draft. `replacing` tells an OSError under the name that the user gave.
            raise OSError(blend_file.reason(error)) from error


def _path_ending_in(endings: tuple[str, ...], text: str) -> Path:
    path = Path(text)
    if path.suffix.lower() not in endings:
        raise argparse.ArgumentTypeError(f"{text} must end in {_listed(endings)}")
    return path


def _listed(endings: tuple[str, ...]) -> str:
    return f"{', '.join(endings[:-1])} or {endings[-1]}"


def _default_output(source: Path) -> Path:
    target = source.with_name(f"{source.stem}_baked.blend")
    if source.resolve() == target.resolve():
        raise CommandError(f"{target} is the input under another name: choose a file with --out")
    return target


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"
