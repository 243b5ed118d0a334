"""Give the same start, baked motion and collider about another origin, or under another parent."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.actions import active_curves
from ...blender.fcurves import fill_curve
from ...blender.key_signatures import sign_keys
from ...blender.meshes import read_array
from ...blender.object_types import GEOMETRY_TYPES
from ...blender.rotation_modes import rotation_property
from ...capture.colliders.primitives import bounds
from ...capture.nodes import Node
from ...properties.access import is_linked, tumble_of
from . import ownership, snapshots, transforms, undo
from .edits import ArtistKey, BakedCurve, Edits, insert_keys, read_pose
from .moves import first_frame, key_start_moves, mark_moved
from .own_action import own_curves
from .transforms import DELTAS, POSE, Parenting, Values, basis, is_same

CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
"""They stand in for the points of an object that has none."""
_FITTED_TO_BOUNDS = ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE")


class OriginChange(NamedTuple):
    """The object's own matrix has gone from M to `space @ M @ origin`."""

    obj: Any
    values: Values
    """Of M."""
    parenting: Parenting
    """The one that it had."""
    space: Floats
    origin: Floats
    frame: float

    @property
    def has_new_parent(self) -> bool:
        return self.parenting.node != Parenting.of(self.obj).node

    @property
    def has_left_generated_parent(self) -> bool:
        """A skewed object's Empty or a vehicle's armature, which has the keys of its motion."""
        old = self.parenting.parent
        return old is not None and old != self.obj.parent and ownership.is_generated(old)

    @property
    def has_new_deltas(self) -> bool:
        return not all(is_same(self.values[name], getattr(self.obj, name)[:]) for name in DELTAS)

    @property
    def has_new_origin(self) -> bool:
        return not is_same(self.origin, np.eye(4))

    def space_in(self, state: transforms.State) -> Floats:
        """Two parents may move against each other."""
        if not self.has_new_parent:
            return self.space
        now = transforms.space(Parenting.of(self.obj), state)
        return matrices.inverse(now) @ transforms.space(self.parenting, state)


def apply_change(change: OriginChange) -> None:
    """The artist's own keys stay as they are, as they would with no bake."""
    obj, stash = change.obj, tumble_of(change.obj).stash
    if stash.pose.channels:
        _key_earlier_moves(change)
        _rewrite_start(change)
        if change.has_left_generated_parent and stash.parenting.is_set:
            stash.parenting.is_replaced = True
        if ownership.has_readable_bake(obj):
            _rewrite_keys(change)
    if not change.has_new_origin:
        return
    if obj.pose and ownership.has_readable_bake(obj):
        _resize_bone_keys(change)
    if snapshots.has_own_shape(obj):
        _move_shape(obj, change.origin)
    # Blender makes up for it only in the children that it knows of. A stash counts as a user.
    for child in bpy.data.objects if obj.users > len(obj.users_collection) else ():
        taken_off = tumble_of(child).stash.parenting
        if taken_off.parent == obj and taken_off.parent_type == "OBJECT" and not is_linked(child):
            inverse = matrices.inverse(change.origin) @ np.reshape(taken_off.inverse, (4, 4))
            undo.set_stashed_inverse(obj, child, inverse.ravel())


def _resize_bone_keys(change: OriginChange) -> None:
    """A bone's location is in its armature's units, which Apply Scale changes."""
    obj, growth = change.obj, abs(np.linalg.det(change.origin)) ** (-1 / 3)
    if is_same(growth, 1):
        return
    ownership.unshare(obj)
    for bone, _ in ownership.pose_stashes(obj):
        node = Node(obj, bone.name)
        if bone != obj and _rewrite(node, ("location",), lambda _, rows: rows * growth, []):
            bone.location *= growth


def _key_earlier_moves(change: OriginChange) -> None:
    """Its own and its parents', which were made just before and which no key holds yet."""
    obj = change.obj
    parents = [change.parenting.parent, obj.parent] if change.has_new_parent else []
    for parent in snapshots.with_ancestors(filter(None, parents)):
        if snapshots.has_snapshot(parent):
            key_start_moves(parent, change.frame)
    if tumble_of(obj).known_transform.is_unkeyed:
        now = {name: getattr(obj, name)[:] for name in POSE}
        transforms.set_pose(obj, obj.rotation_mode, {name: change.values[name] for name in POSE})
        key_start_moves(obj, change.frame)
        transforms.set_pose(obj, obj.rotation_mode, now)


def _state_after_clear(frame: float) -> transforms.State:
    def state(node: Node) -> tuple[Parenting, Floats]:
        owner, stash = node.owner, ownership.pose_stash(node.owner)
        if not stash.channels:
            return transforms.present(node)
        edits = Edits(node.obj)
        read_pose(edits, node, active_curves(node.obj))
        first = first_frame(node.obj) if not node.bone else None
        is_keyed = any(key.frame == first for key in edits.keys)
        if first is not None and (is_keyed or (edits.held and ownership.is_reparented(node.obj))):
            return transforms.playing(first)(node)
        values = transforms.values_of(owner) | transforms.stashed_values(owner, stash)
        for move in edits.held:
            move.apply(values, stash.rotation_mode)
        values = transforms.keyed_values(owner, values, own_curves(node.obj), frame)
        return Parenting.own(node.obj), basis(values, stash.rotation_mode)

    return state


def _rewrite_start(change: OriginChange) -> None:
    obj, whole = change.obj, tumble_of(change.obj).stash
    mode, start = whole.pose.rotation_mode, transforms.stashed_values(obj, whole.pose)
    # Under a parent that the bake took off, the start is in a space that has not changed.
    space = (
        np.eye(4) if whole.parenting.is_set else change.space_in(_state_after_clear(change.frame))
    )
    wanted = space @ basis(change.values | start, mode) @ change.origin
    now = transforms.values_of(obj) | start
    for name, rows in transforms.pose_values(wanted[None], now, mode).items():
        if not is_same(rows[0], start[name]):
            now[name], whole.pose.channels[name].value = rows[0], (*rows[0], 0.0)[:4]
    rest = wanted @ matrices.inverse(basis(now, mode))
    if whole.parenting.is_set and not is_same(rest, np.eye(4)):
        whole.parenting.inverse = (np.reshape(whole.parenting.inverse, (4, 4)) @ rest).ravel()


def _rewrite_keys(change: OriginChange) -> None:
    obj, stash = change.obj, tumble_of(change.obj).stash.pose
    mode, now = obj.rotation_mode, transforms.values_of(obj)

    def moved(frames: Floats, rows: Floats) -> Floats:
        times = frames.tolist() if change.has_new_parent else [change.frame]
        spaces = np.array([change.space_in(transforms.playing(time)) for time in times])
        values = change.values | {"location": rows[:, :3], rotation_property(mode): rows[:, 3:]}
        bases = spaces @ basis(values, mode) @ change.origin
        like = now | {rotation_property(mode): rows[0, 3:]}
        return np.hstack(list(transforms.pose_values(bases, like, mode).values()))

    ownership.unshare(obj)
    span: list[float] = []
    if change.has_left_generated_parent:
        curves = active_curves(change.parenting.parent).values()
        span = [end for curve in curves for end in curve.range()[:]]
    _rewrite(Node(obj), ("location", rotation_property(mode)), moved, span)
    if "delta_scale" in stash.channels:
        growth = now["delta_scale"] / change.values["delta_scale"]
        _rewrite(Node(obj), ("delta_scale",), lambda _, rows: rows * growth, [])


def _rewrite(
    node: Node, names: tuple[str, ...], moved: Callable[[Floats, Floats], Floats], span: list[float]
) -> bool:
    """`moved` maps frames and (frames, curves) values. The keys reach the frames in `span`.
    Returns whether the bake's curves were there."""
    obj = node.obj
    edits, stash = Edits(obj), ownership.pose_stash(node.owner)
    baked = read_pose(edits, node, active_curves(obj))
    baked = [each for name in names for each in baked if each.channel.name == name]
    if len(baked) < sum(len(getattr(node.owner, name)) for name in names):
        return False
    own = [key for key in edits.keys if key.channel.name in names]
    times = np.concatenate([span, *(each.keys.frames[each.keys.signed] for each in baked)])
    # An origin that went straight between two reduced keys may now swing round.
    frames = np.union1d(times, np.arange(math.ceil(times.min()), math.floor(times.max())))
    columns = np.array([_baked_values(own, each, frames) for each in baked])
    rows, unmoved = columns.transpose(1, 2, 0)
    rows, unmoved = moved(frames, rows), moved(frames[:1], unmoved[:1])[0]
    rests = (np.diff(rows, axis=0) == 0).all(axis=1)
    kept = ~(np.append(False, rests) & np.append(rests, False))
    is_held = any(move.name in names for move in edits.held)
    for (channel, curve, _), values, first in zip(baked, rows[kept].T, unmoved, strict=True):
        with undo.changing_keys(obj, curve):
            curve.keyframe_points.clear()
            fill_curve(curve, frames[kept], values)
            checksum = sign_keys(curve, np.append(first, values[1:]) if is_held else None)
            if is_held:
                mark_moved(curve.keyframe_points[0])
            insert_keys([key for key in own if key.channel == channel])
        # A wrong checksum goes on saying that the curve was reworked.
        stash.channels[channel.name].checksums[channel.place] = checksum ^ 2 * edits.is_reworked
    return True


def _baked_values(own: list[ArtistKey], baked: BakedCurve, frames: Floats) -> list[Floats]:
    """Its values without the artist's keys, and the same without their move of the start too."""
    keys, theirs = baked.keys, [key.frame for key in own if key.channel == baked.channel]
    values = np.where(np.isin(keys.frames, theirs), keys.baked, keys.values)
    times = keys.frames[keys.signed]
    return [np.interp(frames, times, each[keys.signed]) for each in (values, keys.baked)]


def _move_shape(obj: Any, origin: Floats) -> None:
    """`origin` takes the object's new coordinates to its old ones."""
    collider, body = tumble_of(obj).collider, tumble_of(obj).body
    into_new, world = matrices.inverse(origin), np.array(obj.matrix_world)
    old_world = world @ into_new
    # From the body's old axes to its new ones.
    turn = matrices.rotation_of(world).T @ matrices.rotation_of(old_world)
    if body.use_center_of_mass:
        body.center_of_mass = matrices.transform(into_new, np.array(body.center_of_mass))
    if body.use_inertia:
        body.inertia = turn**2 @ np.array(body.inertia)

    own = np.array(collider.rotation.to_matrix())
    mirrors = [
        np.diag([-1 if matrices.is_mirrored(each) else 1, 1, 1]) for each in (old_world, world)
    ]
    own, offset = mirrors[0] @ own @ mirrors[0], into_new[:3, :3] @ np.array(collider.offset)
    points, size = _points(obj), np.array(collider.size)
    old_points = matrices.transform(origin, points) if points is not None else CORNERS
    points = CORNERS if points is None else points
    is_aligned = bool(np.abs(turn).max(axis=0).min() > 1 - matrices.TOLERANCE)
    if collider.use_size and not is_aligned and _keeps_its_axes(collider.shape, old_points):
        collider.shape = collider.shape if collider.shape in _FITTED_TO_BOUNDS else "BOX"
        size, own = size * matrices.scales(old_world) / matrices.scales(world), turn @ own
    else:
        sides = np.ptp(old_points, axis=0)
        growth = turn**2 @ np.divide(size, sides, out=np.ones(3), where=sides > 0)
        size = np.abs(into_new[:3, :3]) @ size if is_aligned else np.ptp(points, axis=0) * growth
        own = turn @ own @ turn.T
    if collider.use_size:
        collider.size = size
        offset += matrices.transform(into_new, bounds(old_points)[0]) - bounds(points)[0]
    collider.offset = offset.round(7)
    own = (mirrors[1] @ own @ mirrors[1]).round(7)
    collider.rotation = Matrix(own.tolist()).to_euler("XYZ", collider.rotation)


def _keeps_its_axes(shape: str, points: Floats) -> bool:
    """Whether it is made from the bounds alone, as that of a plain box is too."""
    reach = np.abs(points - bounds(points)[0])
    is_box = len(points) >= len(CORNERS) and np.allclose(reach, reach.max(axis=0), rtol=1e-3)
    return shape in _FITTED_TO_BOUNDS or (is_box and shape != "MESH")


def _points(obj: Any) -> Floats | None:
    mesh = obj.to_mesh() if obj.type in GEOMETRY_TYPES else None
    points = read_array(mesh.vertices, "co", 3, np.float32) if mesh else ()
    obj.to_mesh_clear()
    return np.array(points, float) if len(points) else None
