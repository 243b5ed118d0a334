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
from ...vector_math import angle_between, length, square_to
from .humanoid_limbs import LIMBS, Roles, limbs_by_names, limbs_by_structure
from .names import HEAD, NECK, PELVIS
from .skeleton import Skeleton, Symmetry

# Heights from the hips, in trunks: the shoulders are at 1.
_SPINE_HEIGHT, _CHEST_HEIGHT, _HEAD_HEIGHT = 0.25, 0.62, 1.5
_LONG_NECK = 0.36


def middle(figure: Skeleton, roles: Roles, limb: str) -> Floats:
    return figure.heads[[roles[f"{limb}_l"], roles[f"{limb}_r"]]].mean(0)


def find_trunk(figure: Skeleton, limbs: Roles) -> Roles:
    """As many of the five as there are. It needs both thighs and both upper arms."""
    hips = middle(figure, limbs, "thigh")
    rise = middle(figure, limbs, "upper_arm") - hips
    height = (figure.heads - hips) @ unit(rise) / (length(rise) + 1e-300)
    top = figure.fork([limbs["upper_arm_l"], limbs["upper_arm_r"]])
    if top is None:
        return {}
    pelvis = _pelvis(figure, limbs, top, height)
    if pelvis is None:
        return {}
    roles = {"pelvis": pelvis}
    head = _head(figure, limbs, top, height)
    carriers = figure.rig_lineage(pelvis)
    column = [
        bone
        for bone in reversed(figure.lineage(top))
        if bone not in carriers and bone != head and height[pelvis] - 0.1 < height[bone] < 0.97
        if figure.words[bone].rank(NECK) is None
    ]
    if len(column) > 1:
        roles["chest"] = min(column[1:], key=lambda bone: abs(height[bone] - _CHEST_HEIGHT))
        column = column[: column.index(roles["chest"])]
    if column:
        roles["spine"] = min(column, key=lambda bone: abs(height[bone] - _SPINE_HEIGHT))
    if head is not None:
        roles["head"] = head
        neck = [
            bone
            for bone in figure.lineage(head)[1:]
            if height[bone] > 0.97 and bone not in roles.values()
        ]
        if neck and length(figure.heads[head] - figure.heads[neck[-1]]) > _LONG_NECK * length(rise):
            roles["neck"] = neck[-1]
    return roles


def _named(figure: Skeleton, bone: int, words: str) -> bool:
    return figure.words[bone].side is None and figure.words[bone].rank(words) is not None


def _pelvis(figure: Skeleton, limbs: Roles, top: int, height: Floats) -> int | None:
    seat = figure.fork([limbs["thigh_l"], limbs["thigh_r"]])
    if seat is None:
        return None
    near = [bone for bone in figure.lineage(seat) if -0.6 < height[bone] < 0.7]
    named = [bone for bone in near if _named(figure, bone, PELVIS)]
    # Best is a bone that carries the spine as well as the legs.
    whole = [bone for bone in near if bone in figure.rig_lineage(top) and bone != top]
    choices = [bone for bone in named if bone in whole] or named or whole or near or [seat]
    # Skin on a bone above the pelvis would stay behind.
    fleshed = [bone for bone in near if figure.area[bone] > 0.01 and bone in whole]
    return min([choices[0], *fleshed], key=lambda bone: len(figure.rig_lineage(bone)))


def _head(figure: Skeleton, limbs: Roles, top: int, height: Floats) -> int | None:
    arms = [limbs["upper_arm_l"], limbs["upper_arm_r"]]
    carrying = {bone for arm in arms for bone in (*figure.lineage(arm), *figure.subtree(arm))}
    free = [bone for bone in figure.members if bone not in carrying and height[bone] > 0.8]
    named = [bone for bone in free if _named(figure, bone, HEAD)]
    named = [bone for bone in named if figure.area[figure.subtree(bone)].any()] or named
    if named:
        return min(named, key=lambda bone: len(figure.lineage(bone)))

    across = figure.heads[arms[0]] - figure.heads[arms[1]]
    aside = np.abs((figure.heads - figure.heads[arms].mean(0)) @ unit(across))
    central = [
        bone
        for bone in free
        if aside[bone] < 0.1 * length(across)
        and not (figure.words[bone].is_detail or figure.words[bone].is_prop)
    ]
    if not central:
        return None
    if figure.area[central].any():
        # The last bone that still carries most of the skin above the shoulders.
        carried = {bone: figure.area[figure.subtree(bone)].sum() for bone in central}
        heavy = [bone for bone in central if carried[bone] > 0.55 * max(carried.values())]
        return max(heavy, key=lambda bone: len(figure.lineage(bone)))
    highest = max(central, key=height.__getitem__)
    return _bare_head(figure, [b for b in reversed(figure.lineage(highest)) if b in free], height)


def _bare_head(figure: Skeleton, column: list[int], height: Floats) -> int:
    """Of the bones from the neck up: where the face branches off, or else the last true bone."""
    if len(column) > 2 and not figure.children[column[-1]]:
        below, last = figure.heads[column[-2:]]
        if length(figure.tip(column[-1]) - last) < 1.3 * length(last - below):
            column = column[:-1]  # It only marks the crown.
    forks = [bone for bone in column if len(figure.children[bone]) > 1]
    low = [bone for bone in column if height[bone] < _HEAD_HEIGHT]
    head = (forks or low[-1:] or column)[0]
    return next(bone for bone in column if abs(height[bone] - height[head]) < 0.02 or bone == head)


@dataclass(frozen=True)
class Stance:
    left: Floats
    up: Floats
    forward: Floats


def limb_end(figure: Skeleton, roles: Roles, end: str, side: str) -> Floats:
    """The wrist or the ankle, even where the hand or foot is not a part."""
    if f"{end}_{side}" in roles:
        return figure.heads[roles[f"{end}_{side}"]]
    lower = roles[f"{'forearm' if end == 'hand' else 'shin'}_{side}"]
    path = figure.longest_path(lower)[0]
    return figure.heads[path[-1]] if len(path) > 1 else figure.tip(lower)


def find_stance(figure: Skeleton, roles: Roles, sides_are_known: bool = True) -> Stance:
    lefts, rights = (
        figure.heads[[roles[f"{limb}_{side}"] for limb in ("thigh", "shin", "upper_arm")]]
        for side in "lr"
    )
    left = unit((lefts - rights).sum(0))
    ankles = (limb_end(figure, roles, "foot", "l") + limb_end(figure, roles, "foot", "r")) / 2
    up = square_to(middle(figure, roles, "upper_arm") - ankles, left)
    # No one stands quite straight, but a figure is nearly always modelled along an axis.
    axes = np.array([figure.world_up, *np.eye(3), *-np.eye(3)])
    for axis in (axes[(axes[1:] @ up).argmax() + 1], figure.world_up):
        if axis @ up > 0.9 and abs(axis @ left) < 0.05:
            up = axis
            break
    left = square_to(left, up)
    forward = np.cross(left, up)
    if signs_of_facing(figure, roles) @ forward + 0.3 * sides_are_known < 0:
        left, forward = -left, -forward
    return Stance(left, up, forward)


def signs_of_facing(figure: Skeleton, roles: Roles) -> Floats:
    """Toes point forward, knees bend forward and elbows back. Failing those, figures face -Y."""
    signs = np.array([0.0, -0.01, 0.01])
    for side in "lr":
        hip, knee = figure.heads[[roles[f"thigh_{side}"], roles[f"shin_{side}"]]]
        shoulder, elbow = figure.heads[[roles[f"upper_arm_{side}"], roles[f"forearm_{side}"]]]
        ankle, wrist = (limb_end(figure, roles, end, side) for end in ("foot", "hand"))
        signs += 0.3 * (unit(knee - hip) - unit(ankle - knee))
        signs += 0.3 * (unit(wrist - elbow) - unit(elbow - shoulder))
        if f"foot_{side}" in roles:
            toward = toe(figure, roles[f"foot_{side}"]) - ankle
            signs += 3 * toward / (length(ankle - knee) + 1e-300)
    return signs


def toe(figure: Skeleton, foot: int) -> Floats:
    bones = figure.subtree(foot)
    if figure.area[bones].any():
        return 2 * np.average(figure.centres[bones], 0, figure.area[bones]) - figure.heads[foot]
    last = figure.longest_path(foot)[0][-1]
    return figure.tip(last) if figure.has_true_tails else figure.heads[last]


_LONG_BONES = [f"{role}_{side}" for limb in LIMBS for role in limb[:2] for side in "lr"]
REQUIRED = [role for role in ROLES if role in ("pelvis", "head", *_LONG_BONES)]
_MOST_STOOP = math.radians(55)
"""Between the trunk and the legs. An animal on all fours has about 90°."""
_MOST_BACK_BEND = math.radians(20)


def missing(roles: Roles) -> list[str]:
    return [role for role in REQUIRED if role not in roles]


def labels(roles: list[str]) -> str:
    return ", ".join(ROLES[role] for role in roles)


def find_roles(figure: Skeleton, symmetry: Symmetry | None, given: Roles) -> Roles:
    """The best reading as a humanoid, which may lack parts. What the artist has given wins."""
    if not missing(given):
        return given
    named = _completed(figure, limbs_by_names(figure), given)
    if is_humanoid(figure, named) or _lacks_a_bone(figure, named):
        return named
    for limbs in limbs_by_structure(figure, symmetry) if symmetry else ():
        roles = _completed(figure, limbs, {})
        if not is_humanoid(figure, roles):
            continue
        if _is_standing(figure, roles) and _is_built_like_a_person(figure, roles):
            return _overlaid(_sided(figure, roles), given)
    return named


def is_humanoid(figure: Skeleton, roles: Roles) -> bool:
    if missing(roles) or not _is_proportioned(figure, roles):
        return False
    return _is_standing(figure, roles) or _is_sitting(figure, roles)


def is_nearly_humanoid(figure: Skeleton, roles: Roles) -> bool:
    """Whether it is upright, and lacks only a part or two."""
    lows = [roles[role] for role in ("thigh_l", "thigh_r") if role in roles]
    highs = [roles[role] for role in ("upper_arm_l", "upper_arm_r") if role in roles]
    if not (lows and highs and 0 < len(missing(roles)) <= 4):
        return False
    return bool(
        unit(figure.heads[highs].mean(0) - figure.heads[lows].mean(0)) @ figure.world_up > 0.7
    )


def _limb_vector(figure: Skeleton, roles: Roles, limb: tuple[str, ...], side: str) -> Floats:
    return limb_end(figure, roles, limb[2], side) - figure.heads[roles[f"{limb[0]}_{side}"]]


def _is_standing(figure: Skeleton, roles: Roles) -> bool:
    down = middle(figure, roles, "thigh") - middle(figure, roles, "upper_arm")
    legs = [_limb_vector(figure, roles, LIMBS[1], side) for side in "lr"]
    return max(angle_between(leg, down) for leg in legs) < _MOST_STOOP


def _is_sitting(figure: Skeleton, roles: Roles) -> bool:
    """Unlike an animal's, its trunk is upright and its arms do not go the way of its legs."""
    trunk = unit(middle(figure, roles, "upper_arm") - middle(figure, roles, "thigh"))
    arm, leg = (unit(_limb_vector(figure, roles, limb, "l")) for limb in LIMBS)
    return bool(trunk @ figure.world_up > 0.9 and arm @ leg < 0.5 and leg @ trunk < 0.3)


def _is_built_like_a_person(figure: Skeleton, roles: Roles) -> bool:
    """With no names to go by, ears or a foot's controls must not pass for limbs."""
    arm, leg = (length(_limb_vector(figure, roles, limb, "l")) for limb in LIMBS)
    trunk = length(middle(figure, roles, "upper_arm") - middle(figure, roles, "thigh"))
    if _is_bird(figure, roles):
        return False
    return 0.3 * trunk < min(arm, leg) and max(arm, leg) < 3 * min(arm, leg, 1.5 * trunk)


def _is_bird(figure: Skeleton, roles: Roles) -> bool:
    """Its arms are called wings, or what passes for its knee is a heel, and points backward."""
    if any(figure.words[roles[f"{role}_l"]].says("wing") for role in LIMBS[0][:2]):
        return True
    hip, knee = figure.heads[[roles["thigh_l"], roles["shin_l"]]]
    bend = unit(knee - hip) - unit(limb_end(figure, roles, "foot", "l") - knee)
    return bool(bend @ find_stance(figure, roles, sides_are_known=False).forward < -_MOST_BACK_BEND)


def check_roles(figure: Skeleton, roles: Roles, armature: Object) -> None:
    rig = armature.name
    if lacking := missing(roles):
        raise SceneError(
            f'"{rig}" has no bone found for: {labels(lacking)}. Name the missing bones in its '
            "Mapping and fit again, or fit it as Generic",
            armature,
        )
    trunk = [role for role in TRUNK if role in roles]
    limbs = [(trunk[0], f"{limb[0]}_{side}") for limb in LIMBS for side in "lr"]
    for upper, lower in [*pairwise(trunk), *limbs, *_steps(roles)]:
        a, b = roles[upper], roles[lower]
        is_short = upper != "pelvis" and _span(figure, a, b) < 1e-4 * figure.size
        if is_short or b in figure.rig_lineage(a):
            raise SceneError(
                f'In the Mapping of "{rig}", the {ROLES[lower]} ("{figure.names[b]}") does not '
                f'come after the {ROLES[upper]} ("{figure.names[a]}"). Choose bones that follow '
                "one another from the pelvis outward",
                armature,
            )


def _steps(roles: Roles) -> list[tuple[str, str]]:
    pairs = [
        (f"{limb[i]}_{s}", f"{limb[i + 1]}_{s}") for limb in LIMBS for i in (0, 1) for s in "lr"
    ]
    return [(upper, lower) for upper, lower in pairs if upper in roles and lower in roles]


def _span(figure: Skeleton, a: int, b: int) -> float:
    return length(figure.heads[a] - figure.heads[b])


def _overlaid(found: Roles, given: Roles) -> Roles:
    return {role: bone for role, bone in found.items() if bone not in given.values()} | given


def _completed(figure: Skeleton, limbs: Roles, given: Roles) -> Roles:
    limbs = _overlaid(limbs, given)
    if any(f"{limb[0]}_{side}" not in limbs for limb in LIMBS for side in "lr"):
        return _overlaid(_named_ends(figure), limbs)
    return _overlaid(find_trunk(figure, limbs), limbs)


def _named_ends(figure: Skeleton) -> Roles:
    """So that a message does not ask for a head or a pelvis that is plainly there."""
    return {
        role: bone
        for role, words in (("pelvis", PELVIS), ("head", HEAD))
        for bone in reversed(figure.members)
        if figure.words[bone].rank(words) is not None
    }


def _lacks_a_bone(figure: Skeleton, roles: Roles) -> bool:
    """Whether a named hand or foot hangs straight from its upper bone: no guess can mend that."""
    return any(
        figure.parent[roles[f"{end}_{side}"]] == roles.get(f"{upper}_{side}", -1)
        for upper, lower, end in LIMBS
        for side in "lr"
        if f"{end}_{side}" in roles and f"{lower}_{side}" not in roles
    )


def _is_proportioned(figure: Skeleton, roles: Roles) -> bool:
    if len(set(roles.values())) < len(roles):
        return False
    if any(roles[upper] not in figure.lineage(roles[lower]) for upper, lower in _steps(roles)):
        return False
    for upper, lower, end in LIMBS:
        spans: list[Floats] = []
        for side in "lr":
            top, joint = figure.heads[[roles[f"{upper}_{side}"], roles[f"{lower}_{side}"]]]
            reach = length(limb_end(figure, roles, end, side) - joint)
            spans.append(np.array([length(joint - top), reach]))
        if np.max(spans) > 2.6 * np.min(spans):
            return False
    hips, shoulders = middle(figure, roles, "thigh"), middle(figure, roles, "upper_arm")
    return bool((figure.heads[roles["head"]] - hips) @ unit(shoulders - hips) > 0)


def _sided(figure: Skeleton, roles: Roles) -> Roles:
    """With left and right as the figure's own facing has them."""
    stance = find_stance(figure, roles, sides_are_known=False)
    if (figure.heads[roles["thigh_l"]] - figure.heads[roles["thigh_r"]]) @ stance.left > 0:
        return roles
    other = {"_l": "_r", "_r": "_l"}
    return {role[:-2] + other.get(role[-2:], role[-2:]): bone for role, bone in roles.items()}
