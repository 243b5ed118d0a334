"""Built-in constraints and motors as joints."""

import math
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...blender.actions import animated_paths
from ...properties.access import has_collider, is_compound_child, is_joint, tumble_of
from ...properties.joints import DEGREES
from ..linking import link_beside
from .animation import BuiltinSettings, Setting
from .world import BuiltinWorld

Z_ONTO_X = Matrix.Rotation(math.pi / 2, 4, "Y")


def frame_of(obj: Object) -> Matrix:
    """A constraint's frame as the built-in reads it, which reverses a mirrored one's axes."""
    location, rotation, _ = obj.matrix_world.decompose()
    return Matrix.LocRotScale(location, rotation.normalized(), None)


def empty_for(scene: Scene, holder: Any, frame: Matrix, *, reuse: bool = True) -> Object:
    """The constraint's own object where that can serve, and otherwise a new child of it."""
    if reuse and holder.type == "EMPTY" and not is_joint(holder):
        own, wanted = holder.matrix_world.to_3x3().normalized(), frame.to_3x3()
        if all((own.col[axis] - wanted.col[axis]).length < 1e-4 for axis in (0, 2)):
            return holder
        if _can_turn(holder):
            holder.matrix_world = frame @ Matrix.Diagonal((*holder.matrix_world.to_scale(), 1))
            return holder
    empty = bpy.data.objects.new(f"{holder.name} Joint", None)
    empty.empty_display_type, empty.show_in_front = "ARROWS", True
    empty.empty_display_size = max(holder.dimensions) / 3 or holder.empty_display_size
    if holder.matrix_world.determinant():
        empty.parent, empty.matrix_parent_inverse = holder, holder.matrix_world.inverted()
    empty.matrix_basis = frame
    link_beside(scene, empty, holder)
    return empty


def _can_turn(obj: Any) -> bool:
    """Whether turning it would hold, and move nothing else."""
    keyed = any("rotation" in path or "scale" in path for path in animated_paths(obj))
    tied = obj.parent or obj.children or obj.constraints or obj.instance_collection
    field = obj.field and obj.field.type != "NONE"
    return not (keyed or tied or field or obj.matrix_world.is_negative)


_TYPES = {"FIXED": "FIXED", "POINT": "BALL", "HINGE": "HINGE", "SLIDER": "SLIDER"}
_UNBREAKABLE = 1e12
"""In N or N m, while breaking is keyed off."""


class ConvertedJoint(NamedTuple):
    empty: Object
    frame: Matrix
    old: BuiltinSettings


def convert_constraint(holder: Any, world: BuiltinWorld) -> ConvertedJoint:
    """Of any kind but a motor."""
    old = BuiltinSettings(world.carrier, holder, "rigid_body_constraint")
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
    return ConvertedJoint(empty, frame, old)


def start_joint(old: BuiltinSettings, empty: Object, kind: str, world: BuiltinWorld) -> None:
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


def _is_whole_body(obj: Object | None, world: BuiltinWorld) -> bool:
    return (
        obj is not None
        and obj in world.objects
        and has_collider(obj)
        and not is_compound_child(obj)
    )


def _convert_breaking(old: BuiltinSettings, empty: Object, world: BuiltinWorld) -> None:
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


AXES = tuple(f"{motion}_{axis}" for motion in ("lin", "ang") for axis in "xyz")
"""The built-in's names for the six degrees."""
_OUT_OF_REACH = 1e5
"""Where a limit goes while it is keyed off."""


def convert_range(old: BuiltinSettings, axis: str, empty: Object) -> None:
    """Of a hinge or a slider."""
    old.carrier.write(Setting(empty, "tumble.joint.use_limit"), _is_limited(old, axis))
    names = ("lower", "upper") if axis[0] == "a" else ("lower_travel", "upper_travel")
    _carry_ends(old, axis, [Setting(empty, f"tumble.joint.{name}") for name in names])


def convert_freedoms(old: BuiltinSettings, axes: tuple[str, ...], empty: Object) -> None:
    """Of a six-degree joint. What is not among `axes` is locked."""
    for place, (axis, degree) in enumerate(zip(AXES, DEGREES, strict=True)):
        mode = _freedom(old, axis, empty, place) if axis in axes else "LOCKED"
        setattr(tumble_of(empty).joint, degree, mode)


def _freedom(old: BuiltinSettings, axis: str, empty: Object, place: int) -> str:
    limited = _is_limited(old, axis)
    if not limited.any():
        return "FREE"
    motion = DEGREES[place].partition("_")[0]
    ends = [Setting(empty, f"tumble.joint.{motion}_{end}", place % 3) for end in ("lower", "upper")]
    sources = _ends(old, axis)
    if not limited.all():
        for target, (name, sign), side in zip(ends, sources, (-1, 1), strict=True):
            old.carrier.write(target, np.where(limited, old[name] * sign, side * _OUT_OF_REACH))
    elif any(old[name].any() for name, _ in sources):
        _carry_ends(old, axis, ends)
    else:
        return "LOCKED"
    return "LIMITED"


def _is_limited(old: BuiltinSettings, axis: str) -> Any:
    """The built-in ignores a range that is upside down, or of a whole turn."""
    span = old[f"limit_{axis}_upper"] - old[f"limit_{axis}_lower"]
    widest = math.tau - 1e-4 if axis[0] == "a" else math.inf
    return old[f"use_limit_{axis}"] & (span >= 0) & (span < widest)


def _ends(old: BuiltinSettings, axis: str) -> list[tuple[str, int]]:
    """Where the lower and the upper end come from. But for a piston's, angles run clockwise."""
    lower, upper = f"limit_{axis}_lower", f"limit_{axis}_upper"
    if axis[0] == "a" and old.now.type != "PISTON":
        return [(upper, -1), (lower, -1)]
    return [(lower, 1), (upper, 1)]


def _carry_ends(old: BuiltinSettings, axis: str, targets: list[Setting]) -> None:
    for target, (name, sign) in zip(targets, _ends(old, axis), strict=True):
        old.carry(name, target, sign)


def convert_springs(old: BuiltinSettings, empty: Object, world: BuiltinWorld) -> None:
    joint = tumble_of(empty).joint
    joint.use_stiffness = True
    for motion, prefix, unit in (("linear", "", 1.0), ("angular", "ang_", world.metres**2)):
        axes = [prefix + axis for axis in "xyz"]
        on = [old[f"use_spring_{axis}"] for axis in axes]
        setattr(joint, f"spring_{motion}", [bool(each.any()) for each in on])
        used = [(place, axis) for place, axis in enumerate(axes) if on[place].any()]
        joint.use_spring |= bool(used)
        for name in ("stiffness", "damping") if used else ():
            most = max(old[f"spring_{name}_{axis}"].max() for _, axis in used)
            if name == "damping" and old.now.spring_type == "SPRING1":
                most = 0.0  # Its Damping takes no energy out, short of jamming the spring at 1.
                world.notes.add(old.block, "the Damping of a Blender 2.7 spring is dropped")
            setattr(joint, name if motion == "linear" else f"angular_{name}", most * unit)
            for place, axis in used if most else ():
                target = Setting(empty, f"tumble.joint.{motion}_{name}_scale", place)
                if on[place].all():
                    old.carry(f"spring_{name}_{axis}", target, 1 / most)
                else:
                    old.carrier.write(target, old[f"spring_{name}_{axis}"] * on[place] / most)


_PARALLEL = math.cos(math.radians(2))
_DRIVEN = {"ang": "HINGE", "lin": "SLIDER"}


def convert_motor(holder: Any, partners: list[ConvertedJoint], world: BuiltinWorld) -> list[Object]:
    """`partners` join the same two bodies. Returns the joints that the motor needed of its own."""
    old = BuiltinSettings(world.carrier, holder, "rigid_body_constraint")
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


def _drive_partner(
    old: BuiltinSettings, motion: str, partners: list[ConvertedJoint], world: BuiltinWorld
) -> bool:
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


def _carry_drive(
    old: BuiltinSettings, motion: str, empty: Object, sign: float, world: BuiltinWorld
) -> None:
    joint = tumble_of(empty).joint
    joint.motor_mode, joint.use_motor_strength = "SPEED", True
    speed = "motor_speed" if motion == "ang" else "motor_travel_speed"
    old.carry(f"motor_{motion}_target_velocity", Setting(empty, f"tumble.joint.{speed}"), sign)
    # Max Impulse acts as a force or a torque, whatever the substeps.
    unit = world.metres**2 if motion == "ang" else world.metres
    old.carry(f"motor_{motion}_max_impulse", Setting(empty, "tumble.joint.motor_strength"), unit)
