"""Add a blast, and take over the built-in simulation's field weights."""

import bpy
from bpy.types import Object, Scene

from ...solver.algebra import checks
from ...solver.algebra.arrays import Vector
from ..blender.actions import SETTINGS_GROUP
from ..blender.errors import scene_errors
from ..blender.scene_settings import frame_rate, metres_per_unit
from ..properties.access import tumble_of
from ..properties.force_fields import FIELD_KINDS
from .linking import link


def add_blast(scene: Scene, location: Vector | None = None, frame: int | None = None) -> Object:
    """An Empty whose blast fires on `frame`: by default at the 3D cursor, on the current frame."""
    with scene_errors():
        place = checks.vector(
            scene.cursor.location[:] if location is None else location, "The blast's location"
        )
    empty = bpy.data.objects.new("Blast", None)
    empty.location = place.tolist()
    empty.empty_display_type = "SPHERE"
    link(scene, empty)
    blast = tumble_of(empty).blast
    blast.enabled = True
    blast.speed /= metres_per_unit(scene)
    blast.radius /= metres_per_unit(scene)
    fire_on(empty, scene.frame_current if frame is None else frame)
    return empty


def fire_on(obj: Object, frame: int) -> None:
    """Add a frame on which a blast goes off."""
    tumble_of(obj).blast.fire = True
    obj.keyframe_insert("tumble.blast.fire", frame=frame, group=SETTINGS_GROUP)


def match_builtin_fields(scene: Scene) -> None:
    """Have force fields move Tumble's bodies as they move the built-in's at this frame rate."""
    settings, world = tumble_of(scene).fields, scene.rigidbody_world
    settings.use_builtin_rate, settings.builtin_rate = True, frame_rate(scene)
    settings.scale, settings.ignore_mass = 1.0, False
    if world is not None and world.effector_weights is not None:
        settings.collection = world.effector_weights.collection
        for name in ("all", *FIELD_KINDS):
            setattr(settings, name, getattr(world.effector_weights, name))
