"""Entries in Blender's own menus."""

from typing import Any

import bpy
from bpy.types import Context


def _add_ragdoll(menu: Any, _context: Context) -> None:
    menu.layout.operator("tumble.add_ragdoll", icon="ARMATURE_DATA")


def _add_blast(menu: Any, _context: Context) -> None:
    menu.layout.operator("tumble.add_blast", text="Tumble Blast", icon="MOD_EXPLODE")


def register() -> None:
    bpy.types.VIEW3D_MT_armature_add.append(_add_ragdoll)
    bpy.types.VIEW3D_MT_add.append(_add_blast)


def unregister() -> None:
    bpy.types.VIEW3D_MT_armature_add.remove(_add_ragdoll)
    bpy.types.VIEW3D_MT_add.remove(_add_blast)
