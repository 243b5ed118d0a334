"""The sample that shows aiming."""

import math
import random
from typing import Any

import bmesh
import bpy
from mathutils import Matrix, Vector
from scenery import block, finish, floor, light_and_film, material, repeat

from tumble.addon import api

SIZE = 0.2
_DIAGONAL, _OTHER, _SIDES = [(1, 1), (-1, -1)], [(1, -1), (-1, 1)], [(1, 0), (-1, 0)]
PIPS = {
    (0, 0, -1): [(0, 0)],
    (1, 0, 0): _DIAGONAL,
    (0, 1, 0): [*_DIAGONAL, (0, 0)],
    (0, -1, 0): [*_DIAGONAL, *_OTHER],
    (-1, 0, 0): [*_DIAGONAL, *_OTHER, (0, 0)],
    (0, 0, 1): [*_DIAGONAL, *_OTHER, *_SIDES],
}
"""By the direction of their face. Six is up."""


def die() -> Any:
    obj = block("Die", (0, 0, 0), (SIZE,) * 3, material("Die", (0.7, 0.04, 0.04)), "ACTIVE")
    obj.data.materials.append(material("Pip", (0.9, 0.9, 0.85)))
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    bmesh.ops.bevel(mesh, geom=mesh.edges[:], offset=0.06 * SIZE, segments=2, affect="EDGES")
    for side, places in PIPS.items():
        turn = Vector(side).to_track_quat("Z", "Y").to_matrix().to_4x4()
        for x, y in places:
            place = turn @ Matrix.Translation(Vector((0.25 * x, 0.25 * y, 0.501)) * SIZE)
            made = bmesh.ops.create_circle(
                mesh, cap_ends=True, segments=16, radius=0.085 * SIZE, matrix=place
            )
            made["verts"][0].link_faces[0].material_index = 1
    mesh.to_mesh(obj.data)
    obj.tumble.collider.shape, obj.tumble.collider.restitution = "BOX", 0.3
    return obj


def dice() -> None:
    floor()
    block("Table", (1.2, 0, 0.05), (4.4, 3.6, 0.1), material("Felt", (0.02, 0.2, 0.08)))
    first, luck, thrown = die(), random.Random(6), []
    for number in range(-2, 3):
        thrown.append(obj := repeat(first, (-0.6, 0.36 * number, 1)))
        target = api.add_aim_target(obj, (1.7 - 0.06 * number**2, 0.55 * number, 0.1))
        target.display_type, target.show_name = "BOUNDS", False
        obj.rotation_euler = [luck.uniform(0, math.tau) for _ in range(3)]
        obj.tumble.body.velocity = 2.6, 0.25 * number, 0.5
        obj.tumble.body.angular_velocity = [luck.gauss(mean, 4) for mean in (0, 9, 0)]
        aim = obj.tumble.aim
        aim.use_rotation, aim.use_tolerance, aim.tolerance = True, True, 0.05
    bpy.data.objects.remove(first)
    light_and_film(eye=(6.2, -1.6, 4.2), target=(1.0, 0, 0.2))
    finish(72, thrown[0])
    for obj in thrown:
        obj.select_set(True)
    if not api.aim(bpy.context.scene, seconds=600).hit:
        raise RuntimeError("The dice miss")
