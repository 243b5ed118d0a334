"""Add a tile map, and build one again."""

from typing import Any

import bpy

from ..authoring.tiles import add_tile_map, rebuild_tile_map
from ..blender.errors import SceneError
from ..blender.scene_settings import plane_of
from ..properties.access import tumble_of
from ..properties.declarations import string
from ..properties.tiles import TILE_SIZE
from .base import OBJECT_MODE, TumbleOperator, select_if_visible


class TUMBLE_OT_add_tile_map(TumbleOperator):
    bl_label = "Add Tile Map"
    bl_description = "Add a mesh of tiles that collides, built from a text block or an image"
    modes = OBJECT_MODE
    needs = {"Set the scene's Dimensions to 2D": lambda context: plane_of(context.scene)}

    text: string("Text", "The text block to read the tiles from")
    image: string("Image", "The image to read, in place of a text block")
    size: TILE_SIZE

    def draw(self, _context: Any) -> None:
        layout = self.split_layout()
        layout.prop_search(self, "text", bpy.data, "texts")
        layout.prop_search(self, "image", bpy.data, "images")
        layout.prop(self, "size")

    def run(self, context: Any) -> None:
        name, blocks = (self.image, bpy.data.images) if self.image else (self.text, bpy.data.texts)
        if name and name not in blocks:
            raise SceneError(f'There is no "{name}" in this file. Choose a text block or an image')
        select_if_visible(context, add_tile_map(context.scene, blocks.get(name), self.size))


class TUMBLE_OT_rebuild_tile_map(TumbleOperator):
    bl_label = "Rebuild"
    bl_description = "Build the mesh again from its text or image, in place of any edits to it"
    modes = OBJECT_MODE
    needs = {
        "Select a tile map": lambda context: (
            context.object and tumble_of(context.object).tiles.enabled
        )
    }

    def run(self, context: Any) -> None:
        rebuild_tile_map(context.object)
