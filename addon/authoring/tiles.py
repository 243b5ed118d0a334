"""Build a tile map as a mesh, which collides by its outline like any other."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Object, Scene, Text
from mathutils import Quaternion

from ...solver import PLANES, PhysicsError, TileMap
from ...solver.algebra import checks
from ...solver.algebra.arrays import Ints
from ...solver.tiles.grid import CORNERS
from ..blender.errors import SceneError, scene_errors
from ..blender.image_outlines import pixels_of
from ..properties.access import is_linked, tumble_of
from .linking import link

_MOST_TILES = 512 * 512
_STARTER = """\
#..........#
#..........#
#...####...#
#..........#
#\\......../#
############
"""


def add_tile_map(scene: Scene, source: Text | Image | None = None, size: float = 1.0) -> Object:
    """A passive mesh in the scene's plane, with its lower left corner at the 3D cursor.

    With no `source` it gets a new text block to start from.
    """
    with scene_errors():
        checks.size(size, "The size of a tile")
    if source is None:
        source = bpy.data.texts.new("Tile Map")
        source.write(_STARTER)
    if not isinstance(source, Text | Image):
        raise SceneError(f"A tile map is made from a text block or an image, not {source!r}")
    cells = _cells(source, f'The tile map "{source.name}"', invert=False)
    obj = bpy.data.objects.new("Tile Map", bpy.data.meshes.new("Tile Map"))
    tiles = tumble_of(obj).tiles
    tiles.enabled, tiles.size = True, size
    tiles.source = "TEXT" if isinstance(source, Text) else "IMAGE"
    setattr(tiles, tiles.source.lower(), source)
    _build(obj.data, cells, size)
    obj.location = scene.cursor.location
    obj.rotation_euler = Quaternion(list(PLANES[tumble_of(scene).plane].rotation)).to_euler()
    tumble_of(obj).body.type = "PASSIVE"
    link(scene, obj)
    return obj


def rebuild_tile_map(obj: Object) -> None:
    """Read its source again. Its materials and modifiers stay, and after an error its mesh too."""
    tiles, mesh = tumble_of(obj).tiles, obj.data
    if obj.type != "MESH" or mesh is None or not tiles.enabled:
        raise SceneError(f'"{obj.name}" is not a tile map. Use Add Tile Map', obj)
    if is_linked(obj) or mesh.library or obj.mode != "OBJECT":
        raise SceneError(f'The mesh of "{obj.name}" must be local, and in Object Mode', obj)
    if (source := getattr(tiles, tiles.source.lower())) is None:
        raise SceneError(
            f'The tile map "{obj.name}" has no {tiles.source.lower()}. Choose one', obj
        )
    label = f'The tile map "{obj.name}", from "{source.name}",'
    _build(mesh, _cells(source, label, invert=tiles.invert), tiles.size)


def _cells(source: Text | Image, label: str, *, invert: bool) -> Ints:
    """(rows, columns), top row first."""
    rows = source.as_string() if isinstance(source, Text) else _solid(source, label) ^ invert
    try:
        cells = TileMap(rows).cells
    except PhysicsError as error:
        raise SceneError(f"{label} cannot be built: {error}") from None
    if cells.size > _MOST_TILES:
        raise SceneError(f"{label} has {cells.size:,} tiles. Use at most {_MOST_TILES:,}")
    if not cells.any():
        raise SceneError(f"{label} has no solid tile. Add some")
    return cells


def _solid(image: Image, label: str) -> Ints:
    if (pixels := pixels_of(image)) is None:
        raise SceneError(f"{label} has no pixels. Find the image's missing file")
    opaque = pixels[..., 3] >= 0.5
    return (pixels[..., :3].mean(axis=2) < 0.5 if opaque.all() else opaque)[::-1].astype(int)


def _build(mesh: Any, cells: Ints, size: float) -> None:
    """A face for each tile, which shows the whole of a texture."""
    rows, columns = np.nonzero(cells[::-1])
    shapes = [CORNERS[tile] for tile in cells[::-1][rows, columns].tolist()]
    counts = np.array([len(shape) for shape in shapes])
    within = np.array([corner for shape in shapes for corner in shape], complex)
    points, corners = np.unique((columns + 1j * rows).repeat(counts) + within, return_inverse=True)
    listed, ends = corners.tolist(), counts.cumsum().tolist()
    mesh.clear_geometry()
    mesh.from_pydata(
        (size * np.column_stack([points.real, points.imag, 0 * points.real])).tolist(),
        [],
        [listed[start:end] for start, end in zip([0, *ends], ends, strict=False)],
    )
    mesh.uv_layers.new().data.foreach_set("uv", within.view(float).astype(np.float32))
    mesh.update()
