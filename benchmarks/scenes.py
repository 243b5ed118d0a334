"""The scenes, each a `Shot` of about a given number of moving bodies.

Those that other engines run keep to what all of them can say: boxes, spheres, capsules and hulls
about their centres of mass, at rest, and ball and hinge joints whose angles start at zero.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from tumble.solver import (
    BallJoint3,
    Body3,
    Box2,
    Box3,
    Capsule,
    Circle,
    Collider3,
    ConvexHull,
    MeshShape,
    Polygon2,
    RagdollPart,
    RagdollSpec,
    Rig,
    Route,
    Shape3,
    Shot,
    ShotBody,
    ShotVehicle,
    Sphere,
    Wheel,
    add_limbs,
    ragdoll_parts,
    wheel_collider,
)
from tumble.solver.algebra import rotations
from tumble.solver.algebra.arrays import Floats, Vector

from .crowds import crowd
from .engines import Tuning
from .smooth import bevelled_cube, glass, squashed_sphere

_CUBE = Box3((0.2, 0.2, 0.2))
_CELL = 0.7
"""Wider than the cube's diagonal, so that cubes start clear of each other however they turn."""
_LAYERS = 10
_PARTS = 11
_PEERS = ("builtin", "rapier", "rapier_tuned")
_WIDEST_CONE = 1.2
"""The built-in bounds a swing by Euler angles, which fail near a right angle."""


def _turn(x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Floats:
    return rotations.from_rotation_vector(np.array([x, y, z]))


def _block(half: Vector, position: Vector) -> ShotBody:
    return ShotBody("Scenery", Collider3(Box3(half)), position=position)


def _ground() -> ShotBody:
    return _block((60, 60, 1), (0, 0, -1))


def _piece(shape: Shape3, position: Vector, *, asleep: bool = False) -> ShotBody:
    return ShotBody("Piece", Collider3(shape), Body3(25.0, start_asleep=asleep), position=position)


def _add_ragdoll(shot: Shot, feet: Vector, rotation: Floats) -> None:
    parts = ragdoll_parts(RagdollSpec(position=feet, rotation=rotation, friction=0.5))
    add_limbs(shot, map(_for_any_engine, parts))


def _for_any_engine(part: RagdollPart) -> RagdollPart:
    collider, joint = part.collider, part.joint
    if part.length <= 2 * part.radius:
        collider = replace(collider, shape=Sphere(part.radius))
    if isinstance(joint, BallJoint3) and joint.cone_angle:
        joint = replace(joint, axis_a=joint.axis_b, cone_angle=min(joint.cone_angle, _WIDEST_CONE))
    body = replace(part.body, center_of_mass=None)
    return replace(part, collider=collider, body=body, joint=joint)


def stairs(_count: int) -> Shot:
    steps, rise, tread = 16, 0.22, 0.25
    shot = Shot([_ground()])
    for step in range(1, steps + 1):
        half_height = step * rise / 2
        place = 0, (step - steps) * tread, half_height
        shot.bodies.append(_block((2, tread / 2, half_height), place))
    _add_ragdoll(shot, (0, -0.1, steps * rise + 0.4), _turn(x=0.8, z=0.3))
    return shot


def living(_count: int) -> Shot:
    """A mannequin with hands and feet starts to topple, and steps to stay up."""
    shot, parts = Shot([_ground()]), ragdoll_parts(RagdollSpec(extremities=True))
    limbs = add_limbs(
        shot, (replace(part, body=replace(part.body, velocity=(0, -0.7, 0))) for part in parts)
    )
    shot.rigs.append(Rig(limbs, reflexes=1.0, balance=1.0))
    return shot


def heap(count: int) -> Shot:
    """Layers of three that lie side by side, each layer across the last."""
    shot, rng = Shot([_ground()]), np.random.default_rng(0)
    for figure in range(count // _PARTS):
        layer, lane = divmod(figure, 3)
        heading = _turn(z=1.2 * layer)
        feet = np.array([0.75 * (lane - 1), rng.uniform(0.6, 1.2), 0.4 + 0.6 * layer])
        lying = rotations.multiply(_turn(x=math.pi / 2), _turn(z=rng.uniform(-math.pi, math.pi)))
        _add_ragdoll(shot, rotations.rotate(heading, feet), rotations.multiply(heading, lying))
    return shot


def pyramid(count: int) -> Shot:
    """On a square base, so that each cube lies on four."""
    shot, levels = Shot([_ground()]), int((3 * count) ** (1 / 3))
    for level in range(levels):
        row = 0.42 * (np.arange(levels - level) + level / 2)
        shot.bodies += [_piece(_CUBE, (x, y, 0.2 + 0.4 * level)) for x, y in product(row, row)]
    return shot


def _poured(shapes: Sequence[Shape3], layers: int) -> Shot:
    """Into a bin that is as wide as it must be for so many layers."""
    across, rng = math.ceil(math.sqrt(len(shapes) / layers)), np.random.default_rng(0)
    row, wall = _CELL * (np.arange(across) - (across - 1) / 2), _CELL * across / 2 + 0.5
    shot, height = Shot([_ground()]), _CELL * layers / 2
    for side in (-wall, wall):
        shot.bodies.append(_block((0.5, wall, height), (side, 0, height)))
        shot.bodies.append(_block((wall, 0.5, height), (0, side, height)))
    for shape, (layer, x, y) in zip(shapes, product(range(layers), row, row), strict=False):
        piece = _piece(shape, (x, y, _CELL * (layer + 0.5)))
        shot.bodies.append(replace(piece, rotation=_turn(*rng.uniform(-math.pi, math.pi, 3))))
    return shot


def cubes(count: int) -> Shot:
    return _poured([_CUBE] * count, layers=_LAYERS)


def bevelled(count: int) -> Shot:
    return _poured([bevelled_cube(0.2, 0.02)] * count, layers=_LAYERS)


def in_glass(shape: Shape3, count: int) -> Shot:
    """Dropped from a column that just fits in it."""
    radius, rng = 2.2, np.random.default_rng(0)
    row = _CELL * np.arange(-3, 4)
    spots = [(x, y) for x, y in product(row, row) if math.hypot(x, y) < radius - _CELL / 2]
    shot = Shot([ShotBody("Glass", Collider3(glass(radius, 5.0)))])
    for layer, spot in (divmod(number, len(spots)) for number in range(count)):
        piece = _piece(shape, (*spots[spot], _CELL * (layer + 0.5)))
        shot.bodies.append(replace(piece, rotation=_turn(*rng.uniform(-math.pi, math.pi, 3))))
    return shot


def pebbles(count: int) -> Shot:
    return in_glass(squashed_sphere((0.3, 0.3, 0.18)), count)


def shapes(count: int) -> Shot:
    """Circles, boxes and triangles in 2D, poured as deep as the cubes are."""
    triangle = Polygon2(
        [(0.3 * math.cos(a), 0.3 * math.sin(a)) for a in np.arange(3) * math.tau / 3]
    )
    kinds: list[Any] = [Circle(0.2), Box2((0.2, 0.2)), triangle]
    across, rng = math.ceil(count / _LAYERS), np.random.default_rng(0)
    wall, height = _CELL * across / 2 + 0.5, _CELL * _LAYERS / 2
    shot = Shot(plane="XY")
    shot.settings = replace(shot.settings, gravity=(0, -9.81, 0))
    shot.bodies.append(ShotBody("Floor", Collider3(Box2((wall, 1))), position=(0, -1, 0)))
    for side in (-wall, wall):
        shot.bodies.append(
            ShotBody("Wall", Collider3(Box2((0.5, height))), position=(side, height, 0))
        )
    for layer, column in (divmod(number, across) for number in range(count)):
        x = _CELL * (column - (across - 1) / 2) + rng.uniform(-0.04, 0.04)
        piece = _piece(kinds[rng.integers(3)], (x, _CELL * (layer + 0.5), 0))
        shot.bodies.append(replace(piece, rotation=_turn(z=rng.uniform(-math.pi, math.pi))))
    return shot


def layer(count: int) -> Shot:
    """Equally deep at any count, so that each cube has as much to do."""
    return _poured([_CUBE] * count, layers=4)


def hulls(count: int) -> Shot:
    """No two alike. Each corner has an opposite, which puts the centre of mass at the origin."""
    corners = np.random.default_rng(0).normal(size=(count, 8, 3))
    corners *= (0.34, 0.3, 0.26) / np.linalg.norm(corners, axis=2, keepdims=True)
    return _poured([ConvexHull(np.vstack([each, -each])) for each in corners], layers=8)


def chain(count: int) -> Shot:
    """A ball of 500 kg on links of 1 kg, let go 70° from the upright."""
    half, tilt = 0.15, _turn(x=math.radians(-20))
    along = rotations.rotate(tilt, np.array([0, 2 * half, 0]))
    shot = Shot([ShotBody("Hook", Collider3(Sphere(0.05)), position=-along / 2, rotation=tilt)])
    links: list[tuple[Shape3, float]] = [(Capsule(0.04, half - 0.04), 1.0)] * (count - 1)
    for place, (shape, mass) in enumerate([*links, (Sphere(half), 500.0)]):
        at = along * (place + 0.5)
        shot.bodies.append(
            ShotBody("Link", Collider3(shape), Body3(mass), position=at, rotation=tilt)
        )
        shot.joints.append(BallJoint3(place, place + 1, (0, half, 0), (0, -half, 0)))
    return shot


def car(_count: int) -> Shot:
    """It laps a circle at 12 m/s, over 20,000 triangles of rolling ground."""
    x, y = np.meshgrid(*[np.linspace(-50, 50, 101)] * 2)
    vertices = np.stack([x, y, 0.2 * np.sin(x / 4) * (1 - np.cos(y / 5))], -1).reshape(-1, 3)
    cells = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    ground = MeshShape(vertices, (cells + np.array([0, 1, 102, 0, 102, 101])).ravel())
    radius, tyre = 35.0, wheel_collider(0.33, 0.22)
    shot = Shot([ShotBody("Ground", Collider3(ground))])
    chassis = Collider3(Box3((0.8, 2.0, 0.3)))
    shot.bodies.append(ShotBody("Car", chassis, Body3(1100.0), position=(radius, 0, 0.62)))
    wheels = []
    for side, along in product((-0.8, 0.8), (-1.3, 1.3)):
        wheels.append(Wheel(len(shot.bodies), steered=along < 0))
        at = radius + side, along, 0.34
        shot.bodies.append(ShotBody("Wheel", tyre, Body3(20.0), position=at))
    angles = np.linspace(0, -math.tau, 120, endpoint=False)
    lap = Route(radius * np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1), closed=True)
    shot.vehicles.append(ShotVehicle(1, wheels, route=lap, speed=12.0))
    return shot


def sleepers(count: int) -> Shot:
    """Twenty cubes fall in a clearing, and the rest lie asleep all round."""
    shot, asleep = layer(20), count - 20
    row = _CELL * np.arange(-(reach := math.isqrt(asleep) // 2 + 6), reach + 1)
    places = [(x, y, 0.2) for x, y in product(row, row) if max(abs(x), abs(y)) > 3]
    shot.bodies += [_piece(_CUBE, place, asleep=True) for place in places[:asleep]]
    return shot


@dataclass(frozen=True)
class Scene:
    title: str
    build: Callable[[int], Shot]
    count: int
    quick_count: int
    peers: tuple[str, ...] = _PEERS
    """The other engines that run it."""
    tuning: Tuning = Tuning(contact_hz=120, recycle=0.005)  # noqa: RUF009 (It is a tuple.)
    """The cheapest found that brings Rapier to Tumble's accuracy, or nearest to it."""
    stands: bool = False
    """Nothing in it should move."""


SCENES = {
    "stairs": Scene(
        "Ragdoll on stairs",
        stairs,
        11,
        11,
        ("builtin_keys", *_PEERS),
        Tuning(120, 16, warm_joints=True),
    ),
    "heap": Scene(
        "Heap of ragdolls",
        heap,
        30 * _PARTS,
        4 * _PARTS,
        tuning=Tuning(240, 8, 120, warm_joints=True),
    ),
    "pyramid": Scene("Pyramid", pyramid, 204, 14, tuning=Tuning(72, 8, 120), stands=True),
    "cubes": Scene("Pile of cubes", cubes, 1000, 40),
    "bevelled": Scene("Pile of bevelled cubes", bevelled, 1000, 40),
    "glass": Scene("Cubes in a glass", partial(in_glass, _CUBE), 300, 30, peers=()),
    "pebbles": Scene("Squashed UV spheres in a glass", pebbles, 300, 30, peers=()),
    "shapes": Scene("Pit of shapes in 2D", shapes, 2000, 80, peers=()),
    "hulls": Scene("Pile of hulls", hulls, 400, 24),
    "chain": Scene("Heavy ball on a chain", chain, 21, 6, tuning=Tuning(480, 64)),
    "living": Scene("Figure with reflexes and balance", living, 15, 15, peers=()),
    "car": Scene("Car on a mesh", car, 5, 5, peers=()),
    "walkers": Scene(
        "Fifty kinematic characters on a mesh terrain", partial(crowd, floating=False), 50, 5, ()
    ),
    "floaters": Scene(
        "Fifty floating characters on a mesh terrain", partial(crowd, floating=True), 50, 5, ()
    ),
    "layer": Scene("Layer of cubes", layer, 1000, 40),
    "sleepers": Scene("Cubes among sleepers", sleepers, 10_020, 220, peers=()),
}
