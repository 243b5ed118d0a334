"""What each wheel is doing."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Floats
from ...algebra.vectors import clamp, cross, dot, length, unit
from ...dynamics.contacts import Contacts
from ...dynamics.stage import Stage
from ...dynamics.tyres import skidding
from .fleet import Fleet
from .running_gear import travel_of

WHEEL = np.dtype(
    [
        ("body", int),
        ("spin", float),  # its whole turn so far, forward, in radians
        ("steer", float),  # to the left
        ("travel", float),  # up, from rest
        ("load", float),  # in N; zero in the air
        ("skid", float),  # from 0 up to the peak of its grip, to 1 in a full slide
        ("ground", int),  # the body that it presses on most; -1 in the air
        ("point", float, 3),  # on its tread, towards that
        ("normal", float, 3),  # out of the ground; zero in the air
    ]
)


def read_wheels(fleet: Fleet, stage: Stage, seconds_ago: float = 0.0) -> Floats:
    """One `WHEEL` for each wheel of the fleet, at a moment within the last tick."""
    wheels, bodies, used = fleet.wheels, stage.bodies, slice(fleet.wheels.count)
    body, radius = wheels.body[used], wheels.radius[used]
    result = np.zeros(wheels.count, WHEEL)
    result["body"], result["steer"] = body, wheels.steer[used]
    result["spin"] = fleet.spins(stage) - fleet.spin_rates(stage) * seconds_ago
    result["travel"] = travel_of(fleet.cars, wheels, stage)

    contacts = Contacts.joined([stage.contacts, stage.dormant])
    wheel_of = np.full(bodies.capacity, -1)
    wheel_of[body] = np.arange(wheels.count)
    force = contacts.pressure.sum(0)
    side, contact = ((wheel_of[contacts.bodies] >= 0) & (force > 0)).nonzero()
    order = np.argsort(force[contact])  # The last write wins.
    side, contact = side[order], contact[order]
    wheel = wheel_of[contacts.bodies[side, contact]]
    result["load"] = np.bincount(wheel, force[contact], wheels.count)
    normal, other = np.zeros((3, wheels.count)), np.full(wheels.count, -1)
    normal[:, wheel] = contacts.normal[:, contact] * (2 * side - 1)
    other[wheel] = contacts.bodies[1 - side, contact]

    axle, centre = bodies.axles(body), bodies.position[:, body]
    arm = -unit(normal - axle * dot(normal, axle)) * radius
    under = bodies.velocity[:3, other] + cross(
        bodies.velocity[3:, other], centre + arm - bodies.position[:, other]
    )
    passing = bodies.velocity[:3, body] - under
    slip = passing + cross(bodies.velocity[3:, body], arm)
    slip -= normal * dot(slip, normal)
    result["skid"] = clamp(skidding(length(slip), length(passing)), 0.0, 1.0) * normal.any(0)
    result["point"] = (centre + arm - bodies.velocity[:3, body] * seconds_ago).T
    result["ground"], result["normal"] = other, normal.T
    return result
