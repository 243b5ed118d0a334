"""Decide whether a rig is a humanoid, which bone plays each part, and which way it faces."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from bpy.types import Object

from .....solver.algebra.arrays import Floats
from ....blender.errors import SceneError
from ....blender.matrices import unit
from ....properties.ragdolls import ROLES, TRUNK
from ...vector_math import angle_between, length, perpendicular_to
from .limb_recognition import ARM, LEG, LIMBS, Roles, limbs_by_names, limbs_by_structure
from .name_parsing import HEAD, NECK, PELVIS
from .skeleton import Skeleton

_SIDED_LIMBS = [[f"{role}_{side}" for role in limb] for limb in LIMBS for side in "lr"]
_REQUIRED = {"pelvis", "head", *(role for limb in _SIDED_LIMBS for role in limb[:2])}
_MOST_STOOP = math.radians(55)
"""Between the trunk and the legs. An animal on all fours has about 90°."""
_MOST_BACK_BEND = math.radians(20)
# Heights from the hips, in trunks: the shoulders are at 1.
_SPINE_HEIGHT, _CHEST_HEIGHT, _HEAD_HEIGHT = 0.25, 0.62, 1.5
_LONG_NECK = 0.36


@dataclass(frozen=True)
class Stance:
    left: Floats
    up: Floats
    forward: Floats


@dataclass(frozen=True)
class Humanoid:
    """One reading of a skeleton as a humanoid, which may lack parts or be absurd."""

    skeleton: Skeleton
    roles: Roles

    @property
    def missing(self) -> list[str]:
        """The labels of the parts that it cannot do without."""
        return [ROLES[role] for role in ROLES if role in _REQUIRED and role not in self.roles]

    def head_of(self, role: str) -> Floats:
        return self.skeleton.heads[self.roles[role]]

    def middle(self, role: str) -> Floats:
        return (self.head_of(f"{role}_l") + self.head_of(f"{role}_r")) / 2

    def across(self, role: str) -> Floats:
        """From the right one to the left."""
        return self.head_of(f"{role}_l") - self.head_of(f"{role}_r")

    @property
    def trunk(self) -> Floats:
        """From the hips to the shoulders."""
        return self.middle("upper_arm") - self.middle("thigh")

    def joints(self, limb: tuple[str, ...], side: str) -> tuple[Floats, Floats, Floats]:
        """Shoulder, elbow and wrist, or the leg's, even where the hand or foot is not a part."""
        upper, lower, end = (f"{role}_{side}" for role in limb)
        if end in self.roles:
            last = self.head_of(end)
        else:
            path = self.skeleton.longest_path(self.roles[lower])[0]
            last = self.skeleton.heads[path[-1]] if len(path) > 1 else self.skeleton.tip(path[0])
        return self.head_of(upper), self.head_of(lower), last

    def reach(self, limb: tuple[str, ...], side: str) -> Floats:
        top, _, end = self.joints(limb, side)
        return end - top

    def toe(self, side: str) -> Floats:
        """From the ankle."""
        skeleton, ankle = self.skeleton, self.head_of(f"foot_{side}")
        bones = skeleton.subtree(self.roles[f"foot_{side}"])
        if skeleton.area[bones].any():
            return 2 * (np.average(skeleton.centres[bones], 0, skeleton.area[bones]) - ankle)
        last = skeleton.longest_path(bones[0])[0][-1]
        return (skeleton.tip(last) if skeleton.has_true_tails else skeleton.heads[last]) - ankle

    def signs_of_facing(self) -> Floats:
        """Toes point forward, knees bend forward and elbows back. Failing those, it faces -Y."""
        signs = np.array([0.0, -0.01, 0.01])
        for side in "lr":
            hip, knee, ankle = self.joints(LEG, side)
            shoulder, elbow, wrist = self.joints(ARM, side)
            signs += 0.3 * (unit(knee - hip) - unit(ankle - knee))
            signs += 0.3 * (unit(wrist - elbow) - unit(elbow - shoulder))
            if f"foot_{side}" in self.roles:
                signs += 3 * self.toe(side) / (length(ankle - knee) + 1e-300)
        return signs

    def stance(self, *, sides_are_known: bool = True) -> Stance:
        left = unit(self.across("thigh") + self.across("shin") + self.across("upper_arm"))
        ankles = (self.joints(LEG, "l")[2] + self.joints(LEG, "r")[2]) / 2
        up = perpendicular_to(self.middle("upper_arm") - ankles, left)
        # No one stands quite straight, but a model is nearly always built along an axis.
        axes = np.vstack([np.eye(3), -np.eye(3)])
        for axis in (axes[(axes @ up).argmax()], self.skeleton.world_up):
            if axis @ up > 0.9 and abs(axis @ left) < 0.05:
                up = axis
                break
        left = perpendicular_to(left, up)
        forward = np.cross(left, up)
        if self.signs_of_facing() @ forward + 0.3 * sides_are_known < 0:
            left, forward = -left, -forward
        return Stance(left, up, forward)


def find_humanoid(skeleton: Skeleton, given: Roles) -> Humanoid:
    """The best reading, which may lack parts. What the artist has given wins."""
    if given.keys() >= _REQUIRED:
        return Humanoid(skeleton, given)
    named = _with_trunk(skeleton, _overlay(limbs_by_names(skeleton), given))
    if is_plausible(named) or _lacks_a_bone(named):
        return named
    for limbs in limbs_by_structure(skeleton, skeleton.symmetry) if skeleton.symmetry else ():
        found = _with_trunk(skeleton, limbs)
        if is_plausible(found) and _is_standing(found) and _is_built_like_a_person(found):
            return Humanoid(skeleton, _overlay(_with_true_sides(found), given))
    return named


def is_plausible(body: Humanoid) -> bool:
    return not body.missing and _is_proportioned(body) and (_is_standing(body) or _is_sitting(body))


def is_nearly_complete(body: Humanoid) -> bool:
    """Whether it is upright, and lacks only a part or two."""
    lows = [body.head_of(role) for role in ("thigh_l", "thigh_r") if role in body.roles]
    highs = [body.head_of(role) for role in ("upper_arm_l", "upper_arm_r") if role in body.roles]
    if not (lows and highs and 0 < len(body.missing) <= 4):
        return False
    return bool(unit(np.mean(highs, 0) - np.mean(lows, 0)) @ body.skeleton.world_up > 0.7)


def check_humanoid(body: Humanoid, armature: Object) -> None:
    skeleton, roles, rig = body.skeleton, body.roles, armature.name
    if body.missing:
        raise SceneError(
            f'"{rig}" has no bone found for: {", ".join(body.missing)}. Name the missing bones in '
            "its Mapping and fit again, or fit it as Generic",
            armature,
        )
    trunk = [role for role in TRUNK if role in roles]
    limbs = [(trunk[0], limb[0]) for limb in _SIDED_LIMBS]
    for upper, lower in [*pairwise(trunk), *limbs, *_limb_steps(roles)]:
        a, b = roles[upper], roles[lower]
        is_short = upper != "pelvis" and skeleton.span(a, b) < 1e-4 * skeleton.size
        if is_short or b in skeleton.rig_ancestry(a):
            raise SceneError(
                f'In the Mapping of "{rig}", the {ROLES[lower]} ("{skeleton.names[b]}") does not '
                f'come after the {ROLES[upper]} ("{skeleton.names[a]}"). Choose bones that follow '
                "one another from the pelvis outward",
                armature,
            )


def _limb_steps(roles: Roles) -> list[tuple[str, str]]:
    return [pair for limb in _SIDED_LIMBS for pair in pairwise(limb) if roles.keys() >= set(pair)]


def _is_proportioned(body: Humanoid) -> bool:
    roles = body.roles
    if len(set(roles.values())) < len(roles):
        return False
    if any(roles[a] not in body.skeleton.ancestry(roles[b]) for a, b in _limb_steps(roles)):
        return False
    for limb in LIMBS:
        spans = [length(b - a) for side in "lr" for a, b in pairwise(body.joints(limb, side))]
        if max(spans) > 2.6 * min(spans):
            return False
    return bool((body.head_of("head") - body.middle("thigh")) @ unit(body.trunk) > 0)


def _is_standing(body: Humanoid) -> bool:
    return max(angle_between(body.reach(LEG, side), -body.trunk) for side in "lr") < _MOST_STOOP


def _is_sitting(body: Humanoid) -> bool:
    """Unlike an animal's, its trunk is upright and its arms do not go the way of its legs."""
    trunk, arm, leg = unit(body.trunk), unit(body.reach(ARM, "l")), unit(body.reach(LEG, "l"))
    return bool(trunk @ body.skeleton.world_up > 0.9 and arm @ leg < 0.5 and leg @ trunk < 0.3)


def _is_built_like_a_person(body: Humanoid) -> bool:
    """With no names to go by, ears or a foot's controls must not pass for limbs."""
    trunk, arm, leg = length(body.trunk), length(body.reach(ARM, "l")), length(body.reach(LEG, "l"))
    in_proportion = 0.3 * trunk < min(arm, leg) and max(arm, leg) < 3 * min(arm, leg, 1.5 * trunk)
    return in_proportion and not _is_bird(body)


def _is_bird(body: Humanoid) -> bool:
    """Its arms are called wings, or what passes for its knee is a heel, and points backward."""
    if any(body.skeleton.words[body.roles[f"{role}_l"]].says("wing") for role in ARM[:2]):
        return True
    hip, knee, ankle = body.joints(LEG, "l")
    bend = unit(knee - hip) - unit(ankle - knee)
    return bool(bend @ body.stance(sides_are_known=False).forward < -_MOST_BACK_BEND)


def _lacks_a_bone(body: Humanoid) -> bool:
    """Whether a named hand or foot hangs straight from its upper bone: no guess can mend that."""
    return any(
        body.skeleton.parent[body.roles[end]] == body.roles.get(upper, -1)
        for upper, lower, end in _SIDED_LIMBS
        if end in body.roles and lower not in body.roles
    )


def _with_true_sides(body: Humanoid) -> Roles:
    """With left and right as its own facing has them."""
    if body.across("thigh") @ body.stance(sides_are_known=False).left > 0:
        return body.roles
    other = {"_l": "_r", "_r": "_l"}
    return {role[:-2] + other.get(role[-2:], role[-2:]): bone for role, bone in body.roles.items()}


def _overlay(found: Roles, given: Roles) -> Roles:
    return {role: bone for role, bone in found.items() if bone not in given.values()} | given


def _with_trunk(skeleton: Skeleton, limbs: Roles) -> Humanoid:
    if all(limb[0] in limbs for limb in _SIDED_LIMBS):
        trunk = _find_trunk(skeleton, limbs)
    else:  # So that a message does not ask for a head or a pelvis that is plainly there.
        trunk = {
            role: bone
            for role, words in (("pelvis", PELVIS), ("head", HEAD))
            for bone in reversed(skeleton.members)
            if skeleton.words[bone].rank(words) is not None
        }
    return Humanoid(skeleton, _overlay(trunk, limbs))


def _find_trunk(skeleton: Skeleton, limbs: Roles) -> Roles:
    """As many of the five as there are. It needs both thighs and both upper arms."""
    body = Humanoid(skeleton, limbs)
    hips, rise = body.middle("thigh"), body.trunk
    height = (skeleton.heads - hips) @ unit(rise) / (length(rise) + 1e-300)
    top = skeleton.common_ancestor([limbs["upper_arm_l"], limbs["upper_arm_r"]])
    seat = skeleton.common_ancestor([limbs["thigh_l"], limbs["thigh_r"]])
    if top is None or seat is None:
        return {}
    pelvis, head = _pelvis(skeleton, seat, top, height), _head(skeleton, limbs, height)
    roles = {"pelvis": pelvis}
    ancestors = skeleton.rig_ancestry(pelvis)
    column = [
        bone
        for bone in reversed(skeleton.ancestry(top))
        if bone not in ancestors and bone != head and height[pelvis] - 0.1 < height[bone] < 0.97
        if skeleton.words[bone].rank(NECK) is None
    ]
    if len(column) > 1:
        roles["chest"] = min(column[1:], key=lambda bone: abs(height[bone] - _CHEST_HEIGHT))
        column = column[: column.index(roles["chest"])]
    if column:
        roles["spine"] = min(column, key=lambda bone: abs(height[bone] - _SPINE_HEIGHT))
    if head is not None:
        roles["head"] = head
        above = skeleton.ancestry(head)[1:]
        neck = [bone for bone in above if height[bone] > 0.97 and bone not in roles.values()]
        if neck and skeleton.span(head, neck[-1]) > _LONG_NECK * length(rise):
            roles["neck"] = neck[-1]
    return roles


def _is_named(skeleton: Skeleton, bone: int, words: str) -> bool:
    return skeleton.words[bone].side is None and skeleton.words[bone].rank(words) is not None


def _pelvis(skeleton: Skeleton, seat: int, top: int, height: Floats) -> int:
    """The legs hang from `seat`, and the arms from `top`."""
    near = [bone for bone in skeleton.ancestry(seat) if -0.6 < height[bone] < 0.7]
    named = [bone for bone in near if _is_named(skeleton, bone, PELVIS)]
    # Best is a bone that carries the spine as well as the legs.
    whole = [bone for bone in near if bone in skeleton.rig_ancestry(top) and bone != top]
    choices = [bone for bone in named if bone in whole] or named or whole or near or [seat]
    # Skin on a bone above the pelvis would stay behind.
    skinned = [bone for bone in near if skeleton.area[bone] > 0.01 and bone in whole]
    return min([choices[0], *skinned], key=lambda bone: len(skeleton.rig_ancestry(bone)))


def _head(skeleton: Skeleton, limbs: Roles, height: Floats) -> int | None:
    arms = [limbs["upper_arm_l"], limbs["upper_arm_r"]]
    of_arms = {bone for arm in arms for bone in (*skeleton.ancestry(arm), *skeleton.subtree(arm))}
    free = [bone for bone in skeleton.members if bone not in of_arms and height[bone] > 0.8]
    named = [bone for bone in free if _is_named(skeleton, bone, HEAD)]
    named = [bone for bone in named if skeleton.area_below(bone)] or named
    if named:
        return min(named, key=lambda bone: len(skeleton.ancestry(bone)))

    across = skeleton.heads[arms[0]] - skeleton.heads[arms[1]]
    aside = np.abs((skeleton.heads - skeleton.heads[arms].mean(0)) @ unit(across))
    central = [
        bone
        for bone in free
        if aside[bone] < 0.1 * length(across)
        and not (skeleton.words[bone].is_detail or skeleton.words[bone].is_prop)
    ]
    if not central:
        return None
    if skeleton.area[central].any():
        # The last bone that still carries most of the skin above the shoulders.
        carried = {bone: skeleton.area_below(bone) for bone in central}
        heavy = [bone for bone in central if carried[bone] > 0.55 * max(carried.values())]
        return max(heavy, key=lambda bone: len(skeleton.ancestry(bone)))
    highest = max(central, key=height.__getitem__)
    return _bare_head(
        skeleton, [b for b in reversed(skeleton.ancestry(highest)) if b in free], height
    )


def _bare_head(skeleton: Skeleton, column: list[int], height: Floats) -> int:
    """Of the bones from the neck up: where the face branches off, or else the last true bone."""
    if len(column) > 2 and not skeleton.children[column[-1]]:
        below, last = skeleton.heads[column[-2:]]
        if length(skeleton.tip(column[-1]) - last) < 1.3 * length(last - below):
            column = column[:-1]  # It only marks the crown.
    forks = [bone for bone in column if len(skeleton.children[bone]) > 1]
    low = [bone for bone in column if height[bone] < _HEAD_HEIGHT]
    head = (forks or low[-1:] or column)[0]
    return next(bone for bone in column if abs(height[bone] - height[head]) < 0.02 or bone == head)
