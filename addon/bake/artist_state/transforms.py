"""Work out where objects and bones would be in another state, without showing that state."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.actions import CurvesByAddress, active_curves
from ...blender.fcurves import key_value
from ...blender.rotation_modes import rotation_matrices, rotation_property, rotation_values
from ...capture.nodes import Node, has_plain_parent, world_of
from ...properties.access import tumble_of

Values = dict[str, Floats]
"""Transform properties by name, each (k,) or (keys, k)."""

POSE = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")
DELTAS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion")
TRANSFORM = (*POSE, "scale", *DELTAS, "delta_scale")


class Parenting(NamedTuple):
    """How an object hangs from its parent."""

    parent: Any
    kind: str
    bone: str
    vertices: tuple[int, ...]
    inverse: Floats

    @classmethod
    def of(cls, obj: Any) -> "Parenting":
        inverse = np.array(obj.matrix_parent_inverse)
        return cls(obj.parent, obj.parent_type, obj.parent_bone, obj.parent_vertices[:], inverse)

    @classmethod
    def own(cls, obj: Any) -> "Parenting":
        """The one that its bake took off, if it did."""
        stash = tumble_of(obj).stash.parenting
        if not stash.is_set:
            return cls.of(obj)
        # A parent that the artist has deleted lives on only because the stash holds it.
        parent = stash.parent if stash.parent and stash.parent.users_collection else None
        if parent is not None and any(node.obj == obj for node in Node(parent).lineage()):
            parent = None
        inverse = np.reshape(stash.inverse, (4, 4))
        return cls(parent, stash.parent_type, stash.parent_bone, stash.parent_vertices[:], inverse)

    @property
    def node(self) -> Node | None:
        if self.parent is None:
            return None
        pose = self.kind == "BONE" and self.parent.pose
        return Node(self.parent, self.bone if pose and self.bone in pose.bones else "")

    def put_on(self, obj: Any) -> None:
        obj.parent = self.parent
        if self.parent is not None:
            try:
                obj.parent_type = self.kind
            except TypeError:  # A mesh that has been made a curve since has no vertices.
                obj.parent_type = "OBJECT"
            obj.parent_bone, obj.parent_vertices = self.bone, self.vertices
        obj.matrix_parent_inverse = Matrix(self.inverse.tolist())


State = Callable[[Node], tuple[Parenting, Floats]]
"""Gives the parenting of a node's object, and the node's own (4, 4) matrix."""


def values_of(owner: Any) -> Values:
    names = TRANSFORM if isinstance(owner, Object) else (*POSE, "scale")
    return {name: np.array(getattr(owner, name)[:]) for name in names}


def set_pose(owner: Any, mode: str, values: dict[str, Any]) -> None:
    if owner.rotation_mode != mode:
        owner.rotation_mode = mode
    for name, value in values.items():
        setattr(owner, name, value)


def stashed_values(owner: Any, stash: Any) -> Values:
    return {
        each.name: np.array(each.value[: len(getattr(owner, each.name))]) for each in stash.channels
    }


def keyed_values(
    owner: Any, values: Values, curves: CurvesByAddress, frame: float, *, plain: bool = False
) -> Values:
    """These values, but for what the curves set, or if `plain`, their keys alone."""
    result = {name: numbers.copy() for name, numbers in values.items()}
    prefix = "" if isinstance(owner, Object) else f"{owner.path_from_id()}."
    for name, numbers in result.items() if curves else ():
        for index in range(len(numbers)):
            if (curve := curves.get((prefix + name, index))) is not None and not curve.mute:
                numbers[index] = key_value(curve, frame) if plain else curve.evaluate(frame)
    return result


def _delta_turn(values: Values, mode: str) -> Floats:
    delta = values.get(f"delta_{rotation_property(mode)}")
    return (
        np.eye(3)
        if delta is None or not any(delta.tolist()[-3:])
        else rotation_matrices(mode, delta)
    )


def basis(values: Values, mode: str) -> Floats:
    """(..., 4, 4), as `matrix_basis` would be."""
    turn = _delta_turn(values, mode) @ rotation_matrices(mode, values[rotation_property(mode)])
    scale = values["scale"] * values.get("delta_scale", 1)
    return matrices.compose(turn * scale, values["location"] + values.get("delta_location", 0))


def pose_values(bases: Floats, like: Values, mode: str) -> Values:
    """The locations and rotations that give (keys, 4, 4), with the scale and deltas of `like`."""
    scale, name = like["scale"] * like.get("delta_scale", 1), rotation_property(mode)
    turns = matrices.rotation_of(bases[:, :3, :3] * np.where(scale < 0, -1, 1))
    return {
        "location": bases[:, :3, 3] - like.get("delta_location", 0),
        name: rotation_values(mode, _delta_turn(like, mode).T @ turns, like[name]),
    }


def present(node: Node) -> tuple[Parenting, Floats]:
    return Parenting.of(node.obj), np.array(node.owner.matrix_basis)


def playing(frame: float) -> State:
    """As the active actions have it on a frame."""

    def state(node: Node) -> tuple[Parenting, Floats]:
        values = keyed_values(node.owner, values_of(node.owner), active_curves(node.obj), frame)
        return Parenting.of(node.obj), basis(values, node.owner.rotation_mode)

    return state


def world(node: Node, state: State) -> Floats:
    """Constraints, paths and the parents of bones count as they are now."""
    (parenting, own), obj = state(node), node.obj
    is_constrained = any(each.enabled for each in obj.constraints) or not has_plain_parent(obj)
    if not node.bone and not (is_constrained and parenting.parent == obj.parent):
        return space(parenting, state) @ own
    shown = world_of(node) @ matrices.inverse(np.array(node.owner.matrix_basis)) @ own
    if (parent := node.parent) is None:
        return shown
    return world(parent, state) @ matrices.inverse(world_of(parent)) @ shown


def space(parenting: Parenting, state: State) -> Floats:
    """What the own matrix of an object with this parenting is relative to."""
    if (parent := parenting.node) is None:
        return np.eye(4)
    return world(parent, state) @ tail_offset(parent) @ parenting.inverse


def tail_offset(parent: Node) -> Floats:
    """(4, 4). A bone's children hang from its tail."""
    return np.array(Matrix.Translation((0, parent.owner.bone.length if parent.bone else 0, 0)))


def parents_first(objects: Iterable[Object]) -> list[Object]:
    return sorted(objects, key=lambda obj: len(list(Node(obj).lineage())))


def is_same(one: Any, other: Any) -> bool:
    """But for the rounding of Blender's numbers."""
    gap = np.linalg.norm(np.subtract(one, other))
    return bool(gap <= 1e-5 * max(1.0, float(np.linalg.norm(one))))
