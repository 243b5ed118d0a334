"""Built-in constraints and motors as joints."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...blender.actions import animated_paths
from ...properties.access import is_body, is_joint, tumble_of
from ...properties.joint_types import DEGREES, JOINT_TYPES
from ...properties.joints import LINEAR_ALIASES
from ..joints import new_joint_empty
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


def convert_constraints(constraints: list[Any], world: BuiltinWorld) -> list[Object]:
    """Of the objects that hold them. Returns the joints' Empties."""
    every = [BuiltinSettings(world.copier, obj, "rigid_body_constraint") for obj in constraints]
    by_pair: dict[frozenset[Object], list[_Joint]] = defaultdict(list)
    for old in every:
        if old.now.type != "MOTOR":
            by_pair[sides_of(old.block)].append(_convert_constraint(old, world))
    joints = [joint for group in by_pair.values() for joint in group]
    for old in every:
        if old.now.type == "MOTOR":
            joints += _convert_motor(old, by_pair[sides_of(old.block)], world)
    return [joint.empty for joint in joints if is_joint(joint.empty)]


def sides_of(obj: Any) -> frozenset[Object]:
    return frozenset((obj.rigid_body_constraint.object1, obj.rigid_body_constraint.object2))


def _convert_constraint(old: BuiltinSettings, world: BuiltinWorld) -> "_Joint":
    """Of any kind but a motor."""
    kind = old.now.type
    frame = _frame_of(old.block) @ _Z_ONTO_X if kind == "SLIDER" else _frame_of(old.block)
    joint = _Joint(old, world, _TYPES.get(kind, "SIX_DOF"), frame, reuse=True)
    if kind in ("HINGE", "SLIDER"):
        joint.convert_range("ang_z" if kind == "HINGE" else "lin_x")
    elif kind not in _TYPES:
        joint.convert_freedoms(("lin_x", "ang_x") if kind == "PISTON" else _AXES)
    if kind == "GENERIC_SPRING":
        joint.convert_springs()
    joint.convert_breaking()
    return joint


def _convert_motor(
    old: BuiltinSettings, partners: list["_Joint"], world: BuiltinWorld
) -> list["_Joint"]:
    """It drives along and about its X, and holds nothing.

    `partners` join the same two bodies. Returns the joints that the motor needed of its own.
    """
    frame, made = _frame_of(old.block), list[_Joint]()
    if old["use_breaking"].any():
        world.notes.add(old.block, "Breakable is dropped, as a motor's own push breaks nothing")
    for motion in [motion for motion in _DRIVEN if old[f"use_motor_{motion}"].any()] or ["ang"]:
        if old.block not in world.idle and any(each.take_motor(old, motion) for each in partners):
            continue
        made.append(joint := _Joint(old, world, "SIX_DOF", frame, reuse=not made))
        for degree in DEGREES:
            setattr(joint.new, degree, "FREE")
        joint.new.motor_axis = "ANGULAR_X" if motion == "ang" else "LINEAR_X"
        if motion == "ang":  # The built-in's axle turns with its second body, and Tumble's with A.
            joint.new.a, joint.new.b = joint.new.b, joint.new.a
        old.copy(f"use_motor_{motion}", joint.setting("use_motor"))
        joint.copy_drive(old, motion, 1 if motion == "ang" else -1)
    return made


class _Joint:
    """The joint that is made of a constraint."""

    def __init__(
        self, old: BuiltinSettings, world: BuiltinWorld, kind: str, frame: Matrix, reuse: bool
    ) -> None:
        """With what all kinds have. One that did nothing keeps its settings, but gets no type."""
        self.old, self.world, self.frame = old, world, frame
        self.empty = _empty_for(world.scene, old.block, frame, reuse=reuse)
        self.new, sides = tumble_of(self.empty).joint, (old.now.object1, old.now.object2)
        self.new.a, self.new.b = (None if side in world.linked_scenery else side for side in sides)
        own = (side for side in sides if side not in world.linked_scenery)
        held = all(side in world.objects and is_body(side) for side in own)
        if held and sides[0] != sides[1] and old.block not in world.idle:
            self.new.type = kind
        else:
            world.notes.add(
                self.empty,
                "did not join two bodies of this simulation, so it is switched off. "
                f"Choose its bodies and set its Type to {JOINT_TYPES[kind].label}",
            )
        self.new.use_bearing_friction, self.new.bearing_friction = True, 0.0
        old.copy("enabled", self.setting("enabled"))
        world.copier.write(self.setting("collide"), ~old["disable_collisions"])
        if old.now.use_override_solver_iterations:
            world.notes.add(self.empty, "Override Iterations is dropped, as joints hold without it")

    def setting(self, name: str, axis: int | None = None) -> Setting:
        return Setting(self.empty, f"tumble.joint.{name}", axis)

    def _copy_while(self, on: Any, name: str, target: Setting, factor: float, off: float) -> None:
        """For a setting whose switch the joint cannot key. While that is off, it is `off`."""
        if on.all():
            self.old.copy(name, target, factor)
        else:
            self.world.copier.write(target, np.where(on, self.old[name] * factor, off))

    def convert_breaking(self) -> None:
        """The threshold is an impulse in one substep, of force or of torque alike."""
        if not (on := self.old["use_breaking"]).any():
            return
        self.new.use_break_force, self.new.use_break_torque = True, self.old.now.type != "POINT"
        for name, power in (("break_force", 1), ("break_torque", 2)):
            factor = self.world.metres**power / self.world.substep
            self._copy_while(on, "breaking_threshold", self.setting(name), factor, _UNBREAKABLE)

    def convert_range(self, axis: str) -> None:
        """Of a hinge or a slider."""
        self.world.copier.write(self.setting("use_limit"), self._is_limited(axis))
        for end, (name, sign) in self._ends(axis).items():
            self.old.copy(name, self.setting(end if axis[0] == "a" else LINEAR_ALIASES[end]), sign)

    def convert_freedoms(self, axes: tuple[str, ...]) -> None:
        """Of a six-degree joint. What is not among `axes` is locked."""
        for index, axis in enumerate(_AXES):
            mode = self._freedom(axis, index) if axis in axes else "LOCKED"
            setattr(self.new, DEGREES[index], mode)

    def _freedom(self, axis: str, index: int) -> str:
        limited, ends = self._is_limited(axis), self._ends(axis)
        if not limited.any():
            return "FREE"
        if limited.all() and not any(self.old[name].any() for name, _ in ends.values()):
            return "LOCKED"
        for end, off in (("lower", -_OUT_OF_REACH), ("upper", _OUT_OF_REACH)):
            (name, sign), motion = ends[end], "linear" if index < 3 else "angular"
            self._copy_while(limited, name, self.setting(f"{motion}_{end}", index % 3), sign, off)
        return "LIMITED"

    def _is_limited(self, axis: str) -> Any:
        """The built-in ignores a range that is upside down, or of a whole turn."""
        span = self.old[f"limit_{axis}_upper"] - self.old[f"limit_{axis}_lower"]
        widest = math.tau - 1e-4 if axis[0] == "a" else math.inf
        return self.old[f"use_limit_{axis}"] & (span >= 0) & (span < widest)

    def _ends(self, axis: str) -> dict[str, tuple[str, int]]:
        """Where each end comes from, and its sign. But for a piston's, angles run clockwise."""
        lower, upper = f"limit_{axis}_lower", f"limit_{axis}_upper"
        if axis[0] == "a" and self.old.now.type != "PISTON":
            return {"lower": (upper, -1), "upper": (lower, -1)}
        return {"lower": (lower, 1), "upper": (upper, 1)}

    def convert_springs(self) -> None:
        old, new, world = self.old, self.new, self.world
        new.use_stiffness = True
        for motion, prefix, unit in (("linear", "", 1.0), ("angular", "ang_", world.metres**2)):
            axes = [prefix + axis for axis in "xyz"]
            on = [old[f"use_spring_{axis}"] for axis in axes]
            setattr(new, f"spring_{motion}", [bool(each.any()) for each in on])
            used = [(index, axis) for index, axis in enumerate(axes) if on[index].any()]
            new.use_spring |= bool(used)
            for name in ("stiffness", "damping") if used else ():
                most = max(old[f"spring_{name}_{axis}"].max() for _, axis in used)
                if name == "damping" and old.now.spring_type == "SPRING1":
                    most = 0.0  # Its Damping takes no energy out, short of jamming the spring at 1.
                    world.notes.add(old.block, "the Damping of a Blender 2.7 spring is dropped")
                setattr(new, name if motion == "linear" else f"angular_{name}", most * unit)
                for index, axis in used if most else ():
                    target = self.setting(f"{motion}_{name}_scale", index)
                    self._copy_while(on[index], f"spring_{name}_{axis}", target, 1 / most, 0.0)

    def take_motor(self, motor: BuiltinSettings, motion: str) -> bool:
        """Whether it does, as a hinge or a slider on the motor's axis that has none yet."""
        along = self.frame.to_3x3().col[2].dot(_frame_of(motor.block).to_3x3().col[0])
        is_free = self.new.type == _DRIVEN[motion] and not self.new.use_motor_strength
        if not is_free or abs(along) < _PARALLEL:
            return False
        # A built-in motor drives its first body forwards against its second.
        sign = math.copysign(1, along) * (-1 if self.old.now.object1 == motor.now.object1 else 1)
        write, apart = self.world.copier.write, self.old["disable_collisions"]
        write(self.setting("use_motor"), motor[f"use_motor_{motion}"] & motor["enabled"])
        write(self.setting("collide"), ~(apart | motor["disable_collisions"]))
        self.copy_drive(motor, motion, sign)
        return True

    def copy_drive(self, motor: BuiltinSettings, motion: str, sign: float) -> None:
        self.new.motor_mode, self.new.use_motor_strength = "SPEED", True
        speed = "motor_speed" if motion == "ang" else "motor_travel_speed"
        motor.copy(f"motor_{motion}_target_velocity", self.setting(speed), sign)
        # Max Impulse acts as a force or a torque, whatever the substeps.
        unit = self.world.metres ** (2 if motion == "ang" else 1)
        motor.copy(f"motor_{motion}_max_impulse", self.setting("motor_strength"), unit)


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
    empty = new_joint_empty(f"{obj.name} Joint", max(obj.dimensions) / 3 or obj.empty_display_size)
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
