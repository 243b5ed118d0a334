"""What placing its controls leaves open in an IK chain: its swivel, and how far its target is."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils import Matrix, Quaternion, Vector

from .....solver.algebra.arrays import Floats
from ....blender import matrices
from .probing import Control, lies_on
from .rig import Rig


@dataclass
class Chain:
    members: dict[str, str]
    """From its end up, each with the seen bone that lies on it."""
    target: str
    reachers: list[str]
    """The controls that carry the target."""
    poles: list[str]
    twister: str
    """The control at its root that swivels it when there is no pole, by turning about its Y."""
    pole_influence: Floats
    """(frames,)"""

    @property
    def root(self) -> str:
        return list(self.members)[-1]


def find_chains(
    rig: Rig, controls: dict[str, Control], leader: Callable[[str], str]
) -> Iterator[Chain]:
    """Those that a limb lies on. A chain that only guides another is left to do so."""
    found = {}
    for members in rig.dependencies.chains:
        twins = {name: _twin(rig, name) for name in members}
        if len(members) > 1 and all(twins.values()):
            found[members[0]] = twins
    for end, twins in found.items():
        below = rig.downstream(end) - {end}
        if any({*twins.values()} & {*found[other].values()} for other in below & found.keys()):
            continue
        own = [each for each in rig.bones[end].constraints if each.type == "IK"]
        own = [each for each in own if _own_bone(rig, each.target, each.subtarget)]
        own = [each for each in own if rig.influence(each).any()]
        if not own:
            continue
        if not own[0].use_tail:
            twins.pop(end)
        target, root = own[0].subtarget, list(twins)[-1]
        poled = [each for each in own if _own_bone(rig, each.pole_target, each.pole_subtarget)]
        twister = leader(root)
        at_root = twister and lies_on(rig, twister, root) and (twister == root or len(twins) == 2)
        yield Chain(
            twins,
            target,
            [name for name, c in controls.items() if target in c.carried and root not in c.carried],
            [*{leader(each.pole_subtarget) for each in poled} - {"", leader(root)}],
            twister if at_root and (twister == root or not all(controls[twister].turns)) else "",
            sum(map(rig.influence, poled), np.zeros(rig.samples.count)),
        )


def _own_bone(rig: Rig, target: Any, bone: str) -> bool:
    return target == rig.armature and bone in rig.bones


def _twin(rig: Rig, name: str) -> str:
    moved = rig.downstream(name)
    twins = [each for each in rig.seen if each in moved and lies_on(rig, each, name)]
    return max(twins, key=lambda each: (each == name, each in rig.hierarchy.parts), default="")


class ChainAim:
    """Corrections that are found by watching the chain, and kept from frame to frame."""

    def __init__(self, rig: Rig, chain: Chain, goal: Callable[[str, str], Floats]) -> None:
        self._rig, self.chain = rig, chain
        self._rows = [rig.rows[name] for name in chain.members]
        self._markers = np.array([rig.markers(name) for name in chain.members])
        self._length = rig.bones[next(iter(chain.members))].bone.length
        self._goals = np.stack([goal(*pair) for pair in chain.members.items()], axis=1)
        self._roots, self._tips = self._ends(self._goals)
        roots, tips = self._ends(np.stack([rig.animation(name) for name in chain.members], axis=1))
        reaches = np.linalg.norm([self._tips - self._roots, tips - roots], axis=-1)
        self._is_bent = np.abs(reaches[0] - reaches[1]) > rig.tolerance / 50
        self.pole_angle = self.twist = 0.0
        self.shift = np.zeros(3)

    def _ends(self, poses: Floats) -> tuple[Floats, Floats]:
        return poses[..., -1, :3, 3], poses[..., 0, :3, 3] + self._length * poses[..., 0, :3, 1]

    def reset(self) -> None:
        self.pole_angle, self.twist, self.shift = 0.0, 0.0, np.zeros(3)

    def correct(self, poses: Floats, index: int) -> None:
        """From the rig as it stands with the present corrections."""
        rig, chain, shown = self._rig, self.chain, poses[self._rows]
        root, tip = self._ends(shown)
        axis = matrices.unit(self._tips[index] - self._roots[index])
        onto = np.array(
            Vector((tip - root).tolist()).rotation_difference(axis.tolist()).to_matrix()
        )
        have = (np.hstack(list(shown[:, :3] @ self._markers)).T - root) @ onto.T
        want = np.hstack(list(self._goals[index, :, :3] @ self._markers)).T - self._roots[index]
        across = (have * want).sum() - (have @ axis) @ (want @ axis)
        angle = math.atan2(matrices.cross(have, want).sum(axis=0) @ axis, across)
        if chain.poles and chain.pole_influence[index] > 0:
            self.pole_angle += angle
        elif chain.twister:
            self.twist += angle
        # A target that the animation has out of reach would straighten the limb.
        missed = self._tips[index] - poses[rig.rows[chain.target], :3, 3]
        self.shift = (self.shift + missed) * self._is_bent[index]

    def adjust(self, goals: dict[str, Any], index: int) -> None:
        root = Vector(self._roots[index])
        turn = Quaternion(Vector(self._tips[index]) - root, self.pole_angle).to_matrix().to_4x4()
        swivel = Matrix.Translation(root) @ turn @ Matrix.Translation(-root)
        shift = Matrix.Translation(self.shift.tolist())
        for names, move in ((self.chain.poles, swivel), (self.chain.reachers, shift)):
            goals.update({name: move @ goals[name] for name in names if name in goals})
