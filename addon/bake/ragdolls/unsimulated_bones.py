"""What a ragdoll's other bones do: a neck shares its head's bend, and a limp hand opens."""

from collections.abc import Collection, Iterator

import numpy as np

from ....solver import Recording
from ....solver.algebra import rotations
from ....solver.algebra.arrays import Floats
from ....solver.algebra.vectors import length, unit
from ...blender import matrices
from ...capture.nodes import Node
from ...capture.ragdolls.hierarchy import PartHierarchy
from ...capture.ragdolls.poses import RagdollPoses
from ...capture.shot_builder import ShotBuilder
from ...properties.access import pose_bones, tumble_of

_STRAIGHT = 1e-4
"""Radians. A smaller bend is rounding."""
_DEEPEST = 2.0
"""A chain that is nearly straight would otherwise snap from one side to the other."""


class UnsimulatedBones:
    def __init__(
        self, builder: ShotBuilder, ragdoll: RagdollPoses, attached: Collection[str]
    ) -> None:
        """`attached` are the bones that other objects go along with."""
        self._builder, self.ragdoll, self._held = builder, ragdoll, ragdoll.copy()
        hierarchy, self._grips = ragdoll.hierarchy, _grips(builder, ragdoll, attached)
        flesh = {each for name in _flesh(hierarchy) for each in hierarchy.lineage(name)[:-1]}
        flesh -= hierarchy.structural
        ends = hierarchy.parts.keys() - hierarchy.joined.values() - self._grips
        ends = set(filter(hierarchy.is_paired, ends & set(map(hierarchy.owner, flesh))))
        self._held.hold(flesh, relaxed={name for name in flesh if hierarchy.owner(name) in ends})

    def posed(self, recording: Recording) -> RagdollPoses:
        """A copy of the poses."""
        ragdoll, posed = self.ragdoll, self._held.copy()

        def turns(part: str) -> Floats:
            body = self._builder.indices[Node(ragdoll.armature, part)]
            return matrices.from_quaternions(recording.rotations[:, body])

        for part in ragdoll.hierarchy.bending:
            above = ragdoll.hierarchy.joined[part]
            turn = turns(above).swapaxes(1, 2) @ turns(part)
            posed.move(dict(_share_bend(ragdoll, part, turn, is_gripping=above in self._grips)))
        return posed


def _flesh(hierarchy: PartHierarchy) -> Iterator[str]:
    """The deform bones that stop with their part. A twist bone must go on reading its limb."""
    bones = {bone.name: bone for bone in pose_bones(hierarchy.armature)}
    readers, sources = set(hierarchy.parts), hierarchy.dependencies.sources
    while more := {name for name, read in sources.items() if read & readers} - readers:
        readers |= more
    for name, bone in bones.items():
        *below, part = hierarchy.lineage(name)
        stops = part in hierarchy.parts and tumble_of(bones[part]).use_relax
        if stops and bone.bone.use_deform and readers.isdisjoint(below):
            yield name


def _grips(builder: ShotBuilder, ragdoll: RagdollPoses, attached: Collection[str]) -> set[str]:
    """The parts that hold something: a prop, another object, a joint or a pin."""
    armature, hierarchy = ragdoll.armature, ragdoll.hierarchy
    limbs = builder.shot.rigs[builder.rigs[armature]].limbs
    # A prop's limb comes after the parts', and stands for the part that carries it.
    bodies = [each.body for at, each in enumerate(limbs) if each.pin or at >= len(hierarchy.parts)]
    for placement in builder.joint_placements.values():
        bodies += [side for side in placement.sides if side is not None]
    bones = [builder.nodes[body].bone for body in bodies if builder.nodes[body].obj == armature]
    return {part for name in (*bones, *attached) if (part := hierarchy.owner(name))}


def _share_bend(
    ragdoll: RagdollPoses, part: str, turn: Floats, *, is_gripping: bool
) -> Iterator[tuple[str, Floats]]:
    """How each bone that leads to a part moves. `turn` (frames, 3, 3) is the part's own.

    All is in the frame of the part above. Every joint on the way starts with an equal share.
    """
    bones, above = ragdoll.hierarchy.bending[part], ragdoll.hierarchy.joined[part]
    bend = matrices.to_quaternions(turn @ ragdoll.unbent_turns(part).swapaxes(1, 2))
    bend = rotations.to_rotation_vector(bend.T)[:, None]
    if np.abs(bend).max() < _STRAIGHT:
        return
    starts = (ragdoll.in_part(name)[:, :3, 3].T for name in bones)
    heads = np.stack(np.broadcast_arrays(*starts, ragdoll.heads(part).T), axis=1)
    steps, place = np.diff(heads, axis=1), heads[:, 0]
    goal: Floats = (ragdoll.anchors(part) - turn @ ragdoll.pivot(part)).T
    passed = np.cumsum([name != above for name in bones])
    turns = rotations.from_rotation_vector(bend * (passed / (passed[-1] + 1))[:, None])
    for index, name in enumerate(bones):
        own = _reaching(turns[:, index:], steps[:, index:], goal - place)[:, 0]
        if name == above:  # It gives way only as far as nothing holds it in its place.
            give = 0.0 if is_gripping else 1 - ragdoll.follow[above]
            own = rotations.from_rotation_vector(rotations.to_rotation_vector(own) * give)
        shift = place - rotations.rotate(own, heads[:, index])
        yield name, matrices.compose(matrices.from_quaternions(own.T), shift.T)
        place = place + rotations.rotate(own, steps[:, index])


def _reaching(turns: Floats, steps: Floats, goal: Floats) -> Floats:
    """Turns (4, bones, frames) of a chain's steps (3, bones, frames), with its curve made deeper
    or flatter and then aimed, so that it ends at a goal (3, frames). No step changes its length."""
    whole = length(steps).sum(0)
    slack = np.maximum(whole - length(goal), 0.0) + _STRAIGHT**2 * whole
    turned = rotations.rotate(turns, steps)
    chord = turned.sum(1, keepdims=True)
    curve = rotations.to_rotation_vector(rotations.aligning(unit(chord), unit(turned)))
    # A curve shortens a chain by the square of its depth.
    depth = np.sqrt(slack / (np.maximum(whole - length(chord), 0.0) + _STRAIGHT**2 * whole))
    turns = rotations.turned(turns, curve * (np.minimum(depth, _DEEPEST) - 1))
    chord = rotations.rotate(turns, steps).sum(1)
    return rotations.multiply(rotations.aligning(unit(chord), unit(goal))[:, None], turns)
