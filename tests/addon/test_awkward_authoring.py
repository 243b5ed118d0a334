"""The one-click tools on what is hidden, linked, oddly parented or wrongly asked for."""

import math

import bpy
import numpy as np
import pytest

import rig_builder
import vehicle_builder
from checkout import ROOT
from scene_builder import add, configure, ragdoll, reload, shot, world
from tumble.addon import api
from tumble.addon.api import SceneError
from tumble.addon.blender.evaluation import evaluate_hidden
from tumble.addon.properties.access import ragdoll_bones
from tumble.solver import PlacedShape3

HIDING = pytest.mark.parametrize("how", ["disabled", "excluded"])


def gathered(*objects):
    collection = bpy.data.collections.new("Kit")
    bpy.context.scene.collection.children.link(collection)
    for obj in objects:
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    return collection


def reopen_with(folder, how, *objects):
    """Blender has not worked out where these are in the file as it opens."""
    if how == "disabled":
        for obj in objects:
            obj.hide_viewport = True
    elif how == "excluded":
        name = gathered(*objects).name
        bpy.context.view_layer.layer_collection.children[name].exclude = True
    else:
        other = bpy.data.scenes.new("Other")
        for obj in objects:
            bpy.context.scene.collection.objects.unlink(obj)
            other.collection.objects.link(obj)
    return reload(folder)


def link_all(folder):
    """The scene's objects as a collection that is linked into an empty file."""
    gathered(*bpy.context.scene.objects)
    path = str(folder / "library.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.collections = ["Kit"]
    return wanted.collections[0]


@pytest.mark.parametrize("how", ["disabled", "excluded", "elsewhere"])
def test_a_rig_out_of_sight_is_fitted_as_one_in_sight(tmp_path, how):
    rig = rig_builder.humanoid(scale=0.01, turn=(math.pi / 2, 0, 0))
    api.fit_ragdoll(rig)
    wanted = [bone.tumble.collider.radius for bone in rig.pose.bones], rig.tumble.ragdoll.mass
    reopen_with(tmp_path, how, rig, rig_builder.skin_of(rig))
    report = api.fit_ragdoll(rig := bpy.data.objects["Rig"])
    assert [bone.tumble.collider.radius for bone in rig.pose.bones] == pytest.approx(wanted[0])
    assert report.mass == pytest.approx(wanted[1])
    assert len(bpy.data.objects) == 2


def test_an_excluded_outfit_is_not_fitted(tmp_path):
    rig = rig_builder.humanoid()
    wanted = api.fit_ragdoll(rig).mass
    spare = rig_builder.add_skin(rig, rig_builder.human_bones(), name="Spare")
    spare.scale.z = 1.2
    reopen_with(tmp_path, "excluded", spare)
    assert api.fit_ragdoll(bpy.data.objects["Rig"]).mass == pytest.approx(wanted)


def test_a_skin_in_edit_mode_is_not_passed_over():
    rig = rig_builder.humanoid()
    vehicle_builder.select(rig_builder.skin_of(rig))
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(SceneError, match='"Skin" is in Edit Mode'):
        api.fit_ragdoll(rig)
    assert rig.data.pose_position == "POSE"


@pytest.mark.parametrize("given", [str, lambda name: iter([name])])
def test_bones_to_fit_are_named_as_for_the_other_tools(given):
    assert api.fit_ragdoll(rig_builder.chain(), bones=given("link3")).parts == ["link3"]


@pytest.mark.parametrize(("how", "count"), [("disabled", 1), ("excluded", 5), ("elsewhere", 5)])
def test_a_model_out_of_sight_becomes_the_same_vehicle(tmp_path, how, count):
    body, wheels = vehicle_builder.model()
    names = [wheel.name for wheel in wheels]
    reopen_with(tmp_path, how, *[*wheels, body][:count])
    report = api.make_vehicle(bpy.data.objects["Body"], [bpy.data.objects[name] for name in names])
    assert (len(report.wheels), report.mass) == (4, 900)
    assert report.chassis.tumble.vehicle.forward[:] == (0, -1, 0)


@HIDING
def test_a_joint_goes_where_a_hidden_body_is(tmp_path, how):
    add(location=(3, 0, 0), name="A")
    scene = reopen_with(tmp_path, how, add(location=(4, 0, 0), name="B"))
    empty = api.add_joint(scene, scene.objects["A"], scene.objects["B"])
    assert empty.location[:] == pytest.approx((3.5, 0, 0))


@HIDING
def test_glue_knows_hidden_ground(tmp_path, how):
    add(body="NONE", location=(3, 0, 0.5), name="Brick")
    ground = add(body="NONE", location=(0, 0, -0.5), scale=(20, 20, 1), name="Ground")
    scene = reopen_with(tmp_path, how, ground)
    api.glue(scene.objects)
    assert scene.objects["Ground"].tumble.body.type == "PASSIVE"


def test_watching_what_has_no_shape_is_silent(scene, capfd):
    rig = configure(rig_builder.chain(skin=False), hide_viewport=True, location=(1, 2, 3))
    with evaluate_hidden(scene, [rig]):
        assert world(rig)[:3, 3] == pytest.approx((1, 2, 3))
    assert "Failed" not in "".join(capfd.readouterr())


@pytest.mark.parametrize("kind", ["ARMATURE", "VERTEX", "VERTEX_3"])
def test_a_removed_vehicle_gives_back_any_kind_of_parent(kind):
    body, wheels = vehicle_builder.model()
    wheel, place = wheels[0], world(wheels[0])
    former = rig_builder.chain(skin=False) if kind == "ARMATURE" else add(body="NONE")
    configure(wheel, parent=former, parent_type=kind, parent_vertices=(3, 4, 6))
    wheel.matrix_parent_inverse = (np.array(wheel.matrix_basis) @ np.linalg.inv(world(wheel))).T
    api.make_vehicle(body, wheels)
    assert wheel.parent == body
    api.remove_vehicle(body)
    assert (wheel.parent, wheel.parent_type) == (former, kind)
    assert world(wheel) == pytest.approx(place, abs=1e-5)


def test_an_override_with_mirrored_wheels_is_refused_and_left_whole(tmp_path):
    body, wheels = vehicle_builder.model(vehicle_builder.CAR[::2])
    for wheel in wheels:
        wheel.modifiers.new("Mirror", "MIRROR").mirror_object = body
    kit = link_all(tmp_path).override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer, do_fully_editable=True
    )
    before = set(bpy.data.objects)
    with pytest.raises(SceneError, match="Make it local"):
        api.make_vehicle(kit.objects["Body"], kit.objects)
    assert set(bpy.data.objects) == before


@pytest.mark.parametrize("tool", [api.flip_forward, api.add_path, api.remove_vehicle])
def test_a_linked_vehicle_takes_no_edit_that_saving_would_lose(tmp_path, tool):
    vehicle_builder.car()
    kit = link_all(tmp_path)
    bpy.context.scene.collection.children.link(kit)
    with pytest.raises(SceneError, match='"Body" is linked'):
        tool(kit.objects["Body"])


@pytest.mark.parametrize("tool", [api.flip_forward, api.add_path, api.remove_vehicle])
def test_every_vehicle_tool_refuses_an_override_that_is_not_editable(tmp_path, tool):
    vehicle_builder.car()
    kit = link_all(tmp_path).override_hierarchy_create(bpy.context.scene, bpy.context.view_layer)
    with pytest.raises(SceneError, match='"Body" is linked'):
        tool(kit.objects["Body"])


@pytest.mark.parametrize("editable", [False, True])
@pytest.mark.parametrize(("before", "after"), [("NONE", "ACTIVE"), ("PASSIVE", "NONE")])
def test_only_an_editable_override_takes_a_body_type(tmp_path, editable, before, after):
    add(body=before)
    kit = link_all(tmp_path).override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer, do_fully_editable=editable
    )
    (obj,) = kit.objects
    assert api.set_body_type([obj], after) == [obj] * editable
    assert obj.tumble.body.type == (after if editable else before)


@pytest.mark.parametrize(
    "tool", [api.fit_ragdoll, api.mirror_parts, api.learn_limits, api.remove_ragdoll]
)
def test_every_ragdoll_tool_refuses_an_override_that_is_not_editable(tmp_path, tool):
    ragdoll()
    kit = link_all(tmp_path).override_hierarchy_create(bpy.context.scene, bpy.context.view_layer)
    rig = kit.objects["Ragdoll"]
    with pytest.raises(SceneError, match='"Ragdoll" is linked') as caught:
        tool(rig)
    assert caught.value.session_uid == rig.session_uid
    assert len(ragdoll_bones(rig)) == 11


def test_a_ragdoll_is_added_to_a_scene_that_is_not_shown():
    other = bpy.data.scenes.new("Other")
    assert len(api.add_ragdoll(other).pose.bones) == 11
    assert (len(other.objects), len(bpy.data.scenes)) == (2, 2)


def test_a_ragdoll_is_added_while_a_hidden_rig_is_posed(scene):
    posed = ragdoll()
    bpy.ops.object.mode_set(mode="POSE")
    posed.hide_viewport = True
    assert len(api.add_ragdoll(scene).pose.bones) == 11
    assert posed.mode == "POSE"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda a, _: api.set_body_type([a], "active"), "no type of body"),
        (lambda a, _: api.glue([a, a]), "two or more"),
        (lambda a, b: api.glue([a, b], math.nan), "cannot bear"),
        (lambda *_: api.add_blast(bpy.context.scene, (1, 2)), "location"),
        (lambda *_: api.add_blast(bpy.context.scene, (1, 2, math.nan)), "location"),
    ],
)
def test_a_wrong_argument_is_refused_before_anything_changes(mistake, message):
    a, b = add(body="NONE"), add(body="NONE")
    with pytest.raises(SceneError, match=message):
        mistake(a, b)
    assert [obj.tumble.body.type for obj in bpy.data.objects] == ["NONE", "NONE"]


def test_a_rig_may_hang_from_its_own_skin(scene):
    rig = rig_builder.humanoid()
    skin = configure(rig_builder.skin_of(rig), parent=None)
    rig.parent = skin
    assert api.set_body_type([skin], "NONE") == [skin]
    assert api.set_character_type([skin]) == [rig]
    assert not [problem for problem in api.check(scene) if problem.severity == "ERROR"]


@pytest.mark.parametrize(("plane", "up"), [("XZ", (0, 0, 1)), ("XY", (0, 1, 0))])
def test_glue_knows_the_ground_of_a_flat_scene(scene, plane, up):
    configure(scene.tumble, dimensions="2D", plane=plane)
    pieces = [add(body="NONE", location=up), add(body="NONE", scale=(20, 1, 1))]
    assert [obj.tumble.body.type for obj in api.glue(pieces)] == ["ACTIVE", "PASSIVE"]


def test_a_character_stays_one_among_what_is_selected(scene):
    body, wheels = vehicle_builder.model()
    (walker,) = api.set_character_type([add(body="NONE", location=(0, 0, 1.6))])
    assert api.make_vehicle(body, [*wheels, walker]).riders == []
    assert walker not in api.glue([walker, add(), add()])
    api.add_joint(scene, walker, add())
    assert (walker.parent, walker.tumble.body.type) == (None, "NONE")


def test_nothing_is_both_a_vehicle_and_a_character():
    body, wheels = vehicle_builder.model()
    api.set_character_type([body])
    with pytest.raises(SceneError, match='"Body" is a character'):
        api.make_vehicle(body, wheels)
    api.set_character_type([body], "NONE")
    api.make_vehicle(body, wheels)
    assert api.set_character_type([body, *wheels]) == []


def test_wheels_serve_another_body_once_their_own_is_gone():
    body, wheels = vehicle_builder.car()
    other = vehicle_builder.box((1.6, 4, 0.7), (0, 0, 0.7))
    with pytest.raises(SceneError, match='is a wheel of "Body"'):
        api.make_vehicle(other, wheels)
    vehicle_builder.select(body)
    bpy.ops.object.delete()
    assert set(api.make_vehicle(other, wheels).wheels) == set(wheels)


def test_a_body_keyed_under_its_own_wheel_is_not_sent_elsewhere():
    body, wheels = vehicle_builder.model()
    configure(body, parent=wheels[0], location=body.location - wheels[0].location)
    body.keyframe_insert("location")
    with pytest.raises(SceneError, match='"Body" is animated under'):
        api.make_vehicle(body, wheels)
    assert body.parent == wheels[0]


def test_a_cut_out_may_turn_on_a_bone_that_faces_the_camera(scene):
    scene.tumble.dimensions = "2D"
    rig = rig_builder.build([rig_builder.Bone("pin", None, (0, 0, 0), (0, 1, 0), None)], skin=False)
    art = add("plane", "NONE", rotation_euler=(math.pi / 2, 0, 0))
    configure(art, parent=rig, parent_type="BONE", parent_bone="pin")
    api.fit_ragdoll(rig)
    assert rig.pose.bones[0].tumble.collider.size[:] == pytest.approx((1, 1, 1), abs=0.02)


@pytest.mark.parametrize("shift", [(0, 6, 0), (3, 0, 0)])
def test_two_cars_that_are_made_one_vehicle_are_warned_of(shift):
    (body, wheels), (other, more) = vehicle_builder.model(), vehicle_builder.model()
    for obj in (other, *more):
        obj.location = np.add(obj.location, shift)
    warnings = api.make_vehicle(body, [*wheels, other, *more]).warnings
    assert any(f'"{body.name}" and "{other.name}" stand apart' in text for text in warnings)


def test_a_skin_without_weights_is_warned_of():
    rig = rig_builder.humanoid()
    assert api.fit_ragdoll(rig).warnings == []
    (skin,) = (obj for obj in bpy.data.objects if obj.type == "MESH")
    skin.vertex_groups.clear()
    assert f'"{skin.name}" has weights for hardly any bone' in api.fit_ragdoll(rig).warnings[0]


def extents():
    found = (PlacedShape3(each.collider.shape, each.position) for each in shot().bodies)
    return np.array([each.bounds() for each in found])


@pytest.mark.parametrize("fitted", [False, True])
def test_a_ragdolls_shapes_stay_as_they_are_when_its_scale_is_applied(scene, fitted):
    scene.frame_end, rig = 1, rig_builder.humanoid() if fitted else ragdoll()
    if fitted:
        api.fit_ragdoll(rig)
    rig.scale = (2, 2, 2)
    before, part = extents(), ragdoll_bones(rig)[0].tumble.collider
    offset = part.offset.copy()
    vehicle_builder.select(rig, *rig.children)
    bpy.ops.object.transform_apply(location=False, rotation=False)
    assert ragdoll_bones(rig)[0].tumble.collider.offset[:] == pytest.approx(2 * offset, abs=1e-5)
    np.testing.assert_allclose(extents(), before, atol=1e-4)


def test_a_sample_follows_an_applied_scale_in_a_part_that_is_off_too():
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "sample_blends" / "ragdoll_stairs.blend"))
    rig = next(obj for obj in bpy.data.objects if obj.pose)
    head = rig.pose.bones["head"].tumble
    head.body.enabled, radius, rig.scale = False, head.collider.radius, (2, 2, 2)
    vehicle_builder.select(rig, *rig.children)
    bpy.ops.object.transform_apply(location=False, rotation=False)
    assert rig.pose.bones["head"].tumble.collider.radius == pytest.approx(2 * radius)


@pytest.mark.parametrize("edit", ["subdivide", "duplicate"])
def test_an_edit_of_all_the_bones_is_no_scale(capsys, edit):
    rig = ragdoll()
    radius = rig.pose.bones["head"].tumble.collider.radius
    vehicle_builder.select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.armature.select_all(action="SELECT")
    getattr(bpy.ops.armature, edit)()
    rig.data.show_names = True
    bpy.context.view_layer.update()
    bpy.ops.object.mode_set(mode="OBJECT")
    api.check(bpy.context.scene)
    assert rig.pose.bones["head"].tumble.collider.radius == radius
    assert "Traceback" not in capsys.readouterr().err


@pytest.mark.parametrize("degrees", [20, 180])
def test_a_vehicle_whose_rotation_was_applied_is_warned_of_and_can_be_made_again(scene, degrees):
    scene.frame_end, turn = 6, math.radians(degrees)
    vehicle_builder.road()
    body, wheels = vehicle_builder.car(start_speed=5)
    body.rotation_euler.z = turn
    vehicle_builder.select(body, *wheels)
    bpy.ops.object.transform_apply(location=False, scale=False)
    assert any("Use Make Vehicle again" in each.message for each in api.check(scene))
    api.make_vehicle(body)
    assert api.bake(scene).warnings == []
    scene.frame_set(6)
    assert world(body)[:2, 3] == pytest.approx((math.sin(turn), -math.cos(turn)), abs=0.06)
