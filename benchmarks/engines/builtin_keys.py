"""The built-in's Bake to Keyframes, which simulates as it goes."""

from typing import Any

import bpy
import numpy as np

from tumble.addon.blender.actions import played_fcurves
from tumble.solver import Shot
from tumble.solver.algebra.arrays import Floats

from ..meter import Meter
from . import Poses
from .builtin import staged
from .objects import Objects


def play(shot: Shot, meter: Meter) -> Poses:
    objects = staged(shot)
    context: Any = bpy.context
    for obj, body in zip(objects.bodies, shot.bodies, strict=True):
        if body.body:
            obj.select_set(True)
            context.view_layer.objects.active = obj
    # The operator inserts its keys through another, which asks for an editor.
    window = context.window_manager.windows[0]
    viewports = [area for area in window.screen.areas if area.type == "VIEW_3D"]
    with context.temp_override(window=window, area=viewports[0]), meter.running():
        bpy.ops.rigidbody.bake_to_keyframes(frame_start=1, frame_end=shot.frame_count)
    return lambda: np.array([_keyed_poses(objects, frame) for frame in objects.frames])


def _keyed_poses(objects: Objects, frame: int) -> Floats:
    """The bake leaves joints without their bodies, and Blender can crash if it plays the scene."""
    for obj in objects.bodies:
        for curve in played_fcurves(obj.animation_data) if obj.animation_data else ():
            getattr(obj, curve.data_path)[curve.array_index] = curve.evaluate(frame)
    return objects.poses("matrix_basis")
