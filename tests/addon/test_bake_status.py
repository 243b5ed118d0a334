"""Not baked, baked or out of date, and a bake that is stopped or undone."""

import bpy
import pytest

from scene_builder import add, curves, empty, floor, joint, key, keys_of, play, ragdoll, reload
from tumble.addon import api
from tumble.addon.tools.background_bake import bake_in_background, count_progress
from tumble.addon.tools.bake_status.fingerprints import fingerprint
from tumble.addon.tools.bake_status.status import shown_frames
from tumble.addon.tools.live import shared_run
from vehicle_builder import car, curve, select


@pytest.fixture
def busy(scene):
    """A baked scene with something of each kind."""
    scene.frame_end = 3
    floor().name = "Floor"
    box, bat = add(location=(0, 0, 2), name="Box"), add(body="PASSIVE", name="Bat")
    key(bat, "location", {1: (3, 0, 1), 3: (4, 0, 1)})
    key(box.tumble.body, "animated", {1: True, 2: False})
    bat.modifiers.new("Bevel", "BEVEL")
    bat.parent = empty(name="Hand")
    joint("BALL", None, box, (0, 0, 3)).name = "Pin"
    doll = ragdoll()
    doll.name, doll.location.y = "Doll", 5
    key(doll.pose.bones[0], "tumble_strength", {1: 0.0, 3: 1.0})
    empty(name="Lamp")
    api.bake(scene)
    return bpy.data.objects


def settings(scene, objects):
    return [
        (scene, "frame_end", 4),
        (scene.render, "fps", 30),
        (scene, "gravity", (0, 0, -1)),
        (scene.tumble, "time_scale", 0.5),
        (scene.tumble.output, "subframes", 1),
        (objects["Box"].tumble.collider, "friction", 0.1),
        (objects["Box"].tumble.collider, "shape", "SPHERE"),
        (objects["Box"], "scale", (2, 1, 1)),
        (objects["Box"], "location", (1, 0, 2)),
        (objects["Floor"], "location", (0, 0, 0.1)),
        (objects["Hand"], "location", (0, 0, 0.1)),
        (objects["Bat"].modifiers[0], "width", 0.3),
        (curves(objects["Bat"])[0].keyframe_points[1], "interpolation", "CONSTANT"),
        (objects["Pin"].tumble.joint, "b", objects["Bat"]),
        (objects["Doll"].pose.bones[1].tumble, "use_follow", True),
        (objects["Lamp"].tumble.body, "type", "PASSIVE"),
    ]


def test_a_deleted_path_outdates_the_bake(scene):
    scene.frame_end = 2
    path = curve([(0, 0), (0, -20)])
    car(path=path)
    api.bake(scene)
    select(path)
    assert api.bake_status(scene) == "BAKED"
    bpy.ops.object.delete()
    assert api.bake_status(scene) == "OUT_OF_DATE"


def test_each_edit_outdates_the_bake_until_it_is_taken_back(scene, busy):
    for owner, name, value in settings(scene, busy):
        old = getattr(owner, name)
        old = tuple(old) if isinstance(value, tuple) else old
        setattr(owner, name, value)
        assert api.bake_status(scene) == "OUT_OF_DATE", name
        setattr(owner, name, old)
        assert api.bake_status(scene) == "BAKED", name
    for x, status in ((-2, "OUT_OF_DATE"), (-0.5, "BAKED")):
        busy["Box"].data.vertices[0].co.x = x
        assert api.bake_status(scene) == status
    bpy.data.objects.remove(busy["Floor"])
    assert api.bake_status(scene) == "OUT_OF_DATE"
    api.clear_bake(scene)
    assert api.bake_status(scene) == "NOT_BAKED"


def test_what_cannot_change_the_result_leaves_it_baked(scene, busy, tmp_path):
    scene.frame_set(3)
    busy["Lamp"].location.x = 4
    busy["Box"].name = "Crate"
    busy["Bat"].modifiers[0].show_expanded = False
    add(body="NONE")
    bpy.ops.object.select_all(action="SELECT")
    api.check(scene)
    assert api.bake_status(scene) == "BAKED"
    scene = reload(tmp_path)
    assert api.bake_status(scene) == "BAKED"
    scene.frame_end = 50
    assert (api.bake_status(scene), shown_frames(scene)) == ("OUT_OF_DATE", range(1, 4))


def test_whatever_shapes_a_collider_counts_but_not_its_playing(scene):
    scene.frame_end = 3
    add(location=(0, 0, 5))
    ground = floor()
    ground.shape_key_add()
    key(ground.shape_key_add(), "value", {1: 0.0, 3: 1.0})
    texture = bpy.data.textures.new("Hills", "IMAGE")
    texture.image = bpy.data.images.new("Hills", 2048, 2048)
    ground.modifiers.new("Displace", "DISPLACE").texture = texture
    bpy.ops.node.new_geometry_nodes_modifier()
    node = ground.modifiers[1].node_group.nodes.new("GeometryNodeTransform")
    tree = ground.modifiers[1].node_group
    size = tree.interface.new_socket("Size", socket_type="NodeSocketFloat").identifier
    key(node.inputs["Scale"], "default_value", {1: (1, 1, 1), 3: (2, 2, 2)})
    bpy.ops.curve.primitive_bezier_curve_add()
    path = bpy.context.object
    rider = add(body="PASSIVE", location=(9, 0, 0))
    key(rider.constraints.new("FOLLOW_PATH"), "offset", {1: 0.0, 3: 9.0})
    rider.constraints[0].target = path
    strip = rider.animation_data.nla_tracks.new().strips.new("Go", 1, rider.animation_data.action)
    strip.blend_in, rider.animation_data.action = 1, None
    bpy.ops.object.effector_add(type="WIND")
    wind = bpy.context.object
    key(wind.field, "strength", {1: 0.0, 3: 900.0})
    api.bake(scene)
    for frame in (2, 3):
        scene.frame_set(frame)
        node.location.x += 50
        assert api.bake_status(scene) == "BAKED"
    for owner, name in (
        (texture, "intensity"),
        (node.inputs["Translation"].default_value, "x"),
        (path.data.splines[0].bezier_points[0].co, "z"),
        (ground.data.shape_keys.key_blocks[1].data[0].co, "z"),
        (strip, "repeat"),
        (wind.field, "flow"),
    ):
        before = fingerprint(scene)
        setattr(owner, name, 1.5)
        assert fingerprint(scene) != before, name
    before = fingerprint(scene)
    if hasattr(ground.modifiers[1], "properties"):
        getattr(ground.modifiers[1].properties.inputs, size).value = 2.0
    else:
        ground.modifiers[1][size] = 2.0
    assert fingerprint(scene) != before


def blocks():
    return {
        kind: sorted(getattr(bpy.data, kind).keys()) for kind in ("actions", "objects", "meshes")
    }


def test_baking_again_from_any_frame_gives_the_same_keys_and_data(scene, busy):
    before = keys_of(busy["Box"]), keys_of(busy["Doll"]), blocks()
    for frame in (3, 1, 40):
        scene.frame_set(frame)
        api.bake(scene)
        assert (keys_of(busy["Box"]), keys_of(busy["Doll"]), blocks()) == before


def test_a_move_is_a_new_start_after_a_pre_roll_too(scene):
    scene.frame_end, scene.tumble.output.pre_roll = 2, 0.5
    floor()
    box = add(location=(0, 0, 0.6))
    api.bake(scene)
    box.location.x = 2
    assert api.bake(scene).warnings == []
    assert play(box)[0, 0, :3, 3] == pytest.approx((2, 0, 0.5), abs=2e-3)


def test_a_move_that_was_keyed_on_the_first_frame_is_a_new_start(scene):
    scene.frame_end = 5
    box = add(location=(0, 0, 5))
    api.bake(scene)
    box.location.x = 2
    box.keyframe_insert("location")
    scene.frame_set(4)
    assert api.bake_status(scene) == "OUT_OF_DATE"
    api.check(scene)
    assert box.location.z < 5
    assert api.bake(scene).warnings == []
    assert play(box)[:, 0, 0, 3].tolist() == [2] * 5
    assert api.bake_status(scene) == "BAKED"


def own_work(obj):
    animation = obj.animation_data
    return (
        animation.action.name,
        keys_of(obj),
        [
            (strip.action.name, track.mute)
            for track in animation.nla_tracks
            for strip in track.strips
        ],
        [(each.data_path, each.mute) for each in animation.drivers],
        [tuple(row) for row in obj.matrix_basis],
        blocks(),
    )


@pytest.mark.parametrize("end", ["cancel", "error", "undo", "clear"])
def test_the_artists_work_is_exactly_as_it_was(scene, end):
    box = add(location=(0, 0, 5))
    key(box, "rotation_euler", {1: (0.1, 0, 0), 9: (1, 0, 0)})
    box.animation_data.nla_tracks.new().strips.new("Turn", 1, box.animation_data.action)
    box.animation_data.action = None
    key(box, "location", {1: (0, 0, 5), 9: (1, 0, 5)})
    box.driver_add("location", 1).driver.expression = "2"
    scene.frame_set(4)
    before = own_work(box)
    bpy.ops.ed.undo_push()
    steps = bake_in_background(scene)
    if end == "cancel":
        next(steps)
        steps.close()
    elif end == "error":
        joint("BALL", box, box)
        with pytest.raises(api.SceneError):
            next(steps)
        bpy.data.objects.remove(bpy.data.objects["Empty"])
    elif end == "undo":
        api.bake(scene)
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
    else:
        shares = [each.share for each in steps]
        assert (shares, shares[-1], api.bake_status(scene)) == (sorted(shares), 1, "BAKED")
        api.clear_bake(scene)
    assert own_work(bpy.data.objects["Cube"]) == before
    assert (api.bake_status(bpy.context.scene), shared_run.simulator.worker) == ("NOT_BAKED", None)


@pytest.mark.parametrize(
    ("left", "text"),
    [(None, "50 / 200"), (7.4, "50 / 200, 7 s left"), (125, "50 / 200, 2:05 left")],
)
def test_progress_tells_the_time_left(left, text):
    assert count_progress(50, 200, left) == (0.25, text, False)


def test_a_bake_of_the_selected_does_not_vouch_for_the_rest(scene):
    scene.frame_end = 2
    ground, one, other = floor(), add(location=(0, 0, 2)), add(location=(3, 0, 2))
    pin = joint("BALL", None, other, (3, 0, 3))
    api.bake(scene)
    scene.tumble.output.use_selected = True

    def status_after_baking(chosen):
        for obj in scene.objects:
            obj.select_set(obj == chosen)
        api.bake(scene)
        return api.bake_status(scene)

    one.tumble.body.velocity.x = 1
    assert status_after_baking(one) == "BAKED"
    assert status_after_baking(add(location=(6, 0, 2))) == "BAKED"
    bpy.data.objects.remove(bpy.context.object)
    for change in (other.tumble.body.velocity, pin.location, ground.location, scene.gravity):
        change.x += 0.5
        assert status_after_baking(one) == "OUT_OF_DATE"
        assert status_after_baking(other) == "BAKED"
    one.location.y = 4  # A move has no key, and must outlast the other's bake.
    assert status_after_baking(other) == "OUT_OF_DATE"
    assert (status_after_baking(one), one.location.y) == ("BAKED", 4)
    pin.tumble.joint.b, other.tumble.body.type = one, "NONE"
    assert status_after_baking(one) == "OUT_OF_DATE"


@pytest.mark.parametrize("side", [4, 300])
def test_painted_weights_and_pixels_count(scene, side):
    scene.frame_end = 2
    add(location=(0, 0, 5))
    ground = add("grid", "PASSIVE", make={"x_subdivisions": side, "y_subdivisions": 4})
    hills, group = ground.modifiers.new("Hills", "DISPLACE"), ground.vertex_groups.new()
    hills.vertex_group, hills.texture = group.name, bpy.data.textures.new("Hills", "IMAGE")
    image = hills.texture.image = bpy.data.images.new("Hills", side, side)
    group.add([3], 1.0, "REPLACE")
    api.bake(scene)
    for weight, status in ((0.5, "OUT_OF_DATE"), (1.0, "BAKED")):
        group.add([3], weight, "REPLACE")
        assert api.bake_status(scene) == status
    for red, status in ((1.0, "OUT_OF_DATE"), (0.0, "BAKED")):
        image.pixels[0] = red
        assert api.bake_status(scene) == status


def test_exporting_an_out_of_date_bake_warns(scene, tmp_path, capfd):
    scene.frame_end = 2
    box = add()
    api.bake(scene)
    for is_stale in (False, True):
        bpy.ops.tumble.export(filepath=str(tmp_path / "shot.fbx"))
        assert ("out-of-date bake" in capfd.readouterr().out) == is_stale
        box.tumble.body.velocity.x = 1
