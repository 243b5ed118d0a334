"""Shots leave Blender and recordings come back; takes are made, compared and kept."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from scene_builder import add, empty, floor, key, keys_of, play, ragdoll, reload
from tumble import solver
from tumble.addon import api
from tumble.addon.overlay import takes
from tumble.addon.tools.live import shared_run
from tumble.addon.tools.live.current_recording import current_recording
from tumble.addon.tools.takes import making, take_store
from tumble.addon.workers import launcher
from tumble.solver import Take

ROOT = Path(__file__).parents[2]
WITHOUT_BPY = """
import importlib.util, pathlib
from tumble.cli.main import main

assert not importlib.util.find_spec("bpy")
for path in pathlib.Path().glob("*.tumble"):
    assert main(["run", str(path)]) == 0
"""


@pytest.fixture(autouse=True)
def short(scene):
    scene.frame_end = 10
    yield
    api.stop_live()


@pytest.fixture
def die():
    floor()
    obj = add(name="Die", location=(0, 0, 1.2), rotation_euler=(0.3, 0.5, 0))
    obj.tumble.body.velocity = (3, 0, -3)
    return obj


def recorded(folder, take=1, name="a.npz"):
    bpy.ops.tumble.save_shot(filepath=str(folder / "a.tumble"))
    shot = solver.load_shot(folder / "a.tumble")
    solver.save_recording(solver.simulate(solver.take_of(shot, take)), folder / name, shot, take)
    return folder / name


def places(obj):
    return play(obj)[:, 0, :3, 3]


def path_in(recording):
    return recording.positions[:, recording.names.index("Die")]


def test_every_sample_gives_the_bakes_poses_without_bpy(tmp_path):
    baked = {}
    for path in (ROOT / "sample_blends").glob("*.blend"):
        bpy.ops.wm.open_mainfile(filepath=str(path))
        bpy.context.scene.frame_end = 3
        bpy.ops.tumble.save_shot(filepath=str(tmp_path / path.stem))
        api.bake(bpy.context.scene)
        baked[path.stem] = current_recording(bpy.context.scene).recording
    (tmp_path / "tumble").mkdir()
    for folder in (ROOT / "solver", ROOT / "cli"):
        (tmp_path / "tumble" / folder.name).symlink_to(folder)
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (tmp_path / folder.name).symlink_to(folder)

    subprocess.run([sys.executable, "-S", "-E", "-c", WITHOUT_BPY], cwd=tmp_path, check=True)

    assert len(baked) > 10
    for name, recording in baked.items():
        with np.load(tmp_path / f"{name}.npz") as saved:
            assert_array_equal(saved["positions"], recording.positions, name)
            assert_array_equal(saved["rotations"], recording.rotations, name)


def test_a_recording_gives_the_bakes_keys_after_saving_and_reopening(scene, die, tmp_path):
    scene.tumble.output.subframes, scene.unit_settings.scale_length = 1, 0.5
    ragdoll().location = (4, 0, 0.1)
    key(add(body="PASSIVE"), "location", {1: (0, 4, 1), 10: (1, 4, 1)})
    path = recorded(tmp_path)
    api.bake(scene)
    keys = keys_of(die)
    scene.frame_set(7)
    reload(tmp_path)

    for _ in ("baked", "cleared"):
        assert bpy.ops.tumble.bake_recording(filepath=str(path)) == {"FINISHED"}
        np.testing.assert_equal(keys_of(bpy.data.objects["Die"]), keys)
        assert api.bake_status(bpy.context.scene) == "BAKED"
        api.clear_bake(bpy.context.scene)


@pytest.mark.parametrize(
    ("edit", "complaint", "can_be_forced"),
    [
        (lambda die: setattr(die.location, "x", 1e-3), '"Die" has changed', True),
        (lambda die: setattr(die.tumble.collider, "friction", 1), '"Die" has changed', True),
        (lambda _: setattr(bpy.context.scene.gravity, "z", -3), "gravity", True),
        (lambda die: setattr(die, "name", "Dice"), '"Die" is missing or renamed', False),
        (lambda _: add(name="Crate", location=(5, 5, 5)), '"Crate" is new', False),
        (lambda _: setattr(bpy.context.scene, "frame_end", 9), "the frame range", False),
    ],
)
def test_a_changed_scene_is_refused(scene, die, tmp_path, edit, complaint, can_be_forced):
    path = recorded(tmp_path, 3)
    edit(die)

    with pytest.raises(api.SceneError, match=f'"a.npz" does not match the scene .*{complaint}'):
        api.bake_recording(scene, path)

    assert (api.is_baked(scene), scene.tumble.takes.number) == (False, 1)
    if can_be_forced:
        api.bake_recording(scene, path, force=True)
        assert_allclose(places(die), path_in(solver.load_recording(path)), atol=1e-5)
    else:
        with pytest.raises(api.SceneError, match="does not fit"):
            api.bake_recording(scene, path, force=True)


@pytest.mark.parametrize("take", [1, 3])
def test_of_another_edition_only_bodies_starts_and_frames_count(scene, die, tmp_path, take):
    saved = solver.read_recording(path := recorded(tmp_path, take))
    path.write_bytes(replace(saved, origin=replace(saved.origin, edition=1)).to_bytes())
    assert api.bake_recording(scene, path).warnings == []
    api.clear_bake(scene)
    die.tumble.collider.friction = 1
    assert "another version" in api.bake_recording(scene, path).warnings[0]
    api.clear_bake(scene)
    (moved := die if take == 1 else scene.objects["Plane"]).rotation_euler.z += 0.01
    with pytest.raises(api.SceneError, match=f'"{moved.name}" has moved'):
        api.bake_recording(scene, path)


def test_what_is_not_simulated_may_change(scene, die, tmp_path):
    path = recorded(tmp_path)
    add(body="NONE")
    die.data.materials.append(bpy.data.materials.new("Red"))

    assert api.bake_recording(scene, path).frames == 10


def test_bad_files_and_places_are_explained(scene, die, tmp_path):
    path = recorded(tmp_path)
    solver.save_recording(solver.load_recording(path), tmp_path / "bare.npz")
    path.write_bytes(path.read_bytes()[:900])
    complaints = {"a.npz": "cut short", "a.tumble": "a shot, not", "bare.npz": "without its shot"}

    for name, complaint in complaints.items():
        with pytest.raises(RuntimeError, match=complaint):
            bpy.ops.tumble.bake_recording(filepath=str(tmp_path / name))
    for place, complaint in {"": "No file", tmp_path: "folder", tmp_path / "a/b": "write"}.items():
        with pytest.raises(api.SceneError, match=complaint):
            api.save_shot(scene, place)
    assert not api.is_baked(scene)


def test_a_take_from_elsewhere_is_baked_again_from_its_number(scene, die, tmp_path):
    path = recorded(tmp_path, Take(5, 2, 3.3))
    api.bake_recording(scene, path)
    keys = keys_of(die)

    api.bake(scene)

    np.testing.assert_equal(keys_of(die), keys)
    assert "--take 5 --seed 2 --variation 3.3" in api.save_shot(scene, tmp_path / "b").warnings[0]
    assert (tmp_path / "b.tumble").read_bytes() == (tmp_path / "a.tumble").read_bytes()


def test_takes_are_made_ranked_stepped_through_and_kept(scene, die, tmp_path, monkeypatch):
    settings, start = scene.tumble.takes, tuple(die.location)
    settings.count, settings.variation = 3, 5
    assert not bpy.ops.tumble.keep_take.poll()
    bpy.ops.tumble.make_takes()
    made = {
        number: path_in(each) for number, each in take_store.take_store_of(scene).recordings.items()
    }
    assert_array_equal(made[3], path_in(solver.load_recording(recorded(tmp_path, Take(3, 0, 5)))))
    assert not api.is_baked(scene)
    drawn = takes.trajectories_of(scene, take_store.take_store_of(scene))
    assert_allclose([each.lines[:, 1] for each in drawn], [made[n][1:] for n in made], atol=1e-5)

    settings.body, settings.target = die, empty(location=made[2][-1])
    bpy.context.view_layer.update()
    ranking = api.ranked_takes(scene)
    distances = sorted(np.linalg.norm(each[-1] - made[2][-1]) for each in made.values())
    assert ranking[0].number == 2
    assert [each.distance for each in ranking] == pytest.approx(distances, abs=1e-5)
    assert not take_store.is_stale(scene, take_store.take_store_of(scene))

    monkeypatch.setattr(shared_run.simulator, "begin", None)  # Nothing is simulated a second time.
    bpy.ops.tumble.show_take(number=2)
    for each in (*ranking[1:], ranking[0]):
        bpy.ops.tumble.step_take()
        api.wait_for_live(scene)
        assert_allclose(places(die), made[each.number], atol=1e-5)
    bpy.ops.tumble.keep_take()
    assert (api.is_live(), api.bake_status(scene), settings.number) == (False, "BAKED", 2)
    assert_allclose(places(die), made[2], atol=1e-5)
    assert not take_store.is_stale(scene, take_store.take_store_of(scene))

    settings.number = 1
    assert api.bake_status(scene) == "OUT_OF_DATE"
    api.clear_bake(scene)
    assert tuple(die.location) == start
    assert not take_store.is_stale(scene, take_store.take_store_of(scene))
    api.discard_takes(scene)
    assert (api.ranked_takes(scene), shared_run.recording_cache) == ([], {})


def test_only_missing_takes_are_made_even_with_no_other_process(scene, die, monkeypatch):
    def refuse(*_, **__):
        raise OSError

    monkeypatch.setattr(launcher.subprocess, "Popen", refuse)
    steps = making.take_steps(scene, 9)
    while take_store.take_store_of(scene) is None:
        next(steps)
    steps.close()
    done = len(api.ranked_takes(scene))

    report = api.make_takes(scene, done + 1)

    assert (report.made, len(report.takes)) == (1, done + 1)
    die.location.x = 1
    assert take_store.is_stale(scene, take_store.take_store_of(scene))
    assert api.make_takes(scene, 1).takes == [1]


def test_drawing_the_takes_looks_for_what_a_script_has_changed(scene, die):
    api.make_takes(scene, 1)
    if bpy.app.timers.is_registered(take_store._check_stores):
        bpy.app.timers.unregister(take_store._check_stores)
    die.tumble.collider.friction = 0.9
    shown = take_store.shown_take_store(scene)
    assert bpy.app.timers.is_registered(take_store._check_stores)
    take_store._check_stores()
    assert shown.is_stale
    assert [shown.moves(shown.nodes.index((name, ""))) for name in ("Die", "Plane")] == [
        True,
        False,
    ]


def test_a_folder_of_takes_is_loaded(scene, die, tmp_path):
    for take in (Take(1), Take(2, 7), Take(3, 7), Take(4, 8)):
        recorded(tmp_path, take, f"take_{take.number:04}.npz")
    (tmp_path / "take_0005.npz").write_text("half")

    report = api.load_takes(scene, os.fspath(tmp_path))
    api.keep_take(scene, 3)

    assert (report.takes, len(report.warnings), scene.tumble.takes.seed) == ([1, 2, 3], 2, 7)
    wanted = path_in(solver.load_recording(tmp_path / "take_0003.npz"))
    assert_allclose(places(die), wanted, atol=1e-5)
    api.finalize(scene)
    assert take_store.take_store_of(scene) is None
