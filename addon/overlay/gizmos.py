"""Show the active object's handles in the viewport."""

import math
from typing import Any

import numpy as np
from bpy.types import Gizmo, GizmoGroup
from mathutils import Matrix, Vector

from . import glyphs
from .dragging import TUMBLE_OT_drag_handle, offered, ray_through, spot_of
from .drawing import is_shown
from .handles import Handle
from .offers import may_have_handles

_RADIUS, _REACH = 5.0, 11.0
"""In pixels: of a dot, and of where the mouse catches it."""
_END_ON = math.cos(math.radians(20))
_RIM = glyphs.arc(1.0)
_DISC = np.concatenate([_RIM, np.zeros_like(_RIM[:, :1])], axis=1).reshape(-1, 3).tolist()


class TUMBLE_GT_handle(Gizmo):
    bl_idname = "TUMBLE_GT_handle"
    __slots__ = ("disc", "spot")

    def setup(self: Any) -> None:
        self.disc, self.spot = self.new_custom_shape("TRIS", _DISC), (0.0, 0.0)

    def draw(self: Any, _context: Any) -> None:
        color, bright = self.color[:], self.color_highlight[:]
        self.color = self.color_highlight = (0.0, 0.0, 0.0)
        self.draw_custom_shape(self.disc, matrix=self.matrix_basis @ Matrix.Scale(1.3, 4))
        self.color, self.color_highlight = color, bright
        self.draw_custom_shape(self.disc, matrix=self.matrix_basis)

    def test_select(self: Any, context: Any, location: Any) -> int:
        reach = _REACH * context.preferences.system.ui_scale
        nearest = min(math.dist(location, each.spot) for each in self.group.gizmos if not each.hide)
        return 0 if math.dist(location, self.spot) <= min(reach, nearest) else -1


class TUMBLE_GGT_handles(GizmoGroup):
    bl_label = "Tumble"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SCALE", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        if not may_have_handles(obj) or not is_shown(context):
            return False
        return obj.visible_get(viewport=context.space_data) and (
            obj.select_get() or obj.mode == "POSE"
        )

    def setup(self, context: Any) -> None:
        pass

    def draw_prepare(self: Any, context: Any) -> None:
        handles = [] if context.screen.is_animation_playing else offered(context)
        while len(self.gizmos) < len(handles):
            index, gizmo = len(self.gizmos), self.gizmos.new(TUMBLE_GT_handle.bl_idname)
            gizmo.target_set_operator(TUMBLE_OT_drag_handle.bl_idname).index = index
            gizmo.color_highlight, gizmo.alpha, gizmo.alpha_highlight = (1.0, 1.0, 1.0), 1.0, 1.0
            gizmo.use_draw_scale, gizmo.use_draw_modal = False, True
        for index, gizmo in enumerate(self.gizmos):
            shown = index < len(handles) and _place(context, gizmo, *handles[index])
            if gizmo.hide == shown:
                gizmo.hide = not shown


def _place(context: Any, gizmo: Any, color: str, handle: Handle) -> bool:
    """False if it cannot be dragged from this side."""
    if (spot := spot_of(context, handle)) is None:
        return False
    ray, point = ray_through(context, spot), handle.point
    if handle.unit == "LENGTH":
        step = handle.place(handle.value + 1) - point
        if abs(step @ ray.direction) > _END_ON * np.linalg.norm(step):
            return False
    point = ray.origin + ray.direction * ((point - ray.origin) @ ray.direction)
    beside = spot + Vector((_RADIUS * context.preferences.system.ui_scale, 0))
    radius, facing = ray_through(context, beside).miss(point), context.region_data.view_matrix
    turn = facing.inverted().to_quaternion()
    gizmo.matrix_basis = Matrix.LocRotScale(Vector(point.tolist()), turn, [radius] * 3)
    gizmo.spot, gizmo.color = spot[:], getattr(context.scene.tumble.overlay, f"color_{color}")[:3]
    return True


CLASSES = (TUMBLE_OT_drag_handle, TUMBLE_GT_handle, TUMBLE_GGT_handles)
