"""How tall and wide a character is, where its feet are, and which way it faces."""

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object

from ....solver.algebra.arrays import Floats
from ....solver.algebra.planes import Plane
from ....solver.algebra.vectors import tangents
from ...authoring.object_meshes import planar_triangles
from ...authoring.ragdolls.fitting.name_parsing import read_name
from ...blender import matrices
from ...blender.actions import animated_paths
from ...blender.errors import SceneError
from ...blender.geometry import GeometryReader
from ...blender.object_types import has_geometry
from ...blender.scene_settings import metres_per_unit, plane_of
from ...blender.tri_mesh import TriMesh, join_meshes
from ...properties import access

_HUMAN_HEIGHT, _HUMAN_RADIUS = 1.8, 0.3
_SLICES = 15
_STICKING_OUT = 1.3
"""A slice this much wider than most is through outstretched arms or a stride, and is left out."""
_SLIMMEST = 1 / 8
"""A skeleton's least radius, in heights."""
_ABOVE_ORIGIN, _BELOW_ORIGIN = 0.15, 0.03
"""In heights. A rig whose lowest point is this near its origin is in mid-step on that level."""
_THIN = 0.1
_RESTING_FORWARD = {0: (0, -1, 0), 1: (0, 0, 1), 2: (0, -1, 0)}
"""By which of its own axes is up."""


class CharacterSize(NamedTuple):
    """In world space and scene units."""

    feet: Floats
    """The point of the ground below its middle."""
    height: float
    radius: float
    forward: Floats


def measure_character(obj: Object, up: Floats, depsgraph: Depsgraph) -> CharacterSize:
    """As it is posed now."""
    scene: Any = depsgraph.scene
    plane, origin = plane_of(scene), np.array(obj.matrix_world)[:3, 3]
    members = access.character_objects(obj)
    rigs = [each for each in members if access.pose_bones(each)]
    skin = _skin(members, depsgraph, plane)
    has_skin, is_flat = len(skin.triangles) > 0, plane is not None and _is_flat(skin, plane)
    forward = _forward(obj, rigs, up, plane if is_flat else None)
    body = skin if has_skin else join_meshes(list(map(_skeleton, rigs)))
    edges = body.points[body.edges.T]
    if not len(edges):
        metres = metres_per_unit(scene)
        return CharacterSize(origin, _HUMAN_HEIGHT / metres, _HUMAN_RADIUS / metres, forward)
    if not np.isfinite(edges).all():
        raise SceneError(
            f'The character "{obj.name}" has a mesh or a bone whose transform is not a number. '
            "Reset it",
            obj,
        )
    axes = np.array([forward, np.cross(up, forward), up])
    edges = (edges - origin) @ axes.T
    low, height = edges[..., 2].min(), float(np.ptp(edges[..., 2]))
    seen = np.ones(2, bool) if plane is None else np.abs(axes[:2, plane.depth]) < 0.5
    if plane is not None and not seen.all() and not is_flat:
        seen = np.array([True, False])  # It will walk in profile.
    middle, radius = _girth(edges, low + height * (np.arange(_SLICES) + 0.5) / _SLICES, seen)
    if rigs:
        radius = max(radius, _SLIMMEST * height)
        if np.linalg.norm(middle) < radius:
            middle = np.zeros(2)
            is_unsure = not has_skin or any(map(_has_pose_keys, rigs))
            if is_unsure and -_BELOW_ORIGIN * height < low < _ABOVE_ORIGIN * height:
                low, height = 0.0, height + low
    return CharacterSize(origin + np.append(middle, low) @ axes, height, radius, forward)


def _has_pose_keys(rig: Object) -> bool:
    return any(path.startswith("pose.") for path in animated_paths(rig))


def _counts_for_size(obj: Object) -> bool:
    """Unlike a raised sword, or a bone's widget."""
    names = (obj.name, obj.parent_bone) if obj.parent_type == "BONE" else ()
    return not obj.hide_render and not any(read_name(name).is_weapon for name in names)


def _skin(members: list[Object], depsgraph: Depsgraph, plane: Plane | None) -> TriMesh:
    solid = list(filter(has_geometry, members))
    reader, found = GeometryReader(depsgraph), []
    for obj in list(filter(_counts_for_size, solid)) or solid:
        if plane is not None:
            found.append(planar_triangles(obj, depsgraph, plane))
        else:
            surface, world = reader.read_mesh(obj), np.array(obj.matrix_world)
            found.append(TriMesh(matrices.transform(world, surface.points), surface.triangles))
    return join_meshes(found)


def _skeleton(rig: Any) -> TriMesh:
    """Each bone as a triangle of no width."""
    bones = [bone for bone in rig.pose.bones if bone.bone.use_deform] or rig.pose.bones
    ends = np.array([rig.matrix_world @ end for bone in bones for end in (bone.head, bone.tail)])
    return TriMesh(ends, 2 * np.arange(len(bones))[:, None] + (0, 1, 1))


def _girth(edges: Floats, levels: Floats, seen: Any) -> tuple[Floats, float]:
    """The level middle and the half width of its trunk, from slices through it."""
    start, run, bounds = edges[:, 0], edges[:, 1] - edges[:, 0], []
    for level in levels:
        cut = (edges[:, 0, 2] < level) != (edges[:, 1, 2] < level)
        if cut.any():
            points = start[cut] + run[cut] * ((level - start[cut, 2]) / run[cut, 2])[:, None]
            bounds.append((points.min(0), points.max(0)))
    slices = np.array(bounds or [(edges.min((0, 1)), edges.max((0, 1)))])[..., :2]
    widths = (np.ptp(slices, axis=1) * seen).max(1)
    trunk = widths <= _STICKING_OUT * np.median(widths)
    return np.median(slices[trunk].mean(1), axis=0), float(widths[trunk].max()) / 2


def _forward(obj: Object, rigs: list[Object], up: Floats, plane: Plane | None) -> Floats:
    """Level, and of unit length. The `plane` is that of a flat drawing."""
    own, chosen = np.array(obj.matrix_world)[:3, :3], access.tumble_of(obj).character.forward
    axes = matrices.unit(own.T)
    if chosen[:4] in ("POS_", "NEG_"):
        way = axes["XYZ".index(chosen[-1])] * (1 if chosen[0] == "P" else -1)
    elif plane is not None:
        # It is drawn facing the end of its own axis that lies across the picture.
        way = axes[np.abs(axes[:2, plane.right]).argmax()]
        if not up[plane.depth]:
            way = np.eye(3)[plane.right] * np.copysign(1.0, way[plane.right])
    elif (left := _leftward(rigs)).any():
        way = np.cross(left, up)
        nearness = axes @ matrices.unit(way)
        if np.abs(nearness).max() > 0.8:  # A stride twists it, but it was built along an axis.
            way = (axes * np.sign(nearness)[:, None])[np.abs(nearness).argmax()]
    else:
        way = np.array(_RESTING_FORWARD[int(np.abs(axes @ up).argmax())]) @ axes
    way = way - up * (way @ up)
    return matrices.unit(way) if np.linalg.norm(way) > 1e-6 else tangents(up)[0]


def _leftward(rigs: list[Object]) -> Floats:
    """From its right bones to its left ones, or zero if they do not say."""
    sides: dict[str | None, list[Any]] = {"l": [], "r": [], None: []}
    for rig in rigs:
        for bone in access.pose_bones(rig):
            if not (name := read_name(bone.name)).is_helper:
                sides[name.side].append(rig.matrix_world @ bone.head)
    if not sides["l"] or not sides["r"]:
        return np.zeros(3)
    return np.mean(sides["l"], axis=0) - np.mean(sides["r"], axis=0)


def _is_flat(skin: TriMesh, plane: Plane) -> bool:
    """Whether it is thin, or is layers that face the viewer."""
    depth = np.eye(3)[plane.depth]
    return len(skin.triangles) > 0 and (
        skin.area_facing(depth) >= 0.9 * skin.areas.sum() or skin.thickness(depth) < _THIN
    )
