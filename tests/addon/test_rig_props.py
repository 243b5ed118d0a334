"""What rides on a ragdoll, or trails from it, stays out of the floor."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Quaternion

import rig_builder as rigs
from rig_builder import Bone
from rigger import add_bones, degrees_apart
from scene_builder import add, floor, joint, key, play, shot, skin_points, world
from tumble.addon import api
from tumble.addon.blender import matrices
from tumble.addon.capture.ragdolls.rest_pose import bounds_in

ARM = ["upper_arm.R", "forearm.R", "hand.R"]


def give_sword(rig, bone="hand.R", location=(-0.85, 0, 1.1), scale=(0.02, 0.06, 0.9)):
    sword = add("cube", "NONE", location=location, scale=scale)
    bpy.context.view_layer.update()
    matrix = Matrix(world(sword).tolist())
    sword.parent, sword.parent_type, sword.parent_bone = rig, "BONE", bone
    bpy.context.view_layer.update()
    sword.matrix_world = matrix
    return sword


def twirled_sword(rig):
    add_bones(rig, slot=("hand.R", (-0.85, 0, 1.45), (-0.85, -0.1, 1.45)))
    sword, turn = give_sword(rig, "slot"), Quaternion((1, 0, 0), -0.3)
    key(rig.pose.bones["slot"], "rotation_quaternion", {1: (1, 0, 0, 0), 20: turn})
    return sword


def lowest(scene, mesh):
    heights = []
    for frame in range(1, scene.frame_end + 1):
        scene.frame_set(frame)
        heights.append(skin_points(mesh)[:, 2].min())
    return min(heights)


def props(taken):
    return [place for place, body in enumerate(taken.bodies) if body.name.endswith(" props")]


@pytest.mark.parametrize("kind", ["parented", "skinned", "twirled"])
def test_a_sword_stops_at_the_floor_unless_props_are_off(scene, kind):
    scene.frame_end = 12
    rig = rigs.humanoid(scale=0.01 if kind == "parented" else 1, rolled=True)
    if kind == "skinned":
        blade = Bone("hand.R", None, (-0.85, 0, 1.55), (-0.85, 0, 0.65), (0.01, 0.03))
        sword = rigs.add_skin(rig, [blade], name="Thing")
        key(rig, "location", {1: (0, 0, 0), 12: (0, 0.01, 0)})
    elif kind == "twirled":
        sword = twirled_sword(rig)
    else:
        sword = give_sword(rig)
    api.fit_ragdoll(rig, bones=ARM)
    rig.tumble.ragdoll.strength = 0.001 * (kind == "twirled")
    floor().location.z = 0.6

    api.bake(scene)
    assert 0.59 < lowest(scene, sword) < 0.61

    rig.tumble.ragdoll.use_props = False
    api.bake(scene)
    assert lowest(scene, sword) < 0.55


@pytest.mark.parametrize("follow", [0, 1])
def test_only_a_hand_that_follows_twirls_its_sword(scene, follow):
    scene.use_gravity = False
    rig = rigs.humanoid()
    sword = twirled_sword(rig)
    api.fit_ragdoll(rig)
    rig.tumble.ragdoll.follow = follow
    scene.frame_set(20 if follow else 1)
    wanted = skin_points(sword)

    api.bake(scene)

    scene.frame_set(20)
    assert np.abs(skin_points(sword) - wanted).max() < 1e-3


def test_props_weigh_little_of_their_part_and_pass_through_their_own_figure():
    rig = rigs.humanoid()
    api.fit_ragdoll(rig)
    assert props(shot()) == []
    give_sword(rig)
    rail = add("cube", "PASSIVE", location=(-2, 0, 1))
    joint("BALL", rail, rig, (-0.85, 0, 1.45), bone_b="hand.R")
    floor()

    taken = shot()

    (sword,) = props(taken)
    masses = [each.body.mass for each in taken.bodies if each.body]
    passed = {taken.bodies[a].name for a, b in taken.ignored_pairs if b == sword}
    assert sum(masses) == pytest.approx(rig.tumble.ragdoll.mass)
    assert taken.bodies[sword].body.mass < 0.2
    assert passed == {each.name for each in taken.bodies[:16]} | {rail.name}


@pytest.mark.parametrize(
    "drop",
    [
        lambda rig, sword: sword.hide_set(True),
        lambda rig, sword: setattr(sword, "hide_render", True),
        lambda rig, sword: setattr(sword.tumble.body, "type", "PASSIVE"),
        lambda rig, sword: setattr(rig.tumble.ragdoll, "use_props", False),
    ],
)
def test_a_prop_can_be_left_out(drop):
    rig = rigs.humanoid()
    sword = give_sword(rig)
    api.fit_ragdoll(rig)
    assert len(props(shot())) == 1

    drop(rig, sword)

    assert props(shot()) == []


def dwarf(scale):
    """Stout, and 60 cm shorter in the leg."""

    def lowered(point):
        return (*point[:2], max(point[2] - 0.6, point[2] / 3))

    bones = [replace(b, head=lowered(b.head), tail=lowered(b.tail)) for b in rigs.human_bones()]
    bones = [replace(b, girth=b.girth and (2.2 * b.girth[0], b.girth[1])) for b in bones]
    return rigs.build(bones, scale=scale)


@pytest.mark.parametrize(("bone", "scale"), [("chest", 1), ("pelvis", 0.01)])
def test_a_stiff_cape_does_not_hold_a_figure_up(scene, bone, scale):
    scene.frame_end, rig = 72, dwarf(scale)
    give_sword(rig, bone, (0, 0.35, 0.46), (0.9, 0.02, 0.88))
    api.fit_ragdoll(rig)
    floor()
    taken = shot()
    (cape,) = (taken.bodies[place] for place in props(taken))
    frame = matrices.compose(matrices.from_quaternions(np.array(cape.rotation)), cape.position)
    low, high = bounds_in(cape.collider.shape, frame)
    assert 0.1 < low[2] < 0.35
    assert (*low[:2], *high) == pytest.approx((-0.45, 0.34, 0.45, 0.36, 0.9), abs=1e-3)

    api.bake(scene)

    assert play(rig.pose.bones["head"])[-1, 0, 2, 3] < 0.5


def test_a_collider_that_was_slimmed_stays_slim():
    rig = rigs.humanoid()
    api.fit_ragdoll(rig)
    collider = rig.pose.bones["thigh.L"].tumble.collider
    collider.shape, collider.radius = "CAPSULE", 0.01

    assert props(shot()) == []


def test_a_tail_and_a_cape_on_bones_fall_with_the_figure(scene):
    scene.frame_end = 30
    tail = rigs.chain_bones(4, (0, 0.1, 0.95), (0, 0.2, 0), "pelvis", "extra")
    cape = rigs.chain_bones(3, (0, 0.2, 1.48), (0, 0.1, -0.22), "chest", "cape")
    rig = rigs.build(rigs.human_bones() + tail + cape)
    report = api.fit_ragdoll(rig)
    rig.tumble.ragdoll.velocity = (0, 1.5, 0)
    floor()

    api.bake(scene)

    masses = np.array([rig.pose.bones[name].tumble.body.mass for name in ("cape2", "extra3")])
    assert (report.kind, len(report.parts)) == ("HUMANOID", 23)
    assert masses[0] < 0.3 * masses[1]
    assert lowest(scene, rigs.skin_of(rig)) > -0.04


def test_a_figure_with_a_prop_gets_up_with_no_pop(scene):
    scene.frame_end, rig = 72, rigs.humanoid()
    give_sword(rig)
    floor()
    parts = [rig.pose.bones[name] for name in api.fit_ragdoll(rig).parts]
    settings = rig.tumble.ragdoll
    key(settings, "follow", {4: 1, 5: 0, 48: 0, 68: 1})
    key(settings, "impulse", {6: (0, 3 * settings.mass, 0)})
    assert len(shot().rigs[0].limbs) > len(parts)
    api.bake(scene)

    played = play(*parts)
    turns = degrees_apart(played[48:69], played[47:68]).max(1)
    assert played[47, :, 2, 3].max() < 0.6
    assert turns.max() < 30
    assert turns[-3:].max() < 8
