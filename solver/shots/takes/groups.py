"""What must move together for a take to start as cleanly as its shot, and how far it may."""

from __future__ import annotations

import math

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.graphs import components
from ...algebra.grouping import marked, max_by, min_by, sum_by
from ...algebra.vectors import dot, length
from ...world.world3 import World3
from ..shot import Shot

_TOUCHING = 4.0
"""In slops."""
_CLEARANCE = 0.4
"""Of a gap, since both of its sides may move."""
_LEVEL = 1 - 1e-6


class Groups:
    """Bodies that are jointed, glued or touching. Each array is by body, and alike in a group."""

    def __init__(self, shot: Shot, world: World3, up: Floats, share: float) -> None:
        """A group would like to move by `share` of its thinnest body's half width."""
        bodies, count = world.body_properties(), len(shot.bodies)
        self.loose: Flags = bodies.is_dynamic[:count] & ~_led(shot)
        """By body: the simulation moves it from the first frame on."""
        loose = np.append(self.loose, False)  # The last stands for the world and for hidden bodies.
        wanted = share * bodies.thickness[:count]
        widest = wanted[self.loose].max(initial=0.0) / _CLEARANCE
        # One large body must not make neighbours of a whole heap of small ones.
        if self.loose.any():
            widest = min(widest, 4 * np.median(wanted[self.loose]) / _CLEARANCE)
        near = world.near_pairs(widest)
        pairs, gaps = np.minimum(near.bodies, count), near.gap
        touch = gaps <= _TOUCHING * near.slop
        ties = _ties(shot, world)
        links = np.concatenate([ties, pairs[:, touch]], 1)
        labels = components(links[:, loose[links].all(0)], count + 1)
        self.leader: Ints = labels[:count]
        apart = labels[pairs[0]] != labels[pairs[1]]

        def any_of(index: Ints) -> Flags:
            return marked(labels[index.ravel()], count + 1)[self.leader]

        self.anchored = any_of(ties[:, ~loose[ties].all(0)])
        """Tied to something that stays where it is."""
        self.grounded = any_of(pairs[:, touch & apart])
        self.wedged = any_of(
            pairs[:, touch & apart & (np.abs(dot(up[:, None], near.normal)) < _LEVEL)]
        )
        """Against a wall or on a slope, and not merely on level ground."""
        self.waiting = any_of((~bodies.is_awake[:count]).nonzero()[0])
        self.fragile = any_of(_fragile(shot, world))
        self.free: Floats = np.array(
            [min_by(self.leader, row, count) for row in bodies.free[:, :count]]
        )[:, self.leader]
        """(6, bodies): zero on each axis that any member has locked."""
        self.thickness = min_by(self.leader, bodies.thickness[:count], count)[self.leader]
        clear = apart & ~touch
        room = min_by(labels[pairs[:, clear]].ravel(), np.tile(gaps[clear], 2), count + 1)
        self.room = np.minimum(
            share * self.thickness, _CLEARANCE * np.minimum(room[self.leader], widest)
        )
        """How far any of its points may move."""
        centres = bodies.center_of_mass[:, :count]
        sizes = np.bincount(self.leader, minlength=count)
        sums = sum_by(self.leader, centres, count)
        self.middle = sums[:, self.leader] / sizes[self.leader]
        reach = length(centres - self.middle) + bodies.reach[:count]
        self.reach = max_by(self.leader, reach, count)[self.leader]


def _led(shot: Shot) -> Flags:
    """Whatever walks, and whatever its animation places or draws towards itself at the start."""
    led = np.array(
        [
            each.motion is not None and (each.motion.followed is None or each.motion.followed[0])
            for each in shot.bodies
        ],
        bool,
    )
    for limb in (limb for rig in shot.rigs for limb in rig.limbs):
        led[limb.body] = np.ravel(limb.follow)[0] > 0
    for character in shot.characters:
        limbs = [] if character.rig is None else shot.rigs[character.rig].limbs
        led[[character.body, *(limb.body for limb in limbs)]] = True
    return led


def _ties(shot: Shot, world: World3) -> Ints:
    """(2, n), in which the world is one past the last body."""
    count = len(shot.bodies)
    ties = [world.joined_pairs(), world.glued_pairs()]
    joined = np.concatenate(ties, 1).astype(int)
    return np.where((joined < 0) | (joined > count), count, joined)


def _fragile(shot: Shot, world: World3) -> Ints:
    weak = [
        index
        for index, joint in enumerate(shot.joints)
        if math.isfinite(min(joint.break_force, joint.break_torque, joint.break_impulse))
    ]
    found = np.concatenate([world.joined_pairs()[:, weak], world.glued_pairs()], 1).astype(int)
    return found[(found >= 0) & (found < len(shot.bodies))]
