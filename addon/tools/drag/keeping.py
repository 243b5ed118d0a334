"""Give objects and rigs the pose that a recording of one frame has."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ....solver import Recording
from ...bake.local_transforms import LocalTransforms
from ...blender.evaluation import keeping_unkeyed, view_layer_of
from ...blender.hierarchy import lineage
from ...blender.rotation_modes import rotation_property
from ...capture.nodes import Node
from ...capture.shot_builder import ShotBuilder
from ..riders.posing import set_controls, solve_controls
from ..settle.placement import delta_warnings, place_all
from .still import keys_poses


def with_children(builder: ShotBuilder, moved: set[Object]) -> list[Object]:
    """A simulated child of what has moved must be put back where it was."""
    objects = dict.fromkeys(node.obj for node in builder.simulated)
    return [obj for obj in objects if not moved.isdisjoint(lineage(obj))]


def keep_pose(
    scene: Scene, builder: ShotBuilder, recording: Recording, moved: set[Object]
) -> list[str]:
    """Returns warnings."""
    transforms, layer = LocalTransforms(scene, builder, recording, {}), view_layer_of(scene)
    objects, warnings = with_children(builder, moved), []
    with keeping_unkeyed():
        poses = {
            obj: solve_controls(
                scene, builder.samples, transforms.ragdolls[obj], transforms.bones(obj)
            )
            for obj in objects
            if obj in transforms.ragdolls
        }
    for armature, (values, is_exact) in poses.items():
        changed = set_controls(armature, values)
        for bone in changed if keys_poses(scene) else ():
            _key(bone, scene.frame_current)
        if not is_exact:
            warnings.append(
                f'Constraints keep "{armature.name}" from taking all of the pose. Finish it by hand'
            )
    wanted = {obj: np.array(transforms.world(Node(obj))[0]) for obj in objects if obj not in poses}
    return warnings + delta_warnings(place_all(layer, wanted))


def _key(bone: Any, frame: int) -> None:
    for path in ("location", rotation_property(bone.rotation_mode)):
        bone.keyframe_insert(path, frame=frame, group=bone.name)
