"""Have a figure walk or run by one of its clips."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...solver.algebra.arrays import Floats
from ..authoring.characters import set_character_type
from ..authoring.object_meshes import object_mesh
from ..authoring.ragdolls.directing import fall_frames, go_limp
from ..authoring.ragdolls.parts import check_editable
from ..blender import actions, matrices
from ..blender.clips import (
    REPEATS,
    Clip,
    fitting_clips,
    is_setting,
    mark_repeat,
    motion_span,
    rest_bones,
)
from ..blender.errors import SceneError
from ..blender.evaluation import refresh_frame, scene_context, scene_of
from ..blender.fcurves import CurveCopy
from ..blender.modes import check_not_tweaking
from ..blender.scene_settings import frame_rate
from ..capture.characters.build import up_in
from ..capture.characters.dimensions import measure_character
from ..properties.access import armatures_of, character_objects, character_of, tumble_of

_SAMPLES = 32
_PLANTED, _TRAVELS = 0.02, 0.25
"""In the figure's heights: of a sole above the ground, and of a clip that leaves the spot."""


def walk_with_clip(armature: Object, action: Action) -> float:
    """Play a copy of a clip over and over, and return the figure's speed.

    If the clip stays on the spot, the figure becomes a character that moves at its feet's pace.
    """
    check_editable(armature)
    check_not_tweaking(armature)
    if tumble_of(armature).stash.is_set:
        raise SceneError(f'"{armature.name}" is baked. Clear the bake first', armature)
    slots = (clip.slot_handle for clip in fitting_clips(action, armature))
    clips = (Clip(action, slot, *motion_span(action, slot)) for slot in slots)
    if (clip := next((each for each in clips if each.end > each.start), None)) is None:
        raise SceneError(
            f'"{action.name}" does not move the bones of "{armature.name}". Choose another clip',
            armature,
        )
    falls = fall_frames(armature)
    _repeat(armature, clip)
    speed = _set_pace(armature, clip)
    if falls and not fall_frames(armature):  # A character is released, and other figures are keyed.
        go_limp(armature, round(min(falls)) - 1)
    return speed


def _set_pace(armature: Object, clip: Clip) -> float:
    scene, members = scene_of(armature), character_objects(armature)
    with scene_context(scene, members):
        points, up = _play(scene, members, clip), up_in(scene)
        size = measure_character(armature, up, bpy.context.evaluated_depsgraph_get())
    seconds, walker = (clip.end - clip.start) / frame_rate(scene), character_of(armature)
    travel = float(np.linalg.norm(np.cross((points[-1] - points[0]).mean(axis=0), up)))
    if travel > _TRAVELS * size.height:
        set_character_type(filter(None, [walker]), "NONE")
        return travel / seconds
    velocity = _stride(points, up, size.forward, size.height) * _SAMPLES / seconds
    settings = tumble_of(walker or set_character_type([armature])[0]).character
    speed = settings.speed = float(np.linalg.norm(velocity))
    if not (settings.path or settings.target):
        settings.velocity = velocity
        settings.face_travel = bool(velocity @ size.forward >= 0.9 * speed)
    return speed


def _repeat(armature: Any, clip: Clip) -> None:
    """In a new active action, which takes over the keys on Tumble's settings."""
    animation = armature.animation_data_create()
    old, played = animation.action, actions.played_fcurves(animation)
    own = [each for each in actions.slot_fcurves(*clip[:2]) if not is_setting(each.data_path)]
    action: Any = bpy.data.actions.new(f"{clip.action.name} Repeated")
    curves, handle = actions.ensure_slot(action, armature)
    for copy in (CurveCopy.of(each) for each in played if is_setting(each.data_path)):
        copy.write(curves)
    for curve in (CurveCopy.of(each).write(curves) for each in own):
        if not curve.modifiers and len(curve.keyframe_points) > 1:
            _cycle(curve, clip)
    rest_bones(armature, {curve.data_path for curve in played})
    actions.assign(animation, action, handle)
    if old is not None and not old.users:
        if REPEATS in old:
            bpy.data.actions.remove(old)
        else:
            old.use_fake_user = True
    mark_repeat(action, clip.action)


def _cycle(curve: Any, clip: Clip) -> None:
    """A location that gets somewhere goes on from there."""
    first, last = map(curve.evaluate, (clip.start, clip.end))
    for end, own, value in zip((clip.start, clip.end), curve.range(), (first, last), strict=True):
        if end != own:
            curve.keyframe_points.insert(end, value)
    span = np.ptp([key.co.y for key in curve.keyframe_points])
    cycles = curve.modifiers.new("CYCLES")
    if curve.data_path.endswith("location") and abs(last - first) > span / 2:
        cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"


def _play(scene: Scene, members: list[Any], clip: Clip) -> Floats:
    """(samples + 1, points, 3): its skin through one cycle, or with none its bones."""
    now, found = (scene.frame_current, scene.frame_subframe), []
    for time in np.linspace(clip.start, clip.end, _SAMPLES + 1).tolist():
        scene.frame_set(int(time // 1), subframe=time % 1)
        depsgraph, rig = bpy.context.evaluated_depsgraph_get(), members[0]
        skins = [object_mesh(obj, depsgraph) for obj in members if armatures_of(obj)]
        bones: Any = [rig.matrix_world @ bone.tail for bone in rig.pose.bones if bone.parent]
        found.append(np.concatenate([skin.points for skin in skins if skin] or [bones]))
    scene.frame_current, scene.frame_subframe = now
    refresh_frame(scene)
    return np.array([points[: min(map(len, found))] for points in found])


def _stride(points: Floats, up: Floats, forward: Floats, height: float) -> Floats:
    """How far it must go from one sample to the next for its planted feet to stay put."""
    levels, moves = points @ up, np.diff(points, axis=0)
    levels = np.maximum(levels[1:], levels[:-1])
    is_planted = levels < levels.min() + _PLANTED * height
    moves -= (moves @ up)[..., None] * up
    # A foot that swings just over the ground is higher than the one that stands.
    lowest = moves[np.arange(len(moves)), levels.argmin(axis=1)][is_planted.any(axis=1)]
    pace, back = np.median(np.linalg.norm(lowest, axis=1)), np.median(lowest, axis=0)
    way = matrices.unit(-back) if np.linalg.norm(back) > pace / 2 else forward
    return pace * (forward if way @ forward > 0.9 else way)
