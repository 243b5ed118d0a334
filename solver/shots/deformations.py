"""Bend a shot's meshes, tick by tick."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.checks import PhysicsError, naming
from ..algebra.vectors import length
from ..shapes.collider import Collider3
from ..shapes.shapes3 import MeshShape
from ..world.entity import Entity
from ..world.world3 import World3
from .shot import Deformation, Shot, ShotBody


def own_collider(body: ShotBody) -> Collider3 | None:
    """A mesh that bends cannot be shared."""
    collider = body.collider
    if body.deformation is None or collider is None or not isinstance(collider.shape, MeshShape):
        return collider
    return replace(collider, shape=replace(collider.shape))


class Deformations:
    def __init__(self, shot: Shot, world: World3) -> None:
        self.skins = [
            _Skin(entity, body.deformation)
            for entity, body in zip(world.entities, shot.bodies, strict=True)
            if body.deformation is not None
        ]

    def aim(self, start: float, end: float, duration: float) -> None:
        """For the tick from frame `start` to frame `end`."""
        for skin in self.skins:
            skin.aim(start, end, duration)


class _Skin:
    def __init__(self, entity: Entity, deformation: Deformation) -> None:
        with naming(entity.label):
            self._frames = _checked(entity, deformation)
        entity.kinematic = True
        self._stage = stage = entity.world._registry.stage
        self._body, self._first = entity.index, deformation.first_frame
        (part,) = entity._entry.parts
        self._mesh = int(stage.parts.geometry[part])
        assert entity.collider is not None
        points = np.asarray(getattr(entity.collider.shape, "vertices", None), float)
        self._middle = (points.min(0) + points.max(0)) / 2
        self._fitted, self._shown = range(0), (-1.0, -1.0)

        low, high = self._frames.min(0).min(0), self._frames.max(0).max(0)
        half = np.maximum(self._middle - low, high - self._middle)
        parts, bodies, reach = stage.parts, stage.bodies, float(length(half))
        parts.half[:, part], parts.reach[part], parts.sweep[:, part] = half, reach, reach
        bodies.reach[self._body] = bodies.sweep[self._body] = length(parts.offset[:, part]) + reach
        parts.deforms[part] = True

    def _at(self, frame: float) -> Floats:
        """(3, v), about the part's middle."""
        before = int(frame)
        points = self._frames[before] - self._middle
        if frame > before:
            points += (frame - before) * (self._frames[before + 1] - self._frames[before])
        return points.T

    def aim(self, start: float, end: float, duration: float) -> None:
        last = len(self._frames) - 1
        start, end = (min(max(frame - self._first, 0), last) for frame in (start, end))
        if (start, end) == self._shown:
            return
        self._shown, meshes = (start, end), self._stage.library.meshes
        if math.floor(start) not in self._fitted or math.ceil(end) not in self._fitted:
            self._fitted = range(math.floor(start), math.ceil(end) + 1)
            poses = self._frames[self._fitted.start : self._fitted.stop]
            low, high = poses.min(0) - self._middle, poses.max(0) - self._middle
            meshes.refit(self._mesh, low.T, high.T)
        vertices = self._at(start)
        velocities = (self._at(end) - vertices) / duration
        meshes.bend(self._mesh, vertices, velocities)
        self._stage.bodies.deforming[self._body] = velocities.any()


def _checked(entity: Entity, deformation: Deformation) -> Floats:
    shape = entity.collider.shape if entity.collider else None
    if not isinstance(shape, MeshShape):
        raise PhysicsError("only a collider that is one MeshShape can deform")
    count, frames = len(np.asarray(shape.vertices)), np.asarray(deformation.vertices)
    if frames.dtype.kind not in "fiu" or frames.shape[1:] != (count, 3) or not len(frames):
        raise PhysicsError(
            f"its deformation must be (frames, {count}, 3) numbers, not {frames.shape}"
        )
    if not np.isfinite([frames.min(), frames.max()]).all():
        raise PhysicsError("its deformation must be finite")
    if not isinstance(deformation.first_frame, int | np.integer):
        raise PhysicsError("its deformation's first_frame must be a whole number")
    return frames if frames.dtype.kind == "f" else frames.astype(float)
