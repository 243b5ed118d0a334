"""The scene's units, against the solver's metres and seconds."""

from bpy.types import Scene


def metres_per_unit(scene: Scene) -> float:
    units = scene.unit_settings
    # Blender keeps the scale, but does not use it, while there is no unit system.
    return 1.0 if units.system == "NONE" else units.scale_length


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base
