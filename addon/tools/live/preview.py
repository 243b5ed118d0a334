"""One scene's live preview: notice edits, read the scene again, and show what is simulated."""

import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from bpy.types import Depsgraph, Object, Scene

from ....solver import PhysicsError
from ....solver.compiling import provider
from ...bake.artist_state.retimed import check_not_retimed
from ...bake.locks import read_around_locks
from ...bake.pipeline import failure_text
from ...bake.scene_check import read_scene
from ...blender.errors import SceneError
from ...blender.evaluation import keeping_unkeyed, view_layer_of
from ...blender.scene_settings import baked_frames
from ...blender.time_slicing import Steps, in_time_slices
from ...capture.concave.pieces import cut_steps
from ...capture.shot_builder import ShotBuilder
from ...capture.takes import chosen_take, with_take
from ...capture.vehicles.plans import note_plans
from ...workers.simulator import BackgroundRun
from .. import ui_state
from ..bake_status.fingerprints import body_names, scene_signature
from . import shared_run
from .current_recording import CurrentRecording, set_current_recording
from .poses import PreviewPoses

_PAUSE = 0.1
"""Seconds without an edit before the scene is checked."""
_SHORTEST_WAIT, _WAIT_FACTOR = 0.5, 30
"""Blender does not report the settings that a script changes, so the scene is checked again after
this many seconds, or after this many times as long as a check takes."""


class Preview:
    def __init__(self, scene: Scene) -> None:
        self.scene_uid = scene.session_uid
        self.frames = baked_frames(scene)
        self.notice: str | None = None
        """Why nothing is simulated now."""
        self.run: BackgroundRun | None = None
        self._poses: PreviewPoses | None = None
        self._names: list[tuple[str, str]] = []
        self._steps = 1
        self._signature: Any = None
        self._cutting: Generator[Any, None, Any] | None = None
        self._reading: Any = None
        """The slices that are left of checking for edits and reading the scene."""
        self._needs_check, self._check_at = True, 0.0
        self._edited: set[int] = set()
        self._hiding = 0

    @property
    def done(self) -> int:
        """How many frames can be shown."""
        return self._poses.done if self._poses else 0

    @property
    def has_pieces(self) -> bool:
        return bool(self._poses and self._poses.pieces)

    @property
    def is_settled(self) -> bool:
        """Whether nothing will happen until the next edit."""
        is_over = self.notice is not None or self.done == len(self.frames)
        return is_over and not self._needs_check and self._cutting is None

    @property
    def holds_scene(self) -> bool:
        """The scene may be half read, so nothing must change or save it before `stop_reading`."""
        return self._reading is not None

    @property
    def last_ready(self) -> int | None:
        """The frame that playback should not pass, if there is one."""
        if self._hiding or self.notice is not None or self.done == len(self.frames):
            return None
        return self.frames[max(self.done - 1, 0)]

    def has_reached(self, frame: int) -> bool:
        return not self._needs_check and self.done > max(frame - self.frames.start, 0)

    def note_edit(self, depsgraph: Depsgraph | None = None) -> None:
        """Something has changed, perhaps nothing that matters."""
        if self._hiding:
            return
        self.stop_reading()
        self._needs_check, self._check_at = True, time.monotonic() + _PAUSE
        if self._cutting is not None and depsgraph and depsgraph.id_type_updated("OBJECT"):
            self._stop_cutting()
        for update in depsgraph.updates if depsgraph else ():
            moved = update.is_updated_transform or update.is_updated_geometry
            if moved and isinstance(update.id, Object):
                original: Any = update.id.original
                self._edited.add(original.session_uid)

    def stop_reading(self) -> None:
        """Give the scene back as it was. It is checked again after a pause."""
        if self._reading is not None and not self._reading.gi_running:
            reading, self._reading = self._reading, None
            reading.close()
            self._check_at = time.monotonic() + _PAUSE

    def release(self, scene: Scene | None) -> None:
        """Drop all Blender data, and show the scene as it is. The run goes on, and may serve."""
        self.stop_reading()
        poses, self._poses, self._signature = self._poses, None, None
        self._stop_cutting()
        self.note_edit()
        if scene is not None:
            set_current_recording(scene, None)
            if poses is not None:
                poses.hide(_depsgraph(scene))

    def check_now(self, scene: Scene) -> None:
        self.stop_reading()
        view_layer_of(scene).update()
        self._needs_check, self._check_at = True, 0.0
        self.update(scene)

    def update(self, scene: Scene) -> None:
        """Do whatever is due, without waiting."""
        self.update_slice(scene)
        while self.holds_scene:
            self.update_slice(scene)

    def update_slice(self, scene: Scene) -> None:
        """The same, but only a slice of the reading."""
        before, active = (self.done, self.notice), view_layer_of(scene).objects.active
        if not self.holds_scene and active is not None and active.mode not in ("OBJECT", "POSE"):
            self.release(scene)
            self.notice, self._needs_check = "Paused until Object or Pose Mode", False
        elif provider.is_compiling():
            self.notice, self._needs_check = "Waiting for the solver", True
        else:
            self._advance(scene)
        if before != (self.done, self.notice):
            ui_state.redraw(views=before[0] <= scene.frame_current - self.frames.start)

    def show(self, scene: Scene) -> None:
        if self._poses is not None and not self._hiding:
            try:
                self._poses.show(_depsgraph(scene), scene.frame_current, self._edited)
            except ReferenceError:  # An object has been deleted.
                self.release(scene)

    @contextmanager
    def hidden(self, scene: Scene) -> Iterator[None]:
        self.stop_reading()
        self._hiding += 1
        try:
            if self._poses is not None and self._hiding == 1:
                self._poses.hide(_depsgraph(scene))
            yield
        finally:
            self._hiding -= 1
            self.note_edit()

    def _advance(self, scene: Scene) -> None:
        if self.run is not None and self.run.is_dropped:  # A bake has found a change first.
            self.run = None
            self.release(scene)
        must_show, is_due = self._needs_check, time.monotonic() >= self._check_at
        if self._reading is None and (is_due or self._cutting is not None):
            self._reading = in_time_slices(self._check(scene), True)
        if self._reading is not None and next(self._reading, False):
            return
        self._reading = None
        if self._needs_check or self.run is None or self._poses is None:
            return
        waited = self.done <= max(scene.frame_current - self.frames.start, 0)
        self.run.advance()
        if self.run.error is not None:
            self.notice = failure_text(self.run.error, self._names, self.frames.start, self._steps)
        recording = self.run.recording
        if recording is not None and self._poses.extend(scene, recording):
            shown = CurrentRecording(
                recording, self.frames, self._steps, self._names, self._poses.pieces
            )
            set_current_recording(scene, shown)
            must_show |= waited
        if must_show:
            self.show(scene)

    def _check(self, scene: Scene) -> Steps[None]:
        began = time.process_time()
        try:
            if self._cutting is None:
                signature = yield from scene_signature.steps(scene)
                if signature != self._signature:
                    self.release(scene)
                    self.frames, self._cutting = baked_frames(scene), cut_steps(scene)
            if self._cutting is not None:
                yield from self._read(scene, self._cutting)
            else:
                spent = time.process_time() - began
                self._check_at = time.monotonic() + max(_SHORTEST_WAIT, _WAIT_FACTOR * spent)
        except SceneError as error:
            self.release(scene)
            shared_run.drop_run()
            self.run, self.notice = None, str(error)
            yield from self._store_signature(scene)
        self._needs_check = False
        self._edited.clear()

    def _read(self, scene: Scene, cutting: Iterator[Any]) -> Steps[None]:
        with self._without_updates(scene), keeping_unkeyed():
            if (progress := next(cutting, None)) is not None:
                self.notice = f'Cutting "{progress.name}" into pieces'
                return
            self._cutting = None
            check_not_retimed(scene, "previewed")
            builder = yield from read_around_locks(scene, partial(_read_take, scene))
            yield
            self.run = shared_run.run_of(builder.shot, builder.recording)
        if not provider.is_compiling():
            yield
            with suppress(PhysicsError):  # The run says what is wrong.
                note_plans(scene, builder)
        yield
        yield from self._store_signature(scene)
        self._poses = PreviewPoses(scene, builder)
        self._names, self._steps = body_names(builder), builder.samples.steps
        self.notice = None

    def _store_signature(self, scene: Scene) -> Steps[None]:
        self._signature = yield from scene_signature.steps(scene)
        self._check_at = time.monotonic() + _SHORTEST_WAIT

    @contextmanager
    def _without_updates(self, scene: Scene) -> Iterator[None]:
        """Or else Blender would report the reading itself as an edit."""
        with self.hidden(scene):
            try:
                yield
            finally:
                view_layer_of(scene).update()

    def _stop_cutting(self) -> None:
        if self._cutting is not None:
            self._cutting.close()
        self._cutting = None


def _read_take(scene: Scene, alone: frozenset[Object]) -> Steps[ShotBuilder]:
    return with_take((yield from read_scene.steps(scene, alone)), chosen_take(scene))


def _depsgraph(scene: Scene) -> Any:
    return view_layer_of(scene).depsgraph
