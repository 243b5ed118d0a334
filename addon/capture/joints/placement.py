"""Which bodies a joint holds, where it is, and which way it points."""

from typing import Any

import numpy as np
from bpy.types import Object

from ....solver import PlacedShape3, Plane
from ....solver.algebra.arrays import Floats
from ...authoring.vector_math import distance_to_segment
from ...blender import matrices
from ...blender.errors import SceneError
from ...properties.access import (
    chassis_of,
    held_piece,
    is_active,
    is_plain_empty,
    pose_bones,
    tumble_of,
)
from ...properties.joint_types import type_of
from ..nodes import Node
from ..ragdolls.rest_pose import shape_of
from ..shot_builder import JointPlacement, ShotBuilder
from .loads import JointLoads, Sides

_UP = np.array([0.0, 0.0, 1.0])
_AIMED = 0.8
"""The cosine above which an axis lies along the depth."""
_ALIKE = 0.02
"""The share by which a wheel's moments of inertia must differ to show its axle."""
_SQUARE = np.cos(np.radians(3))
"""A tyre's valve tips its axis of inertia a little. An axle this near to its own axis is on it."""


def held_without_bodies(empty: Object) -> list[Object]:
    """Armatures and plain Empties, which a joint goes along with."""
    sides = filter(None, (tumble_of(empty).joint.a, tumble_of(empty).joint.b))
    return [obj for obj in sides if obj.type == "ARMATURE" or is_plain_empty(obj)]


def find_sides(builder: ShotBuilder, joint: Node) -> Sides:
    settings = tumble_of(joint.obj).joint
    a = _side(builder, joint, settings.a, settings.bone_a)
    b = _side(builder, joint, settings.b, settings.bone_b)
    if type_of(settings).ratio and None in (a, b):
        raise SceneError(f"The joint {joint.label} needs two bodies. Choose both", joint.obj)
    if settings.type != "PATH" or None not in (a, b):
        return a, b
    runner = a if b is None else b
    if settings.path is None:
        return None, runner
    host = builder.host(curve := Node(settings.path))  # The curve is fixed in what it hangs under.
    return builder.body_of(host) if host else builder.indices.get(curve), runner


def world_pin(builder: ShotBuilder, empty: Object, sides: Sides) -> Node | None:
    """What the world's side goes along with, if there is such a side and it is not simulated."""
    settings = tumble_of(empty).joint
    path = settings.path if settings.type == "PATH" else None
    pin = Node(path or end_markers(empty)[sides[0] is not None] or empty)
    return pin if None in sides and builder.host(pin) is None else None


def _side(builder: ShotBuilder, joint: Node, obj: Object | None, bone: str) -> int | None:
    if obj is None:
        return None
    if pose_bones(obj) and (bone or obj in builder.ragdolls or Node(obj) not in builder.indices):
        return builder.body_for_joint(_bone(builder, joint, obj, bone))
    if Node(obj) in builder.indices:
        return builder.indices[Node(obj)]
    if piece := held_piece(obj, bone):
        return _piece(builder, joint, obj, piece)
    if is_plain_empty(obj):
        return builder.body_for_joint(Node(obj))
    if chassis_of(obj) and (host := builder.host(Node(obj))):
        return builder.body_of(host)
    raise SceneError(
        f'The joint {joint.label} holds "{obj.name}", which is not a body in this scene. '
        "Make it active or passive, or choose another",
        joint.obj,
    )


def _piece(builder: ShotBuilder, joint: Node, obj: Object, name: str) -> int:
    for index in builder.pieces:
        if builder.nodes[index].obj == obj and builder.shot.bodies[index].name.endswith(name):
            return index
    raise SceneError(
        f'The joint {joint.label} holds {name} of "{obj.name}", which has no such piece now. '
        "Delete the joint, and join another",
        joint.obj,
    )


def _bone_ends(builder: ShotBuilder, node: Node) -> tuple[Floats, Floats]:
    """Its head and tail at the start, in metres."""
    world = builder.samples.world[node][0] * builder.samples.metres
    return world[:3, 3], world[:3, 3] + world[:3, 1] * node.owner.bone.length


def _bone(builder: ShotBuilder, joint: Node, armature: Object, name: str) -> Node:
    bones = pose_bones(armature)
    if name:
        if all(bone.name != name for bone in bones):
            raise SceneError(
                f'The joint {joint.label} holds "{name}", which is not a bone of '
                f'"{armature.name}". Choose another bone, or none for the nearest',
                joint.obj,
            )
        return Node(armature, name)
    point = builder.samples.start(joint)[:3, 3]
    if armature in builder.ragdolls:
        parts = [Node(armature, part) for part in builder.ragdolls[armature].hierarchy.parts]
        return min(parts, key=lambda part: _gap(builder, part, point))
    seen = [bone for bone in bones if bone.bone.use_deform] or bones
    nodes = [Node(armature, bone.name) for bone in seen]
    return min(
        nodes, key=lambda node: float(distance_to_segment(point, *_bone_ends(builder, node)))
    )


def _gap(builder: ShotBuilder, part: Node, point: Floats) -> float:
    collider, _ = builder.collider_and_body(builder.indices[part])
    local = matrices.transform(np.linalg.inv(builder.samples.start(part)), point)
    return PlacedShape3(shape_of(collider)).signed_distance(local)[0]


def end_markers(empty: Object) -> tuple[Object | None, Object | None]:
    settings = tumble_of(empty).joint
    return (settings.end_a, settings.end_b) if type_of(settings).has_ends else (None, None)


def markers_of(empty: Object) -> list[Object]:
    """All that it reads besides its sides: its ends, its pulleys and its curve."""
    settings = tumble_of(empty).joint
    own = {"PULLEY": (settings.over_a, settings.over_b), "PATH": (settings.path,)}
    return list(filter(None, (*end_markers(empty), *own.get(settings.type, ()))))


def pulley_points(builder: ShotBuilder, placement: JointPlacement) -> Floats:
    """(2, 3), in world space. With no objects they are above the ends, at the Empty's height. If
    that is not above both, they are as far above the higher as the two are apart."""
    settings, up = tumble_of(placement.empty).joint, builder.plane.up if builder.plane else 2
    starts = np.array([side_frame(builder, side) for side in placement.sides])
    points = (starts @ placement.frames)[:, :3, 3]
    height, top = builder.samples.start(Node(placement.empty))[up, 3], points[:, up].max()
    points[:, up] = height if height > top else top + np.linalg.norm(points[0] - points[1])
    for which, marker in enumerate((settings.over_a, settings.over_b)):
        if marker is not None:
            points[which] = builder.samples.start(Node(marker))[:3, 3]
    return points


def side_frame(builder: ShotBuilder, side: int | None) -> Floats:
    if side in builder.pieces:
        body = builder.shot.bodies[side]
        return matrices.compose(
            matrices.from_quaternions(np.array(body.rotation)), np.array(body.position)
        )
    return np.eye(4) if side is None else builder.samples.start(builder.nodes[side])


def place_joint(
    builder: ShotBuilder, loads: JointLoads, empty: Object, sides: Sides
) -> JointPlacement:
    samples, settings = builder.samples, tumble_of(empty).joint
    across, _, axis = samples.world[Node(empty)][0, :3, :3].T
    axes = _axes(axis, across)
    travel: Floats | None = np.eye(3)[0 if settings.type == "WHEEL" else 2]
    ends = [samples.start(Node(empty))[:3, 3]] * 2
    if builder.plane is not None:
        axes = _in_plane(builder.plane, axes, settings)
    elif settings.type == "WHEEL":
        axle = _axle(builder, loads, settings.axle, axes, sides[1])
        # The Empty's Z is the suspension, unless it has been aimed along the axle like a hinge's.
        upright = next(way for way in (axes[:, 2], _UP, axes[:, 0]) if abs(way @ axle) < 0.8)
        axes = _axes(axle, upright)
    if settings.type == "PATH" and sides[1] is not None:
        travel, ends = None, [_centre(builder, loads, settings.b or settings.a, sides[1])] * 2
    elif type_of(settings).has_ends or type_of(settings).ratio:
        travel = None
        for which, obj in enumerate((settings.a, settings.b)):
            if (marker := end_markers(empty)[which]) is not None:
                ends[which] = samples.start(Node(marker))[:3, 3]
            elif obj is not None:
                ends[which] = _centre(builder, loads, obj, sides[which])
    into = matrices.inverse(np.array([side_frame(builder, side) for side in sides]))
    return JointPlacement(empty, sides, into @ matrices.compose(axes, np.array(ends)), travel)


def _axes(z: Floats, roughly_x: Floats) -> Floats:
    """(3, 3), square and right-handed."""
    z = matrices.unit(z)
    y = matrices.unit(matrices.cross(z, roughly_x))
    return np.column_stack([matrices.cross(y, z), y, z])


def _in_plane(plane: Plane, axes: Floats, settings: Any) -> Floats:
    """What turns does so anticlockwise, unless its axis has been aimed away from the viewer."""
    right, up = plane.laid(np.array([1, 1j])).T
    towards = matrices.cross(right, up)
    facing = towards @ axes
    flat: Floats = axes - np.outer(towards, facing)
    x, z = flat[:, 0], flat[:, 2]
    if settings.type == "SLIDER":
        return _axes(x if abs(facing[2]) > _AIMED else z, towards)
    if settings.type == "SIX_DOF":  # The nearest axis becomes the depth.
        deep = int(np.abs(facing).argmax())
        square = _axes(towards * np.sign(facing[deep]), axes[:, (deep + 1) % 3])
        return np.roll(square, deep + 1, axis=1)
    is_wheel = settings.type == "WHEEL"
    chosen = "XYZ".index(settings.axle) if is_wheel and settings.axle in ("X", "Y", "Z") else 2
    axis = -towards if facing[chosen] < -_AIMED else towards
    if is_wheel:
        return _axes(axis, up if abs(facing[2]) > _AIMED else z)
    return _axes(axis, z if abs(facing[0]) > _AIMED else x)


def _centre(builder: ShotBuilder, loads: JointLoads, obj: Object, side: int | None) -> Floats:
    node = Node(obj)
    if side is not None and obj.type == "ARMATURE" and builder.nodes[side].bone:
        if loads.is_dynamic(side):
            return loads.mass_properties(side).centre
        return np.mean(_bone_ends(builder, builder.nodes[side]), axis=0)
    if side is not None and is_active(obj):
        return loads.mass_properties(side).centre
    middle = builder.samples.stretch(node) @ np.mean(obj.bound_box, axis=0)
    return matrices.transform(builder.samples.start(node), middle)


def _axle(
    builder: ShotBuilder, loads: JointLoads, choice: str, axes: Floats, wheel: int | None
) -> Floats:
    if choice in ("X", "Y", "Z"):
        return axes[:, "XYZ".index(choice)]
    if wheel is not None and loads.is_dynamic(wheel):
        (least, middle, most), principal = np.linalg.eigh(loads.mass_properties(wheel).inertia)
        if most - least > _ALIKE * most:
            axle = principal[:, 2 if most - middle > middle - least else 0]
            own = side_frame(builder, wheel)[:3, :3].T
            axle = next((way for way in own if abs(way @ axle) > _SQUARE), axle)
            # Wheels on both sides must turn the same way, so the sign comes from the Empty.
            along = axle @ axes
            return axle * np.sign(along[(np.abs(along) > 0.5).argmax()])
    return axes[:, 0 if abs(axes[2, 2]) > 0.5 else 2]
