"""The handles that an object offers at this moment."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ..authoring.selecting import active_bone
from ..basics.planes import plane_of
from ..basics.units import metres_per_unit
from ..capture.nodes import Node
from ..properties import access
from . import glyphs
from .album import Album
from .handles import Handle
from .limit_handles import limit_handles
from .picture import is_at_start
from .size_handles import collider_handles, part_handles, tyre_handles
from .starts import world_of
from .strokes import WORLD, Key, Sketch, key_of


def may_have_handles(obj: Any) -> bool:
    if obj is None or obj.mode not in ("OBJECT", "POSE") or access.is_linked(obj):
        return False
    return access.has_collider(obj) or access.is_joint(obj) or access.is_ragdoll(obj)


def handles_of(scene: Scene, album: Album, obj: Object) -> list[tuple[str, Handle]]:
    """Each with its colour. A ragdoll in Pose Mode offers those of its active bone."""
    settings, metres = access.tumble_of(scene).overlay, metres_per_unit(scene)
    bone = active_bone(obj) if obj.mode == "POSE" else None
    node, found = Node(obj, bone.name if bone else ""), []
    for sketch in album.sketches_of(obj):
        if settings.use_size_gizmos and settings.show_colliders:
            color = "static" if access.tumble_of(obj).body.type == "PASSIVE" else "awake"
            found += [(color, each) for each in _sizes(scene, sketch, node, metres)]
        if settings.use_limit_gizmos and settings.show_limits:
            found += [("limits", each) for each in _limits(scene, album, sketch, node)]
        if settings.use_velocity_gizmo and settings.show_velocities and not node.bone:
            found += [("velocities", each) for each in _velocity(scene, album, sketch, obj)]
    return [(color, each) for color, each in found if np.isfinite(each.point).all()]


def _sizes(scene: Scene, sketch: Sketch, node: Node, metres: float) -> Iterator[Handle]:
    if node.bone and key_of(node) in sketch.bodies:
        yield from part_handles(node)
    elif (bulk := sketch.bulks.get(key_of(node))) and access.is_wheel(node.obj):
        yield from tyre_handles(node, bulk, metres)
    elif bulk:
        yield from collider_handles(node, bulk, plane_of(scene))


def _pose(scene: Scene, album: Album, key: Key) -> Any:
    if key == WORLD:
        return np.eye(4)
    place = album.layout.places.get(key[0])
    obj: Any = None if place is None else scene.objects[place]
    if obj is None or (key[1] and not (obj.pose and key[1] in obj.pose.bones)):
        return np.full((4, 4), np.nan)
    return world_of(Node(obj, key[1]))


def _limits(scene: Scene, album: Album, sketch: Sketch, node: Node) -> Iterator[Handle]:
    for pivot in sketch.pivots:
        if pivot.owner == key_of(node):
            poses = np.array([_pose(scene, album, key) for key in pivot.sides])
            joint = access.tumble_of(node.owner).joint
            yield from limit_handles(pivot, joint, poses, metres_per_unit(scene))


def _velocity(scene: Scene, album: Album, sketch: Sketch, obj: Object) -> Iterator[Handle]:
    launch = sketch.launch
    if launch is None or launch.anchor[0] != obj.session_uid or not is_at_start(scene, [obj], [0]):
        return
    if access.is_character(obj):  # It walks, and is not thrown.
        return
    group = "ragdoll" if access.is_ragdoll(obj) else "body"
    seconds = access.tumble_of(scene).overlay.arrow_time
    start = glyphs.placed(_pose(scene, album, launch.anchor), launch.centre)
    yield Handle(
        "Starting Velocity",
        "VELOCITY",
        np.array(getattr(access.tumble_of(obj), group).velocity),
        lambda now: start + (now + launch.drive) * seconds,
        lambda now: {f"{group}.velocity": now},
    )
