"""Gather a model's objects into wheels, and the wheels into axles."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations, compress

import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.errors import SceneError
from ...properties.access import tumble_of
from ..object_meshes import ObjectMesh
from ..vector_math import length
from .discs import Disc, disc_about, disc_across, discs_of, holds_two_wheels
from .ground import Ground

_ODD = 1.15
"""The ratio of radii on one axle that is taken for a mistake."""
_ODD_WIDTH = 1.5
_DRUM = 2.5
"""A width, in radii."""
_STILL = re.compile(r"cal+iper|fender|mudguard|knuckle|fork", re.IGNORECASE)


def gather_wheels(ground: Ground, meshes: list[ObjectMesh]) -> list[Disc]:
    for tyre in ground.tyres:
        if holds_two_wheels(tyre):
            obj = tyre.obj
            remedy = "Separate them in Edit Mode (P), so that each is an object"
            if obj.library or obj.override_library:
                remedy = "Make it local, or make the vehicle in its own file"
            raise SceneError(
                f'"{obj.name}" holds both wheels of an axle in one piece. {remedy}', obj
            )
    wheels = merge_tyres(ground.tyres)
    return with_pieces(wheels + _missed_mates(wheels, ground, meshes), meshes)


def with_pieces(wheels: list[Disc], meshes: list[ObjectMesh]) -> list[Disc]:
    """Attach to each what turns with it."""
    taken = {obj for wheel in wheels for obj in wheel.objects}
    for wheel in wheels:
        wheel.attached.extend(attached_to(wheel, [m for m in meshes if m.obj not in taken]))
        taken.update(wheel.attached)
    return wheels


def merge_tyres(
    tyres: list[Disc], are_one: Callable[[Disc, Disc], bool] = Disc.adjoins
) -> list[Disc]:
    """A rim or a twin is attached to the larger tyre that it adjoins."""
    wheels: list[Disc] = []
    for tyre in tyres:
        for index, wheel in enumerate(wheels):
            if are_one(wheel, tyre):
                wheels[index] = replace(wheel.widened(tyre), attached=[*wheel.attached, tyre.obj])
                break
        else:
            wheels.append(tyre)
    return wheels


def unpaired(discs: list[Disc], across: Floats) -> list[tuple[Disc, Floats]]:
    """The wheels that have none opposite, each with the place where that would be."""
    sides = np.array([disc.centre @ across for disc in discs])
    pairs = [
        (a.centre + b.centre) @ across / 2
        for a, b in combinations(discs, 2)
        if length(np.cross(a.centre - b.centre, across)) < 0.3 * a.radius
    ]
    # Whole axles show the middle, even if it is the widest axle that lacks a wheel.
    middle = np.median(pairs) if pairs else (sides.min() + sides.max()) / 2
    found = []
    for disc, side in zip(discs, sides - middle, strict=True):
        image = disc.centre - 2 * side * across
        opposite = compress(discs, (sides - middle) * side < 0)
        gaps = ((length(np.cross(each.centre - image, across)), each.radius) for each in opposite)
        has_mate = any(gap < 1.5 * max(disc.radius, radius) for gap, radius in gaps)
        if abs(side) > disc.width and not has_mate:
            found.append((disc, image))
    return found


def _missed_mates(wheels: list[Disc], ground: Ground, meshes: list[ObjectMesh]) -> list[Disc]:
    """Wheels that miss the ground by being the wrong size, opposite ones that do not."""
    level, found = np.array([np.cross(ground.across, ground.up), ground.across]), []
    for own, image in unpaired(wheels, ground.across):
        near = [
            disc
            for disc in (disc_about(mesh, ground.across) for mesh in meshes)
            if np.abs(level @ (disc.centre - image)).max() < 0.7 * own.radius
            and abs(ground.up @ (disc.centre - image)) < max(own.radius, disc.radius)
            and disc.width < 4 * max(own.width, own.radius / 2) * max(disc.radius / own.radius, 1)
        ]
        rolling = (disc_across(discs_of(disc.mesh), ground.across) for disc in near)
        if rounds := list(filter(None, rolling)):
            found.append(max(rounds, key=lambda disc: disc.radius))
        elif odd := [
            disc
            for disc in near
            if disc.mesh.span(ground.up)[0] < image @ ground.up - 0.5 * own.radius
        ]:
            raise SceneError(
                f'"{odd[0].obj.name}" is opposite the wheel "{own.obj.name}", but '
                "is not round about its axle. Mend its shape, scale or rotation",
                odd[0].obj,
            )
    return found


def attached_to(disc: Disc, meshes: list[ObjectMesh]) -> list[Object]:
    """What lies within a wheel and is centred on it, or is one of a ring, as bolts are."""
    inside = {}
    for mesh in meshes:
        if length(mesh.points[0] - disc.centre) > 2 * disc.radius + disc.width:
            continue
        if disc.holds(mesh.points).all() and not _STILL.search(mesh.obj.name):
            distance = disc.offsets(mesh.middle)[1] / disc.radius
            inside[mesh] = distance, np.ptp(mesh.points, axis=0).max() / disc.radius
    return [
        mesh.obj
        for mesh, (distance, size) in inside.items()
        if distance < 0.15
        or size < 0.25
        or sum(abs(distance - other) < 0.02 for other, _ in inside.values()) > 2
    ]


def axles_of(discs: list[Disc], forward: Floats) -> list[list[int]]:
    """Indices into `discs`, from the front."""
    along = np.array([disc.centre @ forward for disc in discs])
    axles: list[list[int]] = []
    for index in np.argsort(-along).tolist():
        if not axles or along[axles[-1][0]] - along[index] > 0.7 * discs[index].radius:
            axles.append([])
        axles[-1].append(index)
    return axles


def nose_of(discs: list[Disc]) -> Floats:
    """From the other wheels to those marked as leading. Zero unless there are both."""
    centres = np.array([disc.centre for disc in discs])
    leads = np.array([tumble_of(disc.obj).wheel.leading for disc in discs])
    if leads.all() or not leads.any():
        return np.zeros(3)
    return centres[leads].mean(axis=0) - centres[~leads].mean(axis=0)


def check_sizes(discs: list[Disc], forward: Floats) -> None:
    """Axles may differ, as a tractor's do, but not the wheels of one axle."""
    radii = np.array([disc.radius for disc in discs])
    for axle in axles_of(discs, forward):
        if radii[axle].max() > _ODD * radii[axle].min():
            usual = np.median(radii)
            odd, *_, mate = sorted(axle, key=lambda index: -abs(np.log(radii[index] / usual)))
            raise SceneError(
                f'The wheel "{discs[odd].obj.name}" is {radii[odd] / radii[mate]:.2g} '
                f'times the size of "{discs[mate].obj.name}" on the same axle. '
                "Scale one to match the other",
                discs[odd].obj,
            )


def is_in_line(discs: list[Disc], across: Floats) -> bool:
    sides = [disc.centre @ across for disc in discs]
    return bool(len(discs) > 1 and np.ptp(sides) < max(disc.width for disc in discs))


def leans_in_turns(discs: list[Disc], across: Floats) -> bool:
    """A motorcycle does, but a road roller stands on the width of its drums."""
    return is_in_line(discs, across) and all(disc.width < _DRUM * disc.radius for disc in discs)


def odd_widths(discs: list[Disc], forward: Floats) -> list[Disc]:
    """Those that are much wider or narrower than another on their axle."""
    widths = np.log([disc.width + 0.1 * disc.radius for disc in discs])
    axles = axles_of(discs, forward)
    uneven = [axle for axle in axles if np.ptp(widths[axle]) > np.log(_ODD_WIDTH)]
    return [discs[axle[np.abs(widths[axle] - np.median(widths)).argmax()]] for axle in uneven]


def exact_axes(discs: list[Disc], ground: Ground, *, is_planar: bool) -> tuple[Floats, Floats]:
    """Across and up, from where the wheels are: an error of 0.1° would make it veer."""
    across, up = ground.across, ground.up
    axles = axles_of(discs, np.cross(across, up))
    lines = [sorted((discs[i].centre for i in axle), key=across.dot) for axle in axles]
    track = np.sum([line[-1] - line[0] for line in lines], axis=0)
    if not is_planar and track.any() and abs(matrices.unit(track) @ across) > 0.9:
        across = matrices.unit(track)
    up = matrices.unit(up - across * (up @ across))
    if len(axles) > 1:
        ahead = np.cross(across, up)
        along = np.array([disc.centre @ ahead for disc in discs])
        bottoms = np.array([disc.mesh.span(up)[0] for disc in discs])
        up = matrices.unit(up - ahead * np.polyfit(along - along.mean(), bottoms, 1)[0])
    return across, up
