"""Bake one .blend in this process, or many in a process each, so that a crash stops no other."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..solver import wait_until_compiled
from ..solver.compiling.cores import cores, share_of_threads
from . import blender, file_access, interrupts, pools
from .console import Console, counted
from .errors import CommandError
from .file_access import reading


@dataclass(frozen=True)
class BakeJob:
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


def bake_one(order: BakeJob, console: Console) -> dict[str, Any]:
    """Returns the facts of the bake, among them the `lines` to print."""
    source = order.source
    with reading(source, ".blend"):
        compress = blender.is_compressed(source)
    for path in filter(None, (order.target, order.events)):
        file_access.check_writable(path)

    blender.require()
    import bpy

    from .. import addon
    from ..addon.blender.errors import SceneError
    from ..addon.capture.findings import ProblemsError

    addon.register()
    for warning in blender.load(source):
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


def _save_shot(scene: Any, order: BakeJob, console: Console) -> dict[str, Any]:
    from ..addon import api

    report = api.save_shot(scene, blender.absolute(order.target))
    for warning in report.warnings:
        console.warning(warning)
    line = f"Saved the shot of {_size(report)}: {order.target}"
    return {"bodies": report.bodies, "frames": report.frames, "lines": [line]}


def _bake(scene: Any, order: BakeJob, console: Console, *, compress: bool) -> dict[str, Any]:
    from ..addon import api
    from ..addon.bake.report import report_lines
    from ..addon.blender.scene_settings import metres_per_unit

    def progress(done: int, total: int) -> None:
        interrupts.check()
        console.progress(done, total)

    if order.recording is None:
        report = api.bake(scene, progress=progress)
    else:
        report = api.bake_recording(scene, blender.absolute(order.recording))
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


def _write(scene: Any, order: BakeJob, console: Console, *, compress: bool) -> None:
    """Neither file is replaced until both are complete."""
    from ..addon import api

    with ExitStack() as files:
        try:
            if order.events:
                builder = files.enter_context(file_access.replacing(order.events))
                api.export_events(scene, blender.absolute(builder))
            if order.finalize:
                api.finalize(scene)
            if order.target.suffix.lower() == ".blend":
                builder = files.enter_context(file_access.replacing(order.target))
                blender.save(builder, compress=compress)
            else:  # An export makes its own draft, and needs to know the final name.
                files.enter_context(file_access.write_errors(order.target))
                for warning in api.export(scene, blender.absolute(order.target)).warnings:
                    console.warning(warning)
        except (RuntimeError, api.SceneError) as error:
            # These name the draft. `replacing` tells an OSError under the name that the user gave.
            raise OSError(blender.reason(error)) from error


_children: set[subprocess.Popen[bytes]] = set()


def bake_many(
    orders: list[BakeJob], jobs: int | None, scheduler: str | None, console: Console
) -> Generator[tuple[BakeJob, dict[str, Any]]]:
    """Each order as it ends, with what `tumble bake --json` said of it."""
    if scheduler is None:
        wait_until_compiled()  # Here, where the user is told of it, and only once.
    with (
        _threads(jobs or cores()) if scheduler is None else pools.cluster(scheduler, console)
    ) as crew:
        tasks = {
            order: partial(
                crew.executor.submit,
                bake_in_process,
                (order if scheduler is None else _with_absolute_paths(order)).arguments(),
                min(jobs or cores(), len(orders)) if scheduler is None else 1,
            )
            for order in orders
        }
        for order, said, failure in pools.outcomes(tasks, console, "files"):
            yield order, said or {"ok": False, "warnings": [], "errors": [failure]}


def _with_absolute_paths(order: BakeJob) -> BakeJob:
    """A worker has another current folder."""
    paths: Any = {
        name: each.absolute() for name, each in vars(order).items() if isinstance(each, Path)
    }
    return replace(order, **paths)


@contextmanager
def _threads(count: int) -> Iterator[pools.Pool]:
    pool = ThreadPoolExecutor(count)
    try:
        yield pools.Pool(pool)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for child in list(_children):
            child.terminate()
        pool.shutdown()


def bake_in_process(arguments: list[str], runs: int = 1) -> dict[str, Any]:
    """`runs` is how many such share the cores."""
    # -P keeps the current folder, which may hold anybody's scripts, off the search path.
    command = [sys.executable, "-P", "-m", __package__, "bake", "--json", *arguments]
    pipe, environment = subprocess.PIPE, os.environ | share_of_threads(runs)
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, env=environment
    ) as child:
        _children.add(child)
        try:
            out, err = child.communicate()
        finally:
            _children.discard(child)
    try:
        return json.loads(out.splitlines()[-1])
    except (IndexError, ValueError):
        last_words = "".join(f": {each}" for each in err.decode(errors="replace").splitlines()[-1:])
        raise RuntimeError(f"Blender crashed with status {child.returncode}{last_words}") from None
