"""Whatever a file holds, the reader gives a result or one line, in little memory."""

import copy
import io
import json
import pickle
import random
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from shot_builder import members_of, random_shot, zipped
from tumble.solver import FileError, PhysicsError, load_recording, load_shot, save_shot, simulate

RECORDING = (Path(__file__).with_name("old_files") / "dice_1.npz").read_bytes()
ODD_VALUES = [
    *(
        None,
        True,
        -1,
        0,
        2,
        1.5,
        10**6,
        10**400,
        1e308,
        "",
        "Box3",
        [],
        [[]],
        [1, 2],
        ["a"] * 3,
        {},
    ),
    *({"array": 0}, {"array": 99}, {"shared": 0}, {"shared": -1}, {"infinity": 1}),
    *({"record": "Shot"}, {"record": "Sphere", "radius": 1}, {"record": "os.system"}),
    *({"map": {"a": 1}}, {"enum": "Tile", "name": "NW"}, {"number": 1e99, "dtype": "int8"}),
]


@pytest.fixture(scope="module")
def shot_file(tmp_path_factory):
    save_shot(random_shot(1, frames=2), path := tmp_path_factory.mktemp("shot") / "a.tumble")
    return path.read_bytes()


def refusal(load, data, megabytes=20):
    tracemalloc.start()
    try:
        with pytest.raises(FileError) as caught:
            load(data)
        assert tracemalloc.get_traced_memory()[1] < megabytes * 2**20
    finally:
        tracemalloc.stop()
    (line,) = str(caught.value).splitlines()
    return line


def with_index(**changes):
    index = {"format": "tumble-shot", "version": 1, "shot": {"record": "Shot"}}
    return zipped({"shot.json": index | changes})


def header(shape, descr="<f8"):
    facts = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(data := io.BytesIO(), facts)
    return data.getvalue()


def doubling(times):
    """Each compound holds the one before it twice."""
    parts = [[{"record": "Part3", "shape": {"shared": each}}] * 10 for each in range(times)]
    compounds = [{"record": "Compound3", "parts": each} for each in parts]
    return [{"record": "Sphere", "radius": 1}, *compounds]


BAD_SHOTS = {
    "empty": (b"", "neither a shot nor a recording"),
    "pickle": (pickle.dumps({"bodies": []}), "neither a shot nor a recording"),
    "other zip": (zipped({"a.txt": b"a"}), "not a shot"),
    "recording": (RECORDING, "a recording, not a shot"),
    "other format": (with_index(format="gltf"), "not a shot"),
    "newer": (with_index(version=2), "format 2, from a newer Tumble"),
    "no version": (with_index(version="1"), "no valid format version"),
    "newer field": (with_index(shot={"record": "Shot", "rain": 1}), '"rain", which this Tumble'),
    "any class": (with_index(shot={"record": "World3"}), '"World3", which this Tumble'),
    "no shot": (with_index(shot=[]), "holds no Shot"),
    "incomplete": (with_index(shot={"record": "Sphere"}), "Sphere lacks 'radius'"),
    "NaN": (with_index(shot={"record": "Shot", "frame_rate": np.nan}), "holds NaN"),
    "endless": (with_index(shot={"record": "Shot", "frame_count": 10**10}), "past the limit"),
    "very deep": (zipped({"shot.json": b"[" * 200_000}), "nested more than 40"),
    "deep": (with_index(shot=json.loads("[" * 50 + "]" * 50)), "nested more than 40"),
    "loop": (with_index(shared=[{"record": "Part3", "shape": {"shared": 0}}]), "not valid"),
    "doubling": (with_index(shared=doubling(9)), "limit of 2,000,000 records"),
    "many values": (zipped({"shot.json": b"[" + b"0," * 5_000_001}), "5,000,000 values"),
    "no pool": (with_index(arrays=[{"dtype": "int8", "shape": [10**12]}]), '"int8" is missing'),
    "empty rows": (with_index(arrays=[{"dtype": "int8", "shape": [10**12, 0]}]), "no valid"),
    "objects": (with_index(arrays=[{"dtype": "object", "shape": [1]}]), "no valid dtype"),
    "bzip2": (zipped({"shot.json": b"{}"}, zipfile.ZIP_BZIP2), "another method"),
}


@pytest.mark.parametrize("case", BAD_SHOTS)
def test_a_bad_shot(case):
    data, complaint = BAD_SHOTS[case]

    assert complaint in refusal(load_shot, data, 30)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda pool: pool[1:], '"float32" must be'),
        (lambda pool: pool[:, None], '"float32" must be'),
        (lambda pool: pool.astype(object), "neither numbers nor text"),
        (lambda pool: pool * np.nan, '"Ground": an array holds NaN'),
        (lambda pool: header((10**11,), "<f4"), "not of the size that it claims"),
    ],
)
def test_a_bad_array_in_a_shot(shot_file, spoil, complaint):
    members = members_of(shot_file)
    members["float32.npy"] = spoil(np.load(io.BytesIO(members["float32.npy"])))

    assert complaint in refusal(load_shot, zipped(members))


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("version", np.array(2), "from a newer Tumble"),
        ("format", None, "not a recording"),
        ("positions", None, '"positions" is missing'),
        ("positions", np.zeros((12, 3, 3)), "must have shape (12, 2, 3), not (12, 3, 3)"),
        ("positions", np.zeros((0, 2, 3)), "no frames"),
        ("positions", np.full((12, 2, 3), np.nan), '"positions" holds NaN'),
        ("positions", np.full((12, 2, 3), "a"), "wrong kind"),
        ("positions", header((10**11, 2, 3)), "not of the size that it claims"),
        ("rotations", np.zeros((12, 2, 4)), "length 1"),
        ("states", np.zeros((11, 2), "i1"), "must have shape (12, 2)"),
        ("impacts", np.array([(5,)], [("a", "i4")]), "body that does not exist"),
        ("names", np.array([{}, {}]), "neither numbers nor text"),
        ("frame_rate", np.array(np.nan), "frame_rate"),
        ("origin", np.array("[" * 100_000), "nested"),
        ("sketch_spans", np.full((2, 2), 2**62), "sketch is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_recording(name, value, complaint):
    data = zipped(members_of(RECORDING) | {f"{name}.npy": value})

    assert complaint in refusal(load_recording, data)


@pytest.mark.parametrize("load", [load_shot, load_recording])
def test_an_archive_that_unpacks_past_the_limit(monkeypatch, load):
    data = zipped({"shot.json": bytes(9 << 20)})
    claim = data.rindex((9 << 20).to_bytes(4, "little"))

    def claiming(size):
        return data[:claim] + size.to_bytes(4, "little") + data[claim + 4 :]

    assert "past the limit of 1,024 MB" in refusal(load, claiming(3 << 30), 1)
    refusal(load, claiming(100), 4)
    monkeypatch.setenv("TUMBLE_FILE_LIMIT_MB", "8")
    assert "unpacks to 9 MB, past the limit of 8 MB" in refusal(load, data, 1)


def test_a_path_that_is_no_file(tmp_path):
    assert "not a file" in refusal(load_shot, tmp_path)
    assert "missing.npz" in refusal(load_recording, tmp_path / "missing.npz")


@pytest.mark.parametrize("load", [load_shot, load_recording])
def test_files_cut_short_or_with_bytes_changed(shot_file, load):
    data, rng = shot_file if load is load_shot else RECORDING, random.Random(1)
    for length in rng.sample(range(len(data)), 40):
        refusal(load, data[:length])
    for _ in range(150):
        changed = bytearray(data)
        changed[rng.randrange(len(data))] ^= rng.randrange(1, 256)
        with suppress(FileError):
            load(bytes(changed))


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_value_in_any_place_is_refused_or_can_be_simulated(shot_file):
    members, rng, refused = members_of(shot_file), random.Random(2), 0
    whole = json.loads(members["shot.json"])
    for _ in range(150):
        holder, key = rng.choice(list(places(index := copy.deepcopy(whole))))
        holder[key] = rng.choice(ODD_VALUES)
        try:
            shot = load_shot(zipped(members | {"shot.json": index}))
        except FileError:
            refused += 1
            continue
        with suppress(PhysicsError):
            simulate(shot)

    assert 75 < refused < 150
