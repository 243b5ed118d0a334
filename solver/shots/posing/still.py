"""Take out of a shot all that would set anything going."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import ZERO, Floats, Vector
from ...joints.six_dof import DofMode, SixDofJoint3
from ...world.entity import Entity
from ...world.joint import Joint
from ...world.world3 import World3
from ..shot import Limb, Pin, Rig, Shot, ShotBody

LEAST_ROLLING_RESISTANCE, ANGULAR_DAMPING, LINEAR_DAMPING = 0.05, 2.0, 1.0
"""So that what is round or swings comes to rest."""
_UNBREAKABLE = 1e15
"""In Pa."""


def world_point(entity: Entity, point: Vector) -> Floats:
    return entity.position + rotations.rotate(entity.rotation, np.array(point, float))


def hold_limbs(world: World3, rig: Rig, dragged: int) -> None:
    """A rider stays on its parent, and pinned limbs stay where they are."""
    for limb in rig.limbs:
        entity, pin = world.entity(limb.body), limb.pin
        if rig.parent is not None and limb.joint is None:
            hold(world, entity, Pin(target=rig.parent))
        if pin and np.ravel(pin.weight)[0] and limb.body != dragged:
            hold(world, entity, pin)


def hold(world: World3, entity: Entity, pin: Pin) -> Joint:
    """Fast, where it now is."""
    anchor = world_point(entity, pin.point)
    if pin.target is not None:
        holder = world.entity(pin.target)
        anchor = rotations.rotate(rotations.inverse(holder.rotation), anchor - holder.position)
    held = [pin.holds_position] * 3 + [pin.holds_rotation] * 3
    modes = [DofMode.LOCKED if each else DofMode.FREE for each in held]
    return world.add_joint(
        SixDofJoint3(pin.target, entity, anchor, pin.point, dof=modes, collide=True)
    )


def free_rigs(shot: Shot, fixed: Container[int]) -> dict[int, Rig]:
    """By their place in the shot. Scenery that rides on a body goes along with it."""
    walkers = [each.rig for each in shot.characters]

    def is_free(rig: Rig) -> bool:
        rides = rig.parent is not None and all(limb.joint is None for limb in rig.limbs)
        return rides or any(limb.body not in fixed for limb in rig.limbs)

    return {at: rig for at, rig in enumerate(shot.rigs) if at not in walkers and is_free(rig)}


def stilled(shot: Shot, fixed: Container[int], rigs: list[Rig]) -> Shot:
    """All is asleep or frozen, and nothing bounces or breaks. Of the rigs only these are kept."""
    limbs = {limb.body for rig in rigs for limb in rig.limbs}
    riders = [
        (rig.parent, limb.body) for rig in rigs for limb in rig.limbs if rig.parent is not None
    ]
    return Shot(
        [
            _asleep(each, is_fixed=index in fixed and index not in limbs)
            for index, each in enumerate(shot.bodies)
        ],
        [
            replace(joint, break_force=np.inf, break_torque=np.inf, break_impulse=np.inf)
            for joint in shot.joints
        ],
        frame_count=1,
        plane=shot.plane,
        settings=replace(shot.settings, sleep_time=Shot().settings.sleep_time),
        tracks=[
            replace(each, values=each.values[:1])
            for each in shot.tracks
            if each.setting == "present"
        ],
        ignored_pairs=[*shot.ignored_pairs, *riders],
        rigs=[Rig([Limb(limb.body, limb.joint) for limb in rig.limbs]) for rig in rigs],
        vehicles=[
            replace(each, route=None, marks=None)
            for each in shot.vehicles
            if each.chassis not in fixed
        ],
        glues=[replace(each, strength=_UNBREAKABLE, holds_weight=False) for each in shot.glues],
    )


def _asleep(entry: ShotBody, *, is_fixed: bool) -> ShotBody:
    collider, body = entry.collider, entry.body
    if collider is not None:
        rolling = max(collider.rolling_resistance, LEAST_ROLLING_RESISTANCE if body else 0.0)
        collider = replace(
            collider,
            restitution=0.0,
            ball_restitution=0.0,
            rolling_resistance=rolling,
            surface_velocity=ZERO,
        )
    body = body and replace(
        body,
        velocity=ZERO,
        angular_velocity=ZERO,
        linear_damping=LINEAR_DAMPING,
        angular_damping=ANGULAR_DAMPING,
        ccd=True,
        start_asleep=True,
        wait_for_trigger=False,
        frozen=is_fixed,
    )
    return replace(entry, collider=collider, body=body, motion=None, deformation=None)
