"""Find the common errors of all objects at once. A capture stops at its first."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...solver import PhysicsError
from ...solver.shots.limits import check_rate, check_size
from ..blender.errors import SceneError
from ..blender.scene_settings import baked_frames, frame_rate
from ..properties import access
from .force_fields import field_objects
from .nodes import MovingNodes, Node, has_zero_scale
from .problems import check_keyable, check_numbers, check_scene_numbers
from .scene import physics_objects
from .wording import no_body_text, zero_scale_text


def setting_errors(scene: Scene) -> list[str]:
    """What is wrong on any frame, baked or not."""
    cast = physics_objects(scene)
    return [
        *(list(_refusals(check_scene_numbers, [scene])) or _refusals(_check_frame_rate, [scene])),
        *_refusals(check_scene_size, [scene]),
        *_refusals(check_keyable, filter(access.is_simulated, cast)),
        *_refusals(check_numbers, [*cast, *field_objects(scene)]),
    ]


def _check_frame_rate(scene: Scene) -> None:
    try:
        check_rate(frame_rate(scene), f'The frame rate of the scene "{scene.name}"')
    except PhysicsError as error:
        raise SceneError(f"{error}. Change it under Output > Format") from None


def check_scene_size(scene: Scene) -> None:
    cast, steps = physics_objects(scene), access.tumble_of(scene).output.subframes + 1
    bodies = sum(len(access.ragdoll_bones(obj)) for obj in filter(access.is_ragdoll, cast))
    bodies += sum(access.has_collider(obj) and not access.is_compound_child(obj) for obj in cast)
    try:
        check_size(bodies, (len(baked_frames(scene)) - 1) * steps + 1)
    except PhysicsError as error:
        fewer = "frames, subframes or bodies" if steps > 1 else "frames or bodies"
        raise SceneError(
            f'The scene "{scene.name}" is too large: {error}. Bake fewer {fewer}'
        ) from None


def _refusals(check: Callable[[Any], None], subjects: Iterable[Any]) -> Iterator[str]:
    for subject in subjects:
        try:
            check(subject)
        except SceneError as error:
            yield str(error)


def staged_errors(scene: Scene) -> Iterator[str]:
    """The scene must be staged on its first frame."""
    cast, movers = physics_objects(scene), MovingNodes()
    members = set(cast)
    for obj in cast:
        if access.is_joint(obj):
            yield from _strangers(obj, members)
        if not access.has_collider(obj):
            continue
        if obj.type == "MESH" and not obj.modifiers and not _has_content(obj):
            yield f'"{obj.name}" has no vertices. Give it some, or set its body type to None'
        matrix = np.array(obj.matrix_world)
        # Scenery may grow from nothing.
        needs_scale = access.is_active(obj) or Node(obj) not in movers
        if needs_scale and np.isfinite(matrix).all() and has_zero_scale(matrix):
            yield zero_scale_text(Node(obj), scene.frame_current)


def _has_content(obj: Any) -> bool:
    return obj.mode == "EDIT" or len(obj.data.vertices) > 0


def _strangers(joint: Object, members: set[Object]) -> Iterator[str]:
    settings = access.tumble_of(joint).joint
    for side in filter(None, (settings.a, settings.b)):
        is_body = side in members and (access.has_collider(side) or access.is_character(side))
        if not is_body and not access.pose_bones(side) and not access.chassis_of(side):
            yield no_body_text(Node(joint), Node(side))


def with_dependants(scene: Scene, objects: set[Object]) -> set[Object]:
    """These, and whatever would have an error of its own without them."""
    cast = physics_objects(scene)
    vehicles = {access.chassis_of(obj) for obj in objects if access.is_active(obj)} - {None}
    found = objects | {obj for obj in cast if vehicles and access.chassis_of(obj) in vehicles}
    found |= {
        obj
        for obj in filter(access.is_compound_child, cast)
        if any(above.obj in found for above in Node(obj).lineage())
    }
    for obj in filter(access.is_joint, cast):
        settings = access.tumble_of(obj).joint
        if settings.a in found or settings.b in found:
            found.add(obj)
    return found
