"""Errors that need no shape or joint: bad numbers, objects that cannot take keys, and size."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, PropertyGroup, Scene

from ...solver import PhysicsError
from ...solver.shapes import triangles
from ...solver.shots.limits import check_rate, check_size
from ..blender.errors import ProblemLog, SceneError
from ..blender.geometry import geometry_source, instancer_stand_ins
from ..blender.modes import check_not_tweaking
from ..blender.scene_settings import baked_frames, frame_rate
from ..properties import migrations
from ..properties.access import (
    collider_bones,
    has_collider,
    is_compound_child,
    is_linked,
    is_ragdoll,
    is_simulated,
    ragdoll_bones,
    tumble_of,
)
from .force_fields import field_objects
from .inputs import physics_objects
from .nodes import Node
from .samples import is_finite

_TRANSFORM = (
    *("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"),
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
)
_NOT_SETTINGS = ("stash", "readings", "known_transform")

_kinds: dict[type, dict[str, str]] = {}
"""Of each group's settings. Blender is slow to look them up."""


def check_settings(scene: Scene, problems: ProblemLog) -> None:
    """What is wrong on any frame, baked or not. A fault of the scene's own is raised."""
    if migrations.upgrade_saved([scene, *scene.objects]):
        problems.warn(None, migrations.NEWER_WARNING)
    objects = physics_objects(scene)
    for obj in (*objects, *field_objects(scene)):
        with problems.collecting(obj):
            if is_simulated(obj):
                check_keyable(obj)
            _check_numbers(obj)
    label = f'the scene "{scene.name}"'
    _check_values(scene, ["gravity"], label)
    _check_values(scene.unit_settings, ["scale_length"], label)
    _check_values(scene.render, ["fps_base"], label)
    _check_group(tumble_of(scene), label)
    try:
        check_rate(frame_rate(scene), f"The frame rate of {label}")
    except PhysicsError as error:
        raise SceneError(f"{error}. Change it under Output > Format") from None
    check_scene_size(scene)
    if not any(map(is_simulated, objects)):
        raise SceneError(f"Nothing in {label} can move. Make an object active or add a ragdoll")


def check_scene_size(scene: Scene) -> None:
    objects, steps = physics_objects(scene), tumble_of(scene).output.subframes + 1
    bodies = sum(len(ragdoll_bones(obj)) for obj in filter(is_ragdoll, objects))
    bodies += sum(has_collider(obj) and not is_compound_child(obj) for obj in objects)
    try:
        check_size(bodies, (len(baked_frames(scene)) - 1) * steps + 1)
    except PhysicsError as error:
        fewer = "frames, subframes or bodies" if steps > 1 else "frames or bodies"
        raise SceneError(
            f'The scene "{scene.name}" is too large: {error}. Bake fewer {fewer}'
        ) from None


def check_keyable(obj: Object) -> None:
    """Refuse an object on which keys could not be written, or would not play."""
    if is_linked(obj):
        raise SceneError(
            f'"{obj.name}" is linked from another file and cannot take keys. '
            "Make it local, or make an editable library override",
            obj,
        )
    if obj.parent is not None and not obj.parent_type:  # As when a bone's child is given a mesh.
        raise SceneError(
            f'The Parent Type of "{obj.name}" does not suit its parent. Choose one under Relations',
            obj,
        )
    check_not_tweaking(obj)
    animation = obj.animation_data
    if animation and any(track.is_solo for track in animation.nla_tracks):
        raise SceneError(
            f'A solo NLA track of "{obj.name}" would hide the bake. Turn Solo off', obj
        )


def check_triangles(colliders: list[Object], depsgraph: Depsgraph) -> None:
    """Before any are read. The scene must be evaluated."""
    owners = {geometry_source(obj): obj for obj in colliders}
    counts = dict.fromkeys(owners, 0)
    for source, mesh in _meshes(owners, depsgraph):
        counts[source] += len(mesh.loops) - 2 * len(mesh.polygons)
        if counts[source] > triangles.MOST_TRIANGLES:
            raise SceneError(
                f'"{owners[source].name}" has more than the limit of {triangles.MOST_TRIANGLES:,} '
                "triangles. Give it fewer, or let a simpler object collide in its place",
                owners[source],
            )


def _meshes(sources: dict[Object, Object], depsgraph: Depsgraph) -> Iterator[tuple[Object, Any]]:
    """Each one's own, and that of each of its instances."""
    yield from ((obj, obj.evaluated_get(depsgraph).data) for obj in sources if obj.type == "MESH")
    instances: Any = depsgraph.object_instances if instancer_stand_ins() else ()
    for each in instances:
        is_mesh = each.is_instance and each.object.type == "MESH" and not each.particle_system
        if is_mesh and each.parent.original in sources:
            yield each.parent.original, each.object.data


def _check_numbers(obj: Object) -> None:
    """Blender lets a script or a driver put NaN or infinity in a property."""
    label = Node(obj).label
    _check_group(tumble_of(obj), label)
    for bone in (*ragdoll_bones(obj), *collider_bones(obj)) if is_ragdoll(obj) else ():
        _check_group(tumble_of(bone), Node(obj, bone.name).label)
    if not is_finite([number for name in _TRANSFORM for number in getattr(obj, name)[:]]):
        raise SceneError(f"The transform of {label} is not a number, or infinite. Reset it", obj)
    if obj.field is not None and obj.field.type != "NONE":
        floats = [each for each in obj.field.bl_rna.properties if each.type == "FLOAT"]
        _check_values(obj.field, [each.identifier for each in floats], label)


def _check_group(group: Any, label: str) -> None:
    """Only what has been set can be wrong."""
    if (kinds := _kinds.get(type(group))) is None:
        found = (each for each in group.bl_rna.properties if each.identifier not in _NOT_SETTINGS)
        kinds = _kinds[type(group)] = {each.identifier: each.type for each in found}
    for name in group.keys():  # noqa: SIM118
        if (kind := kinds.get(name)) == "FLOAT":
            _check_values(group, [name], label)
        elif kind == "POINTER" and isinstance(inner := getattr(group, name), PropertyGroup):
            _check_group(inner, label)


def _check_values(owner: Any, names: list[str], label: str) -> None:
    for name in names:
        if not is_finite(value := getattr(owner, name)):
            fault = "not a number" if np.isnan(value).any() else "infinite"
            title = owner.bl_rna.properties[name].name
            raise SceneError(f"{title} of {label} is {fault}. Reset it")
