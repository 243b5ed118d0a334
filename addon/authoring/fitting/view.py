"""How a 2D scene sees a rig, and whether that is a cut-out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ....solver.algebra.arrays import Floats
from ....solver.algebra.planes import Plane
from ...basics.matrices import unit

FACINGS = ("AUTO", "RIGHT", "LEFT", "FRONT")
_LEVEL = 0.2
"""The sine within which a bone lies in the plane."""


@dataclass(frozen=True)
class View:
    """The scene's plane, in an armature's space."""

    right: Floats
    up: Floats
    normal: Floats
    facing: str

    @classmethod
    def of(cls, armature: Any, plane: Plane, facing: str) -> "View":
        inward = np.linalg.inv(np.array(armature.matrix_world)[:3, :3])
        right, up, normal = unit(inward.T[[plane.right, plane.up, plane.depth]])
        return cls(right, up, normal, facing)

    def pressed(self, points: Floats) -> Floats:
        return points - (points @ self.normal)[..., None] * self.normal

    def holds_bones(self, armature: Any) -> bool:
        spans = np.array([bone.tail_local - bone.head_local for bone in armature.data.bones])
        return bool(np.abs(unit(spans) @ self.normal).max() < _LEVEL)
