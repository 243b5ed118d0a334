"""Which bones are controls, and which bone of the skin each goes along with."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from mathutils import Quaternion, Vector

from .....solver.algebra.arrays import Floats
from ....blender import actions, matrices
from ....blender.time_slicing import Steps
from .rig import Rig, Value

_NUDGE = 0.03
"""In radians, and as a share of the figure's size."""
_SLANT = np.array([0.6, 0.64, 0.48])
"""A direction along no axis."""
_RIGID, _FAINT = 0.9, 0.05
"""The shares of a nudge with which a bone follows it wholly, and responds at all."""
_SAME_PLACE = 0.02
"""As a share of a bone's length, and of its unit direction."""
_INSIDE = 0.2
"""Controls whose distances from the trunk differ by less are equally near, by the figure's size."""


@dataclass
class Control:
    name: str
    slides: tuple[bool, ...]
    turns: tuple[bool, ...]
    """For each of its axes, whether it may be used."""
    carrier: str = ""
    """The seen bone that it goes along with."""
    score: float = -1.0
    """How well that follows it: 1 is wholly, and below 0 nothing responds."""
    carried: set[str] = field(default_factory=set)
    """The bones that slide as it does."""
    bends_chain: bool = False
    """Whether it is posed though it is in an IK chain, as it must be where the IK is faded out."""
    is_held: bool = True
    """Whether its own constraints always overrule its rotation."""
    stretches: bool = False
    """Whether its scale is keyed too. Only the skin's own bones need that."""


def candidates(rig: Rig) -> dict[str, Control]:
    """The bones that an animator would pose. If any has a custom shape, only those that have one
    or keys, and the skin's own."""
    animated = {path.rpartition(".")[0] for path in actions.animated_paths(rig.armature)}
    driven = {
        curve.data_path.rpartition(".")[0]
        for curve in actions.drivers_of(rig.armature)
        if not curve.mute and curve.data_path.rpartition(".")[2].startswith(("loc", "rot"))
    }
    has_shapes = any(bone.custom_shape for bone in rig.bones.values())
    seen, found = set(rig.seen), {}
    for name, bone in rig.bones.items():
        path = bone.path_from_id()
        is_meant = not has_shapes or bone.custom_shape or path in animated or name in seen
        if is_meant and path not in driven:
            is_plain = name in rig.hierarchy.parts and name not in rig.dependencies.sources
            control = control_of(bone, locks=not is_plain)
            control.stretches = is_plain
            if any(control.slides + control.turns):
                found[name] = control
    return found


def control_of(bone: Any, *, locks: bool) -> Control:
    slides, turns = (
        tuple(not (locks and locked) for locked in each)
        for each in (bone.lock_location, bone.lock_rotation)
    )
    return Control(bone.name, (False,) * 3 if bone.bone.use_connect else slides, turns)


def probe(rig: Rig, controls: list[Control]) -> Steps[None]:
    """Fill in how the rig responds to each, in every mode that its switches are ever in."""
    varying = rig.influences[:, np.ptp(rig.influences, axis=0) > 0]
    extremes = {0, *varying.argmin(axis=0).tolist(), *varying.argmax(axis=0).tolist()}
    modes = {(varying[index] > 0.5).tobytes(): index for index in sorted(extremes, reverse=True)}
    in_chains = {name for chain in rig.dependencies.chains for name in chain}
    for index in sorted(modes.values()):
        unsure = {
            c.name: c for c in controls if c.score < _RIGID or c.name in rig.dependencies.sources
        }
        for group in rig.independent_groups(unsure):
            with rig.on_sample(index):
                before = rig.poses()
                slid, turned = (
                    rig.evaluate({name: _nudged(rig, unsure[name], slide) for name in group})
                    for slide in (True, False)
                )
            slides = slid[:, :3, 3] - before[:, :3, 3]
            turns = _turns(before, turned)
            for name, moved in group.items():
                _judge(rig, unsure[name], moved, before, slides, turns)
            yield
    faded = {name for chain in rig.dependencies.chains if _is_faded(rig, chain) for name in chain}
    for control in controls:
        control.bends_chain = control.name in faded and all(control.turns)
        is_mechanism = control.name in rig.dependencies.sources and control.name not in in_chains
        if control.is_held and is_mechanism:
            control.turns = (False,) * 3
            if control.name in rig.hierarchy.joined:  # It would only leave its joint.
                control.carrier = ""


def _is_faded(rig: Rig, chain: list[str]) -> bool:
    """Whether its bones' own poses ever show through."""
    own = [each for each in rig.bones[chain[0]].constraints if each.type.endswith("IK")]
    return bool(np.sum([*map(rig.influence, own)], axis=0).min() < 1)


def _nudged(rig: Rig, control: Control, slide: bool) -> Value:
    location, rotation, scale = rig.bones[control.name].matrix_basis.decompose()
    if slide:
        step = _NUDGE * rig.size * matrices.unit(_SLANT * control.slides)
        return Value(location + Vector(step.tolist()), rotation, scale)
    turn = Quaternion((_NUDGE * matrices.unit(_SLANT * control.turns)).tolist())
    return Value(location, rotation @ turn, scale)


def _turns(before: Floats, after: Floats) -> Floats:
    """(bones, 3): small rotations, as vectors."""
    change = matrices.rotation_of(after) @ matrices.rotation_of(before).swapaxes(1, 2)
    return (change - change.swapaxes(1, 2))[:, (2, 0, 1), (1, 2, 0)] / 2


def _judge(
    rig: Rig, control: Control, moved: set[str], before: Floats, slides: Floats, turns: Floats
) -> None:
    own, scores, responses = rig.rows[control.name], [], []
    for changes, nudge in ((slides, _NUDGE * rig.size), (turns, _NUDGE)):
        # Its own constraints may hold it.
        if (size := float(np.linalg.norm(changes[own]))) > _FAINT * nudge:
            follows = np.maximum(1 - np.linalg.norm(changes - changes[own], axis=1) / size, 0)
            scores.append(follows)
            control.is_held &= changes is slides or size < _RIGID * nudge
            if changes is slides:
                control.carried |= {name for name in moved if follows[rig.rows[name]] > _RIGID}
        responses.append(np.linalg.norm(changes, axis=1) / nudge)
    response = np.max(responses, axis=0)
    responding = [name for name in rig.seen if name in moved and response[rig.rows[name]] > _FAINT]
    if not scores or not responding:
        return
    score = np.mean(scores, axis=0)
    best = max(score[rig.rows[name]] for name in responding)
    if best > control.score:
        alike = [name for name in responding if score[rig.rows[name]] > best - _FAINT]
        # A thigh need not twist with its control, though the shin does.
        twins = [name for name in responding if lies_on(rig, control.name, name)]
        highest = min(_rank(rig, name) for name in twins or alike)
        chosen = [name for name in twins or alike if _rank(rig, name) == highest]
        control.score, control.carrier = best, nearest(rig, control.name, chosen)


def _rank(rig: Rig, name: str) -> tuple[int, bool]:
    """Lowest at the ragdoll's root."""
    part = rig.hierarchy.owner(name)
    return len(rig.hierarchy.path(part)) if part else 0, name not in rig.main


def lies_on(rig: Rig, name: str, other: str) -> bool:
    """Whether two bones start at one place and point one way, at rest."""
    a, b = rig.bones[name].bone, rig.bones[other].bone
    slant = (a.matrix_local.col[1] - b.matrix_local.col[1]).length
    return max((a.head_local - b.head_local).length / b.length, slant) < _SAME_PLACE


def nearest(rig: Rig, name: str, others: list[str]) -> str:
    """At rest: by their heads, and then by the way that they point."""
    if name in others:
        return name
    own = rig.bones[name].bone

    def remoteness(other: str) -> float:
        bone = rig.bones[other].bone
        slant = (bone.matrix_local.col[1] - own.matrix_local.col[1]).length
        return (bone.head_local - own.head_local).length + _FAINT * own.length * slant

    return min(others, key=remoteness)


def above_torso(rig: Rig, controls: list[Control]) -> set[str]:
    """Of the controls that move the whole trunk, the one that is in it takes the figure's travel.
    Those that move that one, as a root on the floor does, are the animator's."""
    led = rig.downstream(*(name for chain in rig.dependencies.chains for name in chain))
    parts = rig.hierarchy.parts
    trunk = {name for name in parts if name not in led} or {next(iter(parts))}
    whole = [each for each in controls if all(each.slides) and trunk <= each.carried]
    if not whole:
        return set()
    middle = np.mean([rig.bones[name].bone.head_local[:] for name in trunk], axis=0)

    def rank(control: Control) -> tuple[float, int]:
        distance = np.linalg.norm(middle - rig.bones[control.name].bone.head_local[:])
        return float(distance) // (_INSIDE * rig.size), -len(control.carried)

    torso = min(whole, key=rank)
    return {each.name for each in whole if each is not torso and torso.name in each.carried}
