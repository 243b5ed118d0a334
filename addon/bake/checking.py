"""Read a scene, and list all that is wrong with it."""

from collections.abc import Container, Iterable
from contextlib import ExitStack

from bpy.types import Object, Scene

from ...solver import wait_until_compiled
from ..basics.errors import SceneError, scene_errors
from ..basics.steps import Steps, finished, stepwise
from ..capture import survey
from ..capture.draft import Draft
from ..capture.findings import Culprits, Problem, ProblemsError, TooLargeError, remember
from ..capture.outlook import outlook
from ..capture.scene import capture, players
from ..capture.selection import left_alone
from ..capture.stage import staged
from ..properties import versions
from ..properties.access import is_simulated
from . import stash
from .moves import keeping_moves

_MOST_CAPTURES = 12
"""Each finds one more error of the kinds that the survey does not know."""


@stepwise
def read_scene(scene: Scene) -> Steps[Draft]:
    """Capture the scene as the artist made it, and leave it as it is, baked or not."""
    if errors := _plain_errors(scene):
        raise ProblemsError(Culprits(scene).problems("ERROR", errors))
    yield
    return (yield from _captured(scene, ()))


def check(scene: Scene) -> list[Problem]:
    """Every error and then every warning that a bake would give. The scene is not changed."""
    return finished(_examined(scene))[1]


@stepwise
def checked_scene(scene: Scene, without: Iterable[Object] = ()) -> Steps[Draft]:
    """`read_scene`, with all the check's warnings, or all its errors."""
    draft, problems = yield from _examined(scene, without)
    if draft is None:
        raise ProblemsError(problems)
    return draft


def _plain_errors(scene: Scene) -> list[str]:
    errors = survey.setting_errors(scene)
    if not any(map(is_simulated, players(scene))):
        errors.append(
            f'Nothing in the scene "{scene.name}" can move. Make an object active or add a ragdoll'
        )
    return errors


def _captured(scene: Scene, without: Container[Object]) -> Steps[Draft]:
    alone = left_alone(scene)
    with (
        scene_errors(),
        keeping_moves(scene, [obj for obj in stash.baked_objects(scene) if obj in alone]),
        ExitStack() as stack,
    ):
        restorer = yield from stash.show_authored(stack, scene, alone)
        with staged(scene, ()) as depsgraph:
            draft = yield from capture(scene, depsgraph, without, alone)
        yield
    yield
    draft.warnings += restorer.kept.warnings
    return draft


def _examined(
    scene: Scene, without: Iterable[Object] = ()
) -> Steps[tuple[Draft | None, list[Problem]]]:
    """After an error the scene is read again without its object, to find the rest."""
    wait_until_compiled()  # Uncompiled, finding a large scene's overlaps would take longer.
    culprits, errors, draft = Culprits(scene), _plain_errors(scene), None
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
            draft = yield from _captured(scene, faulty.union(without))
            with scene_errors():
                draft.warnings += yield from outlook(draft, scene)
            break
        except TooLargeError as error:
            errors.append(str(error))
            break
        except SceneError as error:
            if culprits.of(str(error)) not in named:
                errors.append(str(error))
    warnings = culprits.problems("WARNING", draft.warnings if draft else _version_warnings(scene))
    problems = culprits.problems("ERROR", errors) + warnings
    remember(scene, problems)
    if errors or draft is None:
        return None, problems
    draft.warnings = [each.message for each in warnings]
    return draft, problems


def _version_warnings(scene: Scene) -> list[str]:
    """What only a newer Tumble knows may be the very cause of the errors."""
    return [versions.NEWER_WARNING] if versions.upgrade_saved([scene, *scene.objects]) else []


def _with_survey(scene: Scene, errors: list[str]) -> list[str]:
    try:
        with stash.authored(scene), staged(scene, ()):
            found = list(survey.staged_errors(scene))
    except SceneError as error:
        return [*errors, str(error)]
    return list(dict.fromkeys([*errors, *found]))
