"""The switch between 3D and 2D, and the rows that differ in a plane."""

from typing import Any

from ..blender.scene_settings import plane_of
from ..properties.access import tumble_of
from .base import PropertiesPanel, draw_note


def draw_dimensions(layout: Any, scene: Any) -> None:
    world, plane = tumble_of(scene), plane_of(scene)
    layout.row().prop(world, "dimensions", expand=True)
    if plane is None:
        return
    layout.prop(world, "plane")
    if plane.name == "XY":
        layout.prop(world, "top_down")
        if not world.top_down and not any(scene.gravity[:2]):
            draw_note(layout, "Gravity along Z pulls along Y", "INFO")


def shown_axes(scene: Any, *, turning: bool = False) -> list[int]:
    """Those that bodies can move along, or turn about."""
    if (plane := plane_of(scene)) is None:
        return [0, 1, 2]
    return [plane.depth] if turning else [plane.right, plane.up]


def draw_vector(layout: Any, group: Any, name: str, text: str, axes: list[int]) -> None:
    """Blender itself names no axes on a vector of angles."""
    column = layout.column(align=True)
    for axis in axes:
        label = f"{text} {'XYZ'[axis]}" if axis == axes[0] else "XYZ"[axis]
        column.prop(group, name, index=axis, text=label)


class TUMBLE_PT_tiles(PropertiesPanel):
    bl_label = "Tumble Tile Map"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and tumble_of(context.object).tiles.enabled

    def draw(self, context: Any) -> None:
        layout, tiles = self.split_layout(), tumble_of(context.object).tiles
        layout.row().prop(tiles, "source", expand=True)
        if tiles.source == "IMAGE":
            layout.template_ID(tiles, "image", open="image.open")
            layout.prop(tiles, "invert")
        else:
            layout.template_ID(tiles, "text", open="text.open")
            layout.label(text="# solid   . open   / \\ slopes", icon="INFO")
        layout.prop(tiles, "size")
        layout.operator("tumble.rebuild_tile_map", icon="FILE_REFRESH")


CLASSES = (TUMBLE_PT_tiles,)
