"""The sidebar's tools for many bodies at once."""

from itertools import islice
from typing import Any

import bpy
from bpy.types import Menu

from ..authoring.builtin.convert import has_builtin
from ..authoring.builtin.notes import TEXT_NAME
from ..authoring.materials import MATERIALS, material_of
from .base import fitter, wrap_text
from .scene import SidebarPanel

_MOST_NOTES = 8
_MOST_LINES = 8
_MOST_LETTERS = 120


def material_label(obj: Any) -> str:
    """For the button that opens the menu of materials."""
    name = material_of(obj) if obj else None
    return MATERIALS[name].label if name else "Material"


class TUMBLE_MT_materials(Menu):
    bl_label = "Material"
    bl_description = "Give the selected objects the density and the surface of a real material"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        for name in sorted(MATERIALS):
            layout.operator("tumble.set_material", text=MATERIALS[name].label).material = name


class TUMBLE_PT_tools(SidebarPanel):
    bl_label = "Tools"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if has_builtin(context.scene):
            layout.operator("tumble.convert_builtin", text="Convert Built-in", icon="RIGID_BODY")
            layout.separator()
        layout.menu("TUMBLE_MT_materials", text=material_label(context.object), icon="MATERIAL")
        layout.operator("tumble.copy_to_selected", icon="COPYDOWN")
        layout.separator()
        layout.operator("tumble.settle", icon="TRIA_DOWN_BAR")
        row = layout.row(align=True)
        row.operator("tumble.glue", text="Glue", icon="LINKED")
        row.operator("tumble.unglue", text="Unglue", icon="UNLINKED")
        layout.operator("tumble.add_blast", text="Add Blast", icon="FORCE_FORCE")


class TUMBLE_PT_conversion_notes(SidebarPanel):
    bl_label = "Conversion Notes"
    bl_parent_id = "TUMBLE_PT_tools"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return TEXT_NAME in bpy.data.texts

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        fits = fitter(context)
        lines = (line.body for line in bpy.data.texts[TEXT_NAME].lines)
        notes = [line[2:] for line in lines if line.startswith("- ")]
        for note in notes[-_MOST_NOTES:]:
            names, _, remark = note.partition('": ')
            column = layout.column(align=True)
            column.scale_y = 0.8
            column.label(text=f'{names[:_MOST_LETTERS]}"', icon="INFO", translate=False)
            for line in islice(wrap_text(remark, fits), _MOST_LINES):
                column.label(text=line, translate=False)
        column = layout.column(align=True)
        column.active = False
        for line in wrap_text(f'All are in the text "{TEXT_NAME}"', fits):
            column.label(text=line)


CLASSES = (TUMBLE_MT_materials, TUMBLE_PT_tools, TUMBLE_PT_conversion_notes)
