"""Instances as geometry, and passive meshes that change shape."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import add, configure, empty, floor, key, play, shot
from tumble.addon import api
from tumble.addon.bake.scene_check import read_scene
from tumble.addon.capture.colliders.mass import mass_of


def with_nodes(obj, kind, socket="Geometry", **inputs):
    """Pass the object's geometry through one node, which is returned."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    node = tree.nodes.new(kind)
    tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], node.inputs[socket])
    tree.links.new(node.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    for name, source in inputs.items():
        tree.links.new(tree.nodes.new(source).outputs[0], node.inputs[name])
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return node


def asset(*objects):
    """A collection that is in no scene."""
    collection = bpy.data.collections.new("Asset")
    for obj in objects:
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    return collection


def instance(collection, body, **properties):
    obj = empty(instance_type="COLLECTION", instance_collection=collection, **properties)
    obj.tumble.body.type = body
    return obj


def pipe():
    """1 long, along X, and 0.5 thick."""
    bpy.ops.curve.primitive_nurbs_path_add(radius=0.25)
    bpy.context.object.data.bevel_depth = 0.25
    return bpy.context.object


def test_instances_and_curves_are_geometry_shown_or_hidden(scene):
    cutter = add(body="NONE", scale=(9, 9, 9), hide_viewport=True)
    inner = instance(asset(add(body="NONE", location=(0, 2, 0))), "NONE", scale=(1, -1, 1))
    kit = asset(configure(pipe(), location=(0, 0, 3)), inner, cutter)
    kit.instance_offset = (0, 0, 1)
    shown = instance(kit, "ACTIVE", location=(70, 0, 0), rotation_euler=(1, 2, 3))
    hidden = instance(kit, "ACTIVE", hide_viewport=True)
    scattered = add("plane", location=(0, 9, 0))
    with_nodes(scattered, "GeometryNodeInstanceOnPoints", "Points", Instance="GeometryNodeMeshCube")
    scattered.tumble.body.pieces, curve = "WHOLE", pipe()
    assert api.set_body_type([curve, shown], "ACTIVE") == [curve, shown]
    assert mass_of(scattered) == pytest.approx(4 * scattered.tumble.body.density)
    scattered.hide_set(True)
    for obj in (shown, hidden, scattered, curve):
        obj.tumble.collider.shape = "BOX"
    blocks = set(bpy.data.user_map())
    colliders = {body.name: body.collider for body in shot().bodies}
    assert set(bpy.data.user_map()) == blocks
    assert colliders[shown.name].shape is colliders[hidden.name].shape
    assert_allclose(colliders[shown.name].shape.half, (0.5, 1.375, 1.875), atol=1e-5)
    assert_allclose(colliders[shown.name].offset, (0, -1.125, 0.375), atol=1e-5)
    assert_allclose(colliders[scattered.name].shape.half, (1, 1, 0.5), atol=1e-5)
    assert_allclose(colliders[curve.name].shape.half, (0.5, 0.25, 0.25), atol=1e-5)


def test_an_instance_lands_on_an_instance_and_bodies_inside_one_warn(scene):
    kit = asset(add(body="NONE", location=(0, 0, 0.5)))
    instance(kit, "PASSIVE", scale=(4, 4, 1))
    crate = instance(kit, "ACTIVE", location=(0, 0, 1.5))
    instance(asset(add(name="Inside")), "NONE", name="Prop")
    (warning,) = api.bake(scene).warnings
    assert '"Prop"' in warning
    assert '"Inside"' in warning
    assert_allclose(play(crate)[-1, 0, :3, 3], (0, 0, 1), atol=0.002)


MOVE = np.array([0.25, 0, 0.5])
PATH = {1: (0, 0, 0), 25: MOVE}


def by_shape_key(obj):
    obj.shape_key_add()
    moved = obj.shape_key_add()
    for point in moved.data:
        point.co = MOVE + point.co
    key(moved, "value", {1: 0, 25: 1})


def by_armature(obj):
    bpy.ops.object.armature_add(location=obj.location)
    rig = configure(bpy.context.object, hide_viewport=True)
    obj.vertex_groups.new(name="Bone").add(range(4), 1, "REPLACE")
    obj.modifiers.new("Rig", "ARMATURE").object = rig
    key(rig.pose.bones[0], "location", {1: (0, 0, 0), 25: MOVE[[0, 2, 1]]})


def by_hook(obj):
    hook = obj.modifiers.new("Hook", "HOOK")
    hook.object = empty(parent=obj)
    hook.vertex_indices_set(range(4))
    key(hook.object, "location", PATH)
    obj.hide_viewport = True


def by_lattice(obj):
    bpy.ops.object.add(type="LATTICE", radius=4, location=obj.location)
    cage = bpy.context.object
    obj.modifiers.new("Cage", "LATTICE").object = cage
    for point in cage.data.points:
        key(point, "co_deform", {1: point.co[:], 25: MOVE / cage.scale + point.co})


def by_nodes(obj):
    key(with_nodes(obj, "GeometryNodeTransform").inputs["Translation"], "default_value", PATH)


def by_instance(obj):
    instance(asset(obj), "PASSIVE", location=obj.location, name="Instance")
    obj.tumble.body.type = "NONE"
    key(obj, "location", PATH)


def test_meshes_that_deform_by_any_means_lift_and_carry(scene):
    scene.frame_end, loads = 25, []
    means = (by_shape_key, by_armature, by_hook, by_lattice, by_nodes, by_instance)
    for row, deform in enumerate(means):
        deform(add("plane", "PASSIVE", make={"size": 2}, location=(0, 3 * row, 0)))
        loads.append(add(location=(0, 3 * row, 0.5)))
    assert api.bake(scene).warnings == []
    places = play(*loads)[..., :3, 3]
    assert_allclose(places[-1] - places[0], [MOVE] * len(means), atol=0.01)


@pytest.mark.parametrize("shape", ["AUTO", "BOX", "SPHERE", "CYLINDER", "HULL"])
def test_a_passive_object_that_grows_from_nothing_lifts(scene, shape):
    scene.use_gravity, scene.frame_end = False, 9
    piston = add(body="PASSIVE")
    piston.tumble.collider.shape = shape
    key(piston, "scale", {2: (0, 0, 0), 9: (2, 2, 2)})
    load = add(location=(0, 0, 1))
    assert api.bake(scene).warnings == []
    heights = play(load)[:, 0, 2, 3]
    assert_allclose(heights[:5], 1, atol=1e-4)
    assert heights[-1] == pytest.approx(1.5, abs=0.02)


def test_a_growing_trigger_frees_what_waits_for_it(scene):
    zone = empty()
    zone.tumble.body.type = "PASSIVE"
    configure(zone.tumble.collider, trigger=True, use_size=True, size=(2, 2, 2), shape="SPHERE")
    key(zone, "scale", {1: (1, 1, 1), 11: (6, 6, 6)})
    waiting = add(location=(4.25, 0, 0))
    waiting.tumble.body.wait_for_trigger = True
    assert api.bake(scene).entries[0].frame == 7
    heights = play(waiting)[:, 0, 2, 3]
    assert not heights[:6].any()
    assert heights[-1] == pytest.approx(-9.81 / 2 * (17.5 / 24) ** 2, abs=0.1)


def test_a_mesh_whose_faces_change_holds_what_it_has_grown_under(scene):
    floor().location.z = -2
    bridge = add("plane", "PASSIVE")
    key(bridge.modifiers.new("Array", "ARRAY"), "count", {1: 1, 3: 3, 12: 3, 13: 2})
    near, far = (add(location=(x, 0, 0.7), scale=(0.5, 0.5, 0.5)) for x in (1, 2))
    api.bake(scene)
    heights = play(near, far)[..., 2, 3]
    assert_allclose(heights[10], 0.25, atol=0.003)
    assert heights[-1, 0] == pytest.approx(0.25, abs=0.003)
    assert heights[-1, 1] < -0.5


def test_waves_and_cloth_are_read_and_only_while_they_move(scene):
    scene.frame_end = 8
    add(location=(0, 0, 9))
    sea, cloth, still, late = (add("grid", "PASSIVE") for _ in range(4))
    sea.modifiers.new("Wave", "WAVE")
    cloth.modifiers.new("Cloth", "CLOTH")
    still.modifiers.new("Displace", "DISPLACE")
    key(still, "location", {1: (0, 0, 0), 8: (1, 0, 0)})
    key(late.modifiers.new("Displace", "DISPLACE"), "strength", {3: 0, 5: 1})
    bent = {body.name: body.deformation for body in shot().bodies}
    assert bent[still.name] is None
    assert (bent[late.name].first_frame, len(bent[late.name].vertices)) == (2, 3)
    for frame in range(1, 9):
        scene.frame_set(frame)
        for obj in (sea, cloth):
            mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
            points = [vertex.co for vertex in mesh.vertices]
            assert_allclose(bent[obj.name].vertices[frame - 1], points, atol=1e-6)
    assert bent[cloth.name].vertices[-1, :, 2].max() < -0.1


def test_what_cannot_follow_its_mesh_gets_a_warning(scene):
    by_shape_key(add(name="Jelly"))
    boxed = add(body="PASSIVE", name="Boxed", location=(5, 0, 0))
    boxed.tumble.collider.shape = "BOX"
    by_shape_key(boxed)
    jelly, box = read_scene(scene).warnings
    assert jelly.startswith('"Jelly" deforms')
    assert box.startswith('"Boxed" deforms')


def test_a_modifier_whose_object_stays_behind_gets_a_warning(scene):
    obj, cutter = add(name="Cheese"), add(body="NONE", name="Hole", location=(0.5, 0.5, 0.5))
    obj.modifiers.new("Boolean", "BOOLEAN").object = cutter
    (warning,) = read_scene(scene).warnings
    assert warning.endswith('parent "Hole" to "Cheese"')
    cutter.parent = obj
    assert read_scene(scene).warnings == []
