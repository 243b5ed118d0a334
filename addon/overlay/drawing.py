"""Put the picture on the screen."""

import time
from typing import Any

import bpy
import gpu as _gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...solver.algebra.arrays import Floats
from .album import album_of
from .picture import Picture, picture

gpu: Any = _gpu  # Its stubs say that every function returns nothing.

_WORK = 0.08
"""The seconds that one redraw may spend on sketching."""
_RETURN = 0.1
_IDLE = 1.0
"""A script's edits are not announced, so look for them if a redraw comes after so long."""
_SOLIDS = ("static", "asleep", "awake", "triggers")
"""Surfaces hide these. All else is drawn in front."""
_ORDER = (*_SOLIDS, "glue", "limits", "joints", "centers", "contacts", "velocities")
_HALO = 2.0
"""In pixels."""
_NEARER = 0.002
"""Of its distance: how far a line is lifted off the surface that it lies on."""

_last_redraw = [0.0]


def is_shown(context: Any) -> bool:
    return context.scene.tumble.overlay.enabled and context.space_data.overlay.show_overlays


def draw() -> None:
    context: Any = bpy.context
    if not is_shown(context):
        return
    album = brought_up_to_date(context)
    if album.layout.bundles:
        _paint(
            context, picture(context.scene, album.layout, context.space_data), album.layout.memory
        )


def brought_up_to_date(context: Any) -> Any:
    album, now = album_of(context.scene), time.perf_counter()
    playing = context.screen.is_animation_playing
    album.stale |= now > _last_redraw[0] + _IDLE and not playing
    # The view layer's own graph is taken as it is: asking the context for it would evaluate it.
    done = album.refresh(context.scene, context.view_layer.depsgraph, _WORK, playing=playing)
    _last_redraw[0] = time.perf_counter()
    if not done and not playing and not bpy.app.timers.is_registered(redraw):
        bpy.app.timers.register(redraw, first_interval=_RETURN)
    return album


def redraw() -> None:
    manager: Any = bpy.context.window_manager
    for window in manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def _batch(shader: Any, lines: Floats, memory: dict[Any, Any], name: object) -> Any:
    """Sent to the graphics card again only if the lines have changed."""
    before, batch = memory.get(name, (None, None))
    if before is not lines and not np.array_equal(before, lines):
        batch = batch_for_shader(shader, "LINES", {"pos": lines.reshape(-1, 3)})
    memory[name] = lines, batch
    return batch


def _paint(context: Any, shown: Picture, memory: dict[Any, Any]) -> None:
    settings, view = context.scene.tumble.overlay, context.region_data
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    batches = []
    if len(shown.halos) and context.mode == "OBJECT":
        batches.append(("selected", _batch(shader, shown.halos, memory, "halos"), Matrix()))
    batches += [
        (color, _batch(shader, bundle.lines, memory, bundle), Matrix(pose.tolist()))
        for color, bundle, pose in shown.large
    ]
    batches += [
        (color, _batch(shader, shown.lines[color], memory, color), Matrix.Identity(4))
        for color in _ORDER
        if color in shown.lines
    ]
    blend, test = gpu.state.blend_get(), gpu.state.depth_test_get()
    writes_depth = gpu.state.depth_mask_get()
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_mask_set(False)  # Or the faint pass would open the way for the strong one.
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    with gpu.matrix.push_pop_projection():
        gpu.matrix.load_projection_matrix(_lifted(view))
        for color, batch, pose in batches:
            *rgb, alpha = getattr(settings, f"color_{color}")
            passes: Any = {"NONE": 1.0}
            if color in _SOLIDS:
                passes = {"GREATER": settings.hidden_opacity, "LESS_EQUAL": 1.0}
            width = settings.line_width
            if color == "selected":
                passes, width = {"LESS_EQUAL": 1.0}, width + _HALO
            shader.uniform_float("lineWidth", width * context.preferences.system.pixel_size)
            with gpu.matrix.push_pop():
                gpu.matrix.multiply_matrix(pose)
                for depth, share in passes.items():
                    if alpha * share:
                        gpu.state.depth_test_set(depth)
                        shader.uniform_float("color", (*rgb, alpha * share))
                        batch.draw(shader)
    gpu.state.depth_mask_set(writes_depth)
    gpu.state.blend_set(blend)
    gpu.state.depth_test_set(test)


def _lifted(view: Any) -> Matrix:
    """The projection, with depths a little nearer."""
    projection = gpu.matrix.get_projection_matrix()
    if view.is_perspective:
        projection[2][3] *= 1 + _NEARER
    else:
        projection[2][3] += projection[2][2] * _NEARER * view.view_distance
    return projection
