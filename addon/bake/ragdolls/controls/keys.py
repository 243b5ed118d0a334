"""A ragdoll's keys on the controls of its rig, or why it cannot have them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import Scene

from ....blender import matrices
from ....blender.dependencies import hide_unrelated
from ....blender.matrices import TOLERANCE
from ....blender.rotation_modes import rotation_property, rotation_values
from ....blender.time_slicing import Steps
from ....blender.wording import names_text
from ....capture.nodes import Node
from ....capture.ragdolls.bone_dependencies import OUTSIDE, targets_of
from ....capture.ragdolls.poses import RagdollPoses
from ....capture.shot_builder import ShotBuilder
from ....properties.access import tumble_of
from ...keyframes import KeysByNode, TransformKeys
from ..bones import BoneTransforms
from ..keyed_bones import remixed_bones
from .rig import Rig, Value
from .solve import RigSolver

_UNCHANGED, _UNNEEDED = 0.02, 0.1
"""As shares of the tolerance: what leaves a control the artist's on a frame, and on all of them."""
_MOST_NAMED = 3


class Fallback(NamedTuple):
    """Bones that were keyed with their constraints off, as the controls could not lead them."""

    object: str
    bones: tuple[str, ...]
    reason: str
    has_controls: bool = True
    """Whether the rig has control bones. Only then would the animator expect keys on them."""

    @property
    def text(self) -> str:
        names = names_text(list(self.bones), _MOST_NAMED)
        return f'"{self.object}" is baked to its bones at {names}: {self.reason}'


def key_controls(
    scene: Scene, builder: ShotBuilder, ragdoll: RagdollPoses, bones: BoneTransforms
) -> Steps[tuple[KeysByNode, list[Fallback]]]:
    """The scene must be as the artist made it, and is left on its first frame."""
    armature, sources = ragdoll.armature, ragdoll.hierarchy.dependencies.sources
    overridden = tuple(node.bone for node in bones.keys if sources.get(node.bone))
    if tumble_of(armature).ragdoll.bake_to == "BONES" or not overridden:
        return bones.keys, []
    if all(sources[name] == {OUTSIDE} for name in overridden):
        reason = "they are led by other objects, and only bones are keyed as controls"
        return bones.keys, [Fallback(armature.name, overridden, reason, has_controls=False)]
    rig = Rig(scene, builder.samples, ragdoll, bones)
    with hide_unrelated(scene, [armature]):
        yield from rig.read_animation()
        solver = RigSolver(rig)
        solution = yield from solver.solve(dict(_led_by_bodies(builder, rig)))
        builder.samples.go_to(scene, 0)
    reasons = solver.reasons.items()
    if solution is None:
        keyed, fallbacks = bones.keys, [Fallback(armature.name, overridden, [*reasons][-1][1])]
    else:
        series = {name: [each[name] for each in solution.values] for name in solution.values[0]}
        keyed = dict(_keys(rig, series, solver.bare))
        fallbacks = [Fallback(armature.name, (*solver.bones_of(a),), b) for a, b in reasons]
    return keyed, fallbacks


def _led_by_bodies(builder: ShotBuilder, rig: Rig) -> Iterator[tuple[str, str]]:
    """Blender cannot evaluate a constraint on what the bake is about to move."""
    is_carried = builder.host(Node(rig.armature)) is not None
    owners = (name for name, bone in rig.bones.items() for _ in bone.constraints)
    for name, constraint, influence in zip(owners, rig.constraints, rig.influences.T, strict=True):
        for target, bone in targets_of(constraint) if influence.any() else ():
            node = Node(target, bone if target.pose and bone in target.pose.bones else "")
            if target != rig.armature and (is_carried or builder.host(node) is not None):
                yield name, f'"{name}" follows "{target.name}", which moves differently once baked'


def _keys(
    rig: Rig, series: dict[str, list[Value]], bare: set[str]
) -> Iterator[tuple[Node, TransformKeys]]:
    remixed = remixed_bones(rig.armature)
    series = {name: rig.authored_values(name) for name in sorted(remixed)} | series
    changes = {}
    for name, values in series.items():
        pairs = zip(values, rig.authored_values(name), strict=True)
        changes[name] = np.array([rig.change(name, *pair) for pair in pairs]) / rig.tolerance
    needed = {name for name in series if changes[name].max() > _UNNEEDED} | bare | remixed
    for name in filter(needed.__contains__, series) if needed else series:
        node, row = Node(rig.armature, name), rig.rows[name]
        is_own, mode = changes[name] < _UNCHANGED, node.owner.rotation_mode
        turn = rotation_property(mode)
        own = {each: rig.authored[each][:, row].astype(float) for each in rig.authored}
        locations, rotations, scales = (np.array(each) for each in zip(*series[name], strict=True))
        turns = rotation_values(mode, matrices.from_quaternions(rotations), own[turn][0])
        if mode == "QUATERNION" and is_own.any():  # Between two keys the artist's are short.
            lengths = np.linalg.norm(own[turn][is_own], axis=1)
            turns *= np.interp(np.arange(len(turns)), np.flatnonzero(is_own), lengths)[:, None]
        # After a whole turn, the artist's numbers for the same rotation would be a flip.
        is_near = is_own & (np.abs(turns - own[turn]).max(axis=1) < 0.1)
        channels = {
            "location": np.where(is_own[:, None], own["location"], locations),
            turn: np.where(is_near[:, None], own[turn], turns),
        }
        if (
            name in bare
            or name in remixed
            or not matrices.is_close(scales, own["scale"], TOLERANCE)
        ):
            channels["scale"] = scales
        space = rig.samples.world[Node(rig.armature)]
        yield node, TransformKeys(node, channels, space=space, is_control=name not in bare)
