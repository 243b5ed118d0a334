"""Add a blast."""

from typing import Any

from ..authoring.force_fields import add_blast
from .base import OBJECT_MODE, TumbleOperator, select_if_visible


class TUMBLE_OT_add_blast(TumbleOperator):
    bl_label = "Add Blast"
    bl_description = "Add a blast at the 3D cursor, which throws nearby bodies on the current frame"
    modes = OBJECT_MODE

    def run(self, context: Any) -> None:
        select_if_visible(context, add_blast(context.scene))
