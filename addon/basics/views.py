"""The view layer and frame through which a scene is seen."""

import bpy
from bpy.types import Scene, ViewLayer


def view_layer_of(scene: Scene) -> ViewLayer:
    current = bpy.context.view_layer
    return current if current and bpy.context.scene == scene else scene.view_layers[0]


def refresh(scene: Scene) -> None:
    """Play the current frame again, so that everything shows its present animation."""
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
