"""An Empty's joint in the solver's terms: its type, limits, motor and spring.

Every value is a series: (frames, ...), or (1, ...) where nothing is keyed.
"""

import math
from typing import Any, cast

import numpy as np
from bpy.types import Object

from .... import solver
from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.time_slicing import Steps
from ...properties.access import tumble_of
from ...properties.joint_types import DEGREES, motor_degree, type_of
from ...properties.joints import LINEAR_ALIASES
from ..nodes import Node
from ..shot_builder import JointPlacement, ShotBuilder
from .loads import JointLoads, Sides
from .machines import Axles, onto_path, warn_of_moving_pulleys
from .placement import find_sides, markers_of, place_joint, pulley_points, side_frame, world_pin

Series = dict[str, Floats]
_OUT_OF_REACH = 1e6
"""Where a limit goes while it is keyed off, as a track holds only finite numbers."""


def add_joints(builder: ShotBuilder, empties: list[Object]) -> Steps[None]:
    found = {empty: builder.attempt(empty, _sides, Node(empty)) for empty in empties}
    pairs = {empty: sides for empty, sides in found.items() if sides is not None}
    # A spring on a hand has the whole ragdoll to carry.
    within_ragdolls = [cast(Sides, (joint.a, joint.b)) for joint in builder.shot.joints]
    loads = JointLoads(builder, [*pairs.values(), *within_ragdolls])
    axles = None
    for is_geared in (False, True):  # Gears and racks go by the other joints.
        for number, (empty, sides) in enumerate(pairs.items()):
            if (tumble_of(empty).joint.type in ("GEAR", "RACK")) == is_geared:
                builder.attempt(empty, _add_joint, empty, sides, loads, number, axles)
                yield
        axles = Axles(builder)


def _sides(builder: ShotBuilder, node: Node) -> Sides | None:
    """None for a joint that does nothing."""
    settings = tumble_of(node.obj).joint
    builder.problems.require(settings.a, settings.b, *markers_of(node.obj))
    a, b = find_sides(builder, node)
    if a is not None and a == b:
        raise SceneError(
            f"The joint {node.label} has {builder.nodes[a].label} on both sides. "
            "Choose another body for one, or leave it empty for the world",
            node.obj,
        )
    if not any(side is not None and builder.shot.bodies[side].body for side in (a, b)):
        builder.warn(
            node.obj,
            f"The joint {node.label} holds no active body and does nothing. Choose its bodies",
        )
        return None
    builder.check_scale(node)
    if (pin := world_pin(builder, node.obj, (a, b))) and builder.samples.moves(pin):
        index = builder.add_scenery(pin)
        return (index, b) if a is None else (a, index)
    return a, b


def _add_joint(
    builder: ShotBuilder,
    empty: Object,
    sides: Sides,
    loads: JointLoads,
    number: int,
    axles: Axles | None,
) -> None:
    index, placement = len(builder.shot.joints), place_joint(builder, loads, empty, sides)
    places: dict[str, Any] = {}
    travel = 0.0
    if axles is not None:
        placement = axles.couple(placement)
    elif tumble_of(empty).joint.type == "PATH":
        placement, places, travel = onto_path(builder, placement)
    elif tumble_of(empty).joint.type == "PULLEY":
        places["over_a"], places["over_b"] = pulley_points(builder, placement)
        warn_of_moving_pulleys(builder, empty)
    settings = _JointSettings(builder, loads, number, placement)
    kind, fixed, keyable = _describe(settings, placement.frames)
    keyable |= settings.common() | settings.motor(travel)
    start = builder.starting_values("joint", index, keyable) | places
    anchors, start["grabs"] = placement.frames[:, :3, 3], tumble_of(empty).joint.use_grab
    builder.shot.joints.append(kind(*sides, *anchors, name=empty.name, **fixed, **start))
    builder.joint_placements[index] = placement


def _describe(read: "_JointSettings", frames: Floats) -> tuple[Any, dict[str, Any], Series]:
    """The solver's kind of joint, its fixed fields and its keyable ones but for a motor's."""
    axis_a, axis_b = frames[:, :3, 2]
    pivot = {"axis_a": axis_a, "axis_b": axis_b, **bearing_of(read.own)}
    match read.own.type:
        case "BALL" if read.plane:
            return solver.HingeJoint3, pivot, read.swing()
        case "BALL":
            side = {"side_axis": frames[0, :3, 0]} if read.own.use_ellipse else {}
            return solver.BallJoint3, pivot | side, read.limits("_twist") | read.cone()
        case "HINGE":
            return solver.HingeJoint3, pivot, read.limits("_angle")
        case "SLIDER":
            return solver.PrismaticJoint3, {"axis": axis_a}, read.limits() | read.spring()
        case "WHEEL":
            fixed = {"axis": frames[0, :3, 0], "axle": axis_a}
            suspension = read.plain("frequency", "damping_ratio")
            return solver.WheelJoint3, fixed, read.limits() | suspension
        case "DISTANCE":
            return solver.DistanceJoint3, {}, read.rod_or_rope()
        case "SPRING":
            return solver.SpringJoint3, {}, {"rest_length": read.length()} | read.spring()
        case "SIX_DOF":
            # A mode from a newer Tumble reads as an empty string.
            modes = [solver.DofMode[getattr(read.own, name) or "LOCKED"] for name in DEGREES]
            frame = matrices.to_quaternions(frames[0])
            return solver.SixDofJoint3, {"frame": frame, "dof": modes}, read.six_degrees()
        case "GEAR":
            return solver.GearJoint3, {"axis_a": axis_a, "axis_b": axis_b}, read.plain("ratio")
        case "RACK":
            return solver.RackJoint3, {"axle": axis_a, "axis": axis_b}, read.lengths("ratio")
        case "PULLEY":
            return solver.PulleyJoint3, {}, read.plain("ratio")
        case "PATH":
            return solver.PathJoint3, {}, {}
    return solver.FixedJoint3, {}, {}


class _JointSettings:
    def __init__(
        self, builder: ShotBuilder, loads: JointLoads, number: int, placement: JointPlacement
    ) -> None:
        self._samples, self._loads, self._number = builder.samples, loads, number
        self._node, self.own = Node(placement.empty), tumble_of(placement.empty).joint
        self._type = type_of(self.own)
        self._frame = side_frame(builder, placement.sides[0]) @ placement.frames[0]
        far_end = (side_frame(builder, placement.sides[1]) @ placement.frames[1])[:3, 3]
        span, self.plane = far_end - self._frame[:3, 3], builder.plane
        span = span if self.plane is None else self.plane.seen(span)
        self._distance = np.array([np.linalg.norm(span)])

    def _read(self, name: str) -> Floats:
        empty, alias = self._node.obj, f"tumble.joint.{LINEAR_ALIASES.get(name)}"
        keyed = (empty, alias) in self._samples.settings
        return self._samples.series(empty, alias if keyed else f"tumble.joint.{name}")

    def plain(self, *names: str) -> Series:
        return {name: self._read(name) for name in names}

    def lengths(self, *names: str) -> Series:
        return {name: self._read(name) * self._samples.metres for name in names}

    def common(self) -> Series:
        breaks = ["break_force", "break_torque", "break_impulse"]
        used = [name for name in breaks if getattr(self.own, f"use_{name}")]
        return self.plain("enabled", "collide", "friction", *used)

    def limits(self, suffix: str = "") -> Series:
        """As `min` and `max`, with whatever ending the solver's joint gives them."""
        on = self._read("use_limit")
        if not on.any():
            return {}
        on = on | _previous(on)
        unit = self._samples.metres if self._type.limit == "TRAVEL" else 1.0
        lower = np.where(on, self._read("lower") * unit, -_OUT_OF_REACH)
        upper = np.where(on, self._read("upper") * unit, _OUT_OF_REACH)
        check_range(self._node, lower, upper)
        return {f"min{suffix}": lower, f"max{suffix}": upper}

    def cone(self) -> Series:
        on = self._read("use_cone")
        names = ["cone_angle", "side_angle"][: 2 if self.own.use_ellipse else 1]
        angles = {name: np.where(on | _previous(on), self._read(name), math.pi) for name in names}
        return angles if on.any() else {}

    def swing(self) -> Series:
        """Of a ball in a plane, where its cone and its twist limit the same angle."""
        limits = self.limits("_angle")
        if cone := self.cone():
            most = np.where(cone["cone_angle"] < math.pi, cone["cone_angle"], _OUT_OF_REACH)
            ends = {"min_angle": -most, "max_angle": most}
            return {name: np.clip(limits.get(name, end), -most, most) for name, end in ends.items()}
        return limits

    def motor(self, start: float) -> Series:
        """`start` is the travel that the solver reads in the starting pose."""
        if not self._type.motor or not (on := self._read("use_motor")).any():
            return {}
        turns, axis = divmod(degree := motor_degree(self.own), 3)
        if self.own.use_motor_strength:
            strength = self._read("motor_strength")
        else:
            frame = self._frame[:, [(axis + 1) % 3, (axis + 2) % 3, axis, 3]]
            strength = np.array(self._loads.motor_strength(self._number, frame, turning=turns > 0))
        name = "max_motor_torque" if self._type.motor == "ANGLE" else "max_motor_force"
        motor: Series = {name: strength * (on & _previous(on))}
        for aim in ["motor_speed", "motor_target"][: 2 if self.own.motor_mode == "TARGET" else 1]:
            motor[aim] = self._read(aim) * (1.0 if turns else self._samples.metres)
        if start and "motor_target" in motor:
            motor["motor_target"] += start
        if self._type.motor == "SIX_AXES":
            motor["motor_axis"] = np.array([degree])
        return motor

    def length(self) -> Floats:
        return (
            self._read("length") * self._samples.metres if self.own.use_length else self._distance
        )

    def rod_or_rope(self) -> Series:
        length = self.length()
        if self.own.use_rope:
            return {"max": length}
        on = self._read("use_limit")
        play = self.limits()
        # With its limit off, a rod has no play at all.
        ends = {name: np.maximum(length + end * on, 0.0) for name, end in play.items()}
        return ends or {"length": length}

    def _springs(self) -> Series:
        """(frames, 6): along each axis, then about each."""
        if self._type.spring == "OPTIONAL" and not self.own.use_spring:
            return {}
        if self.own.use_stiffness:
            pairs = {
                name: np.broadcast_arrays(self._read(name), self._read(f"angular_{name}"))
                for name in ("stiffness", "damping")
            }
            return {name: np.column_stack(pair).repeat(3, axis=1) for name, pair in pairs.items()}
        load = self._loads.sprung_mass(self._number, self._frame)
        rate = math.tau * self._read("frequency")[:, None]
        return {
            "stiffness": load * rate**2,
            "damping": 2 * load * rate * self._read("damping_ratio")[:, None],
        }

    def spring(self) -> Series:
        return {name: values[:, 0] for name, values in self._springs().items()}

    def six_degrees(self) -> Series:
        limited = [getattr(self.own, name) == "LIMITED" for name in DEGREES]
        result = {}
        for end in ("lower", "upper"):
            lengths = self._read(f"linear_{end}") * self._samples.metres
            result[end] = (
                np.hstack(np.broadcast_arrays(lengths, self._read(f"angular_{end}"))) * limited
            )
        check_range(self._node, result["lower"], result["upper"])
        sprung = [*self.own.spring_linear, *self.own.spring_angular]
        for name, values in self._springs().items():
            scales = (self._read(f"{motion}_{name}_scale") for motion in ("linear", "angular"))
            result[name] = values * sprung * np.hstack(np.broadcast_arrays(*scales))
        return result


def check_range(node: Node, lower: Floats, upper: Floats) -> None:
    if (lower > upper).any():
        raise SceneError(
            f"The lower limit of {node.label} is above its upper one. Swap them", node.obj
        )


def bearing_of(joint: Any) -> dict[str, float | None]:
    """Of an Empty's joint or a bone's. None leaves the choice to the solver."""
    return {"bearing_friction": joint.bearing_friction if joint.use_bearing_friction else None}


def _previous(flags: Floats) -> Floats:
    """The solver blends numbers between frames, so a switch made of one must allow for that."""
    return np.append(flags[0], flags[:-1])
