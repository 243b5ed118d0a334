"""Drive a car fast, and measure what Blender plays between frames."""

import json
import math
import struct
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Euler, Matrix

from export_reader import import_gltf
from scene_builder import configure, empty, key, world
from vehicle_builder import CAR, RADIUS, make, model, road

HUBS = np.array([(x, y, RADIUS, 1) for x, y in CAR])
FRAMES = 7


def reframe(obj, location=None, rotation=(0, 0, 0), scale=(1, 1, 1), mode="XYZ"):
    """Give an object other axes, and leave its mesh where it is."""
    before = Matrix(world(obj).tolist())
    after = Matrix.LocRotScale(location or before.translation, Euler(rotation), scale)
    obj.data.transform(after.inverted() @ before)
    configure(obj, rotation_mode=mode, matrix_world=after)


def hang(obj, parent):
    place = Matrix(world(obj).tolist())
    configure(obj, parent=parent, matrix_basis=place)
    obj.matrix_parent_inverse = Matrix(world(parent).tolist()).inverted() if parent else Matrix()


def plain(body, wheels):
    return make(body, *wheels)


def every_mode(body, wheels):
    """Axles along Z, as a cylinder is added, put Euler angles through gimbal lock."""
    for wheel, mode in zip(wheels, ("XYZ", "QUATERNION", "AXIS_ANGLE", "ZXY"), strict=True):
        reframe(wheel, rotation=(0, math.pi / 2, 0), mode=mode)
    make(body, *wheels)


def far_origins(body, wheels):
    reframe(wheels[0], (0, 0, 0.0))
    reframe(wheels[1], (9, -12, 0), (0.3, 1, 2), (2, 2, 2), "QUATERNION")
    reframe(wheels[2], (0.75, 1.25, 0), scale=(-1, 2, 0.5))
    reframe(wheels[3], (0, 1.25, RADIUS))
    make(body, *wheels)


def odd_parents(body, wheels):
    reframe(body, (0, 1, 0), (0, math.pi / 2, 0), (-0.01, 0.01, 0.01))
    reframe(wheels[1], (0, 0, 0.0))
    make(body, *wheels)
    hang(wheels[0], None)
    hang(wheels[1], empty(location=(1, 2, 3), rotation_euler=(1, 2, 3), scale=(-2, 2, 2)))
    hang(wheels[2], wheels[0])


def stretched(body, wheels):
    reframe(body, scale=(1, 3, 0.5))
    configure(wheels[0], delta_rotation_euler=(0.7, 0, 0), delta_location=(0, 0, 0.1))
    wheels[0].location.z -= 0.1
    make(body, *wheels)


BUILDS = [plain, every_mode, far_origins, odd_parents, stretched]


def racer(build=plain, speed=50.0, **settings):
    """The chassis and then the wheels of a car that steers a little as it coasts."""
    bpy.context.scene.frame_end = FRAMES
    road()
    body, wheels = model()
    build(body, wheels)
    vehicle = configure(body.tumble.vehicle, start_speed=speed, top_speed=150, **settings)
    key(vehicle, "steering", {1: 0.0, FRAMES: 0.06})
    bpy.context.scene.frame_set(1)
    return [body, *wheels]


def moves(parts, samples=23):
    """(times, parts, 4, 4): how each has moved since the first frame."""
    scene, poses = bpy.context.scene, []
    for step in range((FRAMES - 1) * samples + 1):
        scene.frame_set(1 + step // samples, subframe=step % samples / samples)
        poses.append([world(part) for part in parts])
    scene.frame_set(1)
    return np.array(poses) @ np.linalg.inv(poses[0])


class Rolling(NamedTuple):
    off_hub: float
    """The furthest that a hub gets from the line of its suspension."""
    wobble: float
    """The most that an axle tips, in degrees."""
    paces: tuple[float, float]
    """The slowest and fastest that a tread goes round, in m/s."""
    steer: float


def rolling(parts, samples=23):
    moved = moves(parts, samples)
    relative = np.linalg.inv(moved[:, :1]) @ moved[:, 1:]
    hubs = np.einsum("twij,wj->twi", relative, HUBS) - HUBS
    bounce = np.abs(np.diff(hubs[..., 2], axis=0)).max()
    spins = np.unwrap(np.arctan2(relative[..., 2, 1], relative[..., 2, 2]), axis=0)
    paces = np.diff(spins, axis=0) * samples * bpy.context.scene.render.fps * RADIUS
    return Rolling(
        max(np.abs(hubs[..., :2]).max(), bounce),
        math.degrees(np.abs(relative[..., 2, 0]).max()),
        (paces.min(), paces.max()),
        math.degrees(relative[-1, 0, 1, 0]),
    )


def check_rolling(parts, speed=50.0, off_hub=0.002):
    found = rolling(parts)
    assert found.off_hub < off_hub, found
    assert found.wobble < 0.2, found
    assert 0.9 < found.paces[0] / speed < 1.1, found
    assert 0.9 < found.paces[1] / speed < 1.1, found
    assert found.steer > 0.3, found


def read_glb(path):
    """The file's tree, and its one clip as {(node's name, property): (seconds, values)}."""
    data = path.read_bytes()
    (size,) = struct.unpack_from("<I", data, 12)
    tree = json.loads(data[20 : 20 + size])
    assert struct.unpack_from("<I", data, 8) == (len(data),)

    def numbers(index):
        accessor = tree["accessors"][index]
        start = 28 + size + tree["bufferViews"][accessor["bufferView"]]["byteOffset"]
        width = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}[accessor["type"]]
        return np.frombuffer(data, "<f4", accessor["count"] * width, start).reshape(-1, width)

    (clip,) = tree["animations"]
    channels = {}
    for channel in clip["channels"]:
        sampler, target = clip["samplers"][channel["sampler"]], channel["target"]
        name = tree["nodes"][target["node"]]["name"], target["path"]
        channels[name] = numbers(sampler["input"])[:, 0], numbers(sampler["output"])
    return tree, channels


def turns(quaternions):
    """Between neighbouring keys. Over half a turn if a player would go the other way round."""
    cosines = (quaternions[:-1].astype(float) * quaternions[1:]).sum(axis=1)
    return 2 * np.arccos(np.clip(cosines, -1, 1))


def reimported(path, parts):
    names = [part.name for part in parts]
    bpy.ops.wm.read_homefile(use_empty=True)
    import_gltf(path)
    return [bpy.data.objects[name] for name in names]


def state(objects):
    """All that Clear must give back."""
    names = ("location", "rotation_euler", "rotation_quaternion", "scale", "delta_scale")
    return [
        (
            obj.parent and obj.parent.name,
            obj.parent_type,
            obj.rotation_mode,
            obj.cycles.motion_steps,
            np.array(obj.matrix_parent_inverse).tolist(),
            [tuple(getattr(obj, name)) for name in names],
        )
        for obj in objects
    ]


def census():
    kinds = ("objects", "meshes", "armatures", "curves", "actions", "materials", "collections")
    return {kind: len(getattr(bpy.data, kind)) for kind in kinds}
