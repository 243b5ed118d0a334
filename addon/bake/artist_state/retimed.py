"""Put a scene's animation, range and markers on the frames of a retime, and take them back.

The artist's actions are never changed. Each retimed copy notes what it stands in for.
"""

import json
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...blender import actions
from ...blender.dependencies import Dependencies
from ...blender.errors import SceneError
from ...blender.fcurves import curves_digest
from ...blender.resampling import must_be_played, resample, timed_drivers
from ...blender.temporary_changes import restore_frame_later, set_temporarily
from ...blender.time_map import TimeMap
from ...blender.time_slicing import Steps
from ...properties.access import tumble_of
from . import ownership
from .ownership import RETIME_MARK, is_retimed_copy
from .restore import Restorer

_SOURCE, _DIGEST = "tumble_source", "tumble_digest"


def is_retimed(scene: Scene) -> bool:
    """Whether its bake plays at the speed that Retime gave it."""
    return bool(tumble_of(scene).retime.stash.is_set)


def check_not_retimed(scene: Scene, done: str) -> None:
    if is_retimed(scene):
        raise SceneError(f"A retimed bake cannot be {done}. Bake Again first, for its own speed")


def _animated_blocks(scene: Scene) -> list[Any]:
    """All that the scene shows, but for the scene itself, whose keys say how fast."""
    materials = (slot.material for obj in scene.objects for slot in obj.material_slots)
    starts: Any = filter(None, [*scene.objects, scene.world, *materials])
    blocks = Dependencies().sources(starts)
    found: set[Any] = {*blocks, *(getattr(block, "node_tree", None) for block in blocks)}
    return [each for each in found if getattr(each, "animation_data", None) and not each.library]


def _camera_blocks(scene: Scene) -> set[Any]:
    return {each for obj in scene.objects if obj.type == "CAMERA" for each in (obj, obj.data)}


def play_copies(undo: ExitStack, scene: Scene, times: TimeMap) -> Steps[list[Any]]:
    """Returns the actions that now play, until `undo` closes."""
    spared = () if tumble_of(scene).retime.use_cameras else _camera_blocks(scene)
    blocks = [block for block in _animated_blocks(scene) if block not in spared]
    with ExitStack() as stack:
        restore_frame_later(stack, scene)
        found = yield from resample(scene, blocks, times)
    copies = []
    for block, curves in ((block, curves) for block, curves in found.items() if curves):
        animation, drivers = block.animation_data, timed_drivers(block)
        source, handle = animation.action, actions.slot_handle(animation)
        copies.append(copy := bpy.data.actions.new(f"{block.name} Retimed"))
        undo.callback(bpy.data.actions.remove, copy)
        playback = {name: getattr(animation, name) for name in actions.PLAIN_PLAYBACK}
        copy[RETIME_MARK] = json.dumps([handle, playback, [*actions.by_address(drivers)]])
        copy[_SOURCE] = source
        channelbag, own = actions.ensure_slot(copy, block)
        for (path, index), keys in curves.items():
            keys.write(actions.new_fcurves(channelbag, path, [index], "")[0])
        playback = actions.PLAIN_PLAYBACK if must_be_played(block) else playback
        _play(undo, animation, copy, own, playback)
        for driver in drivers:
            set_temporarily(undo, driver, "mute", True)
        yield
    return copies


def _play(undo: ExitStack, animation: Any, action: Any, handle: int, playback: Any) -> None:
    undo.callback(actions.assign, animation, animation.action, actions.slot_handle(animation))
    actions.assign(animation, action, handle)
    for name, value in playback.items():
        set_temporarily(undo, animation, name, value)


def note_retime(scene: Scene, times: TimeMap, copies: Iterable[Any], events: str) -> None:
    """Move the range and the markers. `events` are those of the take at its own speed."""
    for copy in copies:
        copy[_DIGEST] = _digest(copy)
    world = tumble_of(scene)
    world.retime.property_unset("stash")
    stash = world.retime.stash
    stash.is_set, stash.events = True, events
    stash.scene_end, stash.bake_end = scene.frame_end, world.frame_end
    if world.use_frame_range:
        world.frame_end = times.frames[-1]
        scene.frame_end = int(np.ceil(times.shown_on(scene.frame_end)))
    else:
        scene.frame_end = times.frames[-1]
    for marker in scene.timeline_markers:
        if marker.camera is None or world.retime.use_cameras:
            note = stash.markers.add()
            note.name, note.own_frame = marker.name, marker.frame
            note.frame = marker.frame = int(np.ceil(times.shown_on(marker.frame) - 1e-6))


def _digest(action: Any) -> str:
    return curves_digest(c for _, bag in actions.channelbags_by_slot(action) for c in bag.fcurves)


def play_sources(undo: ExitStack, scene: Scene, restorer: Restorer) -> None:
    """In place of the copies that play now. One that was edited is kept."""
    for block in _animated_blocks(scene) if is_retimed(scene) else ():
        animation = block.animation_data
        if not is_retimed_copy(copy := animation.action):
            continue
        if _digest(copy) != copy.get(_DIGEST):
            owner = block if isinstance(block, Object) else None
            restorer.backup.add_retimed(owner, copy, block.name)
        handle, playback, muted = json.loads(copy[RETIME_MARK])
        _play(undo, animation, copy.get(_SOURCE), handle, playback)
        for path, index in muted:
            if driver := animation.drivers.find(path, index=index):
                set_temporarily(undo, driver, "mute", False)


def restore_scene(undo: ExitStack, scene: Scene) -> None:
    """Its range, its markers and its events."""
    world = tumble_of(scene)
    if not (stash := world.retime.stash).is_set:
        return
    set_temporarily(undo, stash, "is_set", False)
    set_temporarily(undo, scene, "frame_end", stash.scene_end)
    set_temporarily(undo, world, "frame_end", stash.bake_end)
    set_temporarily(undo, world.output, "events", stash.events)
    markers = list(scene.timeline_markers)
    for note in stash.markers:
        if marker := next(
            (m for m in markers if (m.name, m.frame) == (note.name, note.frame)), None
        ):
            markers.remove(marker)
            set_temporarily(undo, marker, "frame", note.own_frame)


def remove_unused(scene: Scene) -> None:
    """Whatever an earlier retime has left."""
    if not is_retimed(scene) and tumble_of(scene).retime.stash.is_property_set("is_set"):
        tumble_of(scene).retime.property_unset("stash")
    if copies := list(filter(is_retimed_copy, bpy.data.actions)):
        for copy in (each for each in copies if each.use_fake_user):
            _unmark(copy)
        ownership.remove_unused_actions(copies)
        ownership.remove_unused_bakes()


def keep_copies(scene: Scene) -> set[Any]:
    """For good, as ordinary animation. Returns the artist's actions that they stand in for."""
    sources = set()
    for block in _animated_blocks(scene) if is_retimed(scene) else ():
        if is_retimed_copy(copy := block.animation_data.action):
            sources.add(_unmark(copy))
    for stash in (tumble_of(obj).stash for obj in ownership.baked_objects(scene)):
        if is_retimed_copy(stash.action):
            stash.action = stash.action.get(_SOURCE)
    return {action for action in sources if action and not ownership.is_bake(action)}


def _unmark(copy: Any) -> Any:
    """Returns its source."""
    source = copy.get(_SOURCE)
    for name in (RETIME_MARK, _SOURCE, _DIGEST):
        copy.pop(name, None)
    return source
