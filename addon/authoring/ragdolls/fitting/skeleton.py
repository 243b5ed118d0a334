"""The body inside a rig: which bones make it up, which hangs from which, and its mirror plane."""

from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from .....solver.algebra.arrays import Floats
from .....solver.algebra.grouping import sum_by
from ....blender.hierarchy import bone_above
from ....blender.matrices import unit
from ...vector_math import MirrorPlane, distance_to_segment, length
from .name_parsing import PELVIS, read_names
from .skin_samples import PlanarView, Skin

_STRAY = 5e-4
"""A bone with a smaller share of the skin counts as bare."""
_NEAR, _TOUCHING, _MEETING = 0.15, 0.15, 0.02
_MATCH, _ON_PLANE = 0.03, 0.008
"""All five are shares of the skeleton's size."""
_ALIKE = 0.2
"""The share by which the bones of a cut-out's two limbs may differ in length."""
_END_ON = 1e-3
"""Of a bone's length."""


@dataclass(frozen=True)
class Symmetry(MirrorPlane):
    twins: dict[int, int] = field(default_factory=dict)
    """For each bone that is off the plane and has an image."""


class Skeleton:
    """Bones are numbered as in the armature. Controls and helpers are not among its `members`."""

    def __init__(
        self,
        armature: Any,
        skin: Skin | None,
        mapped: Collection[str],
        chosen: Collection[str],
        view: PlanarView | None = None,
    ) -> None:
        """With a `view` it is a cut-out, and is projected on to the plane."""
        bones = armature.data.bones
        self.skin = skin
        self.names: list[str] = [bone.name for bone in bones]
        self.index = {name: index for index, name in enumerate(self.names)}
        self.words = read_names(self.names)
        self.heads: Floats = np.array([bone.head_local for bone in bones], dtype=float)
        self.tails: Floats = np.array([bone.tail_local for bone in bones], dtype=float)
        self.rig_parent = [self.index[bone.parent.name] if bone.parent else None for bone in bones]
        self.world_up = unit(np.linalg.inv(np.array(armature.matrix_world)[:3, :3])[:, 2])
        self.view, self.origins = view, self.heads.copy()
        """The bones' heads as they are in the rig."""
        if view is not None:
            self.heads, self.tails = view.project(self.heads), view.project(self.tails)
            # A bone that points at the camera is only a pivot, so any way in the plane will do.
            lengths = np.array([[bone.length] for bone in bones])
            end_on = np.linalg.norm(self.tails - self.heads, axis=1)[:, None] < _END_ON * lengths
            self.tails = np.where(end_on, self.heads + lengths * view.up, self.tails)
            self.world_up = view.up
            self.skin = skin = skin and skin._replace(points=view.project(skin.points))
        self.area: Floats = np.zeros(len(bones))
        """Each bone's share of the skin."""
        self.centres = self.heads.copy()
        """The middle of each bone's skin."""
        if skin is not None:
            shares = skin.weights * skin.area[:, None]
            shares /= shares.sum()
            self.area = np.bincount(skin.bones.ravel(), shares.ravel(), len(bones))
            sums = sum_by(skin.bones, shares * skin.points.T[..., None], len(bones))
            self.centres = (sums / (self.area + 1e-300)).T

        self.members = sorted(self._body(bones) | {self.index[name] for name in (*mapped, *chosen)})
        self._link(armature)
        steps = [(bone, below) for bone in self.members if (below := self.children[bone])]
        aimed = [self._points_at(bone, below) for bone, below in steps]
        self.has_true_tails = sum(aimed) >= 0.6 * len(aimed)
        """Imported bones often point anywhere."""
        points = [point for bone in self.members for point in (self.heads[bone], self.tip(bone))]
        self.size = length(np.ptp(points, axis=0))
        while controls := [bone for bone in self.roots() if self._is_root_control(bone, mapped)]:
            self.members = [bone for bone in self.members if bone not in controls]
            self._link(armature)
        self.reversed: set[int] = set()
        """Bones that point to the body. Here their ends are swapped, as is their parenting."""
        self.backward = _join_loose_branches(self)
        """Bones that run towards the body, but whose tails do not show where their joints are."""
        self.symmetry = _pair_limbs(self, view) if view else _find_symmetry(self)
        self.twins = self.symmetry.twins if self.symmetry else {}

    def roots(self) -> list[int]:
        return [bone for bone in self.members if self.parent[bone] is None]

    def ancestry(self, bone: int | None) -> list[int]:
        """A bone and those above it, upwards."""
        return _path_up(bone, self.parent)

    def rig_ancestry(self, bone: int | None) -> list[int]:
        """The same by the rig's own parenting."""
        return _path_up(bone, self.rig_parent)

    def nearest(self, bone: int | None, among: Container[int]) -> int | None:
        return next((each for each in self.ancestry(bone) if each in among), None)

    def common_ancestor(self, bones: Iterable[int]) -> int | None:
        """The lowest bone that all of these are, or hang from."""
        first, *others = map(self.ancestry, bones)
        return next((bone for bone in first if all(bone in other for other in others)), None)

    def subtree(self, bone: int) -> list[int]:
        """Parents first."""
        found = [bone]
        for each in found:
            found.extend(self.children[each])
        return found

    def tip(self, bone: int) -> Floats:
        """Where a bone ends, going by its tail, or else by its skin or the bone before it."""
        head, above = self.heads[bone], self.parent[bone]
        if self.has_true_tails:
            return self.tails[bone]
        if self.area[bone] > _STRAY:
            return 2 * self.centres[bone] - head
        if above is None or length(head - self.heads[above]) == 0:
            return self.tails[bone]
        return head + 0.6 * (head - self.heads[above])

    def longest_path(self, bone: int) -> tuple[list[int], float]:
        """The longest run of bones down from one, and its length."""
        reach: dict[int, tuple[float, int | None]] = {}
        for each in reversed(self.subtree(bone)):
            head = self.heads[each]
            ways = [(length(self.heads[c] - head) + reach[c][0], c) for c in self.children[each]]
            reach[each] = max(ways) if ways else (length(self.tip(each) - head), None)
        path = [bone]
        while (onward := reach[path[-1]][1]) is not None:
            path.append(onward)
        return path, reach[bone][0]

    def spread(self, bone: int) -> float:
        """How far it and the bones below it get from its head."""
        return max(length(self.tip(each) - self.heads[bone]) for each in self.subtree(bone))

    def span(self, bone: int, other: int) -> float:
        return length(self.heads[bone] - self.heads[other])

    def area_below(self, bone: int) -> float:
        """The share of the skin that it and the bones below it have."""
        return float(self.area[self.subtree(bone)].sum())

    def is_bare(self, bone: int) -> bool:
        return self.skin is not None and self.area[bone] <= _STRAY

    def _body(self, bones: Any) -> set[int]:
        everything = range(len(bones))
        moving = [i for i, bone in enumerate(bones) if bone.use_deform or self.area[i] > 0]
        moving = moving or list(everything)
        generated = [i for i in moving if self.names[i].startswith("DEF-")]
        if len(generated) > 1 and any(name.startswith(("ORG-", "MCH-")) for name in self.names):
            return set(generated)
        if self.skin is not None:
            # A bare bone at the end of a limb still shows which way the limb points.
            skinned = {i for i in moving if self.area[i] > 0}
            moving = [i for i in moving if i in skinned or self.rig_parent[i] in skinned]
        wanted = {above for bone in moving for above in self.rig_ancestry(bone)}
        body = {bone for bone in wanted if not self._is_helper(bone)}
        return body or wanted

    def _is_helper(self, bone: int) -> bool:
        name = self.words[bone]
        if name.is_helper and self.area[bone] > 20 * _STRAY:
            return name.rank("twist roll tweak share corrective helper 捩") is not None
        return name.is_helper

    def _link(self, armature: Any) -> None:
        among = {self.names[bone] for bone in self.members}
        above = (bone_above(armature, name, among) for name in self.names)
        self.parent: list[int | None] = [None] * len(self.names)
        for bone, name in enumerate(above):
            # Two deform bones can each stand above the other, through their twins.
            if name is not None and bone not in self.ancestry(self.index[name]):
                self.parent[bone] = self.index[name]
        self.children: list[list[int]] = [[] for _ in self.names]
        for bone in self.members:
            if (parent := self.parent[bone]) is not None:
                self.children[parent].append(bone)

    def _points_at(self, bone: int, below: list[int]) -> bool:
        direction = unit(self.tails[bone] - self.heads[bone])
        return bool((unit(self.heads[below] - self.heads[bone]) @ direction).max() > 0.9)

    def _is_root_control(self, bone: int, mapped: Container[str]) -> bool:
        """Whether a top bone only moves the whole about."""
        below = self.children[bone]
        if not below or self.names[bone] in mapped:
            return False
        gap = max(self.span(child, bone) for child in below)
        far, named = gap > _NEAR * self.size, self.words[bone].is_root
        if self.area_below(bone):
            bare = self.area[bone] < (0.01 if named and far else _STRAY)
            return bool(bare and (far or named or len(below) == 1))
        if len(below) == 1 and (named or gap < 1e-3 * self.size):
            return True
        at_origin = length(self.heads[bone]) < 1e-3 * self.size
        is_base = at_origin and not self._points_at(bone, below) and len(self.subtree(bone)) > 8
        return far and (named or is_base)


def _path_up(bone: int | None, parents: list[int | None]) -> list[int]:
    found = []
    while bone is not None:
        found.append(bone)
        bone = parents[bone]
    return found


def _join_loose_branches(skeleton: Skeleton) -> set[int]:
    """Grow a tree from the likeliest trunk, the nearest loose branch first.

    A foot may be parented to the root for its IK, and an export may flatten a whole rig.
    A branch that touches it only with its tip, as Rigify's tails do, is reversed. Returns the
    bones of those that cannot be.
    """
    backward: set[int] = set()
    loose = sorted(skeleton.roots(), key=lambda root: _likeness_to_trunk(skeleton, root))
    while len(loose) > 1:
        best: dict[int, tuple[float, int]] = {}
        joined = loose.pop()
        for root in [root for root in loose if _runs_into(skeleton, root, joined)]:
            loose.remove(root)
            if skeleton.has_true_tails:
                root = _reverse(skeleton, root, joined)  # noqa: PLW2901
            else:
                backward.update(skeleton.subtree(root))
            skeleton.parent[root] = joined
            skeleton.children[joined].append(root)
        while True:
            for root, cost in _joining_costs(skeleton, joined, loose).items():
                best[root] = min(cost, best.get(root, cost))
            if not best:
                break
            joined = min(best, key=best.__getitem__)
            skeleton.parent[joined] = parent = best.pop(joined)[1]
            skeleton.children[parent].append(joined)
            loose.remove(joined)
    return backward


def _runs_into(skeleton: Skeleton, root: int, trunk: int) -> bool:
    """Whether a lesser chain ends where the trunk begins."""
    bones = skeleton.subtree(root)
    if not 1 < len(bones) < len(skeleton.subtree(trunk)) / 2:
        return False
    tips = np.array([skeleton.tip(bone) for bone in bones[1:]])
    gap = np.linalg.norm(tips - skeleton.heads[trunk], axis=1).min()
    return bool(gap < _MEETING * skeleton.size < skeleton.span(root, trunk))


def _reverse(skeleton: Skeleton, root: int, trunk: int) -> int:
    """Hang a branch from where it meets the trunk, pointing outwards. Returns its new root."""
    heads, tails = skeleton.heads, skeleton.tails
    nearest = min(skeleton.subtree(root), key=lambda bone: length(tails[bone] - heads[trunk]))
    for upper, lower in pairwise(skeleton.ancestry(nearest)):
        skeleton.children[lower].remove(upper)
        skeleton.children[upper].append(lower)
        skeleton.parent[lower] = upper
    skeleton.parent[nearest] = None
    for bone in skeleton.subtree(nearest):
        above = skeleton.parent[bone]
        start = heads[trunk] if above is None else tails[above]
        if length(tails[bone] - start) < length(heads[bone] - start):
            heads[bone], tails[bone] = tails[bone].copy(), heads[bone].copy()
            skeleton.reversed.add(bone)
    return nearest


def _likeness_to_trunk(skeleton: Skeleton, root: int) -> tuple[bool, bool, float, int]:
    name, bones = skeleton.words[root], skeleton.subtree(root)
    is_pelvis = name.rank(PELVIS) is not None
    return name.side is None, is_pelvis, float(skeleton.area[bones].sum()), len(bones)


def _joining_costs(
    skeleton: Skeleton, branch: int, loose: list[int]
) -> dict[int, tuple[float, int]]:
    """For each loose root that touches a branch: the cost of joining it, and where."""
    bones = skeleton.subtree(branch)
    bones = [bone for bone in bones if not skeleton.is_bare(bone)] or bones
    tips = np.array([skeleton.tip(bone) for bone in bones])
    costs = {}
    for root in loose:
        gaps = distance_to_segment(skeleton.heads[root], skeleton.heads[bones], tips)
        # Of two bones that meet here, the one that ends here.
        cost = gaps + 0.1 * np.linalg.norm(tips - skeleton.heads[root], axis=1)
        cost[[skeleton.words[b].side not in (None, skeleton.words[root].side) for b in bones]] = (
            np.inf
        )
        if cost.min() < _TOUCHING * skeleton.size:
            costs[root] = (float(cost.min()), bones[cost.argmin()])
    return costs


def _find_symmetry(skeleton: Skeleton) -> Symmetry | None:
    """Try the plane between each two branches of about one length."""
    best, best_score = None, 0.0
    for bone in skeleton.members:
        if len(skeleton.children[bone]) < 2:
            continue
        paths = sorted(map(skeleton.longest_path, skeleton.children[bone]), key=lambda way: -way[1])
        for (a, reach_a), (b, reach_b) in combinations(paths[:8], 2):
            if len(a) != len(b) or reach_b < max(0.8 * reach_a, 0.1 * skeleton.size):
                continue
            one, other = skeleton.heads[a].mean(0), skeleton.heads[b].mean(0)
            if length(one - other) > 2 * _ON_PLANE * skeleton.size:
                found = Symmetry.between(one, other)
                if (score := _find_twins(skeleton, found)) > best_score:
                    best, best_score = found, score
    return best if best_score > 0.6 * len(skeleton.members) else None


def _find_twins(skeleton: Skeleton, found: Symmetry) -> float:
    """Fill in its twins, and score it."""
    members = skeleton.members
    heads = skeleton.heads[members]
    central = np.abs(found.side(heads)) < _ON_PLANE * skeleton.size
    gaps = np.linalg.norm(found.mirror(heads)[:, None] - heads, axis=-1) / skeleton.size
    # Bones can share a head, so their depths tell them apart.
    depth = np.array([len(skeleton.ancestry(bone)) for bone in members])
    cost = gaps + 1e-3 * np.abs(depth[:, None] - depth) + np.eye(len(members)) + central
    for row, column in enumerate(cost.argmin(1)):
        if not central[row] and cost[row, column] < _MATCH:
            found.twins[members[row]] = members[column]
    return len(found.twins) + central.sum() - gaps.min(1).mean()


def _pair_limbs(skeleton: Skeleton, view: PlanarView) -> Symmetry:
    """A cut-out's branches from one bone that are alike, however they are posed."""
    twins: dict[int, int] = {}
    for bone in skeleton.members:
        paths = [skeleton.longest_path(child)[0] for child in skeleton.children[bone]]
        pairs = [(_unlikeness(skeleton, a, b), a, b) for a, b in combinations(paths, 2)]
        for cost, a, b in sorted(pairs):
            if cost < _ALIKE and twins.keys().isdisjoint([*a, *b]):
                twins |= dict(zip([*a, *b], [*b, *a], strict=True))
    return Symmetry(view.normal, 0.0, twins)


def _unlikeness(skeleton: Skeleton, a: list[int], b: list[int]) -> float:
    if len(a) != len(b):
        return np.inf
    one, other = (
        np.linalg.norm(np.diff([*skeleton.heads[path], skeleton.tip(path[-1])], axis=0), axis=1)
        for path in (a, b)
    )
    cost = np.abs(one - other).sum() + 0.2 * skeleton.span(a[0], b[0])
    return float(cost / (one.sum() + 1e-300))
