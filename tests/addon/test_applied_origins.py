"""Set Origin and Apply on an object that is baked."""

from itertools import product
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

from scene_builder import (
    add,
    bake_spin,
    configure,
    curves,
    empty,
    play,
    ragdoll,
    reload,
    shot_body,
    skin_points,
    world,
)
from tumble.addon import api
from tumble.addon.blender import matrices
from vehicle_builder import car, select

CHANGES = {
    "origin": lambda: bpy.ops.object.origin_set(type="ORIGIN_CURSOR"),
    "location": lambda: bpy.ops.object.transform_apply(rotation=False, scale=False),
    "rotation": lambda: bpy.ops.object.transform_apply(location=False, scale=False),
    "scale": lambda: bpy.ops.object.transform_apply(location=False, rotation=False),
    "all": lambda: bpy.ops.object.transform_apply(scale=True),
}


def drag_origin():
    bpy.context.scene.tool_settings.use_transform_data_origin = True
    bpy.ops.transform.translate(value=(1, 0, 0.5))
    bpy.ops.transform.rotate(value=0.5)


OTHERS = {"deltas": lambda: bpy.ops.object.transforms_to_deltas(mode="ALL"), "drag": drag_origin}


@pytest.fixture
def crate(scene):
    scene.frame_end = 6
    return add(location=(1, 2, 3), rotation_euler=(0.3, 0.5, 0.7), scale=(2, 1, 0.5))


def skins(obj):
    result = []
    for frame in (6, 4, 1):
        bpy.context.scene.frame_set(frame)
        result.append(skin_points(obj))
    return np.array(result)


@pytest.mark.parametrize("change", CHANGES | OTHERS)
@pytest.mark.parametrize("frame", [1, 5])
@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_the_bake_and_the_start_stay_where_they_were(scene, crate, change, frame, mode):
    crate.rotation_mode = mode
    bake_spin()
    before = skins(crate)
    scene.frame_set(frame)

    (CHANGES | OTHERS)[change]()

    assert_allclose(skins(crate), before, atol=1e-4)
    assert api.bake(scene).warnings == []
    assert_allclose(skins(crate)[-1], before[-1], atol=1e-4)
    api.clear_bake(scene)
    assert_allclose(skin_points(crate), before[-1], atol=1e-4)


def test_a_flat_child_in_a_reopened_file_takes_one_change_after_another(scene, tmp_path):
    scene.frame_end = 6
    add("plane", name="Card", location=(1, 2, 3), parent=empty(location=(4, 0, 0), scale=(2,) * 3))
    bake_spin()
    reload(tmp_path)
    card = bpy.data.objects["Card"]
    before = skins(card)
    select(card)

    for frame, change in enumerate(CHANGES.values(), 2):
        bpy.context.scene.frame_set(frame)
        change()

    assert_allclose(skins(card), before, atol=1e-4)
    api.clear_bake(bpy.context.scene)
    assert_allclose(skin_points(card), before[-1], atol=1e-4)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("kind", ["ACTIVE", "PASSIVE"])
@pytest.mark.parametrize("both", [False, True])
def test_a_baked_child_stays_when_its_parent_is_changed(scene, crate, change, kind, both):
    crate.parent = add(body=kind, location=(4, 0, 1), rotation_euler=(1, 0, 2), scale=(1.5,) * 3)
    bake_spin()
    before = skins(crate)
    scene.frame_set(5)
    select(crate.parent, *[crate] * both)

    CHANGES[change]()

    assert_allclose(skins(crate), before, atol=1e-4)
    assert api.bake(scene).warnings == []
    api.clear_bake(scene)
    assert_allclose(skin_points(crate), before[-1], atol=1e-4)


@pytest.mark.parametrize("change", ["origin", "scale", "all"])
def test_wheels_stay_on_a_body_that_was_made_at_the_origin(scene, change):
    scene.frame_end = 6
    body, (wheel, *_) = car()
    api.bake(scene)
    before = skins(wheel)
    scene.frame_set(5)
    select(body)

    CHANGES[change]()

    assert_allclose(skins(wheel), before, atol=1e-4)
    api.clear_bake(scene)
    assert_allclose(skin_points(wheel), before[-1], atol=1e-4)


@pytest.mark.parametrize("change", ["location", "all"])
def test_a_baked_child_stays_when_its_empty_is_applied(scene, crate, change):
    crate.parent = empty(location=(4, 0, 1), rotation_euler=(1, 0, 2), scale=(1.5,) * 3)
    bake_spin()
    before = skins(crate)
    scene.frame_set(5)
    select(crate.parent)

    CHANGES[change]()

    assert_allclose(skins(crate), before, atol=1e-4)


@pytest.mark.parametrize("work", ["hide", "modifier", "edit", "parent again"])
def test_other_work_on_a_parent_at_the_origin_is_no_apply(scene, crate, work):
    parent = crate.parent = add(body="PASSIVE")
    bake_spin()
    before = skins(crate)
    crate.hide_viewport = parent.hide_viewport = work == "hide"
    scene.frame_set(5)
    crate.location.x += work != "hide"

    crate.hide_viewport = parent.hide_viewport = False
    if work == "modifier":
        parent.modifiers.new("Bevel", "BEVEL")
    elif work == "edit":
        parent.data.transform(Matrix.Translation((0, 2, 0)))
    elif work == "parent again":
        select(parent, crate)
        bpy.ops.object.parent_set(keep_transform=True)
    bpy.context.view_layer.update()

    assert_allclose(skins(crate), before, atol=1e-4)


def test_a_change_to_a_linked_duplicate_leaves_the_original(scene, crate):
    bake_spin()
    before = skins(crate)
    scene.frame_set(5)
    bpy.ops.object.duplicate(linked=True)
    copy = bpy.context.object

    bpy.ops.object.transform_apply(isolate_users=True)

    assert_allclose(skins(crate), before, atol=1e-4)
    api.clear_bake(scene)
    assert_allclose(skin_points(copy), before[-1], atol=1e-4)


def test_a_scale_given_since_the_bake_is_kept(scene, crate):
    bake_spin()
    crate.scale.y = 3
    bpy.context.view_layer.update()
    before = skins(crate)
    scene.frame_set(5)

    CHANGES["all"]()

    assert_allclose(skins(crate), before, atol=1e-4)


@pytest.mark.parametrize("moved", [0, 3])
def test_an_edit_of_the_whole_mesh_leaves_the_start(scene, crate, moved):
    bpy.context.view_layer.update()
    start = world(crate)
    bake_spin()
    scene.frame_set(5)
    crate.location.x += moved

    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.transform.translate(value=(0, 1, 0))
    bpy.ops.object.mode_set(mode="OBJECT")

    api.clear_bake(scene)
    assert_allclose(world(crate), start, atol=1e-5)


def bent_curve():
    bpy.ops.curve.primitive_bezier_curve_add()
    bpy.context.object.data.bevel_depth = 0.1
    return bpy.context.object


def text():
    bpy.ops.object.text_add()
    bpy.context.object.data.extrude = 0.1
    return bpy.context.object


def surface_points(obj):
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ each.co for each in evaluated.to_mesh().vertices])


@pytest.mark.parametrize(
    ("make", "change"), [(bent_curve, "origin"), (bent_curve, "location"), (text, "origin")]
)
@pytest.mark.parametrize("frame", [1, 5])
def test_a_curve_or_text_stays(scene, make, change, frame):
    scene.frame_end, scene.cursor.location = 6, (0, 1, 3)
    obj = configure(make(), location=(1, 2, 3))
    obj.tumble.body.type = "ACTIVE"
    start = surface_points(obj)
    api.bake(scene)
    scene.frame_set(frame)
    if make is text:  # Blender can move its origin only within its plane.
        scene.cursor.location.z = obj.location.z

    CHANGES[change]()

    assert api.clear_bake(scene) == []
    assert_allclose(surface_points(obj), start, atol=1e-4)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("case", ["hidden", "deltas", "moved", "noise", "unparented", "carried"])
def test_the_start_stays_whatever_else_was_done(scene, crate, change, case):
    if case == "deltas":
        configure(crate, delta_location=(1, 0, 2), delta_rotation_euler=(0, 0, 1), scale=(2,) * 3)
    elif case in ("unparented", "carried"):
        crate.parent = empty(location=(0, 4, 0), scale=(1, 2, 3))
        crate.rotation_euler = crate.rotation_euler if case == "carried" else (0, 0, 0)
    start = skin_points(crate)
    bake_spin()
    if case == "moved":
        crate.location.x += 3
        start = skin_points(crate)
    elif case == "noise":
        curves(crate)[0].modifiers.new("NOISE")
    scene.frame_set(1 if case == "moved" else 5)
    crate.hide_viewport = case == "hidden"
    scene.frame_set(1 if case == "moved" else 3)

    with bpy.context.temp_override(selected_editable_objects=[crate], active_object=crate):
        CHANGES[change]()

    crate.hide_viewport = False
    api.clear_bake(scene)
    assert_allclose(skin_points(crate), start, atol=1e-4)


@pytest.mark.parametrize("change", ["scale", "all"])
@pytest.mark.parametrize("kind", ["uneven empty", "uneven curve", "hidden child", "armature"])
def test_the_start_stays_when_any_parent_is_applied(scene, crate, kind, change):
    crate.rotation_euler = (0, 0, 0)
    parent = {"uneven curve": bent_curve, "armature": ragdoll}.get(kind, empty)()
    configure(parent, location=(4, 0, 1), scale=(1, 2, 3) if "uneven" in kind else (2, 2, 2))
    crate.parent = parent
    if kind == "uneven curve":  # Blender's own Apply would throw it off a path.
        parent.data.use_path = False
    elif kind == "armature":
        parent.tumble.ragdoll.enabled = False
    start = skin_points(crate)
    bake_spin()
    scene.frame_set(5)
    crate.hide_viewport = kind == "hidden child"
    scene.frame_set(3)
    select(parent)

    CHANGES[change]()

    crate.hide_viewport = False
    api.clear_bake(scene)
    assert_allclose(skin_points(crate), start, atol=1e-4)


def test_a_bake_of_format_1_is_followed_too(scene):
    starts = []
    for change in (lambda: None, CHANGES["origin"]):
        path = Path(__file__).with_name("old_files") / "features_1.blend"
        bpy.ops.wm.open_mainfile(filepath=str(path))
        scene = bpy.context.window.scene = bpy.data.scenes["Solid"]
        baked = (each for each in scene.objects if each.tumble.stash.pose.channels)
        obj = next(each for each in baked if each.type == "MESH" and not each.tumble.stash.action)
        scene.frame_set(scene.frame_end)
        select(obj)
        change()
        assert api.clear_bake(scene) == []
        starts.append((obj.location.copy(), skin_points(obj)))
    assert starts[0][0] != starts[1][0]
    assert_allclose(starts[0][1], starts[1][1], atol=1e-4)


def collider_and_centre(obj):
    """In the world: the corners of its box in a fixed order, and its centre of mass."""
    entry = shot_body(obj)
    pose = matrices.compose(matrices.from_quaternions(np.array(entry.rotation)), entry.position)
    collider = entry.collider
    turn = matrices.from_quaternions(np.array(collider.rotation))
    corners = np.array(list(product((-1, 1), repeat=3))) * collider.shape.half
    corners = matrices.transform(pose @ matrices.compose(turn, collider.offset), corners)
    centre = matrices.transform(pose, np.array(entry.body.center_of_mass))
    return np.vstack([corners[np.argsort(corners @ (1, 0.31, 0.17))], centre])


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("is_baked", [False, True])
@pytest.mark.parametrize("kind", ["AUTO", "BOX", "square", "mirrored"])
def test_a_hand_set_collider_and_centre_of_mass_stay(scene, crate, change, is_baked, kind):
    if kind == "square":
        crate.rotation_euler = (np.pi / 2, 0, np.pi / 2)
    crate.scale.y *= -1 if kind == "mirrored" else 1
    if change == "rotation" and kind != "square":  # Blender would skew the mesh.
        crate.scale = np.sign(crate.scale) * 2
    collider = configure(crate.tumble.collider, shape="AUTO" if kind == "AUTO" else "BOX")
    configure(collider, use_size=True, size=(1, 2, 3), offset=(0.1, 0.2, 0.3), rotation=(0.2, 0, 1))
    configure(crate.tumble.body, use_center_of_mass=True, center_of_mass=(0.3, -0.2, 0.1))
    before = collider_and_centre(crate)
    if is_baked:
        bake_spin()
        scene.frame_set(5)

    CHANGES[change]()

    assert_allclose(collider_and_centre(crate), before, atol=1e-4)


def test_a_box_on_an_empty_keeps_its_size_on_apply_and_goes_along_on_a_reset(scene):
    obj = empty(location=(1, 2, 3), scale=(2, 3, 4))
    obj.tumble.body.type = "ACTIVE"
    configure(obj.tumble.collider, use_size=True, size=(1, 1, 1))
    select(obj)
    CHANGES["scale"]()
    bpy.ops.object.location_clear()
    assert (obj.tumble.collider.size[:], obj.tumble.collider.offset[:]) == ((2, 3, 4), (0, 0, 0))


@pytest.mark.parametrize("change", ["origin", "all"])
@pytest.mark.parametrize("is_same_object", [False, True])
def test_a_move_just_before_is_still_the_start(scene, crate, change, is_same_object):
    other = add(location=(9, 0, 0))
    bake_spin()
    select(crate)
    bpy.ops.transform.translate(value=(2, 1, 0))
    moved = skin_points(crate)
    select(crate if is_same_object else other)

    CHANGES[change]()

    scene.frame_set(4)
    assert api.clear_bake(scene) == []
    assert_allclose(skin_points(crate), moved, atol=1e-4)


@pytest.mark.parametrize("change", CHANGES)
def test_a_body_with_deltas_stays_too(scene, crate, change):
    configure(crate, delta_location=(1, 0, 2), delta_rotation_euler=(0, 0, 1))
    bake_spin()
    scene.frame_set(1)
    CHANGES[change]()
    shown = skin_points(crate)
    scene.frame_set(4)
    assert api.clear_bake(scene) == []
    assert_allclose(skin_points(crate), shown, atol=1e-4)


@pytest.mark.parametrize("nudged", ["parent", "delta"])
def test_small_nudges_add_up(scene, crate, nudged):
    crate.parent = empty()
    start = skin_points(crate)
    bake_spin()
    for _ in range(20):
        (crate.parent.location if nudged == "parent" else crate.delta_location).x += 5e-4
        world(crate)
    api.clear_bake(scene)
    assert_allclose(skin_points(crate) - start, [(0.01, 0, 0)] * 8, atol=1e-5)


def test_an_appended_child_is_not_taken_for_that_of_its_parents_namesake(scene, crate, tmp_path):
    crate.parent = add(name="Parent", location=(4, 0, 0))
    bake_spin()
    before, path = skins(crate), tmp_path / "take.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    bake_spin((0.4, 0, 0))

    bpy.ops.wm.append(directory=f"{path}/Object/", filename="Cube")

    assert_allclose(skins(bpy.data.objects["Cube.001"]), before, atol=1e-4)


@pytest.mark.parametrize("change", ["clear", "choose another"])
@pytest.mark.parametrize("holder", ["carrier", "armature"])
def test_what_is_taken_off_its_holder_keeps_its_path(scene, crate, holder, change):
    if holder == "carrier":
        obj = configure(crate, parent=empty(scale=(1, 2, 3)))
    else:
        obj, _ = car(use_armature=True)
    other = empty(location=(0, 5, 0))
    api.bake(scene)
    before = play(obj)[:, 0, :3, 3]
    scene.frame_set(5)

    if change == "clear":
        select(obj)
        bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")
    else:
        select(other, obj)
        bpy.ops.object.parent_set(keep_transform=True)

    assert_allclose(play(obj)[:, 0, :3, 3], before, atol=1e-4)
    assert api.clear_bake(scene) == []
    assert obj.parent == (None if change == "clear" else other)
    assert_allclose(world(obj)[:3, 3], before[0], atol=1e-4)


@pytest.mark.parametrize("scale", [0.01, 1.2])
@pytest.mark.parametrize("frame", [1, 5])
def test_a_baked_figure_falls_as_far_after_its_scale_is_applied(scene, scale, frame):
    scene.frame_end = 6
    rig = configure(ragdoll(), location=(1, 2, 3), rotation_euler=(0.4, 0, 1), scale=(scale,) * 3)
    (skin,) = rig.children
    api.bake(scene)
    before = skins(skin)
    scene.frame_set(frame)
    select(rig, skin)

    CHANGES["all"]()

    assert_allclose(skins(skin), before, atol=1e-4)
    assert api.clear_bake(scene) == []
    assert_allclose(skin_points(skin), before[-1], atol=1e-4)


def test_a_centre_of_mass_stays_when_only_the_origin_is_dragged(crate):
    configure(crate.tumble.body, use_center_of_mass=True, center_of_mass=(0.1, 0.2, 0.3))
    select(crate)
    before = crate.matrix_world @ crate.tumble.body.center_of_mass

    drag_origin()

    assert_allclose(crate.matrix_world @ crate.tumble.body.center_of_mass, before, atol=1e-5)


def test_a_typed_move_is_a_move_while_only_origins_are_dragged(scene, crate):
    bake_spin()
    scene.tool_settings.use_transform_data_origin = True
    crate.location.x = 6
    bpy.context.view_layer.update()
    scene.frame_set(5)
    assert api.clear_bake(scene) == []
    assert_allclose(crate.location, (6, 2, 3))


@pytest.mark.parametrize("frame", [1, 5])
def test_a_baked_child_stays_when_only_its_parents_origin_is_dragged(scene, crate, frame):
    crate.parent = add(location=(4, 0, 1), rotation_euler=(1, 0, 2))
    bake_spin()
    before = skins(crate)
    scene.frame_set(frame)
    scene.tool_settings.use_transform_skip_children = True

    drag_origin()

    assert_allclose(skins(crate), before, atol=1e-4)
    assert api.clear_bake(scene) == []
    assert_allclose(skin_points(crate), before[-1], atol=1e-4)
