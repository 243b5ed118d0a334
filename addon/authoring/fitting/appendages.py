"""What trails from a humanoid's trunk or head on bones of its own: a tail, wings, a cape."""

from .figure import Figure
from .parts import Plan

_SHORTEST = 0.12
"""Of the figure's size."""
_MOST_BONES = 24
"""A full head of hair or a skirt would cost more to simulate than the body does."""


def find_appendages(figure: Figure, humanoid: Plan, trunk: set[int]) -> set[int]:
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
