"""Handles on the sides of a collider."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...solver import Capsule, Circle, Compound3, Cone, Cylinder, Part3, Plane, Sphere
from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..capture.nodes import Node
from ..properties.access import tumble_of
from . import glyphs
from .handles import Handle, slide
from .outlines import outline
from .starts import world_of
from .strokes import Bulk

_END_ON = 0.95
_THINNEST = 1e-3
"""Of a collider's longest side."""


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

        place = slide(centre + sign * step * width / 2, sign * step / (1 + evenly), width)
        yield Handle(label, "LENGTH", width, place, change, **fields)


def collider_handles(node: Node, bulk: Bulk, plane: Plane | None = None) -> Iterator[Handle]:
    """Their values are widths in the object's own units, like its Size."""
    collider, shape = tumble_of(node.obj).collider, bulk.fit.shape
    turn = np.array(collider.rotation.to_matrix())
    if matrices.is_mirrored(bulk.stretch):
        turn *= np.outer([-1, 1, 1], [-1, 1, 1])
    axes, offset = (turn @ bulk.stretch).T, np.array(collider.offset)
    scales, inward = matrices.scales(bulk.stretch), np.linalg.inv(bulk.stretch)
    to_world = world_of(node) @ matrices.compose(inward, np.zeros(3))
    centre = glyphs.placed(world_of(node), bulk.middle + offset)
    size = np.array(collider.size) if collider.use_size else bulk.size
    round_axes, spine = np.zeros(3, bool), matrices.from_quaternions(np.array(bulk.fit.rotation))
    if isinstance(shape, Sphere | Capsule | Cylinder | Cone):
        lines = outline(Part3(shape, rotation=bulk.fit.rotation))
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


def tyre_handles(node: Node, bulk: Bulk, metres: float) -> Iterator[Handle]:
    shape = bulk.fit.shape
    if not isinstance(shape, Cylinder | Sphere):
        return
    to_world = world_of(node) @ matrices.compose(np.linalg.inv(bulk.stretch), np.zeros(3))
    centre = glyphs.placed(to_world, np.array(bulk.fit.offset))
    turn = matrices.from_quaternions(np.array(bulk.fit.rotation))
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
    centre, size = glyphs.placed(world, offset), np.array(collider.size)
    fields: dict[str, Any] = {"bone": node.bone, "least": _THINNEST * node.owner.bone.length}
    for axis, name in enumerate("XYZ"):
        step = world[:3, :3] @ turn[:, axis]
        if collider.shape == "SPHERE" or (collider.shape == "CAPSULE" and name != "Y"):
            yield from _sides(
                "Radius",
                centre,
                2 * step,
                collider.radius,
                lambda now, _: {"collider.radius": now},
                evenly=True,
                **fields,
            )
            continue
        is_long = collider.shape == "CAPSULE"

        def settings(now: float, moved: float, axis: int = axis, is_long: bool = is_long) -> Any:
            sides = np.where(np.arange(3) == axis, now, size)
            found: Any = {"collider.length": now} if is_long else {"collider.size": sides}
            return {**found, "collider.offset": offset + turn[:, axis] * moved}

        width = max(collider.length, 2 * collider.radius) if is_long else size[axis]
        label = "Length" if is_long else f"Size {name}"
        yield from _sides(label, centre, step, width, settings, evenly=False, **fields)
