"""Bend a shot's meshes, tick by tick."""

from __future__ import annotations

import math
from enum import IntEnum

from ..algebra.vec import ONES, Vec, clamp, greater, is_zero, length, lerp, lesser
from ..compiling import Table, clone, inline, kernel, record
from ..dynamics.bodies import wake_neighbours
from ..dynamics.state import State
from ..shapes.aabb_tree import NOWHERE, Box, refit, union


class ShapeTransition(IntEnum):
    """How a mesh gets to its shape on a frame."""

    SMOOTH = 0
    CUT = 1
    STEP = 2


@record
class DeformingMesh:
    body: int
    proxy: int
    first_frame: int
    """The shot's frame on which its own begin."""
    frame_count: int
    first_arrival: int
    loaded: int
    """The first of its own frames that stands among the vertices, and where."""
    first: int
    start: float = -1.0
    """Its own frames that the last tick ran between, and those that its tree holds."""
    end: float = -1.0
    fitted_from: int
    fitted_to: int = -1


@record
class DeformingMeshes:
    meshes: Table[DeformingMesh]
    vertices: Table[Vec]
    """Of the frames that the next ticks need, from each proxy's middle."""
    boxes: Table[Box]
    arrivals: Table[int]


def make_deformable(state: State, deforming: DeformingMesh, half: Vec) -> None:
    """`half` is of the box that holds it on every frame."""
    body = state.bodies[deforming.body]
    deforming.proxy, proxy = body.first_proxy, state.colliders.proxies[body.first_proxy]
    proxy.shape.geometry = mesh = clone(proxy.shape.geometry)  # One that bends cannot be shared.
    mesh.velocities.fill(len(mesh.vertices))
    proxy.shape.half, proxy.shape.reach = half, length(half)
    proxy.turn_radius = ONES * length(half)
    body.reach = body.turn_radius = length(proxy.offset) + length(half)


@inline
def _vertex(
    meshes: DeformingMeshes, deforming: DeformingMesh, count: int, frame: float, index: int
) -> Vec:
    before = int(frame)
    place = deforming.first + (before - deforming.loaded) * count + index
    return (
        lerp(meshes.vertices[place], meshes.vertices[place + count], frame - before)
        if frame > before
        else meshes.vertices[place]
    )


@kernel
def deform_meshes(state: State, meshes: DeformingMeshes, start: float, end: float) -> None:
    """For the tick from frame `start` to frame `end`."""
    for number in range(len(meshes.meshes)):
        deforming = meshes.meshes[number]
        own_start = clamp(start - deforming.first_frame, 0.0, deforming.frame_count - 1)
        own_end = clamp(end - deforming.first_frame, 0.0, deforming.frame_count - 1)
        for frame in range(int(own_start) + 1, math.ceil(own_end) + 1):
            if meshes.arrivals[deforming.first_arrival + frame] == ShapeTransition.SMOOTH:
                continue
            if frame <= own_end:
                own_start = float(frame)
            else:  # It holds its shape until then.
                own_start, own_end = lesser(own_start, frame - 1.0), frame - 1.0
        for frame in range(int(greater(deforming.end, 0.0)) + 1, int(own_end) + 1):
            arrival = meshes.arrivals[deforming.first_arrival + frame]
            if arrival != ShapeTransition.SMOOTH:
                wake_neighbours(state, deforming.body)
                state.bodies[deforming.body].has_stepped, state.stale = (
                    arrival == ShapeTransition.STEP,
                    True,
                )
        if own_start == deforming.start and own_end == deforming.end:
            continue
        deforming.start, deforming.end, is_moving = own_start, own_end, False
        if (
            math.floor(own_start) < deforming.fitted_from
            or math.ceil(own_end) > deforming.fitted_to
        ):
            deforming.fitted_from, deforming.fitted_to = math.floor(own_start), math.ceil(own_end)
            _refit(state, meshes, deforming)
        mesh = state.colliders.proxies[deforming.proxy].shape.geometry
        for index in range(len(mesh.vertices)):
            mesh.vertices[index] = vertex = _vertex(
                meshes, deforming, len(mesh.vertices), own_start, index
            )
            way = _vertex(meshes, deforming, len(mesh.vertices), own_end, index) - vertex
            mesh.velocities[index] = way * (1.0 / state.duration)
            is_moving = is_moving or not is_zero(way)
        state.bodies[deforming.body].deforming = is_moving


@kernel
def _refit(state: State, meshes: DeformingMeshes, deforming: DeformingMesh) -> None:
    mesh = state.colliders.proxies[deforming.proxy].shape.geometry
    meshes.boxes.resize(len(mesh.tree.order))
    for triangle in range(len(meshes.boxes)):
        box = NOWHERE
        for frame in range(deforming.fitted_from, deforming.fitted_to + 1):
            for corner in range(3 * triangle, 3 * triangle + 3):
                vertex = _vertex(
                    meshes, deforming, len(mesh.vertices), frame, mesh.triangles[corner]
                )
                box = union(box, Box(vertex, vertex))
        meshes.boxes[triangle] = box
    refit(mesh.tree, meshes.boxes)
