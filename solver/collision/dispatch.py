"""Sort pairs into batches that one kernel can take."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..algebra.arrays import Ints
from ..algebra.grouping import split_by
from ..shapes.piece import Kind
from .boxes import BOX_BOX
from .cylinders import cylinder_axis
from .kernel import Kernel
from .library import Library
from .parts import Placed
from .planar import PLANAR
from .polytopes import SOLID_SOLID
from .revolved import aiming
from .rounds import ROUND_ROUND, ROUND_SOLID


def _kernel(a: Kind, b: Kind) -> Kernel:
    if a == b == Kind.BOX:
        return BOX_BOX
    if a == Kind.CYLINDER and b in (Kind.BOX, Kind.MESH):
        return Kernel(cylinder_axis, aiming(SOLID_SOLID).points)
    kernel = ROUND_ROUND if b == Kind.ROUND else ROUND_SOLID if a == Kind.ROUND else SOLID_SOLID
    return aiming(kernel) if {a, b} & {Kind.CYLINDER, Kind.CONE} else kernel


KERNELS: dict[tuple[int, int], Kernel] = {
    (a, b): _kernel(a, b) for a in Kind for b in Kind if a <= b <= Kind.MESH and a != Kind.MESH
}


def batches(library: Library, a: Placed, b: Placed) -> Iterator[tuple[Kernel, Ints]]:
    """Each pair must have its lower kind in `a`."""
    for index in split_by(_class_of(library, a) * 256 + _class_of(library, b)):
        yield PLANAR if library.plane else KERNELS[a.kind[index[0]], b.kind[index[0]]], index


def _class_of(library: Library, placed: Placed) -> Ints:
    if library.plane and (is_polygon := placed.kind == Kind.POLYGON).any():
        corners = library.outlines.counts[placed.geometry * is_polygon]
        return placed.kind * 16 + np.frexp((corners - 1) // 8)[1] * is_polygon
    is_hull = placed.kind == Kind.HULL
    if not is_hull.any():
        return placed.kind * 16
    return placed.kind * 16 + np.where(
        is_hull, library.hulls.size_class[placed.geometry * is_hull], 0
    )
