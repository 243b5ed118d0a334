"""`obj.tumble.tiles`: what a tile map's mesh is built from."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty
from bpy.types import Image, PropertyGroup, Text

from .declarations import UNKEYABLE

SOURCES = (
    ("TEXT", "Text", "A line for each row, and a character for each tile", "TEXT", 0),
    ("IMAGE", "Image", "A pixel for each tile", "IMAGE_DATA", 1),
)
TILE_SIZE: dict[str, Any] = {
    "name": "Tile Size",
    "description": "The width and height of one tile",
    "subtype": "DISTANCE",
    "default": 1.0,
    "min": 1e-4,
    "soft_max": 10.0,
}


class TumbleTiles(PropertyGroup):
    enabled: BoolProperty(name="Tile Map", description="The mesh is built from tiles", **UNKEYABLE)
    source: EnumProperty(
        name="Source", description="What the tiles are read from", items=SOURCES, **UNKEYABLE
    )
    text: PointerProperty(
        type=Text,
        name="Text",
        description="# is solid and . is open. / and \\ are slopes, and F and 7 sloping ceilings",
        **UNKEYABLE,
    )
    image: PointerProperty(
        type=Image,
        name="Image",
        description="Its opaque pixels are solid or, if all are opaque, its dark ones",
        **UNKEYABLE,
    )
    invert: BoolProperty(
        name="Invert", description="Swap the image's solid and open pixels", **UNKEYABLE
    )
    size: FloatProperty(**TILE_SIZE, **UNKEYABLE)
