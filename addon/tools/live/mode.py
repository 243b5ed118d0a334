"""Turn Live on and off. Its timer and its frame handlers exist only while it is on."""

import time
from contextlib import AbstractContextManager, ExitStack, nullcontext

import bpy
from bpy.types import Depsgraph, Scene

from ...blender import evaluation
from ...blender.errors import SceneError
from ...blender.temporary_changes import add_hooks, start_timer, stop_timer
from .. import ui_state
from . import shared_run
from .preview import Preview

_BUSY_GAP, _IDLE_GAP = 0.02, 0.05
"""Seconds between ticks."""

_previews: list[Preview] = []
"""One at most."""
_hooks = ExitStack()


def preview_of(scene: Scene) -> Preview | None:
    return next((each for each in _previews if each.scene_uid == scene.session_uid), None)


def is_live(scene: Scene | None = None) -> bool:
    """Whether Live is on in this scene, or with none given, in any."""
    return bool(_previews) if scene is None else preview_of(scene) is not None


def start_live(scene: Scene) -> None:
    """Simulate in the background, again after each edit, and show that without keys.

    It ends in any other scene.
    """
    if is_live(scene):
        return
    stop_live()
    shared_run.simulator.warm_up()
    _previews.append(Preview(scene))
    handlers = bpy.app.handlers
    add_hooks(
        _hooks,
        (evaluation.preview_hiders, _hidden),
        (handlers.frame_change_pre, _before_frame),
        (handlers.frame_change_post, _after_frame),
        (handlers.save_pre, stop_reading),
        (handlers.undo_pre, _before_undo),
        (handlers.redo_pre, _before_undo),
    )
    start_timer(_tick)


def stop_live() -> None:
    if not _previews:
        return
    scene, preview = _scene(), _previews.pop()
    _hooks.close()
    stop_timer(_tick)
    shared_run.shut_down()
    preview.release(scene)
    ui_state.redraw(views=True)


def wait_for_live(scene: Scene, frame: int | None = None) -> None:
    """Return once the preview has taken in every edit and reached a frame, or else its end.

    It is for scripts, during which Blender runs no timers.
    """
    if (preview := preview_of(scene)) is None:
        raise SceneError(f'Live is not on in the scene "{scene.name}". Start it first')
    preview.check_now(scene)
    while not preview.is_settled and (frame is None or not preview.has_reached(frame)):
        time.sleep(_BUSY_GAP / 4)
        preview.update(scene)
    if preview.notice is not None:
        raise SceneError(preview.notice)


def holds_scene() -> bool:
    return any(preview.holds_scene for preview in _previews)


def stop_reading(*_: object) -> None:
    for preview in _previews:
        preview.stop_reading()


def note_update(scene: Scene, depsgraph: Depsgraph) -> None:
    if (preview := preview_of(scene)) is not None:
        preview.note_edit(depsgraph)


def _scene() -> Scene | None:
    return next((scene for scene in bpy.data.scenes if is_live(scene)), None)


def _tick() -> float | None:
    if (scene := _scene()) is None:
        stop_live()
        return None
    preview = _previews[0]
    window = next((each for each in ui_state.all_windows() if each.scene == scene), None)
    if window is None or ui_state.is_rendering():
        preview.stop_reading()
        return _IDLE_GAP
    if ui_state.is_busy() and not preview.holds_scene:
        return _IDLE_GAP
    try:
        with bpy.context.temp_override(window=window):
            preview.update_slice(scene)
        if preview.holds_scene:
            ui_state.hold_windows()
            return 0.0
    except Exception:  # Blender ends the timer, and the panel must not go on saying Live.
        stop_live()
        raise
    return _IDLE_GAP if preview.is_settled else _BUSY_GAP


def _hidden() -> AbstractContextManager[None]:
    return nullcontext() if (scene := _scene()) is None else _previews[0].hidden(scene)


def _before_frame(scene: Scene, *_: object) -> None:
    """Playback waits for the simulation."""
    preview = preview_of(scene)
    if preview is None or ui_state.is_rendering():
        return
    last = preview.last_ready
    if last is None or scene.frame_current <= last:
        return
    if ui_state.is_playing() and not ui_state.is_scrubbing():
        scene.frame_current = last


def _after_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    preview = preview_of(scene)
    if preview is not None and not ui_state.is_rendering() and depsgraph.mode == "VIEWPORT":
        preview.show(scene)


def _before_undo(*_: object) -> None:
    _previews[0].release(_scene())
