"""Buttons that look and act the same in every panel and menu."""

from typing import Any

ICONS = {
    "add_blast": "LIGHT_SUN",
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
    "make_character": "MOD_DYNAMICPAINT",
    "make_rope": "MOD_SCREW",
    "make_vehicle": "AUTO",
    "make_water": "MOD_OCEAN",
    "seat_rider": "COMMUNITY",
    "select_glued": "RESTRICT_SELECT_OFF",
    "settle": "TRIA_DOWN_BAR",
    "unfracture": "LOOP_BACK",
    "unglue": "UNLINKED",
}
_OPTIONS: dict[str, dict[str, Any]] = {"add_ragdoll": {"extremities": True}}
"""Where a click does more than a script's call, whose defaults must stay as they were."""


def draw_button(layout: Any, name: str, **looks: Any) -> Any:
    button = layout.operator(f"tumble.{name}", icon=ICONS[name], **looks)
    for option, value in _OPTIONS.get(name, {}).items():
        setattr(button, option, value)
    return button


def draw_buttons(layout: Any, *names: str) -> None:
    """Side by side."""
    row = layout.row(align=True)
    for name in names:
        draw_button(row, name)
