"""Capture the current frame as it is shown, and say what cannot be given a new pose there."""

import re
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...bake.artist_state.ownership import baked_objects
from ...blender.actions import all_played_fcurves
from ...blender.errors import ProblemLog, scene_errors
from ...blender.time_slicing import Steps
from ...capture.evaluation import evaluate_scene
from ...capture.pieces.reading import is_in_pieces
from ...capture.problems import check_settings
from ...capture.scene import capture_scene
from ...capture.shot_builder import ShotBuilder
from ...properties import access
from ..settle.placement import why_immovable

_POSE_PATH = re.compile(r'pose\.bones\[".*"\]\.(location|rotation_)')


def fixed_objects(scene: Scene) -> dict[Object, str]:
    """Each simulated object whose new pose would not last, with why and how to mend that."""
    baked, depsgraph = set(baked_objects(scene)), bpy.context.evaluated_depsgraph_get()
    sources = access.piece_objects_of(scene)
    baked.update(sources, sources.values())
    found = {}
    for obj in scene.objects:
        if obj in baked:
            found[obj] = "it is baked, and its keys would overrule the pose. Clear the bake"
        elif access.is_simulated(obj) and (reason := _why_fixed(scene, obj, depsgraph)):
            found[obj] = reason
    for chassis in filter(access.is_vehicle, list(found)):
        found |= dict.fromkeys(access.wheels_of(chassis), found[chassis])
    return found


def keys_poses(scene: Scene) -> bool:
    settings: Any = scene.tool_settings
    return settings.use_keyframe_insert_auto


def _why_fixed(scene: Scene, obj: Object, depsgraph: Any) -> str | None:
    if access.character_of(obj) is not None:
        return "it walks as a character. Set Character to None first"
    if access.is_ragdoll(obj):
        is_keyed = any(_POSE_PATH.match(curve.data_path) for curve in all_played_fcurves(obj))
        if is_keyed and not keys_poses(scene):
            return "its bones are animated. Turn on Auto Keying to key the pose on this frame"
        return why_immovable(obj) if access.is_linked(obj) else None
    body = access.tumble_of(obj).body
    if body.animated:
        return "it follows its animation on this frame. Go to one on which Animated is off"
    if not body.enabled:
        return "it is switched off on this frame"
    if is_in_pieces(scene, obj, depsgraph):
        return "its pieces have no places of their own. Set Pieces to Whole"
    return why_immovable(obj)


def capture_still(scene: Scene, fixed: frozenset[Object]) -> Steps[ShotBuilder]:
    """A shot of one frame, which does not simulate what is `fixed`."""
    problems, frames = ProblemLog(), range(scene.frame_current, scene.frame_current + 1)
    with problems.collecting(), scene_errors():
        check_settings(scene, problems)
        with evaluate_scene(scene, (), frames.start) as depsgraph:
            builder = yield from capture_scene(scene, depsgraph, problems, (), fixed, frames)
    problems.raise_errors()
    for ragdoll in builder.ragdolls.values():
        ragdoll.keys_only = True
    return builder
