"""The armature for game engines carries the same motion, and leaves nothing behind."""

import math

import bpy
import numpy as np
import pytest

from scene_builder import configure, empty, play, ragdoll, reload, world
from tumble.addon import api
from vehicle_builder import CAR, RADIUS, bike, car, road
from wheel_watcher import (
    FRAMES,
    census,
    check_rolling,
    far_origins,
    odd_parents,
    plain,
    racer,
    read_glb,
    reimported,
    state,
    stretched,
    turns,
)

WHEEL_BONES = ["wheel_1.L", "wheel_1.R", "wheel_2.L", "wheel_2.R"]


@pytest.mark.parametrize("build", [far_origins, odd_parents, stretched])
def test_the_parts_hang_from_bones_and_move_as_without_them(scene, build, tmp_path):
    parts = racer(build)
    names, before, blocks = [part.name for part in parts], state(parts), census()
    api.bake(scene)
    expected = play(*parts)
    parts[0].tumble.vehicle.use_armature = True
    api.bake(scene)
    assert {part.parent for part in parts} == {scene.objects["Body Armature"]}
    assert [part.parent_bone for part in parts] == ["root", *WHEEL_BONES]
    assert np.allclose(play(*parts), expected, atol=1e-3)
    check_rolling(parts)
    api.clear_bake(reload(tmp_path))
    assert state(bpy.data.objects[name] for name in names) == before
    assert census() == blocks


@pytest.mark.parametrize("build", [plain, odd_parents])
def test_it_exports_as_one_model_with_one_clip(scene, build, tmp_path):
    parts, path = racer(build, use_armature=True), tmp_path / "car.glb"
    api.bake(scene)
    api.export(scene, path)
    tree, channels = read_glb(path)
    (skin,) = tree["skins"]
    assert {tree["nodes"][joint]["name"] for joint in skin["joints"]} == {"root", *WHEEL_BONES}
    for bone in WHEEL_BONES:
        steps = turns(channels[bone, "rotation"][1])
        assert steps.max() < math.radians(61)
        assert steps.sum() == pytest.approx(50 * (FRAMES - 1) / 24 / RADIUS, rel=0.01)
    check_rolling(reimported(path, parts))


def test_at_rest_it_stands_on_its_own_origin_facing_forward(scene):
    road()
    body, _ = car(use_armature=True)
    configure(body, rotation_euler=(0, 0, 2)).location.x = 7
    scene.frame_end = 2
    api.bake(scene)
    heads = [body.parent.data.bones[name].head_local for name in ("root", *WHEEL_BONES)]
    assert np.allclose(heads, [(0, 0, 0), *((x, y, RADIUS) for x, y in CAR)], atol=1e-3)


def test_each_vehicle_gets_its_own(scene):
    road()
    first, _ = bike(use_armature=True)
    first.location.x = 5
    second, _ = car([*CAR, (1.6, 1.25), (-1.6, 1.25)], use_armature=True)
    scene.frame_end = 2
    api.bake(scene)
    assert set(first.parent.data.bones.keys()) == {"root", "wheel_1", "wheel_2"}
    names = {"root", *WHEEL_BONES, "wheel_2_2.L", "wheel_2_2.R"}
    assert set(second.parent.data.bones.keys()) == names


def test_baking_again_replaces_it_and_keeps_what_hangs_from_it(scene):
    body = racer(use_armature=True)[0]
    api.bake(scene)
    camera = empty(parent=body.parent, parent_type="BONE", parent_bone="root", location=(0, 5, 2))
    blocks, path = census(), play(camera)
    api.bake(scene)
    assert census() == blocks
    assert (camera.parent.name, camera.parent) == ("Body Armature", body.parent)
    assert np.allclose(play(camera), path, atol=1e-4)
    body.tumble.vehicle.use_armature = False
    api.bake(scene)
    assert (body.parent, len(bpy.data.armatures)) == (None, 0)
    assert np.allclose(world(camera), path[0, 0], atol=1e-4)


def test_clear_works_once_the_armature_is_deleted(scene):
    parts = racer(use_armature=True)
    before, blocks = state(parts), census()
    api.bake(scene)
    with bpy.context.temp_override(selected_objects=[parts[0].parent]):
        bpy.ops.object.delete()
    api.clear_bake(scene)
    assert state(parts) == before
    assert census() == blocks


def test_the_mode_and_selection_stay(scene):
    racer(use_armature=True)
    figure = ragdoll(location=(5, 0, 0))
    bpy.ops.object.mode_set(mode="POSE")
    selected = bpy.context.selected_objects
    scene.frame_set(4)
    api.bake(scene)
    assert (bpy.context.object, figure.mode, scene.frame_current) == (figure, "POSE", 4)
    assert bpy.context.selected_objects == selected


def test_baking_again_while_posing_the_armature_itself(scene):
    parts = racer(use_armature=True)
    api.bake(scene)
    bpy.context.view_layer.objects.active = parts[0].parent
    bpy.ops.object.mode_set(mode="POSE")
    assert bpy.ops.tumble.bake() == {"FINISHED"}
    check_rolling(parts)
