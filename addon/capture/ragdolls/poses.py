"""Where each bone of a ragdoll is within its part, on every frame.

The joints' anchors and the baked keys both come from here, which keeps the skin whole.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...properties.access import pose_bones, tumble_of
from ..nodes import Node
from ..samples import Samples
from .hierarchy import PartHierarchy

_NOISE = 1e-5
"""Relative. Blender's matrices are single precision."""
_REJOIN = 0.3
"""Seconds in which a held bone returns to its animation, unless Follow rises faster."""


class RagdollPoses:
    """Matrices are (frames, 4, 4), in scene units."""

    def __init__(
        self, hierarchy: PartHierarchy, samples: Samples, rate: float, free: Sequence[slice] = ()
    ) -> None:
        self.hierarchy, self.armature, self._samples = hierarchy, hierarchy.armature, samples
        self.keys_only = False
        """Its bake must play with no change to the armature."""
        self._efforts: dict[str, Floats] = {}
        self.follow = {name: self._effort(name, "follow") for name in hierarchy.parts}
        for follow, frames in product(self.follow.values(), free):
            follow[frames] = 0.0
        self._frame_rate, self._held = rate, set[str]()
        self.strength = {name: self._effort(name, "strength") for name in hierarchy.parts}
        self._shares = {
            name: _animation_weights(self.follow[name], self.strength[name], rate)
            for name in hierarchy.parts
        }
        moves = any(len(self.poses(bone.name)) > 1 for bone in pose_bones(self.armature))
        self._distinct = slice(None if moves else 1)
        """The frames that can differ."""
        self._size = max(np.ptp([self.poses(name)[0, :3, 3] for name in hierarchy.parts], axis=0))
        self.mounts: dict[str, Floats] = {}
        """The parts, and the bones that are held against their animation, in their part's frame."""
        for name in hierarchy.parts:
            stretch = matrices.inverse(samples.rigid[Node(self.armature, name)]) @ self.poses(name)
            self.mounts[name] = self._on_all_frames(self._held_in(name, stretch))
        self.hold(hierarchy.structural)

    def hold(self, names: Iterable[str]) -> None:
        """Keep some bones still in their parts for as long as those are limp."""
        for name in sorted(names, key=lambda name: len(self.hierarchy.lineage(name))):
            self._held.add(name)
            if name not in self.mounts and (placed := self._held_in_part(name)) is not None:
                self.mounts[name] = placed

    def let_go(self, spans: Sequence[slice]) -> "RagdollPoses":
        """The same, but with no Follow on those frames."""
        released = RagdollPoses(self.hierarchy, self._samples, self._frame_rate, spans)
        released.hold(self._held)
        released.keys_only = self.keys_only
        return released

    @property
    def owns_its_bones(self) -> bool:
        """Whether its armature data can be changed for a bake, with nothing else the worse."""
        data: Any = self.armature.data
        shared = self.keys_only or data.users - data.use_fake_user > 1
        return not shared and data.library is None and data.override_library is None

    def tries(self, part: str) -> bool:
        """Whether a part ever makes use of its animation."""
        return bool(self.follow[part].any() or self.strength[part].any())

    def world(self, name: str) -> Floats:
        """A bone's animation."""
        return self._on_all_frames(self.poses(name))

    def poses(self, name: str) -> Floats:
        """The same, but only one if it stays still."""
        return self._samples.world[Node(self.armature, name)]

    def _on_all_frames(self, poses: Floats) -> Floats:
        return poses if len(poses) > 1 else poses.repeat(self._samples.count, 0)

    def _held_in(self, part: str, poses: Floats) -> Floats:
        return _hold_while_limp(poses, self._shares[part]) if len(poses) > 1 else poses

    def mount(self, name: str) -> str | None:
        """The bone against which this one keeps its animation. None is the armature."""
        return next((each for each in self.hierarchy.lineage(name) if each in self.mounts), None)

    def in_part(self, name: str) -> Floats:
        """Of a bone that follows a part, in the frame of that part's body."""
        mount = self.mount(name)
        assert mount is not None
        if mount == name:
            return self.mounts[name]
        return self._on_all_frames(
            self.mounts[mount][self._distinct]
            @ matrices.inverse(self.poses(mount))
            @ self.poses(name)
        )

    def anchors(self, part: str) -> Floats:
        """(frames, 3): a joined part's head, in the frame of the part above it."""
        above = self.hierarchy.above[part]
        local = matrices.inverse(self.poses(above)) @ self.poses(part)
        heads = self._held_in(
            self.hierarchy.joined[part], matrices.compose(np.eye(3), local[:, :3, 3])
        )
        return self.without_noise((self.in_part(above)[self._distinct] @ heads)[:, :3, 3])

    def without_noise(self, points: Floats) -> Floats:
        """(frames, 3), or (1, 3) if they differ only by rounding."""
        moves = len(points) > 1 and np.ptp(points, axis=0).max() > _NOISE * self._size
        return points if moves else points[:1]

    def _held_in_part(self, name: str) -> Floats | None:
        """None if holding the bone changes nothing."""
        hierarchy, world = self.hierarchy, self.world(name)
        shares, above = self._shares[hierarchy.lineage(name)[-1]], hierarchy.above[name]
        if self._distinct.stop or (shares == 1).all() or not matrices.scales(world).all():
            return None
        local = matrices.inverse(self.world(above)) @ world
        placed, playing = self.in_part(above) @ _hold_while_limp(local, shares), self.in_part(name)
        change = np.abs(placed - playing).max(axis=0)
        turned = change[:3, :3].max() > _NOISE * matrices.scales(world).max()
        return placed if turned or change[:3, 3].max() > _NOISE * self._size else None

    def _effort(self, name: str, setting: str) -> Floats:
        bone = Node(self.armature, name).owner
        own = getattr(tumble_of(bone), f"use_{setting}")
        group = f"{bone.path_from_id()}.tumble" if own else "tumble.ragdoll"
        if (path := f"{group}.{setting}") not in self._efforts:
            limits = tumble_of(bone).bl_rna.properties[setting]
            values = self._samples.setting(self.armature, path)
            self._efforts[path] = np.clip(values, limits.hard_min, limits.hard_max)
        return self._efforts[path]


def _animation_weights(follow: Floats, strength: Floats, frame_rate: float) -> Floats:
    """(frames,): how far a bone is from where it was last held (0) to its animation (1)."""
    trying = (follow > 0) | (strength > 0)
    if not trying.any():
        return follow
    frames = np.arange(len(trying))
    since = frames - np.maximum.accumulate(np.where(trying, -np.inf, frames))
    eased = np.minimum(since / (_REJOIN * frame_rate), 1.0)
    shares = np.maximum(eased * eased * (3 - 2 * eased), follow)
    # A dip in Follow must not bring the old pose back.
    for frame in np.flatnonzero(trying[1:]) + 1:
        shares[frame] = max(shares[frame], shares[frame - 1])
    return shares


def _hold_while_limp(animation: Floats, shares: Floats) -> Floats:
    """(frames, 4, 4), from an animation of that shape."""
    if not shares[1:].any():
        return np.broadcast_to(animation[:1], animation.shape)
    result = animation.copy()
    kept = animation[0]
    for frame in np.flatnonzero(shares[1:] < 1) + 1:
        if shares[frame] == 0:
            result[frame] = kept = result[frame - 1]
        else:
            result[frame] = _blend(kept, animation[frame], shares[frame])
    return result


def _blend(start: Floats, end: Floats, share: float) -> Floats:
    """Turns and stretches apart, so that a bone keeps its length on the way."""
    pair, weights = np.array([start, end]), np.array([1 - share, share])
    turns = matrices.rotation_of(pair)
    quaternions = matrices.to_quaternions(turns)
    quaternions = matrices.without_flips(quaternions, quaternions[0])
    turn = matrices.from_quaternions(matrices.unit(weights @ quaternions))
    stretch = np.tensordot(weights, turns.swapaxes(1, 2) @ pair[:, :3, :3], 1)
    return matrices.compose(turn @ stretch, weights @ pair[:, :3, 3])
