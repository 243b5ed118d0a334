"""Solve a rig on every frame, and allow more to each limb for as long as it is off."""

from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from .....solver.algebra.arrays import Floats
from ....blender.temporary_changes import set_temporarily
from ....blender.time_slicing import Steps
from ....blender.wording import length_text
from ...artist_state.stash import pose_drivers, switch_drivers
from ...artist_state.transforms import POSE
from .least_squares import refine
from .placement import Placement
from .probing import Control, above_torso, candidates, control_of, lies_on, nearest, probe
from .rig import Rig, Value, Values

_HOPELESS = 3
"""A limb that is off by this many tolerances ends a pass over all frames at once."""


@dataclass
class Solution:
    values: list[Values]
    errors: Floats
    """(frames, seen)"""


class RigSolver:
    """A limb that is off is allowed, in turn:

    1. the controls of its lesser bones, such as fingers and eyes,
    2. locked channels,
    3. the bones of its IK chains,
    4. least squares,
    5. its own bones, with their constraints off.
    """

    def __init__(self, rig: Rig) -> None:
        self._rig, self._candidates = rig, candidates(rig)
        self._limbs = _limbs(rig)
        self.controls: dict[str, Control] = {}
        self.bare: set[str] = set()
        """The bones that are keyed with their constraints off."""
        self.reasons: dict[str, str] = {}
        """Why each limb that has such bones does, by its first part."""
        self._refined: set[str] = set()
        self._levels: Counter[str] = Counter()

    def solve(self, unknown: dict[str, str]) -> Steps[Solution | None]:
        """`unknown` are bones that Blender cannot evaluate yet, each with why. None if even the
        last resort leaves a bone off."""
        rig = self._rig
        tried = [c for name, c in self._candidates.items() if rig.main & rig.downstream(name)]
        yield from probe(rig, tried)
        left = above_torso(rig, tried)
        self.controls = {c.name: c for c in tried if c.carrier and c.name not in left}
        for name, reason in unknown.items():
            self._fall_back(rig.downstream(name).intersection(rig.seen), reason)
        everything = samples = list(range(rig.samples.count))
        while True:
            solution = yield from self._sweep(samples)
            worst = solution.errors.max(axis=0)
            off = [
                name for name, error in zip(rig.seen, worst, strict=True) if error > rig.tolerance
            ]
            if off:
                if not self._allow_more(off, worst):
                    return None
                # What does not help is seen on the worst frames, at a fraction of the cost.
                frames = solution.errors.argmax(axis=0)[worst > rig.tolerance]
                samples = sorted({samples[each] for each in frames})
            elif len(samples) == len(everything):
                return solution
            else:
                samples = everything

    def _sweep(self, samples: list[int]) -> Steps[Solution]:
        rig, found, errors = self._rig, list[Values](), list[Floats]()
        placement = Placement(rig, self.controls, self.bare)
        refined = [self.controls[name] for name in placement.authored if name in self._refined]
        placed: dict[int, Values] = {}
        with ExitStack() as stack:
            for index in samples:
                if placement.is_repeat[index] and index - 1 in placed:
                    placed[index], values, error = placed[index - 1], found[-1], errors[-1]
                elif placement.is_animation[index]:
                    placed[index] = values = placement.artists(index)
                    error = np.zeros(len(rig.seen))
                else:
                    guess = _guess(placed, index) or placement.artists(index)
                    with rig.on_sample(index):
                        self._switch_off(stack)  # On each frame, as keys may turn one on.
                        placed[index], poses = values, _ = placement.place(index, guess)
                        if refined:
                            values, poses = refine(rig, refined, index, values)
                    error = np.nan_to_num(rig.errors(poses, index), nan=np.inf)
                found.append(values)
                errors.append(error)
                if len(samples) == rig.samples.count and error.max() > _HOPELESS * rig.tolerance:
                    break
                yield
        return Solution(found, np.array(errors))

    def _switch_off(self, stack: ExitStack) -> None:
        for bone in (self._rig.bones[name] for name in self.bare):
            for _, _, curve in pose_drivers(bone, POSE):
                set_temporarily(stack, curve, "mute", True)
            for constraint in bone.constraints:
                for curve in switch_drivers(constraint):
                    set_temporarily(stack, curve, "mute", True)
                set_temporarily(stack, constraint, "enabled", False)

    def _limb(self, name: str) -> str:
        """Empty for a bone that no part carries."""
        return self._limbs.get(self._rig.hierarchy.owner(name) or "", "")

    def _allow_more(self, off: list[str], worst: Floats) -> bool:
        """To the limbs that are off by themselves, and not by way of one above."""
        rig, limbs = self._rig, {self._limb(name) for name in off}
        for limb in sorted(limbs):
            if limb and limbs & {self._limbs[each] for each in rig.hierarchy.path(limb)[1:]}:
                continue
            names = [name for name in off if self._limb(name) == limb]
            if self._add_lesser_controls(names):
                continue
            self._levels[limb] += 1
            if self._levels[limb] == 1:
                self._unlock(limb)
            elif self._levels[limb] == 2:
                self._bend_chains(limb, names)
            elif self._levels[limb] == 3:
                self._refined.update(self._controls_of(limb))
            if self._levels[limb] <= 3:
                continue
            name = max(names, key=lambda name: worst[rig.seen.index(name)])
            miss = length_text(worst[rig.seen.index(name)] * rig.metres)
            if not self._fall_back(names, f'no pose of the controls brings "{name}" within {miss}'):
                return False
        return True

    def _add_lesser_controls(self, off: list[str]) -> bool:
        rig, before = self._rig, len(self.controls)
        for name, control in self._candidates.items():
            moved = rig.downstream(name)
            if (
                name not in self.controls
                and moved.isdisjoint(rig.main)
                and not moved.isdisjoint(off)
            ):
                control.carrier = nearest(rig, name, [each for each in rig.seen if each in moved])
                self.controls[name] = control
        return len(self.controls) > before

    def _controls_of(self, limb: str) -> list[str]:
        return [name for name, each in self.controls.items() if self._limb(each.carrier) == limb]

    def _unlock(self, limb: str) -> None:
        """Except what swivels an IK chain, which does that best about its one axis."""
        rig = self._rig
        for name in self._controls_of(limb):
            roots = rig.downstream(name).intersection(each[-1] for each in rig.dependencies.chains)
            if name in rig.seen or not any(lies_on(rig, name, root) for root in roots):
                self._free(name)

    def _bend_chains(self, limb: str, off: list[str]) -> None:
        rig = self._rig
        for chain in rig.dependencies.chains:
            for name in chain if rig.downstream(chain[0]).intersection(off) else ():
                below = sorted(rig.downstream(name).intersection(rig.seen))
                if self._limb(carrier := nearest(rig, name, below)) == limb:
                    control = self.controls.setdefault(name, Control(name, (), (), carrier))
                    control.bends_chain = True
        for name in self._controls_of(limb):
            self._free(name)

    def _free(self, name: str) -> None:
        free = control_of(self._rig.bones[name], locks=False)
        self.controls[name] = replace(self.controls[name], slides=free.slides, turns=free.turns)

    def _fall_back(self, off: Iterable[str], reason: str) -> bool:
        """These bones, and the rest of their limbs. Returns whether any is new."""
        rig, before = self._rig, len(self.bare)
        limbs = {self._limb(name) for name in off}
        names = {*off, *(name for name in rig.main if self._limb(name) in limbs)}
        # An IK constraint would override the keys of its whole chain.
        names.update(*(chain for chain in rig.dependencies.chains if names.intersection(chain)))
        for name, control in list(self.controls.items()):
            if self._limb(control.carrier) in limbs:
                self._refined.discard(name)
                if name not in rig.seen and rig.downstream(name).intersection(rig.seen) <= names:
                    del self.controls[name]
        for name in sorted(names):
            self.controls[name] = replace(
                control_of(rig.bones[name], locks=False), carrier=name, stretches=True
            )
        self.bare |= names
        self.reasons = dict.fromkeys(sorted(limbs), reason) | self.reasons
        return len(self.bare) > before

    def bones_of(self, limb: str) -> list[str]:
        return [name for name in self._rig.bones if name in self.bare and self._limb(name) == limb]


def _limbs(rig: Rig) -> dict[str, str]:
    """For each part, the first of the unbranched run of parts that it is in."""
    joined, found = rig.hierarchy.joined, dict[str, str]()
    children = Counter(joined.values())
    for name in rig.hierarchy.parts:
        found[name] = found[joined[name]] if children[joined.get(name, "")] == 1 else name
    return found


def _guess(placed: dict[int, Values], index: int) -> Values:
    """Each control goes on as it was going."""
    last = placed.get(index - 1, {})
    earlier = placed.get(index - 2, last)
    return {
        name: Value(
            2 * location - earlier[name].location,
            (rotation @ earlier[name].rotation.conjugated() @ rotation).normalized(),
            scale,
        )
        for name, (location, rotation, scale) in last.items()
    }
