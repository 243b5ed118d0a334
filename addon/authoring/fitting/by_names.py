"""Find a humanoid's limbs by the names of its bones."""

from .figure import Figure
from .lines import length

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
LIMBS = (("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot"))


def limbs_by_names(figure: Figure) -> Roles:
    """As many of the twelve as the names give."""
    roles: Roles = {}
    for side in "lr":
        for limb in LIMBS:
            found = _limb(figure, *(_named(figure, role, side) for role in limb))
            roles |= {
                f"{role}_{side}": bone
                for role, bone in zip(limb, found, strict=True)
                if bone is not None
            }
    return roles


def _named(figure: Figure, role: str, side: str) -> list[int]:
    """The likeliest first. Of the segments of a split bone, that is the top one."""
    ranked = [
        (rank, -_is_fleshed(figure, bone), len(figure.lineage(bone)), bone)
        for bone in figure.members
        if figure.words[bone].side == side
        and (rank := figure.words[bone].rank(_WORDS[role])) is not None
    ]
    return [entry[-1] for entry in sorted(ranked)]


def _is_fleshed(figure: Figure, bone: int) -> bool:
    return bool(figure.area[figure.subtree(bone)].sum() > 0)


def _limb(
    figure: Figure, uppers: list[int], lowers: list[int], ends: list[int]
) -> tuple[int | None, ...]:
    for lower in lowers:
        for upper in uppers:
            if upper in figure.lineage(lower)[1:] and _leads_on(figure, lower, ends):
                span = length(figure.heads[lower] - figure.heads[upper])
                if span > 0.01 * figure.size:
                    return upper, lower, _end(figure, lower, ends, span)
    lowers = [bone for bone in lowers if bone not in uppers[:1]]
    return tuple(next(iter(bones), None) for bones in (uppers, lowers, ends))


def _leads_on(figure: Figure, lower: int, ends: list[int]) -> bool:
    """A bone that only shapes the knee or the elbow is beside the limb, and not in it."""
    beside = (figure.fork([lower, end]) == figure.parent[lower] for end in ends[:1])
    return not any(beside)


def _end(figure: Figure, lower: int, ends: list[int], span: float) -> int | None:
    below = (bone for bone in ends if lower in figure.lineage(bone)[1:])
    start = figure.heads[lower]
    return next((b for b in below if length(figure.heads[b] - start) > 0.2 * span), None)
