"""From objects and their targets to the solver's aims."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ....solver import Aim
from ....solver.algebra.conversion import array_of, vec
from ....solver.controllers.gravity import upward
from ...authoring.aim_targets import check_aimable, main_bone, target_of
from ...bake.artist_state.authored import authored_state
from ...bake.artist_state.retimed import check_not_retimed
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.hierarchy import lineage
from ...capture.evaluation import evaluate_scene
from ...capture.locks import check_unlocked
from ...capture.nodes import Node
from ...capture.shot_builder import ShotBuilder
from ...properties.access import is_ragdoll, tumble_of


def check_aims(scene: Scene, objects: Sequence[Object]) -> None:
    if not objects:
        raise SceneError("Nothing has a target to aim at. Use Add Target")
    check_unlocked(scene, objects)
    check_not_retimed(scene, "aimed")
    for obj in objects:
        check_aimable(obj)
        if scene not in obj.users_scene:
            raise SceneError(f'"{obj.name}" is not in the scene "{scene.name}"', obj)
        if (target := target_of(obj)) is None:
            raise SceneError(f'"{obj.name}" has no target. Use Add Target', obj)
        if obj in lineage(target):
            raise SceneError(f'The target of "{obj.name}" moves with it. Clear its parent', obj)


def read_aims(scene: Scene, builder: ShotBuilder, objects: Sequence[Object]) -> list[Aim]:
    """Each target is taken where its own animation leaves it."""
    targets = [tumble_of(obj).aim.target for obj in objects]
    with authored_state(scene), evaluate_scene(scene, targets):
        scene.frame_set(builder.samples.frames[-1])
        poses = np.array([target.matrix_world for target in targets], float)
    return [_aim_of(builder, obj, pose) for obj, pose in zip(objects, poses, strict=True)]


def _aim_of(builder: ShotBuilder, obj: Object, pose: Any) -> Aim:
    settings, metres, up = tumble_of(obj).aim, builder.samples.metres, None
    node = Node(obj, main_bone(obj).name) if is_ragdoll(obj) else Node(obj)
    if not builder.is_simulated(node):
        reason = "is locked, or not selected" if obj in builder.alone else "is many pieces"
        raise SceneError(f'"{obj.name}" {reason}, so it cannot be aimed', obj)
    if settings.use_rotation:
        turn = pose @ np.array(node.owner.bone.matrix_local) if node.bone else pose
        up = array_of(upward(vec(builder.shot.settings.gravity))) @ matrices.rotation_of(turn)
    tolerance = settings.tolerance * metres if settings.use_tolerance else None
    return Aim(builder.indices[node], pose[:3, 3] * metres, up=up, tolerance=tolerance)
