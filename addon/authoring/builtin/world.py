"""The built-in world's settings, and what the conversion of every object needs of them."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...blender.scene_settings import frame_rate, metres_per_unit
from ...properties.access import is_linked, tumble_of
from ...properties.force_fields import FIELD_KINDS
from ..force_fields import match_builtin_fields
from .animation import BuiltinSettings, Setting, SettingCopier
from .colliders import is_scenery
from .notes import Notes

_USUAL_SUBSTEPS = 10


class BuiltinWorld:
    def __init__(
        self, scene: Scene, copier: SettingCopier, notes: Notes, idle: set[Object]
    ) -> None:
        self.scene, self.copier, self.notes, self.idle = scene, copier, notes, idle
        self.objects = set(scene.objects)
        self.metres = metres_per_unit(scene)
        self.linked_scenery = {
            obj for obj in self.objects if is_linked(obj) and obj.rigid_body and is_scenery(obj)
        }
        """Linked scenery, for which a joint takes the world."""
        self.substep = 1 / frame_rate(scene) / _USUAL_SUBSTEPS
        """In simulated seconds."""
        self.gravity_scale = np.ones(1)
        self.waiting = np.zeros(1, bool)
        """By frame: whether the built-in had yet to start."""
        old: Any = scene.rigidbody_world
        if old is not None:
            weights = BuiltinSettings(copier, scene, "rigidbody_world.effector_weights")
            pace = BuiltinSettings(copier, scene, "rigidbody_world")["time_scale"].max() or 1.0
            self.substep = pace / frame_rate(scene) / old.substeps_per_frame
            self.gravity_scale = weights["gravity"] * weights["all"]
            self.waiting = np.array(copier.frames) < old.point_cache.frame_start

    def convert(self) -> None:
        scene = self.scene
        tumble_of(scene).gravity_units = "SCENE"
        old: Any = scene.rigidbody_world
        if old is None:
            return
        settings = BuiltinSettings(self.copier, scene, "rigidbody_world")
        if (settings["time_scale"] != 1).any():
            settings.copy("time_scale", Setting(scene, "tumble.time_scale"))
        match_builtin_fields(scene)
        for name in ("all", *FIELD_KINDS):
            settings.copy(f"effector_weights.{name}", Setting(scene, f"tumble.fields.{name}"))
        cache = old.point_cache
        remarks = {
            "the baked cache is dropped. Bake to see the motion again": cache.is_baked,
            f"the simulation began on frame {cache.frame_start}, and now begins with the scene "
            f"on {scene.frame_start}": cache.frame_start < scene.frame_start,
            f"the simulation ended on frame {cache.frame_end}, and now runs to the scene's "
            "end": cache.frame_end < scene.frame_end,
        }
        for remark in filter(remarks.get, remarks):
            self.notes.add(scene, remark)
