"""An image's pixels, and the outline of what is opaque in it."""

import zlib
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...solver.algebra.arrays import Flags, Floats, Ints
from ...solver.shapes.outline import signed_area
from . import polygons
from .errors import SceneError
from .meshes import corners_of, points_of, read_array

_MOST_PIXELS = 512
_PIXEL_ART = 48
"""An image no larger than this keeps its steps."""
_SPECK = 1e-3
"""Of the largest area: smaller islands and holes are left out."""
_MOST_REMEMBERED = 64
_outline_cache: dict[int, tuple[object, int | None, list[Floats] | None]] = {}
"""A panel asks on every redraw, and reading a large image is slow."""

_Cutout = tuple[Floats, Ints]
"""Points (n, 3) and triangles."""


def pixels_of(image: Any) -> Floats | None:
    """(rows, columns, 4), from the bottom row up. None if its file is missing."""
    width, height = image.size
    if not width or not height:
        return None
    flat: Any = np.empty(width * height * image.channels, np.float32)
    image.pixels.foreach_get(flat)
    pixels = flat.reshape(height, width, -1)
    if image.channels == 4:
        return pixels
    colours = pixels[..., :3] if image.channels > 2 else pixels[..., :1].repeat(3, -1)
    return np.dstack([colours, np.ones((height, width), np.float32)])


def image_of(obj: Any) -> Any:
    """The image of an Empty, or the one whose alpha a mesh's only material uses."""
    if obj.type == "EMPTY":
        return obj.data
    slots = obj.material_slots if obj.type == "MESH" else []
    tree = slots[0].material.node_tree if len(slots) == 1 and slots[0].material else None
    for node in tree.nodes if tree else ():
        if node.type == "TEX_IMAGE" and node.image and node.outputs["Alpha"].is_linked:
            sources = [link.from_socket.name for link in node.inputs["Vector"].links]
            if sources in ([], ["UV"]):
                return node.image
    return None


def cut_empty(obj: Any) -> _Cutout:
    size = np.array(obj.data.size, float) if all(obj.data.size) else np.ones(2)
    size *= obj.empty_display_size / size.max()
    loops = _opaque(obj, obj.data) or [np.array([0, 1, 1 + 1j, 1j])]
    points, triangles = polygons.triangulate_region(polygons.sides_of(loops))
    places = (polygons.as_pairs(points) + np.array(obj.empty_image_offset)) * size
    return np.column_stack([places, np.zeros(len(places))]), triangles


def cut_mesh(obj: Any, mesh: Any, image: Any) -> _Cutout | None:
    """None unless the mesh is a sheet with the image laid evenly on it, once."""
    layer = next((each for each in mesh.uv_layers if each.active_render), None)
    if layer is None or not len(layer.data):
        return None
    uv = read_array(layer.data, "uv", 2).astype(float)
    places = points_of(mesh)[corners_of(mesh)].astype(float)
    given = np.column_stack([uv, np.ones(len(uv))])
    mapping, _, rank, _ = np.linalg.lstsq(given, places, rcond=None)
    uneven = np.abs(given @ mapping - places).max() > 1e-3 * np.ptp(places, axis=0).max()
    if rank < 3 or uneven or np.abs(uv - 0.5).max() > 0.51 or not (loops := _opaque(obj, image)):
        return None
    faces = (uv @ np.array([1, 1j]))[read_array(mesh.loop_triangles, "loops", 3, np.int32)]
    sheet = polygons.union_outlines(polygons.boundary_of(faces))
    points, triangles = polygons.triangulate_region(polygons.sides_of([*loops, *sheet]), least=2)
    if not len(triangles):
        raise _transparent_error(obj)
    used, triangles = np.unique(triangles, return_inverse=True)
    return polygons.as_pairs(points[used]) @ mapping[:2] + mapping[2], triangles.reshape(-1, 3)


def _transparent_error(obj: Any) -> SceneError:
    return SceneError(f'The image of "{obj.name}" is wholly transparent. Choose another', obj)


def _opaque(obj: Any, image: Any) -> list[Floats] | None:
    if (loops := opaque_loops(image)) == []:
        raise _transparent_error(obj)
    return loops


def opaque_loops(image: Any) -> list[Floats] | None:
    """In the image's unit square. None if all of it is opaque."""
    path = Path(bpy.path.abspath(image.filepath, library=image.library))
    packed = image.packed_file.size if image.packed_file else None
    changed = _last_changed(path)
    state = (path, changed, packed, image.size[:], image.alpha_mode)
    if len(_outline_cache) > _MOST_REMEMBERED:
        _outline_cache.clear()
    last_state, last_sum, loops = _outline_cache.get(image.session_uid, (None, None, None))
    if last_state == state and not image.is_dirty:
        return loops
    pixels = None if image.alpha_mode == "NONE" else pixels_of(image)
    checksum = None if pixels is None else zlib.crc32(pixels.data)
    # A file that has changed on disk shows its old pixels until the image is reloaded.
    if checksum != last_sum or last_state is None:
        loops = None if pixels is None else _trace_alpha(pixels)
        is_saved = not image.is_dirty and (packed or changed is not None)
        _outline_cache[image.session_uid] = state if is_saved else None, checksum, loops
    return loops


def _last_changed(path: Path) -> float | None:
    """None for a file that cannot be reached, as on a share that is closed to us."""
    try:
        return path.stat().st_mtime if path.is_file() else None
    except OSError:
        return None


def _trace_alpha(pixels: Floats) -> list[Floats] | None:
    rows, columns = (
        ((np.arange(kept := min(count, _MOST_PIXELS)) + 0.5) * count / kept).astype(int)
        for count in pixels.shape[:2]
    )
    opaque = pixels[rows[:, None], columns, 3] >= 0.5
    if opaque.all():
        return None
    loops = _borders(opaque)
    if max(opaque.shape) > _PIXEL_ART and loops:
        least = _SPECK * max(map(signed_area, loops))
        loops = [_smooth(loop) for loop in loops if abs(signed_area(loop)) > least]
    return [loop.real / len(columns) + 1j * loop.imag / len(rows) for loop in loops]


def _smooth(steps: Floats) -> Floats:
    """A straight run keeps its corners, and a stair becomes a slope."""
    corners = polygons.simplify_loop(steps, 0.1)
    ways = np.roll(corners, -1) - corners
    sharp = (np.abs(ways) > 2) & (np.abs(np.roll(ways, 1)) > 2)
    points = np.column_stack([corners, corners + ways / 2])
    smooth = polygons.simplify_loop(points[np.column_stack([sharp, np.ones_like(sharp)])], 0.5)
    return smooth if len(smooth) > 2 else corners


def _borders(opaque: Flags) -> list[Floats]:
    padded, sides = np.pad(opaque, 1), [np.zeros((0, 2), complex)]
    for way in (1 + 0j, 1j, -1 + 0j, -1j):
        beyond = np.roll(padded, (-int(way.imag), -int(way.real)), (0, 1))
        row, column = np.nonzero(padded & ~beyond)
        middles = column - 0.5 + 1j * (row - 0.5)
        sides.append(middles[:, None] + way * np.array([0.5 - 0.5j, 0.5 + 0.5j]))
    points, edges = np.unique(np.concatenate(sides).ravel(), return_inverse=True)
    return polygons.trace_loops(points, edges.reshape(-1, 2))
