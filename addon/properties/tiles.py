"""`obj.tumble.tiles`: what a tile map's mesh is built from."""

from bpy.types import Image, PropertyGroup, Text

from .declarations import choice, distance, pointer, switch

_SOURCES = (
    ("TEXT", "Text", "A line for each row, and a character for each tile", "TEXT", 0),
    ("IMAGE", "Image", "A pixel for each tile", "IMAGE_DATA", 1),
)
TILE_SIZE = distance(
    "Tile Size", "The width and height of one tile", default=1.0, min=1e-4, soft_max=10.0
)


class TumbleTiles(PropertyGroup):
    enabled: switch("Tile Map", "The mesh is built from tiles")
    source: choice("Source", "What the tiles are read from", items=_SOURCES)
    text: pointer(
        "Text",
        "# is solid and . is open. / and \\ are slopes, and F and 7 sloping ceilings",
        type=Text,
    )
    image: pointer(
        "Image", "Its opaque pixels are solid or, if all are opaque, its dark ones", type=Image
    )
    invert: switch("Invert", "Swap the image's solid and open pixels")
    size: TILE_SIZE
