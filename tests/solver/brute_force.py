"""Slow, plain geometry to check the solver against. It shares no code with the solver.

Unlike the solver's, arrays here hold one point or direction in each row.
"""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, permutations, product

import numpy as np

from tumble.solver import Box3, Capsule, Cone, ConvexHull, Cylinder, MeshShape, Part3, Sphere

SEED = int(os.environ.get("TUMBLE_TEST_SEED", "0"))
"""Set it to try other random cases."""
STYLES = ({}, {"thin": True}, {"square": True}, {"square": True, "askew": True})
SOLIDS = ("sphere", "capsule", "cylinder", "cone", "box", "hull")
KINDS = (*SOLIDS, "triangle")
SIGNS = np.array(list(product((-1.0, 1.0), repeat=3)))
AIM = np.radians(0.3)
"""The angle between the finest corners of the prism that stands in for a cylinder or cone."""


def norm(vectors):
    return np.sqrt((vectors * vectors).sum(-1))


def unit(vectors):
    return vectors / norm(vectors)[..., None]


def matrix_of(rotation):
    w, x, y, z = rotation
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * skew + 2 * skew @ skew


def random_rotation(rng):
    return unit(rng.normal(size=4))


def square_rotation(rng):
    """One of the 24 that take axes to axes."""
    patterns = [(1, 0, 0, 0), (1, 1, 0, 0), (1, 1, 1, 1)]
    choices = sorted({each for pattern in patterns for each in permutations(pattern)})
    return unit(np.array(choices[rng.integers(len(choices))]) * rng.choice([-1.0, 1.0], 4))


def to_segments(points, starts, ends):
    """(points, segments) distances, in any dimension."""
    along, offset = ends - starts, points[:, None] - starts
    share = np.clip((offset * along).sum(-1) / ((along * along).sum(-1) + 1e-300), 0, 1)
    return norm(offset - share[..., None] * along)


def to_triangles(points, corners):
    """The distance from each point to the nearest of (t, 3, 3) triangles."""
    ends = np.roll(corners, -1, 1)
    normal = unit(np.cross(ends[:, 0] - corners[:, 0], ends[:, 1] - corners[:, 1]))
    offset = points[:, None, None] - corners
    over = ((offset * np.cross(normal[:, None], ends - corners)).sum(-1) >= 0).all(-1)
    height = np.where(over, np.abs((offset[:, :, 0] * normal).sum(-1)), np.inf).min(1)
    return np.minimum(
        height, to_segments(points, corners.reshape(-1, 3), ends.reshape(-1, 3)).min(1)
    )


def hull_triangles(points):
    """Every three points that have all the others behind them, and the outward normals."""
    corners = points[np.array(list(combinations(range(len(points)), 3)))]
    corners = np.concatenate([corners, corners[:, ::-1]])
    normal = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    heights = normal @ points.T - (normal * corners[:, 0]).sum(1)[:, None]
    outer = heights.max(1) < 1e-12 * np.abs(points).max()
    return corners[outer], normal[outer]


@dataclass(frozen=True, eq=False)
class Convex:
    """A convex shape in the world, known by its support function and its signed distance."""

    kind: str
    half: np.ndarray
    """For a round or revolved shape: its radius, its half height and its radius again."""
    points: np.ndarray | None
    position: np.ndarray
    rotation: np.ndarray

    @cached_property
    def matrix(self):
        return matrix_of(self.rotation)

    @cached_property
    def shape(self):
        radius, height, _ = self.half
        return {
            "sphere": lambda: Sphere(radius),
            "capsule": lambda: Capsule(radius, height),
            "cylinder": lambda: Cylinder(radius, height),
            "cone": lambda: Cone(radius, height),
            "box": lambda: Box3(self.half),
            "hull": lambda: ConvexHull(self.points),
            "triangle": lambda: MeshShape(self.points, [0, 1, 2]),
        }[self.kind]()

    @property
    def part(self):
        return Part3(self.shape, self.position, self.rotation)

    @property
    def size(self):
        return float(self.half.max())

    @property
    def curved_radius(self):
        """The radius of the side that the solver takes as a prism, or zero."""
        return self.half[0] * (self.kind in ("cylinder", "cone"))

    @cached_property
    def _faces(self):
        return hull_triangles(self.points)

    def moved(self, shift):
        return replace(self, position=self.position + shift)

    def support(self, directions):
        """How far it reaches from its `position` along each unit direction."""
        local = directions @ self.matrix
        if self.points is not None:
            return (local @ self.points.T).max(-1)
        if self.kind == "box":
            return np.abs(local) @ self.half
        radius, up = self.half[0], local[..., 1] * self.half[1]
        if self.kind in ("sphere", "capsule"):
            return radius + np.abs(up)
        rim = radius * np.hypot(local[..., 0], local[..., 2])
        return rim + np.abs(up) if self.kind == "cylinder" else np.maximum(up, rim - up)

    def distance(self, points):
        """From each point to the surface, negative inside."""
        local = (np.atleast_2d(points) - self.position) @ self.matrix
        radius, height, _ = self.half
        flat = np.stack([np.hypot(local[:, 0], local[:, 2]), local[:, 1]], 1)
        if self.kind == "triangle":
            return to_triangles(local, self.points[None])
        if self.kind == "hull":
            corners, normals = self._faces
            depth = (local @ normals.T - (normals * corners[:, 0]).sum(1)).max(1)
            return np.where(depth < 0, depth, to_triangles(local, corners))
        if self.kind in ("sphere", "capsule"):
            return np.hypot(flat[:, 0], np.maximum(np.abs(flat[:, 1]) - height, 0)) - radius
        if self.kind == "cone":
            outline = np.array([[0, -height], [radius, -height], [0, height]])
            across, up = flat.T
            inside = (up > -height) & (2 * height * across < radius * (height - up))
            return to_segments(flat, outline[:2], outline[1:]).min(1) * np.where(inside, -1, 1)
        beyond = np.abs(local) - self.half if self.kind == "box" else np.abs(flat) - self.half[:2]
        return norm(np.maximum(beyond, 0)) + np.minimum(beyond.max(1), 0)


def random_convex(rng, kind, size=1.0, *, thin=False, square=False, askew=False):
    """At the origin. A thin one is a plate or a rod, and a square one is all round numbers.

    One that is `askew` is turned by a hair, as bodies at rest are.
    """
    half = size * (rng.choice([0.5, 1.0], 3) if square else rng.uniform(0.4, 1.0, 3))
    if thin:
        half[rng.permutation(3)[: rng.integers(1, 3)]] *= 0.02
    points = None
    if kind in ("hull", "triangle"):
        points = unit(rng.normal(size=(rng.integers(5, 13) if kind == "hull" else 3, 3)))
        if square:
            corners = np.concatenate([SIGNS[:6], SIGNS[7:]])
            points = corners if kind == "hull" else np.array([[-1, 0, -1], [1, 0, -1], [0, 0, 1]])
        points = points * half
    elif kind != "box":
        half = np.array([half[0], half[1] * (kind != "sphere"), half[0]])
    rotation = square_rotation(rng) if square else random_rotation(rng)
    if askew:
        rotation = unit(rotation + rng.normal(size=4) * 10 ** rng.uniform(-8, -2))
    return Convex(kind, half, points, np.zeros(3), rotation)


def gap_along(a, b, normals):
    """The room between the two along each unit direction, which points from `a` to `b`."""
    return normals @ (b.position - a.position) - a.support(normals) - b.support(-normals)


_NOISE = np.random.default_rng(0).normal(size=(40, 64, 3))
_DIRECTIONS = unit(np.random.default_rng(1).normal(size=(1500, 3)))


def best_direction(score, starts=5):
    """The largest `score` over unit vectors, and where: a dense search, then refinement.

    Each round samples along the spread of the last round's best, and so can follow a ridge.
    """
    values, seeds = score(_DIRECTIONS), []
    for _ in range(starts):
        seeds.append(_DIRECTIONS[values.argmax()])
        values = np.where(_DIRECTIONS @ seeds[-1] > 0.9, -np.inf, values)
    centre, rows = np.array(seeds)[:, None], np.arange(starts)[:, None]
    spread = np.tile(0.1 * np.eye(3), (starts, 1, 1))
    for noise in _NOISE:
        tried = np.concatenate([centre, unit(centre + noise @ spread)], 1)
        best = tried[rows, np.argsort(-score(tried), 1)[:, :8]]
        spread = np.linalg.qr(best - centre, mode="r") * 0.55
        centre = best[:, :1]
    values = score(centre[:, 0])
    return float(values.max()), centre[values.argmax(), 0]


def separation(a, b):
    """Their distance, or minus the shortest move that parts them, and the normal from a to b."""
    return best_direction(lambda normals: gap_along(a, b, normals))


def allowance(a, b, gap):
    """The error in a separation that the solver's methods allow.

    An edge must beat a face by 2e-5 of the size. A prism is aimed to within `AIM`, so it reaches
    nearly as far as the true shape; only in a deep overlap can its sides of 35 degrees win.
    """
    radii = [each.curved_radius for each in (a, b)]
    angles = [np.radians(17.5) if gap < -0.05 * radius else AIM for radius in radii]
    return 3e-5 * max(a.size, b.size) + radii @ (1 - np.cos(angles))


def at_gap(a, b, gap):
    """`b` moved along the best normal until it leaves `gap`. A negative one is only a bound."""
    found, normal = separation(a, b)
    return b.moved(normal * (gap - found))


def first_touch(distance, origin, delta):
    """The least of a convex `distance` along a ray, and the fraction at which it first is zero."""
    low, high = 0.0, 1.0
    for _ in range(9):
        times = np.linspace(low, high, 33)
        values = distance(origin + times[:, None] * delta)
        best = values.argmin()
        low, high = times[max(best - 1, 0)], times[min(best + 1, 32)]
    least, low, high = values[best], 0.0, times[best]
    for _ in range(8 * (least < 0)):
        times = np.linspace(low, high, 33)
        first = max((distance(origin + times[:, None] * delta) <= 0).argmax(), 1)
        low, high = times[first - 1], times[first]
    return least, high


def boxes_overlap(low_a, high_a, low_b, high_b):
    """(a, b) flags, for every pair."""
    return ((low_a[:, None] <= high_b) & (low_b <= high_a[:, None])).all(-1)
