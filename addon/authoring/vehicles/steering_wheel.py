"""Find a vehicle's steering wheel by its shape, place and name, and measure its column."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Floats
from ....solver.shapes.outline import convex_corners, signed_area
from ...blender import matrices
from ...blender.hierarchy import lineage
from ...blender.tri_mesh import join_meshes
from ...properties.access import tumble_of
from ..object_meshes import ObjectMesh
from .discs import Disc, disc_about, discs_of, principal_axes
from .model import VehicleModel
from .mounting import reparent
from .wheels import is_in_line

_NAMES = re.compile(
    r"steer\w*?[\W_]*(wheel|whl|yoke)|wheel[\W_]*steer|lenkrad|volant|steer(ing)?[\W\d_]*$", re.I
)
_WIDTHS = (0.12, 0.7)
"""Over the width of the track."""
_RIM, _DEEPEST_RIM = 0.75, 0.45
"""In radii: where the rim begins, and how deep it may be. A spare tyre is deeper."""
_OUTERMOST = (0.85, 0.96)
"""In radii: the points that the rim's plane is fitted to, on a first look and on a second."""
_SAME_PLANE = np.cos(np.radians(30))
_DISH = 0.7
"""In radii: how far from the rim's plane a hub or a spoke may be."""
_SIDEWAYS = np.sin(np.radians(20))
_TILTS = np.sin(np.radians([8, 86]))
"""Of the column, from level. A lamp has less, and a hatch more."""
_OPEN = 0.8
"""Of its circle. One that covers less has spokes."""
_COMPASS = np.exp(2j * np.pi * np.arange(96) / 96).view(float).reshape(-1, 2)
_REWEIGHTINGS = 60


def mount_steering_wheel(model: VehicleModel) -> None:
    """Unless one has been found, chosen or cleared before. Its other pieces go under it."""
    mounts = (tumble_of(obj).mount for obj in model.components)
    if is_in_line(model.wheels, model.axes[1]) or any(
        mount.is_property_set("steering_wheel") for mount in mounts
    ):
        return
    meshes = [each for each in model.bodywork if _is_free(each.obj, model)]
    left = model.axes[1]
    track = np.ptp([disc.centre @ left for disc in model.wheels])
    discs = [column_of(obj, own) for obj, own in _groups(meshes, model) if _fits(own, left, track)]
    signs = {disc: _signs(disc, discs, model) for disc in discs}
    best = max(discs, key=lambda disc: (signs[disc], disc.mesh.areas.sum()), default=None)
    if best is None or not signs[best]:
        return
    tumble_of(best.obj).mount.steering_wheel = True
    for mesh in meshes:
        if best.obj not in lineage(mesh.obj) and _is_piece(mesh, best):
            reparent(mesh.obj, best.obj, model.chassis)


def column_of(obj: Object, meshes: list[ObjectMesh]) -> Disc:
    """The disc of the rim among an object's meshes. It may be flat at the bottom, or a yoke."""
    widest = max(meshes, key=lambda each: np.linalg.norm(np.ptp(each.points, axis=0)))
    whole = join_meshes(meshes)
    mesh = ObjectMesh(whole.points, whole.triangles, obj)
    disc = _rim_of(widest)
    disc = disc if disc.is_round or len(meshes) == 1 else _rim_of(mesh)
    origin = np.array(obj.matrix_world)[:3, 3]
    along, aside = disc.offsets(origin)
    if not disc.is_round and aside < 0.4 * disc.radius:  # A yoke does not show where its hub is.
        disc = replace(disc, centre=origin - along * disc.axis)
    return replace(disc, mesh=mesh)


def _rim_of(mesh: ObjectMesh) -> Disc:
    """Spokes and a column tilt the axes of the whole, so a round rim's own plane has the last
    word."""
    discs = discs_of(mesh) or [disc_about(mesh, axis) for axis in principal_axes(mesh)]
    disc = _encircled(mesh, max(discs, key=lambda disc: disc.roundness * disc.radius**2).axis)
    for share in _OUTERMOST if disc.is_round and disc.width < disc.radius else ():
        rim = mesh.points[disc.offsets(mesh.points)[1] > share * disc.radius]
        axes = np.linalg.eigh(np.cov(rim.T))[1].T
        if abs(axes[0] @ disc.axis) > _SAME_PLANE:
            disc = _encircled(mesh, axes[0])
    return disc


def _encircled(mesh: ObjectMesh, axis: Floats) -> Disc:
    """As deep as its rim. Its roundness goes by area, of which a flat bottom takes little."""
    across = matrices.unit(np.cross(axis, np.eye(3)[np.abs(axis).argmin()]))
    plane = np.array([across, np.cross(axis, across)])
    flat = mesh.points @ plane.T @ (1, 1j)
    outline = convex_corners(flat[(_COMPASS @ plane @ mesh.points.T).argmax(axis=1)])
    middle, radius = _enclosing_circle(outline)
    along = mesh.points[np.abs(flat - middle) > _RIM * radius] @ axis
    centre = np.array([middle.real, middle.imag]) @ plane + axis * (along.min() + along.max()) / 2
    roundness = float(np.sqrt(signed_area(outline) / np.pi)) / radius
    return Disc(mesh, centre, axis, radius, float(np.ptp(along)), roundness)


def _enclosing_circle(corners: Floats) -> tuple[complex, float]:
    """The middle and the radius of the smallest, by Lawson's reweighting."""
    weights = np.ones(len(corners))
    for _ in range(_REWEIGHTINGS):
        middle = weights @ corners / weights.sum()
        squares = np.abs(corners - middle) ** 2
        weights *= squares / squares.max()
        weights /= weights.max()
    return middle, float(np.sqrt(squares.max()))


def _is_free(obj: Object, model: VehicleModel) -> bool:
    """Whether it only rides on the chassis, with no motion of its own."""
    own = (each for each in lineage(obj) if each in model.components)
    moves = any(
        each.animation_data or each.constraints or tumble_of(each).mount.wheel for each in own
    )
    return obj in model.components and not moves


def _groups(
    meshes: list[ObjectMesh], model: VehicleModel
) -> Iterator[tuple[Object, list[ObjectMesh]]]:
    """Each object with all the meshes that would turn with it."""
    groups: dict[Object, list[ObjectMesh]] = {obj: [] for obj in model.components}
    for mesh in meshes:
        for obj in filter(groups.__contains__, lineage(mesh.obj)):
            groups[obj].append(mesh)
    return (pair for pair in groups.items() if pair[1])


def _fits(meshes: list[ObjectMesh], left: Floats, track: float) -> bool:
    """Whatever its tilt, it is as wide as its rim. This spares measuring every bolt and panel."""
    return bool(_WIDTHS[0] < np.ptp([each.span(left) for each in meshes]) / track < _WIDTHS[1])


def _signs(disc: Disc, others: list[Disc], model: VehicleModel) -> int:
    """How much speaks for it: none if it cannot be the one."""
    forward, left, up = model.axes
    own = [each for each in model.bodywork if disc.obj in lineage(each.obj)]
    if abs(disc.axis @ left) > _SIDEWAYS or disc.width > _DEEPEST_RIM * disc.radius:
        return 0
    if len(own) > 1 and not all(_is_near(each, disc, _DISH, 1.3) for each in own):
        return 0  # Such as a column or a dashboard that has the wheel for a child.
    above = disc.obj.parent
    named = [disc.obj, *([above] if above and above.type == "EMPTY" else [])]
    is_named = any(_NAMES.search(obj.name) for obj in named)
    rest = [each for each in model.bodywork if each not in own]
    ends = np.array([each.span(forward) for each in rest or own]) - disc.centre @ forward
    hubs = np.mean([wheel.centre for wheel in model.wheels], axis=0)
    is_aboard = min(-ends.min(), ends.max()) > 1.5 * disc.radius and (disc.centre - hubs) @ up > 0
    mirrored = disc.centre - 2 * ((disc.centre - hubs) @ left) * left
    is_lone = not any(
        np.linalg.norm(other.centre - mirrored) < 0.2 * disc.radius
        and abs(other.radius / disc.radius - 1) < 0.1
        and np.linalg.norm(other.centre - disc.centre) > disc.radius
        for other in others
    )
    facing = disc.mesh.normals @ disc.axis / 2
    is_open = (
        max(facing.clip(0).sum(), -facing.clip(None, 0).sum()) < _OPEN * np.pi * disc.radius**2
    )
    tilt = abs(disc.axis @ up)
    is_tilted = _TILTS[0] < tilt < _TILTS[1]
    is_sheltered = any(each.span(up)[1] > disc.mesh.span(up)[1] for each in rest)
    looks_right = (is_open and tilt < _TILTS[1]) or (is_tilted and is_sheltered)
    if not (is_named or (disc.is_round and is_aboard and is_lone and looks_right)):
        return 0
    return int(3 * is_named + int(is_open) + int(is_tilted))


def _is_near(mesh: ObjectMesh, disc: Disc, along: float, aside: float) -> bool:
    """Whether all of it is within so many radii of the disc's plane, and of its axis."""
    offsets = np.abs(disc.offsets(mesh.points)).max(axis=1)
    return bool((offsets < np.array([along, aside]) * disc.radius).all())


def _is_piece(mesh: ObjectMesh, disc: Disc) -> bool:
    """A spoke reaches the rim's plane, and a hub sits on the axis. A dial behind does neither."""
    if not _is_near(mesh, disc, _DISH, 1.05):
        return False
    along, _ = disc.offsets(mesh.points)
    reach = disc.width / 2 + 0.1 * disc.radius
    is_centred = disc.offsets(mesh.middle)[1] < 0.15 * disc.radius
    return bool(is_centred or (along.min() < reach and along.max() > -reach))
