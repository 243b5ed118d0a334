"""`obj.tumble.tiles`: what a tile map's mesh is built from."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty
from bpy.types import Image, PropertyGroup, Text

from .flags import STEADY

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
    enabled: BoolProperty(name="Tile Map", description="The mesh is built from tiles", **STEADY)
    source: EnumProperty(
        name="Source", description="What the tiles are read from", items=SOURCES, **STEADY
    )
    text: PointerProperty(
        type=Text,
        name="Text",
        description="# is solid and . is open. / and \\ are slopes, and F and 7 sloping ceilings",
        **STEADY,
    )
    image: PointerProperty(
        type=Image,
        name="Image",
        description="Its opaque pixels are solid or, if all are opaque, its dark ones",
        **STEADY,
    )
    invert: BoolProperty(
        name="Invert", description="Swap the image's solid and open pixels", **STEADY
    )
    size: FloatProperty(**TILE_SIZE, **STEADY)
