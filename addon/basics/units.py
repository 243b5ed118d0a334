"""The scene's units, against the solver's metres and seconds."""

from typing import Any

from bpy.types import Scene


def metres_per_unit(scene: Scene) -> float:
    units = scene.unit_settings
    # Blender keeps the scale, but does not use it, while there is no unit system.
    return 1.0 if units.system == "NONE" else units.scale_length


def baked_frames(scene: Scene) -> range:
    """Blender's own range cannot start before frame 0, so a scene may have one for the bake."""
    own: Any = scene.tumble  # type: ignore[attr-defined]
    source: Any = own if own.use_frame_range else scene
    return range(source.frame_start, max(source.frame_start, source.frame_end) + 1)


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base
