"""Show a run while the artist acts on it, at the pace of the wall clock."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

from bpy.types import Scene

from ...solver import Recording
from ..blender.evaluation import keeping_unkeyed, view_layer_of, without_preview
from ..blender.temporary_changes import restore_frame_later
from ..capture.shot_builder import ShotBuilder
from .bake_status.fingerprints import body_names
from .live.current_recording import CurrentRecording, current_recording, set_current_recording
from .live.poses import PreviewPoses

_MOST_LATE = 0.2
"""Seconds. What falls further behind is slowed, since a leap could not be steered through."""


class Show(Protocol):
    def __call__(self, recording: Recording, frame: int, only: set[int] | None = None) -> None:
        """`only` are the `session_uid`s of the objects to pose, if the rest have not moved."""


def steps_due(rate: float, clock: Callable[[], float] = time.perf_counter) -> Iterator[int]:
    """Each time, how many steps have fallen due since the last, at `rate` steps a second."""
    owed, before = 1.0, clock()
    while True:
        yield int(owed)
        now = clock()
        owed, before = owed % 1 + min(now - before, max(_MOST_LATE, 1 / rate)) * rate, now


@contextmanager
def showing_run(scene: Scene, builder: ShotBuilder) -> Iterator[Show]:
    """Gives a function that goes to a frame of the scene and poses it as a recording has it.

    Nothing is stored. Afterwards the scene is on its own frame again, with its bake or Live.
    """
    samples, names = builder.samples, body_names(builder)
    depsgraph: Any = view_layer_of(scene).depsgraph
    with ExitStack() as stack:
        stack.enter_context(without_preview())
        stack.enter_context(keeping_unkeyed())
        restore_frame_later(stack, scene)
        stack.callback(set_current_recording, scene, current_recording(scene))
        simulated = {node.obj.session_uid for node in builder.simulated}
        poses = PreviewPoses(scene, builder)
        stack.callback(poses.hide, depsgraph)

        def show(recording: Recording, frame: int, only: set[int] | None = None) -> None:
            skipped = set() if only is None else simulated - only
            poses.extend(scene, recording, skipped, at_once=True)
            shown = CurrentRecording(recording, samples.frames, samples.steps, names)
            set_current_recording(scene, shown)
            if frame != scene.frame_current:
                scene.frame_set(frame)
            poses.show(depsgraph, frame, skipped)

        yield show
