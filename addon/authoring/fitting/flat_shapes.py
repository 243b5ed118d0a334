"""A slab round each piece of a flat figure."""

import numpy as np

from ....solver.algebra.arrays import Floats
from ....solver.shapes.outline import convex_corners
from .figure import Figure
from .lines import frame_along, length
from .parts import Part, Plan, Shape
from .shapes import bare_shape
from .view import View

_MOST_CORNERS = 12
_SHARED = 0.9
"""A point is also a part's if that has this share of the strongest one's weight."""
_SLIVER = 0.02


def fit_flat_colliders(figure: Figure, plan: Plan, view: View) -> dict[int, Shape]:
    """Each at the depth of its bone."""
    clouds, shapes = _clouds(figure, plan.parts), {}
    for part in plan.parts:
        shape = _slab(part, clouds.get(part.bone, np.zeros((0, 3)))) or _bare(part)
        corners = shape.corners + view.normal * (
            (figure.origins[part.bone] - shape.middle) @ view.normal
        )
        shapes[part.bone] = Shape(shape.type, corners, shape.axes, shape.radius)
    return shapes


def _bare(part: Part) -> Shape:
    part.girth = (part.girth[0],) * 2
    return bare_shape(part)


def _clouds(figure: Figure, parts: list[Part]) -> dict[int, Floats]:
    """Without what is named as a prop, unless the part has nothing else."""
    if (skin := figure.skin) is None:
        return {}
    bones, everything = {part.bone for part in parts}, range(len(figure.names))
    owners = np.array([figure.nearest(bone, bones) for bone in everything], object)[skin.bones]
    is_prop = np.array([name.is_prop for name in figure.words])[skin.bones]
    loose = (skin.prop > 0) | ((skin.weights * is_prop).sum(1) > 0.5)
    weights = np.array([(skin.weights * (owners == part.bone)).sum(1) for part in parts])
    held = (weights > 0) & (weights >= _SHARED * weights.max(0))
    return {
        part.bone: skin.points[own & ~loose if (own & ~loose).any() else own]
        for part, own in zip(parts, held, strict=True)
    }


def _slab(part: Part, cloud: Floats) -> Shape | None:
    """As thick as it is narrow, so that it weighs what a limb of that outline would."""
    if len(cloud) < 3:
        return None
    axes = frame_along(part.end - part.start, part.across)
    corners = convex_corners(cloud @ axes[:, 0] + 1j * (cloud @ axes[:, 1]))
    while len(corners) > _MOST_CORNERS:
        before, after = np.roll(corners, 1) - corners, np.roll(corners, -1) - corners
        corners = np.delete(corners, np.abs((before * after.conj()).imag).argmin())
    if len(corners) < 3:
        return None
    sides = np.roll(corners, -1) - corners
    width = np.ptp((corners * (sides.conj() / np.abs(sides))[:, None]).imag, axis=1).min()
    if width < _SLIVER * length(part.end - part.start):
        return None
    slab = [(each.real, each.imag, side * width) for each in corners for side in (-0.5, 0.5)]
    return Shape("HULL", np.array(slab) @ axes.T, axes)
