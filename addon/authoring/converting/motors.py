"""A built-in Motor, which drives along and about its X and holds nothing."""

import math
from typing import Any

from bpy.types import Object

from ...properties.access import tumble_of
from ...properties.joint_limits import DEGREES
from .carrier import Settings
from .curves import Setting
from .joints import Made, start_joint
from .sites import empty_for, frame_of
from .world import World

_PARALLEL = math.cos(math.radians(2))
_DRIVEN = {"ang": "HINGE", "lin": "SLIDER"}


def convert_motor(holder: Any, partners: list[Made], world: World) -> list[Object]:
    """`partners` join the same two bodies. Returns the joints that the motor needed of its own."""
    old = Settings(world.carrier, holder, "rigid_body_constraint")
    frame, made = frame_of(holder), list[Object]()
    motions = [motion for motion in _DRIVEN if old[f"use_motor_{motion}"].any()]
    if old["use_breaking"].any():
        world.notes.add(holder, "Breakable is dropped, as a motor's own push breaks nothing")
    for motion in motions or ["ang"]:
        if holder not in world.idle and _drive_partner(old, motion, partners, world):
            continue
        empty = empty_for(world.scene, holder, frame, reuse=not made)
        start_joint(old, empty, "SIX_DOF", world)
        joint = tumble_of(empty).joint
        for degree in DEGREES:
            setattr(joint, degree, "FREE")
        joint.motor_axis = "ANGULAR_X" if motion == "ang" else "LINEAR_X"
        if motion == "ang":  # The built-in's axle turns with its second body, and Tumble's with A.
            joint.a, joint.b = joint.b, joint.a
        old.carry(f"use_motor_{motion}", Setting(empty, "tumble.joint.use_motor"))
        _carry_drive(old, motion, empty, 1 if motion == "ang" else -1, world)
        made.append(empty)
    return made


def _drive_partner(old: Settings, motion: str, partners: list[Made], world: World) -> bool:
    """Become the motor of a hinge or a slider on the same axis, if there is one."""
    axis = frame_of(old.block).to_3x3().col[0]
    for empty, frame, theirs in partners:
        joint, along = tumble_of(empty).joint, frame.to_3x3().col[2].dot(axis)
        if joint.type != _DRIVEN[motion] or joint.use_motor_strength or abs(along) < _PARALLEL:
            continue
        # A built-in motor drives its first body forwards against its second.
        sign = math.copysign(1, along) * (-1 if theirs.now.object1 == old.now.object1 else 1)
        on = old[f"use_motor_{motion}"] & old["enabled"]
        world.carrier.write(Setting(empty, "tumble.joint.use_motor"), on)
        apart = old["disable_collisions"] | theirs["disable_collisions"]
        world.carrier.write(Setting(empty, "tumble.joint.collide"), ~apart)
        _carry_drive(old, motion, empty, sign, world)
        return True
    return False


def _carry_drive(old: Settings, motion: str, empty: Object, sign: float, world: World) -> None:
    joint = tumble_of(empty).joint
    joint.motor_mode, joint.use_motor_strength = "SPEED", True
    speed = "motor_speed" if motion == "ang" else "motor_travel_speed"
    old.carry(f"motor_{motion}_target_velocity", Setting(empty, f"tumble.joint.{speed}"), sign)
    # Max Impulse acts as a force or a torque, whatever the substeps.
    unit = world.metres**2 if motion == "ang" else world.metres
    old.carry(f"motor_{motion}_max_impulse", Setting(empty, "tumble.joint.motor_strength"), unit)
