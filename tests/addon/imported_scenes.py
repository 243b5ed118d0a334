"""A runner, a car on a circuit and a pillar, as they come out of a glTF file."""

import math
import tempfile
from pathlib import Path

import bpy
import numpy as np
from mathutils import Quaternion, Vector

import rig_builder
import vehicle_builder
from scene_builder import play

CYCLE = 16
ROAD_WIDTH = 9.0
BENDS = [(0, 0), (0, -20), (9, -32), (24, -30), (27, -14), (42, -6), (42, 14), (22, 24), (3, 17)]


def reimport():
    """Replace the scene's objects by what Blender imports of them."""
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "scene.glb"))
        bpy.ops.export_scene.gltf(filepath=path)
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions, *bpy.data.meshes])
        bpy.ops.import_scene.gltf(filepath=path)


def runner(travel=0.0):
    """One cycle of a run, on the spot or with its hips going `travel` forward."""
    rig, names = rig_builder.humanoid("mixamo", arm_drop=1.2), rig_builder.names("mixamo")

    def swing(part, angle, frame):
        bone = rig.pose.bones[names[part]]
        axis = bone.bone.matrix_local.to_3x3().transposed().col[0]
        bone.rotation_mode, bone.rotation_quaternion = "QUATERNION", Quaternion(axis, angle)
        bone.keyframe_insert("rotation_quaternion", frame=frame)

    hips = rig.pose.bones[names["pelvis"]]
    for frame in range(CYCLE + 1):
        for side, shift in (("l", 0), ("r", math.pi)):
            phase = math.tau * frame / CYCLE + shift
            swing(f"thigh_{side}", 0.5 * math.sin(phase), frame)
            swing(f"shin_{side}", 1.3 * max(-math.cos(phase), 0), frame)
            swing(f"upper_arm_{side}", -0.6 * math.sin(phase), frame)
        way = Vector((0, -travel * frame / CYCLE, 0))
        hips.location = way @ hips.bone.matrix_local.to_3x3()
        hips.keyframe_insert("location", frame=frame)
    rig.animation_data.action.name = "Run"
    return rig


def middle_line():
    """(n, 2), round the circuit."""
    line = np.array(BENDS, float)
    for _ in range(3):  # Cut the corners.
        ahead = np.roll(line, -1, axis=0)
        line = np.stack([0.75 * line + 0.25 * ahead, 0.25 * line + 0.75 * ahead], 1).reshape(-1, 2)
    return line


def circuit(tiles=1, *, kerbs=0.0, grass=True):
    """A road in so many objects, just over a field."""
    line = middle_line()
    ahead = np.roll(line, -1, axis=0) - np.roll(line, 1, axis=0)
    aside = ahead[:, ::-1] * (1, -1) / np.linalg.norm(ahead, axis=1, keepdims=True) * ROAD_WIDTH / 2
    profile = [(1.02, kerbs), (1, 0), (-1, 0), (-1.02, kerbs)]
    for tile in np.array_split(np.arange(len(line)), tiles):
        rows = np.append(tile, tile[-1] + 1) % len(line)
        points = [(*(line[row] + side * aside[row]), z) for row in rows for side, z in profile]
        corners = (at for at in range(len(points) - 4) if at % 4 < 3)
        vehicle_builder.mesh(points, [(at, at + 4, at + 5, at + 1) for at in corners], name="Road")
    if grass:
        vehicle_builder.box((120, 120, 1), (20, 0, -0.52), "Field")


def car():
    """Its body and its wheels, near the circuit's first bend."""
    body, wheels = vehicle_builder.model()
    return [body, *wheels]


def pillar(height=4.0):
    profile = [(0, height / 10), (height, height / 10)]
    obj = vehicle_builder.lathe(profile, (0, 0, 0), sides=16, name="Pillar")
    obj.rotation_euler.y = -math.pi / 2
    return obj


def laps_driven(places):
    """How often (frames, 3) places go round the circuit, and their worst stray from its middle."""
    line = middle_line()
    line = np.linspace(line, np.roll(line, -1, axis=0), 10, endpoint=False, axis=1).reshape(-1, 2)
    gaps = np.linalg.norm(places[:, None, :2] - line, axis=2)
    along = np.unwrap(gaps.argmin(axis=1) / len(line), period=1)
    return along[-1] - along[0], gaps.min(axis=1).max()


def assert_runs_and_falls(rig, frame, way=(0, -1)):
    """Its legs swing until the frame, its chest is knocked back, and it ends on the floor."""
    names = rig_builder.names("mixamo")
    bones = [rig.pose.bones[names[part]] for part in ("pelvis", "chest", "head", "foot_l")]
    hips, chest, head, foot = play(*bones)[..., :3, 3].swapaxes(0, 1)
    ahead = np.array([*way, 0])
    assert (hips[frame - 1] - hips[0]) @ ahead > 2.5 * frame / 24
    assert np.ptp((foot - hips)[frame - CYCLE : frame] @ ahead) > 0.6
    assert head[:frame, 2].min() > 1.4
    speeds = np.diff(chest, axis=0) @ ahead * 24
    assert speeds[frame + 1] < speeds[frame - 2] - 2
    assert 0 < head[-1, 2] < 0.5
    assert 0 < hips[-1, 2] < 0.5


def assert_laps(body):
    places = play(body)[:, 0, :3, 3]
    laps, stray = laps_driven(places)
    assert laps > 1
    assert stray < ROAD_WIDTH / 2 - 2
    assert np.ptp(places[:, 2]) < 0.2


def assert_shatters(pieces, frame, height=4.0):
    """They stand still until the frame, and end strewn on the floor."""
    places = play(*pieces)[..., :3, 3] / height
    assert np.abs(places[: frame - 1] - places[0]).max() < 0.002
    assert 0 < places[-1, :, 2].min() < places[-1, :, 2].max() < 0.3
    assert np.ptp(places[-1, :, :2], axis=0).min() > 0.6
