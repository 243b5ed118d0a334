"""Animals, and people with more than four limbs."""

import addon_utils
import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import rig_builder as rigs
from rig_builder import Bone
from rigger import connect
from scene_builder import floor, play
from tumble.addon import api


def metarig(kind, *, named):
    addon_utils.enable("rigify", default_set=True)
    getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
    for place, bone in enumerate([] if named else list(bpy.context.object.data.bones)):
        bone.name = f"Bone.{place:03}"
    return bpy.context.object


@pytest.mark.parametrize("named", [True, False])
def test_a_bird_is_not_a_person(named):
    assert api.fit_ragdoll(metarig("bird", named=named)).kind == "GENERIC"


@pytest.mark.parametrize("kind", ["wolf", "cat"])
def test_a_face_and_toes_get_no_parts_whatever_they_are_called(kind):
    named, unnamed = (len(api.fit_ragdoll(metarig(kind, named=n)).parts) for n in (True, False))

    assert 20 < named <= unnamed <= named + 8


def with_backward_tail(step, **options):
    body = [bone for bone in rigs.quadruped_bones() if "Tail" not in bone.name]
    tail = rigs.chain_bones(3, (0, 0.3 + 3 * step, 0.5), (0, -step, 0), name="tail")
    return rigs.build(body + tail, **options)


def assert_hangs_together(bones):
    """Each bone's tail stays at the head of the one before, and the last one sinks."""
    poses = play(*bones)
    tails = [poses[:, at, :3] @ (0, bone.bone.length, 0, 1) for at, bone in enumerate(bones)]
    assert_allclose(np.stack(tails, 1)[:, 1:], poses[:, :-1, :3, 3], atol=1e-3)
    heights = poses[:, -1, 2, 3] - poses[:, 0, 2, 3]
    assert heights.min() < heights[0] - 0.05


@pytest.mark.parametrize("step", [0.2, 0.05])
def test_a_tail_whose_bones_run_towards_the_body_does_not_fall_off(step):
    rig = with_backward_tail(step)

    bones = [rig.pose.bones[name] for name in api.fit_ragdoll(rig).parts]

    assert [bone.name for bone in bones if bone.tumble.joint.type == "NONE"] == ["Hips"]
    assert rig.pose.bones["tail2"].tumble.joint.parent == "Hips"


@pytest.mark.parametrize("chosen", [None, ["tail0", "tail1", "tail2"]], ids=["whole", "tail"])
def test_such_a_tail_swings_from_the_body(scene, chosen):
    scene.frame_end, rig = 16, with_backward_tail(0.2, scale=0.5)
    connect(rig, "tail1", "tail2")
    api.fit_ragdoll(rig, bones=chosen)
    floor()

    assert api.bake(scene).warnings == []
    assert_hangs_together([rig.pose.bones[name] for name in ("Hips", "tail2", "tail1", "tail0")])


@pytest.mark.generates_rigify
def test_the_tail_of_rigifys_cat_is_simulated_and_baked_to_its_controls(scene):
    metarig("cat", named=True)
    rigs.generate_rigify()
    scene.frame_end, rig = 16, bpy.context.object
    names = [f"DEF-tail.00{number}" for number in range(1, 5)]
    assert set(names) < set(api.fit_ragdoll(rig).parts)
    floor()

    report = api.bake(scene)

    assert (report.warnings, report.fallbacks) == ([], [])
    assert_hangs_together([rig.pose.bones[name] for name in ("DEF-spine", *names)])


def test_a_short_paw_is_a_part():
    paws = [
        Bone(f"{side}Paw", f"{side}Hand", (x, -0.28, 0.04), (x, -0.3, 0.03), (0.05, 0.05))
        for side, x in (("Left", 0.09), ("Right", -0.09))
    ]

    assert {"LeftPaw", "RightPaw"} < set(
        api.fit_ragdoll(rigs.build(rigs.quadruped_bones() + paws)).parts
    )


def test_a_full_head_of_hair_and_a_jointed_weapon_are_not_simulated():
    hair = [
        bone
        for lock in range(8)
        for bone in rigs.chain_bones(
            4, (0.02 * lock - 0.07, 0.12, 1.75), (0, 0.02, -0.15), "head", f"hair{lock}_", 0.01
        )
    ]
    bow = rigs.chain_bones(3, (0.1, 0.2, 1.5), (-0.1, 0, -0.3), "chest", "bow")
    bones = rigs.human_bones() + hair + bow

    assert len(api.fit_ragdoll(rigs.build(bones)).parts) == 16
