"""The overlay's settings, in the sidebar and in Blender's own popovers."""

from typing import Any

from ..overlay.drawing import is_shown
from .base import SidebarPanel, TumblePanel, draw_props

_LAYERS = (
    "colliders",
    "contacts",
    "centers",
    "velocities",
    "joints",
    "limits",
    "travel",
    "paths",
    "glue",
)
_GIZMOS = ("use_size_gizmos", "use_limit_gizmos", "use_velocity_gizmo")
_LOOKS = ("line_width", "hidden_opacity", "joint_scale", "arrow_time")
_COLORS = (
    *("awake", "asleep", "static", "contacts", "triggers", "selected"),
    *("centers", "joints", "limits", "velocities", "glue"),
)


def _settings(context: Any) -> Any:
    return context.scene.tumble.overlay


def _draw_switches(layout: Any, context: Any, columns: int) -> None:
    settings, column = _settings(context), layout.column()
    column.active = is_shown(context)
    column.row().prop(settings, "scope", expand=True)
    column.prop(settings, "use_active_only")
    grid = column.grid_flow(columns=columns, even_columns=True, align=True)
    for name in _LAYERS:
        grid.prop(settings, f"show_{name}")


class TUMBLE_PT_overlay(SidebarPanel):
    bl_label = "Overlay"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 10

    def draw_header(self, context: Any) -> None:
        self.layout.prop(_settings(context), "enabled", text="")

    def draw(self, context: Any) -> None:
        if not context.space_data.overlay.show_overlays:
            self.layout.prop(context.space_data.overlay, "show_overlays", icon="OVERLAY")
        _draw_switches(self.layout, context, 1)


class TUMBLE_PT_overlay_gizmos(SidebarPanel):
    bl_label = "Gizmos"
    bl_parent_id = "TUMBLE_PT_overlay"

    def draw(self, context: Any) -> None:
        column = self.layout.column(align=True)
        column.active = _settings(context).enabled and context.space_data.show_gizmo
        draw_props(column, _settings(context), *_GIZMOS)


class TUMBLE_PT_overlay_style(SidebarPanel):
    bl_label = "Style"
    bl_parent_id = "TUMBLE_PT_overlay"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.split_layout(decorate=False)
        for names in (_LOOKS, [f"color_{name}" for name in _COLORS]):
            draw_props(layout.column(align=True), _settings(context), *names)


class TUMBLE_PT_overlay_popover(TumblePanel):
    bl_label = ""
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_parent_id = "VIEW3D_PT_overlay"

    def draw_header(self, context: Any) -> None:
        self.layout.prop(_settings(context), "enabled", text="Tumble")

    def draw(self, context: Any) -> None:
        _draw_switches(self.layout, context, 2)
