"""Let props fall until they rest."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import compress
from typing import NamedTuple

import numpy as np

from ....solver import Entity, Plane, World3, wait_until_compiled
from ....solver.algebra.arrays import Floats
from ...basics import matrices
from ...basics.errors import SceneError
from ...properties.access import has_collider, tumble_of
from .props import Prop

_STEP = 1 / 30
_BURIED = 1.2
"""A surface this many half heights from a prop's top, or fewer, may be above its centre of mass."""
_SAME_HEIGHT = 1e-4
_GROUND_WIDTHS = 3
"""What is this many times as wide as something above it, and lies on nothing, is the ground."""


class Outcome(NamedTuple):
    moves: dict[Prop, Floats]
    """(4, 4) in the world, for each prop that did not fall out of it."""
    restless: list[Prop]
    seconds: float


def grounds(props: list[Prop], obstacles: list[Prop], gravity: Floats) -> list[Prop]:
    """The floors among the props, which Select All takes in too."""
    everything = [*props, *obstacles]
    axis = int(np.abs(gravity).argmax())
    middles = np.array([each.middle for each in everything])
    halves = np.array([each.half for each in everything])
    heights = -np.sign(gravity[axis]) * middles[:, axis]
    bottoms, widths = heights - halves[:, axis], np.delete(halves, axis, 1).max(axis=1)
    found = []
    for index, prop in enumerate(props):
        apart = np.abs(middles - prop.middle) > halves + prop.half
        in_line = ~np.delete(apart, axis, 1).any(axis=1)
        in_line[index] = False
        small = widths * _GROUND_WIDTHS < widths[index]
        carries = (in_line & (heights > heights[index]))[: len(props)]
        if tumble_of(prop.obj).body.type != "PASSIVE":
            carries &= small[: len(props)]
        below = in_line & (bottoms <= bottoms[index])
        below[: len(props)] &= ~small[: len(props)]
        if carries.any() and not below.any() and tumble_of(prop.obj).body.type != "ACTIVE":
            found.append(prop)
    return found


def fall(
    props: list[Prop],
    obstacles: list[Prop],
    gravity: Floats,
    time_limit: float,
    automatic: str,
    progress: Callable[[float], object],
    plane: Plane | None = None,
) -> Outcome:
    wait_until_compiled()
    world, down = (
        World3(gravity=gravity, plane=plane.name if plane else None),
        matrices.unit(gravity),
    )
    scenery = _Scenery(world, obstacles, props)
    scenery.admit(
        np.array([prop.middle for prop in props]), np.array([prop.radius for prop in props])
    )
    starts = {prop: prop.middle - down * _burial(world, prop, down) for prop in props}
    entities = {
        prop: world.add(
            prop.collider(dynamic=True, automatic=automatic),
            prop.body(),
            position=starts[prop],
            name=prop.obj.name,
        )
        for prop in props
    }
    bottom = max(((each.corners @ down).max() for each in obstacles), default=-math.inf)
    indices = np.array([entity.index for entity in entities.values()], int)
    radii = np.array([prop.radius for prop in props])
    steps, states = 0, world.body_states()
    is_in, is_awake = np.ones((2, len(props)), bool)
    while is_awake.any():
        places = states.position[indices]
        for index in np.flatnonzero(is_awake & (places @ down - radii > bottom)):
            world.remove(entities.pop(props[index]))
            is_in[index] = is_awake[index] = False
        if not is_awake.any() or steps * _STEP >= time_limit:
            break
        speed = np.linalg.norm(states.velocity[indices[is_awake]], axis=1).max()
        travel = 3 * _STEP * (speed + _STEP * np.linalg.norm(gravity))
        scenery.admit(places[is_awake], 2 * radii[is_awake] + travel)
        world.step(_STEP)
        steps += 1
        progress(steps * _STEP / time_limit)
        states = world.body_states()
        is_awake = is_in & ~states.asleep[indices]
    moves = {prop: _move(prop, entity) for prop, entity in entities.items()}
    return Outcome(moves, list(compress(props, is_awake)), steps * _STEP)


def _burial(world: World3, prop: Prop, down: Floats) -> float:
    """How far to raise a prop that is half under a surface, which would push it out underneath.

    A table top above its middle has two sides, and so is met at two heights.
    """
    half = float(((prop.corners - prop.middle) @ down).max())
    top, way = prop.middle - down * half, down * half * _BURIED
    if not half or not (above := world.raycast(origin=top, delta=way)):
        return 0.0
    below = world.raycast(origin=top + way, delta=-way)
    if below is None or abs(above.fraction + below.fraction - 1) > _SAME_HEIGHT:
        return 0.0
    return half * (2 - _BURIED * above.fraction)


def _move(prop: Prop, entity: Entity) -> Floats:
    pose = matrices.compose(matrices.from_quaternions(entity.rotation), entity.position)
    return pose @ np.linalg.inv(prop.frame)


class _Scenery:
    """An obstacle is prepared only once something comes near it, since a set may be vast."""

    def __init__(self, world: World3, obstacles: list[Prop], props: list[Prop]) -> None:
        self._world, self._obstacles, self._props = world, obstacles, props
        self._middles = np.array([each.middle for each in obstacles]).reshape(-1, 3)
        self._halves = np.array([each.half for each in obstacles]).reshape(-1, 3)
        self._waiting = np.arange(len(obstacles))

    def admit(self, places: Floats, reaches: Floats) -> None:
        gaps = np.abs(places[:, None] - self._middles[self._waiting]) - self._halves[self._waiting]
        near = (gaps.max(axis=2) < reaches[:, None]).any(axis=0)
        for obstacle in (self._obstacles[index] for index in self._waiting[near]):
            # A box round the props is a room or a fog, and must not push them out.
            hollow = not has_collider(obstacle.obj) and any(map(obstacle.holds, self._props))
            with suppress(SceneError):  # What has no surface is in nothing's way.
                collider = obstacle.collider(dynamic=False, automatic="MESH" if hollow else "")
                self._world.add(collider, position=obstacle.middle, name=obstacle.obj.name)
        self._waiting = self._waiting[~near]
