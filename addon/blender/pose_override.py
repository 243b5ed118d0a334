"""Show poses that are stored nowhere.

Blender draws evaluated copies. A pose is written to the artist's data, evaluated, and at once
written back in ways that Blender does not notice. So the copies keep the pose, and no
save, autosave, undo step or render can ever meet it.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ...solver.algebra.arrays import Floats
from .temporary_changes import set_temporarily

_POSE = {
    "location": 3,
    "rotation_euler": 3,
    "rotation_quaternion": 4,
    "rotation_axis_angle": 4,
    "scale": 3,
}
_DELTAS = {"delta_location": 3, "delta_rotation_euler": 3, "delta_rotation_quaternion": 4}

_overrides: list["PoseOverride"] = []


def is_overriding() -> bool:
    """Whether the updates that Blender now reports are the preview's own, and no edits."""
    return bool(_overrides)


class PoseOverride:
    def __init__(self) -> None:
        self._objects = _read(bpy.data.objects, {**_POSE, **_DELTAS, "matrix_parent_inverse": 16})
        self._bones: list[tuple[Any, dict[str, Floats]]] = []
        self._mutes: list[tuple[Any, list[bool]]] = []

    def mute_constraints(self, owner: Any) -> None:
        """Of an object or bone, as a bake does."""
        if constraints := owner.constraints:
            self._mutes.append((constraints, _mutes_of(constraints)))
            constraints.foreach_set("mute", [True] * len(constraints))
            owner.id_data.update_tag(refresh={"OBJECT"})

    def place(self, obj: Any, world: Floats) -> None:
        """An object that has a parent must have been evaluated since that was placed."""
        wanted = Matrix(world.tolist())
        if obj.parent is not None:  # Unlike its own transform, this can hold any skew.
            basis = obj.matrix_basis
            change = obj.matrix_world.inverted_safe() @ wanted
            obj.matrix_parent_inverse @= basis @ change @ basis.inverted_safe()
        elif obj.animation_data and obj.animation_data.drivers:
            _place_by_deltas(obj, wanted)
        else:
            obj.matrix_basis = wanted

    def pose(self, armature: Object, bases: dict[str, Floats]) -> None:
        bones: Any = armature.pose.bones  # type: ignore[union-attr]
        self._bones.append((bones, _read(bones, _POSE)))
        for name, basis in bases.items():
            if (bone := bones.get(name)) is not None:
                self.mute_constraints(bone)
                bone.matrix_basis = Matrix(basis.tolist())
        armature.update_tag(refresh={"DATA"})

    def restore(self) -> None:
        """From Blender 4.3, a `foreach_set` on bones or constraints tags their object. That counts
        as an edit, and runs its drivers, which take the pose away. One on an array does not."""
        for name, values in self._objects.items():
            bpy.data.objects.foreach_set(name, values.ravel())
        for bones, before in self._bones:
            listed = bones[:]
            for name, now in _read(bones, _POSE).items():
                for row in (now != before[name]).any(axis=1).nonzero()[0].tolist():
                    listed[row].path_resolve(name, False).foreach_set(before[name][row])
        _set_mutes_untagged(self._mutes[::-1])


@contextmanager
def override_poses(depsgraph: Depsgraph) -> Iterator[PoseOverride]:
    override = PoseOverride()
    _overrides.append(override)
    try:
        yield override
        depsgraph.update()
    finally:
        _overrides.remove(override)
        override.restore()


def _read(items: Any, sizes: dict[str, int]) -> dict[str, Floats]:
    found = {name: np.empty((len(items), size), np.float32) for name, size in sizes.items()}
    for name, values in found.items():
        items.foreach_get(name, values.ravel())
    return found


def _mutes_of(constraints: Any) -> list[bool]:
    constraints.foreach_get("mute", mutes := [False] * len(constraints))
    return mutes


def _set_mutes_untagged(wanted: list[tuple[Any, list[bool]]]) -> None:
    """Blender has no supported way to do this. From 4.3, setting `mute` or `enabled` tags the
    object, as does `foreach_set`, and no array holds them. Its next evaluation would then take the
    pose away.

    But given a spare value that it cannot read, `foreach_set` sets the rest, prints the error, and
    fails before it tags. If that ever changes, the mutes are still restored, and only the preview
    suffers.
    """
    with ExitStack() as stack:
        set_temporarily(stack, sys, "excepthook", lambda *_: None)
        for constraints, mutes in wanted:
            with suppress(TypeError, RuntimeError):
                constraints.foreach_set("mute", [*mutes, None])
            if _mutes_of(constraints) != mutes:  # A later Blender may check first.
                constraints.foreach_set("mute", mutes)


def _place_by_deltas(obj: Any, wanted: Matrix) -> None:
    """Its drivers would overrule its own transform, and Blender would notice their being muted."""
    obj.delta_location = wanted.translation - obj.location
    obj.delta_rotation_euler, obj.delta_rotation_quaternion = (0, 0, 0), (1, 0, 0, 0)
    if obj.rotation_mode == "AXIS_ANGLE":  # It has no delta.
        obj.matrix_basis = wanted
        return
    turn = (wanted.to_3x3() @ obj.matrix_basis.to_3x3().inverted_safe()).to_quaternion()
    obj.delta_rotation_quaternion = turn
    if obj.rotation_mode != "QUATERNION":
        obj.delta_rotation_euler = turn.to_euler(obj.rotation_mode)
