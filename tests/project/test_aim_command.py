"""`tumble aim` writes a shot that a plain run takes to the target."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from aimed_shots import sliding_brick, stair_fall, table
from staging import Y, Z, rotate
from tumble.cli.aim_command import _aim_of
from tumble.solver import load_shot, save_shot, simulate


@pytest.fixture(autouse=True)
def bricks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shot = sliding_brick()
    shot.bodies.append(replace(shot.bodies[0], name="other", position=2 * Y + 0.02 * Z))
    shot.bodies.append(replace(table(), name="mark", collider=None, position=(0, 2.4, 0)))
    save_shot(shot, "bricks.tumble")


def test_two_bodies_are_aimed_together_and_their_throws_printed(tumble):
    first, second = ("--body", "brick", "--target=-0.5,0,0"), ("--body=other", "--target=mark")
    status, printed, errors = tumble("aim", "bricks.tumble", *first, *second, "--up", "z")
    assert (status, errors) == (0, "")
    aimed = load_shot("bricks_aimed.tumble")
    ends = simulate(aimed).positions[-1, [0, 2], :2]
    assert ends == pytest.approx(np.array([(-0.5, 0), (0, 2.4)]), abs=0.02)
    numbers = printed.split("velocity: ")[1].split(" m/s")[0].split(", ")
    assert np.float32(numbers).tolist() == list(aimed.bodies[0].body.velocity)


def test_a_miss_is_told_and_written_only_if_it_is_accepted(tumble):
    command = "aim", "bricks.tumble", "--body=brick", "--target=0,0,-5", "--seconds=0.1", "--json"
    status, printed, _ = tumble(*command, "--jobs=1")
    (ending,) = json.loads(printed)["aims"]
    assert (status, ending["hit"], Path("bricks_aimed.tumble").exists()) == (1, False, False)
    assert ending["distance"] == pytest.approx(4.9, abs=0.05)
    assert tumble(*command, "--jobs=1", "--accept-miss", "--out=near.tumble")[0] == 0
    assert load_shot("near.tumble").bodies[0].name == "brick"


def test_a_humanoids_front_is_the_way_that_it_faces():
    shot, _ = stair_fall()
    up = _aim_of(shot, "pelvis", (0, 0, 0), "front", None).up
    assert rotate(shot.bodies[0].rotation, up) / np.linalg.norm(up) == pytest.approx(-Y, abs=0.2)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--body=brik --target=0,0,0", 1, 'The nearest is "brick"'),
        ("--body=brick --target=cup", 1, "--target is a body"),
        ("--body=table --target=0,0,0 --jobs=1", 1, '"table": it is not simulated'),
        ("--body=brick --target=0,0,0 --up=front", 1, "not the pelvis of a humanoid"),
        ("--body=brick --target=0,0,0 --up=top", 2, "not a side"),
        ("--body=brick --target=0,0,0 --target=1,0,0", 2, "once for each --body"),
        ("--body=brick --target=0,0,0 --seconds=nan", 2, "not a number above 0"),
        ("--body=brick --target=0,0,0 --out=a.npz", 2, "must end in .tumble"),
        ("--body=brick --target=0,0,0 --out=none/a.tumble", 1, "cannot write"),
    ],
)
def test_what_makes_no_sense_is_refused(refused, words, status, message):
    assert message in refused("aim", "bricks.tumble", *words.split(), status=status)
