"""Bake one .blend in this process, or many in a process each, so that a crash stops no other."""

import json
import os
import subprocess
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..solver import wait_until_compiled
from ..solver.compiling.cores import share_of_threads
from . import blender, file_access, pools
from .console import Console, shot_size
from .errors import CommandError
from .file_access import reading

_children: set[subprocess.Popen[bytes]] = set()


@dataclass(frozen=True)
class BakeJob:
    source: Path
    target: Path
    events: Path | None = None
    recording: Path | None = None
    frames: range | None = None
    finalize: bool = False
    report: bool = False
    content: str = "scene"
    root_motion: bool = False

    def arguments(self, folder: Path) -> list[str]:
        """For `tumble bake`, with the paths taken from that folder."""
        frames = self.frames and f"{self.frames[0]}:{self.frames[-1]}"
        paths = {"out": self.target, "events": self.events, "recording": self.recording}
        words = [f"--{name}={folder / path}" for name, path in paths.items() if path]
        words += [f"--frames={frames}"] if frames else []
        words += [f"--{name}" for name in ("finalize", "report") if getattr(self, name)]
        words += [f"--content={self.content}", *["--root-motion"] * self.root_motion]
        return [*words, "--", str(folder / self.source)]


def bake_one(job: BakeJob, console: Console) -> dict[str, Any]:
    """Returns the facts of the bake, among them the `lines` to print."""
    source = job.source
    with reading(source, ".blend"):
        compress = blender.is_compressed(source)
    for path in filter(None, (job.target, job.events)):
        file_access.check_writable(path)

    blender.require()
    import bpy

    from .. import addon
    from ..addon.blender.errors import ProblemsError, SceneError

    addon.register()
    console.warning(*blender.load(source))
    scene: Any = bpy.context.scene
    if frames := job.frames:  # The bake's own range leaves the rendered range as it is.
        own = scene.tumble
        own.use_frame_range, own.frame_start, own.frame_end = True, frames[0], frames[-1]
    try:
        if job.target.suffix.lower() == ".tumble":
            return _save_shot(scene, job, console)
        return _bake(scene, job, console, compress=compress)
    except ProblemsError as error:
        *others, last = (each.message for each in error.problems if each.severity == "ERROR")
        console.warning(*(each.message for each in error.problems if each.severity == "WARNING"))
        console.error(*(f"{source}: {message}" for message in others))
        raise CommandError(f"{source}: {last}") from error
    except SceneError as error:
        raise CommandError(f"{source}: {error}") from error


def _save_shot(scene: Any, job: BakeJob, console: Console) -> dict[str, Any]:
    from ..addon import api

    report = api.save_shot(scene, blender.absolute(job.target))
    console.warning(*report.warnings)
    line = f"Saved the shot of {shot_size(report.bodies, report.frames)}: {job.target}"
    return {"bodies": report.bodies, "frames": report.frames, "lines": [line]}


def _bake(scene: Any, job: BakeJob, console: Console, *, compress: bool) -> dict[str, Any]:
    from ..addon import api
    from ..addon.bake.report import report_lines
    from ..addon.blender.scene_settings import metres_per_unit
    from ..addon.export.games.figures import selected_figures

    if job.content == "selected":
        selected_figures(scene)  # If there are none, say so before the wait.
    if job.recording is None:
        report = api.bake(scene, progress=console.progress)
    else:
        report = api.bake_recording(scene, blender.absolute(job.recording))
    console.warning(*report.warnings)
    _write(scene, job, console, compress=compress)
    lines = [
        f"Baked {shot_size(report.bodies, report.frames)} in {report.seconds:.1f} s: {job.target}"
    ]
    lines += report_lines(report, metres_per_unit(scene)) if job.report else []
    counts = ("impacts", "entries", "breaks", "cracks", "fallen")
    return {
        **{name: getattr(report, name) for name in ("bodies", "frames", "keys")},
        **{name: len(getattr(report, name)) for name in counts},
        "seconds": round(report.seconds, 3),
        "lines": lines,
    }


def _write(scene: Any, job: BakeJob, console: Console, *, compress: bool) -> None:
    """Neither file is replaced until both are complete."""
    from ..addon import api

    with ExitStack() as files:
        try:
            if job.events:
                temporary = files.enter_context(file_access.replacing(job.events))
                api.export_events(scene, blender.absolute(temporary))
            # A game's file is the same either way, and Finalize forgets what a vehicle is.
            if job.finalize and job.content == "scene":
                api.finalize(scene)
            if job.target.suffix.lower() == ".blend":
                temporary = files.enter_context(file_access.replacing(job.target))
                blender.save(temporary, compress=compress)
            else:  # An export makes its own temporary file, and needs to know the final name.
                files.enter_context(file_access.write_errors(job.target))
                report = api.export(
                    scene,
                    blender.absolute(job.target),
                    content=job.content.upper(),
                    use_root_motion=job.root_motion,
                )
                console.warning(*report.warnings)
        except (RuntimeError, api.SceneError) as error:
            # These name the temporary file. An OSError is told under the name that the user gave.
            raise OSError(blender.reason(error)) from error


def bake_many(
    jobs: list[BakeJob], at_once: int, scheduler: str | None, console: Console
) -> Generator[tuple[BakeJob, dict[str, Any]]]:
    """Each job as it ends, with what `tumble bake --json` said of it."""
    if scheduler is None:
        wait_until_compiled()  # Here, where the user is told of it, and only once.
        opened, folder, sharers = _threads(at_once), Path(), min(at_once, len(jobs))
    else:  # Its workers have another current folder.
        opened, folder, sharers = pools.cluster(scheduler, console), Path.cwd(), 1
    with opened as pool:
        tasks = {
            job: partial(pool.executor.submit, _bake_in_process, job.arguments(folder), sharers)
            for job in jobs
        }
        for job, said, failure in pools.outcomes(tasks, console, "files"):
            yield job, said or {"ok": False, "warnings": [], "errors": [failure]}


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


def _bake_in_process(arguments: list[str], sharers: int) -> dict[str, Any]:
    """`sharers` is how many such processes share the cores."""
    # -P keeps the current folder, which may hold anybody's scripts, off the search path.
    command = [sys.executable, "-P", "-m", __package__, "bake", "--json", *arguments]
    pipe, environment = subprocess.PIPE, os.environ | share_of_threads(sharers)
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
