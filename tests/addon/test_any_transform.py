"""Whatever places a body, it starts where it was put, and its mesh is where its collider is."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

from export_reader import import_gltf
from scene_builder import (
    add,
    bake_spin,
    configure,
    empty,
    floor,
    key,
    play,
    reload,
    shot_body,
    skin_points,
    sole_shape,
    world,
)
from tumble.addon import api
from tumble.addon.blender import matrices

TURNED = {"location": (0.3, -0.2, 0.5), "rotation_euler": (0.4, 0.7, -0.3)}


def uneven(scale=(1, 2, 0.5)):
    return empty(scale=scale, location=(1, 0, 2), rotation_euler=(0.2, 0, 1))


def on_vertices(kind):
    sheet = add("plane", "NONE", scale=(2, 1, 3), rotation_euler=(0.5, 0, 0))
    sheet.modifiers.new("Wave", "WAVE")
    return add(parent=sheet, parent_type=kind, parent_vertices=(0, 1, 2), **TURNED)


def on_bone(*, relative):
    bpy.ops.object.armature_add(rotation=(0, 0.4, 0))
    rig = bpy.context.object
    rig.data.bones[0].use_relative_parent = relative
    key(rig.pose.bones[0], "scale", {1: (1, 1.5, 1), 6: (2, 1, 1)})
    return add(parent=rig, parent_type="BONE", parent_bone="Bone", **TURNED)


def constrained(kind, target, **settings):
    obj = add(**TURNED)
    configure(obj.constraints.new(kind), target=target, **settings)
    return obj


def path():
    bpy.ops.curve.primitive_bezier_circle_add()
    circle = configure(bpy.context.object, scale=(2, 1, 1))
    key(circle.data, "eval_time", {1: 10, 6: 60})
    return circle


def driven():
    obj = add(parent=uneven(), **TURNED)
    obj.driver_add("rotation_euler", 1).driver.expression = "frame / 3"
    return obj


def awkward_bodies():
    growing = empty()
    key(growing, "scale", {1: (1, 1, 1), 6: (3, 3, 3)})
    deltas = add(parent=uneven((-1, 2, 3)), rotation_mode="AXIS_ANGLE", scale=(1, -2, 0.5))
    configure(deltas, rotation_axis_angle=(1, 0.6, 0, 0.8), delta_location=(1, 2, 0))
    configure(deltas, delta_scale=(-1, 0.5, 1))
    inverse = add(parent=empty(), rotation_mode="ZXY", delta_rotation_euler=(1, 0, 2), **TURNED)
    inverse.matrix_parent_inverse = Matrix.Shear("XY", 4, (0.3, 0.1))
    skewed = add("monkey", parent=uneven(), **TURNED)
    return {
        "skewed": skewed,
        "under a skewed body": add(parent=skewed, **TURNED),
        "mirrored and skewed": add("cone", parent=uneven((-1, -2, -0.5)), **TURNED),
        "barely skewed": add(parent=uneven((1, 1, 1.00008)), **TURNED),
        "deltas": deltas,
        "parent inverse": inverse,
        "under a growing parent": add(parent=growing, **TURNED),
        "vertex": on_vertices("VERTEX"),
        "three vertices": on_vertices("VERTEX_3"),
        "bone": on_bone(relative=False),
        "relative bone": on_bone(relative=True),
        "path": add(parent=path(), **TURNED),
        "child of": constrained("CHILD_OF", uneven(), set_inverse_pending=False),
        "copy": constrained("COPY_TRANSFORMS", empty(parent=uneven((1, -2, 1)), **TURNED)),
        "follow path": constrained("FOLLOW_PATH", path(), use_curve_follow=True),
        "driven": driven(),
    }


def test_awkward_bodies_start_as_made_move_rigidly_and_clear(scene, tmp_path):
    scene.frame_end = 6
    bodies = awkward_bodies()
    for name, obj in bodies.items():
        obj.name, obj.tumble.collider.shape = name, "HULL"
    authored = play(*bodies.values())
    before = {obj.name: obj.parent and obj.parent.name for obj in scene.objects}
    meshes = [[tuple(each.co) for each in obj.data.vertices] for obj in bodies.values()]
    for obj in bodies.values():
        body = shot_body(obj)
        turn = matrices.from_quaternions(np.array(body.rotation))
        hull = (np.array(sole_shape(body).points) + body.collider.offset) @ turn.T
        assert_allclose(hull + body.position, skin_points(obj), atol=1e-5, err_msg=obj.name)
    for _ in range(2):
        scene.frame_set(4)
        moves = bake_spin()
    scene = reload(tmp_path)
    objects = [scene.objects[name] for name in bodies]
    played = play(*objects)
    for column, name in enumerate(bodies):
        first = authored[0, column]
        assert_allclose(played[0, column], first, rtol=0, atol=1e-5, err_msg=name)
        assert_allclose(played[:, column], moves[name] @ first, atol=1e-4, err_msg=name)
    api.clear_bake(scene)
    assert {obj.name: obj.parent and obj.parent.name for obj in scene.objects} == before
    assert_allclose(play(*objects), authored, atol=1e-6)
    assert [[tuple(each.co) for each in obj.data.vertices] for obj in objects] == meshes


def test_a_corner_origin_and_a_skew_rest_flat_and_export(scene, tmp_path):
    scene.frame_end = 48
    floor()
    cube = add(location=(5, 0, 0.4), rotation_euler=(0.2, 0.1, 0))
    cube.data.transform(Matrix.Translation((0.5, 0.5, 0.5)))
    skewed = add(name="Skewed", parent=uneven((1, -2, 0.4)), rotation_euler=(0.3, 0, 0.5))
    skewed.parent.location.z = 1
    assert api.bake(scene).warnings == []
    scene.frame_set(48)
    assert_allclose(np.sort(skin_points(cube)[:, 2]), [0] * 4 + [1] * 4, atol=0.002)
    rested = skin_points(skewed)
    assert_allclose(np.sort(rested[:, 2])[:4], 0, atol=0.002)
    api.export(scene, tmp_path / "skewed.glb")
    bpy.ops.wm.read_homefile(use_empty=True)
    import_gltf(tmp_path / "skewed.glb")
    bpy.context.scene.frame_set(48)
    gaps = skin_points(bpy.data.objects["Skewed"])[:, None] - rested
    assert np.linalg.norm(gaps, axis=2).min(axis=1).max() < 1e-4


@pytest.mark.parametrize("own", [False, True])
def test_a_body_that_grows_while_animated_is_simulated_as_it_was_let_go(scene, own):
    floor()
    obj = add(parent=empty(location=(0, 0, 1.2)))
    key(obj if own else obj.parent, "scale", {1: (0.5, 0.5, 0.5), 4: (2, 2, 2)})
    key(obj.tumble.body, "animated", {1: True, 6: False})
    authored = play(obj)
    assert api.bake(scene).warnings == []
    assert_allclose(play(obj)[:5], authored[:5], atol=1e-5)
    scene.frame_set(24)
    assert world(obj)[2, 3] == pytest.approx(1, abs=0.002)
    assert_allclose(np.sort(skin_points(obj)[:, 2]), [0] * 4 + [2] * 4, atol=0.002)


def test_a_free_body_that_scales_itself_gets_a_warning(scene):
    key(add(name="Balloon"), "scale", {1: (1, 1, 1), 9: (2, 2, 2)})
    (warning,) = api.bake(scene).warnings
    assert '"Balloon" changes scale' in warning
