"""Objects and bones as one kind of thing: a node, with a parent and a world matrix."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...solver.algebra.arrays import Floats
from ..blender import matrices
from ..blender.actions import animated_paths, drivers_of, played_fcurves, plays_plainly
from ..blender.wording import node_text
from ..properties.access import pose_bones

MOVING_PATHS = ("location", "rotation_", "scale", "delta_", "matrix_", "parent")


class Node(NamedTuple):
    obj: Object
    bone: str = ""

    @property
    def owner(self) -> Any:
        """The object or pose bone, which holds the transform."""
        return self.obj.pose.bones[self.bone] if self.bone and self.obj.pose else self.obj

    @property
    def label(self) -> str:
        return node_text(self.obj.name, self.bone)

    @property
    def parent(self) -> "Node | None":
        if self.bone:
            above = self.owner.parent
            return Node(self.obj, above.name if above else "")
        parent = self.obj.parent
        if parent is None:
            return None
        bone = self.obj.parent_bone if self.obj.parent_type == "BONE" else ""
        return Node(parent, bone if parent.pose and bone in parent.pose.bones else "")

    def lineage(self) -> Iterator["Node"]:
        """This node, then its parent, and so on up."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent


def world_of(node: Node) -> Floats:
    """(4, 4), as it stands now."""
    world = node.obj.matrix_world
    return np.array(world @ node.owner.matrix if node.bone else world)


def has_zero_scale(poses: Floats) -> Any:
    """Whether a matrix, or each of several, is scaled to nothing along one of its axes."""
    if poses.ndim == 2:  # Plain floats are far quicker.
        lengths = [math.hypot(*axis) for axis in poses[:3, :3].T.tolist()]
        return min(lengths) <= 1e-9 * max(lengths)
    sizes = matrices.scales(poses)
    return sizes.min(axis=-1) <= 1e-9 * sizes.max(axis=-1)


def scales_itself(obj: Object) -> bool:
    """Whether it has scale keys or drivers, which a bake leaves playing."""
    return not animated_paths(obj).isdisjoint(("scale", "delta_scale"))


def has_mixed_keys(obj: Object, paths: tuple[str, ...]) -> bool:
    """Whether its action is blended with the NLA, and keys a data path that starts so."""
    animation = obj.animation_data
    if animation is None or plays_plainly(animation):
        return False
    return any(curve.data_path.startswith(paths) for curve in played_fcurves(animation))


def driver_targets(obj: Any) -> Iterator[Any]:
    for curve in drivers_of(obj):
        for variable in curve.driver.variables:
            yield from variable.targets


def has_plain_parent(obj: Object) -> bool:
    """Whether the parent's matrix alone moves this object, unlike a vertex or a path."""
    parent: Any = obj.parent
    if parent is None:
        return True
    if obj.parent_type == "BONE":
        bone = parent.data.bones.get(obj.parent_bone) if parent.type == "ARMATURE" else None
        return bone is not None and not bone.use_relative_parent
    on_path = parent.type == "CURVE" and parent.data.use_path
    return not on_path and not obj.parent_type.startswith("VERTEX")


class MovingNodes:
    """Which nodes can move by any means, before anything is simulated."""

    def __init__(self) -> None:
        self._known: dict[tuple[Object, bool], bool] = {}

    def __contains__(self, node: Node) -> bool:
        key = (node.obj, bool(node.bone))
        if key not in self._known:
            self._known[key] = self._pose_moves(node.obj) if node.bone else self._moves(node)
        return self._known[key]

    def _moves(self, node: Node) -> bool:
        obj, parent = node.obj, node.parent
        return (
            bool(obj.constraints)
            or obj.rigid_body is not None
            or any(path.startswith(MOVING_PATHS) for path in animated_paths(obj))
            or not has_plain_parent(obj)
            or (parent is not None and parent in self)
        )

    def _pose_moves(self, obj: Object) -> bool:
        return (
            Node(obj) in self
            or any(bone.constraints for bone in pose_bones(obj))
            or any(path.startswith("pose.") for path in animated_paths(obj))
        )
