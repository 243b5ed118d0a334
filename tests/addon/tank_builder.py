"""Tanks as artists model them, and lorries that are none. Each faces -Y and stands on Z = 0."""

import math

import bpy
import numpy as np

from scene_builder import configure
from tumble.solver.shapes.outline import convex_corners
from vehicle_builder import box, curve, cylinder, mesh, model

SIDE, WIDTH, BELT, ROAD_WHEEL = 1.35, 0.5, 0.08, 0.36
SIDES = (1, -1)


def running_gear(count=6, belt=BELT, rollers=True, ends=True):
    """Each wheel of a side, as its Y, its Z and its radius."""
    wheels = [(y, belt + ROAD_WHEEL, ROAD_WHEEL) for y in np.linspace(-2.05, 2.05, count)]
    wheels += [(-2.85, 0.95, 0.3), (2.85, 0.95, 0.33)] * ends
    return wheels + [(y, 1.13, 0.12) for y in (-1.5, 0, 1.5)] * rollers


def outline(gear, grown):
    """(n, 2) of Y and Z, round the wheels."""
    turns = np.exp(1j * np.arange(24) * math.tau / 24)
    corners = convex_corners(np.concatenate([y + 1j * z + (r + grown) * turns for y, z, r in gear]))
    return np.column_stack([corners.real, corners.imag])


def band(gear, side, belt=BELT):
    """A belt that is one closed mesh."""
    outer = outline(gear, belt)
    inner = outer + belt * np.sign(outer.mean(axis=0) - outer) * (0.5, 1)
    rings = [(outer, -1), (outer, 1), (inner, 1), (inner, -1)]
    points = [(x * WIDTH / 2, y, z) for ring, x in rings for y, z in ring]
    n = len(outer)
    faces = [
        (a * n + i, a * n + (i + 1) % n, b * n + (i + 1) % n, b * n + i)
        for a, b in ((0, 1), (1, 2), (2, 3), (3, 0))
        for i in range(n)
    ]
    return mesh(points, faces, (side * SIDE, 0, 0))


def links(gear, side, pitch=0.2):
    """A belt with an object for each link."""
    line = outline(gear, BELT / 2) @ (1, 1j)
    line = np.append(line, line[0])
    along = np.append(0, np.abs(np.diff(line)).cumsum())
    joints = np.interp(np.linspace(0, along[-1], round(along[-1] / pitch)), along, line)
    return [
        configure(
            box((WIDTH, 0.8 * pitch, BELT), (side * SIDE, middle.real, middle.imag), "Thing"),
            rotation_euler=(np.angle(leg), 0, 0),
        )
        for middle, leg in zip((joints[1:] + joints[:-1]) / 2, np.diff(joints), strict=True)
    ]


def array_on_curve(gear, side, way=1):
    """A link that is repeated along a flat curve, which is stood on its edge."""
    loop = curve(outline(gear, BELT / 2)[::way], cyclic=True, name="Thing")
    loop.data.dimensions, loop.data.fill_mode = "2D", "NONE"
    link = box((0.16, BELT, WIDTH), (0, 0, 0), "Thing")
    for obj in (loop, link):
        configure(obj, location=(side * SIDE, 0, 0), rotation_euler=(math.pi / 2, 0, math.pi / 2))
    repeat = link.modifiers.new("Array", "ARRAY")
    configure(repeat, fit_type="FIT_CURVE", curve=loop, relative_offset_displace=(1.25, 0, 0))
    link.modifiers.new("Curve", "CURVE").object = loop
    return link, loop


def hull():
    """With a round turret, and a gun that reaches out ahead."""
    body = box((2.1, 6.0, 0.9), (0, 0, 0.95), "Body")
    turret = configure(cylinder(0.9, 0.7, (0, 0, 1.75)), rotation_euler=(0, math.pi / 2, 0))
    gun = configure(cylinder(0.08, 4, (0, -2.8, 1.8)), rotation_euler=(0, 0, math.pi / 2))
    return body, turret, gun


def wheels_for(gear, sides=SIDES, width=0.35):
    return [cylinder(r, width, (side * SIDE, y, z)) for side in sides for y, z, r in gear]


def tank(belts=band, **shape):
    """Its body, its wheels, its belts and all else, not yet a vehicle."""
    gear = running_gear(belt=BELT if belts else 0, **shape)
    body, *others = hull()
    made = [belts(gear, side) for side in SIDES] if belts else []
    return body, wheels_for(gear), [obj for each in made for obj in np.ravel(each)], others


def lorry(axles, radius=0.55):
    return model([(x, y) for y in axles for x in (1.1, -1.1)], radius, 0.4, (2.4, 9, 1.8))


def joined(*objects):
    bpy.context.view_layer.update()
    with bpy.context.temp_override(active_object=objects[0], selected_editable_objects=objects):
        bpy.ops.object.join()
    return objects[0]
