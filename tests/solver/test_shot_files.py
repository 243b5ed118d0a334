"""Shots and recordings come back from their files as they were."""

import dataclasses
import enum
import errno
import inspect
import json
import os
import typing
from pathlib import Path

import numpy as np
import pytest

from shot_builder import assert_same, dice, members_of, random_shot, zipped
from tumble.solver import (
    Body3,
    Circle,
    Collider3,
    FileError,
    Recording,
    Shot,
    ShotBody,
    Take,
    load_recording,
    load_shot,
    read_recording,
    save_recording,
    save_shot,
    simulate,
)
from tumble.solver.shots.files import recording_schema, shot_schema
from tumble.solver.shots.files.digests import shot_digest
from tumble.solver.tiles.grid import Tile
from tumble.solver.tiles.maps import TileMap

OLD_FILES = Path(__file__).with_name("old_files")


@pytest.mark.parametrize("seed", range(20))
def test_any_shot_comes_back_the_same(tmp_path, seed):
    shot, path = random_shot(seed), tmp_path / "é [1].tumble"

    save_shot(shot, path)
    first, back = path.read_bytes(), load_shot(path)
    save_shot(back, path)

    assert_same(shot, back)
    assert_same(back, shot)
    assert shot_digest(back) == shot_digest(shot) != shot_digest(random_shot(seed + 1))
    assert path.read_bytes() == first
    if seed < 6:
        recording = simulate(shot)
        save_recording(simulate(back), tmp_path / "a.npz", back)
        assert_same(load_recording(tmp_path / "a.npz"), recording)


@pytest.mark.parametrize("rows", ["...\n#w#", np.array([list("..."), list("#w#")])])
def test_a_flat_shot_keeps_its_tiles(tmp_path, rows):
    tiles = ShotBody("Tiles", Collider3(TileMap(rows, legend={"w": Tile.SOLID})))
    ball = ShotBody("Ball", Collider3(Circle(0.25)), Body3(), position=(1.5, 1.4, 0))
    shot = Shot([tiles, ball], frame_count=12, plane="XY")
    shot.settings = dataclasses.replace(shot.settings, gravity=(0, -9.81, 0))

    save_shot(shot, tmp_path / "a.tumble")
    back = load_shot(tmp_path / "a.tumble")

    assert shot_digest(back) == shot_digest(shot)
    assert simulate(back).positions[-1, 1] == pytest.approx((1.5, 1.25, 0), abs=1e-3)


def reachable(hint, found):
    if isinstance(hint, type) and hint not in found:
        if issubclass(hint, enum.Enum):
            found.add(hint)
        elif dataclasses.is_dataclass(hint):
            found.add(hint)
            hints = typing.get_type_hints(hint)
            own = [each for each in hint.__subclasses__() if each.__module__.startswith("tumble")]
            for each in (*(hints[field.name] for field in dataclasses.fields(hint)), *own):
                reachable(each, found)
    for each in typing.get_args(hint):
        reachable(each, found)
    return found


def test_every_record_that_a_shot_can_hold_is_allowed():
    held = {each for each in reachable(Shot, set()) if not inspect.isabstract(each)}

    assert held == {*shot_schema.RECORDS.values(), *shot_schema.ENUMS.values()}, (
        "see files/records.py"
    )


def test_every_field_of_a_recording_is_saved_and_plain_numpy_reads_it(tmp_path):
    recording = simulate(dice(3))
    for name, table in vars(recording).items():
        if isinstance(table, np.ndarray) and not table.size:
            setattr(recording, name, np.ones((3, 2)[: table.ndim], table.dtype))
    names = {each.name for each in dataclasses.fields(Recording)}

    save_recording(recording, tmp_path / "a.npz", dice(3), Take(7, 3, 0.5))

    assert names == {"names", "frame_rate", *recording_schema.dtypes()}, "see files/tables.py"
    saved = read_recording(tmp_path / "a.npz")
    assert_same(saved.recording, recording)
    assert (saved.origin.take, saved.origin.shot) == (Take(7, 3, 0.5), shot_digest(dice(3)))
    with np.load(tmp_path / "a.npz", allow_pickle=False) as plain:
        for name in names:
            assert np.array_equal(plain[name], getattr(recording, name))
        assert json.loads(plain["origin"].item())["take"]["number"] == 7


def test_files_of_format_1_still_open_and_still_belong_together():
    shot, saved = load_shot(OLD_FILES / "dice_1.tumble"), read_recording(OLD_FILES / "dice_1.npz")

    assert_same(shot, dice())
    assert saved.origin.shot == shot_digest(shot)
    for x, change in ((1e-15, None), (1e-6, '"Die" has changed')):
        moved = [shot.bodies[0], dataclasses.replace(shot.bodies[1], position=(0, 0, 0.8 + x))]
        edited = dataclasses.replace(shot, bodies=moved)
        assert saved.origin.change(saved.recording.names, edited) == change
    assert saved.recording.positions == pytest.approx(simulate(shot).positions, abs=0.05)
    assert saved.recording.impacts[0][["a", "b"]].tolist() == (0, 1)


def test_what_a_file_leaves_out_takes_its_default():
    ball = {"record": "Collider3", "shape": {"record": "Sphere", "radius": 1}}
    body = {"record": "ShotBody", "name": "Ball", "collider": ball, "body": {"record": "Body3"}}
    shot = {"record": "Shot", "bodies": [body], "frame_count": 25}

    loaded = load_shot(zipped({"shot.json": {"format": "tumble-shot", "version": 1, "shot": shot}}))

    assert simulate(loaded).positions[-1, 0, 2] == pytest.approx(-9.81 / 2, rel=0.01)


def test_a_recording_may_lack_tables_and_columns_or_have_more():
    hits = np.array([(0.5, 1, 9)], [("time", ">f4"), ("b", "i8"), ("loudness", "f8")])
    members = members_of((OLD_FILES / "dice_1.npz").read_bytes())
    members |= {"impacts.npy": hits, "states.npy": None, "notes.npy": np.ones(2)}

    recording = load_recording(zipped(members))

    assert recording.impacts[["time", "b", "impulse"]].tolist() == [(0.5, 1, 0)]
    assert (recording.states.size, recording.frame_count) == (0, 12)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize("save", [save_shot, save_recording])
def test_a_write_that_fails_leaves_the_old_file(tmp_path, monkeypatch, save, failure):
    def fail(_):
        raise failure

    (path := tmp_path / "old").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)

    with pytest.raises(FileError if isinstance(failure, OSError) else KeyboardInterrupt):
        save(dice(2) if save is save_shot else simulate(dice(2)), path)

    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"position": (0, np.nan, 0)}, '"Die": a number is NaN'),
        ({"position": np.zeros(2)}, r'"Die".* must have shape \(3,\)'),
        ({"body": Circle(1)}, '"Die": the body of a ShotBody cannot be this Circle'),
        ({"motion": print}, '"Die": a .* cannot be saved'),
    ],
)
def test_a_shot_that_could_not_be_read_back_is_not_written(tmp_path, change, complaint):
    shot = dice()
    shot.bodies[1] = dataclasses.replace(shot.bodies[1], **change)

    with pytest.raises(FileError, match=complaint):
        save_shot(shot, tmp_path / "a.tumble")

    assert not list(tmp_path.iterdir())
