"""What a bake that is a layer must blend from, where the artist's keys do not say."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ....solver.algebra.arrays import Floats
from ...blender import actions, matrices
from ...blender.actions import Address
from ...blender.rotation_modes import rotation_property, rotation_values
from ...capture.ragdolls.poses import RagdollPoses
from ..keyframes import TransformKeys
from .bones import BoneTransforms, convert_poses


def add_source_values(
    keyed: Iterable[TransformKeys], ragdoll: RagdollPoses, bones: BoneTransforms
) -> None:
    """The scene must be as the artist made it."""
    dependencies = ragdoll.hierarchy.dependencies
    played = {*actions.by_address(actions.all_played_fcurves(ragdoll.armature))}
    for keys in keyed:
        owner, turn = keys.node.owner, rotation_property(keys.mode)
        if keys.is_control or keys.node.bone not in dependencies.sources:
            values = {name: np.array([getattr(owner, name)]) for name in (*keys.values, turn)}
            keys.source = dict(_unplayed(owner, values, played))
            continue
        above = bones.animation(owner.parent.name) if owner.parent else np.eye(4)
        local = convert_poses(owner.bone, bones.animation(owner.name), above, invert=True)
        start = np.array(getattr(owner, turn))
        values = {
            "location": local[:, :3, 3],
            turn: rotation_values(keys.mode, matrices.rotations_over_time(local), start),
            "scale": matrices.scales(local) * np.sign(owner.scale),
        }
        keys.source = {
            (name, index): column
            for name in dict.fromkeys((*keys.values, turn))
            for index, column in enumerate(values[name].T)
        }


def _unplayed(owner: Any, values: dict[str, Floats], played: set[Address]) -> Iterator[Any]:
    for name, row in values.items():
        default = owner.bl_rna.properties[name].default_array
        for index, column in enumerate(row.T):
            if (owner.path_from_id(name), index) not in played and column[0] != default[index]:
                yield (name, index), column
