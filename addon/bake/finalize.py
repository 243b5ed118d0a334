"""Turn a bake into ordinary animation, and take all of Tumble out of the scene."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

from bpy.types import ID, Action, Object, PropertyGroup, Scene

from ..blender import actions
from ..blender.errors import SceneError
from ..blender.evaluation import refresh_frame
from ..blender.fcurves import KEYFRAME, set_key_types
from ..blender.modes import check_not_tweaking
from ..properties.access import pose_bones, tumble_of
from .artist_state import own_action, ownership, retimed
from .artist_state.moves import key_start_moves
from .artist_state.nla_layer import LAYER_MARK
from .artist_state.stash import unsign_constraints
from .keyframes import ACTION_NAME

_SETTING_PATH = re.compile(r'(pose\.bones\[".*"\]\.)?tumble(\.|_\w+$)')
_FINAL_NAME = "Physics"

after_finalize: list[Callable[[Scene], object]] = []
"""Told of each scene whose bake has become ordinary animation."""


def finalize(scene: Scene) -> list[str]:
    """The keys go on playing as they do. Returns the names of the artist's actions that the bake
    had set aside, which stay in the file with a fake user."""
    if not ownership.is_baked(scene):
        raise SceneError(f'The scene "{scene.name}" has no bake to finalize. Bake first')
    baked = ownership.baked_objects(scene)
    for obj in baked:
        check_not_tweaking(obj)
        if ownership.plays_wrong_slot(obj):
            raise SceneError(f'The bake of "{obj.name}" needs Blender 4.4 to play. Bake again', obj)
    for obj in baked:
        key_start_moves(obj, scene.frame_current_final)
        own_action.follow_renamed_bones(obj)
        for owner, _ in ownership.pose_stashes(obj):
            unsign_constraints(owner, ExitStack())  # Never undone.
    set_aside = retimed.keep_copies(scene)
    set_aside |= {tumble_of(obj).stash.action for obj in baked} - {None}
    objects = [obj for obj in scene.objects if obj.library is None]
    _drop_keyed_settings([scene, *objects], set_aside)
    owners: list[Any] = [scene, *objects, *(bone for obj in objects for bone in pose_bones(obj))]
    held = {block for owner in owners for block in _blocks_in(tumble_of(owner))}
    for owner in owners:
        owner.property_unset("tumble")
        owner.pop("tumble", None)  # Blender 5 keeps a copy from an older file.
    for block in held | set_aside:
        # Such as the whole mesh that wheels were cut from. It would be lost on saving.
        if block.library is None and (block in set_aside or not block.users):
            block.use_fake_user = not isinstance(block, Object)
    retimed.remove_unused(scene)
    _unmark(scene, objects)
    for listener in after_finalize:
        listener(scene)
    refresh_frame(scene)
    return sorted(action.name for action in set_aside)


def _blocks_in(group: Any) -> Iterator[Any]:
    for name in group.keys():  # noqa: SIM118
        value = getattr(group, name, None)
        if isinstance(value, ID):
            yield value
        elif isinstance(value, PropertyGroup):
            yield from _blocks_in(value)


def _drop_keyed_settings(blocks: list[Any], set_aside: set[Any]) -> None:
    """Blender would complain of curves that lead nowhere. An action that is set aside, or that
    something outside the scene may play, is left whole."""
    spared = set_aside | {user.action for user in actions.other_action_users(blocks)}
    for block in (block for block in blocks if block.animation_data):
        drivers = block.animation_data.drivers
        for curve in _on_settings(drivers):
            drivers.remove(curve)
        for user in actions.action_users(block):
            if user.action not in spared and user.action.library is None:
                for curve in _on_settings(actions.played_fcurves(user)):
                    actions.played_channelbag(user).fcurves.remove(curve)


def _on_settings(curves: Any) -> list[Any]:
    return [curve for curve in curves if _SETTING_PATH.match(curve.data_path)]


def _unmark(scene: Scene, objects: list[Object]) -> None:
    """So that no later bake or Clear takes them for its own."""
    animated = [*objects, *(obj.data for obj in objects if obj.type == "CURVE")]
    made: set[Any] = {user.action for block in animated for user in actions.action_users(block)}
    made |= {slot.material for obj in objects for slot in obj.material_slots}
    made.update(scene.collection.children_recursive)
    for block in made:
        if block is not None and block.library is None and ownership.BAKE_MARK in block:
            del block[ownership.BAKE_MARK]
            block.pop(LAYER_MARK, None)
            bags = actions.channelbags_by_slot(block) if isinstance(block, Action) else ()
            for curve in (curve for _, bag in bags for curve in bag.fcurves):
                if curve.keyframe_points and curve.keyframe_points[0].type == "GENERATED":
                    set_key_types(curve, KEYFRAME)
            if block.name.startswith(ACTION_NAME):
                block.name = block.name.replace(ACTION_NAME, _FINAL_NAME, 1)
