"""The benchmarks run, and their judge measures truly. No time is asserted."""

import importlib
import json
import subprocess
import sys

import numpy as np
import pytest

from checkout import ROOT
from tumble.solver import BallJoint3, Body3, Box3, Collider3, Shot, ShotBody, Sphere, simulate


def test_a_short_run_writes_its_tables(tmp_path):
    choice = "--quick --frames 3 --parts compare stages realtime start aim --scenes stairs"
    engines = "--engines bake solver builtin_keys"
    command = [sys.executable, "-m", "benchmarks", *choice.split(), *engines.split()]
    subprocess.run([*command, "--out", tmp_path], cwd=ROOT, check=True)

    parts = json.loads((tmp_path / "bench.json").read_text(encoding="utf-8"))["parts"]
    (bake, solver, builtin), (profile,) = parts["compare"], parts["stages"]
    fall = 9.81 * (3 / 24) ** 2 / 2
    assert [run["verdict"]["drift"] for run in (bake, solver)] == pytest.approx([fall] * 2, 0.01)
    assert builtin["verdict"]["drift"] == pytest.approx(fall, rel=0.05)
    assert max(run["verdict"]["joint_gap"] for run in (bake, builtin)) < 1e-3
    assert min(profile["meter"]["stages"].values()) > 0
    assert sum(profile["meter"]["stages"].values()) == pytest.approx(bake["meter"]["seconds"])
    assert [run["job"]["sleep"] for run in parts["realtime"]] == [False]
    page = (tmp_path / "bench.md").read_text(encoding="utf-8")
    assert "| Ragdoll on stairs, 11 bodies |" in page
    assert "| With the solver in the cache |" in page
    assert "| A die of 2 cm | 1 of 1 |" in page
    assert "empty cache" not in page


def test_shapes_land_in_their_pit(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    shot = importlib.import_module("benchmarks.jobs").Job("solver", "shapes", 6, 24).shot()
    recording = simulate(shot)
    poses = np.concatenate([recording.positions, recording.rotations], axis=2)

    assert importlib.import_module("benchmarks.judge").judge(shot, poses).overlap < 0.01
    assert (np.abs(poses[-1, 3:, 0]) < 0.35).all()
    assert ((poses[-1, 3:, 1] > 0.14) & (poses[-1, 3:, 1] < 2.6)).all()


def test_the_judge_measures_known_poses(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    judge = importlib.import_module("benchmarks.judge").judge
    ball = ShotBody("Ball", Collider3(Sphere(0.5)), Body3())
    shot = Shot(
        [ShotBody("Box", Collider3(Box3((1, 1, 1)))), ball, ball],
        [BallJoint3(1, 2, (0, 0, 0.2), (0, 0, -0.2))],
    )
    poses = np.tile([0, 0, 0, 1.0, 0, 0, 0], (25, 3, 1))
    # One ball's centre is 0.3 m from the box's edge. The balls are joined, so they may overlap.
    poses[:, 1, :3], poses[:, 2, :3] = (1.18, 0, 1.24), (1.18, 0, 1.64)
    poses[:6, 2, 2] += 0.03

    verdict = judge(shot, poses)

    assert (verdict.overlap, verdict.joint_gap, verdict.drift) == pytest.approx((0.2, 0.03, 0.03))
    assert verdict.rests_after == 6 / 24
