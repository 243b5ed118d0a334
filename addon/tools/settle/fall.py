"""Capture what drops and what is in its way as a bake would, and let it fall until it rests."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ....solver import Body3, Collider3, Compound3, Entity, ShotBody, World3, wait_until_compiled
from ....solver.algebra.arrays import Flags, Floats
from ...blender import matrices
from ...capture.bodies import add_compound
from ...capture.colliders.shapes import ShapeFitter, has_shape
from ...capture.nodes import Node, has_zero_scale
from ...capture.shot_builder import ShotBuilder
from ...capture.single_frame import single_frame_builder
from ...properties.access import has_collider
from .selection import Group, Selection, free_axes

_STEP = 1 / 30
_LEAST_ROLLING_RESISTANCE = 0.05
_ANGULAR_DAMPING = 2.0
"""With the above, so that round things come to rest."""
_BURIED = 1.2
"""A surface this many half heights from a group's top, or fewer, may be above its centre."""
_SAME_HEIGHT = 1e-4


class Outcome(NamedTuple):
    moves: dict[Object, Floats]
    """(4, 4) in the world, for each dropped object that did not fall out of it."""
    moving: list[Object]
    seconds: float


def fall(
    scene: Scene,
    selection: Selection,
    shapes: ShapeFitter,
    gravity: Floats,
    time_limit: float,
    progress: Callable[[float], object],
) -> Outcome:
    wait_until_compiled()
    (dropped, obstacles, _), down, axes = selection, matrices.unit(gravity), free_axes(scene)
    poses = {Node(obj): np.array(obj.matrix_world) for g in dropped for obj in (g.obj, *g.members)}
    poses |= {
        Node(each.obj): _with_thickness(np.array(each.obj.matrix_world)) for each in obstacles
    }
    builder = single_frame_builder(scene, scene.frame_current, poses, list(map(_host, dropped)))
    entries = [_capture(builder, group, shapes) for group in dropped]
    builder.problems.raise_errors()

    world = World3(gravity=gravity, plane=builder.shot.plane)
    scenery = _Scenery(world, builder, shapes, selection, axes)
    middles = np.array([group.middle for group in dropped])
    radii = np.array([np.linalg.norm(each.corners - each.middle, axis=1).max() for each in dropped])
    scenery.add_near(middles, radii)
    lifts = [-down * _penetration_depth(world, group, down) for group in dropped]
    entities = [_add(world, *pair) for pair in zip(filter(None, entries), lifts, strict=True)]
    indices = np.array([entity.index for entity in entities], int)
    starts = np.array([builder.samples.start(_host(group)) for group in dropped])
    to_body = matrices.inverse(starts)
    bottom = max(((each.corners @ down).max() for each in obstacles), default=-math.inf)
    steps, (is_in, is_awake) = 0, np.ones((2, len(dropped)), bool)
    while True:
        states = world.body_states()
        turns = matrices.from_quaternions(states.rotation[indices])
        moves = matrices.compose(turns, states.position[indices]) @ to_body
        places = ((moves[:, :3, :3] @ middles[..., None])[..., 0] + moves[:, :3, 3]) * axes
        is_awake = is_in & ~states.asleep[indices]
        for index in np.flatnonzero(is_awake & (places @ down - radii > bottom)):
            world.remove(entities[index])
            is_in[index] = is_awake[index] = False
        if not is_awake.any() or steps * _STEP >= time_limit:
            break
        speed = np.linalg.norm(states.velocity[indices[is_awake]], axis=1).max()
        travel = 3 * _STEP * (speed + _STEP * np.linalg.norm(gravity))
        scenery.add_near(places[is_awake], 2 * radii[is_awake] + travel)
        world.step(_STEP)
        steps += 1
        progress(steps * _STEP / time_limit)
    moves = matrices.compose(moves[:, :3, :3], moves[:, :3, 3] / builder.samples.metres)
    objects = [group.obj for group in dropped]
    kept = compress(zip(objects, moves, strict=True), is_in)
    return Outcome(dict(kept), list(compress(objects, is_awake)), steps * _STEP)


def _host(group: Group) -> Node:
    """Whose body it is. An object whose geometry is empty leaves that to one of its children."""
    is_empty = has_shape(group.obj) and group.obj not in group.members
    return Node(next(iter(group.members)) if is_empty else group.obj)


def _with_thickness(world: Floats) -> Floats:
    """A floor may be scaled flat, which would leave its body no axes."""
    if has_zero_scale(world):
        axis = (sizes := matrices.scales(world)).argmin()
        normal = np.cross(world[:3, (axis + 1) % 3], world[:3, (axis + 2) % 3])
        world[:3, axis] = 1e-6 * sizes.max() * matrices.unit(normal)
    return world


def _capture(builder: ShotBuilder, group: Group, shapes: ShapeFitter) -> ShotBody | None:
    """None if it has an error."""
    host = _host(group)
    add_compound(builder, host, [Node(obj) for obj in group.members if obj != host.obj], shapes)
    return builder.shot.bodies[builder.indices[host]] if host in builder.indices else None


def _add(world: World3, entry: ShotBody, lift: Floats | float = 0.0) -> Entity:
    """Of its settings only those count that bear on where it rests, and nothing bounces."""
    collider, body = entry.collider, entry.body
    assert collider is not None
    shape = collider.shape
    if isinstance(shape, Compound3):  # Passive children may be all that there is to weigh.
        parts = (
            replace(each, restitution=0.0, density=each.density or None) for each in shape.parts
        )
        shape = Compound3(list(parts))
    least = _LEAST_ROLLING_RESISTANCE if body else 0.0
    collider = Collider3(
        shape,
        collider.offset,
        rotation=collider.rotation,
        friction=collider.friction,
        restitution=0.0,
        rolling_resistance=max(collider.rolling_resistance, least),
        layers=collider.layers,
    )
    body = body and Body3(
        body.mass,
        density=body.density,
        center_of_mass=body.center_of_mass,
        angular_damping=_ANGULAR_DAMPING,
        lock_rotation=body.lock_rotation,
        lock_linear=body.lock_linear,
        lock_angular=body.lock_angular,
    )
    position = np.array(entry.position) + lift
    return world.add(collider, body, position=position, rotation=entry.rotation, name=entry.name)


def _penetration_depth(world: World3, group: Group, down: Floats) -> float:
    """How far to raise what is half under a surface, which would push it out underneath.

    A table top above its middle has two sides, and so is met at two heights.
    """
    half = float(((group.corners - group.middle) @ down).max())
    top, way = group.middle - down * half, down * half * _BURIED
    if not half or not (above := world.raycast(origin=top, delta=way)):
        return 0.0
    below = world.raycast(origin=top + way, delta=-way)
    if below is None or abs(above.fraction + below.fraction - 1) > _SAME_HEIGHT:
        return 0.0
    return half * (2 - _BURIED * above.fraction)


class _Scenery:
    """An obstacle is captured only once something comes near it, since a set may be vast."""

    def __init__(
        self,
        world: World3,
        builder: ShotBuilder,
        shapes: ShapeFitter,
        selection: Selection,
        axes: Flags,
    ) -> None:
        self._world, self._builder, self._shapes, self._axes = world, builder, shapes, axes
        self._dropped, self._obstacles, _ = selection
        self._middles = np.array([each.middle for each in self._obstacles]).reshape(-1, 3)
        self._halves = np.array([each.half for each in self._obstacles]).reshape(-1, 3)
        self._waiting = np.arange(len(self._obstacles))

    def add_near(self, places: Floats, reaches: Floats) -> None:
        gaps = np.abs(places[:, None] - self._middles[self._waiting]) - self._halves[self._waiting]
        near = (gaps.max(axis=2) < reaches[:, None]).any(axis=0)
        for obstacle in (self._obstacles[index] for index in self._waiting[near]):
            self._shapes.automatic = "MESH" if self._is_room(obstacle) else "AUTO"
            # What has no surface is in nothing's way.
            if entry := _capture(self._builder, obstacle, self._shapes):
                _add(self._world, entry)
        self._waiting = self._waiting[~near]

    def _is_room(self, obstacle: Group) -> bool:
        """A box round what drops is a room or a fog, and must not push it out."""
        extents = (np.abs(each.middle - obstacle.middle) + each.half for each in self._dropped)
        is_round = ((extent < obstacle.half)[self._axes].all() for extent in extents)
        return not has_collider(obstacle.obj) and any(is_round)
