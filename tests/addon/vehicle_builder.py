"""Models of vehicles. Each faces -Y, stands on Z = 0, and has names that say nothing."""

import math

import bpy
import numpy as np

from scene_builder import configure

RADIUS = 0.32
CAR = [(side * 0.75, along) for along in (-1.25, 1.25) for side in (1, -1)]
"""Front left, front right, rear left, rear right."""
BIKE = [(0, -0.7), (0, 0.7)]


def _object(name, data, location=(0, 0, 0)):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return configure(obj, location=location)


def mesh(points, faces, location=(0, 0, 0), name="Thing"):
    data = bpy.data.meshes.new(name)
    data.from_pydata(np.array(points, float).tolist(), [], faces)
    return _object(name, data, location)


def box(size, location, name="Box"):
    corners = (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * size
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return mesh(corners, faces, location, name)


def lathe(profile, location, sides=24, knobs=0.0, phase=0.0, name="Thing"):
    """Turn (x, radius) pairs about X. With no `phase`, a vertex points down."""
    angles = (np.arange(sides) + phase) * math.tau / sides
    reach = 1 - knobs * (np.arange(sides) % 2)
    points = [
        (x, radius * share * math.sin(angle), -radius * share * math.cos(angle))
        for x, radius in profile
        for angle, share in zip(angles, reach, strict=True)
    ]
    faces = [
        (row + i, row + (i + 1) % sides, row + sides + (i + 1) % sides, row + sides + i)
        for row in range(0, len(points) - sides, sides)
        for i in range(sides)
    ]
    caps = [list(range(sides))[::-1], list(range(len(points) - sides, len(points)))]
    return mesh(points, faces + caps, location, name)


def cylinder(radius, width, location, **shape):
    return lathe([(-width / 2, radius), (width / 2, radius)], location, **shape)


def model(places=CAR, radius=RADIUS, width=0.2, size=(1.6, 4.0, 0.7), **shape):
    """A body and its wheels, not yet a vehicle."""
    body = box(size, (0, 0, radius + size[2] / 2), "Body")
    return body, [cylinder(radius, width, (x, y, radius), **shape) for x, y in places]


def select(active, *others):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj == active or obj in others)
    bpy.context.view_layer.objects.active = active


def make(active, *others, **arguments):
    select(active, *others)
    assert bpy.ops.tumble.make_vehicle(**arguments) == {"FINISHED"}
    return bpy.context.object


def car(places=CAR, **settings):
    """A vehicle's chassis and wheels. `settings` are those of `chassis.tumble.vehicle`."""
    body, wheels = model(places)
    configure(make(body, *wheels).tumble.vehicle, **settings)
    return body, wheels


def bike(**settings):
    body, wheels = model(BIKE, width=0.12, size=(0.3, 1.0, 0.6))
    configure(make(body, *wheels).tumble.vehicle, **settings)
    return body, wheels


def road(size=1000.0):
    obj = box((size, size, 1), (0, 0, -0.5), "Road")
    obj.tumble.body.type = "PASSIVE"
    return obj


def curve(points, kind="POLY", cyclic=False, name="Path"):
    """Through level (x, y) points."""
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions = "3D"
    add_spline(data, points, kind, cyclic)
    return _object(name, data)


def add_spline(data, points, kind="POLY", cyclic=False):
    spline = data.splines.new(kind)
    knots = spline.bezier_points if kind == "BEZIER" else spline.points
    knots.add(len(points) - 1)
    for knot, (x, y) in zip(knots, points, strict=True):
        if kind == "BEZIER":
            configure(knot, co=(x, y, 0), handle_left_type="AUTO", handle_right_type="AUTO")
        else:
            knot.co = (x, y, 0, 1)
    configure(spline, use_cyclic_u=cyclic, use_endpoint_u=not cyclic)
