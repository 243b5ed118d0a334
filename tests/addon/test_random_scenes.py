"""Random scenes bake to what was simulated, and clear to what they were. `make soak` runs more."""

import os

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from random_scenes import RandomScene
from scene_builder import keys_of, play
from tumble.addon import api
from tumble.addon.bake import pipeline
from tumble.addon.bake.artist_state import ownership
from tumble.addon.bake.local_transforms import body_poses
from tumble.addon.blender import matrices
from tumble.addon.blender.errors import ProblemsError
from tumble.addon.properties.access import pose_bones

SEEDS = range(int(os.environ.get("TUMBLE_SOAK", "3")))
_KINDS = ("actions", "objects", "meshes", "armatures", "curves", "materials", "collections")
_POSE = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


def everything(scene):
    found = {kind: sorted(getattr(bpy.data, kind).keys()) for kind in _KINDS}
    found["timeline"] = scene.frame_current, len(scene.timeline_markers)
    for obj in scene.objects:
        owners, played = [obj, *pose_bones(obj)], obj.animation_data
        found[obj.name, "parent"] = obj.parent, obj.parent_bone, obj.matrix_parent_inverse.copy()
        found[obj.name, "pose"] = [getattr(each, name)[:] for each in owners for name in _POSE]
        found[obj.name, "mode"] = [each.rotation_mode for each in owners], obj.delta_scale[:]
        found[obj.name, "switches"] = obj.hide_viewport, [each.enabled for each in obj.constraints]
        found[obj.name, "animation"] = played and (
            (played.action, keys_of(obj), len(played.nla_tracks)),
            [each.mute for each in played.drivers],
        )
    return found


def assert_plays(builder, recording):
    for obj in bpy.data.objects:
        obj.hide_viewport = False
    poses = play(*(node.owner for node in builder.simulated)).swapaxes(0, 1)
    for node, played in zip(builder.simulated, map(matrices.without_scale, poses), strict=True):
        wanted = body_poses(builder, recording, builder.indices[node])[:: builder.samples.steps]
        # In 2D, a bone's body has only what the plane shows of its animation.
        seen = np.s_[:, ::2, 3] if node.bone and builder.plane else np.s_[:]
        assert_allclose(played[seen], wanted[seen], atol=5e-3, err_msg=node.label)


@pytest.fixture
def bakes(monkeypatch):
    """The draft and the recording of each."""
    made = []
    monkeypatch.setattr(pipeline, "after_bake", [lambda _, *bake: made.append(bake)])
    return made


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_scene_bakes_and_clears(scene, bakes, seed):
    RandomScene(seed)
    before = everything(scene)
    for _ in range(2):
        assert bpy.ops.tumble.bake() == {"FINISHED"}
    assert bpy.ops.tumble.clear_bake() == {"FINISHED"}
    assert everything(scene) == before
    (_, first), (builder, recording) = bakes
    assert np.isfinite(recording.positions).all()
    assert_allclose(recording.positions, first.positions, atol=1e-9)
    pipeline.finish(scene, builder, recording)
    assert_plays(builder, recording)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", sorted({*SEEDS, 62, 90}))
def test_a_meddled_scene_bakes_once_the_objects_that_it_blames_are_gone(scene, seed):
    RandomScene(seed).meddle()
    while True:
        before = everything(scene)
        try:
            api.bake(scene)
            break
        except ProblemsError as error:
            blamed = {each.object for each in error.problems if each.severity == "ERROR"}
        except api.SceneError:  # Selected Only has nothing to bake.
            blamed = {None}
        assert everything(scene) == before
        if None in blamed:
            assert "can move" in api.check(scene)[0].message
            return
        bpy.data.batch_remove(blamed)
        scene.frame_set(scene.frame_current)
    for obj in ownership.baked_objects(scene):
        assert np.isfinite([key for curve in keys_of(obj).values() for key, *_ in curve]).all()
    api.clear_bake(scene)
    assert everything(scene) == before
