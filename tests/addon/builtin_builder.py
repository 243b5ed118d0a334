"""Build scenes for Blender's own rigid bodies, and play them before and after conversion."""

import bpy
import numpy as np

from scene_builder import add, configure, empty, play
from tumble.addon import api


def rigid(obj=None, kind="ACTIVE", at=(0, 0, 0), **settings):
    obj = obj or add(body="NONE", location=at)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.rigidbody.object_add(type=kind)
    configure(obj.rigid_body, **settings)
    return obj


def ground(**settings):
    slab = add(body="NONE", location=(0, 0, -0.5), scale=(80, 80, 1))
    return rigid(slab, "PASSIVE", collision_shape="BOX", **settings)


def constraint(kind, a, b, on=None, at=(0, 0, 0), turn=(0, 0, 0), **settings):
    obj = on or empty(location=at, rotation_euler=turn)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.rigidbody.constraint_add(type=kind)
    configure(obj.rigid_body_constraint, object1=a, object2=b, **settings)
    return obj


def limited(**ranges):
    """Constraint settings from such as `ang_z=(-1, 1)`."""
    settings = {}
    for axis, (lower, upper) in ranges.items():
        settings |= {
            f"use_limit_{axis}": True,
            f"limit_{axis}_lower": lower,
            f"limit_{axis}_upper": upper,
        }
    return settings


def before_and_after(*objects):
    """Two (frames, objects, 4, 4): as the built-in plays them, and once converted and baked."""
    before = play(*objects)
    assert bpy.ops.tumble.convert_builtin() == {"FINISHED"}
    api.bake(bpy.context.scene)
    return before, play(*objects)


def gaps(before, after):
    """By object, the most that any entry of its matrix differs."""
    return np.abs(before - after).max(axis=(0, 2, 3))
