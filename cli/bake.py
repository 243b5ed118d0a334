"""`tumble bake`: from a .blend to a baked .blend or a GLB."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from . import blend_file, blender, interrupts, output
from .console import Console
from .errors import CommandError

SUMMARY = "simulate a .blend and write the keyframes to a .blend or a .glb"
ENDINGS = (".blend", ".glb")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Simulate the file's active scene over its frame range, and write the result as "
        "keyframes. Scripts in the file are not run."
    )
    parser.add_argument("file", type=Path, metavar="FILE.blend", help="the scene to bake")
    parser.add_argument(
        "--out",
        type=_output_path,
        metavar="PATH",
        help=f"the {' or '.join(ENDINGS)} file to write or replace "
        "(default: FILE_baked.blend, beside the input)",
    )
    parser.set_defaults(command=bake)


def bake(options: argparse.Namespace, console: Console) -> None:
    source: Path = options.file
    compress = blend_file.is_compressed(source)
    target: Path = options.out or _default_output(source)
    output.check_writable(target)

    blender.require()
    import bpy

    from .. import addon
    from ..addon import api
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

    with output.replacing(target) as draft:
        try:
            if draft.suffix == ".blend":
                blend_file.save(draft, compress=compress)
            else:
                api.export(scene, blend_file.absolute(draft))
        except (RuntimeError, api.SceneError) as error:
            # These name the draft. `replacing` tells an OSError under the name that the user gave.
            raise OSError(blend_file.reason(error)) from error
    console.result(
        f"Baked {_count(report.bodies, 'body', 'bodies')} over "
        f"{_count(report.frames, 'frame', 'frames')} in {report.seconds:.1f} s: {target}"
    )


def _output_path(text: str) -> Path:
    path = Path(text)
    if path.suffix.lower() not in ENDINGS:
        raise argparse.ArgumentTypeError(f"{text} must end in {' or '.join(ENDINGS)}")
    return path


def _default_output(source: Path) -> Path:
    target = source.with_name(f"{source.stem}_baked.blend")
    if source.resolve() == target.resolve():
        raise CommandError(f"{target} is the input under another name: choose a file with --out")
    return target


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"
