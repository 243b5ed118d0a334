"""Capture what drops and what is in its way as a bake would, and let it fall until it rests."""

from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ....solver import World3, wait_until_compiled
from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...capture.colliders.shapes import ShapeFitter
from ...capture.nodes import Node
from ...capture.single_frame import single_frame_builder
from .scenery import Scenery, add_entity, capture_group, host_of
from .selection import Group, Selection, free_axes

_STEP = 1 / 30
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
    builder = single_frame_builder(scene, scene.frame_current, poses, list(map(host_of, dropped)))
    entries = [capture_group(builder, group, shapes) for group in dropped]
    builder.problems.raise_errors()

    world = World3(gravity=gravity, plane=builder.shot.plane)
    scenery = Scenery(
        scene, world, shapes, obstacles, [(each.middle, each.half) for each in dropped]
    )
    middles = np.array([group.middle for group in dropped])
    radii = np.array([np.linalg.norm(each.corners - each.middle, axis=1).max() for each in dropped])
    scenery.add_near(middles, radii)
    lifts = [-down * _penetration_depth(world, group, down) for group in dropped]
    entities = [add_entity(world, *pair) for pair in zip(filter(None, entries), lifts, strict=True)]
    indices = np.array([entity.index for entity in entities], int)
    starts = np.array([builder.samples.start(host_of(group)) for group in dropped])
    to_body = matrices.inverse(starts)
    bottom = scenery.bottom(down)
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
