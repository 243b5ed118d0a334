"""The samples' vehicles. Each is modelled at the origin, facing -Y, as an artist might."""

import math
from typing import Any

import bmesh
import bpy
from mathutils import Matrix
from scenery import Triple, block, dress, material, repeat

from tumble.addon import api

Outline = list[tuple[float, float]]


def slab(name: str, outline: Outline, width: float, surface: Any, kind: str = "NONE") -> Any:
    """A side view, as (y, z) corners, given a width."""
    shape = bmesh.new()
    left, right = (
        [shape.verts.new((x, y, z)) for y, z in outline] for x in (width / 2, -width / 2)
    )
    shape.faces.new(left)
    shape.faces.new(right)
    for corner in range(len(outline)):
        shape.faces.new((left[corner - 1], left[corner], right[corner], right[corner - 1]))
    bmesh.ops.recalc_face_normals(shape, faces=shape.faces)
    bpy.ops.object.add(type="MESH")
    shape.to_mesh(bpy.context.object.data)
    return dress(name, surface, kind)


def wheels(radius: float, width: float, track: float, wheelbase: float) -> list[Any]:
    """With spokes, so that their turning shows."""
    across = Matrix.Rotation(math.pi / 2, 4, "Y")
    bpy.ops.mesh.primitive_cylinder_add(vertices=32, radius=radius, depth=width)
    tyre = dress("Wheel", material("Rubber", (0.02, 0.02, 0.02)), "NONE")
    tyre.data.transform(across)
    tyre.data.materials.append(material("Alloy", (0.75, 0.76, 0.8)))
    shape = bmesh.new()
    shape.from_mesh(tyre.data)
    for spoke in range(5):
        place = Matrix.Rotation(spoke * math.tau / 5, 4, "X") @ Matrix.Translation(
            (0, 0, 0.35 * radius)
        )
        size = Matrix.Diagonal((width + 0.02 + spoke / 1000, 0.2 * radius, 0.7 * radius, 1))
        for vertex in bmesh.ops.create_cube(shape, size=1, matrix=place @ size)["verts"]:
            for face in vertex.link_faces:
                face.material_index = 1
    shape.to_mesh(tyre.data)
    result = []
    for end, y in (("Front", -wheelbase / 2), ("Rear", wheelbase / 2)):
        for side, x in (("L", track / 2), ("R", -track / 2)):
            result.append(repeat(tyre, (x, y, radius)))
            result[-1].name = f"Wheel {end}.{side}"
    bpy.data.objects.remove(tyre)
    return result


def arch(y: float) -> Outline:
    """Over a wheel, from its back to its front."""
    angles = [step * math.pi / 6 for step in range(7)]
    return [(y + 0.43 * math.cos(angle), 0.26 + 0.48 * math.sin(angle)) for angle in angles]


def coupe(colour: Triple, preset: str) -> Any:
    paint, glass = material("Paint", colour), material("Glass", (0.02, 0.04, 0.07))
    top = [(-2.1, 0.28), (-2.15, 0.62), (-1.6, 0.8), (-0.7, 0.88), (2.0, 0.9), (2.08, 0.32)]
    body = slab("Car", [*top, *arch(1.3), *arch(-1.3)], 1.7, paint)
    parts = [
        slab("Cabin", [(-0.75, 0.87), (-0.1, 1.3), (0.9, 1.3), (1.65, 0.89)], 1.46, glass),
        block("Roof", (0, 0.4, 1.31), (1.48, 1.06, 0.04), paint, "NONE"),
        block(
            "Lamps", (0, -2.13, 0.54), (1.5, 0.06, 0.09), material("Lamp", (1, 0.95, 0.8)), "NONE"
        ),
    ]
    api.make_vehicle(body, parts + wheels(0.33, 0.24, 1.56, 2.6), preset=preset, mass=1200)
    return body


def kart(colour: Triple) -> Any:
    """Open, with nothing to hold its driver in. The seat is 0.62 high."""
    paint, dark = material("Paint", colour), material("Seat", (0.05, 0.05, 0.06))
    deck = [(-1.45, 0.3), (-1.5, 0.42), (1.2, 0.42), (1.2, 0.3)]
    body = slab("Kart", deck, 1.0, paint)
    parts = [
        slab("Nose", [(-1.5, 0.42), (-1.2, 0.52), (-0.6, 0.42)], 0.9, paint),
        slab("Seat", [(0.0, 0.42), (0.0, 0.62), (0.5, 0.62), (0.5, 0.42)], 0.6, dark),
        slab("Seat Back", [(0.5, 0.42), (0.5, 0.7), (0.62, 1.2), (0.7, 0.42)], 0.6, dark),
        block("Engine", (0, 0.95, 0.57), (0.6, 0.4, 0.3), material("Iron", (0.3,) * 3), "NONE"),
    ]
    api.make_vehicle(body, parts + wheels(0.3, 0.26, 1.32, 1.9), preset="BUGGY", mass=350)
    return body
