"""Capture a scene as it is without its bake, and list its problems."""

from collections.abc import Container, Iterable
from contextlib import ExitStack, suppress

from bpy.types import Object, Scene

from ...solver import wait_until_compiled
from ..blender.errors import Problem, ProblemLog, ProblemsError, scene_errors
from ..blender.scene_settings import range_of
from ..blender.temporary_changes import set_temporarily
from ..blender.time_map import TimeMap
from ..blender.time_slicing import Steps, stepwise
from ..capture.evaluation import evaluate_scene
from ..capture.locks import locked_objects
from ..capture.problems import check_settings
from ..capture.scene import capture_scene
from ..capture.selected_only import unselected_objects
from ..capture.shot_builder import ShotBuilder
from ..capture.shot_warnings import check_shot
from ..capture.vehicles.plans import note_plans
from .artist_state import authored, ownership, retimed
from .artist_state.moves import keeping_moves

_last: dict[int, list[Problem]] = {}
"""By the scene's `session_uid`. Kept out of the file, which a check must not change."""


@stepwise
def read_scene(
    scene: Scene, alone: frozenset[Object] | None = None, times: TimeMap | None = None
) -> Steps[ShotBuilder]:
    """Capture the scene as the artist made it, and leave it as it is, baked or not.

    What is locked or not selected plays its bake, unless others are named to be left `alone`.
    With `times` it is read as so retimed.
    """
    problems = ProblemLog()
    with problems.collecting():
        builder = yield from _capture(scene, problems, (), alone, times)
    problems.raise_errors()
    return builder


@stepwise
def checked_scene(
    scene: Scene, without: Iterable[Object] = (), alone: frozenset[Object] | None = None
) -> Steps[ShotBuilder]:
    """`read_scene`, with the problems that only show once the solver has set the shot up."""
    wait_until_compiled()  # Uncompiled, finding a large scene's overlaps would take longer.
    problems = ProblemLog()
    with problems.collecting():
        builder = yield from _capture(scene, problems, set(without), alone)
        yield from check_shot(builder, scene)
    _last[scene.session_uid] = problems.sorted()
    problems.raise_errors()
    note_plans(scene, builder)
    return builder


def check(scene: Scene) -> list[Problem]:
    """Every error and then every warning that a bake would give. The scene is not changed."""
    with suppress(ProblemsError):
        checked_scene(scene)
    return _last[scene.session_uid].copy()


def last_problems(scene: Scene) -> list[Problem] | None:
    """None if the scene has not been checked since it was opened."""
    return _last.get(scene.session_uid)


def _capture(
    scene: Scene,
    problems: ProblemLog,
    without: Container[Object],
    alone: frozenset[Object] | None,
    times: TimeMap | None = None,
) -> Steps[ShotBuilder]:
    check_settings(scene, problems)
    alone = unselected_objects(scene) | locked_objects(scene) if alone is None else alone
    yield
    with (
        scene_errors(),
        keeping_moves(scene, [obj for obj in ownership.baked_objects(scene) if obj in alone]),
        ExitStack() as stack,
    ):
        restorer = yield from authored.show_authored(stack, scene, alone)
        if times is not None:
            yield from retimed.play_copies(stack, scene, times)
            set_temporarily(stack, range_of(scene), "frame_end", times.frames[-1])
        with evaluate_scene(scene, ()) as depsgraph:
            builder = yield from capture_scene(
                scene, depsgraph, problems, without, alone, times=times
            )
        yield
    yield
    for (obj, _), message in restorer.backup.messages.items():
        problems.warn(obj, message)
    return builder
