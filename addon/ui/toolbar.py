"""Pose with Physics, as a tool in the viewport's toolbar."""

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.types import WorkSpaceTool

from ..operators.drag import TUMBLE_OT_drag
from ..tools.ui_state import POSING_TOOL


def draw_drag_options(context: Any, layout: Any, _tool: Any = None) -> None:
    """The tool and the button share them."""
    options = context.window_manager.operator_properties_last(TUMBLE_OT_drag.bl_idname)
    layout.prop(options, "tone")
    layout.prop(options, "settle")


def _tool(mode: str) -> Any:
    press = {"type": "LEFTMOUSE", "value": "PRESS"}
    at_once = {"properties": [("wait_for_input", False)]}
    members = {
        "bl_space_type": "VIEW_3D",
        "bl_context_mode": mode,
        "bl_idname": POSING_TOOL,
        "bl_label": TUMBLE_OT_drag.bl_label,
        "bl_description": TUMBLE_OT_drag.bl_description,
        "bl_icon": "ops.pose.relax",
        "bl_cursor": "HAND",
        "bl_keymap": tuple(
            (TUMBLE_OT_drag.bl_idname, press | {"shift": shift}, at_once) for shift in (False, True)
        ),
        "draw_settings": draw_drag_options,
    }
    return type(f"Drag{mode.title()}Tool", (WorkSpaceTool,), members)


def register(stack: ExitStack) -> None:
    for tool in map(_tool, ("OBJECT", "POSE")):
        bpy.utils.register_tool(tool, separator=True)
        stack.callback(bpy.utils.unregister_tool, tool)
