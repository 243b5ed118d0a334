"""A scene's units, frame range, 2D plane and gravity."""

from typing import Any

import numpy as np
from bpy.types import Scene

from ...solver import PLANES
from ...solver.algebra.arrays import Floats
from ...solver.algebra.planes import Plane


def metres_per_unit(scene: Scene) -> float:
    units = scene.unit_settings
    # Blender keeps the scale, but does not use it, while there is no unit system.
    return 1.0 if units.system == "NONE" else units.scale_length


def range_of(scene: Scene) -> Any:
    """Blender's own range cannot start before frame 0, so a scene may have one for the bake."""
    own: Any = scene.tumble  # type: ignore[attr-defined]
    return own if own.use_frame_range else scene


def baked_frames(scene: Scene) -> range:
    source = range_of(scene)
    return range(source.frame_start, max(source.frame_start, source.frame_end) + 1)


def scene_frames(scene: Scene) -> range:
    return range(scene.frame_start, scene.frame_end + 1)


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def plane_of(scene: Any) -> Plane | None:
    """None for a 3D scene."""
    world = scene.tumble
    return PLANES.get(world.plane) if world.dimensions == "2D" else None


def effective_gravity(scene: Any, gravity: Floats) -> Floats:
    """What of (..., 3) acts on the scene's bodies."""
    acting = np.array(gravity, float)
    if (plane := plane_of(scene)) is None:
        return acting
    if plane.name == "XY" and not scene.tumble.top_down:
        # Blender's own gravity lies along the depth here, and would move nothing.
        acting[..., 1] = np.where(acting[..., :2].any(axis=-1), acting[..., 1], acting[..., 2])
    acting[..., plane.depth] = 0.0
    return acting
