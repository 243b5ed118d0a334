"""Put the keys that lie between frames into a .glb, as Blender's exporter samples whole frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import FCurve, Scene

from ...solver.algebra.arrays import Floats
from ..basics import actions, matrices
from ..capture.nodes import Node
from . import edits
from .angles import delta_rotation, rotation_matrices, rotation_property
from .glb import Glb
from .stash import baked_objects
from .subframes import MOST_KEYS_A_FRAME, divided

_Y_UP = matrices.compose(np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]), np.zeros(3))
_ARC = 0.06
"""The most turn between keys, in radians, of an origin that goes round in a curve. The file has
straight lines, which then miss by 1/2000 of the curve's radius."""


def add_subframes(scene: Scene, path: Path) -> None:
    """The scene must be on its first frame."""
    fast = list(_keyed_between_frames(scene))
    if not fast:
        return
    file = Glb(path)
    span = file.seconds
    if span is None or scene.frame_start == scene.frame_end:
        return
    for keys in fast:
        node = file.find(keys.node.obj.name, keys.node.bone)
        if node is not None:
            frames = keys.frames(scene.frame_start, scene.frame_end)
            seconds = np.interp(frames, (scene.frame_start, scene.frame_end), span)
            file.set_keys(node, seconds, _channels(file, node, keys.moves(frames), keys.node))
    file.write(path)


class _Keys:
    def __init__(self, node: Node, location: list[FCurve], rotation: list[FCurve]) -> None:
        self.node, self._location, self._rotation = node, location, rotation
        points: Any = rotation[0].keyframe_points
        pairs = np.empty(2 * len(points), np.float32)
        points.foreach_get("co", pairs)
        self._frames = pairs[::2].astype(float)
        self._curved = any(key.interpolation == "BEZIER" for key in location[0].keyframe_points[:1])

    @property
    def needs_subframes(self) -> bool:
        return self._curved or bool((self._frames % 1).any())

    def frames(self, first: int, last: int) -> Floats:
        inside = self._frames[(first < self._frames) & (self._frames < last)]
        frames = np.union1d(inside, np.arange(first, last + 1))
        if not self._curved:
            return frames
        rotations = self._rotations(frames)
        cosines = ((rotations[:-1] * rotations[1:]).sum(axis=(1, 2)) - 1) / 2
        counts = np.arccos(np.clip(cosines, -1, 1)) / _ARC
        return divided(frames, np.minimum(counts, np.floor(MOST_KEYS_A_FRAME * np.diff(frames))))

    def moves(self, frames: Floats) -> Floats:
        """(frames, 4, 4): each pose, in the frame of the first."""
        owner = self.node.owner
        scale = np.array(owner.scale) * np.array(getattr(owner, "delta_scale", 1))
        poses = matrices.compose(self._rotations(frames) * scale, _played(self._location, frames))
        return matrices.inverse(poses[0]) @ poses

    def _rotations(self, frames: Floats) -> Floats:
        owner = self.node.owner
        own = rotation_matrices(owner.rotation_mode, _played(self._rotation, frames))
        return delta_rotation(owner, owner.rotation_mode) @ own


def _played(curves: list[FCurve], frames: Floats) -> Floats:
    return np.array([list(map(curve.evaluate, frames.tolist())) for curve in curves]).T


def _keyed_between_frames(scene: Scene) -> Iterator[_Keys]:
    for obj in baked_objects(scene):
        animation = obj.animation_data
        if not (animation and edits.is_bake(animation.action) and actions.plays_plainly(animation)):
            continue
        played = {
            (each.data_path, each.array_index): each for each in actions.played_curves(animation)
        }
        for owner, _ in edits.pose_stashes(obj):
            location, rotation = (
                [(owner.path_from_id(name), index) for index in range(len(getattr(owner, name)))]
                for name in ("location", rotation_property(owner.rotation_mode))
            )
            if all(key in played and not played[key].mute for key in location + rotation):
                node = Node(obj, "" if owner == obj else owner.name)
                keys = _Keys(
                    node, [played[key] for key in location], [played[key] for key in rotation]
                )
                if keys.needs_subframes:
                    yield keys


def _channels(file: Glb, index: int, moves: Floats, node: Node) -> dict[str, Floats]:
    """Each move is made from the pose that the exporter wrote, whatever it did about parents."""
    scale, start = file.first_value(index, "scale"), np.roll(file.first_value(index, "rotation"), 1)
    first = matrices.compose(
        matrices.from_quaternions(start) * scale, file.first_value(index, "translation")
    )
    # The exporter renames an object's own axes, but not a bone's.
    poses = first @ (moves if node.bone else _Y_UP @ moves @ _Y_UP.T)
    rotations = matrices.without_flips(matrices.to_quaternions(poses[:, :3, :3] / scale), start)
    return {"translation": poses[:, :3, 3], "rotation": np.roll(rotations, -1, axis=1)}
