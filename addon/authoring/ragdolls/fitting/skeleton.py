"""The body inside a rig: which bones make it up, which hangs from which, and its mirror plane.

A foot may be parented to the root for its IK, and an export may flatten a whole rig.
"""

from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from .....solver.algebra.arrays import Floats
from ....blender.bone_hierarchy import bone_above
from ....blender.matrices import unit
from ...vector_math import distance_to_segment, length
from .names import PELVIS, read_names
from .planar_skin import View
from .skin import Skin

_STRAY = 5e-4
"""A bone with a smaller share of the skin counts as bare."""
_NEAR = 0.15
"""Of the figure's size."""
_END_ON = 1e-3
"""Of a bone's length."""


class Skeleton:
    """Bones are numbered as in the armature. Controls and helpers are not among its `members`."""

    def __init__(
        self,
        armature: Any,
        skin: Skin | None,
        mapped: Collection[str],
        chosen: Collection[str],
        view: View | None = None,
    ) -> None:
        """With a `view` it is a cut-out, and is pressed flat."""
        bones = armature.data.bones
        self.skin = skin
        self.names: list[str] = [bone.name for bone in bones]
        self.index = {name: index for index, name in enumerate(self.names)}
        self.words = read_names(self.names)
        self.heads: Floats = np.array([bone.head_local for bone in bones], dtype=float)
        self.tails: Floats = np.array([bone.tail_local for bone in bones], dtype=float)
        self.rig_parent = [self.index[bone.parent.name] if bone.parent else None for bone in bones]
        self.world_up = unit(np.linalg.inv(np.array(armature.matrix_world)[:3, :3])[:, 2])
        self.view, self.origins = view, self.heads
        """The bones' heads as they are in the rig."""
        if view is not None:
            self.heads, self.tails = view.pressed(self.heads), view.pressed(self.tails)
            # A bone that points at the camera is only a pivot, so any way in the plane will do.
            lengths = np.array([[bone.length] for bone in bones])
            end_on = np.linalg.norm(self.tails - self.heads, axis=1)[:, None] < _END_ON * lengths
            self.tails = np.where(end_on, self.heads + lengths * view.up, self.tails)
            self.world_up = view.up
            self.skin = skin = skin and replace(skin, points=view.pressed(skin.points))
        self.area: Floats = np.zeros(len(bones))
        """Each bone's share of the skin."""
        self.centres = self.heads.copy()
        """The middle of each bone's skin."""
        if skin is not None:
            shares = skin.weights * skin.area[:, None]
            shares /= shares.sum()
            self.area = np.bincount(skin.bones.ravel(), shares.ravel(), len(bones))
            for axis, places in enumerate(skin.points.T):
                sums = np.bincount(skin.bones.ravel(), (shares.T * places).T.ravel(), len(bones))
                self.centres[:, axis] = sums / (self.area + 1e-300)

        self.members = sorted(self._body(bones) | {self.index[name] for name in (*mapped, *chosen)})
        self._link(armature)
        steps = [(bone, below) for bone in self.members if (below := self.children[bone])]
        aimed = [self._points_at(bone, below) for bone, below in steps]
        self.has_true_tails = sum(aimed) >= 0.6 * len(aimed)
        """Imported bones often point anywhere."""
        points = [point for bone in self.members for point in (self.heads[bone], self.tip(bone))]
        self.size = length(np.ptp(points, axis=0))
        while stand := [bone for bone in self.roots() if self._is_stand(bone, mapped)]:
            self.members = [bone for bone in self.members if bone not in stand]
            self._link(armature)
        self.backward = join_loose_ends(self)
        """Bones that run towards the body. A joint is at a bone's head, so they can have none."""

    def roots(self) -> list[int]:
        return [bone for bone in self.members if self.parent[bone] is None]

    def lineage(self, bone: int | None) -> list[int]:
        """A bone and those above it, upwards."""
        found = []
        while bone is not None:
            found.append(bone)
            bone = self.parent[bone]
        return found

    def rig_lineage(self, bone: int | None) -> list[int]:
        """The same by the rig's own parenting."""
        found = []
        while bone is not None:
            found.append(bone)
            bone = self.rig_parent[bone]
        return found

    def nearest(self, bone: int | None, among: Container[int]) -> int | None:
        return next((each for each in self.lineage(bone) if each in among), None)

    def fork(self, bones: Iterable[int]) -> int | None:
        """The lowest bone that all of these are, or hang from."""
        first, *others = map(self.lineage, bones)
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
            fleshed = {i for i in moving if self.area[i] > 0}
            moving = [i for i in moving if i in fleshed or self.rig_parent[i] in fleshed]
        wanted = {above for bone in moving for above in self.rig_lineage(bone)}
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
            if name is not None and bone not in self.lineage(self.index[name]):
                self.parent[bone] = self.index[name]
        self.children: list[list[int]] = [[] for _ in self.names]
        for bone in self.members:
            if (parent := self.parent[bone]) is not None:
                self.children[parent].append(bone)

    def _points_at(self, bone: int, below: list[int]) -> bool:
        direction = unit(self.tails[bone] - self.heads[bone])
        return bool((unit(self.heads[below] - self.heads[bone]) @ direction).max() > 0.9)

    def _is_stand(self, bone: int, mapped: Container[str]) -> bool:
        """Whether a top bone only carries the figure about."""
        below = self.children[bone]
        if not below or self.names[bone] in mapped:
            return False
        gap = max(length(self.heads[child] - self.heads[bone]) for child in below)
        far, named = gap > _NEAR * self.size, self.words[bone].is_root
        if self.area[self.subtree(bone)].any():
            bare = self.area[bone] < (0.01 if named and far else _STRAY)
            return bool(bare and (far or named or len(below) == 1))
        at_origin = length(self.heads[bone]) < 1e-3 * self.size
        is_idle = len(below) == 1 and (named or gap < 1e-3 * self.size)
        return (
            is_idle
            or (named and far)
            or (
                far
                and at_origin
                and not self._points_at(bone, below)
                and len(self.subtree(bone)) > 8
            )
        )


if TYPE_CHECKING:
    pass

_TOUCHING, _MEETING = 0.15, 0.02
"""Of the figure's size."""


def join_loose_ends(figure: "Skeleton") -> set[int]:
    """Grow a tree from the likeliest trunk, the nearest loose branch first.

    Returns the bones of the branches that touch it only with their tips, as Rigify's tails do.
    """
    backward: set[int] = set()
    loose = sorted(figure.roots(), key=lambda root: _likeness_to_trunk(figure, root))
    while len(loose) > 1:
        best: dict[int, tuple[float, int]] = {}
        joined = loose.pop()
        for root in [root for root in loose if _runs_into(figure, root, joined)]:
            backward.update(figure.subtree(root))
            figure.parent[root] = joined
            figure.children[joined].append(root)
            loose.remove(root)
        while True:
            for root, offer in _offers(figure, joined, loose).items():
                best[root] = min(offer, best.get(root, offer))
            if not best:
                break
            joined = min(best, key=best.__getitem__)
            figure.parent[joined] = parent = best.pop(joined)[1]
            figure.children[parent].append(joined)
            loose.remove(joined)
    return backward


def _runs_into(figure: "Skeleton", root: int, trunk: int) -> bool:
    """Whether a lesser chain ends where the trunk begins."""
    bones = figure.subtree(root)
    if not 1 < len(bones) < len(figure.subtree(trunk)) / 2:
        return False
    tips = np.array([figure.tip(bone) for bone in bones[1:]])
    gap = np.linalg.norm(tips - figure.heads[trunk], axis=1).min()
    return bool(gap < _MEETING * figure.size < length(figure.heads[root] - figure.heads[trunk]))


def _likeness_to_trunk(figure: "Skeleton", root: int) -> tuple[bool, bool, float, int]:
    name, bones = figure.words[root], figure.subtree(root)
    is_pelvis = name.rank(PELVIS) is not None
    return name.side is None, is_pelvis, float(figure.area[bones].sum()), len(bones)


def _offers(figure: "Skeleton", branch: int, loose: list[int]) -> dict[int, tuple[float, int]]:
    """For each loose root that touches a branch: the cost of joining it, and where."""
    bones = figure.subtree(branch)
    bones = [bone for bone in bones if not figure.is_bare(bone)] or bones
    tips = np.array([figure.tip(bone) for bone in bones])
    offers = {}
    for root in loose:
        gaps = distance_to_segment(figure.heads[root], figure.heads[bones], tips)
        # Of two bones that meet here, the one that ends here.
        cost = gaps + 0.1 * np.linalg.norm(tips - figure.heads[root], axis=1)
        cost[[figure.words[b].side not in (None, figure.words[root].side) for b in bones]] = np.inf
        if cost.min() < _TOUCHING * figure.size:
            offers[root] = (float(cost.min()), bones[cost.argmin()])
    return offers


_MATCH = 0.03
_ON_PLANE = 0.008
"""Both of the figure's size."""


@dataclass(frozen=True)
class Symmetry:
    normal: Floats
    offset: float
    twins: dict[int, int]
    """For each bone that is off the plane and has an image."""

    def side(self, points: Floats) -> Floats:
        return points @ self.normal - self.offset

    def mirror(self, points: Floats) -> Floats:
        return points - 2 * self.side(points)[..., None] * self.normal


def find_symmetry(figure: Skeleton) -> Symmetry | None:
    """Try the plane between each two branches of about one length."""
    best, best_score = None, 0.0
    for bone in figure.members:
        if len(figure.children[bone]) < 2:
            continue
        paths = sorted(map(figure.longest_path, figure.children[bone]), key=lambda way: -way[1])
        for (a, reach_a), (b, reach_b) in combinations(paths[:8], 2):
            if len(a) != len(b) or reach_b < max(0.8 * reach_a, 0.1 * figure.size):
                continue
            one, other = figure.heads[a].mean(0), figure.heads[b].mean(0)
            if length(one - other) > 2 * _ON_PLANE * figure.size:
                normal = unit(one - other)
                found, score = _try(figure, normal, normal @ (one + other) / 2)
                if score > best_score:
                    best, best_score = found, score
    return best if best_score > 0.6 * len(figure.members) else None


def _try(figure: Skeleton, normal: Floats, offset: float) -> tuple[Symmetry, float]:
    members, found = figure.members, Symmetry(normal, offset, {})
    heads = figure.heads[members]
    central = np.abs(found.side(heads)) < _ON_PLANE * figure.size
    gaps = np.linalg.norm(found.mirror(heads)[:, None] - heads, axis=-1) / figure.size
    # Bones can share a head, so their depths tell them apart.
    depth = np.array([len(figure.lineage(bone)) for bone in members])
    cost = gaps + 1e-3 * np.abs(depth[:, None] - depth) + np.eye(len(members)) + central
    for row, column in enumerate(cost.argmin(1)):
        if not central[row] and cost[row, column] < _MATCH:
            found.twins[members[row]] = members[column]
    return found, len(found.twins) + central.sum() - gaps.min(1).mean()
