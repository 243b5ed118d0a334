"""Split a scene into things that are drawn one by one, and tell when one has changed."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...solver.compiling import provider
from ..authoring.glue import is_glued
from ..authoring.ragdolls.skinning import is_moved_by
from ..blender.image_outlines import image_of
from ..blender.object_types import is_image_empty
from ..blender.scene_settings import metres_per_unit, plane_of
from ..capture.inputs import physics_objects
from ..capture.joints.placement import markers_of
from ..capture.nodes import Node
from ..capture.pieces.modes import may_split
from ..properties import access
from ..properties.joint_types import DEGREES
from . import bodies
from .frame_capture import FrameCapture
from .joints import joint_wireframe
from .wireframes import Wireframe

_LIMITS = "type use_limit lower upper use_cone cone_angle use_ellipse side_angle"
_SAME = 2e-5
"""Relative. Blender's matrices are single precision."""


def _reader(**groups: str) -> Callable[[Any], list[Any]]:
    """Copies some settings. A star marks a vector."""
    paths = [f"{group}.{name}" for group, names in groups.items() for name in names.split()]
    plain = attrgetter(*(path for path in paths if path[-1] != "*"))
    vectors = [attrgetter(path[:-1]) for path in paths if path[-1] == "*"]
    return lambda root: [*plain(root), *(read(root)[:] for read in vectors)]


_BODY = _reader(
    body="type pieces enabled frozen start_asleep use_density density mass use_center_of_mass "
    "center_of_mass* velocity* angular_velocity*",
    collider="shape enabled trigger use_size size* offset* rotation* use_fluid "
    "use_fluid_depth fluid_depth",
)
_CONCAVE = _reader(concave="tolerance max_pieces pieces")
_GLUE = _reader(glue="use_gap gap")
_WHEEL = _reader(wheel="use_radius radius use_width width")
_VEHICLE = _reader(
    vehicle="preset clearance use_travel travel start_speed grip acceleration braking up* forward* "
    "center_of_mass_offset* track_thickness"
)
_CHARACTER = _reader(character="type step_height skin forward use_radius radius use_height height")
_RAGDOLL = _reader(ragdoll="enabled use_props use_animated_colliders seed velocity*")
_BONE = _reader(
    body="enabled mass center_of_mass*",
    collider="shape length radius size* offset* rotation*",
    joint=f"{_LIMITS} parent axis* cone_axis* side_axis*",
)
_JOINT = _reader(
    joint=f"{_LIMITS} enabled bone_a bone_b axle {' '.join(DEGREES)} "
    "linear_lower* linear_upper* angular_lower* angular_upper*"
)


class Drawable(NamedTuple):
    build: Callable[[FrameCapture, list[Object]], Wireframe]
    objects: tuple[int, ...]
    """By `session_uid`."""
    related: tuple[int, ...] = ()
    """Other objects that it depends on."""

    @property
    def is_ragdoll(self) -> bool:
        return self.build is bodies.ragdoll_wireframe


class Fingerprint(NamedTuple):
    settings: list[Any]
    measures: list[Sequence[float]]
    """Sizes and places, which rounding changes a little as things move."""

    def matches(self, other: "Fingerprint") -> bool:
        if self.settings != other.settings or len(self.measures) != len(other.measures):
            return False
        pairs = zip(self.measures, other.measures, strict=True)
        return all(math.dist(a, b) <= _SAME * math.hypot(*a) for a, b in pairs)


def drawables_of(scene: Scene) -> list[Drawable]:
    objects = physics_objects(scene)
    groups: dict[Object, list[Object]] = defaultdict(list)
    for obj in objects:
        if access.has_collider(obj) or access.is_ragdoll(obj):
            host = _host(obj)
            groups[host].insert(0 if host == obj else len(groups[host]), obj)
    groups = {host: members for host, members in groups.items() if members[0] == host}
    found = [_joint(obj, groups) for obj in objects if access.is_joint(obj)]
    for obj in filter(access.is_character, objects):
        others = access.character_objects(obj)[1:]
        found.append(Drawable(bodies.character_wireframe, _ids([obj]), _ids(others)))
    if access.tumble_of(scene).overlay.show_glue:
        glued: dict[Any, list[Object]] = defaultdict(list)
        for host in filter(is_glued, groups):
            glued[access.tumble_of(host).glue.group] += groups[host]
        found += [Drawable(bodies.glue_wireframe, _ids(members)) for members in glued.values()]
    vehicles = {host for host in groups if access.is_vehicle(host) and access.is_active(host)}
    for wheel in [host for host in groups if access.is_wheel(host) and access.is_active(host)]:
        if (chassis := access.tumble_of(wheel).wheel.chassis) in vehicles and wheel not in vehicles:
            groups[chassis] += groups.pop(wheel)
    for host, members in groups.items():
        if access.is_ragdoll(host):
            moved = (obj for obj in scene.objects if is_moved_by(obj, host))
            found.append(Drawable(bodies.ragdoll_wireframe, _ids(members), _ids(moved)))
        else:
            build = bodies.vehicle_wireframe if host in vehicles else bodies.body_wireframe
            found.append(Drawable(build, _ids(members)))
    return found


def _ids(objects: Iterable[Object]) -> tuple[int, ...]:
    return tuple(obj.session_uid for obj in objects)


def _host(obj: Object) -> Object:
    """The body or ragdoll whose collider it joins, or else itself."""
    if obj.parent is None or access.is_simulated(obj):
        return obj
    owner = None
    for above, bone in Node(obj).lineage():
        if access.is_ragdoll(above) if bone else access.is_active(above):
            return above
        if owner is None and access.is_body(above):
            owner = above
    return owner or obj


def _joint(empty: Object, groups: dict[Object, list[Object]]) -> Drawable:
    settings = access.tumble_of(empty).joint
    sides = [obj for obj in (settings.a, settings.b) if obj is not None]
    hosts = dict.fromkeys(filter(access.is_simulated, map(_host, sides)))
    held = [obj for host in hosts for obj in groups.get(host, ())]
    related = [settings.a, settings.b, *markers_of(empty)]
    ids = tuple(obj.session_uid if obj else 0 for obj in related)
    return Drawable(joint_wireframe, _ids([empty, *held]), ids)


def common_settings(scene: Scene) -> tuple[Any, ...]:
    overlay = access.tumble_of(scene).overlay
    sizes = metres_per_unit(scene), overlay.joint_scale, overlay.arrow_time
    return *sizes, plane_of(scene), provider.is_compiling()


def fingerprint_of(
    capture: FrameCapture, drawable: Drawable, by_id: dict[int, Object]
) -> Fingerprint:
    """All that its wireframe depends on, but for meshes."""
    objects = [by_id[each] for each in drawable.objects]
    related = [by_id[each] for each in drawable.related if each in by_id]
    found, first = Fingerprint([], []), objects[0]
    for obj in objects:
        _add_object(found, obj)
        if plane := capture.shapes.plane:  # An outline changes as its object is tilted.
            found.measures.append(obj.matrix_world[plane.depth][:3])
            for bone in access.ragdoll_bones(obj):
                found.measures.append((obj.matrix_world @ bone.matrix)[plane.depth][:3])
            found.settings.append(image_of(obj) and image_of(obj).session_uid)
            if is_image_empty(obj):
                found.settings.append((obj.empty_display_size, obj.empty_image_offset[:]))
    if drawable.build in (bodies.body_wireframe, bodies.ragdoll_wireframe):
        for obj in (*objects[1:], *related):
            above = Node(obj).parent if drawable.build is bodies.ragdoll_wireframe else Node(first)
            frame: Any = (above or Node(first)).obj.matrix_world
            frame = frame @ above.owner.matrix if above and above.bone else frame
            found.measures.append(_relative(frame, obj))
        found.settings.extend((obj.visible_get(), obj.hide_render) for obj in related)
    elif drawable.build is bodies.character_wireframe:
        found.settings.extend([capture.starts.is_now, *(obj.hide_render for obj in related)])
        if capture.starts.is_now:  # Its capsule stands upright, however it leans.
            found.measures.append(first.matrix_world[2][:3])
            found.measures.extend(_relative(first.matrix_world, obj) for obj in related)
    else:
        nodes = [Node(obj) for obj in (*objects, *related)]
        nodes += [Node(obj, bone.name) for obj, _ in nodes for bone in access.ragdoll_bones(obj)]
        starts = np.array([capture.starts(node) for node in nodes])
        found.measures.extend(starts.reshape(-1, 16).tolist())
    return found


def _add_object(found: Fingerprint, obj: Any) -> None:
    root, settings = obj.tumble, found.settings
    found.measures.append(_proportions(obj.matrix_world))
    settings += [*_BODY(root), obj.animation_data is None, len(obj.constraints)]
    if may_split(obj):  # It lists no instances while it is hidden.
        settings += [obj.visible_get(), obj.instance_type]
    if root.collider.shape == "CONCAVE":
        settings += _CONCAVE(root)
    if root.glue.enabled:
        settings += _GLUE(root)
    if root.wheel.chassis:
        settings += _WHEEL(root)
    if access.is_character(obj):
        settings += _CHARACTER(root)
    if root.vehicle.enabled:
        settings += _VEHICLE(root)
    if obj.type == "EMPTY":
        settings += _JOINT(root)
    elif access.is_ragdoll(obj):
        settings += [*_RAGDOLL(root), obj.data.pose_position, obj.data.is_editmode]
        for bone in (*access.ragdoll_bones(obj), *access.collider_bones(obj)):
            own = access.tumble_of(bone)
            settings += [bone.name, *_BONE(own), len(own.collider.points)]
            if own.pin:
                target = own.pin_target and own.pin_target.session_uid
                settings += [own.pin_position, own.pin_rotation, own.pin_head_tail, target]
            found.measures.append(_proportions(bone.matrix))


def _relative(frame: Any, obj: Object) -> Sequence[float]:
    return [number for row in frame.inverted_safe() @ obj.matrix_world for number in row]


def _proportions(matrix: Any) -> Sequence[float]:
    """Its scale and skew, whichever way it is turned."""
    x, y, z = matrix.to_3x3().col
    return x @ x, y @ y, z @ z, x @ y, y @ z, z @ x, math.copysign(x @ x, matrix.determinant())
