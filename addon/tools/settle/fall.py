"""Let objects fall until they rest."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import compress, product
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object

from ....solver import (
    Body3,
    Collider3,
    Compound3,
    Entity,
    Part3,
    Plane,
    World3,
    wait_until_compiled,
)
from ....solver.algebra import rotations
from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.object_types import has_geometry
from ...blender.planar_geometry import reader_for
from ...capture.colliders.compounds import layers_of
from ...capture.colliders.mass import volume_of
from ...capture.colliders.primitives import bounds
from ...capture.colliders.shapes import ShapeFitter
from ...capture.nodes import has_zero_scale
from ...properties.access import has_collider, tumble_of

_LEAST_ROLLING_RESISTANCE = 0.05
_ANGULAR_DAMPING = 2.0
"""With the above, so that round things come to rest."""
_CORNERS = np.array(list(product((-1, 1), repeat=3)))


class Survey:
    """Reads each mesh and builds each shape once."""

    def __init__(self, depsgraph: Depsgraph, metres: float) -> None:
        self.reader, self.shapes, self.metres = (
            reader_for(depsgraph),
            ShapeFitter(depsgraph),
            metres,
        )
        self.seen = np.arange(3) != (self.shapes.plane.depth if self.shapes.plane else -1)
        """The axes along which things can be apart."""

    def world(self, obj: Object) -> Floats:
        world = np.array(obj.matrix_world)
        if not np.isfinite(world).all():
            raise SceneError(f'The transform of "{obj.name}" is not a number. Reset it', obj)
        world[:3] *= self.metres
        return world

    def corners(self, obj: Object) -> Floats:
        """(8, 3): of a box round its collider, in the world."""
        settings, world = tumble_of(obj).collider, self.world(obj)
        middle, half = bounds(self.reader.read(obj).points if has_geometry(obj) else 0 * _CORNERS)
        half = np.array(settings.size) / 2 if settings.use_size else half
        if any(settings.rotation) or settings.shape not in ("AUTO", "HULL", "CONCAVE", "MESH"):
            half = np.full(3, np.linalg.norm(half))
        corners = (middle + settings.offset + half * _CORNERS) @ world[:3, :3].T + world[:3, 3]
        return corners * self.seen

    def part(self, obj: Object, frame: Floats, *, dynamic: bool, kind: str = "") -> Part3:
        """In a body whose frame is `frame`."""
        world, settings = self.world(obj), tumble_of(obj)
        sizes = matrices.scales(world)
        if has_zero_scale(world):
            if dynamic or np.sort(sizes)[1] <= 1e-9 * sizes.max():
                raise SceneError(
                    f'The scale of "{obj.name}" is zero. Give it one on every axis', obj
                )
            own = matrices.compose(np.eye(3), world[:3, 3])  # A floor may be scaled flat.
        else:
            own = matrices.without_scale(world[None])[0]
        turn = own[:3, :3]
        fit = self.shapes.fit(obj, turn.T @ world[:3, :3], dynamic=dynamic, kind=kind, turn=turn)
        place, body = np.linalg.inv(frame) @ own, settings.body
        by_mass = dynamic and not body.use_density
        return Part3(
            fit.shape,
            matrices.transform(place, np.array(fit.offset)),
            rotations.multiply(matrices.to_quaternions(place), np.array(fit.rotation)),
            settings.collider.friction,
            0.0,
            body.mass / volume_of(fit.shape) if by_mass else body.density,
        )


class Prop:
    """An object with all that gives it its shape. Its body's frame is at their middle."""

    def __init__(self, survey: Survey, obj: Object, members: list[Object]) -> None:
        self.obj, self.members, self._survey = obj, members, survey
        self.corners = np.concatenate([survey.corners(each) for each in members])
        self.middle, self.half = bounds(self.corners)
        self.radius = float(np.linalg.norm(self.corners - self.middle, axis=1).max())

    @cached_property
    def frame(self) -> Floats:
        return matrices.compose(np.eye(3), self.middle)

    def holds(self, other: "Prop") -> bool:
        within = np.abs(other.middle - self.middle) + other.half < self.half
        return bool(within[self._survey.seen].all())

    def collider(self, *, dynamic: bool, automatic: str = "") -> Collider3:
        """`automatic` is the kind of shape for members that have not been given one."""
        parts = [
            self._survey.part(
                each,
                self.frame,
                dynamic=dynamic,
                kind=automatic if tumble_of(each).collider.shape == "AUTO" else "",
            )
            for each in self.members
        ]
        settings = tumble_of(self.obj).collider
        least = _LEAST_ROLLING_RESISTANCE if dynamic else 0.0
        return Collider3(
            Compound3(parts),
            rolling_resistance=max(settings.rolling_resistance, least),
            layers=layers_of(settings),
        )

    def body(self) -> Body3:
        settings: Any = tumble_of(self.obj).body
        centre = None
        if has_collider(self.obj) and settings.use_center_of_mass:
            world = self._survey.world(self.obj)
            centre = matrices.transform(world, np.array(settings.center_of_mass)) - self.middle
        return Body3(
            center_of_mass=centre,
            angular_damping=_ANGULAR_DAMPING,
            lock_rotation=settings.lock_rotation,
            lock_linear=tuple(settings.lock_linear),
            lock_angular=tuple(settings.lock_angular),
        )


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
