"""Built-in constraints and motors as joints."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...blender.actions import animated_paths
from ...properties.access import is_body, is_joint, tumble_of
from ...properties.joint_types import DEGREES
from ..linking import link_beside
from .animation import BuiltinSettings, Setting
from .world import BuiltinWorld

_Z_ONTO_X = Matrix.Rotation(math.pi / 2, 4, "Y")
_TYPES = {"FIXED": "FIXED", "POINT": "BALL", "HINGE": "HINGE", "SLIDER": "SLIDER"}
_UNBREAKABLE = 1e12
"""In N or N m, while breaking is keyed off."""
_AXES = tuple(f"{motion}_{axis}" for motion in ("lin", "ang") for axis in "xyz")
"""The built-in's names for the six degrees."""
_OUT_OF_REACH = 1e5
"""Where a limit goes while it is keyed off."""
_PARALLEL = math.cos(math.radians(2))
_DRIVEN = {"ang": "HINGE", "lin": "SLIDER"}


class _ConvertedJoint(NamedTuple):
    empty: Object
    frame: Matrix
    old: BuiltinSettings


def convert_constraints(constraints: list[Any], world: BuiltinWorld) -> list[Object]:
    """Of the objects that hold them. Returns the joints' Empties."""
    motors = [obj for obj in constraints if obj.rigid_body_constraint.type == "MOTOR"]
    by_pair: dict[frozenset[Object], list[_ConvertedJoint]] = defaultdict(list)
    for obj in constraints:
        if obj.rigid_body_constraint.type != "MOTOR":
            by_pair[sides_of(obj)].append(_convert_constraint(obj, world))
    empties = [joint.empty for group in by_pair.values() for joint in group]
    for obj in motors:
        empties += _convert_motor(obj, by_pair[sides_of(obj)], world)
    return list(filter(is_joint, empties))


def sides_of(obj: Any) -> frozenset[Object]:
    return frozenset((obj.rigid_body_constraint.object1, obj.rigid_body_constraint.object2))


def _convert_constraint(obj: Any, world: BuiltinWorld) -> _ConvertedJoint:
    """Of any kind but a motor."""
    old = BuiltinSettings(world.copier, obj, "rigid_body_constraint")
    kind = old.now.type
    frame = _frame_of(obj) @ _Z_ONTO_X if kind == "SLIDER" else _frame_of(obj)
    empty = _empty_for(world.scene, obj, frame)
    _start_joint(old, empty, _TYPES.get(kind, "SIX_DOF"), world)
    if kind in ("HINGE", "SLIDER"):
        _convert_range(old, "ang_z" if kind == "HINGE" else "lin_x", empty)
    elif kind not in _TYPES:
        _convert_freedoms(old, ("lin_x", "ang_x") if kind == "PISTON" else _AXES, empty)
    if kind == "GENERIC_SPRING":
        _convert_springs(old, empty, world)
    _convert_breaking(old, empty, world)
    return _ConvertedJoint(empty, frame, old)


def _start_joint(old: BuiltinSettings, empty: Object, kind: str, world: BuiltinWorld) -> None:
    """What all kinds have. A constraint that did nothing keeps its settings, but gets no type."""
    joint, sides = tumble_of(empty).joint, (old.now.object1, old.now.object2)
    joint.a, joint.b = (None if side in world.linked_scenery else side for side in sides)
    own = (side for side in sides if side not in world.linked_scenery)
    held = all(side in world.objects and is_body(side) for side in own)
    if held and sides[0] != sides[1] and old.block not in world.idle:
        joint.type = kind
    else:
        world.notes.add(
            empty,
            "did not join two bodies of this simulation, so it is switched off. "
            f"Choose its bodies and set its Type to {kind.replace('_', ' ').title()}",
        )
    joint.use_bearing_friction, joint.bearing_friction = True, 0.0
    old.copy("enabled", Setting(empty, "tumble.joint.enabled"))
    world.copier.write(Setting(empty, "tumble.joint.collide"), ~old["disable_collisions"])
    if old.now.use_override_solver_iterations:
        world.notes.add(empty, "Override Iterations is dropped, as joints hold without it")


def _convert_breaking(old: BuiltinSettings, empty: Object, world: BuiltinWorld) -> None:
    """The threshold is an impulse in one substep, of force or of torque alike."""
    joint, on = tumble_of(empty).joint, old["use_breaking"]
    if not on.any():
        return
    joint.use_break_force, joint.use_break_torque = True, old.now.type != "POINT"
    for name, unit in (("break_force", world.metres), ("break_torque", world.metres**2)):
        target, factor = Setting(empty, f"tumble.joint.{name}"), unit / world.substep
        if on.all():
            old.copy("breaking_threshold", target, factor)
        else:
            loads = np.where(on, old["breaking_threshold"] * factor, _UNBREAKABLE)
            world.copier.write(target, loads)


def _convert_range(old: BuiltinSettings, axis: str, empty: Object) -> None:
    """Of a hinge or a slider."""
    old.copier.write(Setting(empty, "tumble.joint.use_limit"), _is_limited(old, axis))
    names = ("lower", "upper") if axis[0] == "a" else ("lower_travel", "upper_travel")
    _copy_ends(old, axis, [Setting(empty, f"tumble.joint.{name}") for name in names])


def _convert_freedoms(old: BuiltinSettings, axes: tuple[str, ...], empty: Object) -> None:
    """Of a six-degree joint. What is not among `axes` is locked."""
    for index, (axis, degree) in enumerate(zip(_AXES, DEGREES, strict=True)):
        mode = _freedom(old, axis, empty, index) if axis in axes else "LOCKED"
        setattr(tumble_of(empty).joint, degree, mode)


def _freedom(old: BuiltinSettings, axis: str, empty: Object, index: int) -> str:
    limited = _is_limited(old, axis)
    if not limited.any():
        return "FREE"
    motion = DEGREES[index].partition("_")[0]
    ends = [Setting(empty, f"tumble.joint.{motion}_{end}", index % 3) for end in ("lower", "upper")]
    sources = _ends(old, axis)
    if not limited.all():
        for target, (name, sign), side in zip(ends, sources, (-1, 1), strict=True):
            old.copier.write(target, np.where(limited, old[name] * sign, side * _OUT_OF_REACH))
    elif any(old[name].any() for name, _ in sources):
        _copy_ends(old, axis, ends)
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


def _copy_ends(old: BuiltinSettings, axis: str, targets: list[Setting]) -> None:
    for target, (name, sign) in zip(targets, _ends(old, axis), strict=True):
        old.copy(name, target, sign)


def _convert_springs(old: BuiltinSettings, empty: Object, world: BuiltinWorld) -> None:
    joint = tumble_of(empty).joint
    joint.use_stiffness = True
    for motion, prefix, unit in (("linear", "", 1.0), ("angular", "ang_", world.metres**2)):
        axes = [prefix + axis for axis in "xyz"]
        on = [old[f"use_spring_{axis}"] for axis in axes]
        setattr(joint, f"spring_{motion}", [bool(each.any()) for each in on])
        used = [(index, axis) for index, axis in enumerate(axes) if on[index].any()]
        joint.use_spring |= bool(used)
        for name in ("stiffness", "damping") if used else ():
            most = max(old[f"spring_{name}_{axis}"].max() for _, axis in used)
            if name == "damping" and old.now.spring_type == "SPRING1":
                most = 0.0  # Its Damping takes no energy out, short of jamming the spring at 1.
                world.notes.add(old.block, "the Damping of a Blender 2.7 spring is dropped")
            setattr(joint, name if motion == "linear" else f"angular_{name}", most * unit)
            for index, axis in used if most else ():
                target = Setting(empty, f"tumble.joint.{motion}_{name}_scale", index)
                if on[index].all():
                    old.copy(f"spring_{name}_{axis}", target, 1 / most)
                else:
                    old.copier.write(target, old[f"spring_{name}_{axis}"] * on[index] / most)


def _convert_motor(obj: Any, partners: list[_ConvertedJoint], world: BuiltinWorld) -> list[Object]:
    """It drives along and about its X, and holds nothing.

    `partners` join the same two bodies. Returns the joints that the motor needed of its own.
    """
    old = BuiltinSettings(world.copier, obj, "rigid_body_constraint")
    frame, converted = _frame_of(obj), list[Object]()
    motions = [motion for motion in _DRIVEN if old[f"use_motor_{motion}"].any()]
    if old["use_breaking"].any():
        world.notes.add(obj, "Breakable is dropped, as a motor's own push breaks nothing")
    for motion in motions or ["ang"]:
        if obj not in world.idle and _drive_partner(old, motion, partners, world):
            continue
        empty = _empty_for(world.scene, obj, frame, reuse=not converted)
        _start_joint(old, empty, "SIX_DOF", world)
        joint = tumble_of(empty).joint
        for degree in DEGREES:
            setattr(joint, degree, "FREE")
        joint.motor_axis = "ANGULAR_X" if motion == "ang" else "LINEAR_X"
        if motion == "ang":  # The built-in's axle turns with its second body, and Tumble's with A.
            joint.a, joint.b = joint.b, joint.a
        old.copy(f"use_motor_{motion}", Setting(empty, "tumble.joint.use_motor"))
        _copy_drive(old, motion, empty, 1 if motion == "ang" else -1, world)
        converted.append(empty)
    return converted


def _drive_partner(
    old: BuiltinSettings, motion: str, partners: list[_ConvertedJoint], world: BuiltinWorld
) -> bool:
    """Become the motor of a hinge or a slider on the same axis, if there is one."""
    axis = _frame_of(old.block).to_3x3().col[0]
    for empty, frame, theirs in partners:
        joint, along = tumble_of(empty).joint, frame.to_3x3().col[2].dot(axis)
        if joint.type != _DRIVEN[motion] or joint.use_motor_strength or abs(along) < _PARALLEL:
            continue
        # A built-in motor drives its first body forwards against its second.
        sign = math.copysign(1, along) * (-1 if theirs.now.object1 == old.now.object1 else 1)
        on = old[f"use_motor_{motion}"] & old["enabled"]
        world.copier.write(Setting(empty, "tumble.joint.use_motor"), on)
        apart = old["disable_collisions"] | theirs["disable_collisions"]
        world.copier.write(Setting(empty, "tumble.joint.collide"), ~apart)
        _copy_drive(old, motion, empty, sign, world)
        return True
    return False


def _copy_drive(
    old: BuiltinSettings, motion: str, empty: Object, sign: float, world: BuiltinWorld
) -> None:
    joint = tumble_of(empty).joint
    joint.motor_mode, joint.use_motor_strength = "SPEED", True
    speed = "motor_speed" if motion == "ang" else "motor_travel_speed"
    old.copy(f"motor_{motion}_target_velocity", Setting(empty, f"tumble.joint.{speed}"), sign)
    # Max Impulse acts as a force or a torque, whatever the substeps.
    unit = world.metres**2 if motion == "ang" else world.metres
    old.copy(f"motor_{motion}_max_impulse", Setting(empty, "tumble.joint.motor_strength"), unit)


def _frame_of(obj: Object) -> Matrix:
    """A constraint's frame as the built-in reads it, which reverses a mirrored one's axes."""
    location, rotation, _ = obj.matrix_world.decompose()
    return Matrix.LocRotScale(location, rotation.normalized(), None)


def _empty_for(scene: Scene, obj: Any, frame: Matrix, *, reuse: bool = True) -> Object:
    """The constraint's own object where that can serve, and otherwise a new child of it."""
    if reuse and obj.type == "EMPTY" and not is_joint(obj):
        own, wanted = obj.matrix_world.to_3x3().normalized(), frame.to_3x3()
        if all((own.col[axis] - wanted.col[axis]).length < 1e-4 for axis in (0, 2)):
            return obj
        if _can_turn(obj):
            obj.matrix_world = frame @ Matrix.Diagonal((*obj.matrix_world.to_scale(), 1))
            return obj
    empty = bpy.data.objects.new(f"{obj.name} Joint", None)
    empty.empty_display_type, empty.show_in_front = "ARROWS", True
    empty.empty_display_size = max(obj.dimensions) / 3 or obj.empty_display_size
    if obj.matrix_world.determinant():
        empty.parent, empty.matrix_parent_inverse = obj, obj.matrix_world.inverted()
    empty.matrix_basis = frame
    link_beside(scene, empty, obj)
    return empty


def _can_turn(obj: Any) -> bool:
    """Whether turning it would hold, and move nothing else."""
    keyed = any("rotation" in path or "scale" in path for path in animated_paths(obj))
    tied = obj.parent or obj.children or obj.constraints or obj.instance_collection
    field = obj.field and obj.field.type != "NONE"
    return not (keyed or tied or field or obj.matrix_world.is_negative)
