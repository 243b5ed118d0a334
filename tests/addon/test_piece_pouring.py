"""What attributes, particles and nodes give each piece: its start, its speed and its weight."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import instancers
from export_reader import difference, rendered
from export_scenes import Nodes
from instancers import bricks, dynamic, pieces, points, row
from scene_builder import configure, key, play
from tumble.addon import api


@pytest.mark.parametrize("turns", [True, False])
def test_a_particle_keeps_the_spin_that_it_is_born_with(scene, turns):
    settings = {"angular_velocity_mode": "GLOBAL_Z", "angular_velocity_factor": 5}
    instancers.particles(frame_start=2, frame_end=5, use_rotations=turns, **settings)
    assert_allclose(
        [each.body.angular_velocity for each in dynamic()], [(0, 0, 5 * turns)] * 4, atol=1e-4
    )


def with_a_hidden_member(obj):
    instancers.of_a_collection(obj)
    bpy.data.collections["Shelf"].objects[0].hide_viewport = True


@pytest.mark.parametrize(
    "kind", [bricks, instancers.on_vertices, instancers.of_a_collection, with_a_hidden_member]
)
def test_attributes_give_velocity_density_and_first_frame(scene, kind):
    scene.use_gravity, scene.frame_end = False, 12
    speeds = [(0, 0, 1), (0, 2, 0), (0, 0, -3)]
    source = row(velocity=speeds, density=[500, 0, 7800], first_frame=[0, 5, 9])
    kind(configure(source, rotation_euler=(np.pi / 2, 0, 0), scale=(2, 2, 2)))
    assert [each.body.density for each in dynamic()] == [500, 1000, 7800]
    api.bake(scene)
    poses = play(*pieces())
    moved = np.array([(0, -1, 0), (0, 0, 2), (0, 3, 0)]) * np.array([[11], [7], [3]]) / 24
    assert_allclose(poses[-1, :, :3, 3] - poses[0, :, :3, 3], moved, atol=2e-3)
    assert (np.abs(np.linalg.det(poses)) > 1e-3).argmax(axis=0).tolist() == [0, 4, 8]
    for time, size in ((4.3, 0), (4.7, 2)):  # While a shutter is open.
        scene.frame_set(4, subframe=time - 4)
        assert abs(pieces()[1].scale.x) == pytest.approx(size, abs=1e-5)
    source.data.attributes["density"].data[0].value = 600
    assert api.bake_status(scene) == "OUT_OF_DATE"


def test_loose_parts_and_faces_take_attributes_too(scene):
    source, _ = instancers.on_faces()
    source.data.attributes.new("density", "FLOAT", "FACE").data.foreach_set("value", [1, 2, 3, 4])
    assert [each.body.density for each in dynamic()] == [1, 2, 3, 4]
    source.tumble.body.type = "NONE"
    nodes = Nodes(source := row(density=[5, 6, 7]))
    nodes.show(nodes("RealizeInstances", Geometry=nodes.bricks()))
    source.tumble.body.pieces = "LOOSE_PARTS"
    assert [each.body.density for each in dynamic()] == [5, 6, 7]


def test_the_mass_is_that_of_all_pieces_baked_or_not(scene):
    source = bricks(row(density=[100, 0, 400]))
    assert api.mass_of(source) == pytest.approx(0.3 * 0.4 * 0.5 * 1500)
    api.bake(scene)
    assert api.mass_of(source) == pytest.approx(0.3 * 0.4 * 0.5 * 1500)
    assert not source.visible_get()


def test_an_attribute_of_the_wrong_kind_is_an_error(scene):
    bricks(row(velocity=[1, 2, 3]))
    with pytest.raises(api.SceneError, match='"velocity" of "Source" must be a finite vector'):
        api.bake(scene)


def test_a_moving_nozzle_pours_where_it_is_and_absent_pieces_touch_nothing(scene):
    source = bricks(points([(0, 0, 0)] * 3, first_frame=[1, 11, 21]))
    key(source, "location", {1: (0, 0, 0), 21: (0, 0, 10)})
    assert api.bake(scene).warnings == []
    poses = play(*pieces())
    assert_allclose(poses[[0, 10, 20], [0, 1, 2], 2, 3], [0, 5, 10], atol=1e-3)
    assert_allclose(poses[:, :, :2, 3], 0, atol=1e-6)


def test_particles_become_bodies_as_they_are_born_at_their_speed(scene):
    scene.use_gravity = False
    instancers.particles(frame_start=3, frame_end=15, normal_factor=2.4, lifetime=4)
    born = [len(rendered(frame).get("Red", ())) for frame in range(1, 25)]
    assert api.bake(scene).bodies == 4
    poses = play(*pieces())
    firsts = (np.linalg.det(poses) > 1e-3).argmax(axis=0)
    assert (firsts[0], np.diff(firsts).tolist()) == (np.flatnonzero(born)[0], [3, 3, 3])
    assert_allclose(poses[-1, :, 2, 3] - poses[-2, :, 2, 3], 0.1, atol=1e-3)


@pytest.mark.parametrize("birth", [-2, 0, 1, 2, 3])
def test_particles_are_read_alike_whether_they_are_cached_or_not(scene, birth):
    source, _ = instancers.particles(frame_start=birth, frame_end=20)
    starts = []
    for frame in (1, 1, 2, 9):
        starts += [[(*each.position, *each.body.velocity) for each in dynamic()] for _ in range(2)]
        scene.frame_set(frame)
        source.update_tag()
    assert starts == [starts[0]] * 8
    age = max(1 - birth, 0) * source.particle_systems[0].settings.timestep
    assert starts[0][0][2::3] == pytest.approx(
        (3 + age - 9.81 * age**2 / 2, 1 - 9.81 * age), abs=0.01
    )


@pytest.mark.parametrize("socket", ["Count", "Scale"])
def test_instances_become_bodies_when_their_nodes_first_show_them(scene, socket):
    scene.frame_end = 4
    nodes = Nodes(row())
    frame, test = nodes("InputSceneTime", "Frame"), nodes.tree.nodes.new("ShaderNodeMath")
    test.operation = "LESS_THAN"
    nodes.tree.links.new(nodes("InputIndex"), test.inputs[0])
    nodes.tree.links.new(frame, test.inputs[1])
    nodes.given = nodes("MeshLine", Count=frame if socket == "Count" else 4)
    nodes.show(nodes.bricks(Scale=test.outputs[0] if socket == "Scale" else (1, 1, 1)))
    assert api.bake(scene).bodies == 4
    assert [len(rendered(frame)["Red"]) for frame in (1, 2, 3, 4)] == [12, 24, 36, 48]


def test_animated_pieces_follow_their_nodes_until_they_are_let_go(scene):
    scene.use_gravity = False
    nodes = Nodes(source := row())
    time = nodes("InputSceneTime")
    nodes.show(nodes("TranslateInstances", Instances=nodes.bricks(), Translation=time))
    key(source.tumble.body, "animated", {1: True, 10: False})
    shown = rendered(7), rendered(20)
    api.bake(scene)
    assert difference(shown[0], rendered(7)) < 1e-3
    assert difference(shown[1], rendered(20)) < 5e-3


def test_too_many_particles_are_refused_before_they_are_born(scene, monkeypatch):
    source, _ = instancers.particles(count=60_000, frame_start=23, frame_end=24)
    with monkeypatch.context() as patch:
        patch.setattr("tumble.addon.capture.pieces.reading.play_frame", None)
        with pytest.raises(api.SceneError, match="limit of 50,000 pieces"):
            api.bake(scene)
    source.particle_systems[0].settings.frame_end = 6023
    assert len(dynamic()) == pytest.approx(10, abs=1)
