"""Errors that need no shape or joint: bad numbers, objects that cannot take keys, and size."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, PropertyGroup, Scene

from ...solver.shapes import triangles
from ..blender.errors import SceneError
from ..blender.geometry import geometry_source, instancer_stand_ins
from ..properties.access import is_linked, is_ragdoll, ragdoll_bones, tumble_of
from .findings import TooLargeError
from .nodes import Node
from .samples import is_finite
from .shot_builder import ShotBuilder

_TRANSFORM = (
    *("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"),
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
)
_NOT_SETTINGS = ("stash", "readings", "known_transform")

_kinds: dict[type, dict[str, str]] = {}
"""Of each group's settings. Blender is slow to look them up."""


def check_keyable(obj: Object) -> None:
    """Refuse an object on which keys could not be written, or would not play."""
    if is_linked(obj):
        raise SceneError(
            f'"{obj.name}" is linked from another file and cannot take keys. '
            "Make it local, or make an editable library override"
        )
    if obj.parent is not None and not obj.parent_type:  # As when a bone's child is given a mesh.
        raise SceneError(
            f'The Parent Type of "{obj.name}" does not suit its parent. Choose one under Relations'
        )
    check_not_tweaking(obj)
    animation = obj.animation_data
    if animation and any(track.is_solo for track in animation.nla_tracks):
        raise SceneError(f'A solo NLA track of "{obj.name}" would hide the bake. Turn Solo off')


def check_not_tweaking(obj: Object) -> None:
    """In Tweak Mode, an object's action cannot be changed."""
    if obj.animation_data and obj.animation_data.use_tweak_mode:
        raise SceneError(f'"{obj.name}" has an NLA strip in Tweak Mode. Leave Tweak Mode')


def check_numbers(obj: Object) -> None:
    """Blender lets a script or a driver put NaN or infinity in a property."""
    nodes = [Node(obj)]
    if is_ragdoll(obj):
        nodes += [Node(obj, bone.name) for bone in ragdoll_bones(obj)]
    for node in nodes:
        _check_group(tumble_of(node.owner), node.label)
    if not is_finite([number for name in _TRANSFORM for number in getattr(obj, name)[:]]):
        raise SceneError(f'The transform of "{obj.name}" is not a number, or infinite. Reset it')
    if obj.field is not None and obj.field.type != "NONE":
        floats = [each for each in obj.field.bl_rna.properties if each.type == "FLOAT"]
        _check_values(obj.field, [each.identifier for each in floats], f'"{obj.name}"')


def check_scene_numbers(scene: Scene) -> None:
    label = f'the scene "{scene.name}"'
    _check_values(scene, ["gravity"], label)
    _check_values(scene.unit_settings, ["scale_length"], label)
    _check_values(scene.render, ["fps_base"], label)
    _check_group(tumble_of(scene), label)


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


def is_in_builtin(obj: Object) -> bool:
    """Rigid Body settings do nothing outside a world, as on a converted library override."""
    if obj.rigid_body is None:
        return False
    worlds = (scene.rigidbody_world for scene in bpy.data.scenes)
    collections = (world.collection for world in worlds if world and world.collection)
    return any(each.all_objects.get(obj.name) for each in collections)


def warn_of_feedback(builder: ShotBuilder, objects: list[Object]) -> None:
    """The solver never calls back into Blender, so only parenting can follow its result."""
    simulated = set(builder.simulated)
    ragdolls = {node.obj for node in simulated if node.bone}
    for obj in objects:
        node = Node(obj)
        if is_in_builtin(obj):
            harm = "hides the bake" if node in simulated else "may move it"
            builder.warnings.append(
                f"{node.label} is also in Blender's own rigid body simulation, which {harm}. "
                "Remove its Rigid Body"
            )
        if node in simulated and builder.shot.bodies[builder.indices[node]].motion is None:
            continue
        # A rig's own constraints and drivers are part of what carries the object.
        sources = [
            source
            for above in node.lineage()
            for source in _sources(above)
            if source.obj != above.obj
        ]
        if node in simulated and node.parent is not None:
            sources.append(node.parent)
        for source in sources:
            if source.obj != obj and (source.obj in ragdolls or builder.host(source)):
                builder.warnings.append(
                    f'{node.label} follows "{source.obj.name}", which is simulated, but the '
                    "simulation sees it as if that had not moved. Use a joint instead"
                )
                break


def _sources(node: Node) -> Iterator[Node]:
    """The objects that a node's constraints, drivers and armature modifiers read."""
    owner: Any = node.owner
    targets = [
        getattr(item, "target", None)
        for constraint in owner.constraints
        if constraint.enabled
        for item in getattr(constraint, "targets", [constraint])
    ]
    if not node.bone:
        targets += [item.object for item in owner.modifiers if item.type == "ARMATURE"]
        for curve in owner.animation_data.drivers if owner.animation_data else ():
            targets += [item.id for source in curve.driver.variables for item in source.targets]
    return (Node(target) for target in targets if isinstance(target, Object))


def check_triangles(colliders: list[Object], depsgraph: Depsgraph) -> None:
    """The scene must be staged."""
    owners = {geometry_source(obj): obj for obj in colliders}
    counts = dict.fromkeys(owners, 0)
    for shower, mesh in _meshes(owners, depsgraph):
        counts[shower] += len(mesh.loops) - 2 * len(mesh.polygons)
        if counts[shower] > triangles.MOST_TRIANGLES:
            raise TooLargeError(
                f'"{owners[shower].name}" has more than the limit of {triangles.MOST_TRIANGLES:,} '
                "triangles. Give it fewer, or let a simpler object collide in its place"
            )


def _meshes(showers: dict[Object, Object], depsgraph: Depsgraph) -> Iterator[tuple[Object, Any]]:
    """Each one's own, and that of each of its instances."""
    yield from ((obj, obj.evaluated_get(depsgraph).data) for obj in showers if obj.type == "MESH")
    instances: Any = depsgraph.object_instances if instancer_stand_ins() else ()
    for each in instances:
        is_mesh = each.is_instance and each.object.type == "MESH" and not each.particle_system
        if is_mesh and each.parent.original in showers:
            yield each.parent.original, each.object.data
