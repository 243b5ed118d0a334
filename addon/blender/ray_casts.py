"""Cast rays at what a scene shows."""

from collections.abc import Container
from typing import Any, NamedTuple

from bpy.types import Depsgraph, Object
from mathutils import Vector

DOWN = Vector((0, 0, -1)).freeze()
_FAR = 1e9
_PAST = 1e-5
"""Of the distance from the origin. Rays are in single precision."""


class Hit(NamedTuple):
    point: Vector
    normal: Vector
    obj: Object
    """Of an instance, the object that it shows."""
    face: int


def cast_ray(
    depsgraph: Depsgraph, start: Any, way: Any, ignored: Container[Object], reach: float = _FAR
) -> Hit | None:
    """The nearest surface along a unit vector, of an object that is not ignored."""
    scene: Any = depsgraph.scene
    origin, way, gone = Vector(start), Vector(way), 0.0
    while gone < reach:
        is_hit, point, normal, face, obj, _ = scene.ray_cast(
            depsgraph, origin + way * gone, way, distance=reach - gone
        )
        if not is_hit:
            break
        if obj.original not in ignored:
            return Hit(point, normal, obj.original, face)
        gone = max(gone, (point - origin).length) + _PAST * (point.length + gone + _PAST)
    return None
