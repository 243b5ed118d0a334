"""An object's evaluated vertices and triangles, with those of its instances."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Depsgraph, Object

from ...solver.algebra.arrays import Floats, Ints
from ..basics.errors import SceneError
from ..basics.meshes import NO_SURFACE, Surface, evaluated_surface, joined
from ..properties.access import GEOMETRY_TYPES, has_geometry
from .instances import instances_of, may_instance, shower_of, staged_showers
from .reliance import modifiers_of


@dataclass(frozen=True, eq=False)
class Geometry:
    points: Floats
    """(n, 3), in the object's own space."""
    triangles: Ints
    """(m, 3)"""
    digest: bytes
    """Equal for equal geometry, whether or not it is one data-block."""
    lines: Ints = field(default_factory=lambda: np.zeros((0, 2), int))
    """(k, 2): edges of no face, which collide only in 2D."""
    radii: Floats | None = None
    """(n,): half the width that those are drawn with."""

    @classmethod
    def of(cls, points: Floats, triangles: Ints, *strokes: Floats) -> "Geometry":
        """`strokes` are the lines, and then the radii."""
        content = b"".join(each.tobytes() for each in (points, triangles, *strokes))
        return cls(points, triangles, hashlib.sha256(content).digest(), *strokes)


class GeometryReader:
    """Reads a mesh once, however many objects show it unchanged. It serves for one frame."""

    def __init__(self, depsgraph: Depsgraph) -> None:
        self._depsgraph = depsgraph
        self._known: dict[object, Geometry] = {}
        self._instances: dict[Object, list[Surface]] = {}

    def read(self, obj: Object) -> Geometry:
        if (key := self._key(obj)) not in self._known:
            self._known[key] = self._geometry(obj)
        return self._known[key]

    def _key(self, obj: Object) -> object:
        plain = obj.type == "MESH" and not modifiers_of(obj) and not obj.show_only_shape_key
        return obj.data if plain else shower_of(obj)

    def surface(self, obj: Object, like: Surface = NO_SURFACE) -> Surface:
        """It may be empty. `like` is the same object's on an earlier frame."""
        parts = self._instanced(obj) if may_instance(obj) else []
        if any(len(part.points) for part in parts):
            surface = joined(parts)
        elif obj.type in GEOMETRY_TYPES:
            surface = evaluated_surface(obj.evaluated_get(self._depsgraph), like)
        else:
            surface = NO_SURFACE
        if not np.isfinite(surface.points).all():
            raise SceneError(f'"{obj.name}" has a vertex whose position is not a number. Delete it')
        return surface

    def _instanced(self, obj: Object) -> list[Surface]:
        shower = shower_of(obj)
        if shower not in self._instances:
            self._list_instances([shower, *staged_showers()])
        if shower.type != "MESH":  # Its own mesh is listed as an instance.
            return self._instances[shower]
        return [evaluated_surface(shower.evaluated_get(self._depsgraph)), *self._instances[shower]]

    def _list_instances(self, showers: Iterable[Object]) -> None:
        """Many at once, since each look goes through the whole scene."""
        wanted = set(showers) - self._instances.keys()
        found = instances_of(wanted, self._depsgraph)
        self._instances.update({shower: found.get(shower, []) for shower in wanted})

    def _geometry(self, obj: Object) -> Geometry:
        if not has_geometry(obj):
            raise SceneError(
                f'"{obj.name}" is a body but has no surface to collide with. '
                "Give it parts or a collider size, or set its body type to None"
            )
        surface = self.surface(obj)
        if not len(surface.points):
            raise SceneError(
                f'"{obj.name}" has no vertices. Give it some, or set its body type to None'
            )
        return Geometry.of(surface.points.astype(float), surface.triangles)
