"""Where things are on the first frame, worked out without going there."""

from typing import Any

import numpy as np
from bpy.types import Scene

from ...solver.algebra.arrays import Floats
from ..blender import actions, matrices
from ..blender.rotation_modes import delta_rotation, rotation_matrices, rotation_property
from ..blender.scene_settings import baked_frames, metres_per_unit
from ..capture.nodes import Node
from ..properties.access import is_active, is_character, tumble_of
from ..tools.live.current_recording import current_recording


def world_of(node: Node) -> Floats:
    """As it stands now."""
    world = node.obj.matrix_world
    return np.array(world @ node.owner.matrix if node.bone else world)


def _is_simulated(node: Node) -> bool:
    if node.bone:
        return tumble_of(node.owner).body.enabled
    return is_active(node.obj) or is_character(node.obj)


class StartPoses:
    """It serves for one moment. Drivers, constraints and NLA strips count as they are now."""

    def __init__(self, scene: Scene) -> None:
        self._first, self._metres = baked_frames(scene).start, metres_per_unit(scene)
        self._has_pre_roll = tumble_of(scene).output.pre_roll > 0
        self.is_now = scene.frame_current_final == self._first and not self._has_pre_roll
        self._current = current_recording(scene)
        self._recorded: dict[tuple[str, str], int] = {}
        if self._current and self._current.recording.frame_count and not self.is_now:
            self._recorded = {name: row for row, name in [*enumerate(self._current.nodes)][::-1]}
        self._known: dict[Node, Floats] = {}
        self._curves: dict[Any, dict[tuple[str, int], Any]] = {}

    def __call__(self, node: Node) -> Floats:
        if node not in self._known:
            self._known[node] = world_of(node) if self.is_now else self._rewind(node)
        return self._known[node]

    def _rewind(self, node: Node) -> Floats:
        now = start = world_of(node)
        # A preview poses an object's matrix and leaves its channels, so the two do not agree.
        row = self._recorded.get((node.obj.name_full, node.bone))
        if row is not None and _is_simulated(node):
            return self._from_channels(node) if self._has_pre_roll else self._as_recorded(row, now)
        if (parent := node.parent) is not None:
            start = self(parent) @ matrices.inverse(world_of(parent)) @ now
        if (basis := self._first_basis(node)) is not None:
            return start @ matrices.inverse(np.array(node.owner.matrix_basis)) @ basis
        return start

    def _as_recorded(self, row: int, now: Floats) -> Floats:
        assert self._current is not None
        recording = self._current.recording
        turn = matrices.from_quaternions(recording.rotations[0, row])
        stretch = matrices.rotation_of(now).T @ now[:3, :3]
        return matrices.compose(turn @ stretch, recording.positions[0, row] / self._metres)

    def _from_channels(self, node: Node) -> Floats:
        owner, parent, basis = node.owner, node.parent, self._first_basis(node)
        basis = np.array(owner.matrix_basis) if basis is None else basis
        if parent is None:
            return basis
        link = np.array(owner.bone.matrix_local if node.bone else owner.matrix_parent_inverse)
        if parent.bone and node.bone:
            link = matrices.inverse(np.array(parent.owner.bone.matrix_local)) @ link
        elif parent.bone:  # An object hangs from its bone's tail.
            link[1, 3] += parent.owner.bone.length
        return self(parent) @ link @ basis

    def _first_basis(self, node: Node) -> Floats | None:
        """None if it has no keys."""
        obj, owner, animation = node.obj, node.owner, node.obj.animation_data
        if animation is None:
            return None
        if obj not in self._curves:
            self._curves[obj] = actions.unmuted_fcurves(animation)
        mode, keyed = owner.rotation_mode, False
        names = ("location", rotation_property(mode), "scale")
        values = {name: np.array(getattr(owner, name)) for name in names}
        for name, numbers in values.items():
            path = owner.path_from_id(name)
            for index in range(len(numbers)):
                if curve := self._curves[obj].get((path, index)):
                    numbers[index], keyed = curve.evaluate(self._first), True
        if not keyed:
            return None
        place, turn, scale = values.values()
        if (stash := self._pose_before_pre_roll(node)) is not None:
            mode = stash.rotation_mode
            place = np.array(stash.channels["location"].value[:3])
            turn = np.array(stash.channels[rotation_property(mode)].value[:])
        if not node.bone:
            place, scale = place + np.array(obj.delta_location), scale * np.array(obj.delta_scale)
        rotation = delta_rotation(owner, mode) @ rotation_matrices(mode, turn)
        return matrices.compose(rotation * scale, place)

    def _pose_before_pre_roll(self, node: Node) -> Any:
        """The artist's pose, where a pre-roll has moved the bake's first key away from it."""
        whole = tumble_of(node.obj).stash
        stash = tumble_of(node.owner).stash if node.bone else whole.pose
        plain = whole.action is None and not whole.parenting.is_set
        return stash if self._has_pre_roll and plain and stash.channels else None
