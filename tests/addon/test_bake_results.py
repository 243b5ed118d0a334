"""The report, markers, event files and Finalize."""

import csv
import json

import bpy
import numpy as np
import pytest

import tumble.addon
from panel_recorder import draw_panels
from scene_builder import add, configure, curves, floor, joint, key, play, ragdoll, reload, weight
from tumble.addon import api
from tumble.addon.bake.report import report_lines
from vehicle_builder import car

RISKY = '=1+1,"x"\n'


@pytest.fixture
def eventful(scene):
    """A rope snaps, a cube falls through a trigger to the floor, and another misses the floor."""
    floor().name = "Floor"
    add(location=(0, 0, 2.5), name=RISKY)
    add(body="PASSIVE", location=(0, 0, 1), name="Gate").tumble.collider.trigger = True
    add(location=(3, 0, 0.51), name="Gentle")
    lost = weight(100, location=(30, 0, 1), name="Lost")
    joint("BALL", None, lost, (30, 0, 2), use_break_force=True, break_force=10).name = "Rope"
    return api.bake(scene)


def stored(group):
    """Only looking at a group of settings makes an empty one."""
    if not hasattr(group, "values"):
        return [] if hasattr(group, "__len__") and not len(group) else [group]
    return [value for each in group.values() for value in stored(each)]


def markers(scene):
    return sorted((marker.frame, marker.name) for marker in scene.timeline_markers)


def test_the_report_tells_what_broke_and_what_fell(scene, eventful):
    assert [each.joint for each in eventful.breaks] == ["Rope"]
    assert eventful.fallen == [(12, "Lost")]
    assert report_lines(eventful, 1.0)[-2:] == [
        'Broke: "Rope" on frame 2',
        'Fell out of the world: "Lost" on frame 12',
    ]
    texts = draw_panels("TUMBLE_PT_report").texts
    assert texts[-3:] == ["Fell out of the world: 1", "Frame 12", '"Lost"']
    rows = scene.tumble.output.report.rows
    bpy.ops.tumble.show_report_row(index=len(rows) - 1)
    assert (scene.frame_current, [obj.name for obj in bpy.context.selected_objects]) == (
        12,
        ["Lost"],
    )


def test_the_report_measures_overlaps_and_gaps(scene):
    scene.frame_end = 6
    floor().name = "Floor"
    add(location=(0, 0, 0.5), name="Squeezed")
    key(add(body="PASSIVE", name="Press"), "location", {1: (0, 0, 1.5), 6: (0, 0, 1.3)})
    torn, puller = add(location=(9, 0, 3)), add(body="PASSIVE")
    key(puller, "location", {1: (11, 0, 3), 6: (11.4, 0, 3)})
    joint("BALL", None, torn, (8.5, 0, 3))
    joint("BALL", puller, torn, (9.5, 0, 3))
    report = api.bake(scene)
    assert "Squeezed" in report.worst_overlap
    assert 0.07 < report.worst_overlap.depth < 0.21
    assert 0.15 < report.worst_gap.width < 0.41
    assert (report.worst_overlap.frame, report.worst_gap.frame, report.fallen) == (6, 6, [])


def test_what_hangs_below_the_floor_has_not_fallen(scene):
    floor()
    joint("BALL", None, add(location=(45, 0, 0)), (40, 0, 0))
    assert api.bake(scene).fallen == []


def test_markers_follow_the_threshold_and_spare_the_artists(scene, eventful):
    scene.timeline_markers.new("Mine", frame=17)
    output = configure(scene.tumble.output, use_markers=True)
    wanted = [(2, "Rope breaks"), (9, f"{RISKY} enters Gate"), (17, f"{RISKY} hits Floor")]
    assert markers(scene) == sorted([*wanted, (17, "Mine")])
    api.bake(scene)
    assert len(markers(scene)) == 4
    output.marker_speed = 0.1
    assert (3, "Gentle hits Floor") in markers(scene)
    output.marker_speed = 7
    assert markers(scene) == [*wanted[:2], (17, "Mine")]
    api.clear_bake(scene)
    assert markers(scene) == [(17, "Mine")]


def test_events_reach_json_and_csv_with_names_as_text(eventful, tmp_path):
    scene = reload(tmp_path)
    bpy.ops.tumble.export_events(filepath=str(tmp_path / "e.json"), min_speed=1)
    assert api.export_events(scene, "//e.csv", min_speed=1) == 3
    events = json.loads((tmp_path / "e.json").read_text())["events"]
    assert events == api.baked_events(scene, min_speed=1)
    assert [(each["kind"], each["a"], each["b"]) for each in events] == [
        ("break", "Rope", ""),
        ("trigger", "Gate", RISKY),
        ("impact", "Floor", RISKY),
    ]
    assert events[2]["time"] == pytest.approx((4 / 9.81) ** 0.5, abs=0.01)
    assert events[2]["speed"] == pytest.approx((4 * 9.81) ** 0.5, rel=0.03)
    assert events[0]["point"] == pytest.approx([30, 0, 2])
    with (tmp_path / "e.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["b"] for row in rows] == ["", f"'{RISKY}", f"'{RISKY}"]
    assert float(rows[2]["impulse"]) == events[2]["impulse"]


def test_a_bake_of_the_selected_keeps_the_events_of_the_rest(scene, eventful):
    before = api.baked_events(scene)
    for obj in scene.objects:
        obj.select_set(obj.name == "Gentle")
    scene.tumble.output.use_selected = True
    api.bake(scene)
    assert [(each["frame"], each["a"], each["b"]) for each in api.baked_events(scene)] == [
        (each["frame"], each["a"], each["b"]) for each in before
    ]


def test_the_file_keeps_the_hardest_impacts_and_the_report_all(scene, eventful, monkeypatch):
    before = api.baked_events(scene)
    impacts = [each for each in before if each["kind"] == "impact"]
    hardest = max(impacts, key=lambda each: each["speed"])
    monkeypatch.setattr("tumble.addon.bake.events._MOST_IMPACTS", 1)
    assert len(api.bake(scene).impacts) == len(impacts) > 1
    assert api.baked_events(scene) == [e for e in before if e is hardest or e not in impacts]


def test_events_refuse_a_bad_path_or_no_bake(scene, eventful, tmp_path):
    for path, message in (("e.txt", "must end in"), ("none/e.csv", "Cannot write")):
        with pytest.raises(api.SceneError, match=message):
            api.export_events(scene, tmp_path / path)
    api.clear_bake(scene)
    with pytest.raises(api.SceneError, match="holds no events"):
        api.export_events(scene, tmp_path / "e.csv")
    assert list(tmp_path.iterdir()) == []


def test_a_finalized_file_plays_without_the_add_on(scene, tmp_path):
    scene.frame_end = 8
    with pytest.raises(api.SceneError, match="no bake"):
        api.finalize(scene)
    floor()
    cube, rig = add(name="Thrown"), ragdoll()
    key(cube, "location", {1: (3, 0, 2), 4: (4, 0, 2)})
    key(cube.tumble.body, "animated", {1: True, 4: False})
    key(scene.tumble, "time_scale", {1: 1.0, 8: 0.5})
    own, rig.name = cube.animation_data.action.name, "Rig"
    api.bake(scene)
    baked = play(cube, *rig.pose.bones)
    assert api.finalize(scene) == [own]
    assert not api.is_baked(scene)
    api.clear_bake(scene)
    tumble.addon.unregister()
    scene = reload(tmp_path)
    cube, rig = scene.objects["Thrown"], scene.objects["Rig"]
    np.testing.assert_array_equal(play(cube, *rig.pose.bones), baked)
    for block in (scene, *scene.objects, *rig.pose.bones, *bpy.data.actions):
        assert stored(block.get("tumble", {})) + stored(block.get("tumble_bake", {})) == []
    assert not [each for each in (*curves(cube), *curves(scene)) if "tumble" in each.data_path]
    assert own in bpy.data.actions


@pytest.mark.parametrize("walks", [False, True])
def test_a_figures_impacts_have_the_speeds_that_are_seen(scene, walks):
    scene.frame_end, figure = 18, ragdoll()
    floor().name = "Floor"
    if walks:
        api.set_character_type([figure], "KINEMATIC")
        figure.tumble.character.use_release_speed = True
    rock = add(location=(0, -2.5, 1.1), scale=(0.8,) * 3, name="Rock")
    rock.tumble.body.velocity = (0, 12, 1)
    scene.tumble.output.use_markers = True
    api.bake(scene)
    for other, least in (("Rock", 8), ("Floor", 1)):
        hits = [
            hit for hit in api.baked_events(scene) if {hit["a"], hit["b"]} == {other, "Ragdoll"}
        ]
        assert least < max(hit["speed"] for hit in hits) < 20
    assert not any(each.name.startswith("Floor hits") for each in scene.timeline_markers)


@pytest.mark.parametrize("speed", [0, 10])
def test_a_car_on_a_level_road_hits_nothing(scene, speed):
    scene.frame_end = 4
    floor()
    car(start_speed=speed)
    api.bake(scene)
    assert api.baked_events(scene, min_speed=0.1) == []
