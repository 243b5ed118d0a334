"""Throws that miss their targets, built as an artist would, at Blender's 250 frames.

Each function builds a scene, and returns what is to be aimed.
"""

import math
from random import Random
from typing import Any

import bpy

from tumble.addon import api

_ops: Any = bpy.ops
_RIGHT = math.pi / 2
_FACES = [(turns * _RIGHT, 0.0, 0.0) for turns in range(4)] + [(0, _RIGHT, 0), (0, -_RIGHT, 0)]


def _added(primitive: str, body: str, **options: Any) -> Any:
    getattr(_ops.mesh, f"primitive_{primitive}_add")(**options)
    obj: Any = bpy.context.object
    obj.tumble.body.type = body
    return obj


def _block(size: Any, place: Any, body: str = "PASSIVE", tilt: float = 0.0) -> Any:
    return _added("cube", body, size=1, scale=size, location=place, rotation=(tilt, 0, 0))


def _floor() -> Any:
    return _added("plane", "PASSIVE", size=400)


def _turned(profile: list[tuple[float, float]], place: Any, body: str) -> Any:
    """(radius, height) pairs, about Z."""
    obj = _added("plane", body, location=place)
    obj.data.clear_geometry()
    edges = [(each, each + 1) for each in range(len(profile) - 1)]
    obj.data.from_pydata([(radius, 0, height) for radius, height in profile], edges, [])
    screw = obj.modifiers.new("Screw", "SCREW")
    screw.steps, screw.use_merge_vertices, screw.merge_threshold = 24, True, 1e-4
    return obj


def _aimed(obj: Any, place: Any, rotation: Any = None) -> Any:
    target = api.add_aim_target(obj, place)
    if rotation is not None:
        target.rotation_euler, obj.tumble.aim.use_rotation = rotation, True
    return obj


def cup(random: Random) -> list[Any]:
    _floor()
    _block((0.1, 3, 2.5), (2, 0, 1.25))
    place = random.uniform(1.1, 1.5), random.uniform(-0.4, 0.4), 0.005
    wall = [(0, 0), (0.035, 0), (0.05, 0.12), (0.047, 0.12), (0.032, 0.005), (0, 0.005)]
    _turned(wall, (*place[:2], 0), "PASSIVE")
    ball = _added("uv_sphere", "ACTIVE", radius=0.02, location=(0, 0, 1.2))
    ball.tumble.body.velocity, ball.tumble.collider.restitution = (4, 0, 2), 0.6
    return [_aimed(ball, place)]


def _dice(random: Random, count: int, size: float) -> list[Any]:
    _floor()
    thrown, scale = [], size / 0.02
    for side in (number - count // 2 for number in range(count)):
        turn = [random.uniform(0, math.tau) for _ in range(3)]
        start = 0, 0.035 * side * scale, 0.2 * scale
        die = _added("cube", "ACTIVE", size=size, location=start, rotation=turn)
        die.modifiers.new("Bevel", "BEVEL").width = 0.08 * size
        die.tumble.collider.restitution, die.tumble.body.velocity = 0.3, (scale**0.5, 0, 0)
        die.tumble.body.angular_velocity = [random.gauss(0, 12 / scale**0.5) for _ in range(3)]
        mark = random.uniform(0.35, 0.55), 0.08 * side + random.uniform(-0.02, 0.02), 0
        thrown.append(_aimed(die, [each * scale for each in mark], random.choice(_FACES)))
    return thrown


def die(random: Random) -> list[Any]:
    return _dice(random, 1, 0.02)


def large_die(random: Random) -> list[Any]:
    return _dice(random, 1, 0.5)


def five_dice(random: Random) -> list[Any]:
    return _dice(random, 5, 0.02)


def bottle(random: Random) -> list[Any]:
    _floor()
    side = [(0, 0), (0.035, 0), (0.035, 0.15), (0.013, 0.2), (0.013, 0.24), (0, 0.24)]
    obj = _turned(side, (0, 0, 0.5), "ACTIVE")
    obj.tumble.body.velocity = 1, 0, 2.5
    obj.tumble.body.angular_velocity = 0, random.uniform(5, 11), 0
    return [_aimed(obj, (random.uniform(0.6, 0.9), random.uniform(-0.1, 0.1), 0), (0, 0, 0))]


def stairs(random: Random) -> list[Any]:
    _floor().location.z = -1.8
    for step in range(10):
        _block((3, 1, 0.18), (0, 0.2 - 0.28 * step, -0.09 - 0.18 * step))
    _ops.tumble.add_ragdoll()
    figure: Any = bpy.context.object
    figure.tumble.ragdoll.velocity = 0, -3, 0
    _aimed(figure, (random.uniform(-0.6, 0.6), -3.5, -1.8))
    api.lay_aim_target(figure, face_up=random.random() < 0.5)
    return [figure]


def jump(random: Random) -> list[Any]:
    _floor()
    _block((6, 10, 0.2), (0, -20, 0.9), tilt=-0.21)
    _block((6, 14, 0.2), (0, -47, 0.9), tilt=0.15)
    parts = [_block((1.7, 4.2, 0.7), (0, 0, 0.7), "NONE")]
    for x, y in (0.8, 1.3), (-0.8, 1.3), (0.8, -1.3), (-0.8, -1.3):
        pose = {"location": (x, y, 0.33), "rotation": (0, _RIGHT, 0)}
        parts.append(_added("cylinder", "NONE", radius=0.33, depth=0.22, **pose))
    select(parts)
    _ops.tumble.make_vehicle()
    parts[0].tumble.vehicle.start_speed = 15
    return [_aimed(parts[0], (random.uniform(-1, 1), random.uniform(-47, -44), 1.2))]


def select(objects: list[Any]) -> None:
    layer: Any = bpy.context.view_layer
    for obj in layer.objects:
        obj.select_set(obj in objects)
    layer.objects.active = objects[0]
