"""Check the meshes of a shot that deform, and hand over their frames as they are needed."""

from __future__ import annotations

import math

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats
from ..algebra.conversion import vec
from ..algebra.errors import PhysicsError, naming
from ..controllers.deformations import DeformingMeshes, ShapeTransition, make_deformable
from ..shapes.shapes3 import MeshShape
from ..world.entity import Entity
from ..world.world3 import World3
from .pose_tracks import are_steps
from .shot import Deformation, Shot


class Deformations:
    def __init__(self, shot: Shot, world: World3, meshes: DeformingMeshes) -> None:
        self._meshes, self._windows = meshes, list[range]()
        self._world = world
        self._sources: list[tuple[Floats, Floats]] = []
        for entity, body in zip(world.entities, shot.bodies, strict=True):
            if body.deformation is not None:
                self._add(entity, body.deformation, shot.frame_rate)

    def __len__(self) -> int:
        return len(self._sources)

    def _add(self, entity: Entity, deformation: Deformation, frame_rate: float) -> None:
        with naming(entity.label, entity.name):
            frames = _checked(entity, deformation)
            flags = np.zeros(len(frames)) if deformation.cuts is None else deformation.cuts
            cuts = checks.finite_array(flags, "its deformation's cuts", (len(frames),)).nonzero()[0]
        arrivals = np.full(len(frames), ShapeTransition.SMOOTH)
        arrivals[cuts] = np.where(
            are_steps(cuts, frame_rate), ShapeTransition.STEP, ShapeTransition.CUT
        )
        assert entity.collider is not None
        points = np.asarray(getattr(entity.collider.shape, "vertices", None), float)
        middle = (points.min(0) + points.max(0)) / 2
        mesh = self._meshes.meshes.append()
        mesh.body = entity.index
        mesh.first_frame, mesh.frame_count = deformation.first_frame, len(frames)
        mesh.first_arrival = self._meshes.arrivals.extend(arrivals)
        half = np.maximum(middle - frames.min(0).min(0), frames.max(0).max(0) - middle)
        make_deformable(self._world.core.state, mesh, vec(half))
        entity.kinematic = True
        self._sources.append((frames, middle))

    def load(self, start: float, end: float) -> None:
        """All that the ticks between these two frames need."""
        meshes, windows = self._meshes.meshes, []
        for mesh in (meshes[index] for index in range(len(meshes))):
            own = (math.floor(start) - mesh.first_frame, math.ceil(end) - mesh.first_frame)
            first, last = (min(max(frame, 0), mesh.frame_count - 1) for frame in own)
            windows.append(range(first, last + 1))
        if windows == self._windows:
            return
        self._windows = windows
        self._meshes.vertices.clear()
        for index, (window, (frames, middle)) in enumerate(
            zip(windows, self._sources, strict=True)
        ):
            vertices = frames[window.start : window.stop].reshape(-1, 3) - middle
            meshes[index].loaded = window.start
            meshes[index].first = self._meshes.vertices.extend(vertices)


def _checked(entity: Entity, deformation: Deformation) -> Floats:
    shape = entity.collider.shape if entity.collider else None
    if not isinstance(shape, MeshShape):
        raise PhysicsError("only a collider that is one MeshShape can deform")
    count, frames = len(np.asarray(shape.vertices)), np.asarray(deformation.vertices)
    if frames.dtype.kind not in "fiu" or frames.shape[1:] != (count, 3) or not len(frames):
        raise PhysicsError(
            f"its deformation must be (frames, {count}, 3) numbers, not {frames.shape}"
        )
    checks.within(frames, "its deformation", checks.SIZES[1])
    if not isinstance(deformation.first_frame, int | np.integer):
        raise PhysicsError("its deformation's first_frame must be a whole number")
    checks.number(deformation.first_frame, "its deformation's first_frame", -1e9, 1e9)
    return frames if frames.dtype.kind == "f" else frames.astype(float)
