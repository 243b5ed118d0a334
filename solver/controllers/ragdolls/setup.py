"""Set a ragdoll's limbs up: what hangs from what, how heavy that is, and the muscle to lift it."""

from __future__ import annotations

import math

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.conversion import array_of
from ...algebra.grouping import split_by
from ...algebra.tolerances import EARTH
from ...algebra.vec import Pose, Spatial, Vec, Z, combine, length, reject, rotate
from ...algebra.vectors import total
from ...dynamics.state import Joint, JointRow, State, next_joint, other_side
from ...joints.rows import Coordinate, Role
from .humanoid import bend_of
from .powered import MUSCLE_RATE, move_hinge_axis
from .state import PinTrack, PoweredLimb


class LimbTree:
    """Arrays run over limbs. A joint of -1 is none, and its side A is then the world.

    Distances are along the limbs, so they do not depend on the pose. `below` and `beyond` are the
    two sides of each limb's joint as (2, n): the sums of mass times distance, and of inertia.
    """

    def __init__(self, state: State, body: Ints, joint: Ints, ragdoll: Ints) -> None:
        self.body, self.joint, self.ragdoll = body, joint, ragdoll
        joints = [state.joints[index] for index in joint]
        self.parent = np.array([each.a for each in joints], int)
        self.mass = state.bodies.column("mass")[body]
        self.moment = state.bodies.column("moments").max(0)[body]
        self.below, self.beyond = np.zeros((2, 2, len(body)))
        self.spread = np.zeros(len(body))
        """The square of the whole ragdoll's radius of gyration about each limb."""

        def lever(side: int, anchor: Vec) -> float:
            return length(reject(combine(state.bodies[side].axes, anchor), state.depth))

        levers = np.array(
            [
                [lever(each.a, each.settings.anchor_a), lever(each.b, each.settings.anchor_b)]
                for each in joints
            ]
        ).T
        for limbs in split_by(ragdoll):
            self._weigh(limbs, levers[:, limbs])

    def __len__(self) -> int:
        return len(self.body)

    def _weigh(self, limbs: Ints, levers: Floats) -> None:
        places = {body: place for place, body in enumerate(self.body[limbs])}
        parents = [places.get(parent) for parent in self.parent[limbs]]
        hangs_from = np.eye(len(limbs), dtype=bool)
        for place in range(len(limbs)):
            above = parents[place]
            while above is not None and not hangs_from[place, above]:
                hangs_from[place, above], above = True, parents[above]
        # The way between two limbs crosses each joint that just one of them hangs from.
        crossed = hangs_from * ((levers[0] + levers[1]) * [above is not None for above in parents])
        apart = total(crossed[:, None] * ~hangs_from)
        apart = apart + apart.T
        is_below = hangs_from.T
        distance = np.abs(apart + np.where(is_below, 1, -1) * levers[1][:, None])
        mass, moment = self.mass[limbs], self.moment[limbs]
        sums = np.array([mass * distance, mass * distance**2 + moment])
        self.below[:, limbs] = total(sums * is_below)
        self.beyond[:, limbs] = total(sums * ~is_below)
        self.spread[limbs] = total(mass * apart**2 + moment) / total(mass)


# All at a strength of 1.
_DAMPING_RATIO = 0.8

_SAG = 0.1
"""In radians: the most that a limb held out level may droop."""

_STANDING = 4.0
"""A leg's stiffness, over the stiffness at which the ragdoll above it would just topple."""

_SWAY_DAMPING_RATIO = 0.5


def rows_of(state: State, joint: Joint) -> list[JointRow]:
    return [state.joint_rows[joint.first_row + number] for number in range(joint.row_count)]


def is_hinge(rows: list[JointRow]) -> bool:
    return any((row.coordinate, row.role) == (Coordinate.LEAN_X, Role.LOCK) for row in rows)


def seat_joint(state: State, limb: PoweredLimb) -> None:
    joint = state.joints[limb.joint]
    # A plane's pins lie along its depth.
    limb.is_hinge = is_hinge(rows_of(state, joint)) and not any(array_of(state.depth))
    limb.frame = limb.seated = joint.settings.frame_b
    limb.hinge_axis = rotate(limb.frame, Z)
    move_hinge_axis(joint, limb, bend_of(state, joint), float(joint.settings.tolerant))
    joint.settings.frame_b = limb.seated


def size_muscle(limb: PoweredLimb, tree: LimbTree, column: int, bears_weight: bool) -> None:
    """By what it has to move, so that no mass changes the motion. Gravity does not scale it."""
    leverage, inertia = tree.below[:, column]
    lifting = MUSCLE_RATE * MUSCLE_RATE * inertia + EARTH * leverage / _SAG
    limb.damping = 2 * _DAMPING_RATIO * math.sqrt(lifting * inertia)
    leverage, inertia = tree.beyond[:, column] * bears_weight
    standing = _STANDING * EARTH * leverage
    limb.sway_damping = 2 * _SWAY_DAMPING_RATIO * math.sqrt(standing * inertia)
    limb.stiffness = lifting + standing


def add_velocity(state: State, limb: PoweredLimb, velocity: Spatial) -> None:
    state.bodies[limb.body].velocity += velocity


def mark_assembly(state: State, parent: int) -> int:
    """Give one number to a rider's parent and what is jointed to it, short of other ragdolls."""
    if (assembly := state.bodies[parent].assembly) >= 0:
        return assembly
    family, found = state.bodies[parent].family, [parent]
    state.bodies[parent].assembly = parent
    for index in found:
        edge = state.bodies[index].first_joint
        while edge >= 0:
            other, edge = other_side(state, edge), next_joint(state, edge)
            body = state.bodies[other]
            if body.mass < math.inf and body.assembly < 0 and body.family in (-1, family):
                body.assembly = parent
                found.append(other)
    return parent


def anchor_pin(state: State, pin: PinTrack, point: Vec, goal: Pose) -> None:
    """`point` is in its limb's frame, and `goal` in its target's."""
    joint = state.joints[pin.joint]
    joint.settings.anchor_b = point - state.bodies[pin.body].centre
    pin.goal = Pose(goal.position - state.bodies[joint.a].centre, goal.rotation)
