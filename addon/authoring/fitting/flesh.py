"""Share the skin out among the parts, without what they only hold or wear."""

import numpy as np

from ....solver.algebra.arrays import Floats, Ints
from .figure import Figure
from .lines import distance_to_segment, from_segment, spread_directions
from .parts import Part
from .skin import Skin

_FEWEST_POINTS = 12
_SECTORS = spread_directions(24)
_REACH = 2.2
"""Skin that is further from the bone than this many times the usual is not the body's."""


def share_out(figure: Figure, parts: list[Part]) -> dict[int, Floats]:
    """The points of each part that has enough of them, by its bone."""
    skin = figure.skin
    if skin is None:
        return {}
    owner, loose = _owners(figure, skin, parts)
    clouds = {}
    for place, part in enumerate(parts):
        own = (owner == place).nonzero()[0]
        plain = own[~loose[own]]
        own = plain if len(plain) >= _FEWEST_POINTS else own
        if len(own) >= _FEWEST_POINTS and skin.area[own].any():
            own = own[_is_body(skin, own, part)]
            if len(own) >= _FEWEST_POINTS:
                clouds[part.bone] = skin.points[own]
    return clouds


def _owners(figure: Figure, skin: Skin, parts: list[Part]) -> tuple[Ints, Ints]:
    """Each point's place in `parts`, or one past them, and whether it is named as a prop."""
    places = {part.bone: place for place, part in enumerate(parts)}
    count = len(parts) + 1
    place_of, is_prop = np.full(len(figure.names), len(parts)), np.zeros(len(figure.names))
    for bone in figure.area.nonzero()[0].tolist():
        owner = figure.nearest(bone, places)
        if owner is not None:
            place_of[bone] = places[owner]
            lineage = figure.lineage(bone)
            is_prop[bone] = any(figure.words[b].is_prop for b in lineage[: lineage.index(owner)])
    cells = np.arange(len(skin.points))[:, None] * count + place_of[skin.bones]
    totals = np.bincount(cells.ravel(), skin.weights.ravel(), len(cells) * count).reshape(-1, count)
    owner = np.where(totals.any(1), totals.argmax(1), len(parts))
    return owner, (skin.prop > 0) | ((skin.weights * is_prop[skin.bones]).sum(1) > 0.5)


def _is_body(skin: Skin, own: Ints, part: Part) -> Ints:
    """A body surrounds its bone. A sword, a shield or a cape stands out on one side."""
    points, area = skin.points[own], skin.area[own]
    piece = np.unique(skin.piece[own], return_inverse=True)[1]
    gaps = distance_to_segment(points, part.start, part.end)
    allowed = _REACH * max(_usual_reach(points, gaps, part), max(part.girth))
    far = gaps > allowed
    outside = np.bincount(piece, area * far) / (np.bincount(piece, area) + 1e-300)
    keep = ~far & (outside < 0.25)[piece]
    return keep if area[keep].sum() > 0.1 * area[~far].sum() else ~far


def _usual_reach(points: Floats, gaps: Floats, part: Part) -> float:
    """How far the skin goes from the bone in most directions."""
    sector = (from_segment(points, part.start, part.end) @ _SECTORS.T).argmax(1)
    reach = [np.quantile(gaps[sector == each], 0.9) for each in np.unique(sector)]
    return float(np.quantile(reach, 0.4))
