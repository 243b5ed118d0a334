"""Find what the artist has moved or posed, without a key, while its bake was playing."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from bpy.types import FCurve, Object, Scene

from ....solver.algebra.arrays import Floats
from ...blender.actions import active_curves
from ...blender.evaluation import refresh_frame, view_layer_of
from ...blender.fcurves import key_value, keyed_frames
from ...blender.key_signatures import SELECTION_FLAGS, SignedKeys, key_signature
from ...blender.rotation_modes import rotation_matrices, rotation_property, rotation_values
from ...capture.locks import is_locked
from ...capture.nodes import Node
from . import ownership, snapshots, undo
from .own_action import own_curves
from .transforms import Values, is_same


class Move(NamedTuple):
    node: Node
    mode: str
    """The rotation mode of its numbers, or "" for a location."""
    before: Floats
    after: Floats
    frame: float
    is_start: bool
    """Whether it was made on the bake's first frame."""

    @property
    def name(self) -> str:
        return rotation_property(self.mode) if self.mode else "location"

    @property
    def path(self) -> str:
        return self.node.owner.path_from_id(self.name)

    def apply(self, values: Values, mode: str) -> None:
        """Shift or turn these as far. What stood where the move began gets its very numbers."""
        name = rotation_property(mode) if self.mode else "location"
        start = values[name]
        if self.mode in ("", mode) and is_same(start, self.before):
            values[name] = np.where(self.after == self.before, start, self.after)
        elif not self.mode:
            values[name] = start + self.after - self.before
        else:
            before, after = rotation_matrices(self.mode, np.array([self.before, self.after]))
            turned = after @ before.T @ rotation_matrices(mode, start)
            values[name] = rotation_values(mode, turned[None], start)[0]


def find_moves(scene: Scene, baked: list[Object]) -> list[Move]:
    if not baked:
        return []
    layer = view_layer_of(scene)
    layer.update()
    # Blender does not play the keys of what is hidden, so that differs from them anyway.
    shown = [obj for obj in baked if obj.visible_get(view_layer=layer)]
    return [move for obj in shown for move in moves_of(obj, scene.frame_current_final)]


def moves_of(obj: Any, frame: float) -> Iterator[Move]:
    if not ownership.has_readable_bake(obj):
        return
    animation = obj.animation_data
    if animation.action_influence != 1 or animation.action_blend_type != "REPLACE":
        return  # It differs from its keys without any move.
    played = active_curves(obj)
    for owner, stash in ownership.pose_stashes(obj):
        keyed_mode, shown_mode = ownership.baked_mode(stash), owner.rotation_mode
        for name, mode in (("location", ""), (rotation_property(keyed_mode), shown_mode)):
            path, shown = owner.path_from_id(name), getattr(owner, name)[:]
            curves = [played.get((path, index)) for index in range(len(shown))]
            if mode and rotation_property(mode) != name:
                change = _turn_in_new_mode(owner, keyed_mode, curves, frame)
            else:
                change = _change(shown, curves, frame)
            if change and (first := _first_frame(curves, stash.channels[name])) is not None:
                node = Node(obj, "" if owner == obj else owner.name)
                yield Move(node, mode, change[0], change[1], frame, frame <= first)


def first_frame(obj: Object) -> float | None:
    """Of its baked location, whatever the scene's range is now."""
    played, channel = active_curves(obj), ownership.pose_stash(obj).channels.get("location")
    return channel and _first_frame([played.get(("location", each)) for each in range(3)], channel)


def _first_frame(curves: list[Any], channel: Any) -> float | None:
    """None if the bake wrote none of them."""
    for curve, stored in zip(curves, channel.checksums, strict=False):
        if curve is not None and (keys := SignedKeys.of(curve)).is_baked(stored):
            return float(keys.frames[keys.first])
    return None


def _change(shown: tuple[float, ...], curves: list[Any], frame: float) -> tuple[Floats, ...]:
    """From and to. Nothing if the keys put it there, now or on a frame of another scene."""

    def played(time: float) -> tuple[float, ...]:
        return tuple(
            value if curve is None or curve.mute else curve.evaluate(time)
            for curve, value in zip(curves, shown, strict=True)
        )

    if (now := played(frame)) == shown:
        return ()
    # A modifier that a script has added plays only once its curve is updated.
    pairs = zip(curves, shown, strict=True)
    is_plain = [bool(curve) and is_same(key_value(curve, frame), value) for curve, value in pairs]
    before = np.where(is_plain, shown, now)
    if is_same(before, shown) or shown in map(played, keyed_frames(curves)):
        return ()
    return before, np.array(shown)


def _turn_in_new_mode(
    owner: Any, keyed: str, curves: list[Any], frame: float
) -> tuple[Floats, ...]:
    """Blender converted the rotation on the frame where the artist chose the mode."""
    if None in curves:
        return ()
    mode = owner.rotation_mode
    shown = np.array(getattr(owner, rotation_property(mode)))
    times = (frame, *keyed_frames(curves))
    turns = rotation_matrices(keyed, np.array([[c.evaluate(t) for c in curves] for t in times]))
    if np.abs(turns - rotation_matrices(mode, shown)).max(axis=(1, 2)).min() < 1e-4:
        return ()
    return rotation_values(mode, turns[:1], shown)[0], shown


def show_moves(scene: Scene, moves: list[Move]) -> None:
    refresh_frame(scene)  # Or else Blender would, later, and drop them.
    for move in moves:
        setattr(move.node.owner, move.name, move.after)


@contextmanager
def keeping_moves(
    scene: Scene, baked: list[Object], done: Container[Object] = ()
) -> Iterator[None]:
    """Their moves show again afterwards. Those of `done` do so only after an error."""
    view_layer_of(scene).update()  # A script's last edit may be one to follow.
    moves = find_moves(scene, baked)
    rest = [move for move in moves if move.node.obj not in done]
    with snapshots.ignoring_edits():
        try:
            yield
            moves = rest
        finally:
            if moves:
                show_moves(scene, moves)


def key_start_moves(obj: Object, frame: float) -> None:
    """Put moves on the first frame into the first keys, before Blender drops them.

    It would drop a move of what the artist has keyed or driven even with no bake.
    """
    for move in [move for move in moves_of(obj, frame) if move.is_start and not is_locked(obj)]:
        owner = move.node.owner
        stash, path = ownership.pose_stash(owner), move.path
        driven = ((owner.path_from_id(note.name), note.index) for note in stash.drivers)
        taken = {*own_curves(obj), *driven}
        for index in np.flatnonzero(move.after != move.before).tolist():
            if (path, index) not in taken:
                ownership.unshare(obj)
                curve = active_curves(obj).get((path, index))
                stored = stash.channels[move.name].checksums[index]
                if curve is not None and (keys := SignedKeys.of(curve)).is_baked(stored):
                    with undo.changing_keys(obj, curve, frame):
                        _shift_first_key(curve, keys, move.before[index], move.after[index])


def _shift_first_key(curve: FCurve, keys: SignedKeys, before: float, after: float) -> None:
    key: Any = curve.keyframe_points[keys.first]
    if keys.intact[keys.first] or holds_move(key):
        key.co_ui.y = after + (key.co.y - before)
        mark_moved(key)


def mark_moved(key: Any) -> None:
    """Back is unused by linear keys, as Period is."""
    key.back = float(key_signature(key.co.y))
    for name in SELECTION_FLAGS:
        setattr(key, name, False)


def holds_move(key: Any) -> bool:
    """Whether it holds a move, and the artist has not keyed it since."""
    return bool(key.back == key_signature(key.co.y)) and not key.select_control_point
