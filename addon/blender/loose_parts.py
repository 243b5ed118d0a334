"""Split a mesh into the parts that an artist sees as separate things."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...solver.algebra.arrays import Floats, Ints
from ...solver.algebra.graphs import components
from .attributes import Attribute, attributes_digest, copy_active_layers, read_attributes
from .geometry import Geometry
from .instances import MOST_PIECES, Template, too_many_pieces
from .meshes import corners_of, read_array
from .texture_spaces import copy_texture_space, uses_generated_coordinates, uses_object_coordinates
from .tri_mesh import TriMesh

_MOST_COMPARED = 32
"""Earlier parts, in the search for an equal one."""


class LoosePart(NamedTuple):
    template: Template
    middle: Floats
    """Of its bounds in the whole mesh. It is the template's origin."""
    first_point: int


def loose_parts(whole: Template, owner: Object, depsgraph: Depsgraph) -> list[LoosePart]:
    """Equal parts share their geometry. What has no faces is left out."""
    mesh = whole.geometry
    if not len(mesh.triangles):
        return []
    labels = _labels(mesh, owner, _outlines(whole.origin, depsgraph))
    count, rounding = labels.max() + 1, 1e-6 * np.abs(mesh.points).max()
    point_rows, places = _by_label(labels, count)
    meshes = _PartMeshes(whole, labels) if whole.mesh else None
    seen: dict[tuple[int, int], list[Geometry]] = defaultdict(list)
    plain: dict[Geometry, Template] = {}
    parts = []
    for label, faces in enumerate(_by_label(labels[mesh.triangles[:, 0]], count)[0]):
        if not len(faces):
            continue
        points = mesh.points[point_rows[label]]
        middle = (points.min(0) + points.max(0)) / 2
        points, alike = points - middle, seen[len(points), len(faces)]
        equal = (e for e in alike[-_MOST_COMPARED:] if np.abs(e.points - points).max() <= rounding)
        if (geometry := next(equal, None)) is None:
            alike.append(geometry := Geometry(points, places[mesh.triangles[faces]]))
        template = (
            meshes.template(label, geometry, middle)
            if meshes
            else plain.setdefault(geometry, replace(whole, geometry=geometry))
        )
        parts.append(LoosePart(template, middle, int(point_rows[label][0])))
    return parts


def _by_label(labels: Ints, count: int) -> tuple[list[Ints], Ints]:
    """The rows that have each label, and each row's place among those."""
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels, minlength=count)
    places = np.empty(len(labels), np.int32)
    places[order] = np.arange(len(labels)) - (sizes.cumsum() - sizes).repeat(sizes)
    return np.split(order, sizes.cumsum()[:-1]), places


def _labels(mesh: TriMesh, owner: Object, outlines: list[tuple[int, Floats]]) -> Ints:
    """For each point. Closed things that touch stay apart, as an Array's do, and seams join."""
    count = len(mesh.points)
    is_rim = np.bincount(mesh.twins)[mesh.twins] == 1
    rim = np.unique(mesh.edges[:, is_rim])
    seams = np.array([rim, rim[TriMesh(mesh.points[rim], mesh.triangles[:0]).same_places]])
    labels = np.unique(components(np.hstack([mesh.edges, seams]), count), return_inverse=True)[1]
    if len(np.unique(labels[mesh.triangles[:, 0]])) > MOST_PIECES:
        raise too_many_pieces(owner)
    islands = int(labels.max()) + 1
    low, high = np.full((islands, 3), np.inf), np.full((islands, 3), -np.inf)
    np.minimum.at(low, labels, mesh.points)
    np.maximum.at(high, labels, mesh.points)
    links = [(0, 0), *_letter_links(low, high, outlines)]
    if not outlines:
        # An eye in a head, or the inside of a shell, is no thing by itself.
        places = np.arange(count)
        places[rim] = seams[1]
        welded = TriMesh(mesh.points, places[mesh.triangles])
        open_ones = labels[welded.edges[0, np.bincount(welded.twins)[welded.twins] == 1]]
        volumes = np.bincount(labels[mesh.triangles[:, 0]], mesh.volumes, islands)
        sizes = (high - low).sum(axis=1)
        for inner in np.union1d(open_ones, np.flatnonzero(volumes < 0)).tolist():
            larger = np.flatnonzero(sizes > 1.01 * sizes[inner])
            around = larger[((low[larger] <= low[inner]) & (high[larger] >= high[inner])).all(1)]
            links += [(inner, around[sizes[around].argmin()])] if len(around) else []
    return np.unique(components(np.array(links).T, islands), return_inverse=True)[1][labels]


def _outlines(obj: Object, depsgraph: Depsgraph) -> list[tuple[int, Floats]]:
    """Of a text: the character that each outline is of, and its points in the plane."""
    if obj.type != "FONT":
        return []
    evaluated: Any = obj.evaluated_get(depsgraph)
    try:
        return [
            (each.character_index, read_array(each.bezier_points, "co", 3)[:, :2])
            for each in evaluated.to_curve(depsgraph).splines
            if each.bezier_points
        ]
    finally:
        evaluated.to_curve_clear()


def _letter_links(
    low: Floats, high: Floats, outlines: list[tuple[int, Floats]]
) -> list[tuple[int, int]]:
    """Pairs of islands that are of one character, as an i and its dot are."""
    if not outlines:
        return []
    middles = np.array([points.min(0) + points.max(0) for _, points in outlines]) / 2
    firsts: dict[int, int] = {}
    links = []
    for island, (start, end) in enumerate(zip(low[:, :2], high[:, :2], strict=True)):
        distances = np.abs(middles - (start + end) / 2).max(axis=1)
        if distances.min() <= (end - start).max() / 4:  # A modifier may have made it elsewhere.
            links.append((island, firsts.setdefault(outlines[distances.argmin()][0], island)))
    return links


class _PartMeshes:
    """Makes a mesh of each part, with all its attributes. Those that look alike share one."""

    def __init__(self, template: Template, labels: Ints) -> None:
        whole: Any = template.mesh
        self._whole, self._attributes = template, read_attributes(whole)
        self._made: dict[object, Template] = {}
        self._keeps_origin = uses_object_coordinates(whole.materials)
        self._is_textured = self._keeps_origin or uses_generated_coordinates(whole.materials)
        del self._attributes["position"]
        corners, edges = corners_of(whole), self._attributes[".edge_verts"].values
        self._starts = read_array(whole.polygons, "loop_start", 1, np.int32)[:, 0]
        owners = {"POINT": labels, "EDGE": labels[edges[:, 0]], "CORNER": labels[corners]}
        owners["FACE"] = owners["CORNER"][self._starts]
        self._rows, self._places = {}, {}
        for domain, each in owners.items():
            self._rows[domain], self._places[domain] = _by_label(each, labels.max() + 1)
        numbered = {".edge_verts": "POINT", ".corner_vert": "POINT", ".corner_edge": "EDGE"}
        for name, domain in numbered.items():
            own = self._attributes[name]
            self._attributes[name] = own._replace(values=self._places[domain][own.values])
        self._normals = whole.has_custom_normals and read_array(whole.corner_normals, "vector", 3)

    def template(self, label: int, geometry: Geometry, middle: Floats) -> Template:
        attributes = {
            name: each._replace(values=each.values[self._rows[each.domain][label]])
            for name, each in self._attributes.items()
        }
        key = label if self._is_textured else (geometry, attributes_digest(attributes))
        if key not in self._made:
            origin = -middle * self._keeps_origin
            mesh = self._new(label, geometry.points - origin, attributes)
            if self._is_textured:
                copy_texture_space(self._whole.mesh, mesh, middle + origin)
            self._made[key] = Template(geometry, self._whole.origin, mesh, origin)
        return self._made[key]

    def _new(self, label: int, points: Floats, attributes: dict[str, Attribute]) -> Mesh:
        whole: Any = self._whole.mesh
        rows = {domain: each[label] for domain, each in self._rows.items()}
        mesh: Any = bpy.data.meshes.new(whole.name)
        elements = mesh.vertices, mesh.edges, mesh.loops, mesh.polygons
        for items, domain in zip(elements, ("POINT", "EDGE", "CORNER", "FACE"), strict=True):
            items.add(len(rows[domain]))
        mesh.vertices.foreach_set("co", points.ravel())
        mesh.polygons.foreach_set("loop_start", self._places["CORNER"][self._starts[rows["FACE"]]])
        for name, attribute in attributes.items():
            attribute.write(mesh, name)
        for material in whole.materials:
            mesh.materials.append(material)
        copy_active_layers(whole, mesh)
        mesh.update()
        if self._normals is not False:
            mesh.normals_split_custom_set(self._normals[rows["CORNER"]].tolist())
        return mesh
