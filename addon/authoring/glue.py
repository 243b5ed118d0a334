"""Glue objects together, and take the glue off."""

from collections.abc import Iterable
from itertools import count

import bpy
import numpy as np
from bpy.types import Object

from ...solver.algebra.checks import LARGEST
from ..blender.actions import animated_paths
from ..blender.errors import SceneError
from ..blender.evaluation import scene_context, scene_of
from ..blender.meshes import box_corners
from ..blender.scene_settings import plane_of
from ..properties.access import is_body, is_character, is_compound_child, is_linked, tumble_of
from .bodies import can_collide, piece_mode

_GROUND_WIDTHS = 3


def can_be_glued(obj: Object) -> bool:
    return can_collide(obj) and not (is_linked(obj) or is_compound_child(obj) or is_character(obj))


def is_glued(obj: Object) -> bool:
    return is_body(obj) and tumble_of(obj).glue.enabled


def has_keyed_strength(obj: Object) -> bool:
    return "tumble.glue.strength" in animated_paths(obj)


def has_set_strength(obj: Object) -> bool:
    """Otherwise its material gives its glue's strength."""
    return tumble_of(obj).glue.use_strength or has_keyed_strength(obj)


def glue(objects: Iterable[Object], strength: float | None = None) -> list[Object]:
    """Put the objects in one group, and return those that can be glued.

    With no `strength` in kPa, each keeps the one that it has, which at first is its material's.
    What is not a body yet becomes active, or passive if it is the ground under the rest. Groups
    that they were in are merged.
    """
    pieces = list(filter(can_be_glued, dict.fromkeys(objects)))
    if len(pieces) < 2 and all(piece_mode(obj) == "WHOLE" for obj in pieces):
        raise SceneError("Glue needs two or more objects that can be bodies, or one in pieces")
    if strength is not None and not 0 <= strength <= LARGEST:
        raise SceneError(
            f'The glue on "{pieces[0].name}" cannot bear {strength} kPa. Give 0 to {LARGEST:g}',
            pieces[0],
        )
    merged = {tumble_of(obj).glue.group for obj in pieces if is_glued(obj)}
    glued = [obj for obj in bpy.data.objects if is_glued(obj)]
    taken = {tumble_of(obj).glue.group for obj in glued}
    fresh = next(name for number in count(1) if (name := f"Glue {number}") not in taken)
    group = min(merged, default=fresh)
    for obj in glued:
        if tumble_of(obj).glue.group in merged and not is_linked(obj):
            tumble_of(obj).glue.group = group
    ground = _ground(pieces) if len(pieces) > 1 else None
    for obj in pieces:
        settings = tumble_of(obj)
        if not is_body(obj):
            settings.body.type = "PASSIVE" if obj == ground else "ACTIVE"
        settings.glue.enabled, settings.glue.group = True, group
        if strength is not None:
            settings.glue.strength = strength
    return pieces


def _ground(pieces: list[Object]) -> Object | None:
    """The lowest piece, if all the others stand over it and are far narrower."""
    scene = scene_of(pieces[0])
    with scene_context(scene, pieces):
        corners = np.array([box_corners(obj) for obj in pieces])
    plane = plane_of(scene)
    corners = corners[..., [plane.right, plane.up]] if plane else corners  # Up comes last.
    middles, halves = corners.mean(axis=1), np.ptp(corners, axis=1)[:, :-1] / 2
    lowest = int(middles[:, -1].argmin())
    others = np.arange(len(pieces)) != lowest
    over = (np.abs(middles - middles[lowest])[:, :-1] < halves[lowest]).all()
    narrow = _GROUND_WIDTHS * halves[others].max() < halves[lowest].min()
    return pieces[lowest] if over and narrow else None


def unglue(objects: Iterable[Object]) -> list[Object]:
    """They stay bodies. Returns those that were glued."""
    pieces = [obj for obj in objects if is_glued(obj) and not is_linked(obj)]
    for obj in pieces:
        tumble_of(obj).glue.enabled = False
    return pieces


def glued_with(obj: Object, others: Iterable[Object]) -> list[Object]:
    """Those of the others that are in its group."""
    group = tumble_of(obj).glue.group
    return [each for each in others if is_glued(each) and tumble_of(each).glue.group == group]
