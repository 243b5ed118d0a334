"""Which meshes an armature moves, and the bones that move each of their vertices."""

from typing import Any

import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Ints
from ....solver.algebra.planes import Plane
from ...blender.matrices import inverse, transform
from ...blender.meshes import points_and_triangles
from ...blender.tri_mesh import TriMesh
from ...properties.access import is_body
from ..object_meshes import ObjectMesh, is_cut_by_alpha, planar_triangles
from ..vector_math import distance_to_segment

_INFLUENCES = 4


def armature_modifier(obj: Any, armature: Object) -> Any:
    found = (each for each in obj.modifiers if each.type == "ARMATURE" and each.object == armature)
    return next(found, None)


def parent_bone_of(obj: Any, armature: Any) -> str | None:
    while obj.parent is not None and obj.parent != armature:
        obj = obj.parent
    on_bone = obj.parent is not None and obj.parent_type == "BONE"
    return obj.parent_bone if on_bone and obj.parent_bone in armature.data.bones else None


def is_moved_by(obj: Any, armature: Object) -> bool:
    """Whether it is a mesh that the armature deforms, or that is on a bone and no body."""
    if obj.type != "MESH":
        return False
    if obj.parent == armature and obj.parent_type == "ARMATURE":
        return True
    return bool(armature_modifier(obj, armature)) or is_on_bone(obj, armature)


def is_on_bone(obj: Any, armature: Object) -> bool:
    return parent_bone_of(obj, armature) is not None and not is_body(obj)


def read_skin_mesh(
    obj: Any, armature: Any, depsgraph: Any, plane: Plane | None = None
) -> ObjectMesh:
    """In the armature's space. With a `plane` it may be a picture's or a drawing's outline, which
    has no `data`, so no weights."""
    inward, data = inverse(np.array(armature.matrix_world)), None
    if plane is not None and (obj.type != "MESH" or is_cut_by_alpha(obj)):
        mesh = planar_triangles(obj, depsgraph, plane)
    else:
        evaluated = obj.evaluated_get(depsgraph)
        inward, data = inward @ np.array(evaluated.matrix_world), evaluated.data
        mesh = TriMesh(*points_and_triangles(data))
    points, triangles = transform(inward, mesh.points), mesh.triangles
    if not np.isfinite(points).all():
        triangles = triangles[np.isfinite(points).all(1)[triangles].all(1)]
    return ObjectMesh(points, triangles, obj, data)


def bone_weights(mesh: ObjectMesh, armature: Any, vertices: Ints) -> tuple[Any, Any]:
    """Each vertex's strongest bones and their weights, both (vertices, influences)."""
    all_bones, obj = armature.data.bones, mesh.obj
    bones = np.zeros((len(vertices), _INFLUENCES), int)
    weights = np.zeros(bones.shape)
    deforming = {bone.name: index for index, bone in enumerate(all_bones) if bone.use_deform}
    modifier, parent = armature_modifier(obj, armature), parent_bone_of(obj, armature)
    groups = {
        group.index: deforming[group.name] for group in obj.vertex_groups if group.name in deforming
    }
    if groups and (modifier or parent is None):
        if mesh.data is None:
            return bones, weights
        source = mesh.data.vertices
        for row, vertex in enumerate(vertices.tolist()):
            found = [
                (g.weight, groups[g.group]) for g in source[vertex].groups[:] if g.group in groups
            ]
            for column, (weight, bone) in enumerate(sorted(found, reverse=True)[:_INFLUENCES]):
                bones[row, column], weights[row, column] = bone, weight
    elif parent is not None:
        bones[:, 0], weights[:, 0] = all_bones.find(parent), 1
    elif deforming and modifier and modifier.use_bone_envelopes:
        ends = [np.array([all_bones[n].head_local, all_bones[n].tail_local]) for n in deforming]
        gaps = np.array([distance_to_segment(mesh.points[vertices], *each) for each in ends])
        bones[:, 0], weights[:, 0] = np.array(list(deforming.values()))[gaps.argmin(0)], 1
    return bones, weights / (weights.sum(1, keepdims=True) + 1e-300)
