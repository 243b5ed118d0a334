"""Bake one .blend, in this process."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import blend_file, blender, interrupts, output
from .console import Console, counted
from .errors import CommandError
from .hints import reading


@dataclass(frozen=True)
class Order:
    source: Path
    target: Path
    events: Path | None = None
    recording: Path | None = None
    frames: range | None = None
    finalize: bool = False
    report: bool = False

    def arguments(self) -> list[str]:
        """For `tumble bake`."""
        frames = self.frames and f"{self.frames[0]}:{self.frames[-1]}"
        values = {"out": self.target, "events": self.events, "recording": self.recording}
        words = [f"--{name}={each}" for name, each in {**values, "frames": frames}.items() if each]
        words += [f"--{name}" for name in ("finalize", "report") if getattr(self, name)]
        return [*words, "--", str(self.source)]


def bake_one(order: Order, console: Console) -> dict[str, Any]:
    """Returns the facts of the bake, among them the `lines` to print."""
    source = order.source
    with reading(source, ".blend"):
        compress = blend_file.is_compressed(source)
    for path in filter(None, (order.target, order.events)):
        output.check_writable(path)

    blender.require()
    import bpy

    from .. import addon
    from ..addon.basics.errors import SceneError
    from ..addon.capture.findings import ProblemsError

    addon.register()
    for warning in blend_file.load(source):
        console.warning(warning)
    scene: Any = bpy.context.scene
    if order.frames is not None:
        _set_frames(scene, order.frames)
    try:
        if order.target.suffix.lower() == ".tumble":
            return _save_shot(scene, order, console)
        return _bake(scene, order, console, compress=compress)
    except ProblemsError as error:
        *others, last = (each.message for each in error.problems if each.severity == "ERROR")
        for problem in error.problems:
            if problem.severity == "WARNING":
                console.warning(problem.message)
        for message in others:
            console.error(f"{source}: {message}")
        raise CommandError(f"{source}: {last}") from error
    except SceneError as error:
        raise CommandError(f"{source}: {error}") from error


def _set_frames(scene: Any, frames: range) -> None:
    """As the bake's own range, which leaves the range that is rendered as it is."""
    own = scene.tumble
    own.use_frame_range, own.frame_start, own.frame_end = True, frames[0], frames[-1]


def _save_shot(scene: Any, order: Order, console: Console) -> dict[str, Any]:
    from ..addon import api

    report = api.save_shot(scene, blend_file.absolute(order.target))
    for warning in report.warnings:
        console.warning(warning)
    line = f"Saved the shot of {_size(report)}: {order.target}"
    return {"bodies": report.bodies, "frames": report.frames, "lines": [line]}


def _bake(scene: Any, order: Order, console: Console, *, compress: bool) -> dict[str, Any]:
    from ..addon import api
    from ..addon.bake.report import report_lines
    from ..addon.basics.units import metres_per_unit

    def progress(done: int, total: int) -> None:
        interrupts.check()
        console.progress(done, total)

    if order.recording is None:
        report = api.bake(scene, progress=progress)
    else:
        report = api.bake_recording(scene, blend_file.absolute(order.recording))
    for warning in report.warnings:
        console.warning(warning)
    _write(scene, order, console, compress=compress)
    lines = [f"Baked {_size(report)} in {report.seconds:.1f} s: {order.target}"]
    lines += report_lines(report, metres_per_unit(scene)) if order.report else []
    counts = ("impacts", "entries", "breaks", "cracks", "fallen")
    return {
        **{name: getattr(report, name) for name in ("bodies", "frames", "keys")},
        **{name: len(getattr(report, name)) for name in counts},
        "seconds": round(report.seconds, 3),
        "lines": lines,
    }


def _size(report: Any) -> str:
    return f"{counted(report.bodies, 'body', 'bodies')} over {counted(report.frames, 'frame')}"


def _write(scene: Any, order: Order, console: Console, *, compress: bool) -> None:
    """Neither file is replaced until both are complete."""
    from ..addon import api

    with ExitStack() as files:
        try:
            if order.events:
                draft = files.enter_context(output.replacing(order.events))
                api.export_events(scene, blend_file.absolute(draft))
            if order.finalize:
                api.finalize(scene)
            if order.target.suffix.lower() == ".blend":
                draft = files.enter_context(output.replacing(order.target))
                blend_file.save(draft, compress=compress)
            else:  # An export makes its own draft, and needs to know the final name.
                files.enter_context(output.explained(order.target))
                for warning in api.export(scene, blend_file.absolute(order.target)).warnings:
                    console.warning(warning)
        except (RuntimeError, api.SceneError) as error:
            # These name the draft. `replacing` tells an OSError under the name that the user gave.
            raise OSError(blend_file.reason(error)) from error
