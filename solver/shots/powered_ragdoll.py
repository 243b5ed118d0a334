"""Give a shot's limbs their guides, muscles and animation."""

from __future__ import annotations

import math

import numpy as np

from ..algebra import rotations
from ..algebra.conversion import array_of
from ..algebra.tolerances import EARTH
from ..algebra.vec import Z, inverse, rotate
from ..controllers.ragdolls.anatomy import Anatomy
from ..controllers.ragdolls.powered import (
    MUSCLE_RATE,
    PoweredLimb,
    PoweredRagdolls,
    move_hinge_axis,
)
from ..dynamics.state import WORLD, State
from ..joints.rows import OFFSETS, SPINS, Coordinate, Role, Row
from ..rigs.hidden_joints import add_hidden_joint
from ..world.world3 import World3
from .motions import Motions
from .ragdolls import Limbs

# All at a strength of 1.
_DAMPING_RATIO = 0.8
_SAG = 0.1
"""In radians: the most that a limb held out level may droop."""
_STANDING = 4.0
"""A leg's stiffness, over the stiffness at which the figure above it would just topple."""
_SWAY_DAMPING_RATIO = 0.5


def add_ragdolls(world: World3, limbs: Limbs, motions: Motions, ragdolls: PoweredRagdolls) -> None:
    state, clock = world._registry.state, motions.clock
    anatomy = Anatomy(state, limbs.body, limbs.joint, limbs.ragdoll)
    posed = dict[int, int]()
    efforts = np.stack([limbs.follow, limbs.strength, limbs.arrivals(clock.times)], -1)
    trying = set(limbs.ragdoll[efforts[..., :2].any(axis=(0, 2))].tolist())

    def centre_path(index: int) -> int:
        if index not in posed:
            path = motions.path_of(index)
            origins, turns = np.split(path.poses.T, [3])
            centres = origins + rotations.rotate(
                turns, array_of(state.bodies[index].centre)[:, None]
            )
            posed[index] = path._replace(poses=np.r_[centres, turns].T).write(ragdolls.pose_tracks)
        return posed[index]

    for column, ragdoll in enumerate(limbs.ragdoll):
        limb, parent = ragdolls.limbs.append(), int(anatomy.parent[column])
        limb.body, limb.joint = limbs.body[column], limbs.joint[column]
        limb.ragdoll_end = limbs.ragdoll.searchsorted(ragdoll, "right")
        limb.mass = anatomy.mass[column]
        limb.moment = anatomy.moment[column]
        limb.spread = anatomy.spread[column]
        follow, strength = limbs.follow[:, column], limbs.strength[:, column]
        limb.first_effort = ragdolls.efforts.extend(efforts[:, column])
        if ragdoll in trying:
            limb.track, limb.parent_track = centre_path(limb.body), centre_path(parent)
        body = state.bodies[limb.body]
        body.family = limbs.body[limbs.ragdoll.searchsorted(ragdoll)]
        body.newly_posed = True
        if ((follow > 0) & (follow < 1)).any():
            limb.guide = add_hidden_joint(world, WORLD, limb.body, _drives(*OFFSETS, *SPINS))
        if limb.joint >= 0:
            _seat(state, limb)
        if limb.joint >= 0 and strength.any():
            limb.muscle = add_hidden_joint(world, parent, limb.body, _drives(*SPINS))
            _size_muscle(limb, anatomy, column, bool(limbs.bears_weight[column]))
        if limb.joint in limbs.anchors:
            limb.first_anchor = ragdolls.anchors.extend(limbs.anchors[limb.joint])
            limb.is_carried = limbs.carried[column] and not strength.any()
        if follow[0]:  # It is already moving with its animation.
            body.velocity += motions.starting_velocity(limb.body) * float(follow[0])


def _drives(*coordinates: Coordinate) -> list[Row]:
    return [Row(each, Role.DRIVE) for each in coordinates]


def _seat(state: State, limb: PoweredLimb) -> None:
    joint = state.joints[limb.joint]
    rows = (state.joint_rows[joint.first_row + number] for number in range(joint.row_count))
    is_hinge = any((row.coordinate, row.role) == (Coordinate.LEAN_X, Role.LOCK) for row in rows)
    limb.is_hinge = is_hinge and not any(
        array_of(state.depth)
    )  # A plane's pins lie along its depth.
    limb.frame = limb.seated = joint.settings.frame_b
    limb.pin = rotate(limb.frame, Z)
    bend = inverse(state.bodies[joint.a].rotation) * state.bodies[joint.b].rotation
    move_hinge_axis(joint, limb, bend, float(joint.settings.tolerant))
    joint.settings.frame_b = limb.seated


def _size_muscle(limb: PoweredLimb, anatomy: Anatomy, column: int, bears_weight: bool) -> None:
    """By what it has to move, so that no mass changes the motion. Gravity does not scale it."""
    leverage, inertia = anatomy.below[:, column]
    lifting = MUSCLE_RATE * MUSCLE_RATE * inertia + EARTH * leverage / _SAG
    limb.damping = 2 * _DAMPING_RATIO * math.sqrt(lifting * inertia)
    leverage, inertia = anatomy.beyond[:, column] * bears_weight
    standing = _STANDING * EARTH * leverage
    limb.sway_damping = 2 * _SWAY_DAMPING_RATIO * math.sqrt(standing * inertia)
    limb.stiffness = lifting + standing
