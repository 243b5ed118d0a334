"""Put islands to sleep once all their bodies have stayed in place for a while.

Staying in place, as in Jolt, forgives a tremble and still notices a slow creep.
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Ints
from ..algebra.grouping import marked
from ..algebra.vectors import length
from ..shapes.tree import overlapping
from .contacts import Contacts
from .settings import Settings3
from .stage import Stage

_RESTING_SPEED = 0.01
"""In m/s, or in a small body's own reaches per second."""
_ADRIFT = 1e-3
"""With nothing to hold it a body never slows down, so it must be this much stiller."""


def rest(stage: Stage, index: Ints, island: Ints, held: Flags, duration: float) -> None:
    """`index` lists the awake bodies, `island` gives each one's, and `held` marks the supported."""
    bodies, settings = stage.bodies, stage.settings
    window = settings.sleep_time or Settings3.sleep_time
    reach = bodies.reach[index]
    speed = settings.sleep_threshold
    allowed = _RESTING_SPEED * np.minimum(reach, 1.0) if speed is None else speed
    position, rotation = bodies.position.take(index, -1), bodies.rotation.take(index, -1)
    strayed = length(position - bodies.rest_position.take(index, -1))
    strayed += 2 * reach * length(rotation - bodies.rest_rotation.take(index, -1))
    restless = strayed >= allowed * window * np.where(held, 1.0, _ADRIFT)
    moved = index[restless]
    bodies.rest_position[:, moved] = position[:, restless]
    bodies.rest_rotation[:, moved] = rotation[:, restless]
    time = bodies.rest_time[index] = (bodies.rest_time[index] + duration) * ~restless
    wakeful = time < window
    if not settings.sleep_time or wakeful.all():
        return
    driving = stage.joint_blocks.joint[stage.joint_blocks.is_driving()]
    driving = driving[stage.joints.enabled[driving]]
    wakeful |= marked(bodies.host[stage.joints.bodies[:, driving]], bodies.capacity)[index]
    sleepy = ~marked(island[wakeful], len(index))[island]
    if sleepy.any():
        sleepers = index[sleepy]
        bodies.awake[sleepers], bodies.island[sleepers] = False, index[island[sleepy]]
        bodies.velocity[:, sleepers] = bodies.coasting[:, sleepers] = 0.0
        bodies.share_sleep()


def disturb(stage: Stage, index: Ints) -> None:
    """Wake these bodies, and all that lies against them or hangs from them."""
    bodies, parts = stage.bodies, stage.parts
    bodies.rest_time[index] = 0.0
    if not bodies.asleep().any():
        return
    stage.place_new_parts()
    chosen = marked(index, bodies.capacity)
    own = (chosen[parts.body] & parts.present & ~parts.trigger).nonzero()[0]
    _, near = overlapping(parts.box[:, own] - 4 * parts.slop[own], parts.box[:, : parts.count])
    joined = stage.joints.bodies[:, chosen[stage.joints.bodies].any(0) & stage.working_joints()]
    bodies.wake(np.concatenate([index, parts.body[near], joined.ravel()]))


def recall_dormant(stage: Stage) -> None:
    """Sort the remembered contacts into those of awake bodies and the rest."""
    awake = stage.bodies.awake
    fallen_asleep = ~awake[stage.contacts.bodies].any(0)
    woken = awake[stage.dormant.bodies].any(0)
    if fallen_asleep.any() or woken.any():
        current = Contacts.joined(
            [stage.contacts.where(~fallen_asleep), stage.dormant.where(woken)]
        )
        stage.dormant = Contacts.joined(
            [stage.dormant.where(~woken), stage.contacts.where(fallen_asleep)]
        )
        stage.contacts = current.select(np.argsort(current.key))
