"""Put objects into a world as they stand, whether or not they are bodies."""

import math
from dataclasses import replace

import numpy as np
from bpy.types import Scene

from ....solver import Body3, Collider3, Compound3, Entity, ShotBody, World3
from ....solver.algebra.arrays import Floats
from ....solver.shots.posing.still import ANGULAR_DAMPING, LEAST_ROLLING_RESISTANCE
from ...blender import matrices
from ...capture.bodies import add_compound
from ...capture.colliders.shapes import ShapeFitter, has_shape
from ...capture.nodes import Node, has_zero_scale
from ...capture.shot_builder import ShotBuilder
from ...capture.single_frame import single_frame_builder
from ...properties.access import has_collider
from .selection import Group, free_axes


def host_of(group: Group) -> Node:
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


def capture_group(builder: ShotBuilder, group: Group, shapes: ShapeFitter) -> ShotBody | None:
    """None if it has an error."""
    host = host_of(group)
    add_compound(builder, host, [Node(obj) for obj in group.members if obj != host.obj], shapes)
    return builder.shot.bodies[builder.indices[host]] if host in builder.indices else None


def add_entity(world: World3, entry: ShotBody, lift: Floats | float = 0.0) -> Entity:
    """Of its settings only those count that bear on where it rests, and nothing bounces."""
    collider, body = entry.collider, entry.body
    assert collider is not None
    shape = collider.shape
    if isinstance(shape, Compound3):  # Passive children may be all that there is to weigh.
        parts = (
            replace(each, restitution=0.0, density=each.density or None) for each in shape.parts
        )
        shape = Compound3(list(parts))
    least = LEAST_ROLLING_RESISTANCE if body else 0.0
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
        angular_damping=ANGULAR_DAMPING,
        lock_rotation=body.lock_rotation,
        lock_linear=body.lock_linear,
        lock_angular=body.lock_angular,
    )
    position = np.array(entry.position) + lift
    return world.add(collider, body, position=position, rotation=entry.rotation, name=entry.name)


class Scenery:
    """An obstacle is captured only once something comes near it, since a set may be vast."""

    def __init__(
        self,
        scene: Scene,
        world: World3,
        shapes: ShapeFitter,
        obstacles: list[Group],
        movers: list[tuple[Floats, Floats]],
    ) -> None:
        """`movers` are the middle and the half size of the box round each thing that can move."""
        self._world, self._shapes, self._axes = world, shapes, free_axes(scene)
        self._obstacles = obstacles
        self._movers: Floats = np.array(movers).reshape(-1, 2, 3)
        self._middles = np.array([each.middle for each in obstacles]).reshape(-1, 3)
        self._halves = np.array([each.half for each in obstacles]).reshape(-1, 3)
        self._waiting = np.arange(len(obstacles))
        poses = {
            Node(each.obj): _with_thickness(np.array(each.obj.matrix_world)) for each in obstacles
        }
        self._builder = single_frame_builder(scene, scene.frame_current, poses, [])

    def bottom(self, down: Floats) -> float:
        """How far the lowest of them reaches that way."""
        return max(((each.corners @ down).max() for each in self._obstacles), default=-math.inf)

    def add_near(self, places: Floats, reaches: Floats) -> None:
        gaps = np.abs(places[:, None] - self._middles[self._waiting]) - self._halves[self._waiting]
        near = (gaps.max(axis=2) < reaches[:, None]).any(axis=0)
        for obstacle in (self._obstacles[index] for index in self._waiting[near]):
            self._shapes.automatic = "MESH" if self._is_room(obstacle) else "AUTO"
            # What has no surface is in nothing's way.
            if entry := capture_group(self._builder, obstacle, self._shapes):
                add_entity(self._world, entry)
        self._waiting = self._waiting[~near]

    def _is_room(self, obstacle: Group) -> bool:
        """A box round what moves is a room or a fog, and must not push it out."""
        extents = np.abs(self._movers[:, 0] - obstacle.middle) + self._movers[:, 1]
        is_round = (extents < obstacle.half)[:, self._axes].all(axis=1)
        return not has_collider(obstacle.obj) and bool(is_round.any())
