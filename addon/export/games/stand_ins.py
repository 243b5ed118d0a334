"""New objects for a model's nodes, at rest, which an exporter is given in place of the artist's."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object
from mathutils import Matrix

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.modes import editing_bones
from .meshes import RestMesh
from .model import Model, ModelNode

_BONE_LENGTH = 0.25
"""No file holds it. A short bone's direction would be rounded more."""


def build(model: Model, collection: Collection) -> None:
    """The originals must have given up their names. The nodes get the names that were given."""
    made: dict[ModelNode, Any] = {}
    for node in (each for each in model.nodes if not each.rig):
        if node.is_armature:
            obj = _armature(node, [each for each in model.nodes if each.rig == node])
        else:
            obj = _object(node)
        made[node], node.name, above = obj, obj.name, np.eye(4)
        if parent := node.parent:
            obj.parent, above = made[parent.rig or parent], parent.rest
            if parent.rig:
                obj.parent_type, obj.parent_bone = "BONE", parent.name
                obj.matrix_parent_inverse = Matrix.Translation((0, -_BONE_LENGTH, 0))
        obj.rotation_mode = "QUATERNION"
        obj.matrix_basis = _matrix(matrices.inverse(above) @ node.rest)
        if node.groups:
            _bind(obj, node)
        collection.objects.link(obj)


def _matrix(matrix: Floats) -> Matrix:
    return Matrix(matrix.tolist())


def _armature(rig: ModelNode, bones: list[ModelNode]) -> Object:
    data: Any = bpy.data.armatures.new(rig.name)
    obj = bpy.data.objects.new(rig.name, data)
    with editing_bones(obj):
        for bone in bones:
            made = data.edit_bones.new(bone.name)
            made.tail = (0, _BONE_LENGTH, 0)
            made.matrix = _matrix(matrices.inverse(rig.rest) @ bone.rest)
            if bone.parent and bone.parent.rig:
                made.parent = data.edit_bones[bone.parent.name]
    return obj


def _object(node: ModelNode) -> Object:
    obj = bpy.data.objects.new(node.name, node.mesh.data if node.mesh else None)
    if node.mesh:
        _shape(obj, node.mesh, matrices.inverse(node.rest) @ node.source_rest)
    return obj


def _shape(obj: Any, mesh: RestMesh, inward: Floats) -> None:
    """The points take the scale that the object had."""
    mesh.data.name = obj.name
    mesh.data.transform(_matrix(inward))
    if matrices.is_mirrored(inward):
        mesh.data.flip_normals()
    if mesh.shapes:
        obj.shape_key_add(name="Basis")
    for name, points in mesh.shapes.items():
        block = obj.shape_key_add(name=name, from_mix=False)
        block.data.foreach_set("co", matrices.transform(inward, points).ravel())
        block.slider_min, block.slider_max, block.value = -10, 10, mesh.values[name]


def _bind(obj: Any, skin: ModelNode) -> None:
    groups = obj.vertex_groups
    for group in [each for each in groups if each.name not in skin.groups]:
        groups.remove(group)
    for group in groups:
        group.name = skin.groups[group.name].name
    if skin.unweighted is not None:
        groups.new(name=skin.groups[""].name).add(skin.unweighted.tolist(), 1, "REPLACE")
    obj.modifiers.new("Armature", "ARMATURE").object = obj.parent
