"""Put islands to sleep once all their bodies have stayed in place for a while.

Staying in place, as in Jolt, forgives a tremble and still notices a slow creep.
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Ints
from ..algebra.graphs import components
from ..algebra.grouping import marked
from ..algebra.vectors import length
from ..shapes.tree import overlapping
from .bodies import Bodies
from .contacts import Contacts
from .settings import Settings3
from .stage import Stage

_RESTING_SPEED = 0.01
"""In m/s, or in a small body's own reaches per second."""
_TREMBLING = 4.0
"""In a pile that is otherwise asleep, a wedged body may tremble this much more."""
_ADRIFT = 1e-3
"""With nothing to hold it a body never slows down, so it must be this much stiller."""


def rest(stage: Stage, index: Ints, island: Ints, held: Flags, duration: float) -> None:
    """`index` lists the awake bodies, `island` gives each one's, and `held` marks the supported."""
    bodies, settings = stage.bodies, stage.settings
    window = settings.sleep_time or Settings3.sleep_time
    reach = bodies.reach[index]
    speed = settings.sleep_threshold
    allowed = _RESTING_SPEED * np.minimum(reach, bodies.metre) if speed is None else speed
    position, rotation = bodies.position.take(index, -1), bodies.rotation.take(index, -1)
    strayed = length(position - bodies.rest_position.take(index, -1))
    strayed += 2 * reach * length(rotation - bodies.rest_rotation.take(index, -1))
    lenience = np.where(bodies.watching[index], _TREMBLING, 1.0)
    restless = strayed >= allowed * window * np.where(held, lenience, _ADRIFT)
    moved = index[restless]
    bodies.rest_position[:, moved] = position[:, restless]
    bodies.rest_rotation[:, moved] = rotation[:, restless]
    time = bodies.rest_time[index] = (bodies.rest_time[index] + duration) * ~restless
    wakeful = time < window
    if not settings.sleep_time or wakeful.all():
        return
    wakeful |= driving_bodies(stage)[index]
    sleepy = ~marked(island[wakeful], len(index))[island]
    if sleepy.any():
        # What kept watch over a pile stays a part of it.
        alone = sleepy & ~bodies.watching[index]
        bodies.island[index[alone]] = index[island[alone]]
        put_to_sleep(bodies, index[sleepy])


def driving_bodies(stage: Stage) -> Flags:
    """Those on a joint whose motor is at work."""
    driving = stage.joint_blocks.joint[stage.joint_blocks.is_driving()]
    driving = driving[stage.joints.enabled[driving]]
    return marked(stage.bodies.host[stage.joints.bodies[:, driving]], stage.bodies.capacity)


def put_to_sleep(bodies: Bodies, index: Ints) -> None:
    bodies.awake[index] = bodies.watching[index] = False
    bodies.velocity[:, index] = bodies.coasting[:, index] = 0.0
    bodies.share_sleep()


def wake_partners(stage: Stage, pairs: Ints, moving: Flags) -> bool:
    """Wake what a moving body reaches. Returns whether that was anything."""
    bodies, others = stage.bodies, pairs[::-1]
    touched = bodies.asleep()[pairs] & moving[others]
    if (watching := bodies.watching).any():
        own = touched & watching[others] & np.equal(*bodies.island[pairs])
        touched = (touched & ~own) | (watching[pairs] & (moving & ~watching)[others])
        stirred = pairs[own & (bodies.rest_time < stage.settings.sleep_time)[others]]
        if len(stirred) and not touched.any():
            _widen_watch(stage, stirred)
            return True
    if touched.any():
        bodies.wake(pairs[touched])
        return True
    return False


def _widen_watch(stage: Stage, index: Ints) -> None:
    """These sleepers of a dozing pile, their neighbours, and the figures that they are part of."""
    bodies, joined = stage.bodies, stage.joints.bodies[:, stage.working_joints()]
    near, asleep = marked(index, bodies.capacity), bodies.asleep()
    near[stage.dormant.bodies[:, near[stage.dormant.bodies].any(0)]] = True
    figure = components(joined[:, asleep[joined].all(0)], bodies.capacity)
    near = marked(figure[near], bodies.capacity)[figure] & asleep
    bodies.awake[near] = bodies.watching[near] = True


def disturb(stage: Stage, index: Ints) -> None:
    """Wake these bodies, and all that lies against them or hangs from them."""
    bodies, parts = stage.bodies, stage.parts
    bodies.rest_time[index] = 0.0
    if not (bodies.asleep() | bodies.watching).any():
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
