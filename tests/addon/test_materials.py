"""Material presets, and Copy to Selected."""

import bpy
import pytest

from scene_builder import add, bake_spin, configure, empty, floor, joint, play
from tumble.addon import api
from tumble.addon.authoring.materials import MATERIALS, material_of, set_material


def test_a_material_goes_on_the_selection_and_sets_the_mass():
    small, large, other = add(), add(scale=(2, 1, 1)), empty()
    small.tumble.body.use_density = False
    bpy.ops.object.select_all(action="SELECT")
    for name, material in MATERIALS.items():
        bpy.ops.tumble.set_material(material=name)
        assert api.mass_of(large) == pytest.approx(2 * material.density)
        assert [material_of(obj) for obj in (small, large, other)] == [name, name, None]
    with pytest.raises(api.SceneError, match="Choose from WOOD"):
        set_material([small], "CHEESE")
    bpy.ops.object.select_all(action="DESELECT")
    assert not bpy.ops.tumble.set_material.poll()


@pytest.mark.parametrize(("other", "bounce"), [("uv_sphere", 0.98), ("cube", 0.4)])
def test_steel_balls_pass_a_blow_on(scene, other, bounce):
    scene.gravity = (0, 0, 0)
    ball, struck = add("uv_sphere"), add(other, location=(3, 0, 0))
    set_material([ball, struck], "STEEL")
    ball.tumble.body.velocity = (4, 0, 0)
    api.bake(scene)
    gaps = []
    for frame in (23, 24):
        scene.frame_set(frame)
        gaps.append(struck.location.x - ball.location.x)
    assert (gaps[1] - gaps[0]) * 24 == pytest.approx(4 * bounce, rel=0.01)


def test_ice_slides_where_rubber_grips(scene):
    scene.gravity = (4, 0, -9.81)
    ice, rubber = add(location=(0, 0, 0.5)), add(location=(0, 3, 0.5))
    for obj, name in ((floor(), "STEEL"), (ice, "ICE"), (rubber, "RUBBER")):
        set_material([obj], name)
    api.bake(scene)
    slid = (4 - 9.81 * (0.02 * 0.5) ** 0.5) / 2 * (23 / 24) ** 2
    assert play(ice, rubber)[-1, :, 0, 3] == pytest.approx((slid, 0), abs=0.02)


def test_a_bodys_settings_are_copied_but_not_its_bake_or_its_pieces():
    plain, changed, marker, source = add(body="NONE"), add(body="PASSIVE"), empty(), add()
    changed.tumble.body.gravity_scale = 0
    configure(source.tumble.body, use_density=False, mass=7, lock_linear=(True, False, True))
    configure(source.tumble.collider, shape="SPHERE", friction=0.25)
    source.tumble.fields.weight, source.tumble.concave.max_pieces = 3, 5
    bake_spin()
    source.tumble.concave.pieces = "its own"
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.tumble.copy_to_selected()
    for own in (plain.tumble, changed.tumble):
        assert (own.body.type, own.body.mass, own.body.gravity_scale) == ("ACTIVE", 7, 1)
        assert (own.collider.shape, own.collider.friction) == ("SPHERE", 0.25)
        assert tuple(own.body.lock_linear) == (True, False, True)
        assert (own.fields.weight, own.concave.max_pieces) == (3, 5)
        assert (own.concave.pieces, own.stash.is_set) == ("", False)
    assert marker.tumble.body.type == "NONE"


def test_a_joints_settings_are_copied_but_not_its_sides():
    a, b = add(), add()
    target = joint("BALL", None, a, bone_b="hand", motor_speed=9, use_cone=True)
    source = joint("SLIDER", a, b, use_limit=True, lower_travel=-2, bone_b="head", end_a=b)
    bpy.ops.object.select_all(action="SELECT")
    bpy.context.view_layer.objects.active = source
    bpy.ops.tumble.copy_to_selected()
    own = target.tumble.joint
    assert (own.type, own.use_limit, own.lower) == ("SLIDER", True, -2)
    assert (own.motor_speed, own.use_cone) == (1, False)
    assert (own.a, own.b, own.bone_b, own.end_a) == (None, a, "hand", None)
    assert a.tumble.joint.type == "NONE"
    target.select_set(False)
    assert not bpy.ops.tumble.copy_to_selected.poll()
