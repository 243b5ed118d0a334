"""Take in the artist's edits to baked objects as they are made."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ...bake.artist_state import snapshots, undo
from ...bake.artist_state.moves import key_start_moves, moves_of
from ...bake.artist_state.origin_detection import follow_origin_changes
from ...blender.evaluation import view_layer_of
from ...properties.access import tumble_of
from .. import ui_state

_unkeyed: dict[int, float] = {}
"""The objects that stand off their keys, by session number, each with the frame."""


def note_update(scene: Scene, depsgraph: Depsgraph) -> None:
    if not snapshots.is_ignoring_edits():
        updated: list[Any] = [each.id for each in depsgraph.updates]
        objects = [each.original for each in updated if isinstance(each, Object)]
        if not updated:  # Blender does not name what is hidden.
            objects = [
                obj for obj in scene.objects if not obj.visible_get(view_layer=view_layer_of(scene))
            ]
        _note_changes(scene, objects)


def after_undo(scene: Scene) -> None:
    """The undo step of an edit is taken before the update that tells of it."""
    _unkeyed.clear()
    _unkeyed.update(undo.after_undo())
    _key_moves(_unkeyed_objects())
    _note_changes(scene, list(filter(snapshots.has_snapshot, scene.objects)))
    _key_moves(_unkeyed_objects())  # Blender is about to play the keys that it has read again.
    _update_frame_handler()


@persistent
def after_load(*_: object) -> None:
    for scene in bpy.data.scenes:
        snapshots.snapshot_scene(scene)


def _note_changes(scene: Scene, objects: list[Any]) -> None:
    frame, layer = scene.frame_current_final, view_layer_of(scene)
    # Once it is hidden, a move cannot be told from a pose left over from another frame.
    _key_moves(obj for obj in _unkeyed_objects() if not obj.visible_get(view_layer=layer))
    moved, is_rewritten = follow_origin_changes(scene, objects)
    posed = (obj for obj in objects if obj.pose and any(moves_of(obj, frame)))
    _unkeyed.update((obj.session_uid, frame) for obj in (*moved, *posed))
    if is_rewritten:  # All that shares the action is about to go back to its keys.
        _key_moves(_unkeyed_objects())
    _update_frame_handler()


@persistent
def key_pending_moves(*_: object) -> None:
    """Before a change of frame or a save drops them."""
    if not snapshots.is_ignoring_edits() and not ui_state.is_rendering():
        _key_moves(_unkeyed_objects())
        _unkeyed.clear()


def _unkeyed_objects() -> list[Object]:
    return [obj for obj in bpy.data.objects if obj.session_uid in _unkeyed] if _unkeyed else []


def _key_moves(objects: Iterable[Object]) -> None:
    for obj in objects:
        key_start_moves(obj, _unkeyed.pop(obj.session_uid))
        if snapshots.has_snapshot(obj):
            tumble_of(obj).known_transform.is_unkeyed = False


def _update_frame_handler() -> None:
    """Playback is left alone while there is nothing to hold."""
    handlers: Any = bpy.app.handlers.frame_change_pre
    if _unkeyed and key_pending_moves not in handlers:
        handlers.append(key_pending_moves)
    elif not _unkeyed and key_pending_moves in handlers:
        handlers.remove(key_pending_moves)


def forget() -> None:
    _unkeyed.clear()
    _update_frame_handler()
