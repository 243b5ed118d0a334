"""Find the body under the mouse, and the place that the mouse stands for."""

from typing import Any, NamedTuple

import bpy
import numpy as np

from ....solver.algebra.arrays import Floats
from ...blender.errors import SceneError
from ...capture.nodes import Node
from .drag import DragRun

_FARTHEST = 1e5
"""In metres."""
_GRAZING = 0.05
"""The sine of the flattest angle at which a ray still says where it meets a plane."""


class Ray(NamedTuple):
    """In the world, with a direction of length 1."""

    origin: Floats
    direction: Floats
    ahead: Floats
    """The way that its view faces."""

    def on_plane(self, point: Floats, normal: Floats) -> Floats:
        """Where it meets a plane, or if that is seen edge on or behind it, the view's own."""
        slope, height = self.direction @ normal, (point - self.origin) @ normal
        if abs(slope) < _GRAZING or slope * height < 0:
            slope, height = self.direction @ self.ahead, (point - self.origin) @ self.ahead
        return self.origin + self.direction * (height / slope)


def pick(run: DragRun, ray: Ray) -> tuple[int, Floats]:
    """A body and a point on it: on what is seen there, or on a collider that is in front of that,
    as the bones of a rig with no skin are."""
    scene: Any = run.scene
    depsgraph = bpy.context.evaluated_depsgraph_get()
    is_seen, place, _, _, obj, _ = scene.ray_cast(depsgraph, ray.origin, ray.direction)
    seen, error = np.array(place), SceneError("Drag an active body or a ragdoll")
    if is_seen:
        try:
            return run.body_of(Node(obj.original), seen), seen
        except SceneError as refusal:
            error = refusal
    if (found := _on_collider(run, ray)) is None:
        raise error
    if is_seen and run.builder.plane is None and (found[1] - seen) @ ray.direction > 0:
        raise error
    return found


def _on_collider(run: DragRun, ray: Ray) -> tuple[int, Floats] | None:
    metres = run.builder.samples.metres
    if (plane := run.builder.plane) is not None:
        point = ray.on_plane(np.zeros(3), np.eye(3)[plane.depth])
        body, distance = run.nearest(point, run.free) if run.free else (0, np.inf)
        return (body, point) if distance <= 0 else None
    hits = run.posing.world.raycast_all(ray.origin * metres, ray.direction * _FARTHEST)
    own = (hit for hit in hits if hit.entity.index in run.free)
    return next(((hit.entity.index, hit.point / metres) for hit in own), None)
