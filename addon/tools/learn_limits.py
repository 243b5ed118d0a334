"""Learn a ragdoll's joint limits by playing its clips.

They are played on a copy in a scene of its own, with any bake cleared, so the rig itself, the
frame and whatever is not keyed yet are never touched.

Turns are (4, n) quaternions of a part against the one above it, from the rest pose and in the
bone's own axes. Swing and twist are measured as the solver measures them.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...solver.algebra import rotations
from ...solver.algebra.arrays import Floats, Y
from ..authoring.ragdolls.cones import Cone, smallest_cone, with_margin
from ..authoring.ragdolls.parts import check_editable, joint_parent, named_bones, rest_rotation
from ..bake.artist_state.authored import authored_state
from ..bake.artist_state.ownership import is_bake
from ..blender import actions, matrices
from ..blender.clips import animated_bones, compatible_clips, own_clips
from ..blender.errors import SceneError
from ..blender.matrices import unit
from ..blender.meshes import read_matrices
from ..properties.access import ragdoll_bones, tumble_of
from ..properties.watchers import unwatched

DEFAULT_MARGIN = math.radians(5)
_MOST_FRAMES = 2000
"""Of one clip. A longer one is sampled evenly."""
_OFF_HINGE = math.radians(20)
_STILL = math.radians(1)
_LEAST_BEND = math.radians(15)
"""A smaller bend says too little about a hinge's axis."""
_CLEAN_HINGE = math.radians(5)


@dataclass
class LearnedLimits:
    clips: list[str]
    """The actions that were played."""
    bones: list[str] = field(default_factory=list)
    """The parts whose joints moved in them."""
    warnings: list[str] = field(default_factory=list)


@unwatched()
def learn_limits(
    armature: Object,
    bones: Iterable[str] | None = None,
    *,
    all_actions: bool = False,
    replace: bool = False,
    margin: float = DEFAULT_MARGIN,
) -> LearnedLimits:
    """Widen, or replace, the limits of the joints that the rig's clips move."""
    check_editable(armature)
    if not 0 <= margin <= math.pi:
        raise SceneError(f"The margin must be from 0 to π radians, not {margin}")
    chosen = ragdoll_bones(armature) if bones is None else named_bones(armature, bones)
    jointed = [
        bone
        for bone in chosen
        if tumble_of(bone).body.enabled and tumble_of(bone).joint.type in ("BALL", "HINGE")
    ]
    if not jointed:
        raise SceneError(
            f'"{armature.name}" has no joints to learn for. Fit a ragdoll, or choose other bones',
            armature,
        )
    clips, poses = _play_clips(armature, all_actions=all_actions)
    turns = {bone: _turns(bone, poses) for bone in jointed}
    moving = [bone for bone in jointed if _is_moving(turns[bone])]
    if not moving:
        fault = "no clip that moves those joints" if clips else "no clips to learn from"
        wider = "" if all_actions else ", or turn on All Actions"
        raise SceneError(
            f'"{armature.name}" has {fault}. Give it an action or NLA strips{wider}', armature
        )

    result = LearnedLimits(clips, [bone.name for bone in moving])
    for bone in moving:
        joint, limb = tumble_of(bone).joint, tumble_of(bone).collider.offset
        if joint.type == "BALL":
            _learn_ball(joint, turns[bone], margin, replace=replace)
            continue
        tilt = _learn_hinge(joint, turns[bone], limb, margin, replace=replace)
        if tilt > _OFF_HINGE:
            result.warnings.append(
                f'The clips bend "{bone.name}" {math.degrees(tilt):.0f}° off its hinge. '
                "Make it a ball joint to allow that"
            )
    return result


def _play_clips(armature: Any, *, all_actions: bool) -> tuple[list[str], Floats]:
    """The names of the clips, and every pose in them."""
    own_scene: Any = next(iter(armature.users_scene), bpy.context.scene)
    order = armature.pose.bones.keys()
    with _copy_in_own_scene(armature) as (scene, rig):
        scene.render.fps, scene.render.fps_base = own_scene.render.fps, own_scene.render.fps_base
        animation = rig.animation_data_create()
        found = [*own_clips(rig), *(compatible_clips(rig) if all_actions else ())]
        clips = [clip for clip in dict.fromkeys(found) if not is_bake(clip.action)]
        if is_bake(animation.action):
            animation.action = None
        for track in animation.nla_tracks:
            for strip in track.strips:
                strip.mute |= is_bake(strip.action)
        # First as the scene plays it, for blended strips and for constraints that follow others.
        poses = list(_play(scene, rig, own_scene.frame_start, own_scene.frame_end))
        _isolate(rig)
        for clip in clips:
            actions.assign(animation, clip.action, clip.slot_handle)
            poses += _play(scene, rig, clip.start, clip.end)
        places = [rig.pose.bones.find(name) for name in order]
    return list(dict.fromkeys(clip.action.name for clip in clips)), np.array(poses)[:, places]


def _isolate(rig: Any) -> None:
    """Let one action play alone, with nothing left over from the clip that was showing."""
    animation = rig.animation_data
    for name in animated_bones(actions.played_fcurves(animation)):
        if name in rig.pose.bones:
            rig.pose.bones[name].matrix_basis = Matrix()
    animation.use_nla = False
    animation.action_blend_type, animation.action_influence = "REPLACE", 1.0


def _play(scene: Any, rig: Any, start: float, end: float) -> Iterator[Floats]:
    count = min(math.ceil(end - start) + 1, _MOST_FRAMES)
    for frame in np.linspace(start, end, max(count, 1)):
        scene.frame_set(math.floor(frame), subframe=frame % 1)
        bones = rig.evaluated_get(scene.view_layers[0].depsgraph).pose.bones
        yield read_matrices(bones, "matrix").astype(float)


@contextmanager
def _copy_in_own_scene(armature: Any) -> Iterator[tuple[Any, Any]]:
    scene = bpy.data.scenes.new("Tumble Learn Limits")
    copies = {armature: armature.copy()}
    data = armature.data.copy()
    try:
        rig = copies[armature]
        rig.data, rig.hide_viewport, data.pose_position = data, False, "POSE"
        scene.collection.objects.link(rig)
        if rig.animation_data:
            rig.animation_data.use_tweak_mode = False
        _copy_targets(copies, armature)
        with authored_state(scene):
            yield scene, rig
    finally:
        bpy.data.batch_remove([scene, *copies.values(), data])


def _copy_targets(copies: dict[Any, Any], armature: Any) -> None:
    """Objects that ride on the rig and steer it, such as pole targets, must ride on the copy."""
    children = set(armature.children_recursive)

    def copy_of(obj: Any) -> Any:
        if obj not in copies:
            copies[obj] = copy = obj.copy()
            inverse = obj.matrix_parent_inverse.copy()
            copy.parent = copy_of(obj.parent)
            copy.parent_type, copy.parent_bone = obj.parent_type, obj.parent_bone
            copy.matrix_parent_inverse = inverse
        return copies[obj]

    for bone in copies[armature].pose.bones:
        for constraint in bone.constraints:
            for name in ("target", "pole_target"):
                if getattr(constraint, name, None) in children:
                    setattr(constraint, name, copy_of(getattr(constraint, name)))


def _turns(bone: Any, poses: Floats) -> Floats:
    """(4, frames), from (frames, bones, 4, 4) poses in the armature's space."""
    bones = bone.id_data.pose.bones

    def from_rest(name: str) -> Floats:
        rest = rest_rotation(bones[name])
        return matrices.without_scale(poses[:, bones.find(name)])[:, :3, :3] @ rest.T

    turn = from_rest(bone.name)
    if (above := joint_parent(bone)) is not None:
        turn = from_rest(above).swapaxes(1, 2) @ turn
    own = rest_rotation(bone)
    return matrices.to_quaternions(own.T @ turn @ own).T


def _is_moving(turns: Floats) -> bool:
    return bool(np.abs(turns[:, 0] @ turns).min() < math.cos(_STILL / 2))


def _learn_ball(joint: Any, turns: Floats, margin: float, *, replace: bool) -> None:
    axis = _direction(joint.axis)
    if replace or joint.use_cone:
        limbs = with_margin(rotations.rotate(turns, axis[:, None]).T, margin)
        if replace:
            smallest_cone(limbs, _direction(limbs.mean(0))).store(joint)
        elif not (old := Cone.of_bone(joint)).holds(limbs):
            smallest_cone(np.vstack([limbs, old.directions()]), old.centre).store(joint)
    # Twist counts from the cone's centre, so it comes second.
    centre = _direction(joint.cone_axis) if joint.use_cone else axis
    centred = rotations.relative(rotations.aligning(axis, centre)[:, None], turns)
    _set_range(joint, _twists(centred, axis), margin, replace=replace)


def _learn_hinge(joint: Any, turns: Floats, limb: Any, margin: float, *, replace: bool) -> float:
    """`limb` runs along the part. Returns how far the turns carry it off the hinge's plane."""
    axis, along = _direction(joint.axis), _direction(limb)
    turns = turns * np.copysign(1.0, turns[0])
    bends = turns
    if abs(axis @ along) < 0.7 and _tilt(turns, _main_axis(turns)) > _CLEAN_HINGE:
        # A forearm also rolls about itself, which says nothing of the elbow's axis.
        bends = rotations.aligning(along[:, None], rotations.rotate(turns, along[:, None]))
    found = _main_axis(bends)
    angles = _twists(bends, found)
    reach = np.abs(angles).max()
    if reach > _LEAST_BEND and _tilt(bends, found) < reach / 2:
        agreement = found @ axis
        if abs(agreement) < 0.5:  # The old axis was wrong, so go by the side that it bent to.
            agreement = (joint.lower + joint.upper) * (angles.min() + angles.max())
        joint.axis = axis = found if agreement >= 0 else -found
    _set_range(joint, _twists(turns, axis), margin, replace=replace)
    return _tilt(bends, axis)


def _direction(vector: Any) -> Floats:
    return unit(np.array(vector, dtype=float)) if np.any(vector) else np.array(Y, dtype=float)


def _main_axis(turns: Floats) -> Floats:
    return np.linalg.eigh(turns[1:] @ turns[1:].T)[1][:, -1]


def _tilt(turns: Floats, axis: Floats) -> float:
    """The furthest that the turns tip an axis."""
    return math.acos(np.clip((axis @ rotations.rotate(turns, axis[:, None])).min(), -1, 1))


def _twists(turns: Floats, axis: Floats) -> Floats:
    turns = turns * np.copysign(1.0, turns[0])
    return 2 * np.arctan2(axis @ turns[1:], turns[0])


def _set_range(joint: Any, angles: Floats, margin: float, *, replace: bool) -> None:
    lower, upper = angles.min() - margin, angles.max() + margin
    if replace:
        joint.use_limit = True
    elif joint.use_limit:
        lower, upper = min(lower, joint.lower), max(upper, joint.upper)
    else:
        return
    joint.lower, joint.upper = lower, upper
    if np.ptp(angles) > 0.9 * math.tau:  # It goes right round.
        joint.use_limit = False
