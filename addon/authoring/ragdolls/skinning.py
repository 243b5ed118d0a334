"""Which meshes an armature moves, and the bones that move each of their vertices."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object

from ....solver.algebra import vectors
from ....solver.algebra.arrays import Floats, Ints
from ...blender.matrices import inverse, transform
from ...blender.meshes import points_and_triangles
from ...properties.access import is_body
from ..vector_math import distance_to_segment

_INFLUENCES = 4


@dataclass(frozen=True)
class SkinMesh:
    obj: Any
    mesh: Any
    """None for an outline, whose points have no weights of their own."""
    points: Floats
    triangles: Ints
    areas: Floats


def armature_modifier(obj: Any, armature: Object) -> Any:
    found = (each for each in obj.modifiers if each.type == "ARMATURE" and each.object == armature)
    return next(found, None)


def parent_bone_of(obj: Any, armature: Any) -> str | None:
    while obj.parent is not None and obj.parent != armature:
        obj = obj.parent
    on_bone = obj.parent is not None and obj.parent_type == "BONE"
    return obj.parent_bone if on_bone and obj.parent_bone in armature.data.bones else None


def is_moved_by(obj: Any, armature: Object) -> bool:
    if obj.type != "MESH":
        return False
    if armature_modifier(obj, armature) or (
        obj.parent == armature and obj.parent_type == "ARMATURE"
    ):
        return True
    return parent_bone_of(obj, armature) is not None and not is_body(obj)


def read_skin_mesh(obj: Any, armature: Any, graph: Any) -> SkinMesh:
    evaluated = obj.evaluated_get(graph)
    mesh = evaluated.data
    inward = inverse(np.array(armature.matrix_world)) @ np.array(evaluated.matrix_world)
    points, triangles = points_and_triangles(mesh)
    return surface_from(obj, mesh, transform(inward, points), triangles)


def surface_from(obj: Any, mesh: Any, points: Floats, triangles: Ints) -> SkinMesh:
    if not np.isfinite(points).all():
        triangles = triangles[np.isfinite(points).all(1)[triangles].all(1)]
    a, b, c = points.T.take(triangles.T, 1).swapaxes(0, 1)
    return SkinMesh(obj, mesh, points, triangles, vectors.length(vectors.cross(b - a, c - a)))


def bone_weights(surface: SkinMesh, armature: Any, vertices: Ints) -> tuple[Any, Any]:
    """Each vertex's strongest bones and their weights, both (vertices, influences)."""
    all_bones, obj = armature.data.bones, surface.obj
    bones = np.zeros((len(vertices), _INFLUENCES), int)
    weights = np.zeros(bones.shape)
    deforming = {bone.name: index for index, bone in enumerate(all_bones) if bone.use_deform}
    modifier, carrier = armature_modifier(obj, armature), parent_bone_of(obj, armature)
    groups = {
        group.index: deforming[group.name] for group in obj.vertex_groups if group.name in deforming
    }
    if groups and (modifier or carrier is None):
        if surface.mesh is None:
            return bones, weights
        source = surface.mesh.vertices
        for row, vertex in enumerate(vertices.tolist()):
            found = [
                (g.weight, groups[g.group]) for g in source[vertex].groups[:] if g.group in groups
            ]
            for column, (weight, bone) in enumerate(sorted(found, reverse=True)[:_INFLUENCES]):
                bones[row, column], weights[row, column] = bone, weight
    elif carrier is not None:
        bones[:, 0], weights[:, 0] = all_bones.find(carrier), 1
    elif deforming and modifier and modifier.use_bone_envelopes:
        ends = [np.array([all_bones[n].head_local, all_bones[n].tail_local]) for n in deforming]
        gaps = np.array([distance_to_segment(surface.points[vertices], *each) for each in ends])
        bones[:, 0], weights[:, 0] = np.array(list(deforming.values()))[gaps.argmin(0)], 1
    return bones, weights / (weights.sum(1, keepdims=True) + 1e-300)
