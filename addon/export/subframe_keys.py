"""Keys that lie between frames, which an exporter that samples whole frames would miss."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ...solver.algebra.arrays import Floats
from ..blender import actions, matrices
from ..blender.fcurves import MOST_KEYS_A_FRAME, subdivide_times
from ..blender.key_signatures import read_key_array
from ..blender.rotation_modes import delta_rotation, rotation_matrices, rotation_property
from ..capture.nodes import Node
from ..properties.access import pose_bones

_ARC = 0.06
"""The most turn between keys, in radians, of an origin that goes round in a curve. A file has
straight lines, which then miss by 1/2000 of the curve's radius."""
MOST_SAMPLES = 32
_AGREEMENT = 1e-3
"""As a share of a pose's own size. Exporters round, and drop motion that is smaller."""


class SubframeKeys:
    """The location and rotation curves of an object or a bone, over a range of frames."""

    def __init__(
        self, node: Node, location: list[FCurve], rotation: list[FCurve], span: range
    ) -> None:
        self.node, self._location, self._rotation, self._span = node, location, rotation, span
        self.name = node.obj.name
        """Its name in the file. The object itself may give that up to a stand-in."""
        keyed = np.concatenate(
            [read_key_array(each, "co", size=2)[::2] for each in location + rotation]
        )
        inside = keyed[(span[0] < keyed) & (keyed < span[-1])]
        self._keyed = np.union1d(inside.astype(float), span)
        self._curved = any(key.interpolation == "BEZIER" for key in location[0].keyframe_points[:1])

    @property
    def most_per_frame(self) -> int:
        return int(np.bincount((self._keyed - self._span[0]).astype(int)).max())

    @property
    def lie_between_frames(self) -> bool:
        return len(self._span) > 1 and (self.most_per_frame > 1 or self._curved)

    def frames(self) -> Floats:
        """Every whole frame, and as many between as straight lines need."""
        frames = self._keyed
        if not self._curved:
            return frames
        rotations = self._rotations(frames)
        cosines = ((rotations[:-1] * rotations[1:]).sum(axis=(1, 2)) - 1) / 2
        counts = np.arccos(np.clip(cosines, -1, 1)) / _ARC
        most = np.floor(MOST_KEYS_A_FRAME * np.diff(frames))
        return subdivide_times(frames, np.minimum(counts, most))

    def fill_in(
        self, places: Floats, turns: Floats, scales: Floats, axes: Floats
    ) -> tuple[Floats, Floats, Floats] | None:
        """The frames, places and quaternions that join up what an exporter wrote on whole frames.

        `axes` turns Blender's axes into the file's. Each move is made from the first written pose,
        whatever the exporter did about parents. None if more than these keys moves the node.
        """
        written = matrices.compose(matrices.from_quaternions(turns) * scales[:, None], places)
        whole = written[0] @ axes @ self._moves(np.array(self._span, float)) @ axes.T
        error = np.abs(whole - written).max()
        if error > _AGREEMENT * np.abs(written[:, :3]).max() or not scales[0].all():
            return None
        frames = self.frames()
        poses = written[0] @ axes @ self._moves(frames) @ axes.T
        turns = matrices.to_quaternions(poses[:, :3, :3] / scales[0])
        return frames, poses[:, :3, 3], matrices.without_flips(turns, turns[0])

    def _moves(self, frames: Floats) -> Floats:
        """(frames, 4, 4): each pose, in the frame of the first."""
        owner = self.node.owner
        scale = np.array(owner.scale) * np.array(getattr(owner, "delta_scale", 1))
        poses = matrices.compose(self._rotations(frames) * scale, _evaluate(self._location, frames))
        return matrices.inverse(poses[0]) @ poses

    def _rotations(self, frames: Floats) -> Floats:
        owner = self.node.owner
        own = rotation_matrices(owner.rotation_mode, _evaluate(self._rotation, frames))
        return delta_rotation(owner, owner.rotation_mode) @ own


def find_subframe_keys(objects: list[Object], span: range) -> Iterator[SubframeKeys]:
    """Read from the curves alone, so that a finalized bake counts too."""
    for obj in objects:
        animation = obj.animation_data
        if not (animation and actions.plays_plainly(animation)):
            continue
        played = actions.unmuted_fcurves(animation)
        owners: list[Any] = [obj, *pose_bones(obj)]
        for owner in owners:
            location, rotation = (
                [(owner.path_from_id(name), index) for index in range(len(getattr(owner, name)))]
                for name in ("location", rotation_property(owner.rotation_mode))
            )
            if all(key in played for key in location + rotation) and all(owner.scale[:]):
                node = Node(obj, "" if owner == obj else owner.name)
                curves = ([played[key] for key in each] for each in (location, rotation))
                keys = SubframeKeys(node, next(curves), next(curves), span)
                if keys.lie_between_frames:
                    yield keys


def samples_per_frame(subframe_keys: list[SubframeKeys]) -> int:
    """For exporters that sample evenly. A power of two, so that whole frames are hit exactly."""
    most = max((keys.most_per_frame for keys in subframe_keys), default=1)
    return min(2 ** math.ceil(math.log2(most)), MOST_SAMPLES)


def _evaluate(curves: list[FCurve], frames: Floats) -> Floats:
    return np.array([list(map(curve.evaluate, frames.tolist())) for curve in curves]).T
