"""The view layer and frame through which a scene is seen."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Scene, ViewLayer

from .units import baked_frames


def view_layer_of(scene: Scene) -> ViewLayer:
    current = bpy.context.view_layer
    return current if current and bpy.context.scene == scene else scene.view_layers[0]


def refresh(scene: Scene) -> None:
    """Play the current frame again, so that everything shows its present animation."""
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


@contextmanager
def on_first_frame(scene: Scene) -> Iterator[None]:
    """Changing the frame drops whatever is not keyed yet, so it is changed only if need be."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    first = baked_frames(scene).start
    if (frame, subframe) == (first, 0):
        view_layer_of(scene).update()
        yield
        return
    scene.frame_set(first)
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
