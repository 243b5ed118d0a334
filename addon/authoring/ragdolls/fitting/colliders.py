"""Share the skin out among the parts, and fit a shape to each.

The gap under the skin is the difference between how far the two reach downward. So shapes are
fitted and judged by their reach in many directions.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from .....solver.algebra.arrays import Flags, Floats, Ints
from .....solver.shapes.hull import convex_hull
from ....blender.matrices import unit
from ...vector_math import distance_to_segment, frame_along, length, spread_directions
from .plan import Part, Plan, Shape
from .skeleton import Skeleton
from .skin_samples import Skin

_FEWEST_POINTS = 12
_SECTORS = 16
_REACH = 2.2
"""Skin that is further from the bone than this many times the usual is not the body's."""
_SHARED = 0.5
"""Of the strongest part's weight. Skin at a bent joint lies between where its parts put it."""
_STRAY = 0.04
_SHEET = 0.25
"""The most that a sheet is thick, against its length."""
_DIRECTIONS = np.concatenate([np.eye(3), -np.eye(3), spread_directions(1000)])
_BOX = np.array(list(product((-0.5, 0.5), repeat=3)))
_FEWEST_CORNERS, _MOST_CORNERS = 8, 128
_REFINEMENTS, _SWELLINGS = 3, 8
_THINNEST = 0.08
"""Of a shape's longest side."""
_TOLERANCE = 0.004
"""Of the skeleton's size, or 1 cm on a person: how far a shape may stand out of the skin."""
_BARED = 0.125
"""Of the tolerance: how far the skin may stand out of a hull."""
_SINKING = 2.0
"""How much worse it is for the skin to stand out, since the floor then cuts it off."""


class _Extents:
    """How far a part's skin reaches each way."""

    def __init__(self, part: Part, points: Floats) -> None:
        self.axes, self._points = part.axes, points
        self.directions = self.extremes = np.zeros((0, 3))
        # A long or flat part has most of its skin in a narrow band of directions.
        size = np.ptp(points @ self.axes, axis=0)
        size = np.maximum(size, _THINNEST * size.max())
        self.add_directions(unit(_DIRECTIONS / size) @ self.axes.T)

    def add_directions(self, directions: Floats) -> None:
        extremes = self._points[(directions @ self._points.T).argmax(1)]
        self.directions = np.vstack([self.directions, directions])
        self.extremes = np.vstack([self.extremes, extremes])
        self.reach = (self.extremes * self.directions).sum(1)

    def misfit(self, shape: Shape) -> float:
        gaps = shape.support(self.directions) - self.reach
        return float(max(gaps.max(), -_SINKING * gaps.min()))


def fit_colliders(skeleton: Skeleton, plan: Plan) -> dict[int, Shape]:
    clouds = _points_by_part(skeleton, plan.parts)
    symmetry, tolerance = skeleton.symmetry, _TOLERANCE * skeleton.size
    ground = _ground(skeleton, plan, clouds)
    shapes: dict[int, Shape] = {}
    for part in plan.parts:
        cloud = clouds.get(part.bone)
        if cloud is None or length(np.ptp(cloud, axis=0)) < 0.1 * part.length:
            shapes[part.bone] = bare_shape(part)
            continue
        extents = _Extents(part, cloud)
        shapes[part.bone] = _fit_shape(part, extents, tolerance)
        if symmetry and (twin := symmetry.twins.get(part.bone)) in shapes:
            other = shapes[twin]
            axes = symmetry.reflection @ other.axes * (-1, 1, 1)
            image = replace(other, corners=symmetry.mirror(other.corners), axes=axes)
            if extents.misfit(image) < extents.misfit(shapes[part.bone]) + 0.3 * tolerance:
                shapes[part.bone] = image
    if ground is None:
        return shapes
    return {bone: _above_ground(shape, plan.up, ground) for bone, shape in shapes.items()}


def _ground(skeleton: Skeleton, plan: Plan, clouds: dict[int, Floats]) -> float | None:
    """The lowest skin, unless the legs are bare."""
    soles = min((float((cloud @ plan.up).min()) for cloud in clouds.values()), default=np.inf)
    bare = [part.start @ plan.up for part in plan.parts if part.bone not in clouds]
    return soles if soles < min(bare, default=np.inf) + 0.03 * skeleton.size else plan.ground


def _above_ground(shape: Shape, up: Floats, ground: float) -> Shape:
    """With nothing below the soles, or the ragdoll would jump on its first frame."""
    depth = np.maximum(ground - (shape.corners @ up - shape.radius), 0)
    if not depth.any():
        return shape
    if shape.type == "HULL":
        return replace(shape, corners=shape.corners + depth[:, None] * up)
    if shape.type == "CAPSULE" and abs(shape.axes[:, 1] @ up) > 0.5:
        low, high = shape.corners[np.argsort(shape.corners @ up)]
        rise = (high - low) @ up
        if rise > depth.max():
            return replace(shape, corners=np.array([low + (high - low) * depth.max() / rise, high]))
    return replace(shape, corners=shape.corners + depth.max() * up)


def _points_by_part(skeleton: Skeleton, parts: list[Part]) -> dict[int, Floats]:
    """The points of each part that has enough of them, by its bone."""
    skin = skeleton.skin
    if skin is None:
        return {}
    is_held, loose = _owners(skeleton, skin, parts)
    clouds = {}
    for place, part in enumerate(parts):
        own = is_held[:, place].nonzero()[0]
        if len(own) < _FEWEST_POINTS or not skin.area[own].any():
            continue
        # Names can mislead, so they are heeded only if a body is left.
        plain = own[~loose[own]]
        if _sector_count(skin.points[plain], part) >= 0.7 * _sector_count(skin.points[own], part):
            own = plain
        own = _without_sheets(skin, _within_reach(skeleton, skin, own, part), part)
        if len(own) >= _FEWEST_POINTS:
            clouds[part.bone] = skin.points[own]
    return clouds


def _owners(skeleton: Skeleton, skin: Skin, parts: list[Part]) -> tuple[Flags, Flags]:
    """(point, part): whose each point is. And whether it is on something loose."""
    places = {part.bone: place for place, part in enumerate(parts)}
    ancestors = {above for part in parts for above in skeleton.ancestry(part.bone)}
    count = len(parts) + 1
    place_of, is_loose = np.full(len(skeleton.names), len(parts)), np.zeros(len(skeleton.names))
    for bone in skeleton.area.nonzero()[0].tolist():
        if (owner := skeleton.nearest(bone, places)) is not None:
            place_of[bone] = places[owner]
            if branch := [each for each in skeleton.ancestry(bone) if each not in ancestors]:
                named = any(skeleton.words[each].is_prop for each in branch)
                is_loose[bone] = named or _is_trailing(skeleton, branch[-1], parts[places[owner]])
    cells = np.arange(len(skin.points))[:, None] * count + place_of[skin.bones]
    totals = np.bincount(cells.ravel(), skin.weights.ravel(), len(cells) * count).reshape(-1, count)
    owners = totals > _SHARED * totals.max(1, keepdims=True)
    return owners, skin.is_prop | ((skin.weights * is_loose[skin.bones]).sum(1) > 0.5)


def _is_trailing(skeleton: Skeleton, top: int, part: Part) -> bool:
    """Whether some bones lead far away from a part, as a tail or a plait does."""
    bones = skeleton.subtree(top)
    gaps = distance_to_segment(skeleton.heads[bones], part.start, part.end)
    far = gaps.max() > max(2 * max(part.radii), 0.1 * skeleton.size)
    return bool(far and len(bones) > 1 and not part.is_flat)


def _sectors(points: Floats, part: Part) -> Ints:
    x, _, z = ((points - part.start) @ part.axes).T
    return np.floor(np.arctan2(z, x) * _SECTORS / (2 * np.pi)).astype(int) % _SECTORS


def _sector_count(points: Floats, part: Part) -> int:
    """On how many sides of the bone there are points."""
    return len(np.unique(_sectors(points, part)))


def _within_reach(skeleton: Skeleton, skin: Skin, own: Ints, part: Part) -> Ints:
    """A body surrounds its bone. A sword or a stray weight stands far out on one side."""
    points, area = skin.points[own], skin.area[own]
    gaps, sector = distance_to_segment(points, part.start, part.end), _sectors(points, part)
    reach = [np.quantile(gaps[sector == each], 0.9) for each in np.unique(sector)]
    allowed = _REACH * max(np.quantile(reach, 0.35), max(part.radii) * (1.3 if part.is_flat else 1))
    if part.is_flat:  # A spread thumb is far from the hand's line, but near its own bone.
        strongest = skin.bones[own, skin.weights[own].argmax(1)]
        to_bone = np.linalg.norm(points - skeleton.heads[strongest], axis=1)
        gaps = np.where(gaps < 2 * allowed, np.minimum(gaps, to_bone), gaps)
    far = gaps > allowed
    piece = np.unique(skin.piece[own], return_inverse=True)[1]
    areas = np.bincount(piece, area)
    outside = np.bincount(piece, area * far) / (areas + 1e-300)
    if part.share is None and outside[main := areas.argmax()] > _STRAY:
        # Only a humanoid's build is known. Another creature may have a fin or a wing.
        far, outside[main] = far & (piece != main), 0
    keep = ~far & (outside < 0.25)[piece]
    is_whole = _sector_count(points[keep], part) >= 0.6 * _sector_count(points[~far], part)
    return own[keep if is_whole else ~far]


def _without_sheets(skin: Skin, own: Ints, part: Part) -> Ints:
    """A cape or a shield is a large thin piece, with a whole body left when it is taken away."""
    pieces, counts = np.unique(skin.piece[own], return_counts=True)
    whole = _sector_count(skin.points[own], part)
    for piece in pieces[(counts > 0.08 * len(own)) & (counts >= _FEWEST_POINTS)]:
        points = skin.points[skin.piece == piece]
        spread = np.linalg.svd(points - points.mean(0), compute_uv=False)
        inside = skin.piece[own] == piece
        if (
            spread[2] < _SHEET * spread[1]
            and _sector_count(skin.points[own[inside]], part) < 0.6 * whole
        ):
            rest = own[~inside]
            own = rest if _sector_count(skin.points[rest], part) >= 0.8 * whole else own
    return own


def _fit_shape(part: Part, extents: _Extents, tolerance: float) -> Shape:
    box = _box(extents)
    tolerance = min(tolerance, 0.45 * float(box.size.min()))
    rounds = [] if part.is_flat else [_capsule(extents, axis) for axis in extents.axes.T[[1, 0, 2]]]
    simple = min([*rounds, box], key=extents.misfit)
    return simple if extents.misfit(simple) <= tolerance else _hull(extents, tolerance) or box


def bare_shape(part: Part) -> Shape:
    """From the bones alone."""
    axes, span = part.axes, part.length
    middle, (width, depth) = (part.start + part.end) / 2, part.radii
    if part.is_flat:
        return Shape("BOX", middle + _BOX * (2 * width, span, 2 * depth) @ axes.T, axes)
    if width > 1.2 * depth:
        # A trunk lies on its back, so it is a slab with its edges taken off.
        ring = [(x * width, z * depth) for x, z in ((1, 0), (0.6, 1), (-0.6, 1))]
        ring += [(-x, -z) for x, z in ring]
        corners = np.array([(x, y * span, z) for x, z in ring for y in (-0.5, 0.5)])
        return Shape("HULL", middle + corners @ axes.T, axes)
    inset = depth if part.is_end else 0.4 * depth
    return _rounded(middle, axes, max(span / 2 - inset, 0), depth)


def _rounded(middle: Floats, axes: Floats, half: float, radius: float) -> Shape:
    if half < 0.1 * radius:
        return Shape("SPHERE", middle[None], axes, radius + half / 2)
    return Shape("CAPSULE", middle + np.outer((-half, half), axes[:, 1]), axes, radius)


def _capsule(extents: _Extents, axis: Floats) -> Shape:
    """Reach is linear in the two ends and the radius, once each direction has chosen its end."""
    directions, reach = extents.directions, extents.reach
    for _ in range(3):
        ahead = (directions @ axis > 0)[:, None]
        terms = np.hstack([directions * ~ahead, directions * ahead, np.ones((len(reach), 1))])
        found = np.linalg.lstsq(terms, reach, rcond=None)[0]
        start, end, radius = found[:3], found[3:6], found[6]
        half = max((end - start) @ axis / 2, 0)
        if half > 0.1 * radius:
            axis = unit(end - start)
    radius = max(radius, 0.1 * _THINNEST * half, 1e-3 * length(np.ptp(extents.extremes, axis=0)))
    return _rounded((start + end) / 2, frame_along(axis, extents.axes[:, 0]), half, radius)


def _box(extents: _Extents) -> Shape:
    high, low = extents.reach[:3], -extents.reach[3:6]
    size = np.maximum(high - low, _THINNEST * (high - low).max())
    return Shape("BOX", ((high + low) / 2 + _BOX * size) @ extents.axes.T, extents.axes)


def _hull(extents: _Extents, tolerance: float) -> Shape | None:
    """None if it is flat. A hull comes to rest on a face, just where it falls shortest of the skin,
    so it is also measured along its own normals."""
    corners = extents.extremes[:1]
    for _ in range(_REFINEMENTS):
        corners = _with_missed_corners(corners, extents, tolerance)
        spread = np.linalg.svd(corners - corners.mean(0), compute_uv=False)
        if len(spread) < 3 or spread[2] < 0.02 * spread[0]:
            return None
        vertices, triangles, *_ = convex_hull((corners - corners.mean(0)).T)
        a, b, c = vertices.T[triangles]
        extents.add_directions(unit(np.cross(b - a, c - a)))
    return Shape("HULL", _swollen(corners, extents, _BARED * tolerance), extents.axes)


def _with_missed_corners(corners: Floats, extents: _Extents, tolerance: float) -> Floats:
    """Take the one that is most missed each time."""
    gaps = extents.reach - (corners @ extents.directions.T).max(0)
    while len(corners) < (_MOST_CORNERS if gaps.max() > tolerance else _FEWEST_CORNERS):
        corners = np.vstack([corners, extents.extremes[gaps.argmax()]])
        gaps = np.minimum(gaps, extents.reach - extents.directions @ corners[-1])
    return np.unique(corners, axis=0)


def _swollen(corners: Floats, extents: _Extents, sinking: float) -> Floats:
    """Moved out until the skin is no further outside them than `sinking`."""
    directions, corners = extents.directions, corners.copy()
    for _ in range(_SWELLINGS):
        heights = directions @ corners.T
        nearest, gaps = heights.argmax(1), extents.reach - sinking - heights.max(1)
        short = gaps.argsort()[np.sort(gaps) > 0]
        worst = dict(zip(nearest[short].tolist(), short.tolist(), strict=True))
        for corner, way in worst.items():  # Halfway, as its neighbours close some of the same gap.
            corners[corner] += gaps[way] * directions[way] / 2
    return corners
