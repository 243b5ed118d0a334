"""Reflexes, balance and their presets, on fitted rigs."""

from dataclasses import replace
from itertools import combinations

import bpy
import numpy as np
import pytest

from rig_builder import activate, build, human_bones, humanoid, quadruped, rigify_human
from scene_builder import configure, floor, key, play, ragdoll
from tumble.addon import api

RIGS = {
    "mixamo": lambda: humanoid("mixamo", scale=0.01, turn=(np.pi / 2, 0, 0), rolled=True),
    "mirrored": lambda: configure(humanoid(), scale=(-1, 1, 1)),
    "rigify": rigify_human,
}


def heights(rig, *roles):
    bones = (rig.pose.bones[getattr(rig.tumble.ragdoll.mapping, role)] for role in roles)
    return play(*bones)[..., 2, 3].T


@pytest.mark.parametrize(
    "kind", ["mixamo", "mirrored", pytest.param("rigify", marks=pytest.mark.generates_rigify)]
)
def test_a_fitted_figure_survives_a_push_and_catches_itself_after_a_blow(scene, kind):
    scene.frame_end, rig = 96, RIGS[kind]()
    api.fit_ragdoll(rig)
    floor()
    configure(settings := rig.tumble.ragdoll, mass=70, reflexes=1, balance=1)
    key(settings, "impulse", {12: (35, 35, 0), 60: (0, -300, 0)})
    api.bake(scene)
    head, *hands = heights(rig, "head", "hand_l", "hand_r")

    assert head[:60].min() > 0.9 * head[0]
    assert head[-1] < 0.5 * head[0]
    landing = (np.minimum(*hands) < 0.2).argmax()
    assert landing > 60
    assert head[landing] > 0.35


@pytest.mark.parametrize("preset", ["DEAD", "STUNNED", "BRACING", "STAGGERING"])
def test_a_preset_makes_no_two_of_a_crowd_fall_alike(scene, preset):
    scene.frame_end, crowd = (
        60,
        [ragdoll(location=(4 * k, 0, 0), extremities=True) for k in range(3)],
    )
    floor()
    activate(crowd[0])
    for rig in crowd:
        rig.select_set(True)
    assert bpy.ops.tumble.set_ragdoll_preset(preset=preset, seed=4) == {"FINISHED"}
    api.bake(scene)
    places = [play(*rig.pose.bones)[..., :3, 3] for rig in crowd]

    for one, other in combinations([each - each[0] for each in places], 2):
        assert np.abs(one - other).max() > 0.1
    assert all((heights(rig, "head")[0, -1] > 1.2) == (preset == "STAGGERING") for rig in crowd)


def test_the_short_legs_of_a_stout_figure_fold_as_far_as_its_hips_allow(scene):
    def squat(point):
        return (*point[:2], point[2] - 0.55 * min(point[2], 0.92))

    bones = [replace(b, head=squat(b.head), tail=squat(b.tail)) for b in human_bones()]
    rig = build(bones)
    api.fit_ragdoll(rig, kind="HUMANOID")
    configure(rig.pose.bones["pelvis"].tumble.collider, shape="BOX", size=(0.8, 0.16, 0.8))
    scene.frame_end, scene.gravity = 48, (0, -9, 3)
    configure(rig.pose.bones["pelvis"].tumble, use_follow=True, follow=1)
    api.bake(scene)
    hip, knee = heights(rig, "thigh_l", "shin_l")
    assert knee[-1] > hip[-1]


def test_a_quadruped_is_told_that_it_has_no_reflexes(scene):
    rig = quadruped()
    assert "is no humanoid" in api.set_ragdoll_preset([rig], "BRACING")[-1]
    assert rig.tumble.ragdoll.reflexes == 0
    rig.tumble.ragdoll.balance = 1
    with pytest.raises(api.SceneError, match=f'need a humanoid, and "{rig.name}" has no'):
        api.bake(scene)
