"""Find a vehicle's bed: a level floor that is open to the sky, and that its hull would fill in."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Flags, Floats
from ...blender import matrices
from ...blender.tri_mesh import TriMesh, join_meshes
from .bodywork import Bodywork
from .model import VehicleModel

_CELLS = (96, 40)
_RIBS, _SHALLOWEST = 0.006, 0.025
"""Of the vehicle's length: how uneven the floor may be, and its least mean depth under the hull."""
_SMALLEST = 0.08
"""Of the vehicle's plan."""
_MOST_LEVELS = 4
_BORDER = 0.03
"""Of the vehicle's length. What is this near to the bed is its floor or its wall."""


@dataclass(frozen=True)
class Bed:
    """X is forward, Y left and Z up."""

    floor: float
    back: float
    front: float
    right: float
    left: float
    widest: tuple[float, float]
    """Its right and left, where no wheel arch narrows it."""

    def places(self) -> Floats:
        """(n, 3), spread over its floor."""
        xs, ys = np.linspace(self.back, self.front, 9), np.linspace(self.right, self.left, 9)
        return np.array([(x, y, self.floor) for x in xs[1:-1] for y in ys[1:-1]])


def find_bed(mesh: TriMesh) -> Bed | None:
    """The roomiest. A bonnet is none, as nothing ahead of it or beside it is higher."""
    body = Bodywork(mesh)
    length, cell = float(body.size[0]), body.size[:2] / _CELLS
    xs, ys = (body.low[axis] + (np.arange(_CELLS[axis]) + 0.5) * cell[axis] for axis in (0, 1))
    tops = body.heights(xs, ys)
    hull = np.apply_along_axis(_envelope, 0, np.apply_along_axis(_envelope, 1, tops))
    depths = np.subtract(hull, tops, out=np.zeros(_CELLS), where=np.isfinite(tops))
    unseen, best, most = depths > _SHALLOWEST * length, None, 0.0
    for _ in range(_MOST_LEVELS):
        if unseen.mean() < _SMALLEST / 2:
            break
        heights = np.sort(tops[unseen])
        alike = heights.searchsorted(heights + 2 * _RIBS * length) - np.arange(len(heights))
        lowest = heights[alike.argmax()]
        is_floor = (tops >= lowest) & (tops <= lowest + 2 * _RIBS * length)
        unseen &= ~is_floor
        rows, columns = _largest_rectangle(is_floor)
        own, floor = depths[rows, columns], float(tops[rows, columns].max())
        is_wall = tops > floor + _RIBS * length
        sides = is_wall[rows, : columns.start].any() and is_wall[rows, columns.stop :].any()
        is_roomy = own.size > _SMALLEST * tops.size and own.mean() > _SHALLOWEST * length
        if is_roomy and (sides or is_wall[rows.stop :, columns].any()) and own.sum() > most:
            wide = ys[_joined_columns(is_floor[rows], columns)]
            y, z = ys[columns].mean(), floor + _RIBS * length
            back, front = (
                _up_to_wall(body, (x, y, z), way * cell[0])
                for x, way in ((xs[rows][0], -1), (xs[rows][-1], 1))
            )
            best = Bed(floor, back, front, ys[columns][0], ys[columns][-1], (wide[0], wide[-1]))
            most = own.sum()
    return best


def _up_to_wall(body: Bodywork, place: tuple[float, float, float], step: float) -> float:
    """Along X, by no more than a step."""
    room = body.distance(place, (np.sign(step), 0.0, 0.0))
    return float(place[0] + step * max(min(room / abs(step), 1.0) - 0.02, 0.0))


def _envelope(heights: Floats) -> Floats:
    """A string that is pulled tight over those that are finite."""
    kept: list[tuple[int, float]] = []
    for x, z in enumerate(heights.tolist()):
        if z == -np.inf:
            continue
        while len(kept) > 1:
            (x0, z0), (x1, z1) = kept[-2:]
            if (z1 - z0) * (x - x0) > (z - z0) * (x1 - x0):
                break
            kept.pop()
        kept.append((x, z))
    if not kept:
        return heights
    xs, zs = np.transpose(kept)
    return np.interp(np.arange(len(heights)), xs, zs, left=-np.inf, right=-np.inf)


def _largest_rectangle(cells: Flags) -> tuple[slice, slice]:
    """Its rows and its columns."""
    count = cells.shape[1]
    widths = np.arange(count) - np.arange(count)[:, None] + 1
    runs, best, most = np.zeros(count, int), (slice(0, 0), slice(0, 0)), 0
    for row, flags in enumerate(cells):
        runs = (runs + 1) * flags
        lengths = np.minimum.accumulate(np.where(widths > 0, runs, len(cells)), axis=1)
        first, last = divmod(int((areas := lengths * widths).argmax()), count)
        if areas[first, last] > most:
            most = areas[first, last]
            best = slice(row + 1 - lengths[first, last], row + 1), slice(first, last + 1)
    return best


def _joined_columns(cells: Flags, columns: slice) -> slice:
    """As far to either side of these as any row goes on unbroken."""
    right = np.cumprod(cells[:, : columns.start][:, ::-1], axis=1).sum(axis=1).max()
    left = np.cumprod(cells[:, columns.stop :], axis=1).sum(axis=1).max()
    return slice(columns.start - right, columns.stop + left)


def bed_components(model: VehicleModel) -> set[Object]:
    """Those that are the floor or a wall of its bed, which must be solid wherever they are."""
    inward = matrices.compose(model.axes, np.zeros(3))
    meshes = [each.transformed(inward) for each in model.bodywork]
    if len(meshes) < 2 or (bed := find_bed(whole := join_meshes(meshes))) is None:
        return set()
    margin = _BORDER * np.ptp(whole.points[:, 0])
    low = np.array([bed.back, bed.widest[0], bed.floor]) - margin
    high = np.array([bed.front, bed.widest[1], bed.floor + 3 * margin]) + margin
    return {
        each.obj
        for each in meshes
        if (each.points.min(axis=0) < high).all() and (each.points.max(axis=0) > low).all()
        if np.ptp(each.points, axis=0).max() > 3 * margin
    }
