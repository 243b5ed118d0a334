"""The menu of materials."""

from typing import Any

from bpy.types import Menu

from ..authoring.materials import MATERIALS, material_of
from .base import named_row


def draw_material_menu(layout: Any, obj: Any) -> None:
    name = material_of(obj) if obj else None
    text = MATERIALS[name].label if name else "Choose..."
    named_row(layout, "Made Of").menu("TUMBLE_MT_materials", text=text)


class TUMBLE_MT_materials(Menu):
    bl_label = "Made Of"
    bl_description = "Give the selected objects the density and the surface of a real material"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        for name in sorted(MATERIALS):
            layout.operator("tumble.set_material", text=MATERIALS[name].label).material = name
