"""The Tumble panel of the Scene tab."""

from typing import Any

from ..blender.scene_settings import metres_per_unit, plane_of
from ..properties.access import tumble_of
from .bake import draw_bake, draw_export, draw_status
from .base import InSceneTab, PropertiesPanel, draw_note, draw_props


def _draw_dimensions(layout: Any, scene: Any) -> None:
    world, plane = tumble_of(scene), plane_of(scene)
    layout.row().prop(world, "dimensions", expand=True)
    if plane is None:
        return
    layout.prop(world, "plane")
    if plane.name == "XY":
        layout.prop(world, "top_down")
        if not world.top_down and not any(scene.gravity[:2]):
            draw_note(layout, "Gravity along Z pulls along Y", "INFO")


class TUMBLE_PT_world(PropertiesPanel):
    bl_label = "Tumble"
    bl_context = "scene"

    def draw_header_preset(self, context: Any) -> None:
        draw_status(self.layout, context.scene)

    def draw(self, context: Any) -> None:
        layout, scene = self.split_layout(), context.scene
        draw_bake(layout, context)
        draw_export(layout)
        _draw_dimensions(layout, scene)
        layout.prop(scene, "use_gravity", text="Use Gravity")
        column = layout.column()
        column.active = scene.use_gravity
        column.prop(scene, "gravity")
        world = tumble_of(scene)
        if metres_per_unit(scene) != 1:
            column.prop(world, "gravity_units")
        layout.prop(world, "time_scale")


class TUMBLE_PT_solver(InSceneTab):
    bl_label = "Solver"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, world = self.split_layout(), tumble_of(context.scene)
        draw_props(layout, world, "use_sleep", "substeps", "iterations")
