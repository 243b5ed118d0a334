"""Entries in Blender's own menus."""

from typing import Any

import bpy
from bpy.types import Context

from .buttons import draw_button


def _add_ragdoll(menu: Any, _context: Context) -> None:
    draw_button(menu.layout, "add_ragdoll", text="Tumble Mannequin")


def _add_others(menu: Any, _context: Context) -> None:
    draw_button(menu.layout, "add_blast", text="Tumble Blast")
    menu.layout.operator("tumble.add_water", text="Tumble Water", icon="MOD_OCEAN")


ENTRIES = ((bpy.types.VIEW3D_MT_armature_add, _add_ragdoll), (bpy.types.VIEW3D_MT_add, _add_others))
