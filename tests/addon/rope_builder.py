"""Curves, ropes, links and a pulley, and what can be measured of a rope."""

import math

import bpy
import numpy as np

from scene_builder import add, configure, joint, weight, world


def line(points, *, closed=False, **settings):
    """The active and only selected object."""
    data = configure(bpy.data.curves.new("Line", "CURVE"), dimensions="3D", **settings)
    spline = configure(data.splines.new("POLY"), use_cyclic_u=closed)
    spline.points.add(len(points) - 1)
    for point, place in zip(spline.points, points, strict=True):
        point.co = (*place, 1)
    obj = bpy.data.objects.new("Line", data)
    bpy.context.scene.collection.objects.link(obj)
    return select(obj)


def select(active, *others):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in (active, *others))
    bpy.context.view_layer.objects.active = active
    return active


def rope_along(points, *tied, **options):
    select(line(points), *tied)
    assert bpy.ops.tumble.make_rope(**options) == {"FINISHED"}
    return bpy.context.object


def knots(rope):
    bpy.context.view_layer.update()
    bones = rope.pose.bones
    return np.array([rope.matrix_world @ at for at in (*(b.head for b in bones), bones[-1].tail)])


def skin_of(rope):
    return rope.tumble.rope.stash.skin


def ring(body="NONE", **properties):
    """An oval link, 12 cm along X, of wire that is 1.6 cm thick: 8.8 cm long inside."""
    obj = add("torus", body, make={"major_radius": 0.027, "minor_radius": 0.008}, **properties)
    for vertex in obj.data.vertices:
        vertex.co.x += math.copysign(0.025, vertex.co.x + 1e-6)
    return obj


def pulley(light, heavy, radius=0.2, **options):
    """The rope, the wheel and the two weights, which hang 1.5 m below its axle."""
    size = {"radius": radius, "depth": 0.2, "vertices": 64}
    wheel = weight(1, "cylinder", make=size, location=(0, 0, 3), rotation_euler=(math.pi / 2, 0, 0))
    joint("HINGE", None, wheel, (0, 0, 3), (math.pi / 2, 0, 0))
    reach = radius + 0.01
    weights = [
        weight(mass, make={"size": 0.2}, location=(side * reach, 0, 1.5))
        for mass, side in ((light, -1), (heavy, 1))
    ]
    over = [(reach * math.cos(a), 0, 3 + reach * math.sin(a)) for a in np.linspace(math.pi, 0, 33)]
    return (
        rope_along([(-reach, 0, 1.5), *over, (reach, 0, 1.5)], *weights, **options),
        wheel,
        *weights,
    )


def height(obj):
    return world(obj)[2, 3]
