"""Entries in Blender's own menus."""

from typing import Any

import bpy
from bpy.types import Context


def _add_ragdoll(menu: Any, _context: Context) -> None:
    menu.layout.operator("tumble.add_ragdoll", icon="ARMATURE_DATA").extremities = True


def _add_others(menu: Any, _context: Context) -> None:
    menu.layout.operator("tumble.add_blast", text="Tumble Blast", icon="MOD_EXPLODE")
    menu.layout.operator("tumble.add_water", text="Tumble Water", icon="MOD_OCEAN")


ENTRIES = ((bpy.types.VIEW3D_MT_armature_add, _add_ragdoll), (bpy.types.VIEW3D_MT_add, _add_others))
