"""Where each bone of a ragdoll is within its part, on every frame.

The joints' anchors and the baked keys both come from here, which keeps the skin whole.
"""

import copy
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np

from ....solver.algebra.arrays import Floats
from ....solver.controllers.ragdolls.hits import REJOIN_TIME
from ...blender import matrices
from ...properties.access import pose_bones, tumble_of
from ...properties.ragdolls import part_roles
from ..nodes import Node
from ..samples import Samples
from .hierarchy import PartHierarchy

_NOISE = 1e-5
"""Relative. Blender's matrices are single precision."""
_RELAXING = 0.5
"""Seconds in which a limp hand opens."""
_GRIP_SWAY = 0.15
"""A hand's share. It must give a little, as the arm is a closed chain."""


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
        sway = np.clip(samples.setting(self.armature, "tumble.ragdoll.sway"), 0.0, 1.0)
        for name, share in _sway_shares(hierarchy).items() if sway.any() else ():
            self.follow[name] = self.follow[name] * (1 - share * sway)
        for follow, frames in product(self.follow.values(), free):
            follow[frames] = 0.0
        self._frame_rate, self.held, self._rows = rate, set[str](), samples.take_rows
        self.strength = {name: self._effort(name, "strength") for name in hierarchy.parts}
        self.reflexes, self.balance = (
            np.clip(samples.setting(self.armature, f"tumble.ragdoll.{name}"), 0.0, 1.0)
            for name in ("reflexes", "balance")
        )
        self._shares = {
            name: _animation_weights(self.follow[name], self.strength[name], self._rows, rate)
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

    def hold(self, names: Iterable[str], relaxed: Container[str] = ()) -> None:
        """Stop some bones in their parts while those are limp. The `relaxed` ease to rest."""
        for name in sorted(names, key=lambda name: len(self.hierarchy.lineage(name))):
            self.held.add(name)
            if name not in self.mounts:
                placed = self._held_in_part(name, relaxes=name in relaxed)
                self.mounts |= {} if placed is None else {name: placed}

    def move(self, moves: Mapping[str, Floats]) -> None:
        """Move some bones in their part's frame, with all that they carry but other parts."""
        if not moves:
            return
        hierarchy = self.hierarchy
        ways = (hierarchy.lineage(hierarchy.above[name]) for name in hierarchy.joined)
        staying = {each for way in ways for each, above in pairwise(way) if above in moves}
        for name in staying.union(moves):
            self.mounts[name] = self.in_part(name)
        for name, placed in self.mounts.items():
            lineage = hierarchy.lineage(name)
            first = next((each for each in lineage if each in moves or each in staying), "")
            if first in moves:
                self.mounts[name] = moves[first] @ placed

    def copy(self) -> "RagdollPoses":
        """One whose bones can be moved, even if the animation is still."""
        made = copy.copy(self)
        made.mounts, made.held, made._distinct = dict(self.mounts), set(self.held), slice(None)
        return made

    def let_go(self, spans: Sequence[slice]) -> "RagdollPoses":
        """The same, but with no Follow on those frames."""
        released = RagdollPoses(self.hierarchy, self._samples, self._frame_rate, spans)
        released.hold(self.held)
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
        return any(map(np.any, (self.follow[part], self.strength[part], self.balance)))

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

    def heads(self, part: str) -> Floats:
        """(frames or 1, 3): a joined part's head, or its tail if it turns there, in the frame of
        the part above it."""
        above = self.hierarchy.above[part]
        local = matrices.inverse(self.poses(above)) @ self.poses(part)
        points = local[:, :3] @ self.hierarchy.joint_points[part]
        heads = self._held_in(self.hierarchy.joined[part], matrices.compose(np.eye(3), points))
        return self.without_noise((self.in_part(above)[self._distinct] @ heads)[:, :3, 3])

    def joint_point(self, part: str) -> Floats:
        """(3,): the same end of a part's bone, in its own frame."""
        return self.mounts[part][0, :3, :3] @ self.hierarchy.joint_points[part][:3]

    def pivot(self, part: str) -> Floats:
        """(3,): a part's joint in its own frame. It is at one end, or amid the bones that share
        its bend, since a curve takes its end nearly where a turn about its middle would."""
        if part not in self.hierarchy.bending:
            return self.joint_point(part)
        names = [*self.hierarchy.bending[part], part]
        bones = [Node(self.armature, each).owner.bone for each in names]
        into_part = self.mounts[part][0] @ np.array(bones[-1].matrix_local.inverted())
        heads = matrices.transform(into_part, np.array([bone.head_local for bone in bones]))
        if len(bones) == 2 and bones[0].bbone_segments > 1:
            return heads[0]  # A lone Bendy Bone curves by itself, so it can take the whole bend.
        # Where the part above curves too, the same bend needs half the lever.
        return heads[1:].mean(0) / 2 if names[0] == self.hierarchy.joined[part] else heads.mean(0)

    def anchors(self, part: str) -> Floats:
        """(frames or 1, 3): a joined part's joint, in the frame of the part above it."""
        anchors = self.heads(part)
        if part in self.hierarchy.bending:
            anchors = self.without_noise(anchors + self.unbent_turns(part) @ self.pivot(part))
        # An anchor that moves at all, if only by rounding, keeps a corpse awake.
        is_moving = self._shares[part] + self._shares[self.hierarchy.joined[part]] > 0
        is_moving[0] = True
        return anchors[matrices.last_true_indices(is_moving)] if len(anchors) > 1 else anchors

    def unbent_turns(self, part: str) -> Floats:
        """(frames, 3, 3): a joined part in the frame of the one above, as animated or last held."""
        above = self.hierarchy.above[part]
        local = self._held_in(part, matrices.inverse(self.poses(above)) @ self.poses(part))
        frames = self.in_part(above) @ local @ matrices.inverse(self.mounts[part])
        return matrices.rotations_over_time(frames)

    def without_noise(self, points: Floats) -> Floats:
        """(frames, 3), or (1, 3) if they differ only by rounding."""
        moves = len(points) > 1 and np.ptp(points, axis=0).max() > _NOISE * self._size
        return points if moves else points[:1]

    def _held_in_part(self, name: str, *, relaxes: bool) -> Floats | None:
        """None if holding the bone changes nothing."""
        hierarchy, world = self.hierarchy, self.world(name)
        shares, above = self._shares[hierarchy.lineage(name)[-1]], hierarchy.above[name]
        if self._distinct.stop or (shares == 1).all() or not matrices.scales(world).all():
            return None
        local, rest = matrices.inverse(self.world(above)) @ world, None
        # A figure that is limp throughout keeps a pose that was given to it by hand.
        if relaxes and (shares.any() or np.ptp(matrices.rotation_of(local), axis=0).max() > _NOISE):
            upper, own = (Node(self.armature, each).owner.bone for each in (above, name))
            rest = matrices.rotation_of(np.array(upper.matrix_local.inverted() @ own.matrix_local))
        held = _hold_while_limp(local, shares, rest, self._rows / (_RELAXING * self._frame_rate))
        placed, playing = self.in_part(above) @ held, self.in_part(name)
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


def _sway_shares(hierarchy: PartHierarchy) -> dict[str, float]:
    """How much Sway loosens each part. An Own Follow is left as it is."""
    roles, found = part_roles(hierarchy.armature), {}
    legs = {name for name, role in roles.items() if role.startswith("thigh")}
    for name in hierarchy.joined:
        is_own = tumble_of(Node(hierarchy.armature, name).owner).use_follow
        if not is_own and legs.isdisjoint(hierarchy.path(name)):
            is_end = name not in hierarchy.joined.values()
            grips = is_end and roles.get(name, "").startswith(("hand", "forearm"))
            found[name] = _GRIP_SWAY if grips else 1.0
    return found


def _animation_weights(follow: Floats, strength: Floats, rows: Floats, frame_rate: float) -> Floats:
    """(frames,): how far a bone is from where it was last held (0) to its animation (1)."""
    trying = (follow > 0) | (strength > 0)
    if not trying.any():
        return follow
    # A retime is limp all the way to a frame on which its take is.
    trying &= trying[np.minimum(np.searchsorted(rows, np.ceil(rows)), len(rows) - 1)]
    since = rows - np.maximum.accumulate(np.where(trying, -np.inf, rows))
    shares = np.maximum(_eased(since / (REJOIN_TIME * frame_rate)), follow * trying)
    # A dip in Follow must not bring the old pose back.
    for frame in np.flatnonzero(trying[1:]) + 1:
        shares[frame] = max(shares[frame], shares[frame - 1])
    return shares


def _eased(shares: Floats) -> Floats:
    shares = np.minimum(shares, 1.0)
    return shares * shares * (3 - 2 * shares)


def _hold_while_limp(
    animation: Floats, shares: Floats, rest: Floats | None = None, clock: Floats | None = None
) -> Floats:
    """(frames, 4, 4), from an animation of that shape. It may turn to `rest` while the `clock`
    (frames,) goes on by one."""
    result, kept = animation.copy(), animation[0]
    is_limp = shares[1:] == 0
    cuts = np.flatnonzero(np.diff(is_limp)) + 1
    for run in np.split(np.arange(1, len(shares)), cuts) if len(is_limp) else ():
        if is_limp[run[0] - 1]:
            result[run] = held = result[run[0] - 1]
            if rest is not None and clock is not None:
                relaxed = held.copy()
                relaxed[:3, :3] = rest @ matrices.rotation_of(held).T @ held[:3, :3]
                result[run] = _blend(held, relaxed[None], _eased(clock[run] - clock[run[0] - 1]))
            kept = result[run[-1]]
        elif len(rising := run[shares[run] < 1]):
            result[rising] = _blend(kept, animation[rising], shares[rising])
    return result


def _blend(start: Floats, ends: Floats, shares: Floats) -> Floats:
    """(n, 4, 4). Turns and stretches apart, so that a bone keeps its length on the way."""
    poses, shares = np.concatenate([start[None], ends]), shares[:, None]
    turns = matrices.rotation_of(poses)
    quaternions = matrices.to_quaternions(turns)
    quaternions *= np.where(quaternions @ quaternions[0] < 0, -1.0, 1.0)[:, None]
    stretches = (turns.swapaxes(1, 2) @ poses[:, :3, :3]).reshape(-1, 9)
    turn, stretch, place = (
        (1 - shares) * each[0] + shares * each[1:]
        for each in (quaternions, stretches, poses[:, :3, 3])
    )
    linear = matrices.from_quaternions(matrices.unit(turn)) @ stretch.reshape(-1, 3, 3)
    return matrices.compose(linear, place)
