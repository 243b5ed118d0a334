"""Find the wheels of a vehicle in a 2D scene, which shows it from the side."""

from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Floats
from ....solver.algebra.planes import Plane
from ...blender.errors import SceneError
from ...blender.scene_settings import plane_of
from ...properties.access import tumble_of
from ..object_meshes import ObjectMesh
from .discs import Disc, disc_about
from .ground import OFF_GROUND, Ground, tangents
from .wheels import attached_to

_FLAT = 0.02
"""The most that flat art is thick, over its size."""
_MATE = 0.85
"""The least ratio of the radii of a far and a near wheel."""
_LEVEL = 0.5
"""The least cosine between the vehicle's up and the plane's."""


def is_top_down(scene: Scene) -> bool:
    plane = plane_of(scene)
    return plane is not None and plane.name == "XY" and tumble_of(scene).top_down


def check_side_view(scene: Scene, chassis: Object) -> None:
    if is_top_down(scene):
        raise SceneError(
            f'The vehicle "{chassis.name}" has no road under it in a top-down 2D scene. Turn '
            "Table Top off to see it from the side, or drive it in a 3D scene filmed from above",
            chassis,
        )


def is_flat(mesh: ObjectMesh, plane: Plane) -> bool:
    return mesh.thickness(np.eye(3)[plane.depth]) < _FLAT


def planar_ground(meshes: list[ObjectMesh], plane: Plane) -> Ground | None:
    """The round things on one line, with nothing round below it."""
    across, upright = np.eye(3)[[plane.depth, plane.up]]
    discs = [disc_about(each, across) for each in meshes]
    discs = sorted((disc for disc in discs if disc.is_round), key=lambda disc: -disc.radius)
    if len(discs) == len(meshes):  # The body is round too.
        discs = discs[1:]
    if len(discs) < 2:
        return None
    centres, radii = np.array([disc.centre for disc in discs]), np.array([d.radius for d in discs])
    best, most = None, 0.0
    for up in [upright, *tangents(centres, radii, across)]:
        bottoms = centres @ up - radii
        on = bottoms - bottoms.min() < OFF_GROUND * radii
        merit = radii[on].sum() * (3 + up @ upright)
        if up @ upright > _LEVEL and on.sum() > 1 and merit > most:
            best, most = Ground([discs[index] for index in on.nonzero()[0]], across, up), merit
    return best


def planar_wheels(ground: Ground, meshes: list[ObjectMesh], plane: Plane) -> list[Disc]:
    """A near and a far wheel stay two. Flat art turns with a wheel whatever its depth."""
    wheels: list[Disc] = []
    for tyre in ground.tyres:
        if all(_is_another(wheel, tyre) for wheel in wheels):
            wheels.append(tyre)
    tyres = {wheel.mesh for wheel in wheels}
    for wheel in wheels:
        disc = replace(wheel, width=np.inf) if is_flat(wheel.mesh, plane) else wheel
        own = [each for each in meshes if each not in tyres and _nearest(wheels, each) is wheel]
        wheel.attached.extend(attached_to(disc, own))
    return wheels


def _is_another(wheel: Disc, other: Disc) -> bool:
    along, aside = wheel.offsets(other.centre)
    is_mate = other.radius > _MATE * wheel.radius and abs(along) > 0.5 * wheel.radius + wheel.width
    return bool(aside > 0.25 * wheel.radius or is_mate)


def _nearest(wheels: list[Disc], mesh: ObjectMesh) -> Disc:
    def distance(wheel: Disc) -> float:
        along, aside = wheel.offsets(mesh.middle)
        return float(aside + 0.01 * abs(along))

    return min(wheels, key=distance)


def drawn_forward(chassis: Object, ahead: Floats, plane: Plane) -> Floats:
    """Art is drawn facing right, and then mirrored or turned round."""
    own = np.array(chassis.matrix_world)[:3, 0]
    is_turned = own[plane.right] < -0.7 * np.linalg.norm(own)
    return ahead * np.copysign(1, ahead[plane.right]) * (-1 if is_turned else 1)
