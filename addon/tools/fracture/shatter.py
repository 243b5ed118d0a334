"""Fracture objects, and burst them on a frame."""

import math
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...authoring.force_fields import add_blast
from ...authoring.glue import has_set_strength, is_glued
from ...blender import actions
from ...blender.evaluation import on_first_frame, scene_context, scene_of
from ...blender.meshes import box_corners
from ...blender.scene_settings import baked_frames, metres_per_unit
from ...properties.access import tumble_of
from ...properties.force_fields import is_blast
from .fracture import DEFAULT_PIECES, can_fracture, fracture, original_of

_SPEED = 3.0
"""In m/s, for an object 1 m long. A larger one takes longer to fall."""
_REACH = 0.75
"""In its lengths."""


def shatter(
    objects: Iterable[Object], pieces: int = DEFAULT_PIECES, seed: int = 0, frame: int | None = None
) -> list[Object]:
    """`fracture` the objects, and on `frame`, by default this one, let their glue go and set off
    a blast in each. Pieces are not cut again, but get the new frame. Returns all the pieces."""
    chosen = list(objects)
    cut = list(filter(original_of, chosen))
    if (whole := [obj for obj in chosen if can_fracture(obj) and obj not in cut]) or not cut:
        cut += fracture(whole, pieces, seed)
    originals: list[Any] = list(dict.fromkeys(map(original_of, cut)))
    scene = scene_of(originals[0])
    frame = scene.frame_current if frame is None else frame
    made = [obj for obj in scene.objects if tumble_of(obj).fracture.source in originals]
    found = [obj for obj in made if not is_blast(obj)]
    bpy.data.batch_remove(list(filter(is_blast, made)))
    with scene_context(scene, originals), on_first_frame(scene):
        boxes = list(map(box_corners, originals))
    for original, corners in zip(originals, boxes, strict=True):
        size = float(np.linalg.norm(np.ptp(corners, axis=0)))
        settings = tumble_of(add_blast(scene, corners.mean(axis=0), frame))
        settings.fracture.source = original  # So that Unfracture takes it away too.
        settings.blast.radius = _REACH * size
        settings.blast.speed = _SPEED * math.sqrt(size / metres_per_unit(scene))
    for piece in filter(is_glued, found):
        _release_glue(piece, frame)
    return found


def _release_glue(piece: Object, frame: int) -> None:
    """A blast alone would leave something small or strong whole."""
    glue, name = tumble_of(piece).glue, "strength" if has_set_strength(piece) else "factor"
    path, level = f"tumble.glue.{name}", getattr(glue, name)
    actions.make_single_user(piece)
    if curve := actions.active_curves(piece).get((path, 0)):
        level = curve.evaluate(baked_frames(scene_of(piece)).start - 1)
        curve.keyframe_points.clear()
    for value, time in ((0.0, frame), (level, frame - 1)):
        setattr(glue, name, value)
        piece.keyframe_insert(path, frame=time, group=actions.SETTINGS_GROUP)
