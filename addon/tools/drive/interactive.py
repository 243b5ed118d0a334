"""A drive in the window: wait for a key, keep up with the clock, and show it."""

from collections.abc import Callable, Generator
from contextlib import ExitStack
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender.evaluation import scene_of
from ...blender.scene_settings import frame_rate
from ...blender.time_slicing import in_time_slices
from ..background_bake import READING, Progress, compile_progress, cut_progress
from ..real_time import showing_run, steps_due
from .chase_view import ChaseView, borrow_view
from .drive import Drive, DriveReport, begin_drive

_KEYS = "Up or W to go, Down or S to brake and reverse, {}Space for the handbrake. Enter to keep"
_STEERING = "Left and Right or A and D to steer, "


def drive_in_real_time(
    chassis: Object, screen: Any, pressed: Callable[[], set[str]], is_confirmed: Callable[[], bool]
) -> Generator[Progress, None, DriveReport | None]:
    """Each step returns at once. Until the last, nothing is changed. None if it never set off."""
    scene = scene_of(chassis)
    yield from compile_progress()
    yield from cut_progress(scene)
    run = yield from in_time_slices(begin_drive(chassis), READING)
    keys, rate = _KEYS.format(_STEERING * (run.builder.plane is None)), frame_rate(scene)
    with ExitStack() as stack:
        show = stack.enter_context(showing_run(scene, run.builder))
        view = _chase_view(stack, screen, run)
        due, held, count, text = steps_due(rate), set[str](), 1, "press a key to set off"
        while not run.is_over:
            if count:
                show(recording := run.recording(), run.frame)
                if view is not None:
                    view.follow(run.pose_in(recording), count / rate)
            yield Progress(0.0, f"{text}. {keys}", holds_scene=True)
            if is_confirmed():
                break
            held |= pressed()
            count = next(due) if held or run.frame > run.start else 0
            for _ in range(min(count, run.builder.samples.frames[-1] - run.frame)):
                run.advance(held)
            if count:
                held, text = set(), f"frame {run.frame}, {3.6 * run.velocity[0]:.0f} km/h"
    return run.write_keys() if run.frame > run.start else None


def _chase_view(stack: ExitStack, screen: Any, run: Drive) -> ChaseView | None:
    if (view := borrow_view(stack, screen)) is None:
        return None
    size = float(np.linalg.norm(np.ptp(run.hubs, axis=0))) / run.builder.samples.metres
    return ChaseView(view, run.pose_in(run.recording()), size, turns=run.builder.plane is None)
