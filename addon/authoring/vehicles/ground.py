"""Tell wheels from other round things: they stand on one plane, with the model above it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ....solver.algebra.arrays import Floats, Z
from ...blender import matrices
from ...blender.tri_mesh import TriMesh, join_meshes, sample_by_size
from ..object_meshes import ObjectMesh
from .discs import MOST_ASKEW, Disc, disc_across, discs_of, holds_two_wheels

_MOST_CANDIDATES = 48
_MOST_LEVELS = 12
_SAMPLES = 4000
OFF_GROUND = 0.3
"""In its radii: how far from the plane a wheel may be."""
_MOST_BURIED = 0.1
"""The share of the model's area that may be well under the plane, as a stand is."""
_SMALLEST = 0.004
"""A wheel's radius, over the size of the model."""
_OUTSIZE = 1.5


@dataclass(frozen=True, eq=False)
class Ground:
    """The plane that a model stands on."""

    tyres: list[Disc]
    """The largest first. Rims and twins may be among them."""
    across: Floats
    """To one side or the other."""
    up: Floats


def find_ground(meshes: list[ObjectMesh], own_axes: Floats) -> Ground | None:
    """`own_axes` (3, 3) are the chassis's, in rows."""
    model = join_meshes(meshes)
    least = _SMALLEST * np.ptp(model.points, axis=0).max()
    rounds = [discs for discs in map(discs_of, meshes) if discs and discs[0].radius > least]
    rounds = sorted(rounds, key=lambda discs: -discs[0].radius)[:_MOST_CANDIDATES]
    found = _best_ground(model, rounds, own_axes)
    if len(rounds) > 3 and rounds[0][0].radius > _OUTSIZE * rounds[1][0].radius:
        # One wheel that is far too large would bury the rest, or tip the model onto itself.
        rest = join_meshes([each for each in meshes if each is not rounds[0][0].mesh])
        plain = _best_ground(rest, rounds[1:], own_axes)
        if plain and len(plain.tyres) >= max(len(found.tyres) if found else 0, 3):
            return plain
    if found is None or _has_body(found, meshes):
        return found
    return _best_ground(model, rounds[1:], own_axes) or found  # The body is a ball or a drum.


def _has_body(ground: Ground, meshes: list[ObjectMesh]) -> bool:
    """Whether anything of some size is left, besides the wheels."""
    tyres = {tyre.mesh for tyre in ground.tyres}
    rest = [each.points for each in meshes if each not in tyres]
    return bool(rest) and np.ptp(np.concatenate(rest), axis=0).max() > 2 * ground.tyres[0].radius


def _best_ground(model: TriMesh, rounds: list[list[Disc]], own_axes: Floats) -> Ground | None:
    samples = model.points[model.triangles[sample_by_size(model.areas, _SAMPLES)]].mean(axis=1)
    best, most, size = None, 0.0, np.ptp(model.points, axis=0).max()
    for across in _axles(rounds):
        discs = [disc for each in rounds if (disc := disc_across(each, across))]
        centres = np.reshape([disc.centre for disc in discs], (-1, 3))
        radii = np.array([disc.radius for disc in discs])
        aligned = np.array([abs(disc.axis @ across) for disc in discs])
        for up in _ups(centres, radii, across, own_axes):
            bottoms = centres @ up - radii
            for low in np.flatnonzero(bottoms < bottoms.min() + radii.max())[:_MOST_LEVELS]:
                level = bottoms[low]
                misses = np.abs(bottoms - level) / (OFF_GROUND * np.minimum(radii, radii[low]))
                on = misses < 1
                merit = (radii * aligned * (1 - 0.3 * misses))[on].sum() * (3 + up[2])
                if 2 * merit > most:
                    merit *= _likelihood(centres[on], radii[on], across, size)
                if merit <= most * (1 + 1e-6):
                    continue
                tyres = [disc for disc, found in zip(discs, on, strict=True) if found]
                buried = samples @ up < level - 0.6 * tyres[0].radius
                if buried.mean() <= _MOST_BURIED and _can_carry(tyres, model, across):
                    best, most = Ground(tyres, across, up), merit
    return best


def _can_carry(tyres: list[Disc], model: TriMesh, across: Floats) -> bool:
    if all(tyres[0].adjoins(tyre) for tyre in tyres) and not holds_two_wheels(tyres[0]):
        return False
    # Lamps on the nose are in a row too, but all at one end of their axis.
    sides, (low, high) = [tyre.centre @ across for tyre in tyres], model.span(across)
    slack = 0.25 * (high - low)
    return bool(min(sides) - slack <= (low + high) / 2 <= max(sides) + slack)


def _likelihood(centres: Floats, radii: Floats, across: Floats, size: float) -> float:
    """Higher if left mirrors right, and a little if it is long, as balls would roll either way."""
    sides = centres @ across
    images = centres + np.outer(sides.min() + sides.max() - 2 * sides, across)
    misses = np.linalg.norm(images[:, None] - centres, axis=2).min(axis=1) / radii
    length = np.linalg.norm(np.cross(centres - centres[0], across), axis=1).max()
    return 1 + 0.5 * np.exp(-misses).mean() + 0.25 * length / size


def _axles(rounds: list[list[Disc]]) -> list[Floats]:
    """The lines between like pairs come first, as steering and camber leave those alone."""
    lines = []
    for one, other in combinations(rounds, 2):
        a, b = one[0], other[0]
        line = b.centre - a.centre
        if abs(a.radius - b.radius) < 0.1 * a.radius < 0.2 * np.linalg.norm(line):
            line = matrices.unit(line)
            fits = [max(abs(disc.axis @ line) for disc in each) for each in (one, other)]
            if min(fits) > MOST_ASKEW:
                lines.append((min(fits), line))
    lines.sort(key=lambda each: -each[0])
    own = [disc.axis for discs in rounds for disc in discs]
    return _distinct([*(line for _, line in lines[:24]), *own], signed=False)


def _ups(centres: Floats, radii: Floats, across: Floats, own_axes: Floats) -> list[Floats]:
    if not len(radii):
        return []
    nearest = own_axes[np.abs(own_axes[:, 2]).argmax()]
    # With one axle, only the chassis itself can say how it is pitched.
    upright = nearest * np.sign(nearest[2]) if abs(nearest @ across) < 0.1 else np.array(Z)
    guesses = [upright, own_axes[2]] if own_axes[2, 2] < 0.5 else [upright]
    ups = [*tangents(centres, radii, across)]
    ups += [matrices.unit(up - across * (up @ across)) for up in guesses]
    return _distinct([up for up in ups if up[2] > 0.5 or up @ own_axes[2] > 0.95], signed=True)


def tangents(centres: Floats, radii: Floats, across: Floats) -> Iterator[Floats]:
    """The normals of the planes that touch two wheels from the same side."""
    for a, b in combinations(range(min(len(radii), 16)), 2):
        line = centres[b] - centres[a]
        line -= across * (line @ across)
        distance = np.linalg.norm(line)
        if distance > 0.8 * (radii[a] + radii[b]):
            rise, along = (radii[b] - radii[a]) / distance, line / distance
            for side in (1, -1):
                yield along * rise + side * np.cross(along, across) * np.sqrt(max(1 - rise**2, 0))


def _distinct(directions: list[Floats], *, signed: bool) -> list[Floats]:
    kept = np.zeros((0, 3))
    for direction in directions:
        likeness = kept @ direction
        if not ((likeness if signed else np.abs(likeness)) > 1 - 1e-5).any():
            kept = np.vstack([kept, direction])
    return list(kept)
