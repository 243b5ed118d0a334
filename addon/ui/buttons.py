"""Buttons that look and act the same in every panel and menu."""

from typing import Any

import bpy

from .text_fitting import fit_test

ICONS = {
    "add_blast": "LIGHT_SUN",
    "add_lap": "CURVE_BEZCIRCLE",
    "add_path": "CURVE_BEZCURVE",
    "add_ragdoll": "USER",
    "add_tile_map": "MESH_GRID",
    "convert_builtin": "RIGID_BODY",
    "copy_to_selected": "COPYDOWN",
    "drag": "VIEW_PAN",
    "drive": "EVENT_W",
    "fit_ragdoll": "ARMATURE_DATA",
    "fracture": "MOD_EXPLODE",
    "glue": "LINKED",
    "go_limp": "KEY_HLT",
    "knock_down": "MOD_PHYSICS",
    "make_character": "MESH_CAPSULE",
    "make_rope": "MOD_SCREW",
    "make_vehicle": "AUTO",
    "make_water": "MOD_OCEAN",
    "seat_rider": "COMMUNITY",
    "select_glued": "RESTRICT_SELECT_OFF",
    "settle": "TRIA_DOWN_BAR",
    "shatter": "MOD_PARTICLE_INSTANCE",
    "unfracture": "LOOP_BACK",
    "unglue": "UNLINKED",
    "walk_with_clip": "ACTION",
}
_PADDING = 24
"""In pixels, with the icon."""
_ON_A_CLICK = ("extremities", "use_ground")
"""Options that are off for a script, whose calls must do as they always did."""


def draw_button(layout: Any, name: str, **looks: Any) -> Any:
    button = layout.operator(f"tumble.{name}", icon=ICONS[name], **looks)
    for option in _ON_A_CLICK:
        if hasattr(button, option):
            setattr(button, option, True)
    return button


def draw_buttons(layout: Any, *names: str) -> None:
    """Side by side, if their labels fit."""
    labels = (getattr(bpy.types, f"TUMBLE_OT_{name}").bl_label for name in names)
    fits = fit_test(share=1 / len(names), padding=_PADDING)
    row = layout.row(align=True) if all(map(fits, labels)) else layout.column(align=True)
    for name in names:
        draw_button(row, name)
