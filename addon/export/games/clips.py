"""Find the figures' clips, and have Blender play one of them by itself."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
from bpy.types import Action, Object

from ...bake.clips import baked_clips, is_result, source_clips, undo_results
from ...blender import actions
from ...blender.clips import fitting_clips, motion_span, repeated_clip, rest_bones
from ...blender.evaluation import keeping_values, settings_at
from ...blender.modes import check_not_tweaking
from ...blender.temporary_changes import restore_later, set_temporarily
from .figures import Figure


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


def find_clips(figures: list[Figure], originals: dict[Action, Action]) -> list[Clip]:
    """By name. The scene must be without its bake, so that the artist's actions are assigned.

    A copy with edits that were made while baked takes the place of its original.
    """
    clips: dict[Action, Clip] = {}
    for figure in figures:
        keys = (getattr(obj.data, "shape_keys", None) for obj in figure.members)
        others = [each for each in (*figure.members, *keys) if each and each not in figure.rigs]
        for rig in figure.rigs:
            own, results = _own_actions(rig), baked_clips(rig)
            for copy in own.keys() & originals.keys():
                own[originals[copy]] = own.pop(copy)
            played = {
                source: _fitting(results.get(source), rig) or playback
                for source, playback in own.items()
                if source not in results.values()
            }
            posed = {path for each in played.values() for path in each.paths}
            companions = {block: _companions(block, rig, own) for block in others}
            for source, playback in played.items():
                clip = clips.setdefault(source, Clip(source.name, *_frames(playback.action)))
                clip.figures += [] if figure in clip.figures else [figure]
                clip.playbacks[rig], clip.posed[rig] = playback, posed
                for block, found in companions.items():
                    if found:
                        clip.playbacks[block] = found.get(source, Playback(None, 0))
    return sorted(clips.values(), key=lambda clip: clip.name)


def _frames(action: Any) -> tuple[float, float]:
    return action.frame_range if action.use_frame_range else motion_span(action)


def _own_actions(rig: Object) -> dict[Action, Playback]:
    """Its clips, without assets and other rigs' clips that it neither plays nor has baked."""
    others = [obj for obj in bpy.data.objects if obj != rig and obj.pose]
    taken = {user.action for obj in others for user in actions.action_users(obj)}
    taken.update(each for obj in others for each in baked_clips(obj))
    played = {user.action: _playback(user) for user in actions.action_users(rig)}
    own = {*played, *map(repeated_clip, played), *baked_clips(rig)}
    return {
        action: Playback(action, clip.slot_handle)
        for action, clip in source_clips(rig, needs_bones=False).items()
        if action in own or not (action in taken or action.asset_data)
    } | {action: playback for action, playback in played.items() if is_result(action)}


def _playback(user: Any) -> Playback:
    return Playback(user.action, actions.slot_handle(user))


def _fitting(action: Any, rig: Object) -> Playback | None:
    clips = fitting_clips(action, rig) if action else []
    return Playback(action, clips[0].slot_handle) if clips else None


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
