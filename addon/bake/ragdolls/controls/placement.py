"""Move each control, in the armature's space, as the simulation has moved its carrier.

What lies between two controls is unknown, so each is set against its parent as Blender last
evaluated that, moved on as the control above it is about to move. A few rounds settle them all.
"""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
from mathutils import Matrix, Quaternion, Vector

from .....solver.algebra.arrays import Floats
from ....blender import matrices
from ....blender.dependencies import reachable
from ..bones import convert_pose
from .ik_chains import ChainAim, find_chains
from .probing import Control
from .rig import Rig, Value, Values

_MOST_ROUNDS = 16
_SETTLED = 0.06
"""A round that changes less, as a share of the tolerance, is the last."""
_STILL = 0.005
"""The same for a bone that counts as being where it was."""
_ADDING = ("CHILD_OF", "ARMATURE")
_COPYING = ("COPY_TRANSFORMS", "ARMATURE")


class Placement:
    """`bare` are bones whose constraints are off."""

    def __init__(self, rig: Rig, controls: dict[str, Control], bare: Collection[str]) -> None:
        self._rig, self._controls = rig, controls
        self._above = {name: _moved_by(rig, name) for name in rig.bones}
        chains = [each for each in rig.dependencies.chains if each[0] not in bare]
        self._members = {name for chain in chains for name in chain}
        found = (each for each in find_chains(rig, controls, self._leader) if each.root not in bare)
        self._aims = [ChainAim(rig, chain, self._carried) for chain in found]
        carriers = {name: control.carrier for name, control in controls.items()}
        self._twisters: dict[str, ChainAim] = {}
        for aim in self._aims:
            chain = aim.chain
            carriers |= dict.fromkeys(chain.poles, chain.members[chain.root])
            carriers |= {name: twin for name, twin in chain.members.items() if name in controls}
            if chain.twister and not controls[chain.twister].bends_chain:
                self._twisters[chain.twister] = aim
        idle = {name for name in self._members & {*controls} if not controls[name].bends_chain}
        placed = [name for name in controls if name not in idle and name not in self._twisters]
        placed.sort(key=lambda name: len(self._lineage(name)))
        self._goals = {name: self._carried(name, carriers[name]) for name in placed}
        self._goals |= {name: rig.wanted(name) for name in placed if controls[name].stretches}
        self._leaders = {name: self._leader(rig.dependencies.parents.get(name)) for name in placed}
        self._mixed = {
            name: any(each.type in _ADDING for each in rig.bones[name].constraints)
            for name in placed
            if name not in bare and name not in self._members and _is_mixed(rig, name)
        }
        """Those whose constraints add to them, and whether they do so as a parent would."""
        self.authored = {name: rig.authored_values(name) for name in (*placed, *self._twisters)}
        wanted = np.stack([rig.wanted(name) for name in rig.seen], axis=1)
        animation = np.stack([rig.animation(name) for name in rig.seen], axis=1)
        self.is_animation = self._is_still(wanted - animation) & (not bare)
        """(frames,): whether the artist's own values give the simulated pose."""
        played = [rig.influences, *(each.reshape(len(each), -1) for each in rig.authored.values())]
        self.is_repeat = self._is_still(np.diff(wanted, axis=0, prepend=np.inf), 0.0)
        self.is_repeat &= self._is_still(np.diff(animation, axis=0, prepend=np.inf), 0.0)
        self.is_repeat[1:] &= ~np.diff(np.hstack(played), axis=0).any(axis=1)
        """(frames,): whether all is as on the sample before."""

    def _is_still(self, changes: Floats, share: float = _STILL) -> Any:
        """For each of (frames, bones, 4, 4) differences between poses."""
        moves = np.abs(changes[..., :3, :]) * (*[self._rig.size / 10] * 3, 1)
        return moves.max(axis=(1, 2, 3)) <= share * self._rig.tolerance

    def _lineage(self, name: str) -> list[str]:
        return list(reachable([name], lambda each: [self._above[each]]))

    def _leader(self, name: str | None) -> str:
        """The control that a bone is, or most closely goes along with."""
        return next(filter(self._controls.__contains__, self._lineage(name)), "") if name else ""

    def _carried(self, name: str, carrier: str) -> Floats:
        """(frames, 4, 4). The carrier's stretch moves it, but does not stretch it."""
        rig = self._rig
        own, before, after = rig.animation(name), rig.animation(carrier), rig.wanted(carrier)
        turns = [matrices.rotations_over_time(each) for each in (after, before)]
        places = (after @ matrices.inverse(before) @ own)[:, :3, 3]
        return matrices.compose(turns[0] @ turns[1].swapaxes(1, 2) @ own[:, :3, :3], places)

    def artists(self, index: int) -> Values:
        for aim in self._aims:
            aim.reset()
        return {name: values[index] for name, values in self.authored.items()}

    def place(self, index: int, values: Values) -> tuple[Values, Floats]:
        """From a guess, with the rig on that sample. Also returns the bones' last poses."""
        rig = self._rig
        carried = {name: Matrix(goals[index].tolist()) for name, goals in self._goals.items()}
        for count in range(_MOST_ROUNDS):
            poses, goals = rig.evaluate(values), dict(carried)
            for aim in self._aims:
                if count:  # The guess has no control in its place yet.
                    aim.correct(poses, index)
                aim.adjust(goals, index)
            before, values = values, self._step(index, values, poses, goals)
            change = max(rig.change(name, values[name], before[name]) for name in values)
            if change < _SETTLED * rig.tolerance and (count or not self._aims):
                return values, poses
        return before, poses

    def _step(self, index: int, values: Values, poses: Floats, goals: dict[str, Any]) -> Values:
        rig, found, moves = self._rig, Values(), dict[str, Any]()
        for name, aim in self._twisters.items():
            own = self.authored[name][index]
            found[name] = own._replace(rotation=own.rotation @ Quaternion((0, 1, 0), aim.twist))
        for name, goal in goals.items():
            bone, row = rig.bones[name].bone, rig.rows[name]
            above = moved = Matrix()
            if parent := rig.dependencies.parents.get(name):
                above = Matrix(poses[rig.rows[parent]].tolist())
                moved = (
                    moves[self._leaders[name]] @ above if self._leaders[name] in moves else above
                )
                if name in self._members and parent in self._members:
                    moved = goals.get(parent, moved)  # IK starts from the chain's own pose.

            convert = partial(convert_pose, bone)
            basis, local = Matrix.LocRotScale(*values[name]), convert(goal, moved, invert=True)
            shown, added = basis, Matrix()
            if name in self._mixed:
                shown = convert(Matrix(poses[row].tolist()), above, invert=True)
                added = shown @ basis.inverted_safe()
                shift, local = local.translation - shown.translation, added.inverted_safe() @ local
                if not self._mixed[name]:  # They turn it about its own head.
                    local.translation = basis.translation + shift
            found[name] = _within_locks(self._controls[name], local, self.authored[name][index])
            after = added @ Matrix.LocRotScale(*found[name])
            if not self._mixed.get(name, True):
                after.translation = shown.translation + found[name].location - basis.translation
            before = convert(shown, above, invert=False)
            moves[name] = convert(after, moved, invert=False) @ before.inverted_safe()
        return found


def _moved_by(rig: Rig, name: str) -> str | None:
    """The bone that one mostly goes along with. A wrong answer only costs a round."""
    for constraint in reversed(rig.bones[name].constraints):
        if constraint.type in _COPYING and constraint.enabled and constraint.influence > 0.5:
            targets = getattr(constraint, "targets", [constraint])
            chosen = max(targets, key=lambda each: getattr(each, "weight", 1), default=None)
            if chosen and chosen.subtarget in rig.dependencies.placers.get(name, ()):
                return chosen.subtarget
    return rig.dependencies.parents.get(name)


def _is_mixed(rig: Rig, name: str) -> bool:
    """Whether its constraints add to its own transform. Against one that overrules or limits that,
    a control would be wound up without end."""
    for constraint in rig.bones[name].constraints:
        most = rig.influence(constraint).max()
        adds = constraint.type in _ADDING or getattr(constraint, "mix_mode", "REPLACE") != "REPLACE"
        if most > 0 and (adds or most < 1 or getattr(constraint, "use_offset", False)):
            return True
    return False


def _within_locks(control: Control, local: Any, authored: Value) -> Value:
    """The nearest to a local matrix that the control may come."""
    places = zip(control.slides, local.translation, authored.location, strict=True)
    location = Vector([new if is_free else old for is_free, new, old in places])
    signs = Matrix.Diagonal([-1.0 if each < 0 else 1.0 for each in authored.scale])
    rotation = (local.to_3x3() @ signs).to_quaternion().normalized()
    if not (free := sum(control.turns)):
        rotation = authored.rotation
    elif free < 3:
        change = authored.rotation.conjugated() @ rotation
        swing, angle = change.to_swing_twist("XYZ"[control.turns.index(free == 1)])
        rotation = authored.rotation @ (Quaternion(control.turns, angle) if free == 1 else swing)
    scale = signs @ Vector([*map(abs, local.to_scale())]) if control.stretches else authored.scale
    return Value(location, rotation, scale)
