"""A scene's shot to a file, and a recording from a file back onto the scene."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from bpy.types import Scene

from .... import solver
from ....solver import Recording, Shot, Take
from ....solver.shots.files.provenance import changed_bodies
from ....solver.shots.files.recording_file import RecordingFile
from ...bake import pipeline
from ...bake.report import BakeReport
from ...bake.scene_check import checked_scene
from ...blender.errors import SceneError, scene_errors
from ...blender.evaluation import without_preview
from ...blender.file_paths import absolute_path
from ...capture.takes import choose_take, chosen_take, with_take

FilePath = str | os.PathLike[str]
SHOT_ENDING = ".tumble"


@dataclass(frozen=True)
class ShotReport:
    path: Path
    bodies: int
    """How many are simulated."""
    frames: int
    warnings: list[str]


def required_path(filepath: FilePath) -> Path:
    if not os.fspath(filepath):
        raise SceneError("No file is named. Choose one")
    return absolute_path(filepath).absolute()


def save_shot(scene: Scene, filepath: FilePath) -> ShotReport:
    """Write all that a bake would simulate, as take 1. The name gets .tumble if it lacks that."""
    path = required_path(filepath)
    if path.suffix.lower() != SHOT_ENDING:
        if path.is_dir():
            raise SceneError(f'"{path}" is a folder. Name a file in it')
        path = path.with_name(path.name + SHOT_ENDING)
    with without_preview(), scene_errors():
        builder = checked_scene(scene)
        solver.save_shot(builder.shot, path)
    if not (take := chosen_take(scene)).is_unchanged:
        builder.warn(
            None,
            f'The scene "{scene.name}" plays take {take.number}, and a shot is always take 1. Run '
            f"it with --take {take.number} --seed {take.seed} --variation {take.variation:g}",
        )
    return ShotReport(path, builder.simulated_count, len(builder.samples.frames), builder.warnings)


def bake_recording(scene: Scene, filepath: FilePath, *, force: bool = False) -> BakeReport:
    """Key a recording of the scene's shot, whose take becomes the scene's.

    If the scene has changed since, nothing is done, unless `force` is set and the recording still
    has the same bodies and frames.
    """
    began, path = time.perf_counter(), required_path(filepath)
    with without_preview():
        with scene_errors():
            saved = solver.read_recording(path)
        builder = checked_scene(scene)
        builder.warn(None, *check_recording(scene, builder.shot, saved, path, force=force))
        take, before = saved.origin.take if saved.origin else Take(), chosen_take(scene)
        with_take(builder, take)
        choose_take(scene, take)
        try:
            return pipeline.finish(scene, builder, saved.recording, time.perf_counter() - began)
        except SceneError:
            choose_take(scene, before)
            raise


def check_recording(
    scene: Scene, shot: Shot, saved: RecordingFile, path: Path, *, force: bool = False
) -> list[str]:
    """Returns the warnings."""
    warnings = []
    if not force:
        if (origin := saved.origin) is None:
            raise SceneError(
                f'"{path.name}" was saved without its shot, so it may be of another scene. '
                "Turn on Ignore Changes to bake it anyway"
            )
        change = origin.change(saved.recording.names, shot)
        if change and origin.is_of_other_edition:
            change = origin.lasting_change(saved.recording, shot)
            warnings.append(
                f'"{path.name}" is from another version of Tumble, so only its bodies, their '
                "starting poses and its frames were compared with the scene"
            )
        if change:
            raise SceneError(
                f'"{path.name}" does not match the scene "{scene.name}": {change} since its shot '
                "was saved. Undo that, or save the shot and run it again"
            )
    if misfit := _mismatch(saved.recording, shot):
        raise SceneError(f'"{path.name}" does not fit the scene "{scene.name}": {misfit}')
    return warnings


def _mismatch(recording: Recording, shot: Shot) -> str | None:
    if change := changed_bodies(recording.names, [each.name for each in shot.bodies]):
        return change
    if recording.frame_count != shot.frame_count:
        return f"it has {recording.frame_count} frames, not {shot.frame_count}"
    wheels = [wheel.body for vehicle in shot.vehicles for wheel in vehicle.wheels]
    if recording.wheels["body"][:1].ravel().tolist() != wheels:
        return "it has other wheels"
    if recording.characters.shape[1] != len(shot.characters):
        return "it has other characters"
    joints = np.append(recording.breaks["joint"], recording.faults["joint"])
    if ((joints < -1) | (joints >= len(shot.joints))).any():
        return "it has other joints"
    return None
