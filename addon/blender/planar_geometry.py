"""What an object shows in 2D: its faces, wires, Grease Pencil strokes and cut-out image."""

import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix
from mathutils.geometry import tessellate_polygon

from ...solver.algebra.arrays import Floats
from .errors import SceneError
from .geometry import Geometry, GeometryReader, may_instance
from .image_outlines import cut_empty, cut_mesh, image_of
from .matrices import transform
from .meshes import read_array
from .object_types import GEOMETRY_TYPES, PENCIL_TYPES, is_image_empty
from .scene_settings import plane_of

_PIXELS = 2000.0
"""An old stroke's width for each unit of its radius."""


def reader_for(depsgraph: Depsgraph) -> GeometryReader:
    return (PlanarGeometryReader if plane_of(depsgraph.scene) else GeometryReader)(depsgraph)


class PlanarGeometryReader(GeometryReader):
    def _key(self, obj: Object) -> object:
        return super()._key(obj), image_of(obj)

    def _geometry(self, obj: Object) -> Geometry:
        evaluated: Any = obj.evaluated_get(self._depsgraph)
        if obj.type in PENCIL_TYPES:
            return _grease_pencil_geometry(obj, evaluated)
        if is_image_empty(obj):
            return Geometry(*cut_empty(obj))
        faces = super()._geometry(obj)
        if obj.type not in GEOMETRY_TYPES or may_instance(obj):
            return faces
        mesh = evaluated.to_mesh()
        try:
            if (image := image_of(obj)) and (cut := cut_mesh(obj, mesh, image)):
                return Geometry(*cut)
            loose = np.ones(len(mesh.edges), bool)
            loose[read_array(mesh.loops, "edge_index", 1, np.int32)] = False
            wires = read_array(mesh.edges, "vertices", 2, np.int32)[loose]
            return Geometry(faces.points, faces.triangles, wires)
        finally:
            evaluated.to_mesh_clear()


class _Stroke(NamedTuple):
    points: Floats
    radii: Floats
    is_closed: bool
    is_filled: bool
    has_line: bool


def _grease_pencil_geometry(obj: Any, evaluated: Any) -> Geometry:
    """Of the layers that are shown, on the current frame."""
    read = _old_strokes if obj.type == "GPENCIL" else _strokes
    strokes = [
        stroke
        for layer in evaluated.data.layers
        if not layer.hide
        for stroke in read(obj, evaluated, layer)
        if len(stroke.points) > 1 and (stroke.is_filled or stroke.has_line)
    ]
    if not strokes:
        raise SceneError(f'"{obj.name}" has no strokes on the first frame. Draw some', obj)
    triangles, lines, first = [np.zeros((0, 3), int)], [np.zeros((0, 2), int)], 0
    for stroke in strokes:
        index = first + np.arange(len(stroke.points))
        if stroke.is_filled:
            found = tessellate_polygon([stroke.points.tolist()])
            triangles.append(first + np.array(found, int).reshape(-1, 3))
        if stroke.has_line:
            ring = np.column_stack([index, np.roll(index, -1)])
            lines.append(ring if stroke.is_closed else ring[:-1])
        first += len(index)
    points, radii = (np.concatenate([each[field] for each in strokes]) for field in (0, 1))
    return Geometry(points, np.concatenate(triangles), np.concatenate(lines), radii)


def _material_style(obj: Any, index: int) -> tuple[bool, bool]:
    """Whether a material fills, and whether it draws a line."""
    material = obj.material_slots[index].material if index < len(obj.material_slots) else None
    style = material.grease_pencil if material else None
    if style is None:
        return False, True
    return style.show_fill and not style.hide, style.show_stroke and not style.hide


def _old_strokes(obj: Any, evaluated: Any, layer: Any) -> Iterator[_Stroke]:
    """Blender has applied the layer's transform to these."""
    for stroke in layer.active_frame.strokes if layer.active_frame else ():
        width = max(stroke.line_width + layer.line_change, 1) * evaluated.data.pixel_factor
        yield _Stroke(
            read_array(stroke.points, "co", 3).astype(float),
            read_array(stroke.points, "pressure", 1)[:, 0] * (width / _PIXELS),
            stroke.use_cyclic,
            *_material_style(obj, stroke.material_index),
        )


def _strokes(obj: Any, _evaluated: Any, layer: Any) -> Iterator[_Stroke]:
    frame = layer.current_frame()
    drawing = frame.drawing if frame else None
    if drawing is None or not len(drawing.strokes):
        return
    ends = [each.value for each in drawing.curve_offsets]

    def attribute(name: str, count: int, default: Any) -> Any:
        found = drawing.attributes.get(name)
        return np.array([each.value for each in found.data] if found else [default] * count)

    points = read_array(drawing.attributes["position"].data, "vector", 3)
    points = transform(np.array(_matrix(layer)), points)
    radii, count = attribute("radius", ends[-1], 0.01), len(ends) - 1
    cyclic, materials = attribute("cyclic", count, False), attribute("material_index", count, 0)
    # From Blender 5.1 each stroke says for itself what it shows.
    by_stroke = hasattr(drawing.strokes[0], "fill_id")
    fills, hidden = attribute("fill_id", count, 0), attribute("hide_stroke", count, False)
    for number in range(count):
        own = slice(ends[number], ends[number + 1])
        own_style = bool(fills[number]), not hidden[number]
        style = own_style if by_stroke else _material_style(obj, int(materials[number]))
        yield _Stroke(points[own], radii[own], bool(cyclic[number]), *style)


def grease_pencil_state(pencil: Any) -> Iterator[Any]:
    """Of every frame, as plain values, to tell when a drawing has been edited."""
    for layer in pencil.layers:
        yield layer.hide, np.array(getattr(layer, "matrix_layer", None) or _matrix(layer)).tobytes()
        for frame in layer.frames:
            if hasattr(frame, "strokes"):
                arrays = [read_array(each.points, "co", 3) for each in frame.strokes]
            else:
                found = frame.drawing.attributes.get("position") if frame.drawing else None
                arrays = [read_array(found.data, "vector", 3)] if found else []
            yield frame.frame_number, hashlib.sha256(b"".join(map(bytes, arrays))).digest()


def _matrix(layer: Any) -> Any:
    return Matrix.LocRotScale(layer.translation, layer.rotation, layer.scale)
