"""Add a blast."""

from typing import Any

from ..authoring.force_fields import add_blast
from ..authoring.linking import select_only
from .base import TumbleOperator, mode_obstacle


class TUMBLE_OT_add_blast(TumbleOperator):
    bl_idname = "tumble.add_blast"
    bl_label = "Blast"
    bl_description = "Add a blast at the 3D cursor, which throws nearby bodies on the current frame"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return mode_obstacle(context)

    def run(self, context: Any) -> None:
        blast = add_blast(context.scene)
        context.view_layer.update()
        if blast.visible_get():
            select_only(blast)


CLASSES = (TUMBLE_OT_add_blast,)
