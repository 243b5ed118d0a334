"""The wireframes of joints. Limits are drawn on side A, and a needle on side B moves in them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...solver import Joint3
from ...solver.algebra.arrays import Floats, X, Z
from ..authoring.ragdolls.cones import cone_reach
from ..blender import matrices
from ..blender.matrices import transform
from ..capture.joints.loads import JointLoads, Sides
from ..capture.joints.placement import find_sides, markers_of, place_joint, pulley_points, world_pin
from ..capture.nodes import Node
from ..capture.shot_builder import ShotBuilder
from ..properties import access
from ..properties.joint_types import JOINT_TYPES
from . import glyphs
from .colliders import collider_lines
from .frame_capture import FrameCapture, body_to_local
from .wireframes import WORLD, JointPivot, LineSet, Wireframe, anchor_id

TWIST_RADIUS = 0.5
"""In a joint's sizes."""
_PIN_SIZE = 0.4
"""In its bone's lengths."""
_ONTO = [np.eye(4)[:, [(axis + 1) % 3, (axis + 2) % 3, axis, 3]] for axis in range(3)]
"""Each turns Z to one of the axes."""


class JointLimit(NamedTuple):
    """A range of travel along Z of a frame on side A, or of rotation about it."""

    unit: str
    frame: Floats
    prefix: str = ""
    """Of the settings `lower` and `upper`."""
    axis: int | None = None
    """Its index in these, if they are vectors."""
    sense: float = 1.0

    def ends(self, settings: Any) -> tuple[float, float]:
        lower, upper = (getattr(settings, self.prefix + end) for end in ("lower", "upper"))
        return (lower, upper) if self.axis is None else (lower[self.axis], upper[self.axis])


def joint_wireframe(capture: FrameCapture, objects: list[Object]) -> Wireframe:
    """An Empty, and then the simulated objects that it holds, with their compound children."""
    empty, settings = objects[0], access.tumble_of(objects[0]).joint
    held = [obj for obj in (settings.a, settings.b) if obj is not None]
    builder = capture.builder(objects[1:], capture.starts, [empty, *held, *markers_of(empty)])
    for node in map(Node, held):  # The shape of scenery has no bearing on a joint.
        walks = access.is_character(node.obj) and not access.pose_bones(node.obj)
        if node not in builder.indices and (walks or access.has_collider(node.obj)):
            builder.indices[node] = builder.add_body(node, None)
    a, b = find_sides(builder, Node(empty))
    builder.check_scale(Node(empty))
    if pin := world_pin(builder, empty, (a, b)):
        index = builder.add_body(pin, None)
        a, b = (index, b) if a is None else (a, index)
    placement = place_joint(builder, JointLoads(builder, [(a, b)]), empty, (a, b))
    wireframe, scale = Wireframe(), capture.settings.joint_scale
    kind = "HINGE" if settings.type == "BALL" and builder.shot.plane else settings.type
    pivot = _pivot(builder, Node(empty), (a, b), placement.frames, scale, kind)
    _add(wireframe, pivot, settings, builder.samples.metres)
    if kind == "PULLEY" and settings.enabled:
        _add_rope(wireframe, pivot, pulley_points(builder, placement) / builder.samples.metres)
    return wireframe


def _add_rope(wireframe: Wireframe, pivot: JointPivot, pulleys: Floats) -> None:
    owner, related = pivot.owner[0], (pivot.sides[0][0], pivot.sides[1][0])
    wireframe.line_sets.append(LineSet("joints", pulleys[None], WORLD, owner, related))
    for side, end, over in zip(pivot.sides, pivot.frames[:, :3, 3], pulleys, strict=True):
        fall = np.array([[end, over]])
        wireframe.line_sets.append(LineSet("joints", fall, side, owner, related, WORLD))


def add_bone_joints(
    wireframe: Wireframe, builder: ShotBuilder, joints: list[Joint3], scale: float
) -> None:
    for joint in joints:
        assert isinstance(joint.a, int)
        assert isinstance(joint.b, int)
        turns = matrices.from_quaternions(np.array(joint.frames(np.array(joint.rest_rotation))))
        frames = matrices.compose(turns, np.array([joint.anchor_a, joint.anchor_b]))
        node, sides = builder.nodes[joint.b], (joint.a, joint.b)
        settings, is_planar = access.tumble_of(node.owner).joint, builder.shot.plane is not None
        kind = "HINGE" if is_planar else settings.type
        pivot = _pivot(builder, node, sides, frames, 0.7 * scale, kind)
        if is_planar and not _is_as_stored(joint, settings, pivot.sense):
            _add_derived(wireframe, pivot, joint)
        else:
            _add(wireframe, pivot, settings, builder.samples.metres)


def add_pins(wireframe: Wireframe, armature: Object, scale: float) -> None:
    """A diamond for a held place and rings for a held turn, with a line to the target."""
    owner = armature.session_uid
    for bone in access.ragdoll_bones(armature):
        if not (settings := access.tumble_of(bone)).pin:
            continue
        size, target = _PIN_SIZE * scale * bone.bone.length, settings.pin_target
        point = np.array([0.0, settings.pin_head_tail * bone.bone.length, 0.0])
        marks = [glyphs.cross(size), *[glyphs.diamond(size)] * settings.pin_position]
        marks += [transform(onto, glyphs.arc(size)) for onto in _ONTO if settings.pin_rotation]
        related = (target.session_uid if target else 0, 0)
        mark = LineSet("joints", np.concatenate(marks) + point, (owner, bone.name), owner, related)
        wireframe.line_sets.append(mark)
        if target is not None:
            link = np.array([[point, np.zeros(3)]])
            wireframe.line_sets.append(mark._replace(lines=link, far=anchor_id(Node(target))))


def _is_as_stored(hinge: Any, settings: Any, sense: float) -> bool:
    stored = sorted(sense * end for end in (settings.lower, settings.upper))
    is_same = not settings.use_limit or stored == [hinge.min_angle, hinge.max_angle]
    return settings.type == "HINGE" and is_same


def _add_derived(wireframe: Wireframe, pivot: JointPivot, hinge: Any) -> None:
    """The arc that a 2D scene leaves of a 3D joint. No setting is its end, so it has no handles."""
    lower, upper = hinge.min_angle, hinge.max_angle
    limits = SimpleNamespace(type="HINGE", use_limit=lower is not None, lower=lower, upper=upper)
    _add(wireframe, replace(pivot, sense=1.0), limits, 1.0)
    wireframe.pivots.pop()


def _pivot(
    builder: ShotBuilder, owner: Node, sides: Sides, frames: Floats, scale: float, kind: str
) -> JointPivot:
    """`frames` are in each side's body, in metres."""
    metres = builder.samples.metres
    size, outward = owner.obj.empty_display_size * metres, np.array(X)
    for side, frame in zip(sides, frames, strict=True):
        entry = None if side is None else builder.shot.bodies[side]
        if entry and entry.body and entry.collider:
            points = transform(matrices.inverse(frame), collider_lines(entry.collider))
            size = float(np.linalg.norm(np.ptp(points, axis=(0, 1)))) / 2
            outward = (points.min((0, 1)) + points.max((0, 1))) / 2
    # Zero points at the moving body, so that a door is seen to swing within its arc.
    if kind == "HINGE" and math.hypot(*outward[:2]) > 0.1 * size:
        x, y = matrices.unit(outward[:2])
        frames = frames @ np.array([[x, -y, 0, 0], [y, x, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    nodes = [None if side is None else builder.nodes[side] for side in sides]
    units = matrices.compose(np.eye(3) / metres, np.zeros(3))
    to_own = np.array([body_to_local(builder, node) if node else units for node in nodes])
    near, far = (anchor_id(node) if node else WORLD for node in nodes)
    sense = -1.0 if owner.bone and matrices.is_mirrored(builder.samples.stretch(owner)) else 1.0
    return JointPivot(anchor_id(owner), kind, (near, far), to_own @ frames, size * scale, sense)


def _add(wireframe: Wireframe, pivot: JointPivot, settings: Any, metres: float) -> None:
    if not getattr(settings, "enabled", True):
        return
    wireframe.pivots.append(pivot)
    (near, far), owner, size = pivot.sides, pivot.owner[0], pivot.size
    related, part = (near[0], far[0]), pivot.owner if pivot.owner[1] else None

    def add(layer: str, lines: Floats, anchor: Any, end: Any = None) -> None:
        wireframe.line_sets.append(LineSet(layer, lines, anchor, owner, related, end, part=part))

    def draw(layer: str, side: int, *lines: Floats) -> None:
        own = transform(pivot.frames[side], np.concatenate([glyphs.NOTHING, *lines]))
        if len(own):
            add(layer, own, pivot.sides[side])

    if pivot.kind not in ("PULLEY", "PATH"):
        add("joints", pivot.frames[None, :, :3, 3], near, far)
    on_a, on_b = _marks(pivot)
    draw("joints", 0, *on_a)
    draw("joints", 1, *on_b)
    limits = limits_of(pivot, settings)
    draw("limits", 0, *(_limit_lines(each, settings, size, metres) for each in limits))
    radius = TWIST_RADIUS * size
    if has_planar_cone(pivot, settings):
        draw("limits", 0, glyphs.fan(radius, -settings.cone_angle, settings.cone_angle))
    if pivot.kind == "BALL" and settings.use_cone:
        draw("limits", 0, glyphs.cone(size, *cone_reach(settings)))
    if pivot.kind == "BALL" and settings.use_limit:
        twist = glyphs.fan(radius, pivot.sense * settings.lower, pivot.sense * settings.upper)
        add("limits", twist, pivot)
        draw("joints", 1, glyphs.spokes(radius * np.array([X])))


def has_planar_cone(pivot: JointPivot, settings: Any) -> bool:
    """In 2D a ball is drawn as the hinge that it is, and its cone as an arc."""
    return pivot.kind == "HINGE" and settings.type == "BALL" and settings.use_cone


def _marks(pivot: JointPivot) -> tuple[list[Floats], list[Floats]]:
    """What shows the kind of joint, on each side."""
    size, kind = pivot.size, pivot.kind
    axis, dot = glyphs.arrow(size * np.array(Z)), glyphs.diamond(0.08 * size)
    if kind in ("HINGE", "WHEEL"):
        axle = glyphs.arrow(pivot.sense * size * np.array(Z)) - pivot.sense * size * np.array(Z) / 2
        needle = glyphs.spokes(size * np.array([X]))
        return [axle, glyphs.arc(0.15 * size)], [needle]
    if kind == "BALL":
        return [dot], [axis]
    if kind == "SLIDER":
        return [axis], [dot]
    if kind == "PATH":
        return [], [dot]
    if kind and (JOINT_TYPES[kind].has_ends or JOINT_TYPES[kind].ratio):
        return [dot], [dot]
    return [dot], [glyphs.cross(0.4 * size) if kind == "FIXED" else glyphs.spokes(size * np.eye(3))]


def limits_of(pivot: JointPivot, settings: Any) -> Iterator[JointLimit]:
    """All but a ball's and a rod's."""
    kind = JOINT_TYPES[pivot.kind or "NONE"]
    if kind.limit == "SIX_AXES":
        for axis, name in enumerate("xyz"):
            for unit, prefix in (("LENGTH", "linear_"), ("ROTATION", "angular_")):
                if getattr(settings, prefix + name) == "LIMITED":
                    yield JointLimit(unit, _ONTO[axis], prefix, axis)
    elif kind.limit and settings.use_limit and not kind.has_ends and pivot.kind != "BALL":
        unit = "ROTATION" if kind.limit == "ANGLE" else "LENGTH"
        yield JointLimit(unit, _ONTO[0 if pivot.kind == "WHEEL" else 2], sense=pivot.sense)


def _limit_lines(limit: JointLimit, settings: Any, size: float, metres: float) -> Floats:
    lower, upper = limit.ends(settings)
    if limit.unit == "LENGTH":
        return transform(limit.frame, glyphs.travel(lower * metres, upper * metres, 0.15 * size))
    return transform(limit.frame, glyphs.fan(size, limit.sense * lower, limit.sense * upper))
