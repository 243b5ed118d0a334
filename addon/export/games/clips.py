"""Find the figures' clips, and have Blender play one of them by itself."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
from bpy.types import Action, Object

from ...bake.artist_state.ownership import is_bake
from ...bake.clips import baked_clips, is_result, undo_results
from ...blender import actions
from ...blender.clips import rest_bones
from ...blender.evaluation import keeping_values, settings_at
from ...blender.modes import check_not_tweaking
from ...blender.temporary_changes import restore_later, set_temporarily
from ...properties.access import pose_bones
from .figures import Figure

_BONE = re.compile(r'pose\.bones\["(?:[^"\\]|\\.)*"\]')


class Playback(NamedTuple):
    action: Any
    slot: int

    @property
    def paths(self) -> set[str]:
        bags = actions.channelbags_by_slot(self.action) if self.action else []
        own = (bag for slot, bag in bags if slot == self.slot)
        return {curve.data_path for bag in own for curve in bag.fcurves}


@dataclass
class Clip:
    name: str
    first: float
    last: float
    figures: list[Figure] = field(default_factory=list)
    playbacks: dict[Any, Playback] = field(default_factory=dict)
    """What objects and shape keys play in it. The rest of the scene plays as it is."""
    posed: dict[Object, set[str]] = field(default_factory=dict)
    """For each rig, the paths that any of its clips keys."""


def find_clips(figures: list[Figure]) -> list[Clip]:
    """By name. The scene must be without its bake, so that the artist's actions are assigned."""
    clips: dict[Action, Clip] = {}
    for figure in figures:
        keys = (getattr(obj.data, "shape_keys", None) for obj in figure.members)
        others = [each for each in (*figure.members, *keys) if each and each not in figure.rigs]
        for rig in figure.rigs:
            own, results = _own_actions(rig), baked_clips(rig)
            played = {
                source: _fitting(results.get(source), rig) or playback
                for source, playback in own.items()
                if source not in results.values()
            }
            posed = {path for each in played.values() for path in each.paths}
            companions = {block: _companions(block, rig, own) for block in others}
            for source, playback in played.items():
                clip = clips.setdefault(source, Clip(source.name, *playback.action.frame_range))
                clip.figures += [] if figure in clip.figures else [figure]
                clip.playbacks[rig], clip.posed[rig] = playback, posed
                for block, found in companions.items():
                    if found:
                        clip.playbacks[block] = found.get(source, Playback(None, 0))
    return sorted(clips.values(), key=lambda clip: clip.name)


def _own_actions(rig: Object) -> dict[Action, Playback]:
    """Those that it has assigned or in its NLA, and those that fit it and are no other rig's."""
    others = [obj for obj in bpy.data.objects if obj != rig and obj.pose]
    taken = {user.action for obj in others for user in actions.action_users(obj)}
    taken.update(each for obj in others for pair in baked_clips(obj).items() for each in pair)
    taken.difference_update(baked_clips(rig))
    taken.update(filter(is_result, bpy.data.actions))
    free = (each for each in bpy.data.actions if each not in taken and not each.asset_data)
    found = {each: playback for each in free if (playback := _fitting(each, rig))}
    assigned = (_playback(user) for user in actions.action_users(rig))
    found |= {each.action: each for each in assigned if any(map(_moves, each.paths))}
    return {action: playback for action, playback in found.items() if not is_bake(action)}


def _moves(path: str) -> bool:
    """An action that only keys Tumble's settings is no clip."""
    return not _BONE.sub("", path).lstrip(".").startswith("tumble.")


def _playback(user: Any) -> Playback:
    return Playback(user.action, actions.slot_handle(user))


def _fitting(action: Any, rig: Object) -> Playback | None:
    """The slot that keys the most of its bones. Most of those that it keys must be the rig's."""
    own = {bone.path_from_id() for bone in pose_bones(rig)}
    best, most = None, 0
    for slot, _ in actions.channelbags_by_slot(action) if action else ():
        playback = Playback(action, slot)
        keyed = {match[0] for path in playback.paths if (match := _BONE.match(path))}
        if (count := len(keyed & own)) > max(most, len(keyed) / 2):
            best, most = playback, count
    return best


def _companions(block: Any, rig: Any, own: dict[Any, Playback]) -> dict[Action, Playback]:
    """What a prop or its shape keys play along with each of the rig's actions: another slot of
    that action, or the strip of an NLA track with the same name."""
    if block.animation_data is None:
        return {}
    theirs, ours = _by_track(rig), _by_track(block)
    found = {theirs[name].action: ours[name] for name in theirs.keys() & ours.keys()}
    slot = getattr(block.animation_data, "last_slot_identifier", "")
    for action in own if slot else ():
        if same := action.slots.get(slot):
            found[action] = Playback(action, same.handle)
    users = actions.action_users(block)
    return found | {user.action: _playback(user) for user in users if user.action in own}


def _by_track(block: Any) -> dict[str, Playback]:
    tracks = block.animation_data.nla_tracks if block.animation_data else ()
    # Blender gives its default names to tracks that have nothing to do with each other.
    named = (each for each in tracks if not each.name.startswith(("NlaTrack", "[Action Stash]")))
    return {each.name: _playback(each.strips[0]) for each in named if len(each.strips) == 1}


@contextmanager
def playing(clip: Clip) -> Iterator[None]:
    """Bones that only other clips key are at rest, and not wherever the last of those left them."""
    with ExitStack() as stack:
        for block, playback in clip.playbacks.items():
            posed = clip.posed.get(block, set())
            stack.enter_context(keeping_values(settings_at(block, posed | playback.paths)))
            _assign(stack, block, playback)
            if block in clip.posed:
                undo_results(block)  # One that the artist plays may have turned constraints off.
            rest_bones(block, posed - playback.paths)
        for rig in clip.posed:
            set_temporarily(stack, rig.data, "pose_position", "POSE")
        yield


def _assign(stack: ExitStack, block: Any, playback: Playback) -> None:
    check_not_tweaking(block)
    if block.animation_data is None:
        stack.callback(block.animation_data_clear)
    animation = block.animation_data_create()
    for name, value in {**actions.PLAIN_PLAYBACK, "use_nla": False}.items():
        set_temporarily(stack, animation, name, value)
    if actions.HAS_SLOTS:
        restore_later(stack, animation, "last_slot_identifier")
    stack.callback(actions.assign, animation, *_playback(animation))
    actions.assign(animation, *playback)
