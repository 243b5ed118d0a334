"""Add a target that shows a body's shape, and lay a figure's on its back or its face."""

from contextlib import ExitStack
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Vector

from ..blender.errors import SceneError
from ..blender.evaluation import scene_context, scene_of, view_layer_of
from ..blender.meshes import read_array
from ..blender.object_types import GEOMETRY_TYPES
from ..blender.scene_settings import effective_gravity, plane_of
from ..blender.temporary_changes import set_temporarily
from ..properties import access
from ..properties.access import tumble_of
from ..properties.ragdolls import part_roles
from .linking import link_beside
from .ragdolls.selection import rig_of
from .ragdolls.skinning import is_moved_by


def thrown_object(obj: Object) -> Object | None:
    """The body, ragdoll or vehicle that it is, or is a wheel, a skin or a child of."""
    if access.is_wheel(obj):
        return access.chassis_of(obj)
    if access.is_simulated(obj):
        return None if access.character_of(obj) else obj
    above = rig_of(obj) or access.own_parent(obj)
    return thrown_object(above) if above and not access.is_body(obj) else None


def check_aimable(obj: Object) -> None:
    if thrown_object(obj) != obj:
        raise SceneError(
            f'"{obj.name}" cannot be thrown. Choose an active body, a ragdoll or a vehicle', obj
        )
    if access.is_linked(obj):
        raise SceneError(f'"{obj.name}" is linked from another file. Make a library override', obj)


def target_of(obj: Object) -> Object | None:
    """A deleted one lingers in the setting."""
    target = tumble_of(obj).aim.target
    return target if target and (target.users_collection or target.library) else None


def main_bone(armature: Object) -> Any:
    """The part that stands for the whole ragdoll."""
    parts, roles = access.ragdoll_bones(armature), part_roles(armature)
    return next((bone for bone in parts if roles.get(bone.name) == "pelvis"), parts[0])


def upward(scene: Scene) -> Vector:
    gravity = Vector(effective_gravity(scene, np.array([scene.gravity]))[0].tolist())
    return -gravity.normalized() if gravity.length and scene.use_gravity else Vector((0, 0, 1))


def add_aim_target(obj: Object, location: Any = None) -> Object:
    """Give it a target of its own shape, which stands on a place, by default the 3D cursor."""
    check_aimable(obj)
    scene = scene_of(obj)
    mesh, (_, turn, scale) = _shape_of(scene, obj), obj.matrix_world.decompose()
    target: Any = bpy.data.objects.new(f"{obj.name} Target", mesh)
    if mesh is None:
        target.empty_display_type = "ARROWS"
    target.hide_render = target.show_name = True
    target.display_type = "TEXTURED" if mesh and _has_markings(obj, mesh) else "WIRE"
    up = upward(scene)
    sides = [sign * axis for axis in turn.to_matrix().col for sign in (1, -1)]
    turn = max(sides, key=up.dot).rotation_difference(up) @ turn
    if has_face(obj):
        turn = _lying(obj, Matrix.LocRotScale(None, turn, scale), up)
    shown = np.array(Matrix.LocRotScale(None, turn, scale).to_3x3())
    heights = read_array(mesh.vertices, "co", 3, np.float32) @ shown.T @ up[:] if mesh else [0.0]
    place = Vector(scene.cursor.location[:] if location is None else location)
    target.matrix_world = Matrix.LocRotScale(place - up * float(np.min(heights)), turn, scale)
    link_beside(scene, target, obj)
    tumble_of(obj).aim.target = target
    return target


def has_face(obj: Object) -> bool:
    """Whether it is a humanoid, of which the front is known."""
    return access.is_ragdoll(obj) and len(_landmarks(obj)) == 3 and not plane_of(scene_of(obj))


def _landmarks(armature: Any) -> list[Any]:
    """Where its head and thighs begin at rest. A mannequin of an older file has no Mapping."""
    mapped = {role: name for name, role in part_roles(armature).items()}
    usual = {"head": "head", "thigh_l": "thigh.L", "thigh_r": "thigh.R"}
    bones = (armature.data.bones.get(mapped.get(role, name)) for role, name in usual.items())
    return [bone.head_local for bone in bones if bone]


def lay_aim_target(armature: Object, *, face_up: bool = True) -> None:
    """Turn a humanoid's target onto its back or its face, and ask for that way up."""
    check_aimable(armature)
    if not has_face(armature) or (target := target_of(armature)) is None:
        raise SceneError(f'"{armature.name}" is no humanoid with a target in a 3D scene', armature)
    scene = scene_of(armature)
    view_layer_of(scene).update()
    place, _, scale = target.matrix_world.decompose()
    turn = _lying(armature, target.matrix_world, upward(scene) * (1 if face_up else -1))
    target.matrix_world = Matrix.LocRotScale(place, turn, scale)
    tumble_of(armature).aim.use_rotation = True


def _lying(armature: Any, pose: Matrix, front: Vector) -> Any:
    """The rotation in which the rest pose faces that way. One that lies is rolled over."""
    head, left, right = _landmarks(armature)
    spine = head - (left + right) / 2
    faces = pose.to_3x3() @ (left - right).cross(spine)
    turn = pose.decompose()[1]
    if faces.normalized().dot(front) < -0.5:
        roll = Matrix.Rotation(np.pi, 3, pose.to_3x3() @ spine).to_quaternion()
        faces, turn = roll @ faces, roll @ turn
    return faces.rotation_difference(front) @ turn


def _has_markings(obj: Object, mesh: Any) -> bool:
    """Such as a die's, which an outline would not show."""
    trees = (each.node_tree for each in mesh.materials if each and each.node_tree)
    is_textured = any(node.type == "TEX_IMAGE" for tree in trees for node in tree.nodes)
    is_plain_body = not (access.is_ragdoll(obj) or access.is_vehicle(obj))
    return is_plain_body and (is_textured or len(set(mesh.materials)) > 1)


def _shape_of(scene: Scene, obj: Any) -> Any:
    """All that it shows, in its own axes. A ragdoll's is at rest, about its main part."""
    is_rig = access.is_ragdoll(obj) and access.ragdoll_bones(obj)
    members = [each for each in scene.objects if is_moved_by(each, obj)] if is_rig else [obj]
    members += [] if is_rig else access.components_of(obj) + access.wheels_of(obj)
    joined, materials = bmesh.new(), list[Any]()
    with ExitStack() as stack:
        stack.callback(joined.free)
        stack.callback(view_layer_of(scene).update)
        if is_rig:
            set_temporarily(stack, obj.data, "pose_position", "REST")
        stack.enter_context(scene_context(scene, [obj, *members]))
        inward = obj.matrix_world.inverted_safe()
        for each in dict.fromkeys(members):
            if each.type in GEOMETRY_TYPES and (each == obj or not each.hide_render):
                _add_mesh(joined, materials, each, inward)
        for bone in [] if joined.verts or not is_rig else access.ragdoll_bones(obj):
            head, tail = map(joined.verts.new, (bone.bone.head_local, bone.bone.tail_local))
            joined.edges.new((head, tail))
        if not joined.verts:
            return None
        joined.to_mesh(mesh := bpy.data.meshes.new(f"{obj.name} Target"))
    for material in materials:
        mesh.materials.append(material)
    if is_rig:
        mesh.transform(Matrix.Translation(-main_bone(obj).bone.head_local))
    return mesh


def _add_mesh(joined: Any, materials: list[Any], obj: Any, inward: Matrix) -> None:
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points, faces = len(joined.verts), len(joined.faces)
    if (mesh := evaluated.to_mesh()) is not None:
        joined.from_mesh(mesh)
    evaluated.to_mesh_clear()
    placed = inward @ evaluated.matrix_world
    bmesh.ops.transform(joined, matrix=placed, verts=joined.verts[points:])
    for face in joined.faces[faces:]:
        face.material_index += len(materials)
    materials += [slot.material for slot in obj.material_slots] or [None]
