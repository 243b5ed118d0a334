"""All of a world's hulls, meshes and outlines in flat arrays, for kernels to take in batches."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.planes import Plane
from ..shapes.outline import Outline
from ..shapes.piece import Geometry
from ..shapes.polytope import Polytope
from ..shapes.tree import Tree, boxes_from
from ..shapes.triangles import TriangleMesh

_SHELVES: dict[type, str] = {Outline: "outlines", Polytope: "hulls", TriangleMesh: "meshes"}


class Ragged:
    """Arrays of different lengths, laid end to end along their last axis."""

    def __init__(self, values: Floats, counts: Ints) -> None:
        self.values, self.counts = np.ascontiguousarray(values), counts
        self.starts = counts.cumsum() - counts

    @classmethod
    def of(cls, arrays: Sequence[Floats]) -> Ragged:
        return cls(np.concatenate(arrays, -1), np.array([array.shape[-1] for array in arrays]))

    def padded(self, which: Ints) -> Floats:
        """(..., longest, n). Short ones repeat their last entry, which no kernel minds."""
        counts = self.counts[which]
        steps = np.minimum(np.arange(counts.max())[:, None], counts - 1)
        return self.values.take(self.starts[which] + steps, -1)


class Hulls:
    def __init__(self, hulls: Sequence[Polytope]) -> None:
        self.vertices = Ragged.of([hull.vertices for hull in hulls])
        self.planes = Ragged.of([hull.planes for hull in hulls])
        self.edges = Ragged.of([hull.edges for hull in hulls])
        self.edge_faces = Ragged.of([hull.edge_faces for hull in hulls])
        self.faces = Ragged(
            np.concatenate([hull.corners for hull in hulls], -1),
            np.concatenate([hull.corner_counts for hull in hulls]),
        )
        # Hulls of one class are padded alike, which at most doubles the smallest.
        self.size_class = np.maximum(np.ceil(np.log2(self.edges.counts / 48)), 0).astype(int)


class Meshes:
    def __init__(self, meshes: Sequence[TriangleMesh]) -> None:
        vertices = Ragged.of([mesh.vertices for mesh in meshes])
        triangles = Ragged.of([mesh.triangles for mesh in meshes])
        first_vertex = vertices.starts.repeat(triangles.counts)
        self.starts, self.counts = triangles.starts, triangles.counts
        self.vertices = vertices.values
        self.triangles = triangles.values + first_vertex
        self.wings = np.concatenate([mesh.wings for mesh in meshes], -1) + first_vertex
        self.tree, self.roots = Tree.forest([mesh.tree for mesh in meshes], triangles.starts)
        self._first_vertices, self.bends = vertices.starts, False

    def corners(self, triangle: Ints) -> Floats:
        """(3, corner, n), in the mesh's frame."""
        return self.vertices.take(self.triangles.take(triangle, -1), -1)

    @cached_property
    def velocities(self) -> Floats:
        """Of the vertices, in their mesh's frame."""
        return np.zeros_like(self.vertices)

    def bend(self, mesh: int, vertices: Floats, velocities: Floats) -> None:
        """The vertices must stay within what the mesh was last refitted to."""
        own = slice(self._first_vertices[mesh], self._first_vertices[mesh] + vertices.shape[1])
        self.vertices[:, own], self.velocities[:, own], self.bends = vertices, velocities, True

    def refit(self, mesh: int, low: Floats, high: Floats) -> None:
        """Let each of a mesh's vertices be anywhere between these two (3, v)."""
        first = self.starts[mesh]
        corners = self.triangles[:, first : first + self.counts[mesh]] - self._first_vertices[mesh]
        boxes = boxes_from(low, high).take(corners, -1).min(1)
        self.tree.refit(int(self.roots[mesh - 1]) + 1 if mesh else 0, boxes, first)


class Library:
    def __init__(self, plane: Plane | None = None) -> None:
        self.plane = plane
        """In which all shapes lie, if the world is 2D."""
        self._numbers: dict[type, dict[Any, int]] = {kind: {} for kind in _SHELVES}
        self._guests: list[Geometry] = []
        self.horizon = 0.0
        """The seconds over which the meshes' bending is foreseen."""

    def number(self, geometry: Geometry) -> int:
        """Adds the geometry if it is new."""
        if geometry is not None:
            self._drop_guests()
        return self._number(geometry)

    def guest_numbers(self, geometries: Sequence[Geometry]) -> list[int]:
        """For a query. What is new stays only until something else is, so nothing piles up."""
        if not all(map(self._has, geometries)):
            self._drop_guests()
            self._guests = [each for each in dict.fromkeys(geometries) if not self._has(each)]
        return [self._number(each) for each in geometries]

    def _has(self, geometry: Geometry) -> bool:
        return geometry is None or geometry in self._numbers[type(geometry)]

    def _number(self, geometry: Geometry) -> int:
        if geometry is None:
            return 0
        numbers = self._numbers[type(geometry)]
        if geometry not in numbers:
            vars(self).pop(_SHELVES[type(geometry)], None)
        return numbers.setdefault(geometry, len(numbers))

    def _drop_guests(self) -> None:
        """They have the last numbers, so all others keep theirs."""
        while self._guests:
            guest = self._guests.pop()
            del self._numbers[type(guest)][guest]
            vars(self).pop(_SHELVES[type(guest)], None)

    @cached_property
    def outlines(self) -> Ragged:
        return Ragged.of([outline.sides for outline in self._numbers[Outline]])

    @cached_property
    def hulls(self) -> Hulls:
        return Hulls(list(self._numbers[Polytope]))

    @cached_property
    def meshes(self) -> Meshes:
        return Meshes(list(self._numbers[TriangleMesh]))
