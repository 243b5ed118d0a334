"""Find a humanoid's limbs by the names of its bones, or else by symmetry and proportion."""

import math
from collections.abc import Iterator
from itertools import combinations, pairwise, permutations
from operator import itemgetter

import numpy as np

from .....solver.algebra.arrays import Floats
from ....blender.matrices import unit
from ...vector_math import angle_between, length
from .skeleton import Skeleton, Symmetry

Roles = dict[str, int]
"""Bones by their property in the mapping."""

# The surest words come first. A "shoulder" is an upper arm only if there is nothing better above
# the elbow, and a "leg" is a thigh or a shin by what is next to it.
_WORDS = {
    "upper_arm": "upperarm uparm armupper armup humerus bicep shldr 腕 arm shoulder",
    "forearm": "forearm lowerarm lowarm loarm armlower armlow elbow radius ひじ 肘",
    "hand": "hand wrist 手首 fist palm",
    "thigh": "thigh upperleg upleg legupper legup femur 足 leg hip",
    "shin": "shin calf lowerleg lowleg loleg leglower leglow tibia knee ひざ 膝 leg",
    "foot": "ankle foot 足首",
}
ARM, LEG = LIMBS = ("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot")
_MOST_PAIRS = 3
"""Arms, legs, and perhaps wings or plaits. With more it is a spider."""
_MOST_JOINTS = 12


def limbs_by_names(skeleton: Skeleton) -> Roles:
    """As many of the twelve as the names give."""
    roles: Roles = {}
    for side in "lr":
        for limb in LIMBS:
            found = _limb(skeleton, *(_named(skeleton, role, side) for role in limb))
            for role, bone in zip(limb, found, strict=True):
                if bone is not None:
                    roles[f"{role}_{side}"] = bone
    return roles


def _named(skeleton: Skeleton, role: str, side: str) -> list[int]:
    """The likeliest first. Of the segments of a split bone, that is the top one."""
    ranked = [
        (rank, not skeleton.area_below(bone), len(skeleton.ancestry(bone)), bone)
        for bone in skeleton.members
        if skeleton.words[bone].side == side
        and (rank := skeleton.words[bone].rank(_WORDS[role])) is not None
    ]
    return [entry[-1] for entry in sorted(ranked)]


def _limb(
    skeleton: Skeleton, uppers: list[int], lowers: list[int], ends: list[int]
) -> tuple[int | None, ...]:
    for lower in lowers:
        for upper in uppers:
            if upper in skeleton.ancestry(lower)[1:] and _leads_on(skeleton, lower, ends):
                span = skeleton.span(lower, upper)
                if span > 0.01 * skeleton.size:
                    return upper, lower, _end(skeleton, lower, ends, span)
    lowers = [bone for bone in lowers if bone not in uppers[:1]]
    return tuple(next(iter(bones), None) for bones in (uppers, lowers, ends))


def _leads_on(skeleton: Skeleton, lower: int, ends: list[int]) -> bool:
    """A bone that only shapes the knee or the elbow is beside the limb, and not in it."""
    beside = (skeleton.common_ancestor([lower, end]) == skeleton.parent[lower] for end in ends[:1])
    return not any(beside)


def _end(skeleton: Skeleton, lower: int, ends: list[int], span: float) -> int | None:
    below = (bone for bone in ends if lower in skeleton.ancestry(bone)[1:])
    return next((b for b in below if skeleton.span(b, lower) > 0.2 * span), None)


def limbs_by_structure(skeleton: Skeleton, symmetry: Symmetry) -> Iterator[Roles]:
    """Each way to read two pairs of branches as arms and legs, the likeliest first.

    Which side is the left is not known yet.
    """
    branches = _branches(skeleton, symmetry)
    if len(branches) > _MOST_PAIRS:
        return
    readings = []
    for (arm, arm_reach), (leg, leg_reach) in permutations(branches, 2):
        # A dog is not a person who stands on its front legs, with ears for arms.
        unused = [reach for path, reach in branches if path not in (arm, leg)]
        if max(unused, default=0) > 1.3 * min(arm_reach, leg_reach):
            continue
        arm_cost, arm_bones = _cut(skeleton, arm)
        leg_cost, leg_bones = _cut(skeleton, leg, is_leg=True)
        roles: Roles = {}
        for limb, bones in zip(LIMBS, (arm_bones, leg_bones), strict=True):
            for role, bone in zip(limb, bones, strict=False):
                if bone in symmetry.twins:
                    roles |= {f"{role}_l": bone, f"{role}_r": symmetry.twins[bone]}
        # Legs start nearer to the root than arms do, and arms nearer than hair.
        depth = 2 * len(skeleton.ancestry(leg[0])) + len(skeleton.ancestry(arm[0]))
        readings.append((arm_cost + leg_cost + 0.2 * depth, roles))
    yield from (roles for _, roles in sorted(readings, key=itemgetter(0)))


def _branches(skeleton: Skeleton, symmetry: Symmetry) -> list[tuple[list[int], float]]:
    """The long runs of bones that leave the middle on one side, and their lengths."""
    starts = [
        bone
        for bone in symmetry.twins
        if symmetry.side(skeleton.heads[bone]) > 0
        and skeleton.nearest(skeleton.parent[bone], symmetry.twins) is None
        and not skeleton.words[bone].is_prop
    ]
    ways = [way for way in map(skeleton.longest_path, starts) if len(way[0]) > 1]
    return [(path, reach) for path, reach in ways if reach > 0.14 * skeleton.size]


def _cut(skeleton: Skeleton, path: list[int], is_leg: bool = False) -> tuple[float, list[int]]:
    """The upper bone, the lower one and, if there is one, the hand or foot, with the misfit."""
    points = np.array([*skeleton.heads[path], skeleton.tip(path[-1])])
    cost, joints = min(
        (_misfit(points, joints, is_leg), joints)
        for joints in combinations(range(min(len(points), _MOST_JOINTS)), 3)
    )
    return cost, [path[joint] for joint in joints if joint < len(path)]


def _misfit(points: Floats, joints: tuple[int, ...], is_leg: bool) -> float:
    """A limb is two straight runs of about one length, with little before and less after."""
    top, middle, end = points[list(joints)]
    upper, lower = length(middle - top), length(end - middle)
    if min(upper, lower) < 1e-6 * (upper + lower) or upper == 0:
        return math.inf
    mean, beyond = (upper + lower) / 2, points[-1] - end
    after = beyond @ unit(end - top) if is_leg else length(beyond)
    before = length(top - points[0]) / mean
    cost = 2 * math.log(upper / lower / 1.08) ** 2
    cost += 0.6 * (after / mean - (0.2 if is_leg else 0.6)) ** 2
    cost += 2 * max(before - (0.3 if is_leg else 0.7), 0) ** 2
    cost += 0.15 * (joints[2] == len(points) - 1)
    # Twist bones may split a run, but they do not bend it.
    for start, stop in pairwise(joints):
        for inner in points[start + 1 : stop]:
            cost += 0.03 + 2 * angle_between(inner - points[start], points[stop] - inner) ** 2
    return cost
