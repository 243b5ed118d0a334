"""`tumble run`, `info` and `view`, and `bake` with many files."""

import json
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image

import falling_cube
from shot_builder import FLOOR, assert_same, dice
from tumble.cli import file_access
from tumble.solver import (
    Body3,
    Box2,
    Collider3,
    Settings3,
    Shot,
    ShotBody,
    Take,
    Track,
    load_recording,
    save_recording,
    save_shot,
    simulate,
    take_of,
)


@pytest.fixture(autouse=True)
def shot_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_shot(dice(6), "dice.tumble")


@pytest.fixture
def said(tumble):
    """Run a command line with --json, which must end with this status."""

    def run(*arguments, status=0):
        found, out, _ = tumble(*arguments, "--json")
        outcome = json.loads(out)
        assert (found, outcome["status"], outcome["ok"]) == (status, status, not status), outcome
        return outcome

    return run


def states(rows):
    return [row["state"] for row in rows]


def test_run_and_info(tumble, said):
    status, out, err = tumble("run", "dice.tumble")

    assert (status, err) == (0, "")
    assert re.fullmatch(r"Simulated 2 bodies over 6 frames in [\d.]+ s: dice\.npz\n", out)
    assert_same(load_recording("dice.npz"), simulate(dice(6)))
    shot, recording, bad = said("info", "dice.tumble", "dice.npz", "no", status=1)["files"]
    assert (shot["roles"], shot["names"]) == ({"static": 1, "dynamic": 1}, ["Floor", "Die"])
    assert (recording["digest"], recording["frames"]) == (shot["digest"], 6)
    assert "cannot read" in bad["error"]
    assert re.search(r"frames: +6\n", tumble("info", "dice.npz")[1])


def test_info_describes_a_folder(said):
    said("run", "dice.tumble", "--take", 2, "--out", "takes")
    assert [each["take"]["number"] for each in said("info", "takes")["files"]] == [2]


def test_a_file_for_another_command_is_pointed_there(refused, shot):
    assert "use tumble bake with --out" in refused("run", shot)
    assert "use tumble run" in refused("view", "dice.tumble")
    assert "use tumble run" in refused("bake", "dice.tumble")
    assert "use tumble" not in refused("run", "missing.blend")


def test_a_seed_without_a_take_is_warned_of(said):
    assert "--take" in said("run", "dice.tumble", "--seed", 3)["warnings"][0]


def test_the_version(tumble):
    status, out, _ = tumble("--version")
    assert status == 0
    assert re.fullmatch(rf"tumble .+, Python 3\S+, NumPy {np.__version__}", " ".join(out.split()))


@pytest.mark.filterwarnings("ignore")
def test_a_blow_up_is_on_the_same_frame_for_bake_and_run(said, refused, cube_scene, tmp_path):
    cube = bpy.data.objects["Cube"]
    cube.tumble.body.use_density, cube.tumble.body.mass = False, 1e-3
    for frame, force in ((5, 0), (6, 9e29)):
        cube.tumble.body.force = (force, 0, 0)
        cube.keyframe_insert("tumble.body.force", frame=frame)
    source = falling_cube.save(tmp_path / "wild.blend")
    assert re.search('"Cube" .* on frame 6', refused("bake", source, "--out", source))
    said("bake", source, "--format", "tumble")
    assert re.search('"Cube" .* on frame 6', refused("run", "wild.tumble"))


def test_takes_are_ranked_and_a_second_run_makes_only_what_is_missing(said):
    command = "run", "dice.tumble", "--out", "a/b", "--seed", "4"
    outcome = said(*command, "--takes", "4", "--body", "Die", "--target=-1,0,0.25")
    files = sorted(Path("a/b").iterdir())
    contents = [each.read_bytes() for each in files]

    assert [each.name for each in files] == [f"take_000{number}.npz" for number in (1, 2, 3, 4)]
    assert_same(load_recording(files[0]), simulate(dice(6)))
    assert_same(load_recording(files[3]), simulate(take_of(dice(6), Take(4, 4))))
    ends = np.array([load_recording(each).positions[-1, 1] for each in files]) - (-1, 0, 0.25)
    assert outcome["ranking"] == (np.linalg.norm(ends, axis=1).argsort() + 1).tolist()

    files[1].unlink()
    assert states(said(*command, "--takes", "4")["takes"]) == ["kept", "made", "kept", "kept"]
    files[2].write_bytes(contents[2][:-40])
    assert states(said(*command, "--take", "3")["takes"]) == ["made"]
    assert [each.read_bytes() for each in files] == contents

    save_shot(dice(5), "dice.tumble")
    assert "another shot" in said(*command, "--take", "3")["warnings"][0]
    assert load_recording(files[2]).frame_count == 5


def test_a_shot_that_fails_while_it_runs_fails_each_take(said, refused):
    track = Track("body", 1, "force", np.outer([0, 0, 1e200], (1, 0, 0)))
    save_shot(replace(dice(3), tracks=[track], time_scale=9.0), "dice.tumble")

    assert '"Die"' in refused("run", "dice.tumble")
    outcome = said("run", "dice.tumble", "--takes", "2", "--jobs", "1", status=1)

    assert states(outcome["takes"]) == ["failed", "failed"]
    assert outcome["errors"][-1] == "2 of 2 takes failed"
    assert not list(Path("dice_takes").iterdir())


@pytest.mark.parametrize(
    ("line", "status", "complaint"),
    [
        ("run no.tumble", 1, 'cannot read "no.tumble"'),
        ("run dice.tumble --out no/a.npz", 1, "cannot write"),
        ("run dice.tumble --takes 2 --out dice.tumble", 1, "cannot write"),
        ("run dice.tumble --takes 2 --body Dye --target Floor", 1, 'nearest is "Die"'),
        ("run dice.tumble --out a.glb", 2, "must end in .npz"),
        ("run dice.tumble --takes 2 --out a.npz", 2, "needs a folder"),
        ("run dice.tumble --takes 0", 2, "--takes"),
        ("run dice.tumble --variation nan", 2, "--variation"),
        ("run dice.tumble --body Die", 2, "go together"),
        ("run dice.tumble --body Die --target 1,2", 2, "not a point"),
        ("view dice.tumble", 1, "a shot, not a recording"),
        ("view a.npz --out a.mp4", 2, "must end in"),
        ("bake a.blend b.blend --out a.glb", 2, "need a folder"),
        ("bake a/x.blend b/X.blend --out out", 2, "would both be written"),
        ("bake a.blend b.blend --events a.csv", 2, "--events csv"),
        ("bake a.blend --frames 9-1", 2, "range of frames"),
        ("bake a.blend --format tumble --finalize", 2, "not simulated"),
    ],
)
def test_refusals(refused, said, line, status, complaint):
    assert complaint in refused(*line.split(), status=status)
    assert complaint in said(*line.split(), status=status)["errors"][0]


@pytest.mark.parametrize("command", ["run", "info", "view", "bake"])
def test_help(tumble, command):
    status, out, _ = tumble(command, "--help")

    assert status == 0
    assert "--json" in out


def test_a_missing_extra_is_named(tumble, refused, monkeypatch):
    tumble("run", "dice.tumble")
    for module in ("PIL.Image", "distributed"):
        monkeypatch.setitem(sys.modules, module, None)

    assert '".[view]"' in refused("view", "dice.npz")
    assert '".[cluster]"' in refused("run", "dice.tumble", "--force", "--scheduler", "unused")


def coloured_row(picture):
    rows, _ = (np.ptp(np.array(picture.convert("RGB")), axis=2) > 40).nonzero()
    return rows.mean()


@pytest.mark.parametrize("kind", ["solid", "flat", "bare"])
def test_view_shows_the_fall_at_its_true_pace(said, kind):
    shot = Shot(
        [FLOOR, replace(dice().bodies[1], body=Body3(), position=(0, 0, 3))], frame_count=12
    )
    if kind == "flat":
        square = ShotBody("Square", Collider3(Box2((0.2, 0.2))), Body3())
        shot = Shot([square], frame_count=12, plane="XY", settings=Settings3((0, -9.81, 0)))
    save_recording(simulate(shot), "a.npz", None if kind == "bare" else shot)

    said("view", "a.npz", "--width", "120")
    said("view", "a.npz", "--width", "120", "--out", "a.png", "--count", "4", "--frames", "2-12")

    with Image.open("a.gif") as gif, Image.open("a.png") as sheet:
        rows, duration = [], 0
        for frame in range(gif.n_frames):
            gif.seek(frame)
            rows, duration = [*rows, coloured_row(gif)], duration + gif.info["duration"]
        assert (gif.size, sheet.size, duration) == ((120, 90), (244, 184), 500)
    assert (rows[6] - rows[0]) / (rows[11] - rows[0]) == pytest.approx((6 / 11) ** 2, abs=0.03)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such signal")
def test_a_terminated_run_keeps_whole_takes_and_leaves_no_worker():
    command = [sys.executable, "-m", "tumble.cli", "run", "dice.tumble", "--takes", "9999"]
    with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE) as run:
        while run.poll() is None and not Path("dice_takes/take_0002.npz").exists():
            time.sleep(0.02)
        run.terminate()
        outcome = json.loads(run.communicate()[0])

    assert (run.returncode, outcome["errors"]) == (-signal.SIGTERM, ["interrupted"])
    assert states(outcome["takes"])[-1] == "missing"
    assert {load_recording(each).frame_count for each in Path("dice_takes").iterdir()} == {6}


def test_takes_go_on_when_a_local_worker_dies(said, monkeypatch):
    write, killed = file_access.write, []

    def write_and_kill(*arguments):
        write(*arguments)
        if not killed:
            killed.extend(set(multiprocessing.active_children()) - others)
            killed[0].kill()

    others = set(multiprocessing.active_children())
    monkeypatch.setattr(file_access, "write", write_and_kill)

    outcome = said("run", "dice.tumble", "--takes", "5", "--jobs", "1")

    assert states(outcome["takes"]) == ["made"] * 5
    assert "a worker died" in outcome["warnings"][0]


def test_one_bad_file_does_not_stop_the_rest(said, shot):
    Path("bad.blend").write_text("not a scene")
    command = "bake", "bad.blend", shot, "--out", "out", "--format", "glb", "--events", "csv"

    outcome = said(*command, "--frames", "3-12", status=1)

    assert states(outcome["files"]) == ["failed", "made"]
    assert outcome["errors"] == ["bad.blend is not a .blend file", "1 of 2 files failed"]
    assert outcome["files"][1]["frames"] == 10
    assert {each.name for each in Path("out").iterdir()} == {"shot.glb", "shot_events.csv"}
    assert falling_cube.clips(Path("out/shot.glb")) == [{"Cube"}]
    Path("bad.blend").unlink()
    assert states(said(*command, "--resume", status=1)["files"]) == ["failed", "kept"]


def test_from_a_blend_to_a_shot_to_a_recording_and_back(said, shot):
    said("bake", shot, "--format", "tumble")
    said("run", "shot.tumble", "--take", "2", "--out", "two.npz")
    said("bake", shot, "--recording", "two.npz")

    heights = falling_cube.heights(shot.with_name("shot_baked.blend"))
    assert heights == pytest.approx(load_recording("two.npz").positions[:, 1, 2], abs=1e-5)
    assert bpy.context.scene.tumble.takes.number == 2
    changed = said("bake", shot, "--recording", "two.npz", "--frames", "1-9", status=1)
    assert "frame range has changed" in changed["errors"][0]
    assert "left out" in said("bake", shot, "shot_baked.blend")["warnings"][0]


def test_the_command_expands_patterns_that_the_shell_did_not(said, refused, shot):
    Path("set [1]").mkdir()
    for name in ("b", "a", ".hidden"):
        shutil.copy(shot, f"set [1]/{name}.blend")

    baked = said("bake", "set [1]/*.blend", "--out", "shots", "--format", "tumble")["files"]
    described = said("info", "sh?ts/*.tumble")["files"]

    assert [Path(each["file"]).name for each in baked] == ["a.blend", "b.blend"]
    assert [Path(each["path"]).name for each in described] == ["a.tumble", "b.tumble"]
    assert "none*.blend" in refused("bake", "none*.blend")
