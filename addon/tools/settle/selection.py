"""Decide what drops, what goes along with it, and what is in the way."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Flags, Floats
from ....solver.shapes.polytope import CUBE
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.evaluation import view_layer_of
from ...blender.geometry import GeometryReader
from ...blender.hierarchy import lineage
from ...blender.object_types import has_geometry
from ...blender.scene_settings import metres_per_unit, plane_of
from ...blender.wording import names_text
from ...capture.colliders.primitives import bounds
from ...capture.colliders.shapes import has_shape
from ...capture.pieces.reading import is_in_pieces
from ...properties import access
from .placement import MOST_NAMED, why_immovable

_GROUND_WIDTHS = 3
"""What is this many times as wide as something above it, and lies on nothing, is the ground."""


class Group:
    """An object with all that gives it its shape, and their bounds in the world, in metres."""

    def __init__(self, obj: Object, members: dict[Object, Floats]) -> None:
        """`members` have the corners of their own bounds."""
        self.obj, self.members = obj, members
        self.corners = np.concatenate(list(members.values()))
        self.middle, self.half = bounds(self.corners)


class Selection(NamedTuple):
    dropped: list[Group]
    obstacles: list[Group]
    warnings: list[str]


def select(
    scene: Scene, objects: Iterable[Object], reader: GeometryReader, gravity: Floats
) -> Selection:
    layer, generated = view_layer_of(scene), access.generated_objects_of(scene)
    targets = (access.tumble_of(obj).aim.target for obj in scene.objects)
    generated |= {obj for obj in targets if obj and obj.hide_render and not access.is_body(obj)}
    sources, depsgraph = access.piece_objects_of(scene), bpy.context.evaluated_depsgraph_get()
    objects = (sources.get(obj) or obj for obj in objects)
    chosen = dict.fromkeys(_whole(obj) for obj in objects if obj not in generated)
    # An Empty that is selected along with its children only gathers them.
    gatherers = {above for obj in chosen for above in lineage(obj.parent) if not has_shape(above)}
    members: dict[Object, dict[Object, Floats]] = {}
    warnings, obstacles = [], []
    for obj in sorted(chosen, key=lambda each: each.name):
        if obj in gatherers and not access.is_body(obj):
            continue
        reason = why_immovable(obj)
        if access.is_active(obj) and is_in_pieces(scene, obj, depsgraph):
            reason = "its pieces have no places of their own. Let them settle in a bake's Pre-roll"
        if reason:
            warnings.append(f'"{obj.name}" stays where it is, because {reason}')
        else:
            members[obj] = {}
    to_metres = metres_per_unit(scene) * free_axes(scene)
    for obj in scene.objects:
        if (obj in generated and obj not in sources) or not has_shape(obj):
            continue
        above_it = (*lineage(obj), access.chassis_of(obj))
        owner = next((above for above in above_it if above in members), None)
        is_own = owner == obj or (owner is not None and access.is_compound_child(obj))
        takes_part = is_own or (obj.visible_get(view_layer=layer) and _is_solid(obj))
        if not takes_part or not _has_surface(obj, reader, dropped=owner == obj):
            continue
        corners = _corners(obj, reader) * to_metres
        if owner is not None:
            members[owner][obj] = corners
        elif np.isfinite(corners).all():
            obstacles.append(Group(obj, {obj: corners}))
    dropped = [Group(obj, each) for obj, each in members.items() if each]
    if not dropped:
        raise SceneError(warnings[0] if warnings else "Select an object that has a surface")
    if floors := list(_floors(dropped, obstacles, gravity)):
        dropped = [each for each in dropped if each not in floors]
        obstacles += [
            Group(obj, {obj: each.members[obj]}) for each in floors for obj in each.members
        ]
        names = names_text([each.obj.name for each in floors], MOST_NAMED)
        warnings.append(f"Kept {names} still, as the ground")
    return Selection(dropped, obstacles, warnings)


def plain_obstacles(
    scene: Scene, reader: GeometryReader, moves: Callable[[Object], bool]
) -> list[Group]:
    """What is in the way although it is no body, unless it `moves` with one."""
    layer, generated = view_layer_of(scene), access.generated_objects_of(scene)
    to_metres = metres_per_unit(scene) * free_axes(scene)
    groups = (
        Group(obj, {obj: _corners(obj, reader) * to_metres})
        for obj in scene.objects
        if has_shape(obj) and not (access.has_collider(obj) or obj in generated or moves(obj))
        if obj.visible_get(view_layer=layer) and _is_solid(obj)
        if _has_surface(obj, reader, dropped=False)
    )
    return [each for each in groups if np.isfinite(each.corners).all()]


def free_axes(scene: Scene) -> Flags:
    """Those along which things can be apart."""
    plane = plane_of(scene)
    return np.arange(3) != (plane.depth if plane else -1)


def _whole(obj: Object) -> Object:
    """A compound child stands for its body, and a wheel for its vehicle."""
    if access.is_wheel(obj):
        return access.chassis_of(obj) or obj
    return next(filter(access.is_body, lineage(obj)), obj) if access.is_compound_child(obj) else obj


def _is_solid(obj: Object) -> bool:
    settings = access.tumble_of(obj)
    if access.has_collider(obj):
        return settings.body.enabled and settings.collider.enabled and not access.is_trigger(obj)
    return not (obj.hide_render and obj.display_type in ("WIRE", "BOUNDS"))  # A Boolean's cutter.


def _has_surface(obj: Object, reader: GeometryReader, *, dropped: bool) -> bool:
    """Faults in scenery are not the artist's concern here."""
    if not has_geometry(obj) or access.tumble_of(obj).collider.use_size:
        return True
    try:
        found = reader.read(obj)
    except SceneError:
        if dropped and obj.type == "MESH":
            raise
        return False
    return (
        len(found.triangles) > 0 or found.radii is not None or dropped or access.has_collider(obj)
    )


@np.errstate(invalid="ignore")
def _corners(obj: Object, reader: GeometryReader) -> Floats:
    """(8, 3): of a box round its collider, in the world. The collider may never be needed."""
    settings = access.tumble_of(obj).collider
    middle, half = bounds(reader.read(obj).points if has_geometry(obj) else 0 * CUBE.T)
    half = np.array(settings.size) / 2 if settings.use_size else half
    if any(settings.rotation) or settings.shape not in ("AUTO", "HULL", "CONCAVE", "MESH"):
        half = np.full(3, np.linalg.norm(half))
    return matrices.transform(np.array(obj.matrix_world), middle + settings.offset + half * CUBE.T)


def _floors(dropped: list[Group], obstacles: list[Group], gravity: Floats) -> Iterator[Group]:
    """Those among the selection, as Select All takes them in too."""
    everything, count = [*dropped, *obstacles], len(dropped)
    axis = int(np.abs(gravity).argmax())
    middles = np.array([each.middle for each in everything])
    halves = np.array([each.half for each in everything])
    heights = -np.sign(gravity[axis]) * middles[:, axis]
    bottoms, widths = heights - halves[:, axis], np.delete(halves, axis, 1).max(axis=1)
    for index, group in enumerate(dropped):
        if (kind := access.tumble_of(group.obj).body.type) == "ACTIVE":
            continue
        apart = np.abs(middles - group.middle) > halves + group.half
        in_line = ~np.delete(apart, axis, 1).any(axis=1)
        in_line[index] = False
        small = widths[:count] * _GROUND_WIDTHS < widths[index]
        carries = (in_line & (heights > heights[index]))[:count] & (small | (kind == "PASSIVE"))
        below = in_line & (bottoms <= bottoms[index])
        below[:count] &= ~small
        if carries.any() and not below.any():
            yield group
