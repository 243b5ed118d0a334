"""Parts for any tree of bones: an animal, a chain, a selection, or a humanoid's tail or cape."""

import math
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from .....solver.algebra.arrays import Floats
from ....blender.matrices import unit
from ...vector_math import angle_between, distance_to_segment, length, square_to
from .names import read_name
from .plan import CLEARLY_BENT, Joint, Part, Plan, ball, hinge
from .skeleton import Skeleton, Symmetry

_TINY = 0.25
"""Of a typical bone's length."""
_STUB = 0.09
"""Of the figure's size."""
_LEAST_SKIN = 0.002
_PAW_SKIN = 0.008
"""With this share of the skin, a limb's last bone is a part however short it is."""
_FAN, _FAN_SPREAD = 4, 0.15
"""So many branches from one bone, within this share of the figure's size, are a face or toes."""
_MOST_IN_A_LEG = 5
"""With more parts, a limb is a tentacle."""


def plan_generic(
    figure: Skeleton, symmetry: Symmetry | None, among: Collection[int] | None
) -> Plan:
    """Of the whole figure, or of some of its bones."""
    twins = symmetry.twins if symmetry else {}
    bones = _choose(figure, among, twins)
    above = {bone: figure.nearest(figure.parent[bone], bones) for bone in bones}
    below = {bone: [each for each in bones if above[each] == bone] for bone in bones}
    across = symmetry.normal if symmetry else np.array([1.0, 0.0, 0.0])
    parts: dict[int, Part] = {}
    for bone in bones:
        start = figure.heads[bone]
        onward = [each for each in below[bone] if bone in twins or each not in twins]
        end = _end(figure, bone, onward)
        radius = 0.16 * length(end - start)
        part = Part(bone, above[bone], start, end, (radius, radius), across, is_end=not onward)
        if symmetry and bone not in twins:
            part.lean = 0.4 * across  # Or an animal would stand on its four legs like a table.
        parts[bone] = part
    for bone, part in parts.items():
        along = part.end - part.start
        if part.parent is None:
            hangs = among is not None and any(b not in among for b in figure.rig_lineage(bone))
            part.joint = ball(along, 0.8, 0.4) if hangs else None
        elif symmetry and bone in twins:
            part.joint = _limb_joint(figure, parts, part, symmetry)
        else:
            # A bone that carries limbs is part of a trunk, which is stiffer than a tail.
            is_trunk = any(each in twins and each in parts for each in figure.subtree(bone))
            part.joint = ball(along, 0.4, 0.25) if is_trunk else ball(along, 0.7, 0.4)
    ground = None
    if figure.skin is None and symmetry and among is None:
        _thicken_trunk(figure, parts, symmetry)
        heights = np.array([(part.start, part.end) for part in parts.values()]) @ figure.world_up
        ground = float(heights.min()) if np.ptp(heights) > 0.1 * figure.size else None
    return Plan(list(parts.values()), figure.world_up, ground)


def _choose(figure: Skeleton, among: Collection[int] | None, paired: Collection[int]) -> list[int]:
    """The bones that are worth a part, parents first."""
    bones = [bone for root in figure.roots() for bone in figure.subtree(root)]
    if among is not None:
        bones = [bone for bone in bones if bone in among]
    else:
        left_out = figure.backward | _fans(figure)
        plain = [bone for bone in bones if not (bone in left_out or _is_trimming(figure, bone))]
        bones = plain if _is_most(figure, plain) else bones
    bones = [bone for bone in bones if not _is_bare_end(figure, bone, among)] or bones
    wanted = set(bones)
    spans = {
        bone: length(_end(figure, bone, [c for c in figure.children[bone] if c in wanted]) - head)
        for bone, head in zip(bones, figure.heads[bones], strict=True)
    }
    # The length below which half of all the length lies, so that many fingers do not count.
    ordered = np.sort(list(spans.values()))
    least = _TINY * ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)]
    chosen: dict[int, None] = {}
    for bone in bones:
        above = figure.nearest(figure.parent[bone], chosen)
        if above is not None:
            siblings = [
                each for each in figure.children[figure.parent[bone] or 0] if each in wanted
            ]
            is_branch = len(siblings) > 1 and spans[bone] >= least
            is_clear = length(figure.heads[bone] - figure.heads[above]) >= least
            is_paw = bone in paired and figure.area[bone] > _PAW_SKIN
            is_tiny = figure.longest_path(bone)[1] < least and not is_paw
            if not (is_clear or is_branch) or is_tiny:
                continue
            if _is_segment(figure, bone, above):
                continue
        chosen[bone] = None
    return list(chosen)


def _fans(figure: Skeleton) -> set[int]:
    found: set[int] = set()
    for bone in figure.members:
        small = [c for c in figure.children[bone] if figure.spread(c) < _FAN_SPREAD * figure.size]
        if len(small) >= _FAN:
            found.update(each for top in small for each in figure.subtree(top))
    return found


def _is_trimming(figure: Skeleton, bone: int) -> bool:
    names = [figure.words[each] for each in figure.lineage(bone)]
    if any(name.is_detail or name.is_prop for name in names):
        return figure.area[figure.subtree(bone)].sum() < 0.1 or names[0].is_prop
    # A lone stub on the side of a bone only shapes the belly or the hip.
    above = figure.parent[bone]
    if above is None or figure.children[bone] or len(path := figure.longest_path(above)[0]) < 3:
        return False
    gap = distance_to_segment(figure.tip(bone), *figure.heads[path[:2]])
    return bool(gap < _STUB * figure.size and figure.area[bone] < 0.05)


def _is_most(figure: Skeleton, bones: list[int]) -> bool:
    """A rig of nothing but hair or fingers is still to be fitted."""
    if figure.skin is not None:
        return bool(figure.area[bones].sum() > 0.25)
    return len(bones) > max(0.1 * len(figure.members), 2)


def _is_bare_end(figure: Skeleton, bone: int, among: Collection[int] | None) -> bool:
    least = min(_LEAST_SKIN, 0.2 / len(figure.members))
    fleshed = figure.area[figure.members if among is None else list(among)].sum() > least
    return bool(fleshed and figure.area[figure.subtree(bone)].sum() < least)


def _is_segment(figure: Skeleton, bone: int, above: int) -> bool:
    """Rigify splits a limb's bone in two for the twist, and gives the second no original."""
    name = figure.names[bone]
    if name != f"{figure.names[above]}.001" or not name.startswith("DEF-"):
        return False
    original = figure.names[above].replace("DEF-", "ORG-", 1)
    return original in figure.index and f"{original}.001" not in figure.index


def _end(figure: Skeleton, bone: int, onward: list[int]) -> Floats:
    head = figure.heads[bone]
    if onward:
        end = figure.heads[max(onward, key=lambda each: figure.longest_path(each)[1])]
    else:
        path = figure.longest_path(bone)[0]
        end = figure.tip(path[-1] if len(figure.children[bone]) == 1 else bone)
    return end if length(end - head) > 1e-4 * figure.size else figure.tails[bone]


def _limb_joint(figure: Skeleton, parts: dict[int, Part], part: Part, symmetry: Symmetry) -> Joint:
    along, parent = part.end - part.start, parts[part.parent or 0]
    if parent.bone not in symmetry.twins:
        # A leg that cannot swing level props the body up. A collar bone has no need to.
        below = [
            length(each.end - each.start) for each in parts.values() if each.parent == part.bone
        ]
        is_leg = bool(below) and length(along) > 0.6 * max(below)
        return ball(along, 1.4, 0.6) if is_leg else ball(along, 1.0, 0.4)
    run = [bone for bone in figure.lineage(part.bone) if bone in parts and bone in symmetry.twins]
    if sum(bone in parts for bone in figure.longest_path(run[-1])[0]) > _MOST_IN_A_LEG:
        return ball(along, 0.7, 0.4)
    before = parent.end - parent.start
    if part.is_end and len(run) > 2:
        return ball(along, 0.6, 0.3)
    if len(run) == 2 and length(before) < 0.6 * length(along):
        return ball(along, 0.9, 0.4)  # It hangs from a collar bone or a hip bone.
    if angle_between(before, along) > CLEARLY_BENT:
        return hinge(before, along, along)
    if abs(unit(along) @ symmetry.normal) < 0.4:
        # A straight leg under the body swings fore and aft, but nothing says which way it folds.
        return Joint("HINGE", square_to(symmetry.normal, unit(along)), -math.pi / 2, math.pi / 2)
    return ball(along, 0.8, 0.3)


def _thicken_trunk(figure: Skeleton, parts: dict[int, Part], symmetry: Symmetry) -> None:
    """With no skin to go by, a body is as wide as its limbs are apart."""
    for part in parts.values():
        if part.bone in symmetry.twins and part.parent not in (None, *symmetry.twins):
            width = min(abs(float(symmetry.side(part.start))), 0.1 * figure.size)
            for bone in figure.lineage(part.parent):
                if bone in parts:
                    parts[bone].girth = (max(parts[bone].girth[0], width),) * 2


def body_bones(armature: Any, names: Collection[str]) -> list[str]:
    """The bones that a selection means. On a generated rig, a control means its deform bone."""
    bones = armature.data.bones
    found: dict[str, None] = {}
    for name in names:
        twin = "DEF-" + re.sub(r"^(ORG-|MCH-|tweak_)|_(fk|ik|tweak)(?=\.|$)", "", name)
        found[twin if twin in bones else name] = None
    plain = [name for name in found if bones[name].use_deform and not read_name(name).is_helper]
    return plain or list(found)


def plan_selection(
    figure: Skeleton, symmetry: Symmetry | None, chosen: set[int], humanoid: Plan | None
) -> Plan:
    """Chosen parts of a humanoid keep their anatomy, and take in the bones that belong to them."""
    if humanoid is None:
        return plan_generic(figure, symmetry, chosen)
    chosen = chosen & set(figure.members)
    hierarchy = {part.bone: part for part in humanoid.parts}
    between = {above for bone in hierarchy for above in figure.lineage(bone)}
    parts = [part for part in humanoid.parts if part.bone in chosen]
    taken = {part.bone for part in parts}
    others = set()
    for bone in chosen - taken:
        owner = figure.nearest(bone, hierarchy)
        belongs = owner in taken and (bone in between or _is_slight(figure, bone, hierarchy[owner]))
        if not belongs and not (owner is None and taken):
            others.add(bone)
    if others:
        parts += plan_generic(figure, symmetry, others).parts
    bones = {part.bone for part in parts}
    result = []
    for part in parts:
        parent = part.parent if part.parent in bones else None
        if parent is None and part.bone != humanoid.parts[0].bone:
            parent = figure.nearest(figure.parent[part.bone], bones)
        joint = part.joint
        if joint is None and parent is not None:
            joint = ball(part.end - part.start, 0.8, 0.4)
        names = [figure.words[bone] for bone in figure.lineage(part.bone) if bone not in between]
        is_cloth = any(name.is_prop and not name.is_weapon for name in names)
        result.append(replace(part, parent=parent, joint=joint, is_cloth=is_cloth))
    return replace(humanoid, parts=result)


def _is_slight(figure: Skeleton, bone: int, owner: Part) -> bool:
    """A finger or a toe, and not a tail or a plait."""
    if figure.words[bone].is_detail or owner.is_flat:
        return True
    branch = figure.lineage(bone)
    return figure.longest_path(branch[branch.index(owner.bone) - 1])[1] < 0.1 * figure.size


_SHORTEST = 0.12
"""Of the figure's size."""
_MOST_BONES = 24
"""A full head of hair or a skirt would cost more to simulate than the body does."""


def find_appendages(figure: Skeleton, humanoid: Plan, trunk: set[int]) -> set[int]:
    """Their bones. All the cloth on one part is taken or none, as half a skirt would tear."""
    parts = {part.bone for part in humanoid.parts}
    body = {above for bone in parts for above in figure.lineage(bone)}
    groups: dict[tuple[bool, int], set[int]] = {}
    for top in (child for bone in body for child in figure.children[bone] if child not in body):
        owner, name = figure.nearest(top, parts), figure.words[top]
        if owner is None or owner not in trunk or name.is_detail or name.is_weapon:
            continue
        bones = [bone for bone in figure.subtree(top) if bone not in figure.backward]
        is_chain = sum(not figure.is_bare(bone) for bone in bones) > 1
        if is_chain and figure.spread(top) > _SHORTEST * figure.size:
            groups.setdefault((name.is_prop, owner), set()).update(bones)
    found: set[int] = set()
    for key in sorted(groups):
        if len(found) + len(groups[key]) <= _MOST_BONES:
            found |= groups[key]
    return found
