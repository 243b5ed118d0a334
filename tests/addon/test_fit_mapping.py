"""The fit finds a humanoid's bones by their names or their structure, and takes corrections."""

import math
from dataclasses import replace

import bpy
import numpy as np
import pytest

import rig_builder as rigs
from rig_builder import Bone
from tumble.addon import api
from tumble.addon.properties.ragdolls import ROLES

EXPECTED = [role for role in ROLES if role != "neck"]


def mapping(rig):
    stored = rig.tumble.ragdoll.mapping
    return {role: getattr(stored, role) for role in ROLES if getattr(stored, role)}


def expected(convention):
    return {role: rigs.names(convention)[role] for role in EXPECTED}


def parts(rig):
    return {bone.name for bone in rig.pose.bones if bone.tumble.body.enabled}


def renamed(bones, names):
    return [
        replace(
            bone, name=names.get(bone.name, bone.name), parent=names.get(bone.parent, bone.parent)
        )
        for bone in bones
    ]


def reparented(bones, parents):
    return [replace(bone, parent=parents.get(bone.name, bone.parent)) for bone in bones]


def with_helpers(bones, name):
    """Twist bones inside the limbs, and fingers, eyes, ends, IK targets and a prop outside."""
    by_name, extra, parents = {bone.name: bone for bone in bones}, [], {}
    for side in "lr":
        for limb, onward in (("upper_arm", "forearm"), ("forearm", "hand"), ("thigh", "shin")):
            bone = by_name[name[f"{limb}_{side}"]]
            halfway = tuple(np.add(bone.head, bone.tail) / 2)
            extra.append(Bone(f"{bone.name}Twist", bone.name, halfway, bone.tail, bone.girth))
            parents[name[f"{onward}_{side}"]] = extra[-1].name
        hand, foot = by_name[name[f"hand_{side}"]], by_name[name[f"foot_{side}"]]
        step = np.subtract(hand.tail, hand.head) / 5
        for place, finger in enumerate(("Thumb", "Index", "Middle")):
            start = np.add(hand.head, 2.5 * step) + np.array([0, 0.02 * (place - 1), 0])
            extra += rigs.chain_bones(3, start, step, hand.name, hand.name + finger, 0.008)
        x = math.copysign(0.03, hand.head[0])
        extra += [
            Bone(f"eye_{side}", name["head"], (x, -0.07, 1.68), (x, -0.09, 1.68), (0.01, 0.01)),
            Bone(f"ik_foot_{side}", bones[0].name, foot.head, foot.tail),
            Bone(f"knee_pole_{side}", bones[0].name, (foot.head[0], -0.6, 0.5), (0, -0.7, 0.5)),
            Bone(f"weapon_{side}", hand.name, hand.tail, tuple(np.add(hand.tail, (0, -0.4, 0)))),
        ]
    extra.append(Bone("HeadTop_End", name["head"], (0, 0, 1.8), (0, 0, 2)))
    return reparented(bones, parents) + extra


@pytest.mark.parametrize("convention", rigs.CONVENTIONS)
def test_each_convention_is_read_by_its_names(convention):
    bones = with_helpers(rigs.human_bones(convention), rigs.names(convention))
    # One arm is raised, so that symmetry cannot help.
    lifted = [replace(bone, head=raised(bone.head), tail=raised(bone.tail)) for bone in bones]
    rig = rigs.build(lifted, skin=False)

    assert bpy.ops.tumble.fit_ragdoll() == {"FINISHED"}

    assert mapping(rig) == expected(convention)
    assert parts(rig) == set(expected(convention).values())


def raised(point):
    return (point[0], point[1], point[2] + max(point[0] - 0.21, 0) * 0.7)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"skin": False},
        {"astray": True, "rolled": True},
        {"skin": False, "astray": True},
        {"scale": 0.01, "turn": (math.pi / 2, 0, 0)},
        {"turn": (0.4, 2.0, 1.0), "skin": False},
    ],
    ids=str,
)
@pytest.mark.parametrize(("arm_drop", "helpers"), [(0, True), (0.8, False), (1.45, True)])
def test_structure_is_enough_where_names_say_nothing(options, arm_drop, helpers):
    name = rigs.names("anonymous")
    bones = rigs.human_bones("anonymous", arm_drop, bend=0.1)
    if helpers:
        bones = [b for b in with_helpers(bones, name) if not b.name.startswith("weapon")]
        numbers = {b.name: f"Bone.{100 + i}" for i, b in enumerate(bones[len(name) + 1 :])}
        bones = renamed(bones, numbers)
    rig = rigs.build(bones, **options)

    api.fit_ragdoll(rig)

    assert mapping(rig) == expected("anonymous")


def test_misleading_names_do_not_win():
    name = rigs.names()
    swaps = {}
    for side in "lr":
        for arm, leg in (("upper_arm", "thigh"), ("forearm", "shin"), ("hand", "foot")):
            a, b = name[f"{arm}_{side}"], name[f"{leg}_{side}"]
            swaps |= {a: b, b: a}
    rig = rigs.build(renamed(rigs.human_bones(), swaps))

    api.fit_ragdoll(rig)

    assert mapping(rig) == {role: swaps.get(n, n) for role, n in expected("plain").items()}


@pytest.mark.parametrize("skin", [True, False])
@pytest.mark.parametrize("turn", [(0, 0, 0), (math.pi / 2, 0, 0)])
def test_an_animal_with_arms_and_legs_is_not_a_person(skin, turn):
    rig = rigs.quadruped(skin=skin, turn=turn)

    assert api.fit_ragdoll(rig).kind == "GENERIC"
    assert mapping(rig) == {}


@pytest.mark.parametrize("skin", [True, False])
def test_legs_and_spine_may_hang_from_different_bones(skin):
    name = rigs.names("mmd")
    rig = rigs.build(reparented(rigs.human_bones("mmd"), {name["spine"]: "root"}), skin=skin)

    api.fit_ragdoll(rig)

    assert mapping(rig) == expected("mmd")
    assert rig.pose.bones[name["spine"]].tumble.joint.parent == name["pelvis"]


def test_a_biped_hangs_its_legs_from_the_spine_and_its_arms_from_the_neck():
    name = rigs.names("biped")
    parents = {name[f"thigh_{side}"]: name["spine"] for side in "lr"}
    parents |= {name[f"clavicle_{side}"]: name["neck"] for side in "lr"}
    rig = rigs.build(reparented(rigs.human_bones("biped"), parents))

    api.fit_ragdoll(rig)

    assert mapping(rig) == expected("biped")
    assert rig.pose.bones[name["thigh_l"]].tumble.joint.parent == name["pelvis"]


@pytest.mark.parametrize("skin", [True, False])
def test_feet_that_are_parented_to_the_root_are_joined_to_their_shins(skin):
    bones = reparented(rigs.human_bones(), {"foot.L": "root", "foot.R": "root"})
    rig = rigs.build(bones, skin=skin)

    api.fit_ragdoll(rig)

    assert mapping(rig) == expected("plain")
    assert rig.pose.bones["foot.L"].tumble.joint.parent == "shin.L"


def test_a_rig_with_no_parenting_is_joined_up():
    rig = rigs.build([replace(bone, parent=None) for bone in rigs.human_bones()[1:]])

    api.fit_ragdoll(rig)

    assert mapping(rig) == expected("plain")
    assert rig.pose.bones["upper_arm.R"].tumble.joint.parent == "chest"


@pytest.mark.parametrize("fleshed", [["hand.L"], ["pelvis", "spine", "chest", "head"]])
def test_limbs_without_skin_are_still_limbs(fleshed):
    rig = rigs.humanoid(skin=False)
    rigs.add_skin(rig, [bone for bone in rigs.human_bones() if bone.name in fleshed])

    report = api.fit_ragdoll(rig)

    assert mapping(rig) == expected("plain")
    assert report.mass == pytest.approx(70, abs=4)


def test_long_ears_are_not_arms():
    ears = [
        bone
        for x in (-0.05, 0.05)
        for bone in rigs.chain_bones(3, (x, -0.4, 0.7), (x, 0, 0.06), "Neck", f"x{x}", 0.02)
    ]
    bones = rigs.quadruped_bones() + ears
    rig = rigs.build(renamed(bones, {bone.name: f"b{i}" for i, bone in enumerate(bones)}))

    assert api.fit_ragdoll(rig).kind == "GENERIC"


def test_only_a_long_neck_is_a_part():
    ends = {"neck": ((0, 0, 1.5), (0, 0, 1.8)), "head": ((0, 0, 1.8), (0, 0, 2))}
    bones = [
        replace(bone, head=ends[bone.name][0], tail=ends[bone.name][1])
        if bone.name in ends
        else bone
        for bone in rigs.human_bones()
    ]
    rig = rigs.build(bones)

    api.fit_ragdoll(rig)

    assert mapping(rig) == expected("plain") | {"neck": "neck"}


def test_a_corrected_mapping_is_kept_until_it_is_found_afresh():
    rig = rigs.humanoid()
    api.fit_ragdoll(rig)
    rig.tumble.ragdoll.mapping.chest = "spine2"
    rig.tumble.ragdoll.mapping.hand_l = ""

    bpy.ops.tumble.fit_ragdoll()
    assert parts(rig) == set(expected("plain").values()) - {"chest", "hand.L"} | {"spine2"}

    bpy.ops.tumble.fit_ragdoll(use_mapping=False)
    assert parts(rig) == set(expected("plain").values())


def test_one_named_bone_completes_what_is_found():
    bones = renamed(rigs.human_bones(), {"shin.L": "odd"})
    rig = rigs.build([replace(b, head=raised(b.head), tail=raised(b.tail)) for b in bones])
    rig.tumble.ragdoll.mapping.shin_l = "odd"

    api.fit_ragdoll(rig, kind="HUMANOID")

    assert mapping(rig) == expected("plain") | {"shin_l": "odd"}


@pytest.mark.parametrize(("extremities", "count"), [(False, 11), (True, 15)])
def test_the_built_in_figure_can_be_fitted(extremities, count):
    bpy.ops.tumble.add_ragdoll(extremities=extremities)
    rig = bpy.context.object

    assert api.fit_ragdoll(rig).kind == "HUMANOID"
    assert len(parts(rig)) == count


@pytest.mark.parametrize("skin", [True, False])
def test_the_rigify_metarig_is_read(skin):
    rig = rigs.rigify_metarig()
    if skin:
        rigs.add_skin(rig, rigs.rigify_flesh(rig, prefix=""))

    api.fit_ragdoll(rig)

    assert mapping(rig) == expected("metarig")
