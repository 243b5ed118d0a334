"""Capture a scene as it is without its bake, and list its problems."""

from collections.abc import Container, Iterable
from contextlib import ExitStack

from bpy.types import Object, Scene

from ...solver import wait_until_compiled
from ..blender.errors import SceneError, scene_errors
from ..blender.steps import Steps, run_to_end, stepwise
from ..capture import survey
from ..capture.evaluation import evaluate_scene
from ..capture.findings import Culprits, Problem, ProblemsError, TooLargeError, remember
from ..capture.scene import capture_scene, physics_objects
from ..capture.selected_only import unselected_objects
from ..capture.shot_builder import ShotBuilder
from ..capture.shot_warnings import check_shot
from ..properties import migrations
from ..properties.access import is_simulated
from .artist_state import authored, ownership
from .artist_state.moves import keeping_moves

_MOST_CAPTURES = 12
"""Each finds one more error of the kinds that the survey does not know."""


@stepwise
def read_scene(scene: Scene) -> Steps[ShotBuilder]:
    """Capture the scene as the artist made it, and leave it as it is, baked or not."""
    if errors := _plain_errors(scene):
        raise ProblemsError(Culprits(scene).problems("ERROR", errors))
    yield
    return (yield from _captured(scene, ()))


def check(scene: Scene) -> list[Problem]:
    """Every error and then every warning that a bake would give. The scene is not changed."""
    return run_to_end(_examined(scene))[1]


@stepwise
def checked_scene(scene: Scene, without: Iterable[Object] = ()) -> Steps[ShotBuilder]:
    """`read_scene`, with all the check's warnings, or all its errors."""
    builder, problems = yield from _examined(scene, without)
    if builder is None:
        raise ProblemsError(problems)
    return builder


def _plain_errors(scene: Scene) -> list[str]:
    errors = survey.setting_errors(scene)
    if not any(map(is_simulated, physics_objects(scene))):
        errors.append(
            f'Nothing in the scene "{scene.name}" can move. Make an object active or add a ragdoll'
        )
    return errors


def _captured(scene: Scene, without: Container[Object]) -> Steps[ShotBuilder]:
    alone = unselected_objects(scene)
    with (
        scene_errors(),
        keeping_moves(scene, [obj for obj in ownership.baked_objects(scene) if obj in alone]),
        ExitStack() as stack,
    ):
        restorer = yield from authored.show_authored(stack, scene, alone)
        with evaluate_scene(scene, ()) as depsgraph:
            builder = yield from capture_scene(scene, depsgraph, without, alone)
        yield
    yield
    builder.warnings += restorer.kept.warnings
    return builder


def _examined(
    scene: Scene, without: Iterable[Object] = ()
) -> Steps[tuple[ShotBuilder | None, list[Problem]]]:
    """After an error the scene is read again without its object, to find the rest."""
    wait_until_compiled()  # Uncompiled, finding a large scene's overlaps would take longer.
    culprits, errors, builder = Culprits(scene), _plain_errors(scene), None
    surveyed, left_out = False, None
    for _ in range(_MOST_CAPTURES):
        if errors and not surveyed:
            errors, surveyed = _with_survey(scene, errors), True
        blamed = list(map(culprits.of, errors))
        named = {obj for obj in blamed if obj is not None}
        if named == left_out or None in blamed:  # No reading gets past the scene's own fault.
            break
        left_out = named
        yield
        try:
            faulty = survey.with_dependants(scene, named) if named else set()
            builder = yield from _captured(scene, faulty.union(without))
            with scene_errors():
                builder.warnings += yield from check_shot(builder, scene)
            break
        except TooLargeError as error:
            errors.append(str(error))
            break
        except SceneError as error:
            if culprits.of(str(error)) not in named:
                errors.append(str(error))
    warnings = culprits.problems(
        "WARNING", builder.warnings if builder else _version_warnings(scene)
    )
    problems = culprits.problems("ERROR", errors) + warnings
    remember(scene, problems)
    if errors or builder is None:
        return None, problems
    builder.warnings = [each.message for each in warnings]
    return builder, problems


def _version_warnings(scene: Scene) -> list[str]:
    """What only a newer Tumble knows may be the very cause of the errors."""
    return [migrations.NEWER_WARNING] if migrations.upgrade_saved([scene, *scene.objects]) else []


def _with_survey(scene: Scene, errors: list[str]) -> list[str]:
    try:
        with authored.authored_state(scene), evaluate_scene(scene, ()):
            found = list(survey.staged_errors(scene))
    except SceneError as error:
        return [*errors, str(error)]
    return list(dict.fromkeys([*errors, *found]))
