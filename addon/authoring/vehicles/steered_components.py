"""Find what steers and springs with a wheel but does not spin: callipers, guards, forks."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ..object_meshes import ObjectMesh
from .discs import Disc
from .model import VehicleModel
from .wheels import axles_of

HUGGING = 1.6
"""From the axle, in radii. What reaches further is held by the chassis as well."""
AT_HUB = 0.4
_ON_FORK = 0.7
"""From the fork's line, seen from the side, in radii."""


def find_followers(model: VehicleModel, *, is_planar: bool) -> Iterator[tuple[Object, Object]]:
    """Each with its wheel. A car's wings hug its wheels too, so only a lone wheel has more."""
    discs, forward = model.wheels, model.axes[0]
    meshes = [each for each in model.bodywork if each.obj in model.components]
    meshes = [each for each in meshes if each.obj.animation_data is None]
    for disc in discs:
        yield from ((each.obj, disc.obj) for each in meshes if _is_inside(each, disc))
    axles = axles_of(discs, forward)
    if len(axles) > 1 and len(axles[0]) == 1:
        disc = discs[axles[0][0]]
        wheelbase = (disc.centre - discs[axles[-1][0]].centre) @ forward
        limit = disc.centre @ forward - wheelbase / 2
        ahead = [each for each in meshes if each.span(forward)[0] > limit]
        front = list(_front_end(ahead, disc, model.axes))
        # From the side any wheel is a lone one, and only a fork tells a motorcycle.
        has_fork = any(disc.offsets(each.points)[1].max() > HUGGING * disc.radius for each in front)
        if has_fork or not is_planar:
            yield from ((each.obj, disc.obj) for each in front)


def fork_line(points: Floats, disc: Disc) -> Floats:
    """The direction from the hub to a fork's far end, in the wheel's plane."""
    along, aside = disc.offsets(points)
    arms = points - disc.centre - along[:, None] * disc.axis
    return matrices.unit(arms[aside > 0.85 * aside.max()].mean(axis=0))


def _is_inside(mesh: ObjectMesh, disc: Disc) -> bool:
    inside = disc.offsets(mesh.points)[1].max() < 0.9 * disc.radius
    return bool(inside and disc.holds(mesh.points).all())


def _front_end(meshes: list[ObjectMesh], disc: Disc, axes: Floats) -> Iterator[ObjectMesh]:
    """The mudguard, the fork, and what sits on the fork, such as handlebars and a lamp."""
    lines = []
    for mesh in meshes:
        aside = disc.offsets(mesh.points)[1] / disc.radius
        if aside.max() < HUGGING:
            yield mesh
        elif aside.min() < AT_HUB and (line := fork_line(mesh.points, disc)) @ axes[2] > 0.6:
            lines.append(line)
            yield mesh
    for mesh in meshes if lines else ():
        off_line = (mesh.points - disc.centre) @ np.cross(lines[0], disc.axis)
        if np.abs(off_line).max() < _ON_FORK * disc.radius:
            yield mesh
