"""A shape for each part of a plan."""

import numpy as np

from ....solver.algebra.arrays import Floats
from .figure import Figure
from .flesh import share_out
from .lines import length
from .parts import Plan, Shape
from .shapes import Outline, above_ground, bare_shape, fit_shape
from .symmetry import Symmetry

_TOLERANCE = 0.008
"""Of the figure's size: about 2 cm on a person."""


def fit_colliders(figure: Figure, symmetry: Symmetry | None, plan: Plan) -> dict[int, Shape]:
    clouds = share_out(figure, plan.parts)
    tolerance = _TOLERANCE * figure.size
    ground = _ground(figure, plan, clouds)
    shapes: dict[int, Shape] = {}
    for part in plan.parts:
        cloud = clouds.get(part.bone)
        if cloud is None or length(np.ptp(cloud, axis=0)) < 0.1 * length(part.end - part.start):
            shapes[part.bone] = bare_shape(part)
            continue
        outline = Outline(part, cloud)
        shapes[part.bone] = fit_shape(part, outline, tolerance)
        if symmetry and (twin := symmetry.twins.get(part.bone)) in shapes:
            image = _mirrored(shapes[twin], symmetry)
            if outline.misfit(image) < outline.misfit(shapes[part.bone]) + 0.3 * tolerance:
                shapes[part.bone] = image
    if ground is None:
        return shapes
    return {bone: above_ground(shape, plan.up, ground) for bone, shape in shapes.items()}


def _ground(figure: Figure, plan: Plan, clouds: dict[int, Floats]) -> float | None:
    """The lowest skin, unless the legs are bare."""
    soles = min((float((cloud @ plan.up).min()) for cloud in clouds.values()), default=np.inf)
    bare = [part.start @ plan.up for part in plan.parts if part.bone not in clouds]
    return soles if soles < min(bare, default=np.inf) + 0.03 * figure.size else plan.ground


def _mirrored(shape: Shape, symmetry: Symmetry) -> Shape:
    flip: Floats = np.eye(3) - 2 * np.outer(symmetry.normal, symmetry.normal)
    axes = flip @ shape.axes * (-1, 1, 1)
    return Shape(shape.type, symmetry.mirror(shape.corners), axes, shape.radius)
