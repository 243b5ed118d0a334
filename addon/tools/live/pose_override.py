"""Show poses without storing them.

Blender draws evaluated copies. A pose is written to the artist's data, evaluated, and at once
written back with `foreach_set`, which Blender does not notice. So the copies keep the pose, and no
save, autosave, undo step or render can ever meet it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ....solver.algebra.arrays import Floats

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
        self._saved: list[tuple[Any, str, Floats]] = []
        self._save_all(bpy.data.objects, {**_POSE, **_DELTAS, "matrix_parent_inverse": 16})

    def mute_constraints(self, owner: Any) -> None:
        """Of an object or bone, as a bake does."""
        if constraints := owner.constraints:
            self._save(constraints, "mute", np.empty(len(constraints), bool))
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
        self._save_all(bones, _POSE)
        for name, basis in bases.items():
            if (bone := bones.get(name)) is not None:
                self.mute_constraints(bone)
                bone.matrix_basis = Matrix(basis.tolist())
        armature.update_tag(refresh={"DATA"})

    def restore(self) -> None:
        for items, name, values in reversed(self._saved):
            items.foreach_set(name, values)

    def _save_all(self, items: Any, sizes: dict[str, int]) -> None:
        count = len(items)
        for name, size in sizes.items():
            self._save(items, name, np.empty(count * size, np.float32))

    def _save(self, items: Any, name: str, values: Floats) -> None:
        items.foreach_get(name, values)
        self._saved.append((items, name, values))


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
