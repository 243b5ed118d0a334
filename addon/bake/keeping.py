"""Keep what cannot hold once a bake is replaced or cleared, in actions that the artist can find."""

from itertools import count
from typing import Any

import bpy
from bpy.types import Object

from ..basics import actions
from . import ownership
from .edits import Edits
from .moves import Move

_NAME = "Tumble Edits"


class Kept:
    """It only plans, until `save`."""

    def __init__(self) -> None:
        self._playing: dict[Object, tuple[Any, int]] = {}
        self._names: dict[Any, str] = {}
        self._handles: dict[Any, set[int]] = {}
        self._moves: list[Move] = []
        self._own: list[Any] = []
        self._messages: dict[tuple[Object, bool], str] = {}
        names = (f"{_NAME}.{number:03}" if number else _NAME for number in count())
        self._free_names = (name for name in names if name not in bpy.data.actions)

    @property
    def warnings(self) -> list[str]:
        return list(self._messages.values())

    def add_bake(self, edits: Edits) -> None:
        """For each object, while it still plays its bake."""
        obj, animation = edits.obj, edits.obj.animation_data
        if animation is None or not ownership.plays_bake(obj):
            return
        self._playing[obj] = animation.action, actions.slot_handle(animation)
        if edits.other_scene:
            scene = edits.other_scene
            self._add(obj, f'"{obj.name}" can hold one bake, and had that of the scene "{scene}"')
        elif edits.is_reworked:
            self._add(obj, f'The baked keys of "{obj.name}" were edited')

    def add_move(self, move: Move) -> None:
        self._moves.append(move)
        obj = move.node.obj
        where = "where it has keys or drivers" if move.is_start else f"on frame {move.frame:g}"
        self._add(obj, f'"{obj.name}" was moved while baked, {where}, which is no new start')

    def add_action(self, obj: Object, action: Any) -> None:
        """One that the bake had set aside, and that does not come back whole."""
        self._own.append(action)
        self._messages[obj, True] = (
            f'The keys that "{obj.name}" had before its bake were deleted or replaced with the '
            f'baked ones. They are kept in the action "{action.name}"'
        )

    def _add(self, obj: Object, reason: str) -> None:
        action, handle = self._playing[obj]
        if action not in self._names:
            self._names[action], self._handles[action] = next(self._free_names), set()
        self._handles[action].add(handle)
        self._messages[obj, False] = f'{reason}. That is kept in the action "{self._names[action]}"'

    def save(self) -> None:
        for action in self._own:
            action.use_fake_user |= action.library is None
        for action, name in self._names.items():
            copy = action.copy()
            copy.name, copy.use_fake_user = name, True
            del copy[ownership.BAKE_MARK]
            for slot in list(copy.slots) if actions.HAS_SLOTS else ():
                if slot.handle not in self._handles[action]:
                    copy.slots.remove(slot)
            bags = dict(actions.curves_by_slot(copy))
            for move in self._moves:
                played, handle = self._playing[move.node.obj]
                if played == action:
                    _key(bags[handle], move)


def _key(curves: actions.Curves, move: Move) -> None:
    path = move.node.owner.path_from_id(move.name)
    for index, value in enumerate(move.after.tolist()):
        curve = curves.fcurves.find(path, index=index) or actions.new_curve(curves, path, index, "")
        curve.keyframe_points.insert(move.frame, value)
