"""Work out what vehicle some objects are, and change nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Depsgraph, Object

from ....solver.algebra import graphs
from ....solver.algebra.arrays import Floats
from ....solver.algebra.planes import Plane
from ...blender import matrices
from ...blender.actions import has_transform_keys
from ...blender.errors import SceneError
from ...blender.geometry import GeometryReader, may_instance
from ...blender.hierarchy import lineage
from ...blender.scene_settings import plane_of
from ...blender.wording import names_text
from ...properties.access import (
    chassis_of,
    is_active,
    is_body,
    is_character,
    is_joint,
    is_linked,
    is_ragdoll,
    is_vehicle,
    is_wheel,
    tumble_of,
    wheels_of,
)
from ..bodies import is_ragdoll_skin
from ..object_meshes import ObjectMesh, object_mesh
from .belt_drivers import bending_curves
from .discs import Disc, own_axes
from .ground import Ground, find_ground
from .heading import find_forward
from .mounting import is_displaced
from .planar import drawn_forward, is_flat, planar_ground, planar_wheels
from .tracks import Tracks, find_tracks, road_wheels
from .wheels import (
    check_sizes,
    exact_axes,
    gather_wheels,
    nose_of,
    odd_widths,
    unpaired,
    with_pieces,
)

_MOST_NAMED = 3
_SCENERY = 3.0
"""A mesh this many times the size of all else, and under it, is the road."""
_LINK = 0.25
"""What lies under it and is smaller than this share of it may be a link of its track."""


@dataclass(frozen=True, eq=False)
class VehicleModel:
    chassis: Object
    wheels: list[Disc]
    components: list[Object]
    """What rides on the chassis."""
    bodywork: list[ObjectMesh]
    """Of the chassis and its components."""
    axes: Floats
    """(3, 3): forward, left and up in rows, in world space."""
    path: Object | None
    tracks: Tracks | None
    warnings: list[str]


def find_vehicle(
    active: Object, selected: list[Object], depsgraph: Depsgraph, preset: str
) -> VehicleModel:
    """It is refused if its objects cannot be edited now."""
    active, plane = chassis_of(active) or active, plane_of(depsgraph.scene)
    members, meshes, scenery = read_model(active, selected, depsgraph)
    ground = ground_of(meshes, own_axes(active), plane) if meshes else None
    if ground is None:
        raise _no_wheels_error(active, selected, members, plane)
    instanced = _instanced(members, meshes, depsgraph)
    tracks = None if plane else tracks_of(active, ground, [*meshes, *instanced], preset)
    solid = {each.obj for each in (*meshes, *instanced)}
    if tracks:
        meshes = [each for each in meshes if each not in tracks.belts]
        wheels = with_pieces(tracks.wheels, meshes)
        standing = road_wheels(wheels, tracks.up)
    else:
        wheels = planar_wheels(ground, meshes, plane) if plane else gather_wheels(ground, meshes)
        check_sizes(standing := wheels, np.cross(ground.across, ground.up))
    turning = [obj for wheel in wheels for obj in wheel.objects]
    bodywork = [each for each in meshes if each.obj not in turning]
    if not bodywork:
        raise SceneError(
            f'"{active.name}" has only wheels with it. Select the body as well', active
        )
    chassis = _choose_chassis(active, bodywork, turning)

    across, up = exact_axes(standing, ground, is_planar=plane is not None)
    forward = _forward(chassis, standing, bodywork, np.cross(across, up), plane, tracks)
    axes = np.array([forward, np.cross(up, forward), up])

    used = solid | scenery | {curve for obj in members for curve in bending_curves(obj)}
    paths = [obj for obj in members if obj.type == "CURVE" and obj not in used]
    paths = [obj for obj in paths if obj.parent not in members]
    # The Empty at the root of a model stays where it is.
    apart = {chassis, *turning, *scenery, *paths, *(set(lineage(chassis.parent)) - solid)}
    riding = [obj for obj in members if obj not in apart]
    _check_editable(chassis, [*turning, *riding])
    warnings = _scenery_warnings(sorted(obj.name for obj in scenery))
    warnings += _wheel_warnings(standing, bodywork, axes, in_profile=bool(plane or tracks))
    path = paths[0] if len(paths) == 1 else None
    return VehicleModel(chassis, wheels, riding, bodywork, axes, path, tracks, warnings)


def _scenery_warnings(names: list[str]) -> list[str]:
    if len(names) > _MOST_NAMED:
        return [f"{names_text(names, _MOST_NAMED)} look like scenery, so they are left out"]
    return [f'"{name}" looks like scenery, so it is left out' for name in names]


def tracks_of(
    active: Object, ground: Ground, meshes: list[ObjectMesh], preset: str
) -> Tracks | None:
    """If it looks like a tank, or is said to be one. Even as a car its belts must not drag."""
    if preset == "AUTO" and is_vehicle(active):
        preset = tumble_of(active).vehicle.preset
    tracks = find_tracks(ground, meshes, active)
    if tracks is None or preset == "TRACKED":
        return tracks
    if preset != "AUTO":  # Raised wheels would hang on springs.
        tracks = replace(tracks, wheels=road_wheels(tracks.wheels, tracks.up))
    return tracks if tracks.is_certain else None


def _instanced(
    members: list[Object], meshes: list[ObjectMesh], depsgraph: Depsgraph
) -> list[ObjectMesh]:
    """Of what shows nothing but instances, as a belt that is made by Geometry Nodes does."""
    read, reader = {each.obj for each in meshes}, GeometryReader(depsgraph)
    shown = {obj: reader.read_mesh(obj) for obj in members if obj not in read and may_instance(obj)}
    return [
        ObjectMesh(matrices.transform(np.array(obj.matrix_world), mesh.points), mesh.triangles, obj)
        for obj, mesh in shown.items()
        if len(mesh.triangles)
    ]


def ground_of(meshes: list[ObjectMesh], axes: Floats, plane: Plane | None) -> Ground | None:
    return planar_ground(meshes, plane) if plane else find_ground(meshes, axes)


def read_model(
    active: Object, selected: list[Object], depsgraph: Depsgraph
) -> tuple[list[Object], list[ObjectMesh], set[Object]]:
    """Its objects, the meshes of those that show, and the scenery that was selected with it."""
    members = members_of(active, selected)
    shown = [obj for obj in members if obj == active or not _is_helper(obj)]
    meshes = [found for obj in shown if (found := object_mesh(obj, depsgraph))]
    scenery = _scenery_among(meshes, active, plane_of(depsgraph.scene))
    return members, [each for each in meshes if each.obj not in scenery], scenery


def members_of(active: Object, selected: list[Object]) -> list[Object]:
    """The selection and what hangs under it, but for what has a life of its own."""
    jointed, wheels = jointed_objects(active), wheels_of(active)

    def belongs(obj: Object) -> bool:
        if obj == active or obj in wheels:
            return True
        if chassis_of(obj) not in (None, active) or is_joint(obj):
            return False
        if is_ragdoll(obj) or is_character(obj) or is_ragdoll_skin(obj):
            return False
        return not is_active(obj) or (obj in selected and obj not in jointed)

    def family(obj: Object) -> Iterator[Object]:
        if obj.users_collection and belongs(obj):
            yield obj
            for child in obj.children:
                yield from family(child)

    found = [obj for top in (active, *selected, *wheels) for obj in family(top)]
    # A belt keeps its shape only if its curve goes along.
    curves = (curve for obj in found for curve in bending_curves(obj) if belongs(curve))
    return list(dict.fromkeys([*found, *curves]))


def jointed_objects(neighbour: Object) -> set[Object | None]:
    """What the joints in an object's scenes hold."""
    objects = (obj for scene in neighbour.users_scene for obj in scene.objects)
    joints = (tumble_of(obj).joint for obj in objects if is_joint(obj))
    return {side for joint in joints for side in (joint.a, joint.b)}


def _is_helper(obj: Object) -> bool:
    """Such as the cutter of a wheel arch."""
    return obj.display_type in ("WIRE", "BOUNDS") or (obj.hide_render and not obj.visible_get())


def _scenery_among(meshes: list[ObjectMesh], active: Object, plane: Plane | None) -> set[Object]:
    """What was selected by accident: the ground, or passive things that the model is clear of."""
    free = [each for each in meshes if active not in lineage(each.obj)]
    boxes = {each: _box(each, plane) for each in meshes}
    found = set() if plane else _tiles_among(boxes)
    if found and ground_of(meshes, own_axes(active), plane):  # They are its own, as it is tilted.
        found = set()
    for mesh in sorted(free, key=lambda each: not is_body(each.obj)):
        rest = [
            boxes[each]
            for each in meshes
            if each is not mesh and (each not in free or not _is_passive(each.obj))
        ]
        if not rest:
            continue
        (low, high), own = (np.min(rest, axis=(0, 1)), np.max(rest, axis=(0, 1))), boxes[mesh]
        size, margin = (high - low).max(), 0.05 * (high - low)[2]
        under = own[0, 2] < low[2] + margin
        vast = under and np.ptp(own, axis=0).max() > _SCENERY * size
        beneath = own[1, 2] < low[2] + margin and np.ptp(own, axis=0).max() > _LINK * size
        clear = (own[0] > high + margin).any() or (own[1] < low - margin).any()
        if vast or beneath or (_is_passive(mesh.obj) and (under or clear)):
            found.add(mesh.obj)
    return found


def _tiles_among(boxes: dict[ObjectMesh, Floats]) -> set[Object]:
    """The largest meshes, if they lie low under the rest and together are vast. After an import
    all is selected, and any of them may be the active one."""
    ordered = sorted(boxes, key=lambda each: -np.ptp(boxes[each], axis=0).max())
    stacked, found = np.array([boxes[each] for each in ordered]), set()
    for count in range(1, len(ordered)):
        tiles, rest = stacked[:count], stacked[count:]
        low, high = rest.min(axis=(0, 1)), rest.max(axis=(0, 1))
        is_under = tiles[:, 0, 2].max() < low[2] + 0.05 * (high - low)[2]
        is_vast = np.ptp(tiles, axis=(0, 1)).max() > _SCENERY * (high - low).max()
        if is_under and is_vast and all(each.middle[2] < high[2] for each in ordered[:count]):
            found = {each.obj for each in ordered[:count]}
    return found


def _box(mesh: ObjectMesh, plane: Plane | None) -> Floats:
    """(2, 3), with up last. A plane gives it no depth."""
    box = np.array([mesh.points.min(axis=0), mesh.points.max(axis=0)])
    return box if plane is None else box[:, [plane.right, plane.depth, plane.up]] * (1, 0, 1)


def _is_passive(obj: Object) -> bool:
    return tumble_of(obj).body.type == "PASSIVE"


def _no_wheels_error(
    active: Object, selected: list[Object], members: list[Object], plane: Plane | None
) -> SceneError:
    for obj in members:
        if obj.instance_type != "NONE":
            remedy = "Use Object > Apply > Make Instances Real"
            return SceneError(
                f'No wheels were found, and "{obj.name}" is an instance. {remedy}', obj
            )
    for obj in filter(is_wheel, selected):
        if (owner := chassis_of(obj)) is not None and owner != active:
            remedy = "Use Remove Vehicle on that first"
            return SceneError(f'"{obj.name}" is a wheel of "{owner.name}". {remedy}', obj)
    return SceneError(
        f'No wheels were found for "{active.name}". Select them with it: at least two round '
        "objects, each separate from the body, that it stands on"
        + (f", seen from the side on the {plane.name} plane" if plane else ""),
        active,
    )


def _choose_chassis(active: Object, bodywork: list[ObjectMesh], turning: list[Object]) -> Object:
    """The active object, if it is bodywork or an Empty or armature above some. Else the largest."""
    below = active.children_recursive if active.type in ("EMPTY", "ARMATURE") else []
    if active not in turning and any(each.obj == active or each.obj in below for each in bodywork):
        return active
    return max(bodywork, key=lambda each: each.areas.sum()).obj


def _forward(
    chassis: Object,
    wheels: list[Disc],
    bodywork: list[ObjectMesh],
    ahead: Floats,
    plane: Plane | None,
    tracks: Tracks | None,
) -> Floats:
    if plane is not None and is_flat(wheels[0].mesh, plane):
        forward = find_forward(wheels, bodywork, drawn_forward(chassis, ahead, plane), None)
    else:
        forward = find_forward(wheels, bodywork, ahead, own_axes(chassis), tracked=bool(tracks))
    if not is_vehicle(chassis):
        return forward
    before = np.array(tumble_of(chassis).vehicle.forward) @ own_axes(chassis)
    # The wheels go first, since applying the chassis's rotation spoils its stored direction.
    return -forward if (forward @ nose_of(wheels) or forward @ before) < 0 else forward


def _wheel_warnings(
    wheels: list[Disc], bodywork: list[ObjectMesh], axes: Floats, *, in_profile: bool
) -> Iterator[str]:
    """`in_profile` takes no notice of left and right."""
    for disc, _ in () if in_profile else unpaired(wheels, axes[1]):
        yield (
            f'"{disc.obj.name}" has no wheel opposite. If one was not selected, select it '
            "and use Make Vehicle again"
        )
    for disc in odd_widths(wheels, axes[0]):
        yield f'The wheel "{disc.obj.name}" differs in width from its mate. Check its scale'
    if len(bodies := _separate_bodies(bodywork, wheels, axes[: 1 if in_profile else 2])) > 1:
        yield (
            f'"{bodies[0].name}" and "{bodies[1].name}" stand apart on their own wheels, but are '
            "now one vehicle. If they are two, undo, and select one at a time"
        )


def _separate_bodies(bodywork: list[ObjectMesh], wheels: list[Disc], axes: Floats) -> list[Object]:
    """The largest mesh of each group that has wheels and, along these axes, meets no other."""
    meshes = [*bodywork, *(disc.mesh for disc in wheels)]
    spans = np.array([[each.span(axis) for axis in axes] for each in meshes])
    reaches = (spans[:, None, :, 0] <= spans[None, :, :, 1]).all(axis=2)
    groups = graphs.components(np.array((reaches & reaches.T).nonzero()), len(meshes))
    wheeled = np.bincount(groups[len(bodywork) :], minlength=len(meshes)) > 1
    by_size = sorted(zip(bodywork, groups, strict=False), key=lambda pair: pair[0].areas.sum())
    return list({group: each.obj for each, group in by_size if wheeled[group]}.values())


def _check_editable(chassis: Object, others: list[Object]) -> None:
    check_unbaked([chassis, *others])
    _check_local([chassis, *others])
    name, above = chassis.name, list(lineage(chassis.parent))
    if not abs(chassis.matrix_world.determinant()) > 0:
        raise SceneError(f'The scale of "{name}" is zero. Give it one on every axis', chassis)
    if is_character(chassis):
        raise SceneError(f'"{name}" is a character. Set its character type to None', chassis)
    # A chassis leaves a parent that is to ride on it, and with no parent its keys would move it.
    if above and above[-1] in others and has_transform_keys(chassis) and is_displaced(chassis):
        raise SceneError(
            f'"{name}" is animated under "{above[0].name}", which would ride on it. '
            "Clear its parent or its keys first",
            chassis,
        )


def axes_of(chassis: Object) -> Floats:
    """Forward, left and up in rows, in the chassis's frame."""
    vehicle = tumble_of(chassis).vehicle
    up = matrices.unit(np.array(vehicle.up))
    left = matrices.unit(np.cross(up, vehicle.forward))
    if not left.any():
        raise SceneError(
            f'Forward and Up of "{chassis.name}" are in line. Use Make Vehicle again', chassis
        )
    return np.array([np.cross(left, up), left, up])


def check_vehicle(chassis: Object) -> None:
    if not is_vehicle(chassis):
        raise SceneError(
            f'"{chassis.name}" is not a vehicle\'s chassis. Use Make Vehicle first', chassis
        )
    _check_local([chassis])


def check_unbaked(objects: list[Object]) -> None:
    for obj in objects:
        if tumble_of(obj).stash.is_set:
            raise SceneError(f'"{obj.name}" is baked. Clear the bake first', obj)


def _check_local(objects: list[Object]) -> None:
    for obj in filter(is_linked, objects):
        raise SceneError(
            f'"{obj.name}" is linked from another file. '
            "Make it local, or make an editable library override",
            obj,
        )
