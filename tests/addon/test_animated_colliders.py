"""A ponytail or a tail that is fitted alone lands on the animated rest of the body."""

from itertools import pairwise

import bpy
import numpy as np
import pytest
from mathutils import Vector
from numpy.testing import assert_allclose

import overlay_reader
from rig_builder import Bone, add_skin, humanoid, quadruped, rigify_human
from rigger import add_bones
from scene_builder import add, configure, curves, empty, floor, key, play, shot
from tumble.addon import api
from walkers import dummy

HAIR = [f"hair{index}" for index in range(5)]
TAIL = ["Tail1", "Tail2"]
RADIUS = 0.03


def with_ponytail(kind="mixamo", gap=0.02):
    """It hangs that far behind a back that is 0.11 deep. Returns the rig and its chest."""
    if kind == "rigify":
        rig, head, chest = rigify_human(), "DEF-spine.006", "DEF-spine.003"
    else:
        rig = humanoid("mixamo", arm_drop=1.2, scale=0.01, turn=(np.pi / 2, 0, 0), rolled=True)
        head, chest = "mixamorig:Head", "mixamorig:Spine2"
    world, back = rig.matrix_world, 0.11 + RADIUS + gap
    chest = rig.pose.bones[chest]
    middle = world @ chest.head.lerp(chest.tail, 0.5)
    top = (world @ rig.pose.bones[head].head).z + 0.12
    ys = middle.y + np.array([0.08, *[back] * 5])
    points = [(0, y, z) for y, z in zip(ys, np.linspace(top, middle.z - 0.15, 6), strict=True)]
    links = zip(pairwise([head, *HAIR]), pairwise(points), strict=True)
    bones = [Bone(name, above, *ends, (RADIUS, RADIUS)) for (above, name), ends in links]
    inward = np.array(world.inverted())[:3, :3]
    add_bones(rig, **{b.name: (b.parent, inward @ b.head, inward @ b.tail) for b in bones})
    add_skin(rig, bones, name="Hair")
    return rig, chest


def clearance(rig, chest, carrier=None):
    """(frames,): from the skin of the hair's fourth bone to that of the back, along Y."""
    items = [rig.pose.bones["hair3"], chest, *([carrier] if carrier else [])]
    played = play(*items)
    if carrier:
        played = np.linalg.inv(played[:, 2:]) @ played
    hair = played[:, 0, :3, 3] + played[:, 0, :3, 1] * items[0].bone.length / 2
    middle = played[:, 1, :3, 3] + played[:, 1, :3, 1] * chest.bone.length / 2
    return (hair - middle)[:, 1] - 0.11 - RADIUS


def run_and_stop(obj):
    key(obj, "location", {1: (0, 0, 0), 8: (0, -0.6, 0)})


@pytest.mark.parametrize("strength", [0, 0.05, 0.3])
@pytest.mark.parametrize(
    "kind", ["mixamo", pytest.param("rigify", marks=pytest.mark.generates_rigify)]
)
def test_a_ponytail_lands_on_the_back_of_a_runner_who_stops(scene, kind, strength):
    rig, chest = with_ponytail(kind)
    run_and_stop(rig)
    assert api.fit_ragdoll(rig, bones=HAIR).parts == HAIR
    rig.tumble.ragdoll.strength = strength
    assert not api.bake(scene).warnings
    assert -0.01 < clearance(rig, chest).min() < 0.01
    assert {each.data_path.split('"')[1] for each in curves(rig) if '"' in each.data_path} == {
        *HAIR
    }

    rig.tumble.ragdoll.use_animated_colliders = False
    api.bake(scene)
    assert clearance(rig, chest).min() < -0.03


def test_hair_that_is_modelled_into_the_back_stays_there_and_sinks_no_deeper(scene):
    rig, chest = with_ponytail(gap=-0.025)
    api.fit_ragdoll(rig, bones=HAIR)
    rig.tumble.ragdoll.strength = 0.3
    api.bake(scene)
    played = play(*(rig.pose.bones[name] for name in HAIR))[..., :3, 3]
    assert np.ptp(played, axis=0).max() < 1e-3

    api.clear_bake(scene)
    run_and_stop(rig)
    api.bake(scene)
    assert clearance(rig, chest).min() > -0.035


def test_the_body_is_taken_along_by_a_simulated_parent(scene):
    rig, chest = with_ponytail()
    cart = add(location=(0, 0, -0.5))
    bpy.context.view_layer.update()
    configure(rig, parent=cart, matrix_parent_inverse=cart.matrix_world.inverted())
    api.fit_ragdoll(rig, bones=HAIR)
    scene.gravity = (0, 0, 0)
    configure(cart.tumble.body, use_density=False, mass=1000, force=(0, 5000, 0))
    assert not api.bake(scene).warnings

    assert play(cart)[-1, 0, 1, 3] > 2
    assert -0.01 < clearance(rig, chest, cart).min() < 0.01


def test_the_body_pushes_nothing_else_and_sets_off_no_trigger(scene):
    rig = quadruped()
    key(rig, "location", {1: (0, 0, 0), 24: (0, -0.6, 0)})
    ball = add(location=(0, -0.9, 0.6), scale=(0.2, 0.2, 0.2))
    ball.tumble.body.gravity_scale = 0
    add(body="PASSIVE", location=(0, -1.3, 0.6)).tumble.collider.trigger = True
    api.fit_ragdoll(rig, bones=TAIL)
    api.bake(scene)

    assert_allclose(play(ball)[-1, 0, :3, 3], (0, -0.9, 0.6), atol=1e-6)
    assert not [each for each in api.baked_events(scene) if rig.name in repr(each)]


def test_a_tail_is_not_levered_up_by_what_it_grows_from(scene):
    rig = quadruped()
    api.fit_ragdoll(rig, bones=TAIL)
    rig.tumble.ragdoll.strength = 0.3
    rig.pose.bones["Hips"].tumble.collider.offset.y -= 0.04
    key(rig.pose.bones["Tail1"], "rotation_quaternion", {1: (1, 0, 0, 0), 12: (1, -0.25, 0, 0)})
    animation = play(rig.pose.bones["Tail2"])
    api.bake(scene)

    assert_allclose(play(rig.pose.bones["Tail2"])[-1], animation[-1], atol=0.01)


def with_tail(*, on_cart=False):
    """A quadruped whose tail is fitted alone. Returns it and its cart."""
    rig, cart = quadruped(), None
    if on_cart:
        cart = add(location=(0, 0, -0.5), scale=(3, 3, 1))
        configure(cart.tumble.body, use_density=False, mass=2)
        floor().location.z = -1
        bpy.context.view_layer.update()
        configure(rig, parent=cart, matrix_parent_inverse=cart.matrix_world.inverted())
    api.fit_ragdoll(rig, bones=TAIL)
    return rig, cart


def test_a_thick_tail_is_not_levered_up_by_a_rump_that_it_begins_outside_of(scene):
    rig, _ = with_tail()
    rig.tumble.ragdoll.strength = 0.3
    root, hips = rig.pose.bones["Tail1"], rig.pose.bones["Hips"]
    configure(root.tumble.collider, shape="CAPSULE", radius=0.08)
    below = hips.matrix.inverted() @ root.matrix @ Vector((0, root.length / 2, 0))
    below += hips.matrix.inverted().to_3x3() @ Vector((0, 0, -0.1))
    configure(hips.tumble.collider, shape="SPHERE", radius=0.04, offset=below)
    key(root, "rotation_quaternion", {1: (1, 0, 0, 0), 8: (1, -0.15, 0, 0)})
    animation = play(rig.pose.bones["Tail2"])
    api.bake(scene)

    assert_allclose(play(rig.pose.bones["Tail2"])[-1], animation[-1], atol=0.01)


@pytest.mark.parametrize("on_cart", [False, True])
@pytest.mark.parametrize("strength", [0.05, 0.3])
def test_a_tail_with_any_strength_does_not_sag(scene, strength, on_cart):
    rig, _ = with_tail(on_cart=on_cart)
    rig.tumble.ragdoll.strength = strength
    animation = play(rig.pose.bones["Tail2"])
    api.bake(scene)

    assert_allclose(play(rig.pose.bones["Tail2"]), animation, atol=5e-3)


def test_a_tail_swings_on_a_light_cart_as_on_the_ground_and_does_not_move_it(scene):
    played = []
    for on_cart in (False, True):
        rig, cart = with_tail(on_cart=on_cart)
        rig.tumble.ragdoll.strength = 0.3
        bobs = {1 + 4 * beat: (1, 0.2 * (beat % 2), 0, 0) for beat in range(7)}
        key(rig.pose.bones["Hips"], "rotation_quaternion", bobs)
        animation = play(rig.pose.bones["Tail2"])
        api.bake(scene)
        played.append(play(rig.pose.bones["Tail2"]))
        rig.tumble.ragdoll.enabled = False

    assert np.abs(played[0] - animation).max() > 0.1
    assert_allclose(played[1][..., :3, 3], played[0][..., :3, 3], atol=5e-3)
    assert np.ptp(play(cart), axis=0).max() < 1e-3


def test_a_character_walks_through_the_body(scene):
    scene.frame_end = 96
    floor()
    rig, _ = with_ponytail()
    api.fit_ragdoll(rig, bones=HAIR)
    walker = dummy("KINEMATIC", at=(0, -2, 0))
    walker.scale.z = 0.55  # It passes below the hair.
    walker.tumble.character.target = empty(location=(0, 2, 0))
    api.bake(scene)

    path = play(walker)[:, 0, :3, 3]
    assert path[-1, 1] > 1.5
    assert np.abs(path[:, 0]).max() < 1e-3


def test_the_first_part_of_a_cape_lands_on_the_bone_that_it_hangs_from(scene):
    rig = humanoid()
    points = [(0, 0.14, 1.5), (0, 0.14, 1.32), (0, 0.3, 1.3)]
    add_bones(rig, cape0=("chest", *points[:2]), cape1=("cape0", *points[1:]))
    api.fit_ragdoll(rig, bones=["cape0", "cape1"])
    for name in ("cape0", "cape1"):
        configure(rig.pose.bones[name].tumble.collider, shape="CAPSULE", radius=0.01)
    rig.pose.bones["cape1"].tumble.collider.offset.y += 0.2
    scene.gravity = (0, -9.81, 0)
    api.bake(scene)

    assert play(rig.pose.bones["cape1"])[:, 0, 1, 3].min() > 0.09


def colliding_bones():
    return {body.name.split("/")[1] for body in shot().bodies if body.collider and not body.body}


def test_only_what_keeps_to_its_animation_collides_and_each_can_be_turned_off(scene):
    rig = humanoid()
    api.fit_ragdoll(rig)
    assert not colliding_bones()

    api.fit_ragdoll(rig, bones=["upper_arm.L"])
    assert {"chest", "forearm.R"} <= colliding_bones()
    assert colliding_bones().isdisjoint(["upper_arm.L", "forearm.L", "neck"])

    assert bpy.ops.tumble.set_animated_colliders(bone="chest", enabled=False) == {"FINISHED"}
    api.set_animated_colliders(rig, ["neck", "toe.L"])
    assert colliding_bones() & {"chest", "neck", "toe.L"} == {"neck", "toe.L"}
    assert rig.pose.bones["neck"].tumble.collider.length == pytest.approx(0.08)

    api.set_ragdoll_parts(rig, ["forearm.R"])
    assert colliding_bones().isdisjoint(["forearm.R", "hand.R"])
    assert rig.pose.bones["forearm.R"].tumble.joint.type == "HINGE"

    api.remove_ragdoll(rig)
    assert not any(bone.tumble.use_collider for bone in rig.pose.bones)


def test_the_overlay_shows_them_as_they_are_edited(scene):
    rig = quadruped()
    api.fit_ragdoll(rig, bones=TAIL)
    head = configure(rig.pose.bones["Head"].tumble.collider, shape="SPHERE", radius=0.1)

    def front():
        return min(lines[..., 1].min() for lines in overlay_reader.lines().values() if len(lines))

    before, head.radius = front(), 0.3
    assert front() == pytest.approx(before - 0.2, abs=0.01)
    rig.tumble.ragdoll.use_animated_colliders = False
    assert front() > 0
