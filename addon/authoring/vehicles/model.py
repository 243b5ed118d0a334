"""Work out what vehicle some objects are, and change nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import Depsgraph, Object

from ....solver.algebra.arrays import Floats
from ....solver.algebra.graphs import components
from ....solver.algebra.planes import Plane
from ...blender import matrices
from ...blender.actions import has_transform_keys
from ...blender.errors import SceneError
from ...blender.scene_settings import plane_of
from ...properties import access
from ...properties.access import is_character, is_linked, is_vehicle, tumble_of
from ..bodies import is_ragdoll_skin
from ..object_meshes import ObjectMesh, object_mesh
from .discs import Disc
from .ground import Footing, find_footing
from .heading import find_forward
from .mounting import ancestors, is_displaced
from .planar import drawn_forward, is_flat, side_footing, side_wheels
from .wheels import FoundWheel, check_sizes, gather_wheels, nose_of, odd_widths, squared, unpaired

_SCENERY = 3.0
"""A surface this many times the size of all else, and under it, is the road."""


def members_of(active: Object, selected: list[Object]) -> list[Object]:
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
        if access.is_ragdoll(obj) or access.is_character(obj) or is_ragdoll_skin(obj):
            return False
        return not access.is_active(obj) or (obj in selected and obj not in jointed)

    def family(obj: Object) -> Iterator[Object]:
        if obj.users_collection and belongs(obj):
            yield obj
            for child in obj.children:
                yield from family(child)

    return list(dict.fromkeys(obj for top in (active, *selected, *wheels) for obj in family(top)))


def scenery_among(surfaces: list[ObjectMesh], active: Object, plane: Plane | None) -> set[Object]:
    """What was selected by accident: the ground, or passive things that the model is clear of."""
    free = [each for each in surfaces if active not in (each.obj, *ancestors(each.obj))]
    boxes = {each: _box(each, plane) for each in surfaces}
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


def separate_bodies(
    bodywork: list[ObjectMesh], discs: list[Disc], axes: list[Floats]
) -> list[Object]:
    """The largest piece of each group that has wheels and, along these axes, meets no other."""
    surfaces = [*bodywork, *(disc.surface for disc in discs)]
    spans = np.array([[each.span(axis) for axis in axes] for each in surfaces])
    reaches = (spans[:, None, :, 0] <= spans[None, :, :, 1]).all(axis=2)
    groups = components(np.array((reaches & reaches.T).nonzero()), len(surfaces))
    wheeled = np.bincount(groups[len(bodywork) :], minlength=len(surfaces)) > 1
    by_size = sorted(zip(bodywork, groups, strict=False), key=lambda pair: pair[0].areas.sum())
    return list({group: each.obj for each, group in by_size if wheeled[group]}.values())


def _box(surface: ObjectMesh, plane: Plane | None) -> Floats:
    """(2, 3), with up last. A plane gives it no depth."""
    box = np.array([surface.points.min(axis=0), surface.points.max(axis=0)])
    return box if plane is None else box[:, [plane.right, plane.depth, plane.up]] * (1, 0, 1)


def _is_passive(obj: Object) -> bool:
    return tumble_of(obj).body.type == "PASSIVE"


@dataclass(frozen=True, eq=False)
class VehicleModel:
    chassis: Object
    wheels: list[FoundWheel]
    riders: list[Object]
    bodywork: list[ObjectMesh]
    """Of the chassis and its riders."""
    axes: Floats
    """(3, 3): forward, left and up in rows, in world space."""
    path: Object | None
    warnings: list[str]


def find_vehicle(active: Object, selected: Iterable[Object], depsgraph: Depsgraph) -> VehicleModel:
    active, selected = access.chassis_of(active) or active, list(selected)
    members, surfaces, scenery = read_model(active, selected, depsgraph)
    solid = {each.obj for each in surfaces}
    paths = [obj for obj in members if obj.type == "CURVE" and obj not in solid | scenery]
    paths = [obj for obj in paths if obj.parent not in members]
    plane = plane_of(depsgraph.scene)
    footing = footing_of(surfaces, own_axes(active), plane) if surfaces else None
    if footing is None:
        _check_real(members)
        _check_free(selected, active)
        raise SceneError(
            f'No wheels were found for "{active.name}". Select them with it: at least two round '
            "objects, each separate from the body, that it stands on"
            + (f", seen from the side on the {plane.name} plane" if plane else ""),
            active,
        )
    wheels = side_wheels(footing, surfaces, plane) if plane else gather_wheels(footing, surfaces)
    discs = [wheel.disc for wheel in wheels]
    check_sizes(discs, np.cross(footing.across, footing.up))
    turning = {obj for wheel in wheels for obj in (wheel.obj, *wheel.pieces)}
    bodywork = [each for each in surfaces if each.obj not in turning]
    if not bodywork:
        raise SceneError(
            f'"{active.name}" has only wheels with it. Select the body as well', active
        )
    chassis = active
    if not _can_be_chassis(active, turning, solid):
        chassis = max(bodywork, key=lambda each: each.areas.sum()).obj
    across, up = squared(discs, footing, side_on=plane is not None)
    ahead, axes = np.cross(across, up), own_axes(chassis)
    if plane is not None and is_flat(discs[0].surface, plane):
        forward = find_forward(wheels, bodywork, drawn_forward(chassis, ahead, plane), None)
    else:
        forward = find_forward(wheels, bodywork, ahead, axes)
    if access.is_vehicle(chassis):
        before = np.array(tumble_of(chassis).vehicle.forward) @ own_axes(chassis)
        # The wheels go first, since applying the chassis's rotation spoils its own note.
        forward = -forward if (forward @ nose_of(discs) or forward @ before) < 0 else forward
    # The Empty at the root of a model stays where it is.
    apart = {chassis, *turning, *scenery, *paths, *(set(ancestors(chassis)) - solid)}
    warnings = [f'"{obj.name}" looks like scenery, so it is left out' for obj in scenery]
    warnings += [
        f'"{disc.obj.name}" has no wheel opposite. If one was not selected, select it '
        "and use Make Vehicle again"
        for disc, _ in (() if plane else unpaired(discs, across))
    ]
    warnings += [
        f'The wheel "{disc.obj.name}" differs in width from its mate. Check its scale'
        for disc in odd_widths(discs, forward)
    ]
    if len(bodies := separate_bodies(bodywork, discs, [forward, across][: 1 if plane else 2])) > 1:
        warnings.append(
            f'"{bodies[0].name}" and "{bodies[1].name}" stand apart on their own wheels, but are '
            "now one vehicle. If they are two, undo, and select one at a time"
        )
    return VehicleModel(
        chassis,
        wheels,
        [obj for obj in members if obj not in apart],
        bodywork,
        np.array([forward, np.cross(up, forward), up]),
        paths[0] if len(paths) == 1 else None,
        warnings,
    )


def footing_of(surfaces: list[ObjectMesh], axes: Floats, plane: Plane | None) -> Footing | None:
    return side_footing(surfaces, plane) if plane else find_footing(surfaces, axes)


def read_model(
    active: Object, selected: Iterable[Object], depsgraph: Depsgraph
) -> tuple[list[Object], list[ObjectMesh], set[Object]]:
    """Its objects, the surfaces of those that show, and the scenery that was selected with it."""
    members = members_of(active, list(selected))
    shown = [obj for obj in members if obj == active or not _is_tool(obj)]
    surfaces = [found for obj in shown if (found := object_mesh(obj, depsgraph))]
    scenery = scenery_among(surfaces, active, plane_of(depsgraph.scene))
    return members, [each for each in surfaces if each.obj not in scenery], scenery


def _is_tool(obj: Object) -> bool:
    """Such as the cutter of a wheel arch."""
    return obj.display_type in ("WIRE", "BOUNDS") or (obj.hide_render and not obj.visible_get())


def _check_real(members: list[Object]) -> None:
    for obj in members:
        if obj.instance_type != "NONE":
            raise SceneError(
                f'No wheels were found, and "{obj.name}" is an instance. '
                "Use Object > Apply > Make Instances Real",
                obj,
            )


def _check_free(selected: list[Object], active: Object) -> None:
    for obj in filter(access.is_wheel, selected):
        if (owner := access.chassis_of(obj)) is not None and owner != active:
            raise SceneError(
                f'"{obj.name}" is a wheel of "{owner.name}". Use Remove Vehicle on that first', obj
            )


def own_axes(obj: Object) -> Floats:
    """In rows."""
    return matrices.rotation_of(np.array(obj.matrix_world)).T


def _can_be_chassis(obj: Object, turning: set[Object], solid: set[Object]) -> bool:
    if obj in solid:
        return obj not in turning
    below = solid.intersection(obj.children_recursive)
    return obj.type in ("EMPTY", "ARMATURE") and bool(below - turning)


def check_vehicle(chassis: Object) -> None:
    if not is_vehicle(chassis):
        raise SceneError(
            f'"{chassis.name}" is not a vehicle\'s chassis. Use Make Vehicle first', chassis
        )
    if chassis.library is not None:
        raise _linked(chassis)


def check_unbaked(objects: list[Object]) -> None:
    for obj in objects:
        if tumble_of(obj).stash.is_set:
            raise SceneError(f'"{obj.name}" is baked. Clear the bake first', obj)


def check_model(found: VehicleModel) -> VehicleModel:
    turning = [obj for wheel in found.wheels for obj in (wheel.obj, *wheel.pieces)]
    check_unbaked([found.chassis, *turning, *found.riders])
    for obj in (found.chassis, *turning, *found.riders):
        if is_linked(obj):
            raise _linked(obj)
    if not abs(found.chassis.matrix_world.determinant()) > 0:
        raise SceneError(
            f'The scale of "{found.chassis.name}" is zero. Give it one on every axis', found.chassis
        )
    if is_character(found.chassis):
        raise SceneError(
            f'"{found.chassis.name}" is a character. Set its character type to None', found.chassis
        )
    _check_keys(found.chassis, {*turning, *found.riders})
    return found


def _check_keys(chassis: Object, parts: set[Object]) -> None:
    """A chassis leaves its own parts, and with no parent its keys would move it."""
    above = ancestors(chassis)
    if above and above[-1] in parts and has_transform_keys(chassis) and is_displaced(chassis):
        raise SceneError(
            f'"{chassis.name}" is animated under "{above[0].name}", which would ride on it. '
            "Clear its parent or its keys first",
            chassis,
        )


def _linked(obj: Object) -> SceneError:
    return SceneError(
        f'"{obj.name}" is linked from another file. '
        "Make it local, or make an editable library override",
        obj,
    )
