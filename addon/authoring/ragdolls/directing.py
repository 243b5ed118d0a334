"""Key a ragdoll's fall, and give its parts pins."""

from typing import Any

import bpy
from bpy.types import Object
from mathutils import Matrix

from ...blender import actions
from ...blender.errors import SceneError
from ...blender.evaluation import scene_of
from ...properties.access import character_of, tumble_of
from ..linking import link_beside
from .fitting.fit import fit_ragdoll
from .parts import check_editable, has_parts, named_bones

_FOLLOW = "tumble.ragdoll.follow"


def go_limp(armature: Object, frame: int | None = None) -> list[str]:
    """Key it to follow its animation up to a frame, by default this one, and to fall from there.

    A rig with no parts is fitted first, whose warnings are returned. Later keys to get up stay.
    """
    check_editable(armature)
    if (character := character_of(armature)) is not None:
        raise SceneError(
            f'"{armature.name}" walks as the character "{character.name}". Release that instead',
            armature,
        )
    if any(curve.data_path == _FOLLOW for curve in actions.drivers_of(armature)):
        raise SceneError(f'The Follow of "{armature.name}" has a driver. Remove it', armature)
    warnings = [] if has_parts(armature) else list(fit_ragdoll(armature).warnings)
    scene, ragdoll = scene_of(armature), tumble_of(armature).ragdoll
    frame, ragdoll.enabled = scene.frame_current if frame is None else frame, True
    for key in _keys_of_fall(armature, frame):
        armature.keyframe_delete(_FOLLOW, frame=key)
    for ragdoll.follow, key in ((0.0, frame + 1), (1.0, frame)):
        armature.keyframe_insert(_FOLLOW, frame=key)
    ragdoll.follow = _follow_curve(armature).evaluate(scene.frame_current)
    return warnings


def _follow_curve(armature: Object) -> Any:
    animation = armature.animation_data
    curves = actions.played_fcurves(animation) if animation else []
    return next((curve for curve in curves if curve.data_path == _FOLLOW), None)


def _keys_of_fall(armature: Object, frame: int) -> list[float]:
    """Those up to the frame, and those after it with which it would not yet have fallen."""
    curve, found = _follow_curve(armature), []
    for time, follow in (key.co for key in (curve.keyframe_points if curve else ())):
        if time > frame + 1 and follow == 0:
            break
        found.append(time)
    return found


def add_pin(armature: Object, bone: str) -> Object:
    """Pin a part to a new Empty, which stands where the part now is. Returns the Empty."""
    check_editable(armature)
    part: Any = named_bones(armature, bone)[0]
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
