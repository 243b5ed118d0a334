"""The sample of a rope."""

import math

import bpy
from scenery import attach, block, dress, finish, floor, join, light_and_film, material

from tumble.addon import api


def hoist() -> None:
    """A weight sinks to the floor, and hauls up a lighter crate by a rope over a pulley."""
    floor()
    steel, paint = material("Steel", (0.25, 0.26, 0.28)), material("Paint", (0.9, 0.55, 0.05))
    height, radius, thickness = 3.2, 0.4, 0.04
    block("Mast", (0, 0.55, 1.7), (0.2, 0.2, 3.4), paint)
    arm = block("Arm", (0, 0.27, height), (0.08, 0.36, 0.08), steel)

    def disc(name: str, size: float, depth: float, y: float, kind: str) -> bpy.types.Object:
        bpy.ops.mesh.primitive_cylinder_add(
            radius=size,
            depth=depth,
            vertices=64,
            location=(0, y, height),
            rotation=(math.pi / 2, 0, 0),
        )
        return dress(name, paint, kind)

    wheel = disc("Pulley", radius, 0.08, 0, "ACTIVE")
    for side in (-1, 1):
        attach(disc("Flange", radius + 0.03, 0.02, side * 0.05, "PART"), wheel)
    for size in ((0.7, 0.02, 0.06), (0.06, 0.02, 0.7)):
        attach(block("Spoke", (0, -0.07, height), size, steel, "NONE"), wheel)
    join("Axle", "HINGE", arm, wheel, (0, 0, height), (0, 1, 0))

    reach = radius + thickness / 2
    crate = block(
        "Crate", (-reach, 0, 0.25), (0.5,) * 3, material("Wood", (0.45, 0.25, 0.1)), "ACTIVE"
    )
    weight = block("Weight", (reach, 0, 2.0), (0.22, 0.22, 0.3), steel, "ACTIVE")
    api.set_material([crate, wheel], "WOOD")
    api.set_material([weight], "STEEL")

    angles = (math.pi * step / 16 for step in range(17))
    over = [(-reach * math.cos(each), 0, height + reach * math.sin(each)) for each in angles]
    line = bpy.data.curves.new("Rope Curve", "CURVE")
    line.dimensions, line.bevel_depth = "3D", thickness / 2
    line.materials.append(material("Hemp", (0.7, 0.6, 0.4)))
    points = line.splines.new("POLY").points
    points.add(len(over) + 1)
    for point, place in zip(points, [(-reach, 0, 0.5), *over, (reach, 0, 2.15)], strict=True):
        point.co = (*place, 1)
    curve = bpy.data.objects.new(line.name, line)
    bpy.context.scene.collection.objects.link(curve)
    rope = api.make_rope(bpy.context.scene, curve, tie_to=[crate, weight])

    light_and_film(eye=(3, -9.5, 3), target=(0, 0, 1.8))
    finish(100, rope)
