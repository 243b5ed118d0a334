"""Share the skin out among the parts, without what they only hold or wear."""

import numpy as np

from ....solver.algebra.arrays import Floats, Ints
from .figure import Figure
from .lines import distance_to_segment, frame_along
from .parts import Part
from .skin import Skin

_FEWEST_POINTS = 12
_SECTORS = 16
_REACH = 2.2
"""Skin that is further from the bone than this many times the usual is not the body's."""
_STRAY = 0.04
_SHEET = 0.25
"""The most that a sheet is thick, against its length."""


def share_out(figure: Figure, parts: list[Part]) -> dict[int, Floats]:
    """The points of each part that has enough of them, by its bone."""
    skin = figure.skin
    if skin is None:
        return {}
    owner, loose = _owners(figure, skin, parts)
    clouds = {}
    for place, part in enumerate(parts):
        own = (owner == place).nonzero()[0]
        if len(own) < _FEWEST_POINTS or not skin.area[own].any():
            continue
        # Names can mislead, so they are heeded only if a body is left.
        plain = own[~loose[own]]
        if _cover(skin.points[plain], part) >= 0.7 * _cover(skin.points[own], part):
            own = plain
        own = _without_sheets(skin, _within_reach(figure, skin, own, part), part)
        if len(own) >= _FEWEST_POINTS:
            clouds[part.bone] = skin.points[own]
    return clouds


def _owners(figure: Figure, skin: Skin, parts: list[Part]) -> tuple[Ints, Ints]:
    """Each point's place in `parts`, or one past them, and whether it is on something loose."""
    places = {part.bone: place for place, part in enumerate(parts)}
    carriers = {above for part in parts for above in figure.lineage(part.bone)}
    count = len(parts) + 1
    place_of, is_loose = np.full(len(figure.names), len(parts)), np.zeros(len(figure.names))
    for bone in figure.area.nonzero()[0].tolist():
        if (owner := figure.nearest(bone, places)) is not None:
            place_of[bone] = places[owner]
            if branch := [each for each in figure.lineage(bone) if each not in carriers]:
                named = any(figure.words[each].is_prop for each in branch)
                is_loose[bone] = named or _trails(figure, branch[-1], parts[places[owner]])
    cells = np.arange(len(skin.points))[:, None] * count + place_of[skin.bones]
    totals = np.bincount(cells.ravel(), skin.weights.ravel(), len(cells) * count).reshape(-1, count)
    owners = np.where(totals.any(1), totals.argmax(1), len(parts))
    return owners, (skin.prop > 0) | ((skin.weights * is_loose[skin.bones]).sum(1) > 0.5)


def _trails(figure: Figure, top: int, part: Part) -> bool:
    """Whether some bones lead far away from a part, as a tail or a plait does."""
    bones = figure.subtree(top)
    gaps = distance_to_segment(figure.heads[bones], part.start, part.end)
    far = gaps.max() > max(2 * max(part.girth), 0.1 * figure.size)
    return bool(far and len(bones) > 1 and not part.is_flat)


def _sectors(points: Floats, part: Part) -> Ints:
    x, _, z = ((points - part.start) @ frame_along(part.end - part.start, part.across)).T
    return np.floor(np.arctan2(z, x) * _SECTORS / (2 * np.pi)).astype(int) % _SECTORS


def _cover(points: Floats, part: Part) -> int:
    """On how many sides of the bone there are points."""
    return len(np.unique(_sectors(points, part)))


def _within_reach(figure: Figure, skin: Skin, own: Ints, part: Part) -> Ints:
    """A body surrounds its bone. A sword or a stray weight stands far out on one side."""
    points, area = skin.points[own], skin.area[own]
    gaps, sector = distance_to_segment(points, part.start, part.end), _sectors(points, part)
    reach = [np.quantile(gaps[sector == each], 0.9) for each in np.unique(sector)]
    allowed = _REACH * max(np.quantile(reach, 0.35), max(part.girth) * (1.3 if part.is_flat else 1))
    if part.is_flat:  # A spread thumb is far from the hand's line, but near its own bone.
        strongest = skin.bones[own, skin.weights[own].argmax(1)]
        to_bone = np.linalg.norm(points - figure.heads[strongest], axis=1)
        gaps = np.where(gaps < 2 * allowed, np.minimum(gaps, to_bone), gaps)
    far = gaps > allowed
    piece = np.unique(skin.piece[own], return_inverse=True)[1]
    areas = np.bincount(piece, area)
    outside = np.bincount(piece, area * far) / (areas + 1e-300)
    if part.share is None and outside[main := areas.argmax()] > _STRAY:
        # Only a humanoid's build is known. Another creature may have a fin or a wing.
        far, outside[main] = far & (piece != main), 0
    keep = ~far & (outside < 0.25)[piece]
    is_whole = _cover(points[keep], part) >= 0.6 * _cover(points[~far], part)
    return own[keep if is_whole else ~far]


def _without_sheets(skin: Skin, own: Ints, part: Part) -> Ints:
    """A cape or a shield is a large thin piece, with a whole body left when it is taken away."""
    pieces, counts = np.unique(skin.piece[own], return_counts=True)
    whole = _cover(skin.points[own], part)
    for piece in pieces[(counts > 0.08 * len(own)) & (counts >= _FEWEST_POINTS)]:
        points = skin.points[skin.piece == piece]
        spread = np.linalg.svd(points - points.mean(0), compute_uv=False)
        inside = skin.piece[own] == piece
        if spread[2] < _SHEET * spread[1] and _cover(skin.points[own[inside]], part) < 0.6 * whole:
            rest = own[~inside]
            own = rest if _cover(skin.points[rest], part) >= 0.8 * whole else own
    return own
