"""Give a shot's limbs their guides, muscles and animation."""

from __future__ import annotations

import numpy as np

from ..algebra import rotations
from ..controllers.ragdolls.powered import (
    PoweredRagdolls,
)
from ..controllers.ragdolls.setup import Anatomy, add_velocity, seat_joint, size_muscle
from ..joints.rows import OFFSETS, SPINS, Coordinate, Role, Row
from ..world.world3 import World3
from .motions import Motions
from .ragdolls import Limbs


def add_ragdolls(world: World3, limbs: Limbs, motions: Motions, ragdolls: PoweredRagdolls) -> None:
    core, clock = world.core, motions.clock
    local_centers = np.pad(world.body_properties().local_center, ((0, 0), (0, 1)))  # The world's.
    anatomy = Anatomy(core.state, limbs.body, limbs.joint, limbs.ragdoll)
    posed = dict[int, int]()
    efforts = np.stack([limbs.follow, limbs.strength, limbs.arrivals(clock.times)], -1)
    trying = set(limbs.ragdoll[efforts[..., :2].any(axis=(0, 2))].tolist())

    def centre_track(index: int) -> int:
        if index not in posed:
            track = motions.pose_track(index)
            origins, turns = np.split(track.poses.T, [3])
            centres = origins + rotations.rotate(turns, local_centers[:, index, None])
            posed[index] = track._replace(poses=np.r_[centres, turns].T).write(ragdolls.pose_tracks)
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
            limb.track, limb.parent_track = centre_track(limb.body), centre_track(parent)
        entity = world.entity(limb.body)
        entity.set_family(limbs.body[limbs.ragdoll.searchsorted(ragdoll)])
        entity.mark_posed()
        if ((follow > 0) & (follow < 1)).any():
            limb.guide = world.add_controlled_joint(-1, limb.body, _drives(*OFFSETS, *SPINS))
        if limb.joint >= 0:
            seat_joint(core.state, limb)
        if limb.joint >= 0 and strength.any():
            limb.muscle = world.add_controlled_joint(parent, limb.body, _drives(*SPINS))
            size_muscle(limb, anatomy, column, bool(limbs.bears_weight[column]))
        if limb.joint in limbs.anchors:
            limb.first_anchor = ragdolls.anchors.extend(limbs.anchors[limb.joint])
            limb.is_carried = limbs.carried[column] and not strength.any()
        if follow[0]:  # It is already moving with its animation.
            add_velocity(core.state, limb, motions.starting_velocity(limb.body) * float(follow[0]))


def _drives(*coordinates: Coordinate) -> list[Row]:
    return [Row(each, Role.DRIVE) for each in coordinates]
