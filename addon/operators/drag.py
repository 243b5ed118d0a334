"""Drag a body or a figure into place with the mouse."""

from collections.abc import Generator
from typing import Any

import numpy as np
from bpy.types import Event
from bpy_extras import view3d_utils
from mathutils import Vector

from ..blender.errors import SceneError
from ..blender.wording import names_text
from ..properties.declarations import factor, switch
from ..tools import ui_state
from ..tools.background_bake import Progress
from ..tools.drag.drag import TONE, DragReport
from ..tools.drag.interactive import Mouse, drag_in_real_time
from ..tools.drag.picking import Ray
from ..tools.settle.placement import MOST_NAMED
from .real_time import RealTimeOperator

_CLICK = 3
"""Pixels by which the mouse may stray in a click."""


class TUMBLE_OT_drag(RealTimeOperator):
    bl_label = "Pose with Physics"
    bl_description = (
        "Drag an active body, or a ragdoll by any limb, while collisions, limits and gravity act. "
        "Letting go keeps the pose"
    )
    status_prefix, cancel_message = "Posing: ", "Pose cancelled"
    error_level = "WARNING"  # An error opens a popup, which would take the next press.

    tone: factor(
        "Tone",
        "How well a figure holds its pose once it is dragged as a whole. At 0 it is limp from the "
        "start, and at 1 it keeps its limbs as they are",
        default=TONE,
    )
    settle: switch(
        "Come to Rest",
        "After you let go, let things fall and come to rest. When off, they stay as they are then",
        default=True,
    )
    wait_for_input: switch(
        "Wait for Input",
        "Wait for a press in the viewport, and do not begin where the mouse is",
        default=True,
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def run(self, context: Any) -> None:
        raise SceneError("Pose with Physics needs a mouse. In a script, use api.drag")

    def steps(self, context: Any) -> Generator[Progress, None, DragReport | None]:
        return drag_in_real_time(context.scene, self._mouse, self.tone, settle=self.settle)

    def invoke(self, context: Any, event: Event) -> set[Any]:
        self._mouse = Mouse()
        if not self.wait_for_input and context.window is not None:
            # Blender gives a tool's operator none of the options that the button has.
            shown = context.window_manager.operator_properties_last("tumble.drag")
            self.tone, self.settle = shown.tone, shown.settle
            self._press(context, event)
        return super().invoke(context, event)

    def modal(self, context: Any, event: Event) -> set[Any]:
        mouse, is_press = self._mouse, event.value == "PRESS"
        if event.type == "LEFTMOUSE" and is_press:
            if mouse.pressed is None:
                self._press(context, event)
            mouse.is_pressed_again = mouse.is_released
            return {"RUNNING_MODAL"}
        if mouse.pressed is not None and not mouse.is_released:
            place = event.mouse_x, event.mouse_y
            if "MOUSE" in event.type and (
                mouse.now or (Vector(place) - self._start).length > _CLICK
            ):
                mouse.now, mouse.is_level = _ray(self._region, *place), event.shift
            # Another window would get the release.
            mouse.is_released = event.type in ("LEFTMOUSE", "WINDOW_DEACTIVATE")
        mouse.is_confirmed = self.is_confirmed
        return super().modal(context, event)

    def announce(self, scene: Any, report: DragReport) -> None:
        self.inform(f"Posed {names_text(report.moved, MOST_NAMED)}", report.warnings)
        ui_state.redraw(views=True)

    def _press(self, context: Any, event: Event) -> None:
        x, y = event.mouse_x, event.mouse_y
        views = (area for area in context.screen.areas if area.type == "VIEW_3D")
        for region in (each for area in views for each in area.regions if each.type == "WINDOW"):
            if 0 <= x - region.x < region.width and 0 <= y - region.y < region.height:
                self._region, self._start = region, Vector((x, y))
                self._mouse.pressed = _ray(region, x, y)


def _ray(region: Any, x: int, y: int) -> Ray:
    view, place = region.data, (x - region.x, y - region.y)
    return Ray(
        np.array(view3d_utils.region_2d_to_origin_3d(region, view, place)),
        np.array(view3d_utils.region_2d_to_vector_3d(region, view, place)),
        -np.array(view.view_matrix[2][:3]),
    )
