"""Steering wheels, and the round things on a car that are none."""

import math

import numpy as np
from mathutils import Euler, Matrix

from scene_builder import configure, world
from vehicle_builder import box, cylinder, lathe, mesh, model

HUB, SIZE = np.array([0.35, -0.45, 0.95]), 0.19


def column(tilt=25):
    """Towards the driver."""
    return np.array([0, math.cos(math.radians(tilt)), math.sin(math.radians(tilt))])


def ring(radius=SIZE, tube=0.018, sides=24):
    """About X."""
    turns = np.linspace(0, math.tau, 7)
    obj = lathe(
        list(zip(tube * np.sin(turns), radius - tube + tube * np.cos(turns), strict=True)),
        (0, 0, 0),
        sides,
    )
    return _rebuilt([obj], lambda face: len(face) == 4)


def _rebuilt(objects, keeps=lambda face: True):
    """One mesh in their place."""
    points, faces = [], []
    for obj in objects:
        faces += [
            [len(points) + i for i in f.vertices] for f in obj.data.polygons if keeps(f.vertices)
        ]
        points += [(Matrix(world(obj).tolist()) @ each.co)[:] for each in obj.data.vertices]
        obj.users_collection[0].objects.unlink(obj)
    return mesh(points, faces)


def pieces():
    """A rim, a dished hub and three spokes, about X."""
    spokes = [box((0.015, 0.33, 0.03), (-0.02, 0, 0)), box((0.015, 0.05, 0.17), (-0.02, 0, -0.085))]
    return [ring(), cylinder(0.055, 0.05, (-0.05, 0, 0)), *spokes]


def spoked():
    return [_rebuilt(pieces())]


def with_its_column():
    return [_rebuilt([*pieces(), cylinder(0.025, 0.5, (-0.3, 0, 0))])]


def flat_bottomed():
    (obj,) = spoked()
    for vertex in obj.data.vertices:
        vertex.co.z = max(vertex.co.z, -0.8 * SIZE)
    return [obj]


def disc():
    return [cylinder(SIZE, 0.03, (0, 0, 0), sides=8)]


def yoke():
    grips = [box((0.03, 0.04, 0.16), (0, side * 0.15, 0.03)) for side in (1, -1)]
    return [configure(_rebuilt([box((0.03, 0.3, 0.06), (0, 0, 0)), *grips]), name="SteeringWheel")]


def aim(objects, place=HUB, tilt=25):
    """Take things that were made about X to a place, with X along the column."""
    turn = Euler((0, -math.radians(tilt), math.pi / 2)).to_matrix().to_4x4()
    for obj in objects:
        obj.matrix_world = Matrix.Translation(place) @ turn @ Matrix(world(obj).tolist())
    return objects


def decoys():
    """Lamps and their bezels, a spare wheel, dials, an air filter, a hatch, a dish and the rack."""
    found = [
        box((1.5, 1.8, 0.05), (0, 0.3, 1.4), "Roof"),
        box((1.2, 0.05, 0.05), (0, -1, 0.4), "steering"),
    ]
    for side in (0.55, -0.55):
        found += aim([ring(0.13), cylinder(0.12, 0.03, (0, 0, 0))], (side, -1.6, 1.1), 0)
    found += aim([ring(0.32, 0.1)], (0, 1.5, 1.2), 40) + aim([ring(0.3, 0.04)], (0, 2.05, 0.8), 0)
    found += aim([cylinder(0.05, 0.02, (-0.12, 0.06, 0.09))]) + aim(
        [cylinder(0.025, 0.5, (-0.33, 0, 0))]
    )
    found += aim(disc(), (0, -1.3, 1.0), 90) + aim([ring(0.35, 0.03)], (0, 0.3, 1.45), 90)
    return found + aim(disc(), (-0.4, 0.9, 1.7), 40)


def cabin(build=spoked, tilt=25):
    """A body, its wheels, the pieces of its steering wheel, and its other parts."""
    return *model(), aim(build(), tilt=tilt) if build else [], decoys()
