"""Points that stand for a collider's size or a joint's limits, and how they follow the mouse."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...solver import Capsule, Circle, Compound3, Cone, Cylinder, Part3, Plane, Sphere
from ...solver.algebra.arrays import Floats, Z
from ..blender import matrices
from ..blender.matrices import transform
from ..capture.nodes import Node, world_of
from ..properties.access import tumble_of
from . import glyphs
from .colliders import collider_lines
from .joints import TWIST_RADIUS, JointLimit, has_planar_cone, limits_of
from .wireframes import ColliderFit, JointPivot, swing_towards

_MOST_STEPS = 200
_FINE = 1e-6
"""Of a stride."""
_END_ON = 0.95
_THINNEST = 1e-3
"""Of a collider's longest side."""

_Locus = Callable[[Any], Floats]
"""Where a handle is in the world at a value."""


class Ray(NamedTuple):
    origin: Floats
    direction: Floats
    """Of unit length."""

    def miss(self, point: Floats) -> float:
        return float(np.linalg.norm(self.across(point - self.origin)))

    def across(self, vector: Floats) -> Floats:
        """Without its component along the ray."""
        return vector - self.direction * (vector @ self.direction)


class Handle(NamedTuple):
    """It holds no Blender data."""

    label: str
    unit: str
    """LENGTH, ROTATION, or VELOCITY for a handle that moves freely and whose value is a vector."""
    value: Any
    place: _Locus
    settings: Callable[[Any], dict[str, Any]]
    """What to set for a value, by paths below `tumble`, in order."""
    bone: str = ""
    """The active object's bone that has those settings, if the object does not."""
    least: float = -math.inf
    most: float = math.inf

    @property
    def point(self) -> Floats:
        return self.place(self.value)

    @property
    def is_free(self) -> bool:
        return self.unit == "VELOCITY"

    def clamp(self, value: float) -> float:
        return min(max(value, self.least), self.most)

    def follow(self, ray: Ray, value: Any, axis: int | None = None) -> Any:
        """The value that brings it from `value` nearest to the ray.

        A free handle moves across the view, or along one of the world's axes.
        """
        if self.unit == "ROTATION":
            return self._round_arc(ray, value)
        if not self.is_free:
            return self.clamp(self.value + self._along(ray, 1.0))
        if axis is not None:
            return self.value + np.eye(3)[axis] * self._along(ray, np.eye(3)[axis])
        pace = np.linalg.norm(self.place(self.value + np.eye(3)[0]) - self.point)
        return self.value + ray.across(ray.origin - self.point) / pace

    def _along(self, ray: Ray, change: Any) -> float:
        step = self.place(self.value + change) - self.point
        across = ray.across(step)
        if across @ across <= 1e-6 * (step @ step):  # It would run off to no end.
            return 0.0
        return float(across @ (ray.origin - self.point) / (across @ across))

    def _round_arc(self, ray: Ray, value: float) -> float:
        """Downhill in small strides, so that an arc seen edge-on does not jump to its far side."""
        miss, stride = ray.miss(self.place(value)), 0.1
        for _ in range(_MOST_STEPS):
            tried = [self.clamp(value + stride), self.clamp(value - stride)]
            least, best = min((ray.miss(self.place(each)), each) for each in tried)
            if least < miss:
                miss, value = least, best
            elif (stride := stride / 2) < _FINE:
                break
        return value

    def snap(self, value: Any) -> Any:
        """To five degrees, to whole speeds, or to about a tenth of a length."""
        if self.is_free:
            return np.round(value) + 0.0
        step = math.radians(5)
        if self.unit == "LENGTH":
            step = 10.0 ** (round(math.log10(abs(self.value) or 1.0)) - 1)
        return self.clamp(round(value / step) * step)


class HandleEdit:
    """Changes a handle's settings, and can put them back. It serves for one drag."""

    def __init__(self, obj: Any, handle: Handle) -> None:
        self._obj, self._handle = obj, handle
        self._before = []
        for path in handle.settings(handle.value):
            group, name = self._find(path)
            value = getattr(group, name)
            value = value if isinstance(value, bool | float) else tuple(value)
            self._before.append((path, value, group.is_property_set(name)))

    def _find(self, path: str) -> tuple[Any, str]:
        owner = self._obj.pose.bones[self._handle.bone] if self._handle.bone else self._obj
        group, name = path.split(".")
        return getattr(owner.tumble, group), name

    def set(self, value: Any) -> None:
        for path, setting in self._handle.settings(value).items():
            setattr(*self._find(path), setting)
        self._announce()

    def cancel(self) -> None:
        for path, value, was_set in reversed(self._before):
            group, name = self._find(path)
            setattr(group, name, value)
            if not was_set:
                group.property_unset(name)
        self._announce()

    def _announce(self) -> None:
        """Blender tells nobody when a script changes a setting."""
        self._obj.update_tag(refresh={"OBJECT"})


def limit_handles(pivot: JointPivot, joint: Any, poses: Floats, metres: float) -> Iterator[Handle]:
    """`poses` (2, 4, 4) are the world matrices of the joint's sides."""
    near, far = poses @ pivot.frames
    size, bone, rim = pivot.size, pivot.owner[1], []
    if has_planar_cone(pivot, joint):
        rim = [_arc(near, TWIST_RADIUS * size, sense) for sense in (1, -1)]
    elif pivot.kind == "BALL" and joint.use_cone:
        for side in glyphs.around(np.arange(4) * math.pi / 2):
            meridian = np.eye(4)
            meridian[:3, 0], meridian[:3, 1] = Z, side
            rim.append(_arc(near @ meridian, size))
    is_elliptical = pivot.kind == "BALL" and joint.use_ellipse
    for place, track in enumerate(rim):
        name = "side_angle" if is_elliptical and place % 2 == 0 else "cone_angle"
        label, change = name.replace("_", " ").title(), _setter(joint, name, None)
        yield Handle(label, "ROTATION", getattr(joint, name), track, change, bone, 0.0, math.pi)
    if pivot.kind == "BALL" and joint.use_limit:
        twist = _arc(swing_towards(near, far), TWIST_RADIUS * size, pivot.sense)
        yield from _ends(joint, JointLimit("ROTATION", np.eye(4)), twist, bone)
    for limit in limits_of(pivot, joint):
        frame = near @ limit.frame
        rail, arc = _slide(frame[:3, 3], frame[:3, 2] * metres), _arc(frame, size, limit.sense)
        yield from _ends(joint, limit, rail if limit.unit == "LENGTH" else arc, bone)


def _arc(frame: Floats, radius: float, sense: float = 1.0) -> _Locus:
    return lambda angle: transform(frame, radius * glyphs.around(np.array(sense * angle)))


def _slide(start: Floats, step: Floats, value: float = 0.0) -> _Locus:
    """A straight track that is at `start` for `value`."""
    return lambda now: start + step * (now - value)


def _setter(joint: Any, name: str, axis: int | None) -> Callable[[float], dict[str, Any]]:
    if axis is None:
        return lambda now: {f"joint.{name}": now}
    before = np.array(getattr(joint, name))
    return lambda now: {f"joint.{name}": np.where(np.arange(3) == axis, now, before)}


def _ends(joint: Any, limit: JointLimit, track: _Locus, bone: str) -> Iterator[Handle]:
    """Neither passes the other."""
    (lower, upper), unit, axis = limit.ends(joint), limit.unit, limit.axis
    reach = math.inf if unit == "LENGTH" else max(math.pi, abs(lower), abs(upper))
    for end, value, span in (("lower", lower, (-reach, upper)), ("upper", upper, (lower, reach))):
        label = f"{end.title()} Limit" + ("" if axis is None else f" {'XYZ'[axis]}")
        change = _setter(joint, limit.prefix + end, axis)
        yield Handle(label, unit, value, track, change, bone, *span)


def _sides(
    label: str,
    centre: Floats,
    step: Floats,
    width: float,
    settings: Callable[[float, float], dict[str, Any]],
    *,
    evenly: bool,
    **fields: Any,
) -> Iterator[Handle]:
    """Two opposite handles for a width, of which one unit is `step` in the world.

    `settings` takes a new width and how far the middle moves. Unless the two sides move `evenly`,
    the other one stays where it is.
    """
    for sign in (-1.0, 1.0):
        shift = 0.0 if evenly else sign / 2

        def change(now: float, shift: float = shift) -> dict[str, Any]:
            return settings(now, shift * (now - width))

        place = _slide(centre + sign * step * width / 2, sign * step / (1 + evenly), width)
        yield Handle(label, "LENGTH", width, place, change, **fields)


def collider_handles(node: Node, fit: ColliderFit, plane: Plane | None = None) -> Iterator[Handle]:
    """Their values are widths in the object's own units, like its Size."""
    collider, shape = tumble_of(node.obj).collider, fit.fitted.shape
    turn = np.array(collider.rotation.to_matrix())
    if matrices.is_mirrored(fit.stretch):
        turn *= np.outer([-1, 1, 1], [-1, 1, 1])
    axes, offset = (turn @ fit.stretch).T, np.array(collider.offset)
    scales, inward = matrices.scales(fit.stretch), np.linalg.inv(fit.stretch)
    to_world = world_of(node) @ matrices.compose(inward, np.zeros(3))
    centre = transform(world_of(node), fit.middle + offset)
    size = np.array(collider.size) if collider.use_size else fit.size
    round_axes, spine = np.zeros(3, bool), matrices.from_quaternions(np.array(fit.fitted.rotation))
    if isinstance(shape, Sphere | Capsule | Cylinder | Cone):
        lines = collider_lines(Part3(shape, rotation=fit.fitted.rotation))
        size = np.ptp(lines @ np.linalg.inv(axes), axis=(0, 1))
        round_axes[:] = True
        round_axes[np.abs(matrices.unit(axes) @ spine[:, 1]).argmax()] = isinstance(shape, Sphere)
    parts = shape.parts if isinstance(shape, Compound3) else ()
    if len(parts) == 1 and isinstance(circle := parts[0].shape, Circle):
        size, round_axes = 2 * circle.radius / scales, np.ones(3, bool)

    for axis, name in enumerate("XYZ"):
        if plane and abs(matrices.unit(to_world[:3, :3] @ axes[axis])[plane.depth]) > _END_ON:
            continue
        is_round = bool(round_axes[axis])
        linked = round_axes if is_round else np.arange(3) == axis

        def settings(now: float, moved: float, axis: int = axis, linked: Any = linked) -> Any:
            return {
                "collider.size": np.where(linked, now * scales[axis] / scales, size),
                "collider.use_size": True,
                "collider.offset": offset + inward @ axes[axis] * moved,
            }

        least, most = _THINNEST * (size * scales).max() / scales[axis], math.inf
        if isinstance(shape, Capsule):  # It lies along its longest side, which must stay so.
            other = (size * scales)[round_axes != is_round][0] / scales[axis]
            least, most = (least, other / 1.001) if is_round else (other * 1.001, most)
        middle = centre
        if is_round and isinstance(shape, Cone):
            middle = centre - to_world[:3, :3] @ spine[:, 1] * shape.half_height
        label = "Collider Width" if is_round else f"Collider Size {name}"
        step = to_world[:3, :3] @ axes[axis]
        below, above = _sides(
            label, middle, step, size[axis], settings, evenly=is_round, least=least, most=most
        )
        # A floor gains its thickness underneath.
        yield from (below, above) if size[axis] > 0 else (below,)


def tyre_handles(node: Node, fit: ColliderFit, metres: float) -> Iterator[Handle]:
    shape = fit.fitted.shape
    if not isinstance(shape, Cylinder | Sphere):
        return
    to_world = world_of(node) @ matrices.compose(np.linalg.inv(fit.stretch), np.zeros(3))
    centre = transform(to_world, np.array(fit.fitted.offset))
    turn = matrices.from_quaternions(np.array(fit.fitted.rotation))
    across, axle, up = matrices.unit((to_world[:3, :3] @ turn).T)

    def setting(name: str) -> Callable[[float, float], dict[str, Any]]:
        return lambda now, _: {f"wheel.use_{name}": True, f"wheel.{name}": now}

    radius = shape.radius / metres
    fields: dict[str, Any] = {"evenly": True, "least": _THINNEST * radius}
    for spoke in (across, up):
        yield from _sides("Wheel Radius", centre, 2 * spoke, radius, setting("radius"), **fields)
    if isinstance(shape, Cylinder):
        width = 2 * shape.half_height / metres
        yield from _sides("Wheel Width", centre, axle, width, setting("width"), **fields)


def part_handles(node: Node) -> Iterator[Handle]:
    """For a part of a ragdoll."""
    collider, world = tumble_of(node.owner).collider, world_of(node)
    turn, offset = np.array(collider.rotation.to_matrix()), np.array(collider.offset)
    centre, size = transform(world, offset), np.array(collider.size)
    fields: dict[str, Any] = {"bone": node.bone, "least": _THINNEST * node.owner.bone.length}
    radius = collider.radius

    def set_radius(now: float, _moved: float) -> dict[str, Any]:
        return {"collider.radius": now}

    for axis, name in enumerate("XYZ"):
        step = world[:3, :3] @ turn[:, axis]
        if collider.shape == "SPHERE" or (collider.shape == "CAPSULE" and name != "Y"):
            yield from _sides("Radius", centre, 2 * step, radius, set_radius, evenly=True, **fields)
            continue
        is_long = collider.shape == "CAPSULE"

        def settings(now: float, moved: float, axis: int = axis, is_long: bool = is_long) -> Any:
            sides = np.where(np.arange(3) == axis, now, size)
            found: Any = {"collider.length": now} if is_long else {"collider.size": sides}
            return {**found, "collider.offset": offset + turn[:, axis] * moved}

        width = max(collider.length, 2 * radius) if is_long else size[axis]
        label = "Length" if is_long else f"Size {name}"
        yield from _sides(label, centre, step, width, settings, evenly=False, **fields)
