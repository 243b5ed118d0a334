"""`tumble bake`: from .blend files to baked ones, exported clips or shots."""

import argparse
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..solver.compiling.cores import cores
from . import arguments, file_access
from .bake_files import BakeJob, bake_many, bake_one
from .console import Console, counted
from .errors import CommandError, UsageError

SUMMARY = "simulate .blend files and write the keyframes to .blend files, or export them"
ENDINGS = (".blend", ".glb", ".gltf", ".fbx", ".usd", ".usda", ".usdc", ".usdz", ".abc")
EVENT_ENDINGS = (".json", ".csv")
_OUTPUTS = (*ENDINGS, ".tumble")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Simulate each file's active scene over its frame range, and write the result as "
        "keyframes. Scripts in the files are not run. One that fails does not stop the rest."
    )
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE.blend", help="the scenes to bake")
    add(
        "--out",
        metavar="PATH",
        help=f"the {_listed(ENDINGS)} file to write or replace, or a folder for many. A .tumble "
        "gets the shot, unsimulated (default: FILE_baked.blend, beside each input)",
    )
    add(
        "--format",
        type=str.lower,
        choices=[ending[1:] for ending in _OUTPUTS],
        help="what to write for each file, unless --out names a file (default: blend)",
    )
    add(
        "--content",
        type=str.lower,
        choices=("scene", "selected"),
        default="scene",
        help="what to export: selected is the figures and vehicles that are selected in the file, "
        "with every clip, for a game (default: scene)",
    )
    add(
        "--root-motion",
        action="store_true",
        help="put the selected figures' travel on their root bones, in glTF or FBX",
    )
    add("--frames", type=arguments.frame_range, metavar="A-B", help="bake these frames instead")
    add(
        "--events",
        metavar="PATH",
        help=f"also write impacts, trigger entries and breaks to a {_listed(EVENT_ENDINGS)} file; "
        "just json or csv writes one beside each output",
    )
    add("--recording", type=Path, metavar="FILE.npz", help="key this instead of simulating")
    add("--finalize", action="store_true", help="leave none of Tumble's settings in the output")
    add(
        "--report",
        action="store_true",
        help="also print the worst overlap and joint gap, and what broke or fell out of the world",
    )
    add("--resume", action="store_true", help="skip a file whose outputs are newer than it is")
    arguments.add_scale(parser, "files")
    parser.set_defaults(command=bake)


def bake(options: argparse.Namespace, console: Console) -> None:
    jobs = _jobs(options, console)
    rows: dict[BakeJob, dict[str, Any]] = {
        job: {"file": str(job.source), "out": str(job.target), "state": "missing"} for job in jobs
    }
    console.facts["files"] = list(rows.values())

    def note(job: BakeJob, state: str, facts: dict[str, Any]) -> None:
        rows[job] |= {**facts, "file": str(job.source), "out": str(job.target)}
        rows[job]["state"] = state
        for line in facts.get("lines", ()):
            console.result(line)

    for job in filter(_is_finished, jobs) if options.resume else ():
        note(job, "kept", {"lines": [f"Kept {job.target}"]})
    missing = [job for job in jobs if rows[job]["state"] == "missing"]
    if missing and not jobs[1:] and options.scheduler is None:
        try:
            note(jobs[0], "made", bake_one(jobs[0], console))
        except CommandError as error:
            note(jobs[0], "failed", {"error": str(error)})
            raise
    elif missing:
        with closing(
            bake_many(missing, options.jobs or cores(), options.scheduler, console)
        ) as baked:
            for job, said in baked:
                console.warning(*(_about(job.source, each) for each in said["warnings"]))
                console.error(*(_about(job.source, each) for each in said["errors"]))
                facts = said["files"][0] if said["ok"] else {"error": said["errors"][-1]}
                note(job, "made" if said["ok"] else "failed", facts)
    if failed := sum(row["state"] == "failed" for row in rows.values()):
        raise CommandError(f"{failed} of {counted(len(rows), 'file')} failed")


def _listed(words: tuple[str, ...]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}"


def _about(source: Path, message: str) -> str:
    return message if str(source) in message else f"{source}: {message}"


def _is_finished(job: BakeJob) -> bool:
    with suppress(OSError):
        inputs, outputs = (
            [path.stat().st_mtime_ns for path in paths if path]
            for paths in ((job.source, job.recording), (job.target, job.events))
        )
        return min(outputs) > max(inputs)
    return False


def _jobs(options: argparse.Namespace, console: Console) -> list[BakeJob]:
    files = arguments.matching(options.files)
    sources = list({os.path.realpath(each): each for each in files}.values())
    out = None if options.out is None else Path(options.out)
    if out is not None and out.suffix.lower() in _OUTPUTS:
        if sources[1:]:
            raise UsageError(f"many files need a folder for --out, not {out}")
        if options.format not in (None, out.suffix.lower()[1:]):
            raise UsageError(f"--out {out} is not of --format {options.format}")
        targets, out = {sources[0]: out}, None
    else:
        if out is not None and not _means_folder(options):
            raise UsageError(f"--out {options.out} must end in {_listed(_OUTPUTS)}, or be a folder")
        targets = _targets(sources, out, options.format or "blend", console)
    if options.recording and sources[1:]:
        raise UsageError("--recording belongs to one file")
    is_shot = any(each.suffix.lower() == ".tumble" for each in targets.values())
    if is_shot and (options.events or options.recording or options.finalize or options.report):
        raise UsageError("a shot is not simulated, so it has no events, report or keys")
    endings = {each.suffix.lower() for each in targets.values()}
    if options.content == "selected" and endings & {".blend", ".tumble"}:
        raise UsageError("--content selected is for an export: give --out or --format")
    if options.root_motion and (options.content == "scene" or endings - {".glb", ".gltf", ".fbx"}):
        raise UsageError("--root-motion needs --content selected, and glTF or FBX")
    shared = (
        *(options.recording, options.frames, options.finalize, options.report),
        *(options.content, options.root_motion),
    )
    jobs = [
        BakeJob(source, target, _events(options.events, target, len(targets)), *shared)
        for source, target in targets.items()
    ]
    if out is not None:
        file_access.make_folder(out)
    return jobs


def _means_folder(options: argparse.Namespace) -> bool:
    """A name with an unknown ending is more likely a slip."""
    text, path = options.out, Path(options.out)
    is_plain = not path.suffix or text.endswith(("/", os.sep)) or options.format is not None
    return bool(text) and (is_plain or path.is_dir())


def _targets(
    sources: list[Path], folder: Path | None, kind: str, console: Console
) -> dict[Path, Path]:
    tail = "_baked.blend" if kind == "blend" else f".{kind}"
    targets = {each: (folder or each.parent) / (each.stem + tail) for each in sources}
    makers: dict[str, Path] = {}
    for source, target in targets.items():
        # Some disks do not tell capitals from small letters.
        other = makers.setdefault(os.path.realpath(target).casefold(), source)
        if other != source:
            raise UsageError(f"{other} and {source} would both be written to {target}")
    for source in sources:
        maker = makers.get(os.path.realpath(source).casefold())
        if maker == source:
            raise CommandError(
                f"{targets[source]} is the input under another name: choose a file with --out"
            )
        if maker is not None:  # As when *.blend is baked a second time.
            console.warning(f"{source} is left out, since it is what {maker} is baked to")
            del targets[source]
    return targets


def _events(text: str | None, target: Path, count: int) -> Path | None:
    if text is None:
        return None
    if (ending := f".{text.lower()}") in EVENT_ENDINGS:
        return target.with_name(f"{target.stem}_events{ending}")
    if Path(text).suffix.lower() not in EVENT_ENDINGS:
        raise UsageError(f"--events {text} must end in {_listed(EVENT_ENDINGS)}")
    if count > 1:
        raise UsageError("with many files, give --events json or --events csv")
    return Path(text)
