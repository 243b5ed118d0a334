"""A rope's mesh. It is built straight along Y, a unit to a link, and then bent onto the bones."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix
from mathutils.bvhtree import BVHTree

from ...solver.algebra.arrays import Floats, Ints
from . import matrices
from .errors import SceneError
from .meshes import points_and_triangles, points_of, read_array
from .modes import temporary_scene

_RINGS = 3
"""For each link of a smooth skin."""
_QUARTER_TURN = np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]])


class LinkModel(NamedTuple):
    """The artist's link, at its own scale, with its middle at the origin and its length along Y."""

    mesh: Any
    pitch: float
    """From one link's middle to the next."""
    width: float


def read_link(obj: Object, depsgraph: Depsgraph) -> LinkModel:
    """The caller removes its mesh."""
    mesh: Any = bpy.data.meshes.new_from_object(obj.evaluated_get(depsgraph))
    mesh.transform(Matrix.Diagonal([*matrices.scales(np.array(obj.matrix_world)), 1.0]))
    points, triangles = points_and_triangles(mesh)
    if not len(triangles) or not np.ptp(points, axis=0).any():
        bpy.data.meshes.remove(mesh)
        raise SceneError(f'"{obj.name}" has no faces, so it cannot be a link. Choose a mesh', obj)
    _take_materials(mesh, obj)
    sizes = np.ptp(points, axis=0)
    thin, wide, long = np.argsort(sizes, kind="stable")
    axes = np.eye(3)[[wide, long, thin]]
    axes[2] *= np.linalg.det(axes)
    into = matrices.compose(axes, -axes @ (points.min(axis=0) + sizes / 2))
    mesh.transform(Matrix(into.tolist()))
    # Rings bear on each other's insides. What is solid, as a bead is, lies end to end.
    tree: Any = BVHTree.FromPolygons(matrices.transform(into, points).tolist(), triangles.tolist())
    hits = [tree.ray_cast((1e-4 * sizes[wide], 0, 0), (0, way, 0)) for way in (1, -1)]
    is_ring = tree.ray_cast((0, 0, 0), (0, 0, 1))[0] is None and all(hit[0] for hit in hits)
    inside = sum(hit[3] for hit in hits) if is_ring else 0.0
    pitch = inside if inside > sizes[thin] else sizes[long]
    return LinkModel(mesh, float(pitch), float(sizes[wide]))


def bevel_width(curve: Object) -> float:
    """In its own units. It is 0 for a curve with no surface."""
    mesh = _tube(curve, 1) if _has_surface(curve) else None
    if mesh is None:
        return 0.0
    width = _width(points_of(mesh))
    bpy.data.meshes.remove(mesh)
    return width


def build_skin(skin: Any, curve: Object | None, thickness: float) -> None:
    """A smooth one, for the armature that is its parent."""
    count = len(skin.parent.data.bones)
    mesh = _tube(curve, count)
    points = points_of(mesh).astype(float)
    along = points[:, 1].clip(0, count)
    points *= (thickness / _width(points), 0, thickness / _width(points))
    link = np.minimum(along.astype(int), count - 1)
    share = along - link
    # These weights blend the bones' straight lines to a Catmull-Rom spline through the joints.
    before, after = (1 - share) ** 2 / 2 * (link > 0), share**2 / 2 * (link < count - 1)
    bones = (link[:, None] + (-1, 0, 1)).clip(0, count - 1)
    weights = np.column_stack([before, 1 - before - after, after])
    frames, lengths = _rest_frames(skin.parent)
    centres = (
        frames[bones, :3, 3]
        + frames[bones, :3, 1] * ((along[:, None] - bones) * lengths[bones])[..., None]
    )
    turns = matrices.rotation_of(np.einsum("nb,nbij->nij", weights, frames[bones, :3, :3]))
    points = np.einsum("nb,nbi->ni", weights, centres) + np.einsum("nij,nj->ni", turns, points)
    if skin.data.materials:  # The artist may have changed them since.
        _take_materials(mesh, skin)
    elif curve is not None:
        _take_materials(mesh, curve)
    _bind(skin, mesh, points, bones, weights)


def build_chain(skin: Any, link: LinkModel, scale: float) -> None:
    """A link on each bone of the armature that is its parent."""
    frames, lengths = _rest_frames(skin.parent)
    own = points_of(link.mesh) * scale
    points = np.concatenate(
        [
            matrices.transform(
                frame, (own @ _QUARTER_TURN if place % 2 else own) + (0, length / 2, 0)
            )
            for place, (frame, length) in enumerate(zip(frames, lengths, strict=True))
        ]
    )
    bones = np.arange(len(frames)).repeat(len(own))[:, None]
    copies: Any = bpy.data.objects.new("Links", link.mesh)
    array = copies.modifiers.new("Array", "ARRAY")
    array.count = len(frames)
    _bind(skin, _evaluated(copies), points, bones, np.ones(bones.shape))


def _has_surface(curve: Any) -> bool:
    data = curve.data
    has_profile = data.bevel_object if data.bevel_mode == "OBJECT" else data.bevel_depth
    return bool(has_profile or data.extrude)


def _tube(curve: Any, count: int) -> Any:
    """With the curve's bevel and taper, or else round."""
    own = curve is not None and _has_surface(curve)
    data: Any = curve.data.copy() if own else bpy.data.curves.new("Rope", "CURVE")
    if not own:
        data.bevel_depth, data.use_fill_caps = 0.5, True
    along = np.linspace(0.0, 1.0, count * _RINGS + 1)
    radii = _radii(data, along)
    tube: Any = bpy.data.objects.new("Rope", data)
    if data.shape_keys:
        tube.shape_key_clear()
    data.animation_data_clear()
    data.splines.clear()
    data.dimensions, data.offset = "3D", 0.0
    data.fill_mode, data.bevel_factor_start, data.bevel_factor_end = "FULL", 0.0, 1.0
    spline = data.splines.new("POLY")
    spline.points.add(len(along) - 1)
    spline.points.foreach_set("co", [each for y in along * count for each in (0, y, 0, 1)])
    spline.points.foreach_set("radius", radii)
    spline.use_smooth = True
    mesh = _evaluated(tube)
    bpy.data.curves.remove(data)
    if own and not (mesh.polygons and _width(points_of(mesh))):
        bpy.data.meshes.remove(mesh)
        return _tube(None, count)
    return mesh


def _radii(data: Any, along: Floats) -> Floats:
    """Those of the curve's points, at shares of the way from the first to the last."""
    points = max((each.bezier_points or each.points for each in data.splines), key=len, default=())
    if len(points) < 2:
        return np.ones_like(along)
    places = np.array([point.co[:3] for point in points])
    far = np.append(0.0, np.linalg.norm(np.diff(places, axis=0), axis=1).cumsum())
    return np.interp(along * far[-1], far, [point.radius for point in points])


def _width(points: Floats) -> float:
    return 2 * float(np.hypot(points[:, 0], points[:, 2]).max())


def _evaluated(obj: Any) -> Any:
    """A temporary object's mesh. The object goes."""
    with temporary_scene() as bare:
        bare.collection.objects.link(obj)
        mesh = bpy.data.meshes.new_from_object(
            obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
        )
        bpy.data.objects.remove(obj)
    return mesh


def _take_materials(mesh: Any, obj: Any) -> None:
    materials = [slot.material and slot.material.original for slot in obj.material_slots]
    for place, material in enumerate(materials):
        if place < len(mesh.materials):
            mesh.materials[place] = material
        else:
            mesh.materials.append(material)


def _rest_frames(armature: Any) -> tuple[Floats, Floats]:
    bones = armature.data.bones
    frames = np.array([bone.matrix_local for bone in bones])
    return frames, read_array(bones, "length", 1)[:, 0].astype(float)


def _bind(skin: Any, mesh: Any, points: Floats, bones: Ints, weights: Floats) -> None:
    """`bones` and `weights` are (points, k)."""
    mesh.vertices.foreach_set("co", points.astype(np.float32).ravel())
    mesh.update()
    old, skin.data = skin.data, mesh
    if not old.users:
        bpy.data.meshes.remove(old)
    mesh.name = skin.name
    skin.vertex_groups.clear()
    for place, bone in enumerate(skin.parent.data.bones):
        group = skin.vertex_groups.new(name=bone.name)
        vertices, columns = np.nonzero((bones == place) & (weights > 0))
        own = weights[vertices, columns].round(6)
        for weight in np.unique(own).tolist():
            group.add(vertices[own == weight].tolist(), weight, "REPLACE")
