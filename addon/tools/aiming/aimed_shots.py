"""Take the throws of a shot that was aimed outside Blender."""

from contextlib import ExitStack
from dataclasses import dataclass

from bpy.types import Scene

from ....solver import Shot, Throw, load_shot, with_throws
from ....solver.shots.aiming.throws import in_plain_order, throws_of
from ....solver.shots.files.provenance import Provenance, changed_bodies
from ...bake.scene_check import checked_scene
from ...blender.errors import SceneError, scene_errors
from ...blender.evaluation import without_preview
from ...capture.takes import chosen_take
from ...properties.access import tumble_of
from ..takes.shot_files import FilePath, required_path
from .storing import AimedSetting, changes_of, store


@dataclass(frozen=True)
class LoadedAim:
    settings: list[AimedSetting]
    """Those that have changed."""
    warnings: list[str]


def load_aim(scene: Scene, filepath: FilePath) -> LoadedAim:
    """Store the throws of a shot that `tumble aim` made from this scene's. If the scene would then
    not give that very shot, nothing is changed."""
    path, warnings = required_path(filepath), []
    with without_preview(), scene_errors(), ExitStack() as undo:
        aimed, builder = load_shot(path), checked_scene(scene)
        names = [each.name for each in aimed.bodies]
        change = changed_bodies(names, [each.name for each in builder.shot.bodies])
        throws = [] if change else _other_throws(builder.shot, aimed)
        origin = Provenance.of(in_plain_order(aimed))
        change = change or origin.change(names, in_plain_order(with_throws(builder.shot, throws)))
        if change:
            raise SceneError(
                f'"{path.name}" does not match the scene "{scene.name}": {change} since its shot '
                "was saved. Undo that, or save the shot and aim it again"
            )
        changes = changes_of(builder, throws)
        store(undo, changes, builder.samples.frames.start)
        if lost := _other_throws(checked_scene(scene).shot, aimed):
            metres = builder.samples.metres
            advice = f"with --unit-scale {metres:.7g}" if metres != 1 else "in Blender"
            raise SceneError(
                f'The scene "{scene.name}" cannot give "{names[lost[0].body]}" the very throw that '
                f'it has in "{path.name}". Aim it again {advice}'
            )
        undo.pop_all()
    if not (take := chosen_take(scene)).is_unchanged:
        tumble_of(scene).takes.number = 1
        warnings.append(
            f"The scene played take {take.number}, and now plays take 1, as a shot does"
        )
    return LoadedAim([setting for _, setting in changes], warnings)


def _other_throws(shot: Shot, aimed: Shot) -> list[Throw]:
    """Those of the aimed shot that this one lacks, but for cargo's, which its vehicle brings."""
    found: list[Throw] = []
    for bodies in ([each.chassis for each in shot.vehicles], range(len(shot.bodies))):
        own = throws_of(with_throws(shot, found), bodies)
        known, settings = set(own), {(each.body, each.setting, each.frame) for each in own}
        found += [
            each
            for each in throws_of(aimed, bodies)
            if each not in known and (each.body, each.setting, each.frame) in settings
        ]
    return found
