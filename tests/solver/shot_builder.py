"""Small shots for the tests of files and takes, and a strict comparison."""

import dataclasses
import io
import json
import math
import zipfile

import numpy as np

from tumble.solver import (
    BallJoint3,
    Blast,
    Body3,
    Box3,
    Capsule,
    Collider3,
    Compound3,
    Cone,
    ConvexHull,
    Cylinder,
    Deformation,
    DistanceJoint3,
    DofMode,
    Falloff,
    FixedJoint3,
    ForceField,
    HingeJoint3,
    Layers,
    MeshShape,
    Motion,
    Part3,
    PrismaticJoint3,
    Settings3,
    Shot,
    ShotBody,
    SixDofJoint3,
    Sphere,
    SpringJoint3,
    Track,
    WheelJoint3,
)

FLOOR = ShotBody("Floor", Collider3(Box3((20, 20, 0.5))), position=(0, 0, -0.5))
CUBE = Collider3(Box3((0.25, 0.25, 0.25)))
NAMES = ("Cube", "", 'a "b"\n\\c', "頭 é 🎲", "../..", "{0} %s $(x)", "NaN")


def dice(frames=12):
    """A die is thrown at the floor."""
    thrown = Body3(velocity=(2, 0, -3), angular_velocity=(3, 8, 1))
    return Shot([FLOOR, ShotBody("Die", CUBE, thrown, position=(0, 0, 0.8))], frame_count=frames)


def random_shot(seed, frames=3):
    rng = np.random.default_rng(seed)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    def numbers(*shape):
        """In any of the forms that a caller may give."""
        values = rng.uniform(0.1, 0.4, shape)
        forms = [values, values.astype("f4"), np.asfortranarray(values), values.tolist()]
        return pick([*forms, values[::-1], tuple(values.tolist())])

    def number():
        return pick([float, np.float32, np.float64])(rng.uniform(0.1, 0.4))

    hull = ConvexHull(numbers(9, 3))
    shapes = [hull, Sphere(number()), Box3(numbers(3))]
    shapes += [kind(number(), number()) for kind in (Capsule, Cylinder, Cone)]
    shapes.append(Compound3([Part3(hull, numbers(3), friction=0.2), Part3(pick(shapes))]))
    corners = np.array([(-9, -9, 0), (9, -9, 0), (0, 9, 0)], "f4")
    waves = corners + rng.uniform(0, 0.01, (frames, 3, 3)).astype("f4")
    ground = Collider3(MeshShape(corners, np.arange(3, dtype=pick(["i4", "u2", "i8"]))))
    bodies = [ShotBody("Ground", ground, deformation=Deformation(waves))]
    for index in range(count := int(rng.integers(2, 5))):
        collider = Collider3(pick(shapes), friction=number(), layers=Layers(1, 2**32 - 1))
        body = Body3(pick([None, 2]), velocity=numbers(3), lock_angular=(False, True, False))
        led = Motion(np.array(numbers(frames, 3)), numbers(frames, 4), np.arange(frames) < 1)
        place = {"position": (2 * index, 0, number()), "rotation": numbers(4)}
        bodies.append(
            ShotBody(pick(NAMES), collider, body, **place, motion=pick([None, None, led]))
        )
    plain = (BallJoint3, HingeJoint3, PrismaticJoint3, FixedJoint3, SpringJoint3, WheelJoint3)
    joints = [
        pick([*plain, DistanceJoint3])(1, 2, numbers(3), break_force=pick([math.inf, 5.0])),
        SixDofJoint3(None, np.int64(count), bodies[-1].position, dof=[DofMode.FREE] * 4),
    ]
    return Shot(
        bodies,
        joints,
        frame_count=frames,
        time_scale=pick([1.0, np.array(numbers(frames))]),
        settings=Settings3((0, number(), -9.81)),
        tracks=[Track("body", 1, "force", numbers(frames, 3))],
        ignored_pairs=[(1, 2)],
        fields=[ForceField("wind", np.array(numbers(frames)), falloff=Falloff(2), spared=(2,))],
        blasts=[Blast(1, numbers(3), speed=1)],
    )


def assert_same(one, other, twins=None):
    """In type, dtype and value, and in what is shared."""
    twins = {} if twins is None else twins
    assert type(one) is type(other)
    if isinstance(one, np.ndarray) or dataclasses.is_dataclass(one):
        assert twins.setdefault(id(one), other) is other
    if isinstance(one, np.ndarray):
        assert (one.dtype, one.shape, one.tobytes()) == (other.dtype, other.shape, other.tobytes())
    elif dataclasses.is_dataclass(one):
        for each in dataclasses.fields(one):
            assert_same(getattr(one, each.name), getattr(other, each.name), twins)
    elif isinstance(one, list | tuple):
        for pair in zip(one, other, strict=True):
            assert_same(*pair, twins)
    else:
        assert one == other


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    """A member may be bytes, an array, or a value for JSON. None leaves it out."""
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, value in members.items():
            if isinstance(value, np.ndarray):
                with archive.open(name, "w") as member:
                    np.save(member, value)
            elif value is not None:
                archive.writestr(name, value if isinstance(value, bytes) else json.dumps(value))
    return data.getvalue()
