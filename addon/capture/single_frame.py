"""Capture objects as they stand at one moment, without playing or changing the scene."""

from collections.abc import Mapping

import numpy as np
from bpy.types import Scene

from ...solver import Shot
from ...solver.algebra.arrays import Floats
from ..blender.errors import SceneError
from ..blender.scene_settings import plane_of
from .nodes import Node
from .samples import Samples
from .shot_builder import ShotBuilder


def single_frame_builder(
    scene: Scene, frame: int, world: Mapping[Node, Floats], simulated: list[Node]
) -> ShotBuilder:
    """An empty shot, to which the nodes can be added at these (4, 4) world matrices."""
    poses = np.array(list(world.values())).reshape(-1, 4, 4)
    for node, is_finite in zip(world, np.isfinite(poses).all(axis=(1, 2)), strict=True):
        if not is_finite:
            raise SceneError(f"The transform of {node.label} is not a number. Reset it", node.obj)
    samples = Samples.at_rest(scene, range(frame, frame + 1), list(world), poses)
    plane = plane_of(scene)
    return ShotBuilder(Shot(frame_count=1, plane=plane.name if plane else None), samples, simulated)
