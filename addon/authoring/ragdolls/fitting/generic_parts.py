"""Parts for any tree of bones: an animal, a chain, a selection, or a humanoid's tail or cape."""

import math
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from .....solver.algebra.arrays import Floats
from ....blender.matrices import unit
from ...vector_math import angle_between, distance_to_segment, length, perpendicular_to
from .joint_ranges import anatomical_joint
from .name_parsing import read_name
from .plan import CLEARLY_BENT, Joint, Part, Plan, ball_joint, hinge_joint
from .skeleton import Skeleton, Symmetry

_TINY = 0.25
"""Of a typical bone's length."""
_STUB = 0.09
"""Of the skeleton's size."""
_LEAST_SKIN = 0.002
_PAW_SKIN = 0.008
"""With this share of the skin, a limb's last bone is a part however short it is."""
_FAN, _FAN_SPREAD = 4, 0.15
"""So many branches from one bone, within this share of the skeleton's size, are a face or toes."""
_MOST_IN_A_LEG = 5
"""With more parts, a limb is a tentacle."""
_SHORTEST = 0.12
"""Of the skeleton's size."""
_MOST_BONES = 24
"""A full head of hair or a skirt would cost more to simulate than the body does."""


def plan_generic(skeleton: Skeleton, among: Collection[int] | None) -> Plan:
    """Of the whole skeleton, or of some of its bones."""
    symmetry, twins = skeleton.symmetry, skeleton.twins
    bones = _choose(skeleton, among)
    above = {bone: skeleton.nearest(skeleton.parent[bone], bones) for bone in bones}
    below = {bone: [each for each in bones if above[each] == bone] for bone in bones}
    across = symmetry.normal if symmetry else np.array([1.0, 0.0, 0.0])
    parts: dict[int, Part] = {}
    for bone in bones:
        start = skeleton.heads[bone]
        onward = [each for each in below[bone] if bone in twins or each not in twins]
        end = _end(skeleton, bone, onward)
        radius = 0.16 * length(end - start)
        part = Part(bone, above[bone], start, end, (radius, radius), across, is_end=not onward)
        if symmetry and bone not in twins:
            part.lean = 0.4 * across  # Or an animal would stand on its four legs like a table.
        parts[bone] = part
    for bone, part in parts.items():
        along = part.along
        if part.parent is None:
            hangs = among is not None and any(b not in among for b in skeleton.rig_ancestry(bone))
            hangs |= bone in skeleton.reversed
            part.joint = ball_joint(along, 0.8, 0.4) if hangs else None
        elif symmetry and bone in twins:
            part.joint = _limb_joint(skeleton, parts, part, symmetry)
        else:
            # A bone that carries limbs is part of a trunk, which is stiffer than a tail.
            is_trunk = any(each in twins and each in parts for each in skeleton.subtree(bone))
            part.joint = ball_joint(along, 0.4, 0.25) if is_trunk else ball_joint(along, 0.7, 0.4)
    ground = None
    if skeleton.skin is None and symmetry and among is None:
        _thicken_trunk(skeleton, parts, symmetry)
        heights = np.array([(part.start, part.end) for part in parts.values()]) @ skeleton.world_up
        ground = float(heights.min()) if np.ptp(heights) > 0.1 * skeleton.size else None
    return Plan(list(parts.values()), skeleton.world_up, ground)


def _choose(skeleton: Skeleton, among: Collection[int] | None) -> list[int]:
    """The bones that are worth a part, parents first."""
    bones = [bone for root in skeleton.roots() for bone in skeleton.subtree(root)]
    if among is not None:
        bones = [bone for bone in bones if bone in among]
    else:
        left_out = skeleton.backward | _fans(skeleton)
        plain = [bone for bone in bones if not (bone in left_out or _is_accessory(skeleton, bone))]
        bones = plain if _is_most(skeleton, plain) else bones
    bones = [bone for bone in bones if not _is_bare_end(skeleton, bone, among)] or bones
    wanted = set(bones)
    ends = (_end(skeleton, b, [c for c in skeleton.children[b] if c in wanted]) for b in bones)
    spans = {
        bone: length(end - skeleton.heads[bone]) for bone, end in zip(bones, ends, strict=True)
    }
    # The length below which half of all the length lies, so that many fingers do not count.
    ordered = np.sort(list(spans.values()))
    least = _TINY * ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)]
    chosen: dict[int, None] = {}
    for bone in bones:
        above = skeleton.nearest(skeleton.parent[bone], chosen)
        if above is not None:
            siblings = wanted.intersection(skeleton.children[skeleton.parent[bone] or 0])
            is_branch = len(siblings) > 1 and spans[bone] >= least
            is_clear = skeleton.span(bone, above) >= least
            is_paw = bone in skeleton.twins and skeleton.area[bone] > _PAW_SKIN
            is_tiny = skeleton.longest_path(bone)[1] < least and not is_paw
            if not (is_clear or is_branch) or is_tiny or _is_segment(skeleton, bone, above):
                continue
        chosen[bone] = None
    return list(chosen)


def _fans(skeleton: Skeleton) -> set[int]:
    found: set[int] = set()
    for bone in skeleton.members:
        small = [
            c for c in skeleton.children[bone] if skeleton.spread(c) < _FAN_SPREAD * skeleton.size
        ]
        if len(small) >= _FAN:
            found.update(each for top in small for each in skeleton.subtree(top))
    return found


def _is_accessory(skeleton: Skeleton, bone: int) -> bool:
    names = [skeleton.words[each] for each in skeleton.ancestry(bone)]
    if any(name.is_detail or name.is_prop for name in names):
        return skeleton.area_below(bone) < 0.1 or names[0].is_prop
    # A lone stub on the side of a bone only shapes the belly or the hip.
    above = skeleton.parent[bone]
    if above is None or skeleton.children[bone] or len(path := skeleton.longest_path(above)[0]) < 3:
        return False
    gap = distance_to_segment(skeleton.tip(bone), *skeleton.heads[path[:2]])
    return bool(gap < _STUB * skeleton.size and skeleton.area[bone] < 0.05)


def _is_most(skeleton: Skeleton, bones: list[int]) -> bool:
    """A rig of nothing but hair or fingers is still to be fitted."""
    if skeleton.skin is not None:
        return bool(skeleton.area[bones].sum() > 0.25)
    return len(bones) > max(0.1 * len(skeleton.members), 2)


def _is_bare_end(skeleton: Skeleton, bone: int, among: Collection[int] | None) -> bool:
    least = min(_LEAST_SKIN, 0.2 / len(skeleton.members))
    skinned = skeleton.area[skeleton.members if among is None else list(among)].sum() > least
    return bool(skinned and skeleton.area_below(bone) < least)


def _is_segment(skeleton: Skeleton, bone: int, above: int) -> bool:
    """Rigify splits a limb's bone in two for the twist, and gives the second no original."""
    name = skeleton.names[bone]
    if name != f"{skeleton.names[above]}.001" or not name.startswith("DEF-"):
        return False
    original = skeleton.names[above].replace("DEF-", "ORG-", 1)
    return original in skeleton.index and f"{original}.001" not in skeleton.index


def _end(skeleton: Skeleton, bone: int, onward: list[int]) -> Floats:
    head = skeleton.heads[bone]
    if onward:
        end = skeleton.heads[max(onward, key=lambda each: skeleton.longest_path(each)[1])]
    else:
        path = skeleton.longest_path(bone)[0]
        end = skeleton.tip(path[-1] if len(skeleton.children[bone]) == 1 else bone)
    return end if length(end - head) > 1e-4 * skeleton.size else skeleton.tails[bone]


def _limb_joint(
    skeleton: Skeleton, parts: dict[int, Part], part: Part, symmetry: Symmetry
) -> Joint:
    along, parent = part.along, parts[part.parent or 0]
    is_underneath = abs(unit(along) @ symmetry.normal) < 0.4
    axes = along, along, np.cross(symmetry.normal, along), symmetry.normal
    if parent.bone not in symmetry.twins:
        # A leg that cannot swing level props the body up. A collar bone has no need to.
        below = [each.length for each in parts.values() if each.parent == part.bone]
        is_leg = bool(below) and length(along) > 0.6 * max(below)
        if is_leg and is_underneath:
            return anatomical_joint("leg", *axes)
        return ball_joint(along, 1.4, 0.6) if is_leg else ball_joint(along, 1.0, 0.4)
    run = [
        bone for bone in skeleton.ancestry(part.bone) if bone in parts and bone in symmetry.twins
    ]
    if sum(bone in parts for bone in skeleton.longest_path(run[-1])[0]) > _MOST_IN_A_LEG:
        return ball_joint(along, 0.7, 0.4)
    before = parent.along
    if part.is_end and len(run) > 2:
        return anatomical_joint("paw", *axes) if is_underneath else ball_joint(along, 0.6, 0.3)
    if len(run) == 2 and length(before) < 0.6 * length(along):
        return ball_joint(along, 0.9, 0.4)  # It hangs from a collar bone or a hip bone.
    if angle_between(before, along) > CLEARLY_BENT:
        return hinge_joint(before, along, along)
    if is_underneath:
        # A straight leg under the body swings fore and aft, but nothing says which way it folds.
        return Joint(
            "HINGE", perpendicular_to(symmetry.normal, unit(along)), -math.pi / 2, math.pi / 2
        )
    return ball_joint(along, 0.8, 0.3)


def _thicken_trunk(skeleton: Skeleton, parts: dict[int, Part], symmetry: Symmetry) -> None:
    """With no skin to go by, a body is as wide as its limbs are apart."""
    for part in parts.values():
        if part.bone in symmetry.twins and part.parent not in (None, *symmetry.twins):
            width = min(abs(float(symmetry.side(part.start))), 0.1 * skeleton.size)
            for bone in skeleton.ancestry(part.parent):
                if bone in parts:
                    parts[bone].radii = (max(parts[bone].radii[0], width),) * 2


def body_bones(armature: Any, names: Collection[str]) -> list[str]:
    """The bones that a selection means. On a generated rig, a control means its deform bone."""
    bones = armature.data.bones
    found: dict[str, None] = {}
    for name in names:
        twin = "DEF-" + re.sub(r"^(ORG-|MCH-|tweak_)|_(fk|ik|tweak)(?=\.|$)", "", name)
        found[twin if twin in bones else name] = None
    plain = [name for name in found if bones[name].use_deform and not read_name(name).is_helper]
    return plain or list(found)


def plan_selection(skeleton: Skeleton, chosen: set[int], humanoid: Plan) -> Plan:
    """Chosen parts of a humanoid keep their anatomy, and take in the bones that belong to them."""
    chosen = chosen & set(skeleton.members)
    hierarchy = {part.bone: part for part in humanoid.parts}
    between = {above for bone in hierarchy for above in skeleton.ancestry(bone)}
    parts = [replace(part) for part in humanoid.parts if part.bone in chosen]
    taken = {part.bone for part in parts}
    others = set()
    for bone in chosen - taken:
        owner = skeleton.nearest(bone, hierarchy)
        belongs = owner in taken and (
            bone in between or _is_slight(skeleton, bone, hierarchy[owner])
        )
        if not belongs and not (owner is None and taken):
            others.add(bone)
    if others:
        parts += plan_generic(skeleton, others).parts
    bones = {part.bone for part in parts}
    for part in parts:
        if part.parent not in bones and part.bone != humanoid.parts[0].bone:
            part.parent = skeleton.nearest(skeleton.parent[part.bone], bones)
        if part.joint is None and part.parent is not None:
            part.joint = ball_joint(part.along, 0.8, 0.4)
        names = [
            skeleton.words[bone] for bone in skeleton.ancestry(part.bone) if bone not in between
        ]
        part.is_cloth = any(name.is_prop and not name.is_weapon for name in names)
    return replace(humanoid, parts=parts)


def _is_slight(skeleton: Skeleton, bone: int, owner: Part) -> bool:
    """A finger or a toe, and not a tail or a plait."""
    if skeleton.words[bone].is_detail or owner.is_flat:
        return True
    branch = skeleton.ancestry(bone)
    return skeleton.longest_path(branch[branch.index(owner.bone) - 1])[1] < 0.1 * skeleton.size


def find_appendages(skeleton: Skeleton, humanoid: Plan, trunk: set[int]) -> set[int]:
    """The bones of what trails from the trunk or the head: a tail, wings, a cape.

    All the cloth on one part is taken or none, as half a skirt would tear.
    """
    parts = {part.bone for part in humanoid.parts}
    body = {above for bone in parts for above in skeleton.ancestry(bone)}
    groups: dict[tuple[bool, int], set[int]] = {}
    for top in (child for bone in body for child in skeleton.children[bone] if child not in body):
        owner, name = skeleton.nearest(top, parts), skeleton.words[top]
        if owner is None or owner not in trunk or name.is_detail or name.is_weapon:
            continue
        bones = [bone for bone in skeleton.subtree(top) if bone not in skeleton.backward]
        is_chain = sum(not skeleton.is_bare(bone) for bone in bones) > 1
        if is_chain and skeleton.spread(top) > _SHORTEST * skeleton.size:
            groups.setdefault((name.is_prop, owner), set()).update(bones)
    found: set[int] = set()
    for key in sorted(groups):
        if len(found) + len(groups[key]) <= _MOST_BONES:
            found |= groups[key]
    return found
