"""A statue that shatters."""

import bpy
from scenery import ball, block, dress, finish, floor, light_and_film, material

from tumble.addon import api


def shattered_statue() -> None:
    floor()
    plinth = block("Plinth", (0, 0, 0.4), (0.7, 0.7, 0.8), material("Granite", (0.06, 0.06, 0.07)))

    bpy.ops.mesh.primitive_cone_add(
        radius1=0.28, radius2=0.11, depth=0.45, location=(0, 0.07, 1.025)
    )
    neck = bpy.context.object
    bpy.ops.mesh.primitive_monkey_add(size=0.9, location=(0, 0, 1.4))
    bpy.context.object.modifiers.new("Smooth", "SUBSURF").levels = 1
    bpy.ops.object.convert()
    neck.select_set(True)
    bpy.ops.object.join()
    bpy.ops.object.shade_smooth_by_angle(angle=1.0)
    statue = dress("Statue", material("Glaze", (0.75, 0.72, 0.66)), "ACTIVE")
    api.set_material([statue], "CERAMIC")
    material("Glaze Inside", (0.55, 0.2, 0.09))
    api.glue([plinth, *api.fracture([statue], 80, focus=(-0.25, -0.2, 1.5))])

    shot = ball("Ball", (-12, -4.1, 1.5), 0.14, material("Iron", (0.03, 0.03, 0.03)))
    api.set_material([shot], "STEEL")
    shot.tumble.body.velocity = (16, 5.33, 3.55)
    light_and_film(eye=(0.2, -5.2, 1.9), target=(0.6, 0, 0.9))
    finish(72, shot)
