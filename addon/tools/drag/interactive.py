"""A drag in the window: wait for a press, follow the mouse, and show what it does."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from bpy.types import Scene

from ....solver.algebra.arrays import Floats
from ....solver.shots.posing.posing import UPDATE
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.evaluation import without_preview
from ...blender.scene_settings import baked_frames
from ...blender.time_slicing import in_time_slices
from ..background_bake import READING, Progress, compile_progress, cut_progress
from ..live.mode import is_live
from ..real_time import showing_run, steps_due
from .drag import DragReport, DragRun, begin_drag
from .keeping import with_children
from .picking import Ray, pick

_WAITING = Progress(0.0, "press on a body or a limb, and drag it")
_DRAGGING = Progress(0.0, "hold Shift to stay level. Enter to keep as it is", holds_scene=True)
_SETTLING = Progress(0.0, "coming to rest. Click to skip, Enter to keep as it is", holds_scene=True)
_MOST_AT_ONCE = 4
"""Updates between two redraws. A heavy scene is slowed, and still follows the mouse."""


@dataclass
class Mouse:
    """What the artist has done so far."""

    pressed: Ray | None = None
    now: Ray | None = None
    """None until it has moved since the press."""
    is_level: bool = False
    is_released: bool = False
    is_pressed_again: bool = False
    is_confirmed: bool = False


def drag_in_real_time(
    scene: Scene, mouse: Mouse, tone: float, *, settle: bool
) -> Generator[Progress, None, DragReport | None]:
    """Each step returns at once. Until the last, nothing is changed. None if nothing has moved."""
    if is_live(scene) and scene.frame_current > (first := baked_frames(scene).start):
        raise SceneError(f"Live shows a later moment than the one to pose. Go to frame {first}")
    yield from compile_progress()
    yield from cut_progress(scene)
    while mouse.pressed is None:
        if mouse.is_confirmed:
            return None
        yield _WAITING
    with without_preview():
        run = yield from in_time_slices(begin_drag(scene), READING)
        body, point = pick(run, mouse.pressed)
        while mouse.now is None:  # A mere click must not drop what waits in the air.
            if mouse.is_released or mouse.is_confirmed:
                return None
            yield _DRAGGING
        run.grab(body, point, tone)
        with showing_run(scene, run.builder) as show:
            shown = set[int]()

            def update() -> None:
                moved = with_children(run.builder, run.moved(recording := run.recording()))
                shown.update(obj.session_uid for obj in moved)
                show(recording, scene.frame_current, shown)

            yield from _follow(run, mouse, point, update)
            if settle and not mouse.is_confirmed:
                yield from _come_to_rest(run, mouse, update)
        report = run.keep()
    if report.warnings and not report.moved:
        raise SceneError(report.warnings[0])
    return report if report.moved else None


def _follow(
    run: DragRun, mouse: Mouse, target: Floats, update: Callable[[], None]
) -> Generator[Progress, None, None]:
    due = steps_due(1 / UPDATE)
    while not mouse.is_confirmed:
        assert mouse.now is not None
        target = mouse.now.on_plane(target, _normal(run, mouse.now, is_level=mouse.is_level))
        if mouse.is_released:  # It ends where the mouse did, however quick that was.
            run.pull_until_there(target)
            return
        if count := min(next(due), _MOST_AT_ONCE):
            for _ in range(count):
                run.pull(target)
            update()
        yield _DRAGGING


def _normal(run: DragRun, ray: Ray, *, is_level: bool) -> Floats:
    """Of the plane in which the target moves."""
    if (plane := run.builder.plane) is not None:
        return np.eye(3)[plane.depth]
    gravity = run.posing.world.gravity
    return (matrices.unit(gravity) if gravity.any() else np.eye(3)[2]) if is_level else ray.ahead


def _come_to_rest(
    run: DragRun, mouse: Mouse, update: Callable[[], None]
) -> Generator[Progress, None, None]:
    due, updates = steps_due(1 / UPDATE), run.let_go()
    while not mouse.is_confirmed:
        count = None if mouse.is_pressed_again else min(next(due), _MOST_AT_ONCE)
        if len(list(islice(updates, count))) != count:
            return
        if count:
            update()
        yield _SETTLING
