"""Key a ragdoll's fall, and give its parts pins."""

import math
from itertools import pairwise
from numbers import Real
from typing import Any

import bpy
from bpy.types import Object
from mathutils import Matrix

from ...blender import actions
from ...blender.errors import SceneError
from ...blender.evaluation import scene_of
from ...blender.modes import check_not_tweaking
from ...blender.scene_settings import baked_frames
from ...properties.access import character_of, ragdoll_bones, tumble_of
from ...properties.bone_aliases import alias_path
from ..linking import link_beside
from .fitting.fit import fit_ragdoll
from .parts import check_editable, has_parts, named_bones

_FOLLOW = "tumble.ragdoll.follow"
_LAST_FRAME = 1_048_574
"""Blender's own."""


def go_limp(armature: Object, frame: int | None = None) -> list[str]:
    """Key it to follow its animation up to a frame, by default this one, and to fall from there.

    A rig with no parts is fitted first. Keys to get up stay, and so do the falls that it has got
    up from. A character is released on that frame instead. Returns any warnings.
    """
    check_editable(armature)
    check_not_tweaking(armature)
    scene = scene_of(armature)
    frame = scene.frame_current if frame is None else frame
    if problem := _limp_problem(armature, frame):
        raise SceneError(problem, armature)
    warnings = [] if has_parts(armature) else list(fit_ragdoll(armature).warnings)
    tumble_of(armature).ragdoll.enabled = True
    if (character := character_of(armature)) is not None:
        settings = tumble_of(character).character
        settings.use_release_frame, settings.release_frame = True, round(frame)
        return warnings
    actions.make_single_user(armature)
    for path, group in _follows(armature).items():
        _key_fall(armature, path, group, frame)
    return warnings + _hold_first_key(armature)


def fall_frames(armature: Object) -> set[float]:
    """The first frames on which it is limp."""
    if character := character_of(armature):
        settings = tumble_of(character).character
        return {settings.release_frame + 1} if settings.use_release_frame else set()
    keys = sorted(actions.key_values(armature, _FOLLOW))
    return {after[0] for before, after in pairwise(keys) if before[2] and not after[2]}


def _follows(armature: Object) -> dict[str, Any]:
    """By data path, the settings whose Follow may hold it up: the rig's, and its parts' own."""
    found, keyed = {_FOLLOW: tumble_of(armature).ragdoll}, actions.animated_paths(armature)
    for bone in ragdoll_bones(armature):
        path, settings = f"{bone.path_from_id()}.tumble.follow", tumble_of(bone)
        path = path if path in keyed and alias_path(path) not in keyed else alias_path(path)
        if settings.use_follow and (settings.follow or path in keyed):
            found[path] = settings
    return found


def _limp_problem(armature: Any, frame: Any) -> str | None:
    name, paths = armature.name, _follows(armature)
    if not (isinstance(frame, Real) and abs(float(frame)) < _LAST_FRAME):
        return f'"{name}" cannot go limp on frame {frame!r}. Give the number of a frame'
    if character_of(armature) is not None:
        return None
    if any(curve.data_path in paths for curve in actions.drivers_of(armature)):
        return f'The Follow of "{name}" has a driver. Remove it'
    curves = (_curve(armature, path) for path in paths)
    if any(curve and (curve.lock or curve.mute) for curve in curves):
        return f'The Follow keys of "{name}" are locked or muted. Turn them on in the Graph Editor'
    return None


def _curve(armature: Object, path: str) -> Any:
    return actions.active_curves(armature).get((path, 0))


def _key_fall(armature: Object, path: str, group: Any, frame: int) -> None:
    curve = _curve(armature, path)
    keys = [tuple(key.co) for key in curve.keyframe_points] if curve else []
    level = 1.0 if path == _FOLLOW else max((value for _, value in keys), default=group.follow)
    rises = [after[0] for before, after in pairwise(keys) if after[1] > before[1]]
    risen = max((time for time in rises if time < frame), default=-math.inf)
    fallen = next((time for time, value in keys if time >= frame + 1 and not value), math.inf)
    for group.follow, time in ((0.0, frame + 1), (level, frame)):
        armature.keyframe_insert(path, frame=time, group=actions.SETTINGS_GROUP)
    curve = _curve(armature, path)
    for place, key in reversed(list(enumerate(curve.keyframe_points))):
        if risen < key.co[0] < fallen and key.co[0] not in (frame, frame + 1):
            curve.keyframe_points.remove(curve.keyframe_points[place])
    group.follow = curve.evaluate(scene_of(armature).frame_current)


def _hold_first_key(armature: Any) -> list[str]:
    """Over the NLA, an action may be set to do nothing before its first key."""
    animation = armature.animation_data
    first = baked_frames(scene_of(armature)).start
    if animation.action_extrapolation == "HOLD" or animation.action.frame_range[0] <= first:
        return []
    if {curve.data_path for curve in actions.played_fcurves(animation)} <= {*_follows(armature)}:
        animation.action_extrapolation = "HOLD"
        return []
    warning = (
        f'The action of "{armature.name}" does not play before its first key, so the figure falls '
        "from the start. Set its Extrapolation to Hold in the NLA editor"
    )
    return [warning]


def add_pin(armature: Object, bone: str) -> Object:
    """Pin a part to a new Empty, which stands where the part now is. Returns the Empty."""
    check_editable(armature)
    part: Any = named_bones(armature, str(bone))[0]
    if not (settings := tumble_of(part)).body.enabled:
        raise SceneError(
            f'The bone "{bone}" of "{armature.name}" is not a ragdoll part. Make it one', armature
        )
    world = armature.matrix_world @ part.matrix
    place = armature.matrix_world @ part.head.lerp(part.tail, settings.pin_head_tail)
    axes = world.to_3x3().normalized()
    axes.col[0] = axes.col[1].cross(axes.col[2])  # As its body's, even if the rig is mirrored.
    empty = bpy.data.objects.new(f"{bone} Pin", None)
    empty.matrix_world = Matrix.LocRotScale(place, axes.to_quaternion(), None)
    empty.empty_display_type, empty.show_in_front = "SPHERE", True
    empty.empty_display_size = world.col[1].length * part.bone.length / 3
    link_beside(scene_of(armature), empty, armature)
    settings.pin_target, settings.pin = empty, settings.pin or 1.0
    return empty
