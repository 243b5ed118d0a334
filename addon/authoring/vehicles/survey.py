"""Work out what vehicle some objects are, and change nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import Depsgraph, Object

from ....solver.algebra.arrays import Floats
from ...basics import matrices
from ...basics.errors import SceneError
from ...properties import access
from ...properties.access import tumble_of
from ..bodies import is_ragdoll_skin
from .ground import find_footing
from .heading import find_forward
from .mounting import ancestors
from .surfaces import Surface, surface_of
from .wheels import FoundWheel, check_sizes, gather_wheels, squared

_SCENERY = 3.0
"""A surface this many times the size of all else, and under it, is the road."""


@dataclass(frozen=True, eq=False)
class Survey:
    chassis: Object
    wheels: list[FoundWheel]
    riders: list[Object]
    bodywork: list[Surface]
    """Of the chassis and its riders."""
    axes: Floats
    """(3, 3): forward, left and up in rows, in world space."""
    path: Object | None
    warnings: list[str]


def survey(active: Object, selected: Iterable[Object], depsgraph: Depsgraph) -> Survey:
    active = access.chassis_of(active) or active
    members = _members(active, list(selected))
    surfaces = [found for obj in members if (found := surface_of(obj, depsgraph))]
    scenery = _scenery(surfaces, active)
    surfaces = [each for each in surfaces if each.obj not in scenery]
    solid = {each.obj for each in surfaces}
    paths = [obj for obj in members if obj.type == "CURVE" and obj not in solid | scenery]
    paths = [obj for obj in paths if obj.parent not in members]
    footing = find_footing(surfaces, _own_axes(active)) if surfaces else None
    if footing is None:
        raise SceneError(
            f'No wheels were found for "{active.name}". Select them with it: at least two round '
            "objects, each separate from the body, that it stands on"
        )
    wheels = gather_wheels(footing, surfaces)
    discs = [wheel.disc for wheel in wheels]
    check_sizes(discs, np.cross(footing.across, footing.up))
    turning = {obj for wheel in wheels for obj in (wheel.obj, *wheel.pieces)}
    bodywork = [each for each in surfaces if each.obj not in turning]
    if not bodywork:
        raise SceneError(f'"{active.name}" has only wheels with it. Select the body as well')
    chassis = active
    if not _can_be_chassis(active, turning, solid):
        chassis = max(bodywork, key=lambda each: each.areas.sum()).obj
    across, up = squared(discs, footing)
    forward = find_forward(wheels, bodywork, np.cross(across, up), _own_axes(chassis))
    if access.is_vehicle(chassis):
        before = np.array(tumble_of(chassis).vehicle.forward) @ _own_axes(chassis)
        forward = -forward if forward @ before < 0 else forward
    # The Empty at the root of a model stays where it is.
    apart = {chassis, *turning, *scenery, *paths, *(set(ancestors(chassis)) - solid)}
    return Survey(
        chassis,
        wheels,
        [obj for obj in members if obj not in apart],
        bodywork,
        np.array([forward, np.cross(up, forward), up]),
        paths[0] if len(paths) == 1 else None,
        [f'"{obj.name}" looks like scenery, so it is not a part of the vehicle' for obj in scenery],
    )


def _own_axes(obj: Object) -> Floats:
    return matrices.rotation_part(np.array(obj.matrix_world)).T


def _can_be_chassis(obj: Object, turning: set[Object], solid: set[Object]) -> bool:
    if obj in solid:
        return obj not in turning
    below = solid.intersection(obj.children_recursive)
    return obj.type in ("EMPTY", "ARMATURE") and bool(below - turning)


def _members(active: Object, selected: list[Object]) -> list[Object]:
    """The selection and what hangs under it, but for what has a life of its own."""
    joints = [
        tumble_of(obj).joint
        for scene in active.users_scene
        for obj in scene.objects
        if access.is_joint(obj)
    ]
    jointed = {side for joint in joints for side in (joint.a, joint.b)}
    wheels = access.wheels_of(active)

    def belongs(obj: Object) -> bool:
        if obj == active or obj in wheels:
            return True
        if access.chassis_of(obj) not in (None, active) or access.is_joint(obj):
            return False
        if access.is_ragdoll(obj) or is_ragdoll_skin(obj):
            return False
        return not access.is_active(obj) or (obj in selected and obj not in jointed)

    def family(obj: Object) -> Iterator[Object]:
        if obj.users_collection and belongs(obj):
            yield obj
            for child in obj.children:
                yield from family(child)

    return list(dict.fromkeys(obj for top in (active, *selected, *wheels) for obj in family(top)))


def _scenery(surfaces: list[Surface], active: Object) -> set[Object]:
    """What was selected by accident: the ground, or passive things that the model is clear of."""
    free = [each for each in surfaces if active not in (each.obj, *ancestors(each.obj))]
    boxes = {
        each: np.array([each.points.min(axis=0), each.points.max(axis=0)]) for each in surfaces
    }
    found: set[Object] = set()
    for surface in sorted(free, key=lambda each: not access.is_body(each.obj)):
        rest = [
            boxes[each]
            for each in surfaces
            if each is not surface and (each not in free or not _is_passive(each.obj))
        ]
        if not rest:
            continue
        (low, high), own = (np.min(rest, axis=(0, 1)), np.max(rest, axis=(0, 1))), boxes[surface]
        size, margin = (high - low).max(), 0.05 * (high - low)[2]
        under = own[0, 2] < low[2] + margin
        vast = under and np.ptp(own, axis=0).max() > _SCENERY * size
        beneath = own[1, 2] < low[2] + margin
        clear = (own[0] > high + margin).any() or (own[1] < low - margin).any()
        if vast or beneath or (_is_passive(surface.obj) and (under or clear)):
            found.add(surface.obj)
    return found


def _is_passive(obj: Object) -> bool:
    return tumble_of(obj).body.type == "PASSIVE"
