"""What converting Blender's own rigid bodies left to say."""

from itertools import islice
from typing import Any

import bpy

from ..authoring.builtin.notes import TEXT_NAME
from .base import SidebarPanel
from .text_fitting import wrap_text

_MOST_NOTES = 8
_MOST_LINES = 8
_MOST_LETTERS = 120


class TUMBLE_PT_conversion_notes(SidebarPanel):
    bl_label = "Conversion Notes"
    bl_parent_id = "TUMBLE_PT_set_up"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return TEXT_NAME in bpy.data.texts

    def draw(self, context: Any) -> None:
        layout = self.layout
        lines = (line.body for line in bpy.data.texts[TEXT_NAME].lines)
        notes = [line[2:] for line in lines if line.startswith("- ")]
        for note in notes[-_MOST_NOTES:]:
            names, _, remark = note.partition('": ')
            column = layout.column(align=True)
            column.scale_y = 0.8
            column.label(text=f'{names[:_MOST_LETTERS]}"', icon="INFO", translate=False)
            for line in islice(wrap_text(remark), _MOST_LINES):
                column.label(text=line, translate=False)
        column = layout.column(align=True)
        column.active = False
        for line in wrap_text(f'All are in the text "{TEXT_NAME}"'):
            column.label(text=line)
