"""Which way a model faces."""

import re
from collections.abc import Iterator

import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Floats
from ..object_meshes import ObjectMesh
from .discs import Disc
from .wheels import axles_of

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_FRONT = {"front", "fl", "fr", "lf", "rf", "f", "fwd", "vorne", "avant", "nose", "bonnet", "hood"}
_FRONT |= {"headlight", "headlights", "headlamp", "grille", "handlebar", "handlebars", "drawbar"}
_REAR = {"rear", "back", "rl", "rr", "lr", "bl", "br", "lb", "rb", "hinten", "arriere", "tail"}
_REAR |= {"taillight", "taillights", "exhaust", "spoiler", "trunk", "boot"}
_TURNED = np.sin(np.radians(4))


def find_forward(
    discs: list[Disc],
    others: list[ObjectMesh],
    ahead: Floats,
    own_axes: Floats | None,
    *,
    tracked: bool = False,
) -> Floats:
    """`ahead` or its opposite. `own_axes` (3, 3) are the chassis's, in rows. Flat art's say
    nothing, and are None."""
    return ahead * np.sign(next(filter(None, _clues(discs, others, ahead, own_axes, tracked)), 1))


def _clues(
    discs: list[Disc],
    others: list[ObjectMesh],
    ahead: Floats,
    own_axes: Floats | None,
    tracked: bool,
) -> Iterator[float]:
    """The surest first. Each is positive for `ahead`, or zero if it cannot tell."""
    along = np.array([disc.centre @ ahead for disc in discs])
    middle, axles = (along.min() + along.max()) / 2, axles_of(discs, ahead)
    first, last = ([discs[index] for index in axle] for axle in (axles[0], axles[-1]))
    turned = [all(abs(disc.axis @ ahead) > _TURNED for disc in axle) for axle in (first, last)]
    yield turned[0] - turned[1]
    if len(axles) > 1:
        ends = np.sign(along - middle)
        yield ends @ [np.sign(sum(map(_end_named, _named_objects(disc)))) for disc in discs]
    reach = discs[0].radius
    places = [(each, each.middle @ ahead - middle) for each in others]
    yield sum(_end_named(each.obj) * np.sign(at) for each, at in places if abs(at) > reach)
    if (len(axles) == 1 or tracked) and others:  # A drawbar, a gun or a blade is the longer end.
        spans = np.array([each.span(ahead) for each in others]) - middle
        yield _beyond(spans.max() + spans.min(), reach * (3 if tracked else 1))
    if own_axes is None:
        return
    yield _beyond(-own_axes[1] @ ahead, 0.7)
    if abs(own_axes[1, 2]) > 0.7:  # From a program whose up is Y, and whose forward is Z.
        yield _beyond(own_axes[2] @ ahead, 0.7)
    yield _beyond(-ahead[1], 0.7)
    yield _beyond(np.log(last[0].radius / first[0].radius), 0.1)
    yield _beyond(own_axes[0] @ ahead, 0.7)
    yield -ahead[1]


def _beyond(value: float, least: float) -> float:
    return value if abs(value) > least else 0.0


def _named_objects(wheel: Disc) -> list[Object]:
    """An imported wheel's name is often on the Empty above it."""
    parent = wheel.obj.parent
    return [*wheel.objects, *([parent] if parent and parent.type == "EMPTY" else [])]


def _end_named(obj: Object) -> int:
    words = {word.lower() for word in _WORDS.findall(obj.name)}
    return bool(words & _FRONT) - bool(words & _REAR)
