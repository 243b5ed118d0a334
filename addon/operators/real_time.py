"""A tool that the artist works while a simulation runs, until Enter keeps it or Esc drops it."""

from collections.abc import Mapping
from typing import Any

from bpy.types import Event

from .bake import CAN_SIMULATE
from .base import OBJECT_OR_POSE_MODE
from .modal import ModalOperator

_CONFIRMING = ("RET", "NUMPAD_ENTER", "LEFTMOUSE")


class RealTimeOperator(ModalOperator):
    """Its steps read `pressed` and `is_confirmed`, and return None if there is nothing to keep."""

    bl_options = {"UNDO"}
    modes, needs, step_interval = OBJECT_OR_POSE_MODE, CAN_SIMULATE, 1 / 120
    key_names: Mapping[str, str] = {}
    """What each key that it uses stands for, by its event's type."""

    def pressed(self) -> set[str]:
        """What is held, and what was tapped since the last call."""
        names = {self.key_names[key] for key in self._held | self._tapped}
        self._tapped.clear()
        return names

    def invoke(self, context: Any, event: Event) -> set[Any]:
        self._held, self._tapped, self.is_confirmed = set[str](), set[str](), False
        return super().invoke(context, event)

    def modal(self, context: Any, event: Event) -> set[Any]:
        if event.type == "WINDOW_DEACTIVATE":  # Another window will get the releases.
            self._held.clear()
        elif event.type in self.key_names and event.value == "RELEASE":
            self._held.discard(event.type)
        elif event.type in self.key_names and event.value == "PRESS" and not event.is_repeat:
            self._held.add(event.type)
            self._tapped.add(event.type)
        elif event.type in _CONFIRMING and event.value == "PRESS":
            self.is_confirmed = True
        return super().modal(context, event)

    def finish(self, context: Any, report: Any) -> set[Any]:
        return {"CANCELLED"} if report is None else super().finish(context, report)
