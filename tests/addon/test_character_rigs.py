"""A character's bake leaves its walk cycle alone, until it is released into its ragdoll."""

import bpy
import numpy as np
import pytest

from cutouts import in_2d, person, puppet
from export_reader import import_gltf
from overlay_reader import lines, span
from scene_builder import (
    add,
    configure,
    curves,
    empty,
    joint,
    key,
    keys_of,
    play,
    reload,
    shot,
    weight,
)
from tumble.addon import api
from tumble.addon.blender import matrices
from tumble.solver import load_shot, simulate
from walkers import dummy, ground, mannequin, walking


def posed(figure):
    """(frames, bones, 4, 4) in the armature's space."""
    poses = play(figure, *figure.pose.bones)
    return matrices.inverse(poses[:, :1]) @ poses[:, 1:]


def push_down(obj):
    animation = obj.animation_data
    animation.nla_tracks.new().strips.new("Walk", 1, animation.action)
    animation.action = None


def drive_by(obj, name):
    """An Empty whose X is one of the baked values."""
    reader = empty()
    driver = reader.driver_add("location", 0).driver
    driver.type = "SUM"
    configure(driver.variables.new().targets[0], id=obj, data_path=f'["tumble_{name}"]')
    return reader


def warnings():
    return " ".join(each.message for each in api.check(bpy.context.scene))


@pytest.mark.parametrize("in_nla", [False, True])
def test_the_root_is_keyed_the_cycle_is_left_and_clear_restores_all(scene, tmp_path, in_nla):
    ground(24)
    figure = mannequin("KINEMATIC", velocity=(1, 0, 0), use_release_speed=in_nla)
    key(figure, "location", {1: (0, 0, 0), 24: (0, 5, 0)})
    cycle, keys, name = posed(figure), keys_of(figure), figure.name
    if in_nla:
        push_down(figure)
        keys = {}
    assert api.bake(scene).warnings == []
    assert play(figure)[-1, 0, :3, 3] == pytest.approx((23 / 24, 0, 0), abs=2e-3)
    assert posed(figure) == pytest.approx(cycle, abs=1e-5)
    on_bones = {path: each for path, each in keys_of(figure).items() if "bones" in path[0]}
    assert on_bones == {path: each for path, each in keys.items() if "bones" in path[0]}
    scene.frame_set(12)
    scene = reload(tmp_path)
    api.clear_bake(scene)
    figure = scene.objects[name]
    assert keys_of(figure) == keys
    assert (figure["tumble_speed"], figure["tumble_distance"]) == (0, 0)
    assert play(figure)[-1, 0, :3] == pytest.approx(np.c_[np.eye(3), (0, 5, 0)], abs=1e-5)


def test_drivers_read_the_walk_through_clear_rebake_and_finalize(scene):
    ground(24)
    obj = dummy("KINEMATIC", velocity=(2, 0, 0))
    key(obj.tumble.character, "jump", {6: 0.2})
    readers = [drive_by(obj, name) for name in ("speed", "grounded", "distance")]
    api.bake(scene)
    api.clear_bake(scene)
    assert not play(*readers)[..., 0, 3].any()
    api.bake(scene)
    api.finalize(scene)
    speed, grounded, distance = play(*readers)[..., 0, 3].T
    assert speed == pytest.approx(2, abs=0.01)
    assert grounded[[0, 4, 7, 13, 17]].tolist() == [1, 1, 0, 0, 1]
    assert distance == pytest.approx(np.arange(24) / 12, abs=0.01)
    assert obj.tumble.character.type == "NONE"
    assert not any(each.data_path.startswith("tumble") for each in curves(obj))


def test_outstretched_arms_and_a_sword_do_not_swell_its_capsule():
    figure = mannequin("FLOATING")
    slim = next(body for body in shot().bodies if body.name == figure.name).collider
    for name, side in (("upper_arm.L", -1), ("upper_arm.R", 1)):
        figure.pose.bones[name].rotation_quaternion = (1, 0, 0, side)
    add(body="NONE", name="Sword", parent=figure, parent_type="BONE", parent_bone="head")
    wide = next(body for body in shot().bodies if body.name == figure.name).collider
    assert 0.22 < wide.shape.radius <= slim.shape.radius < 0.3
    half = wide.shape.radius + wide.shape.half_height
    assert (wide.offset[2] - half, wide.offset[2] + half) == pytest.approx((0.3, 1.8), abs=0.01)


@pytest.mark.parametrize(("kind", "under_empty"), [("KINEMATIC", False), ("FLOATING", True)])
def test_released_on_a_frame_it_keeps_its_velocity(scene, kind, under_empty):
    ground(40)
    root = figure = mannequin("NONE")
    if under_empty:
        root = figure.parent = empty()
    key(root, "location", {1: (0, 0, 0), 24: (0, 5, 0)})
    walking(root, kind, velocity=(3, 0, 0), use_release_frame=True, release_frame=14)
    cycle = posed(figure)
    assert api.bake(scene).warnings == []
    assert posed(figure)[:14] == pytest.approx(cycle[:14], abs=1e-4)
    chest = play(figure.pose.bones["spine"])[:, 0, :3, 3]
    assert np.diff(chest[11:16], axis=0)[:, :2] * 24 == pytest.approx(
        np.tile((3, 0), (4, 1)), abs=0.3
    )
    assert chest[-1, 2] < 0.4


def test_a_hard_hit_releases_it_and_a_light_one_does_not(scene):
    ground(12)
    figure = mannequin("FLOATING", use_release_speed=True)
    ball = weight(1, "uv_sphere", location=(-2, 0, 1.3), scale=(0.4, 0.4, 0.4))
    configure(ball.tumble.body, velocity=(6, 0, 0), gravity_scale=0)
    cycle = posed(figure)
    api.bake(scene)
    assert posed(figure) == pytest.approx(cycle, abs=1e-5)
    ball.tumble.body.mass, scene.frame_end = 200, 30
    api.bake(scene)
    assert posed(figure)[:6] == pytest.approx(cycle[:6], abs=1e-4)
    chest = play(figure.pose.bones["spine"])[-1, 0, :3, 3]
    assert chest[0] > 1
    assert chest[2] < 0.4
    scene.frame_set(30)
    assert figure["tumble_released"] == 1


def test_a_puppet_that_has_turned_round_falls_in_its_plane(scene):
    in_2d(frames=48)
    figure = puppet(person())
    api.fit_ragdoll(figure)
    walking(figure, "KINEMATIC", velocity=(-2, 0, 0), use_release_frame=True, release_frame=16)
    assert api.bake(scene).warnings == []
    poses = play(figure, *figure.pose.bones)
    assert poses[15, 0, :3, 0] == pytest.approx((-1, 0, 0), abs=1e-3)
    assert np.ptp(poses[15:, :, 1, 3], axis=0).max() < 2e-3
    assert poses[-1, 1:, 2, 3].max() < 0.6
    assert poses[-1, 1, 0, 3] < -1.3


def test_live_and_a_saved_shot_show_what_is_baked_and_the_status_follows(scene, tmp_path):
    ground(20)
    figure = mannequin("KINEMATIC", velocity=(2, 0, 0), use_release_frame=True, release_frame=10)

    def shown():
        scene.frame_set(20)
        seen = figure.evaluated_get(bpy.context.evaluated_depsgraph_get())
        return np.array([seen.matrix_world @ bone.matrix for bone in seen.pose.bones])

    api.start_live(scene)
    api.wait_for_live(scene)
    live = shown()
    api.stop_live()
    bpy.ops.tumble.save_shot(filepath=str(tmp_path / "walk.tumble"))
    api.bake(scene)
    assert shown() == pytest.approx(live, abs=1e-4)
    (saved,) = tmp_path.iterdir()
    recording = simulate(load_shot(saved))
    root = recording.positions[-1, recording.names.index(figure.name)]
    assert root == pytest.approx(np.array(figure.location), abs=1e-5)
    fresh = api.bake_status(scene)
    scene.frame_set(5)
    assert api.bake_status(scene) == fresh
    figure.tumble.character.step_height = 0.2
    assert api.bake_status(scene) != fresh


def test_it_exports_as_it_plays(scene, tmp_path):
    ground(12)
    name = dummy("FLOATING", velocity=(2, 0, 0)).name
    api.bake(scene)
    wanted = play(scene.objects[name])[-1, 0]
    bpy.ops.tumble.export(filepath=str(tmp_path / "walk.glb"))
    bpy.ops.wm.read_homefile(use_empty=True)
    import_gltf(tmp_path / "walk.glb")
    assert play(bpy.data.objects[name])[-1, 0] == pytest.approx(wanted, abs=1e-3)


def test_with_selected_only_another_character_plays_its_bake_as_an_obstacle(scene):
    ground(24)
    first = dummy("KINEMATIC", velocity=(2, 0, 0))
    api.bake(scene)
    keys, crate = keys_of(first), weight(5, location=(1.2, 0, 0.5))
    scene.tumble.output.use_selected = True
    api.bake(scene)
    assert keys_of(first) == keys
    assert play(crate)[-1, 0, 0, 3] > 2.5


def test_a_joint_lets_it_drag_a_cart(scene):
    ground(24)
    obj, cart = dummy("KINEMATIC", velocity=(0, -2, 0)), weight(5, location=(0, 1.5, 0.5))
    joint("BALL", obj, cart, (0, 0.5, 0.5))
    assert api.bake(scene).warnings == []
    assert play(cart)[-1, 0, 1, 3] == pytest.approx(1.5 - 23 / 12, abs=0.02)


def test_the_overlay_draws_its_capsule_wherever_it_has_walked(scene):
    scene.frame_end = 12
    scene.use_gravity = False
    obj = dummy("FLOATING", velocity=(0, -2, 0))
    drawn = span(np.concatenate(list(lines().values())))
    assert drawn == pytest.approx(np.array([(-0.3, -0.6, 0), (0.3, 0.3, 1.8)]), abs=0.08)
    obj.tumble.character.type = "KINEMATIC"
    configure(obj.tumble.character, use_height=True, height=1.0)
    api.bake(scene)
    scene.frame_set(12)
    top = span(np.concatenate(list(lines().values())))[1]
    assert top == pytest.approx((0.3, 0.3 - 11 / 12, 1), abs=0.02)


def test_the_button_and_copying_take_whole_figures(scene):
    figure, other = mannequin("NONE"), mannequin("NONE")
    bpy.ops.object.select_all(action="DESELECT")
    figure.children[0].select_set(True)
    bpy.ops.tumble.make_character(type="FLOATING")
    figure.tumble.character.acceleration = 7
    assert api.copy_settings(figure, scene.objects) == [other]
    assert (other.tumble.character.type, other.tumble.character.acceleration) == ("FLOATING", 7)
    assert api.set_body_type(scene.objects, "ACTIVE") == []
    scene.frame_end = 2
    api.bake(scene)
    api.set_character_type([other], "NONE")
    api.clear_bake(scene)
    assert "tumble_speed" not in other


def test_what_cannot_work_is_named(scene):
    ground(2)
    obj = dummy("KINEMATIC", use_release_frame=True)
    hat = add(body="PASSIVE", parent=obj, location=(0, 0, 2), name="Hat")
    assert '"Hat" is carried by the character' in warnings()
    assert "has no ragdoll to be released into" in warnings()
    obj.tumble.character.target = hat
    assert "can never be reached" in warnings()
    bpy.data.objects.remove(obj)
    figure = mannequin("KINEMATIC")
    figure.children[0].parent, figure.animation_data.action_influence = None, 0.5
    assert "stays behind" in warnings()
    assert "Push the action down" in warnings()
    key(figure.pose.bones["pelvis"], "location", {1: (0, 0, 0), 24: (0, 0, 1.5)})
    assert "walks on the spot" in warnings()
    figure.tumble.character.use_release_speed = True
    joint("BALL", figure, weight(1, location=(0, 2, 1)), (0, 0.2, 1))
    assert "does nothing until that is released" in warnings()
    walking(add("plane", "NONE", name="Rug"), "FLOATING")
    assert '"Rug" has no height' in warnings()
