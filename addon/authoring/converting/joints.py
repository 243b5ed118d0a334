"""Built-in constraints as joints."""

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...properties.access import has_collider, is_part, tumble_of
from .carrier import Settings
from .curves import Setting
from .limits import AXES, convert_freedoms, convert_range, convert_springs
from .sites import Z_ONTO_X, empty_for, frame_of
from .world import World

_TYPES = {"FIXED": "FIXED", "POINT": "BALL", "HINGE": "HINGE", "SLIDER": "SLIDER"}
_UNBREAKABLE = 1e12
"""In N or N m, while breaking is keyed off."""


class Made(NamedTuple):
    empty: Object
    frame: Matrix
    old: Settings


def convert_constraint(holder: Any, world: World) -> Made:
    """Of any kind but a motor."""
    old = Settings(world.carrier, holder, "rigid_body_constraint")
    kind = old.now.type
    frame = frame_of(holder) @ Z_ONTO_X if kind == "SLIDER" else frame_of(holder)
    empty = empty_for(world.scene, holder, frame)
    start_joint(old, empty, _TYPES.get(kind, "SIX_DOF"), world)
    if kind in ("HINGE", "SLIDER"):
        convert_range(old, "ang_z" if kind == "HINGE" else "lin_x", empty)
    elif kind not in _TYPES:
        convert_freedoms(old, ("lin_x", "ang_x") if kind == "PISTON" else AXES, empty)
    if kind == "GENERIC_SPRING":
        convert_springs(old, empty, world)
    _convert_breaking(old, empty, world)
    return Made(empty, frame, old)


def start_joint(old: Settings, empty: Object, kind: str, world: World) -> None:
    """What all kinds have. A constraint that did nothing keeps its settings, but gets no type."""
    joint, sides = tumble_of(empty).joint, (old.now.object1, old.now.object2)
    joint.a, joint.b = (None if side in world.fixtures else side for side in sides)
    held = all(side in world.fixtures or _is_whole_body(side, world) for side in sides)
    if held and sides[0] != sides[1] and old.block not in world.idle:
        joint.type = kind
    else:
        world.notes.add(
            empty,
            "did not join two bodies of this simulation, so it is switched off. "
            f"Choose its bodies and set its Type to {kind.replace('_', ' ').title()}",
        )
    joint.use_bearing_friction, joint.bearing_friction = True, 0.0
    old.carry("enabled", Setting(empty, "tumble.joint.enabled"))
    world.carrier.write(Setting(empty, "tumble.joint.collide"), ~old["disable_collisions"])
    if old.now.use_override_solver_iterations:
        world.notes.add(empty, "Override Iterations is dropped, as joints hold without it")


def _is_whole_body(obj: Object | None, world: World) -> bool:
    return obj is not None and obj in world.objects and has_collider(obj) and not is_part(obj)


def _convert_breaking(old: Settings, empty: Object, world: World) -> None:
    """The threshold is an impulse in one substep, of force or of torque alike."""
    joint, on = tumble_of(empty).joint, old["use_breaking"]
    if not on.any():
        return
    joint.use_break_force, joint.use_break_torque = True, old.now.type != "POINT"
    for name, unit in (("break_force", world.metres), ("break_torque", world.metres**2)):
        target, factor = Setting(empty, f"tumble.joint.{name}"), unit / world.substep
        if on.all():
            old.carry("breaking_threshold", target, factor)
        else:
            loads = np.where(on, old["breaking_threshold"] * factor, _UNBREAKABLE)
            world.carrier.write(target, loads)
