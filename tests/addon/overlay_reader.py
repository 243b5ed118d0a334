"""Look at the overlay and pull its handles, without a screen."""

import bpy
import numpy as np

from tumble.addon.overlay.draw_cache import draw_cache_of
from tumble.addon.overlay.drawing import visible_lines
from tumble.addon.overlay.gizmos import handles_of
from tumble.addon.overlay.handles import HandleEdit, Ray
from tumble.addon.overlay.paths import path_drawings


def refreshed_cache():
    found = draw_cache_of(bpy.context.scene)
    assert found.refresh(bpy.context.scene, bpy.context.evaluated_depsgraph_get())
    return found


def lines(cache=None):
    """(segments, 2, 3) by colour, faint or not."""
    shown = visible_lines(bpy.context.scene, (cache or refreshed_cache()).buffers)
    both = (shown.faint, shown.lines)
    colors = shown.faint | shown.lines
    return {
        color: np.concatenate([each[color] for each in both if color in each]) for color in colors
    }


def paths():
    refreshed_cache()
    return list(path_drawings(bpy.context.scene, bpy.context.evaluated_depsgraph_get()))


def path_labels():
    return [label for drawing in paths() for label in drawing.labels]


def span(segments):
    return np.array([segments.min((0, 1)), segments.max((0, 1))])


def gap(segments, point):
    """From a point to the nearest end of a segment."""
    return np.linalg.norm(segments - point, axis=-1).min()


def handles(obj, label=""):
    found = handles_of(bpy.context.scene, refreshed_cache(), obj)
    return [handle for _, handle in found if handle.label.startswith(label)]


def pull(obj, handle, to, view=(0.36, 0.8, -0.48), axis=None):
    """Drag with the mouse over a point, and return the edit."""
    edit, view = HandleEdit(obj, handle), np.array(view, float)
    edit.set(handle.follow(Ray(np.array(to) - 20 * view, view), handle.value, axis))
    return edit
