"""Settle leaves things where they come to rest, and changes nothing else."""

import bpy
import numpy as np
import pytest

from scene_builder import add, configure, empty, key, keys_of, skin_points, world
from tumble.addon import api
from tumble.addon.tools.settle.settle import settle
from vehicle_builder import RADIUS, car

TILT = (0.3, 0.2, 0.5)


def prop(primitive="cube", **properties):
    return add(primitive, "NONE", **properties)


def ground():
    return prop("plane", make={"size": 40})


def heights(obj):
    """Of its lowest and highest points."""
    bpy.context.view_layer.update()
    points = skin_points(obj)[:, 2]
    return points.min(), points.max()


def resting(top=1, bottom=0):
    return pytest.approx((bottom, top), abs=0.003)


def test_the_button_stacks_the_selection_on_plain_meshes_and_keys_nothing(scene):
    ground()
    lower, upper = prop(location=(0, 0, 0.8)), prop(location=(0.1, 0, 2))
    prop(location=(0, 0, 0.1), scale=(3, 3, 0.2)).hide_set(True)
    prop(scale=(20, 20, 20))  # Fog.
    bpy.ops.object.select_all(action="DESELECT")
    assert not bpy.ops.tumble.settle.poll()
    for obj in (lower, upper):
        obj.select_set(True)
    scene.frame_set(7)
    scene.tool_settings.use_keyframe_insert_auto = True

    assert bpy.ops.tumble.settle() == {"FINISHED"}

    assert (heights(lower), heights(upper)) == (resting(), resting(2, 1))
    assert (scene.frame_current, len(bpy.data.actions)) == (7, 0)
    assert {obj.tumble.body.type for obj in scene.objects} == {"NONE"}
    assert set(bpy.context.selected_objects) == {lower, upper}


def test_a_selected_floor_stays_and_what_misses_it_is_left_alone(scene):
    floor, cube, lost = ground(), prop(location=(0, 0, 0.7)), prop(location=(30, 0, 0.1))
    lost.name = 'Lost "one"'
    before = world(lost)

    report = settle(scene, [floor, cube, lost])

    assert (report.settled, report.fallen, report.moving) == ([cube.name], [lost.name], [])
    assert report.seconds < 2
    assert '"Lost "one"" fell out' in report.warnings[-1]
    assert (heights(floor), heights(cube)) == (resting(0), resting())
    np.testing.assert_array_equal(world(lost), before)


def test_any_transform_lands_flat_and_keeps_its_scale(scene):
    scene.unit_settings.scale_length = 0.5
    ground()
    cubes = [prop(location=(3 * n - 9, 0, 1), rotation_euler=TILT) for n in range(7)]
    cubes[0].rotation_mode, cubes[1].rotation_mode = "QUATERNION", "AXIS_ANGLE"
    configure(
        cubes[2], rotation_mode="ZXY", delta_location=(0, 1, 0.2), delta_rotation_euler=(0, 0.2, 1)
    )
    cubes[3].scale = (-1, 1, 1)
    configure(cubes[4], parent=empty(scale=(2, 2, 2), rotation_euler=TILT), scale=(0.5, 0.5, 0.5))
    cubes[4].location = (0, 2, 0.5)
    uneven = empty(scale=(1, 1, 2))
    configure(cubes[5], parent=uneven, rotation_euler=(0, 0, 0), scale=(1, 1, 0.5))
    cubes[5].location.z, uneven.rotation_euler = 1.4, (0.2, 0.05, 0)
    configure(cubes[6], parent=cubes[0], location=(0, 4, 0.2))
    before = [(obj.scale[:], obj.rotation_mode, obj.parent, world(obj)) for obj in cubes]

    report = settle(scene, cubes)

    assert report.warnings == []
    for obj, (*kept, matrix) in zip(cubes, before, strict=True):
        assert heights(obj) == resting()
        assert [obj.scale[:], obj.rotation_mode, obj.parent] == kept
        assert np.linalg.det(world(obj)) == pytest.approx(np.linalg.det(matrix), rel=1e-4)


def test_children_go_along_and_hold_their_parent_up(scene):
    ground()
    root = empty(location=(0, 0, 2))
    foot = prop(parent=root, location=(0, 0, -1))

    assert settle(scene, [root]).settled == [root.name]

    assert (heights(foot), foot.location[:]) == (resting(), (0, 0, -1))


def test_it_stops_at_the_time_limit(scene):
    ground()
    cube = prop(location=(0, 0, 5))

    report = settle(scene, [cube], time_limit=0.5)

    assert report.moving == [cube.name]
    assert cube.location.z == pytest.approx(5 - 9.81 * 0.5**2 / 2, abs=0.03)


def test_keys_are_kept_and_constraints_are_named(scene):
    ground()
    keyed, held = prop(), prop(location=(4, 0, 2))
    key(keyed, "location", {1: (0, 0, 1), 10: (2, 0, 1)})
    key(keyed, "rotation_euler", {1: TILT})
    held.constraints.new("LIMIT_LOCATION")
    keys = keys_of(keyed)
    scene.frame_set(1)

    report = settle(scene, [keyed, held])

    scene.frame_set(10)
    assert (heights(keyed), keys_of(keyed), held.location.z) == (resting(), keys, 2)
    assert f'"{held.name}" stays where it is' in report.warnings[0]


def test_a_bake_is_cleared_only_when_its_own_objects_settle(scene):
    scene.frame_end = 12
    add("plane", "PASSIVE", make={"size": 40})
    body, cube = add(location=(0, 0, 1.2)), prop(location=(0, 0, 1.6))
    api.bake(scene)
    scene.frame_set(12)

    settle(scene, [cube])
    assert api.is_baked(scene)
    assert heights(cube) == resting(2, 1)

    bpy.data.objects.remove(cube)
    assert "bake is cleared" in settle(scene, [body]).warnings[0]
    assert not api.is_baked(scene)
    assert (heights(body), body.tumble.body.type) == (resting(), "ACTIVE")


def test_a_fault_is_named_and_nothing_moves(scene):
    ground()
    good, flat = prop(location=(0, 0, 2)), prop(location=(3, 0, 2), scale=(1, 0, 1))

    with pytest.raises(api.SceneError, match=f'scale of "{flat.name}" is zero'):
        settle(scene, [good, flat])

    assert good.location.z == 2


def test_what_is_half_sunk_comes_up_and_what_is_under_a_table_stays_there(scene):
    ground()
    cubes = [prop(location=(3 * n, 0, height)) for n, height in enumerate((0, -0.3, 0.2))]
    prop(location=(0, 5, 1.5), scale=(1, 1, 0.05))
    seat = prop(location=(0, 5, 0.6), scale=(2, 1, 1))
    prop(parent=seat, location=(0.4, 0, 1), scale=(0.1, 1, 1))  # A back, higher than the table.
    assert settle(scene, [*cubes, seat]).fallen == []
    assert [heights(obj) for obj in (*cubes, seat)] == 4 * [resting()]


def test_a_vehicle_lands_on_its_wheels(scene):
    ground()
    body, wheels = car()
    before = world(body)
    kept = wheels[0].matrix_world.copy()
    configure(wheels[0], parent=None, matrix_world=kept)
    for obj in (body, wheels[0]):
        obj.location.z += 0.5
    assert settle(scene, [body, *wheels[:2]]).settled == [body.name]
    np.testing.assert_allclose(world(body), before, atol=0.005)
    assert [world(wheel)[2, 3] for wheel in wheels] == pytest.approx(4 * [RADIUS], abs=0.005)


def test_a_floor_that_is_scaled_flat_holds(scene):
    prop("plane", scale=(9, 9, 0))
    prop(location=(30, 0, 0), scale=(9, 9, 0))
    cubes = [prop(location=(x, 0, 1)) for x in (0, 30)]
    settle(scene, cubes)
    assert [heights(obj) for obj in cubes] == 2 * [resting()]


@pytest.mark.parametrize("body", ["NONE", "ACTIVE", "PASSIVE"])
def test_a_group_drops_as_one_whatever_its_children_are(scene, body):
    ground()
    root = empty(location=(0, 0, 2))
    children = [add("cube", body, parent=root, location=(x, 0, -1)) for x in (20, 18)]
    root.location.x = -19
    assert settle(scene, [root]).settled == [root.name]
    assert [heights(obj) for obj in children] == 2 * [resting()]


def test_only_what_bears_on_the_resting_place_counts(scene):
    ground().tumble.collider.restitution = 1
    thrown, held, locked = (add(location=(3 * n, 0, 2)) for n in range(3))
    configure(thrown.tumble.body, velocity=(9, 0, 0), gravity_scale=-1)
    configure(thrown.tumble.collider, restitution=1, trigger=True)
    configure(held.tumble.body, frozen=True, start_asleep=True, enabled=False)
    locked.tumble.body.lock_linear = (False, False, True)

    report = settle(scene, [thrown, held, locked])

    assert report.seconds < 2
    assert [heights(obj) for obj in (thrown, held, locked)] == [*2 * [resting()], resting(2.5, 1.5)]
    assert thrown.location.x == pytest.approx(0, abs=0.003)


def test_the_mass_of_a_compound_is_its_total_as_in_a_bake(scene):
    prop(location=(0, 0, 0.5), scale=(0.6, 4, 1))
    ground()
    plank = add(location=(0, 0, 1.06), scale=(4, 1, 0.1))
    configure(plank.tumble.body, use_density=False, mass=100)
    load = add(location=(1.5, 0, 1.4), scale=(0.5, 0.5, 0.5))
    configure(load.tumble.body, use_density=False, mass=50)
    add("cube", "PART", parent=plank, scale=(0.1, 0.5, 1)).tumble.body.density = 1e6
    settle(scene, [plank, load])
    assert heights(plank)[0] < 0.5, "the load tips the plank, which its dense part makes no heavier"
