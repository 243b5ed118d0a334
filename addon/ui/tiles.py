"""A tile map in the Physics tab."""

from typing import Any

from ..properties.access import tumble_of
from .base import ObjectPanel


class TUMBLE_PT_tiles(ObjectPanel):
    bl_label = "Tumble Tile Map"
    group = "tiles"
    is_shown = staticmethod(lambda obj: tumble_of(obj).tiles.enabled)

    def draw_settings(self, layout: Any, tiles: Any, context: Any) -> None:
        layout.prop(tiles, "source")
        if tiles.source == "IMAGE":
            layout.template_ID(tiles, "image", open="image.open")
            layout.prop(tiles, "invert")
        else:
            layout.template_ID(tiles, "text", open="text.open")
            layout.label(text="# solid   . open   / \\ slopes", icon="INFO")
        layout.prop(tiles, "size")
        layout.operator("tumble.rebuild_tile_map", icon="FILE_REFRESH")
