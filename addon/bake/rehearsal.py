"""Learn a ragdoll's limits by playing its clips.

They are played on a copy in a scene of its own, with any bake cleared, so the rig itself, the
frame and whatever is not keyed yet are never touched.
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

from ...solver.algebra.arrays import Floats
from ..authoring import learning
from ..authoring.clips import animated_bones, fitting_clips, own_clips
from ..authoring.parts import check_editable, hangs_from, named_bones
from ..basics import actions, matrices
from ..basics.errors import SceneError
from ..capture.samples import matrices_of
from ..properties.access import ragdoll_bones, tumble_of
from ..properties.watching import unwatched
from .ownership import is_bake
from .stash import authored

DEFAULT_MARGIN = math.radians(5)
_MOST_FRAMES = 2000
"""Of one clip. A longer one is sampled evenly."""
_OFF_HINGE = math.radians(20)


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
            f'"{armature.name}" has no joints to learn for. Fit a ragdoll, or choose other bones'
        )
    clips, poses = _rehearse(armature, all_actions=all_actions)
    turns = {bone: _turns(bone, poses) for bone in jointed}
    moving = [bone for bone in jointed if learning.is_moving(turns[bone])]
    if not moving:
        fault = "no clip that moves those joints" if clips else "no clips to learn from"
        wider = "" if all_actions else ", or turn on All Actions"
        raise SceneError(f'"{armature.name}" has {fault}. Give it an action or NLA strips{wider}')

    result = LearnedLimits(clips, [bone.name for bone in moving])
    for bone in moving:
        joint, limb = tumble_of(bone).joint, tumble_of(bone).collider.offset
        if joint.type == "BALL":
            learning.learn_ball(joint, turns[bone], margin, replace=replace)
            continue
        stray = learning.learn_hinge(joint, turns[bone], limb, margin, replace=replace)
        if stray > _OFF_HINGE:
            result.warnings.append(
                f'The clips bend "{bone.name}" {math.degrees(stray):.0f}° off its hinge. '
                "Make it a ball joint to allow that"
            )
    return result


def _turns(bone: Any, poses: Floats) -> Floats:
    """(4, frames), from (frames, bones, 4, 4) poses in the armature's space."""
    bones = bone.id_data.pose.bones

    def from_rest(name: str) -> Floats:
        rest = matrices.rotation_part(np.array(bones[name].bone.matrix_local))
        return matrices.rigid_part(poses[:, bones.find(name)])[:, :3, :3] @ rest.T

    turn = from_rest(bone.name)
    if (above := hangs_from(bone)) is not None:
        turn = from_rest(above).swapaxes(1, 2) @ turn
    own = matrices.rotation_part(np.array(bone.bone.matrix_local))
    return matrices.to_quaternions(own.T @ turn @ own).T


def _rehearse(armature: Any, *, all_actions: bool) -> tuple[list[str], Floats]:
    """The names of the clips, and every pose in them."""
    home: Any = next(iter(armature.users_scene), bpy.context.scene)
    order = armature.pose.bones.keys()
    with _understudy(armature) as (scene, double):
        scene.render.fps, scene.render.fps_base = home.render.fps, home.render.fps_base
        animation = double.animation_data_create()
        found = [*own_clips(double), *(fitting_clips(double) if all_actions else ())]
        clips = [clip for clip in dict.fromkeys(found) if not is_bake(clip.action)]
        if is_bake(animation.action):
            animation.action = None
        for track in animation.nla_tracks:
            for strip in track.strips:
                strip.mute |= is_bake(strip.action)
        # First as the scene plays it, for blended strips and for constraints that follow others.
        poses = list(_play(scene, double, home.frame_start, home.frame_end))
        _isolate(double)
        for clip in clips:
            actions.assign(animation, clip.action, clip.slot_handle)
            poses += _play(scene, double, clip.start, clip.end)
        places = [double.pose.bones.find(name) for name in order]
    return list(dict.fromkeys(clip.action.name for clip in clips)), np.array(poses)[:, places]


def _isolate(double: Any) -> None:
    """Let one action play alone, with nothing left over from the clip that was showing."""
    animation = double.animation_data
    for name in animated_bones(actions.played_curves(animation)):
        if name in double.pose.bones:
            double.pose.bones[name].matrix_basis = Matrix()
    animation.use_nla = False
    animation.action_blend_type, animation.action_influence = "REPLACE", 1.0


def _play(scene: Any, double: Any, start: float, end: float) -> Iterator[Floats]:
    count = min(math.ceil(end - start) + 1, _MOST_FRAMES)
    for frame in np.linspace(start, end, max(count, 1)):
        scene.frame_set(math.floor(frame), subframe=frame % 1)
        yield matrices_of(double.evaluated_get(scene.view_layers[0].depsgraph).pose.bones)


@contextmanager
def _understudy(armature: Any) -> Iterator[tuple[Any, Any]]:
    scene = bpy.data.scenes.new("Tumble Rehearsal")
    doubles = {armature: armature.copy()}
    data = armature.data.copy()
    try:
        double = doubles[armature]
        double.data, double.hide_viewport, data.pose_position = data, False, "POSE"
        scene.collection.objects.link(double)
        if double.animation_data:
            double.animation_data.use_tweak_mode = False
        _bring_targets(doubles, armature)
        with authored(scene):
            yield scene, double
    finally:
        bpy.data.batch_remove([scene, *doubles.values(), data])


def _bring_targets(doubles: dict[Any, Any], armature: Any) -> None:
    """Objects that ride on the rig and steer it, such as pole targets, must ride on the copy."""
    riders = set(armature.children_recursive)

    def double_of(obj: Any) -> Any:
        if obj not in doubles:
            doubles[obj] = copy = obj.copy()
            inverse = obj.matrix_parent_inverse.copy()
            copy.parent = double_of(obj.parent)
            copy.parent_type, copy.parent_bone = obj.parent_type, obj.parent_bone
            copy.matrix_parent_inverse = inverse
        return doubles[obj]

    for bone in doubles[armature].pose.bones:
        for constraint in bone.constraints:
            for name in ("target", "pole_target"):
                if getattr(constraint, name, None) in riders:
                    setattr(constraint, name, double_of(getattr(constraint, name)))
