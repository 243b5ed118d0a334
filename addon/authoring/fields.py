"""Add a blast, and take over the built-in simulation's field weights."""

import bpy
from bpy.types import Object, Scene

from ...solver.algebra.arrays import Vector
from ..basics.units import frame_rate, metres_per_unit
from ..properties.access import tumble_of
from ..properties.fields import FIELD_KINDS


def match_builtin_fields(scene: Scene) -> None:
    """Have force fields move Tumble's bodies as they move the built-in's at this frame rate."""
    settings, world = tumble_of(scene).fields, scene.rigidbody_world
    settings.use_builtin_rate, settings.builtin_rate = True, frame_rate(scene)
    settings.scale, settings.ignore_mass = 1.0, False
    if world is not None:
        settings.collection = world.effector_weights.collection
        for name in ("all", *FIELD_KINDS):
            setattr(settings, name, getattr(world.effector_weights, name))
