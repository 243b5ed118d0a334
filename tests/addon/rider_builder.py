"""Vehicles with seats, controls and beds. Each faces -Y, and its names say nothing."""

import math

import bpy

from vehicle_builder import BIKE, CAR, RADIUS, box, cylinder, make, select

SADDLE, CUSHION, BED = 0.8, 0.55, 0.75
"""The heights of their tops."""
GRIP, PEG, HUB = (0.31, -0.36, 1.05), (0.22, 0.12, 0.36), (-0.38, -0.2, 0.95)
"""The left grip and peg of the motorcycle, and the middle of the roadster's steering wheel."""


def _vehicle(parts, places, width, joined):
    if joined:
        select(*parts)
        bpy.ops.object.join()
        parts = parts[:1]
    wheels = [cylinder(RADIUS, width, (x, y, RADIUS)) for x, y in places]
    return make(*parts, *wheels)


def motorcycle(*, joined=False):
    parts = [
        box((0.28, 0.75, 0.4), (0, 0, 0.5)),
        box((0.3, 0.4, 0.24), (0, -0.2, 0.82)),
        box((0.26, 0.85, 0.1), (0, 0.43, SADDLE - 0.05)),
        box((0.06, 0.06, 0.4), (0, -0.42, 0.86)),
        box((0.72, 0.035, 0.035), (0, *GRIP[1:])),
        box((0.54, 0.04, 0.03), (0, PEG[1], PEG[2] - 0.015)),
    ]
    return _vehicle(parts, BIKE, 0.12, joined)


def roadster(*, joined=False):
    """With two seats and a bench, and the steering wheel on the right."""
    parts = [
        box((1.6, 4.0, 0.1), (0, 0, 0.3)),
        box((1.6, 1.25, 0.5), (0, -1.375, 0.6)),
        box((1.6, 0.5, 0.5), (0, 1.75, 0.6)),
        *(box((0.06, 2.25, 0.4), (side * 0.77, 0.375, 0.55)) for side in (1, -1)),
    ]
    for x, y, width in ((0.38, 0.1, 0.5), (-0.38, 0.1, 0.5), (0, 1.1, 1.3)):
        parts.append(box((width, 0.5, 0.2), (x, y, CUSHION - 0.1)))
        parts.append(box((width, 0.1, 0.7), (x, y + 0.3, 0.7)))
    bpy.ops.mesh.primitive_torus_add(
        major_radius=0.17, minor_radius=0.018, location=HUB, rotation=(math.radians(-65), 0, 0)
    )
    return _vehicle([*parts, bpy.context.object], CAR, 0.2, joined)


def pickup(*, joined=False):
    """Its bed runs from Y = 0.2 to 2.1, and has wheel arches."""
    parts = [
        box((1.7, 4.4, 0.4), (0, 0, BED - 0.25)),
        box((1.7, 1.1, 0.4), (0, -1.65, 0.9)),
        box((1.7, 1.3, 1.0), (0, -0.45, 1.2)),
        box((1.5, 1.9, 0.05), (0, 1.15, BED - 0.025)),
        box((1.5, 0.1, 0.45), (0, 2.15, 0.925)),
    ]
    for side in (1, -1):
        parts.append(box((0.1, 2.0, 0.45), (side * 0.8, 1.2, 0.925)))
        parts.append(box((0.2, 0.7, 0.2), (side * 0.65, 1.25, BED + 0.1)))
    return _vehicle(parts, CAR, 0.2, joined)
