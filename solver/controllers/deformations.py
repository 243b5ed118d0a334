"""Bend a shot's meshes, tick by tick."""

from __future__ import annotations

import math
from enum import IntEnum

from ..algebra.vec import Vec, clamp, greater, is_zero, lerp, lesser
from ..compiling import Table, inline, kernel, record
from ..dynamics.bodies import disturb
from ..dynamics.state import State
from ..shapes.tree import NOWHERE, Box, refit, union


class Arrival(IntEnum):
    """How a mesh gets to its shape on a frame."""

    SMOOTH = 0
    CUT = 1
    STEP = 2


@record
class Skin:
    body: int
    part: int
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
class Skins:
    skins: Table[Skin]
    vertices: Table[Vec]
    """Of the frames that the next ticks need, from each part's middle."""
    boxes: Table[Box]
    arrivals: Table[int]


@inline
def _vertex(skins: Skins, skin: Skin, count: int, frame: float, index: int) -> Vec:
    before = int(frame)
    place = skin.first + (before - skin.loaded) * count + index
    return (
        lerp(skins.vertices[place], skins.vertices[place + count], frame - before)
        if frame > before
        else skins.vertices[place]
    )


@kernel
def bend_meshes(state: State, skins: Skins, start: float, end: float) -> None:
    """For the tick from frame `start` to frame `end`."""
    for number in range(len(skins.skins)):
        skin = skins.skins[number]
        own_start = clamp(start - skin.first_frame, 0.0, skin.frame_count - 1)
        own_end = clamp(end - skin.first_frame, 0.0, skin.frame_count - 1)
        for frame in range(int(own_start) + 1, math.ceil(own_end) + 1):
            if skins.arrivals[skin.first_arrival + frame] == Arrival.SMOOTH:
                continue
            if frame <= own_end:
                own_start = float(frame)
            else:  # It holds its shape until then.
                own_start, own_end = lesser(own_start, frame - 1.0), frame - 1.0
        for frame in range(int(greater(skin.end, 0.0)) + 1, int(own_end) + 1):
            arrival = skins.arrivals[skin.first_arrival + frame]
            if arrival != Arrival.SMOOTH:
                disturb(state, skin.body)
                state.bodies[skin.body].has_stepped, state.stale = arrival == Arrival.STEP, True
        if own_start == skin.start and own_end == skin.end:
            continue
        skin.start, skin.end, is_moving = own_start, own_end, False
        if math.floor(own_start) < skin.fitted_from or math.ceil(own_end) > skin.fitted_to:
            skin.fitted_from, skin.fitted_to = math.floor(own_start), math.ceil(own_end)
            _refit(state, skins, skin)
        mesh = state.colliders.parts[skin.part].shape.geometry
        for index in range(len(mesh.vertices)):
            mesh.vertices[index] = vertex = _vertex(
                skins, skin, len(mesh.vertices), own_start, index
            )
            way = _vertex(skins, skin, len(mesh.vertices), own_end, index) - vertex
            mesh.velocities[index] = way * (1.0 / state.duration)
            is_moving = is_moving or not is_zero(way)
        state.bodies[skin.body].deforming = is_moving


@kernel
def _refit(state: State, skins: Skins, skin: Skin) -> None:
    mesh = state.colliders.parts[skin.part].shape.geometry
    skins.boxes.resize(len(mesh.tree.order))
    for triangle in range(len(skins.boxes)):
        box = NOWHERE
        for frame in range(skin.fitted_from, skin.fitted_to + 1):
            for corner in range(3 * triangle, 3 * triangle + 3):
                vertex = _vertex(skins, skin, len(mesh.vertices), frame, mesh.triangles[corner])
                box = union(box, Box(vertex, vertex))
        skins.boxes[triangle] = box
    refit(mesh.tree, skins.boxes)
