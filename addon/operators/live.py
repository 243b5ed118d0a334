"""Start and stop the live preview."""

from typing import Any

from ..tools.live.mode import is_live, start_live, stop_live
from .bake import BackgroundOperator
from .base import TumbleOperator


class TUMBLE_OT_toggle_live(TumbleOperator):
    bl_label = "Live"
    bl_description = (
        "Simulate in the background, and again after every change. Press play or scrub to watch. "
        "Nothing is keyed, so bake before you render or export"
    )
    bl_options = set()

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        return None if is_live(context.scene) else BackgroundOperator.why_disabled(context)

    def run(self, context: Any) -> None:
        if is_live(context.scene):
            stop_live()
        else:
            start_live(context.scene)
