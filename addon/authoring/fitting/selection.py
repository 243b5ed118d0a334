"""Fit some of a rig's bones, and leave the rest to its animation."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from .figure import Figure
from .generic import plan_generic
from .limits import ball
from .parts import Part, Plan
from .symmetry import Symmetry
from .words import read_name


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
    figure: Figure, symmetry: Symmetry | None, chosen: set[int], humanoid: Plan | None
) -> Plan:
    """Chosen parts of a humanoid keep their anatomy, and take in the bones that belong to them."""
    if humanoid is None:
        return plan_generic(figure, symmetry, chosen)
    chosen = chosen & set(figure.members)
    anatomy = {part.bone: part for part in humanoid.parts}
    between = {above for bone in anatomy for above in figure.lineage(bone)}
    parts = [part for part in humanoid.parts if part.bone in chosen]
    taken = {part.bone for part in parts}
    others = set()
    for bone in chosen - taken:
        owner = figure.nearest(bone, anatomy)
        belongs = owner in taken and (bone in between or _is_slight(figure, bone, anatomy[owner]))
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


def _is_slight(figure: Figure, bone: int, owner: Part) -> bool:
    """A finger or a toe, and not a tail or a plait."""
    if figure.words[bone].is_detail or owner.is_flat:
        return True
    branch = figure.lineage(bone)
    return figure.longest_path(branch[branch.index(owner.bone) - 1])[1] < 0.1 * figure.size
