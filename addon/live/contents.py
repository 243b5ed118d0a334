"""Digests of what is painted: weights and pixels. Large ones are slow to read, and are kept."""

import zlib
from collections.abc import Callable
from itertools import chain
from typing import Any

import bmesh
import numpy as np
from bpy.types import Depsgraph, Image, Mesh

from ..basics.images import pixels_of

_FEW_VERTICES, _FEW_PIXELS = 1000, 256 * 256
"""So few are read every time."""

_known: dict[int, tuple[object, int]] = {}


def weights_digest(mesh: Any) -> int:
    """Zero if there are none."""
    count = len(mesh.vertices)
    return _weights(mesh) if count <= _FEW_VERTICES else _kept(mesh, count, _weights)


def pixels_digest(image: Any) -> int:
    """Zero for a film, whose pixels go with the frame."""
    if image.source not in ("FILE", "GENERATED", "TILED"):
        return 0
    width, height = image.size
    if width * height <= _FEW_PIXELS or image.is_dirty:  # Blender does not report every stroke.
        _known.pop(image.session_uid, None)
        return _pixels(image)
    made = image.generated_type, image.generated_color[:]
    return _kept(image, (image.filepath, width, height, made), _pixels)


def note_edits(depsgraph: Depsgraph) -> None:
    if _known and (depsgraph.id_type_updated("MESH") or depsgraph.id_type_updated("IMAGE")):
        for update in depsgraph.updates:
            if isinstance(update.id, Mesh | Image):
                original: Any = update.id.original
                _known.pop(original.session_uid, None)


def forget() -> None:
    _known.clear()


def _kept(block: Any, state: object, read: Callable[[Any], int]) -> int:
    if _known.get(block.session_uid, (None,))[0] != state:
        _known[block.session_uid] = state, read(block)
    return _known[block.session_uid][1]


def _weights(mesh: Any) -> int:
    copy: Any = bmesh.new()  # Its weights are several times as quick to read.
    try:
        copy.from_mesh(mesh, face_normals=False, vertex_normals=False)
        layer = copy.verts.layers.deform.active
        members = [] if layer is None else [vertex[layer].items() for vertex in copy.verts]
    finally:
        copy.free()
    pairs = np.fromiter(chain.from_iterable(chain.from_iterable(members)), np.float32)
    vertices = np.arange(len(members), dtype=np.float32).repeat(list(map(len, members)))
    return zlib.crc32(np.column_stack([vertices, pairs.reshape(-1, 2)]).tobytes())


def _pixels(image: Any) -> int:
    pixels: Any = pixels_of(image)
    return 0 if pixels is None else zlib.crc32(pixels)
