"""What the artist is doing in Blender's windows."""

import time
from typing import Any

import bpy

from ..blender.pose_override import is_overriding

POSING_TOOL = "tumble.drag_tool"
_DRAGS = ("TRANSFORM_OT", "GIZMOGROUP_OT", "POSE_OT", "TUMBLE_OT")
_JOBS: tuple[Any, ...] = ("RENDER", "OBJECT_BAKE")
_SHORTEST_WAIT, _WAIT_FACTOR = 2.0, 50


def all_windows() -> list[Any]:
    return [window for manager in bpy.data.window_managers for window in manager.windows]


def is_playing() -> bool:
    return any(each.screen.is_animation_playing for each in all_windows())


def is_scrubbing() -> bool:
    return any(each.screen.is_scrubbing for each in all_windows())


def is_locked() -> bool:
    """Whether an export or one of Blender's own bakes is stepping through the scene."""
    return any(manager.is_interface_locked for manager in bpy.data.window_managers)


def is_rendering() -> bool:
    """Blender then calls handlers from another thread, which reads the scene meanwhile."""
    return is_locked() or any(map(bpy.app.is_job_running, _JOBS))


def is_edit() -> bool:
    """Whether an update that Blender now reports may be the artist's, and is safe to take in."""
    return not is_overriding() and not is_rendering()


def is_busy() -> bool:
    """Whether the scene is in use by a drag, a bake or a render."""
    running = (each for window in all_windows() for each in window.modal_operators if each)
    return is_rendering() or any(each.bl_idname.startswith(_DRAGS) for each in running)


def is_posing_tool_active(context: Any) -> bool:
    """Every press in the viewport is then that tool's."""
    tools = context.workspace.tools if context.workspace else ()
    return any(each.idname == POSING_TOOL and each.mode == context.mode for each in tools)


def next_check(began: float) -> float:
    """When to look again for what a script has changed, which Blender does not report.

    The longer the check that `began` has taken, the later that is. Times are `time.monotonic`'s.
    """
    return began + max(_SHORTEST_WAIT, _WAIT_FACTOR * (time.monotonic() - began))


def hold_windows() -> None:
    """Keep each from editing a scene that is half read or half keyed."""
    operators: Any = bpy.ops
    for window in all_windows():
        if not any(
            each and each.bl_idname.startswith("TUMBLE_OT") for each in window.modal_operators
        ):
            with bpy.context.temp_override(window=window):
                operators.tumble.hold_window("INVOKE_DEFAULT")


def redraw(*, views: bool = False) -> None:
    """The panels, and with `views` the 3D views too."""
    for area in (area for window in all_windows() for area in window.screen.areas):
        if area.type == "PROPERTIES" or (views and area.type == "VIEW_3D"):
            area.tag_redraw()
        elif area.type == "VIEW_3D":
            for region in area.regions:
                if region.type == "UI":
                    region.tag_redraw()
