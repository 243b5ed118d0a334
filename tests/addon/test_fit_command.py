"""Fitting a selection, fitting again, and what a fit refuses or must leave alone."""

import bpy
import numpy as np
import pytest

import rig_builder as rigs
import scene_builder
from tumble.addon import api
from tumble.addon.properties.ragdolls import store_corners


def parts(rig):
    return {bone.name for bone in rig.pose.bones if bone.tumble.body.enabled}


def select(rig, names):
    for bone in rig.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name in names


def stored(rig):
    """Everything that a fit writes."""
    found = [rig.tumble.ragdoll.enabled, rig.tumble.ragdoll.mapping.head]
    for bone in rig.pose.bones:
        body, collider, joint = bone.tumble.body, bone.tumble.collider, bone.tumble.joint
        found += [body.enabled, body.mass, collider.shape, *collider.size, *collider.offset]
        found += [joint.type, joint.parent, joint.friction, joint.use_cone, joint.upper]
        found += sorted({tuple(point.co) for point in collider.points if collider.shape == "HULL"})
    return found


def with_tail():
    tail = rigs.chain_bones(4, (0, 0.1, 0.95), (0, 0.15, 0), "pelvis", "tail")
    return rigs.build(rigs.human_bones() + tail), {bone.name for bone in tail}


def test_a_script_fits_the_whole_rig_whatever_is_selected():
    rig, tail = with_tail()
    bpy.ops.object.mode_set(mode="POSE")
    select(rig, tail)

    bpy.ops.tumble.fit_ragdoll()

    assert len(parts(rig) - tail) == 16
    assert parts(rig) > tail


def test_selected_bones_hang_from_the_rest():
    rig, tail = with_tail()
    select(rig, tail)

    bpy.ops.tumble.fit_ragdoll(selected_only=True)

    assert parts(rig) == tail
    assert {rig.pose.bones[name].tumble.joint.type for name in tail} == {"BALL"}
    assert rig.pose.bones["tail1"].tumble.collider.radius == pytest.approx(0.04, abs=0.01)


def test_a_selected_arm_is_as_it_is_in_the_whole_figure():
    rig, arm = rigs.humanoid(), ["upper_arm.L", "forearm.L", "hand.L"]

    def settings():
        bones = [rig.pose.bones[name].tumble for name in arm]
        return [(bone.joint.type, bone.joint.upper, round(bone.body.mass, 2)) for bone in bones]

    api.fit_ragdoll(rig)
    whole = settings()
    api.fit_ragdoll(rig, bones=arm)

    assert parts(rig) == set(arm)
    assert settings() == whole


def test_selecting_every_bone_is_a_whole_fit_and_leaves_the_figure_free():
    rig, tail = with_tail()
    body = set(api.fit_ragdoll(rig).parts)

    api.fit_ragdoll(rig, bones=rig.pose.bones.keys())

    assert parts(rig) == body | tail
    assert rig.pose.bones["pelvis"].tumble.joint.type == "NONE"


def test_fitting_again_replaces_the_fit_and_keeps_the_keys():
    rig = rigs.humanoid()
    api.fit_ragdoll(rig)
    first = stored(rig)
    api.fit_ragdoll(rig, kind="GENERIC")
    assert rig.tumble.ragdoll.mapping.head == ""
    shin = rig.pose.bones["shin.L"].tumble
    shin.joint.friction, shin.joint.parent, shin.use_strength = 5, "head", True
    scene_builder.key(rig.tumble.ragdoll, "follow", {1: 1.0, 10: 0.0})
    scene_builder.key(shin, "strength", {1: 0.5})
    keys = scene_builder.keys_of(rig)

    api.fit_ragdoll(rig)

    assert stored(rig) == first
    assert scene_builder.keys_of(rig) == keys
    assert shin.use_strength


def test_a_fit_is_of_the_rest_pose_and_disturbs_nothing(scene):
    rig = rigs.humanoid()
    api.fit_ragdoll(rig)
    at_rest = stored(rig)
    bpy.ops.object.mode_set(mode="POSE")
    thigh = rig.pose.bones["thigh.L"]
    scene_builder.key(thigh, "rotation_quaternion", {1: (1, 0, 0, 0)})
    scene.frame_set(1)
    thigh.rotation_quaternion = (0.8, 0.6, 0, 0)  # Not keyed yet.
    posed, objects = scene_builder.skin_points(rigs.skin_of(rig)), set(bpy.data.objects)

    bpy.ops.tumble.fit_ragdoll()

    assert stored(rig) == at_rest
    assert np.array_equal(scene_builder.skin_points(rigs.skin_of(rig)), posed)
    assert (rig.mode, rig.data.pose_position, set(bpy.data.objects)) == ("POSE", "POSE", objects)


def without_a_shin():
    bones = [bone for bone in rigs.human_bones() if bone.name != "shin.L"]
    foot = next(place for place, bone in enumerate(bones) if bone.name == "foot.L")
    bones[foot] = rigs.Bone("foot.L", "thigh.L", bones[foot].head, bones[foot].tail, (0.04, 0.04))
    return rigs.build(bones)


def test_a_missing_shin_is_named():
    rig = without_a_shin()

    with pytest.raises(api.SceneError, match=r'"Rig" has no bone found for: Left Shin\. Name'):
        api.fit_ragdoll(rig, kind="HUMANOID")
    assert not rig.tumble.ragdoll.enabled

    report = api.fit_ragdoll(rig)
    assert report.kind == "GENERIC"
    assert "Left Shin" in report.warnings[0]


def mapped(**roles):
    return lambda rig: scene_builder.configure(rig.tumble.ragdoll.mapping, **roles)


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (mapped(head="gone"), {}, '"gone" as the Head, but there is no such bone'),
        (mapped(shin_l="shin.R"), {}, "both the Left Shin and the Right Shin"),
        (mapped(shin_l="thigh.L", thigh_l="shin.L"), {}, "does not come after the Left Thigh"),
        (mapped(pelvis="chest", chest="pelvis"), {}, "does not come after the"),
        (lambda rig: bpy.ops.object.mode_set(mode="EDIT"), {}, "is in Edit Mode"),
        (lambda rig: setattr(rig, "scale", (1, 0, 1)), {}, "scaled to nothing"),
        (None, {"bones": []}, "No bone .* is selected"),
        (None, {"bones": ["root"]}, "only carries"),
        (None, {"bones": ["gone"]}, 'no bone "gone"'),
        (None, {"mass": float("nan")}, "cannot weigh"),
        (None, {"kind": "FISH"}, "Choose from AUTO"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(spoil, options, message):
    rig = rigs.humanoid(skin=False)
    api.fit_ragdoll(rig)
    if spoil:
        spoil(rig)
    before = stored(rig)

    with pytest.raises(api.SceneError, match=message):
        api.fit_ragdoll(rig, **options)

    assert stored(rig) == before


def test_only_an_armature_with_bones_can_be_fitted():
    with pytest.raises(api.SceneError, match="has no bones"):
        api.fit_ragdoll(rigs.build([], skin=False))
    with pytest.raises(api.SceneError, match="Select the character's armature"):
        api.fit_ragdoll(scene_builder.add())
    assert not bpy.ops.tumble.fit_ragdoll.poll()


@pytest.mark.parametrize("fitted_before", [False, True])
def test_a_linked_rig_needs_an_override_and_keeps_its_fit(tmp_path, fitted_before):
    rig = rigs.humanoid()
    if fitted_before:
        api.fit_ragdoll(rig, kind="GENERIC")
    collection = bpy.data.collections.new("Hero")
    for obj in (rig, rigs.skin_of(rig)):
        collection.objects.link(obj)
    bpy.data.libraries.write(str(tmp_path / "hero.blend"), {collection})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "hero.blend"), link=True) as (_, loaded):
        loaded.collections = ["Hero"]
    linked = loaded.collections[0]
    with pytest.raises(api.SceneError, match="Library Override"):
        api.fit_ragdoll(linked.objects["Rig"])
    scene, layer = bpy.context.scene, bpy.context.view_layer
    rig = linked.override_hierarchy_create(scene, layer, do_fully_editable=True).objects["Rig"]

    assert api.fit_ragdoll(rig).kind == "HUMANOID"

    hull = rig.pose.bones["shin.L"].tumble.collider
    hull.shape = "HULL"
    store_corners(hull.points, [(0.01 * place, place % 2, place % 3) for place in range(30)])
    api.mirror_parts(rig, ["shin.L"])
    before = stored(rig)
    assert rig.pose.bones["thigh.L"].tumble.collider.radius == pytest.approx(0.08, abs=0.01)
    rig = scene_builder.reload(tmp_path).objects["Rig"]
    assert stored(rig) == before
    assert len(rig.pose.bones["shin.R"].tumble.collider.points) == 30


@pytest.mark.generates_rigify
def test_a_generated_rigify_rig_is_fitted_on_its_deform_bones():
    rig = rigs.rigify_human()
    limbs = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
    expected = {f"DEF-{limb}.{side}" for limb in limbs for side in "LR"}

    api.fit_ragdoll(rig)
    assert parts(rig) == expected | {f"DEF-spine{end}" for end in ("", ".001", ".003", ".006")}

    api.fit_ragdoll(rig, kind="GENERIC")
    assert parts(rig) > expected
    assert "DEF-thigh.L.001" not in parts(rig)

    api.fit_ragdoll(rig, bones=["upper_arm_fk.L", "forearm_fk.L", "hand_ik.L"])
    assert parts(rig) == {"DEF-upper_arm.L", "DEF-forearm.L", "DEF-hand.L"}


def test_a_model_that_was_made_in_centimetres_gets_a_warning():
    rig = rigs.humanoid(skin=False)
    assert api.fit_ragdoll(rig).warnings == []

    rig.scale = (100, 100, 100)

    assert "scale it down" in api.fit_ragdoll(rig).warnings[0]
