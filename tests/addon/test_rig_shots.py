"""Whole characters, from one click to the skin that is seen."""

import bpy
import numpy as np
import pytest

from export_reader import import_gltf
from rig_builder import humanoid, rigify_human, skin_of
from rigger import animate, assert_same_poses, degrees_apart, rig_state
from scene_builder import add, bake_spin, configure, floor, key, play, skin_points
from tumble.addon import api
from tumble.addon.bake.pipeline import write_bake
from tumble.addon.bake.scene_check import read_scene
from tumble.addon.blender import matrices
from tumble.solver import simulate


def skin_frames(skin, frames):
    points = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        points.append(skin_points(skin))
    bpy.context.scene.frame_set(1)
    return np.array(points)


@pytest.mark.generates_rigify
def test_a_rigify_human_follows_the_simulation_and_comes_back_as_it_was(scene):
    scene.frame_end, frames = 10, range(1, 11)
    rig = rigify_human()
    bones, skin = rig.pose.bones, skin_of(rig)
    api.fit_ragdoll(rig)
    rig.tumble.ragdoll.bake_to = "BONES"
    animate(rig, ["chest", "head", "hips", "shoulder.L", "hand_ik.R", "foot_ik.L"], reach=0.4)
    key(bones["torso"], "location", {1: (0, 0, -0.05), 10: (0, 0.1, -0.3)})
    key(bones["foot_ik.R"], "location", {1: (0, 0, 0), 10: (-0.4, -0.5, -0.2)})  # It stretches.
    ring = add(body="PART", scale=(0.03,) * 3)
    configure(ring, parent=rig, parent_type="BONE", parent_bone="ORG-hand.L")
    seen = [ring, *(bone for bone in bones if bone.bone.use_deform)]
    animated, poses, state = skin_frames(skin, frames), play(*seen), rig_state(rig)

    rig.tumble.ragdoll.follow = 1
    move = bake_spin(together=True, led=True)["rig/DEF-spine"]
    wanted = animated @ move[:, :3, :3].swapaxes(1, 2) + move[:, None, :3, 3]
    assert np.abs(skin_frames(skin, frames) - wanted).max() < 0.001
    assert_same_poses(play(*seen), move[:, None] @ poses)

    rig.tumble.ragdoll.follow = 0
    floor()
    builder = read_scene(scene)
    assert builder.warnings == []
    recording = simulate(builder.shot)
    write_bake(scene, builder, recording)
    played = play(*(node.owner for node in builder.simulated))
    bodies = [builder.indices[node] for node in builder.simulated]
    turns = matrices.from_quaternions(recording.rotations[:, bodies])
    assert np.abs(played[..., :3, 3] - recording.positions[:, bodies]).max() < 0.002
    apart = dict(zip(builder.simulated, degrees_apart(played, turns).max(0), strict=True))
    # The waist's part spans two bones, which curve between its ends.
    assert [node.bone for node in apart if apart[node] >= 0.1] == ["DEF-spine.001"]
    assert max(apart.values()) < 1
    fallen = skin_frames(skin, frames)
    assert np.abs(fallen[0] - animated[0]).max() < 0.001
    assert np.abs(fallen[-1] - animated[-1]).max() > 0.2

    api.clear_bake(scene)
    assert rig_state(rig) == state
    assert np.abs(skin_frames(skin, frames) - animated).max() < 1e-6


def test_a_runner_trips_falls_with_its_momentum_and_exports(scene, tmp_path):
    scene.frame_end, frames = 30, range(1, 31, 4)
    rig = humanoid("mixamo", arm_drop=1.2)
    api.fit_ragdoll(rig)
    for side, phase in (("Left", 1), ("Right", -1)):
        thigh = configure(rig.pose.bones[f"mixamorig:{side}UpLeg"], rotation_mode="XYZ")
        strides = {1 + 6 * step: (0.5 * phase * (-1) ** step, 0, 0) for step in range(6)}
        key(thigh, "rotation_euler", strides)
    key(rig, "location", {1: (0, 0, 0.02), 31: (0, -5, 0.02)})
    key(rig.tumble.ragdoll, "follow", {6: 1, 8: 0})
    floor()
    bar = add(body="PASSIVE", location=(0, -1.6, 0.3), scale=(3, 0.08, 0.08))
    animated = play(*rig.pose.bones)
    report = api.bake(scene)
    played = play(*rig.pose.bones)
    assert report.warnings == []
    assert_same_poses(played[:6], animated[:6])
    struck = [hit.bone_a or hit.bone_b for hit in report.impacts if bar.name in (hit.a, hit.b)]
    assert struck[0].endswith(("Leg", "Foot"))
    head = played[:, rig.pose.bones.find("mixamorig:Head"), :3, 3]
    assert (head[7, 1] - head[8, 1]) * scene.render.fps > 3.5
    assert head[-1, 1] < -2.6
    assert head[-1, 2] < 0.5

    baked = skin_frames(skin_of(rig), frames)
    api.export(scene, tmp_path / "trip.glb")
    bpy.ops.wm.read_homefile(use_empty=True)
    import_gltf(tmp_path / "trip.glb")
    for ours, theirs in zip(baked, skin_frames(bpy.data.objects["Skin"], frames), strict=True):
        assert np.linalg.norm(ours[::9, None] - theirs, axis=-1).min(axis=1).max() < 0.001
