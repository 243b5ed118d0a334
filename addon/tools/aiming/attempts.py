"""The attempt that a scene shows: the best of a running search, or the nearest miss. It is kept
out of the file, which a miss must not change."""

from dataclasses import dataclass, field
from typing import Any

from bpy.types import Scene

from ....solver import Ending
from .. import ui_state
from .storing import AimedSetting


@dataclass(eq=False)
class ShownAttempt:
    endings: list[Ending]
    names: list[str]
    """The object of each."""
    metres: float
    """Per scene unit."""
    seed: int
    offer: list[tuple[int, AimedSetting]] = field(default_factory=list)
    """What accepting a miss would store, with each object's `session_uid`."""
    signature: Any = None
    """Of the scene that the offer is for."""
    subjects: frozenset[int] = frozenset()
    """The `session_uid` of each aimed object and target. It is shown while the scene has them."""
    draw_cache: dict[Any, Any] = field(default_factory=dict)


_shown: dict[int, ShownAttempt] = {}
"""By the scene's `session_uid`."""


def shown_attempt(scene: Scene) -> ShownAttempt | None:
    shown = _shown.get(scene.session_uid)
    if shown and not shown.subjects.issubset(obj.session_uid for obj in scene.objects):
        return None
    return shown


def offered_miss(scene: Scene) -> ShownAttempt | None:
    shown = shown_attempt(scene)
    return shown if shown and shown.offer else None


def show_attempt(scene: Scene, attempt: ShownAttempt) -> None:
    _shown.clear()
    _shown[scene.session_uid] = attempt
    ui_state.redraw(views=True)


def discard_miss() -> None:
    """Forget the nearest miss, and stop drawing it."""
    _shown.clear()
    ui_state.redraw(views=True)
