"""A humanoid's parts, with a person's masses and ranges of movement."""

import math

import numpy as np

from .....solver.algebra.arrays import Floats
from ....blender.matrices import unit
from ....properties.ragdolls import TRUNK
from ...vector_math import length, perpendicular_to, principal_axes, rotate_between
from .humanoid_roles import Humanoid, Stance
from .joint_ranges import anatomical_joint
from .limb_recognition import ARM, LEG
from .plan import Part, Plan, hinge_joint

# Rounded from the usual tables of body segments. A part that is left out adds to the one above.
_SHARES = {
    "pelvis": 0.14,
    "spine": 0.13,
    "chest": 0.19,
    "neck": 0.02,
    "head": 0.07,
    "upper_arm": 0.028,
    "forearm": 0.017,
    "hand": 0.007,
    "thigh": 0.11,
    "shin": 0.047,
    "foot": 0.016,
}
# Half the width and half the depth, in trunks from the hips to the shoulders.
_RADII = {
    "pelvis": (0.3, 0.2),
    "spine": (0.28, 0.2),
    "chest": (0.31, 0.21),
    "neck": (0.1, 0.1),
    "head": (0.17, 0.18),
}
_BENDS = {"spine": ("back", 4), "chest": ("back", 3), "neck": ("neck", 2), "head": ("neck", 3)}
"""The range that each joint has a share of, and its weight among those that share it."""
# Left and forward, in radii. Without these a limp ragdoll balances, or ends up sitting.
_LEANS = {"pelvis": (0.4, -0.2), "spine": (0.3, -0.4), "chest": (0.3, -0.5), "head": (0.1, -0.2)}
_LEAST_FINGERS = 4
_LEG_LEAN = 0.5
"""Weight in front of a straight leg starts the knee bending."""


def plan_humanoid(body: Humanoid, stance: Stance) -> Plan:
    parts = _trunk(body, stance)
    ground = _ground(body, stance)
    chest = body.roles[next(role for role in ("chest", "spine", "pelvis") if role in body.roles)]
    for side in "lr":
        parts += _arm(body, stance, side, chest)
        parts += _leg(body, stance, side, ground)
    return Plan(parts, stance.up, ground)


def _trunk(body: Humanoid, stance: Stance) -> list[Part]:
    roles, trunk = body.roles, length(body.trunk)
    present = [role for role in TRUNK if role in roles]
    starts = [body.head_of(role) for role in present]
    starts[0] = body.middle("thigh") - 0.1 * trunk * stance.up
    ends = [*starts[1:], starts[-1] + 0.42 * trunk * stance.up]
    parts: list[Part] = []
    for role, start, end in zip(present, starts, ends, strict=True):
        width, depth = _RADII[role]
        part = Part(roles[role], None, start, end, (width * trunk, depth * trunk), stance.left)
        left, forward = _LEANS.get(role, (0, 0))
        part.lean = left * stance.left + forward * stance.forward
        part.is_end, part.share = role == "head", _SHARES[role]
        if parts:
            name, weight = _BENDS[role]
            total = sum(_BENDS[each][1] for each in present[1:] if _BENDS[each][0] == name)
            axes = stance.up, stance.up, stance.forward, stance.left
            part.parent, part.joint = parts[-1].bone, anatomical_joint(name, *axes, weight / total)
        parts.append(part)
    for place, role in enumerate(TRUNK):
        if role not in roles:
            heir = parts[sum(above in roles for above in TRUNK[:place]) - 1]
            heir.share = (heir.share or 0) + _SHARES[role]
    return parts


def _outward(body: Humanoid, stance: Stance, role: str, side: str) -> Floats:
    aside = body.head_of(f"{role}_{side}") - body.middle(role)
    return stance.left * math.copysign(1, aside @ stance.left)


def _arm(body: Humanoid, stance: Stance, side: str, chest: int) -> list[Part]:
    upper, lower = body.roles[f"upper_arm_{side}"], body.roles[f"forearm_{side}"]
    shoulder, elbow, wrist = body.joints(ARM, side)
    out, reach = _outward(body, stance, "upper_arm", side), length(wrist - elbow)
    # An elbow folds forward when the arm is anywhere out to the side, and upward when it is ahead.
    fold = rotate_between(stance.forward, unit(out - stance.up), unit(elbow - shoulder))
    parts = [
        Part(upper, chest, shoulder, elbow, (0.19 * reach,) * 2, stance.forward),
        Part(lower, upper, elbow, wrist, (0.16 * reach,) * 2, stance.forward),
    ]
    parts[0].joint = anatomical_joint("shoulder", elbow - shoulder, -stance.up, stance.forward, out)
    parts[1].joint = hinge_joint(elbow - shoulder, wrist - elbow, fold)
    if (hand := body.roles.get(f"hand_{side}")) is not None:
        radii, fingers = (0.16 * reach, 0.08 * reach), wrist + 0.65 * (wrist - elbow)
        along, pin = unit(wrist - elbow), parts[1].joint.axis
        across = _across_palm(body, hand, along, np.cross(pin, along))
        joint = anatomical_joint("wrist", along, along, across, pin)
        parts.append(Part(hand, lower, wrist, fingers, radii, stance.forward, joint, True, True))
    return _with_shares(parts, ARM)


def _across_palm(body: Humanoid, hand: int, along: Floats, usual: Floats) -> Floats:
    """The way that its fingers are spread, if it has enough to tell."""
    skeleton = body.skeleton
    bones = skeleton.subtree(hand)[1:]
    if sum(not skeleton.children[bone] for bone in bones) < _LEAST_FINGERS:
        return usual
    heads = skeleton.heads[bones]
    return principal_axes(heads - np.outer(heads @ along, along))[0][-1]


def _leg(body: Humanoid, stance: Stance, side: str, ground: float) -> list[Part]:
    upper, lower = body.roles[f"thigh_{side}"], body.roles[f"shin_{side}"]
    hip, knee, ankle = body.joints(LEG, side)
    out, reach = _outward(body, stance, "thigh", side), length(ankle - hip) / 2
    fold = rotate_between(-stance.forward, -stance.up, unit(knee - hip))
    parts = [
        Part(upper, body.roles["pelvis"], hip, knee, (0.18 * reach,) * 2, stance.left),
        Part(lower, upper, knee, ankle, (0.13 * reach,) * 2, stance.left),
    ]
    parts[0].joint = anatomical_joint("hip", knee - hip, -stance.up, stance.forward, out)
    parts[1].joint = hinge_joint(knee - hip, ankle - knee, fold)
    parts[0].lean = parts[1].lean = _LEG_LEAN * stance.forward
    if (foot := body.roles.get(f"foot_{side}")) is not None:
        ahead = perpendicular_to(stance.forward, stance.up)
        thickness = float(np.clip(ankle @ stance.up - ground, 0.1 * reach, 0.4 * reach)) / 2
        centre = ankle - thickness * stance.up
        heel, toe = centre - 0.14 * reach * ahead, centre + 0.46 * reach * ahead
        joint = anatomical_joint("ankle", ankle - knee, ankle - knee, stance.forward, out)
        radii = (0.11 * reach, thickness)
        parts.append(Part(foot, lower, heel, toe, radii, stance.left, joint, True, True))
    return _with_shares(parts, LEG)


def _with_shares(parts: list[Part], limb: tuple[str, ...]) -> list[Part]:
    for place, part in enumerate(parts):
        part.share = _SHARES[limb[place]]
    parts[-1].share = sum(_SHARES[role] for role in limb[len(parts) - 1 :])
    parts[-1].is_end = True
    return parts


def _ground(body: Humanoid, stance: Stance) -> float:
    """The armature's origin if it stands on it, or else just under its feet."""
    ankle = min(body.joints(LEG, side)[2] @ stance.up for side in "lr")
    leg = float(body.middle("thigh") @ stance.up - ankle)
    if "foot_l" not in body.roles:
        return float(ankle)
    return 0.0 if 0.03 * leg < ankle < 0.45 * leg else float(ankle - 0.09 * abs(leg))
