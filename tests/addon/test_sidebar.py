"""The sidebar, and what else helps a newcomer to find things."""

from types import SimpleNamespace

import bpy
import pytest

import overlay_reader
import rig_builder
import vehicle_builder
from panel_recorder import Layout, draw_panels
from scene_builder import add, joint, ragdoll, world
from tumble.addon import api, ui
from tumble.addon.bake.clips import baked_clips
from tumble.addon.bake.report import report_lines
from tumble.addon.blender import actions
from tumble.addon.operators.base import TumbleOperator
from tumble.addon.operators.selection import active_object
from tumble.addon.overlay.drawing import visible_lines
from tumble.addon.ui import buttons
from vehicle_builder import select


def adjustable(obj):
    select(obj)
    return set(draw_panels("TUMBLE_PT_adjust").shown)


def test_glue_that_is_released_says_so():
    api.glue([cube := add(), add(location=(1, 0, 0))])
    select(cube)
    assert "Mortar: snaps at 100 kPa" in draw_panels("TUMBLE_PT_adjust").texts
    cube.tumble.glue.factor = 0
    assert "The glue has let go" in draw_panels("TUMBLE_PT_adjust").texts


def test_the_sidebar_follows_the_work():
    tops = [each for each in ui.CLASSES if not hasattr(each, "bl_parent_id")]
    labels = [each.bl_label for each in tops if getattr(each, "bl_category", "") == "Tumble"]
    assert labels == ["Set Up", "Adjust", "Bake", "Export", "Tools", "Overlay"]


def test_it_shows_the_few_settings_of_what_is_selected():
    cube, rig, (_, wheels) = add(), ragdoll(), vehicle_builder.car()
    cube.tumble.body.use_density = False
    for obj, wanted in (
        (cube, {"friction", "mass"}),
        (rig, {"follow", "strength"}),
        (rig_builder.skin_of(rig), {"follow", "strength"}),
        (wheels[0], {"throttle", "path"}),
        (joint("HINGE", None, cube), {"use_motor"}),
        (api.add_blast(bpy.context.scene), {"speed", "radius"}),
        (add(body="NONE"), set()),
    ):
        shown = adjustable(obj)
        assert wanted | {"time_scale"} <= shown
        assert len(shown) < 10


def in_editor(kind):
    window = bpy.context.window_manager.windows[0]
    area = next(each for each in window.screen.areas if each.type == kind)
    return bpy.context.temp_override(window=window, area=area)


def enabled_buttons():
    shown = draw_panels("TUMBLE_PT_set_up", "TUMBLE_PT_adjust", "TUMBLE_PT_aim").shown
    names = {name.removeprefix("tumble.") for name in shown if name.startswith("tumble.")}
    return {name for name in names if getattr(bpy.ops.tumble, name).poll()}


@pytest.mark.parametrize(
    "build",
    [
        add,
        ragdoll,
        lambda: vehicle_builder.car()[0],
        lambda: vehicle_builder.curve([(0, 0), (0, 3)]),
    ],
    ids=["body", "figure", "vehicle", "curve"],
)
def test_with_nothing_selected_the_sidebar_forgets_the_last_active_object(build):
    select(obj := build())
    with in_editor("VIEW_3D"):
        before = enabled_buttons()
        obj.select_set(False)
        assert enabled_buttons() == {"add_ragdoll", "add_blast"} < before
        assert draw_panels("TUMBLE_PT_adjust").shown == ["time_scale"]
    with in_editor("PROPERTIES"):
        assert active_object(bpy.context) == obj
    assert active_object(bpy.context) == obj


def test_a_box_selection_counts_though_another_object_stays_active():
    rig, other = rig_builder.humanoid(), ragdoll(location=(3, 0, 0))
    select(other)
    other.select_set(False)
    rig.select_set(True)
    with in_editor("VIEW_3D"):
        bpy.ops.tumble.knock_down()
        assert rig.name in draw_panels("TUMBLE_PT_adjust").texts
    assert rig.animation_data.action is not None
    assert other.animation_data is None


def test_a_hidden_object_can_be_adjusted_from_the_outliner():
    select(cube := add())
    cube.hide_set(True)
    with in_editor("VIEW_3D"):
        assert "friction" in draw_panels("TUMBLE_PT_adjust").shown


def test_clips_are_baked_from_a_click_on_the_skin(scene):
    rig = ragdoll()
    for frame in (1, 4):
        rig.pose.bones["head"].keyframe_insert("location", frame=frame)
    select(rig_builder.skin_of(rig))
    bpy.ops.tumble.bake_clips()
    assert len(baked_clips(rig)) == 1


@pytest.mark.parametrize("panel", ["bake", "world"])
def test_the_header_says_whether_it_is_baked(scene, panel):
    def header():
        shown = SimpleNamespace(layout=Layout())
        getattr(bpy.types, f"TUMBLE_PT_{panel}").draw_header_preset(shown, bpy.context)
        return shown.layout.texts[0].strip()

    add()
    scene.frame_end = 3
    assert header() == "Not baked"
    api.bake(scene)
    assert header() == "Baked"


@pytest.mark.parametrize("button", ["add_path", "add_lap"])
def test_a_new_path_leaves_the_vehicles_controls_in_view(button):
    vehicle_builder.car()
    assert f"tumble.{button}" in draw_panels("TUMBLE_PT_set_up").shown
    getattr(bpy.ops.tumble, button)()
    assert bpy.context.object.type == "CURVE"
    for panel in ("TUMBLE_PT_adjust", "TUMBLE_PT_vehicle"):
        assert {"throttle", "path", "speed"} <= set(draw_panels(panel).shown)
    assert bpy.ops.tumble.add_mark.poll()


def test_each_button_has_its_own_icon():
    assert len(set(buttons.ICONS.values())) == len(buttons.ICONS)


def test_no_button_can_be_grey_without_a_reason():
    """The one `poll` always sets its reason."""
    ours = [getattr(bpy.types, f"TUMBLE_OT_{name}") for name in dir(bpy.ops.tumble)]
    shown = [each for each in ours if "INTERNAL" not in each.bl_options]
    assert len(shown) > 60
    assert [each for each in shown if each.poll.__func__ is not TumbleOperator.poll.__func__] == []


def test_the_overlay_shows_the_limits_of_the_active_part_only(scene):
    rig, other = ragdoll(), add(location=(5, 0, 0))
    select(other)
    assert set(overlay_reader.lines()) == {"awake", "centers"}
    select(rig)
    rig.data.bones.active = rig.data.bones["shin.L"]
    shown, knee = overlay_reader.lines(), rig.pose.bones["shin.L"].head
    for layer in ("limits", "joints"):
        assert abs(shown[layer] - knee).max() < 0.3
    scene.tumble.overlay.use_active_only = False
    assert len(overlay_reader.lines()["limits"]) > 10 * len(shown["limits"])


def test_a_ragdolls_outlines_are_faint_but_for_its_active_part(scene):
    def drawn():
        return visible_lines(scene, overlay_reader.refreshed_cache().buffers)

    select(rig := ragdoll())
    rig.data.bones.active = rig.data.bones["head"]
    shown, neck = drawn(), world(rig.pose.bones["head"])[2, 3]
    assert shown.lines["awake"][..., 2].min() > neck - 0.05
    assert len(shown.halos) == len(shown.lines["awake"]) < len(shown.faint["awake"])
    scene.tumble.overlay.use_active_only = False
    assert (drawn().faint, len(drawn().halos)) == ({}, len(overlay_reader.lines()["awake"]))


def test_the_menu_of_clips_says_why_it_has_none():
    def texts():
        shown = SimpleNamespace(layout=Layout())
        bpy.types.TUMBLE_MT_walks.draw(shown, bpy.context)
        return shown.layout.texts

    select(add())
    assert "Select a figure to list its clips" in texts()
    select(rig := ragdoll())
    assert f'"{rig.name}" has no clips' in texts()


def test_an_emptys_limits_show_while_it_or_its_body_is_active():
    door, other = add(), add(location=(5, 0, 0))
    hinge = joint("HINGE", None, door, use_limit=True)
    for obj in (door, hinge, other):
        select(obj)
        assert ("limits" in overlay_reader.lines()) == (obj != other)


def test_the_report_names_bones_and_goes_to_them(scene):
    rig = ragdoll()
    add(body="PASSIVE", location=(0, 0, world(rig.pose.bones["shin.L"])[2, 3] - 0.6))
    bpy.ops.object.effector_add(type="WIND")
    bpy.context.object.field.strength = 1e-4
    report = api.bake(scene)
    assert f'" of "{rig.name}" weighs' in report.warnings[0]
    overlap = report.worst_overlap
    bone = overlap.bone_a or overlap.bone_b
    assert bone in rig.pose.bones
    assert f'bone "{bone}" of "{rig.name}"' in report_lines(report, 1.0)[0]
    assert any(bone in text for text in draw_panels("TUMBLE_PT_report").texts)
    bpy.ops.tumble.show_report_row(index=0)
    assert (bpy.context.object, rig.data.bones.active.name) == (rig, bone)


def test_keys_on_settings_come_first_and_stand_out_from_the_baked_ones(scene):
    def types(curves):
        return {each.type for curve in curves for each in curve.keyframe_points}

    rig = ragdoll()
    rig.tumble.ragdoll.keyframe_insert("strength", frame=3)
    rig.pose.bones["head"].keyframe_insert("tumble_impulse", frame=5)
    api.bake(scene)
    api.go_limp(rig, 9)
    first, *baked = actions.played_channelbag(rig.animation_data).groups
    assert (first.name, first.show_expanded, first.use_pin) == ("Tumble", True, True)
    assert (len(first.channels), types(first.channels)) == (5, {"KEYFRAME"})
    assert types(curve for group in baked for curve in group.channels) == {"GENERATED"}
    api.finalize(scene)
    assert types(actions.played_fcurves(rig.animation_data)) == {"KEYFRAME"}
