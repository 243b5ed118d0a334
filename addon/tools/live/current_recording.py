"""The simulation that the viewport now shows, for as long as it is in memory."""

from typing import NamedTuple

from bpy.types import Scene

from ....solver import Collider3, Recording


class CurrentRecording(NamedTuple):
    """It holds names and no Blender data, which an undo would free."""

    recording: Recording
    """Perhaps of the first frames only."""
    frames: range
    steps: int
    """The recording's frames to each of the scene's."""
    nodes: list[tuple[str, str]]
    """Each body's object, by its `name_full`, and its bone if it has one."""
    pieces: dict[int, Collider3] | None = None
    """By body: those that no object shows, since only a bake makes objects of pieces."""


_by_scene: dict[int, CurrentRecording] = {}


def current_recording(scene: Scene) -> CurrentRecording | None:
    return _by_scene.get(scene.session_uid)


def set_current_recording(scene: Scene, shown: CurrentRecording | None = None) -> None:
    if shown is None:
        _by_scene.pop(scene.session_uid, None)
    else:
        _by_scene[scene.session_uid] = shown


def forget_all() -> None:
    _by_scene.clear()
