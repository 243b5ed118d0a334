"""A body's collider in the Physics tab."""

from typing import Any

from ..blender.scene_settings import plane_of
from ..capture.colliders.shapes import has_shape
from ..properties.access import (
    has_collider,
    is_active,
    is_body,
    is_compound_child,
    is_trigger,
    is_water,
    tumble_of,
)
from .base import ObjectPanel, draw_layers, draw_note, draw_optional, draw_props, draw_switched

_IN_2D = {
    "BOX": "a rectangle",
    "SPHERE": "a circle",
    "CAPSULE": "a capsule",
    "CYLINDER": "a circle or a rectangle",
    "CONE": "a triangle or a circle",
    "HULL": "its outline, with no hollows",
    "MESH": "its outline, with no inside",
}


def _is_solid(obj: Any) -> bool:
    return is_compound_child(obj) or not is_trigger(obj)


def draw_surface(layout: Any, obj: Any) -> None:
    if _is_solid(obj) and has_shape(obj):
        column = layout.column()
        column.use_property_decorate = is_body(obj)  # A child's keys would not count.
        draw_props(column, tumble_of(obj).collider, "friction", "restitution")


def draw_water(layout: Any, collider: Any) -> None:
    draw_props(layout, collider, "fluid_density", "fluid_drag")


class TUMBLE_PT_collider(ObjectPanel):
    bl_label = "Collider"
    bl_parent_id = "TUMBLE_PT_body"
    group = "collider"
    is_shown = staticmethod(has_collider)

    def draw_settings(self, layout: Any, collider: Any, context: Any) -> None:
        obj = context.object
        layout.use_property_decorate = is_body(obj)  # A child's keys would not count.
        if has_shape(obj):
            layout.prop(collider, "shape")
            if plane_of(context.scene):
                kind = "AUTO" if collider.shape == "MESH" and is_active(obj) else collider.shape
                draw_note(layout, f"In 2D: {_IN_2D.get(kind, 'its outline')}", "INFO")
            elif collider.shape == "MESH" and is_active(obj):
                draw_note(layout, "An active mesh collides as its convex hull", "INFO")
        draw_surface(layout, obj)
        if _is_solid(obj) and is_body(obj):
            layout.prop(collider, "rolling_resistance", text="Roll Friction")
        if is_body(obj):
            draw_props(layout, collider, "enabled", "trigger")


class TUMBLE_PT_conveyor(ObjectPanel):
    bl_label = "Conveyor"
    bl_parent_id = "TUMBLE_PT_collider"
    bl_options = {"DEFAULT_CLOSED"}
    group = "collider"
    rows = ("surface_velocity",)
    is_shown = staticmethod(lambda obj: not is_trigger(obj))


class TUMBLE_PT_water(ObjectPanel):
    bl_label = "Water"
    bl_parent_id = "TUMBLE_PT_body"
    group = "collider"
    is_shown = staticmethod(lambda obj: is_body(obj) and not is_active(obj))

    def draw_header(self, context: Any) -> None:
        self.layout.prop(self.settings(context), "use_fluid", text="")

    def draw_settings(self, layout: Any, collider: Any, context: Any) -> None:
        if is_water(context.object):
            draw_water(layout, collider)
            layout.prop(collider, "surface_velocity", text="Current")
            draw_optional(layout, collider, "fluid_depth", "Depth of a Plane")


class TUMBLE_PT_collider_place(ObjectPanel):
    bl_label = "Size and Offset"
    bl_parent_id = "TUMBLE_PT_collider"
    bl_options = {"DEFAULT_CLOSED"}
    group = "collider"

    def draw_settings(self, layout: Any, collider: Any, context: Any) -> None:
        draw_switched(layout, collider, "size")
        if has_shape(context.object):
            draw_props(layout, collider, "offset", "rotation")


class TUMBLE_PT_collider_layers(ObjectPanel):
    bl_label = "Collision Layers"
    bl_parent_id = "TUMBLE_PT_collider"
    bl_options = {"DEFAULT_CLOSED"}
    is_shown = staticmethod(is_body)

    def draw(self, context: Any) -> None:
        draw_layers(self.layout, tumble_of(context.object).collider)
