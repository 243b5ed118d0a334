"""Tell a tracked vehicle from a lorry, and find its belts, idlers, sprockets and rollers."""

import re
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Flags, Floats
from ...blender.hierarchy import lineage
from ..object_meshes import ObjectMesh
from .discs import Disc, disc_across, discs_of
from .ground import OFF_GROUND, Ground, tangents
from .wheels import axles_of, merge_tyres

RAISED = 0.15
"""A wheel that is this far above the others carries no weight. Lengths here are in wheel radii."""
_SIDES = (1, -1)
_TOUCHING = 0.02
_SOLE, _ROUGH_SOLE = 0.1, 0.7
"""A belt's lower run has faces that are no higher than this above the wheels' lowest points."""
_LINK_GAP = 0.25
_COVERED = 0.8
"""The share of the places under and between the road wheels at which there must be a belt."""
_SMALLEST_ROLLER = 0.2
_FARTHEST = 5.0
"""With no belt to go by, the most from one wheel of a track to the next."""
_CLOSE, _EVEN = 3.6, 1.3
"""The most between two wheels of a close row, and its widest gap over its narrowest."""
_MOST_LORRY_AXLES = 4
_ALIGNED = np.cos(np.radians(10))
_WHEEL_NAMES = re.compile(r"sprocket|idler|road.?wheel", re.IGNORECASE)
_HULL_NAMES = re.compile(r"tank(?!er)|panzer|dozer|crawler|caterpillar", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Tracks:
    wheels: list[Disc]
    """All that the belts run round."""
    up: Floats
    belts: list[ObjectMesh]
    """The belts or their links, unless those are a part of the hull's mesh."""
    thickness: float
    """From the road wheels down to the road."""
    is_certain: bool
    """Otherwise it has two rows of wheels, and nothing more of a tank."""


def road_level(discs: list[Disc], up: Floats) -> float:
    """The height of the road wheels' lowest points. A sprocket's teeth may reach lower."""
    radii = np.array([disc.radius for disc in discs])
    bottoms = np.array([disc.centre @ up for disc in discs]) - radii
    return float(np.median(bottoms[bottoms - bottoms.min() < OFF_GROUND * radii.max()]))


def road_wheels(discs: list[Disc], up: Floats) -> list[Disc]:
    level = road_level(discs, up)
    return [disc for disc in discs if disc.centre @ up - level < (1 + RAISED) * disc.radius]


class _Rows:
    """The road wheels, in a left and a right row."""

    def __init__(self, discs: list[Disc], ground: Ground) -> None:
        self.discs, self.radius = discs, float(np.median([disc.radius for disc in discs]))
        self.axes = np.array([np.cross(ground.across, ground.up), ground.across, ground.up])
        sides = [disc.centre @ ground.across for disc in discs]
        self._origin = np.array([0, (min(sides) + max(sides)) / 2, road_level(discs, ground.up)])
        self.hubs = self.places(np.array([disc.centre for disc in discs]))
        halves, aside = np.array([disc.width / 2 for disc in discs]), np.abs(self.hubs[:, 1])
        self.inner, self.outer = (aside - halves).min(), (aside + halves).max()
        self.sides = {side: self._row(side) for side in _SIDES}

    def places(self, points: Floats) -> Floats:
        """Along, aside from the middle, and up from the road wheels' lowest points."""
        return points @ self.axes.T - self._origin

    def _row(self, side: int) -> Floats:
        """The hubs of one side in order, with one for each pair of twins."""
        own = side * self.hubs[:, 1] > 0
        axles = axles_of(list(compress(self.discs, own)), self.axes[0])
        return self.hubs[own][[axle[0] for axle in axles]]

    def stands_on(self, corners: Floats, side: int) -> bool:
        """Whether triangles (n, 3, 3) of places lie under a row's wheels, and between them."""
        hubs, slack = self.sides[side], _LINK_GAP * self.radius
        low, high = corners.min(axis=1)[:, :2] - slack, corners.max(axis=1)[:, :2] + slack
        spots = np.concatenate([hubs, (hubs[1:] + hubs[:-1]) / 2])[:, None, :2]
        return bool(((low < spots) & (spots < high)).all(axis=2).any(axis=1).mean() >= _COVERED)

    def are_twins(self, one: Disc, other: Disc) -> bool:
        """However wide the gap that they leave for the belt's guide teeth."""
        along, aside = one.offsets(other.centre)
        return bool(aside < one.radius / 4 and abs(along) < self.inner)

    def crosses_middle(self, corners: Floats) -> Flags:
        """For each triangle (n, 3, 3) of places."""
        aside = corners[:, :, 1]
        return (aside.min(axis=1) < self.inner / 4) & (aside.max(axis=1) > -self.inner / 4)


def find_tracks(ground: Ground, meshes: list[ObjectMesh], hull: Object) -> Tracks | None:
    """None unless it stands on two rows of wheels."""
    tyres = merge_tyres(ground.tyres)
    ground = replace(ground, up=_level_up(tyres, ground))
    rows = _Rows(road_wheels(tyres, ground.up), ground)
    if rows.inner <= 0 or min(map(len, rows.sides.values())) < 2:
        return None
    others = [mesh for mesh in meshes if all(mesh is not each.mesh for each in ground.tyres)]
    runs, thickness = _lower_runs(rows, others)
    belts = _belts(rows, runs, others)
    others = [mesh for mesh in others if mesh not in belts]
    found = sorted([*ground.tyres, *_raised(rows, others, belts)], key=lambda disc: -disc.radius)
    wheels = _outermost(merge_tyres(found, rows.are_twins))
    is_named = any(_WHEEL_NAMES.search(obj.name) for wheel in wheels for obj in wheel.objects)
    is_named |= any(_HULL_NAMES.search(obj.name) for obj in lineage(hull))
    is_certain = bool(runs) or _is_running_gear(rows, wheels, is_named=is_named)
    return Tracks(wheels, ground.up, belts, thickness, is_certain)


def _level_up(tyres: list[Disc], ground: Ground) -> Floats:
    """Of the plane that most wheels touch. The ground may be tilted to take in a low idler."""
    centres, radii = np.array([t.centre for t in tyres]), np.array([t.radius for t in tyres])

    def touching(up: Floats) -> int:
        return int((np.abs(centres @ up - radii - road_level(tyres, up)) < _TOUCHING * radii).sum())

    tilted = (up for up in tangents(centres, radii, ground.across) if up @ ground.up > _ALIGNED)
    return max([ground.up, *tilted], key=touching)


def _lower_runs(rows: _Rows, meshes: list[ObjectMesh]) -> tuple[list[ObjectMesh], float]:
    """What lies under both rows from end to end, but not between them, and how thick it is."""
    soles, slabs = {}, {}
    for mesh in meshes:
        corners = rows.places(mesh.corners)
        tops, crossing = corners[:, :, 2].max(axis=1) / rows.radius, rows.crosses_middle(corners)
        if (tops < _SOLE).any() and not crossing[tops < _SOLE].any():
            soles[mesh] = corners[tops < _SOLE]
        # A rough belt may pass through the wheels, but then it does so in one piece.
        low = corners[tops < _ROUGH_SOLE]
        if (
            len(rows.sides[1]) > 2
            and not crossing.any()
            and any(rows.stands_on(low, side) for side in _SIDES)
        ):
            slabs[mesh] = low
    for found in filter(None, (soles, slabs)):
        corners = np.concatenate(list(found.values()))
        if all(rows.stands_on(corners, side) for side in _SIDES):
            return list(found), max(-float(corners[:, :, 2].min()), 0.0)
    return [], 0.0


def _belts(rows: _Rows, runs: list[ObjectMesh], meshes: list[ObjectMesh]) -> list[ObjectMesh]:
    """The lower runs that are no part of the hull, and all links that are like theirs."""
    kinds = np.reshape([(len(run.areas), run.areas.sum()) for run in runs], (-1, 2))
    return [
        mesh
        for mesh in meshes
        if np.isclose(kinds, (len(mesh.areas), mesh.areas.sum()), 0.01, 0).all(axis=1).any()
        and not rows.crosses_middle(rows.places(mesh.corners)).any()
    ]


def _raised(rows: _Rows, meshes: list[ObjectMesh], belts: list[ObjectMesh]) -> list[Disc]:
    """Round things in line with a row: within the belts, or else near the road wheels."""
    if belts:
        around = rows.places(np.concatenate([belt.points for belt in belts]))
    else:
        reach = _FARTHEST * rows.radius * np.array([1, 0, 0.5])
        around = np.concatenate([rows.hubs - reach, rows.hubs + reach])
    low, high = around.min(axis=0), around.max(axis=0)
    found = []
    for mesh in meshes:
        along, aside, height = rows.places(mesh.middle)
        is_in_row = rows.inner - rows.radius / 2 < abs(aside) < rows.outer + rows.radius / 2
        if is_in_row and low[0] < along < high[0] and 0 < height < high[2]:
            disc = disc_across(discs_of(mesh), rows.axes[1])
            if disc and abs(disc.axis @ rows.axes[1]) > _ALIGNED and disc.width < 2 * abs(aside):
                found.append(disc)
    return [disc for disc in found if disc.radius > _SMALLEST_ROLLER * rows.radius]


def _outermost(discs: list[Disc]) -> list[Disc]:
    """Of discs from the largest down, those that are not a larger one's hub or bolt."""
    kept: list[Disc] = []
    for disc in discs:
        if not any(
            each.radius * 0.8 > disc.radius and each.holds(disc.mesh.points).all() for each in kept
        ):
            kept.append(disc)
    return kept


def _is_running_gear(rows: _Rows, wheels: list[Disc], *, is_named: bool) -> bool:
    """With no belt. A lorry has few axles, in groups, and lifts none at its very end."""
    hubs = rows.places(np.array([disc.centre for disc in wheels]))
    for side, row in rows.sides.items():
        along, every = row[:, 0], hubs[side * hubs[:, 1] > 0, 0]
        gaps = np.abs(np.diff(along)) / rows.radius
        overhangs = np.array([every.max() - along.max(), along.min() - every.min()])
        raised_ends = (overhangs > rows.radius).sum()
        is_close = gaps.max() < _CLOSE
        is_long = len(along) > _MOST_LORRY_AXLES and gaps.max() < _EVEN * gaps.min()
        if len(along) < 3 or not (
            raised_ends == 2 or (is_close and (raised_ends or is_long or is_named))
        ):
            return False
    return True
