"""Most large scenes have many equal entities. One is checked and written, and the rest copy it."""

from __future__ import annotations

import marshal

from ..collision.parts import Part
from ..compiling import Table, entry, record
from ..dynamics.body import Body3
from ..dynamics.state import Body, State
from ..shapes.collider import Collider3, Layers
from ..shapes.shapes2 import Box2, Capsule2, Circle
from ..shapes.shapes3 import Box3, Capsule, Cone, ConvexHull, Cylinder, Sphere
from .writing import append_body, append_part

_PRIMITIVES = {Box3, Capsule, Cone, Cylinder, Sphere, Box2, Capsule2, Circle}


@record
class Originals:
    """Bodies of one part each, as they were written and before they were placed."""

    bodies: Table[Body]
    parts: Table[Part]


def likeness(collider: Collider3 | None, body: Body3 | None) -> tuple[object, bytes] | None:
    """Equal for records of the very same bits. None if that is not quick to tell."""
    if type(collider) is not Collider3 or type(body) is not Body3:
        return None
    shape, layers = collider.shape, collider.layers
    is_hull = type(shape) is ConvexHull
    if type(layers) is not Layers or not (is_hull or type(shape) in _PRIMITIVES):
        return None
    surface = vars(collider) | {"shape": None if is_hull else vars(shape), "layers": vars(layers)}
    numbers = [*vars(body).values(), *surface.values()]
    try:
        return shape if is_hull else type(shape), marshal.dumps(numbers, 2)
    except ValueError:
        return None


@entry
def keep_original(originals: Originals, state: State, index: int) -> None:
    originals.bodies.push(state.bodies[index])
    originals.parts.push(state.colliders.parts[state.bodies[index].first_part])


@entry
def append_copy(state: State, originals: Originals, original: int) -> None:
    index, number = append_body(state), append_part(state.colliders)
    state.bodies[index] = originals.bodies[original]
    state.colliders.parts[number] = originals.parts[original]
    body = state.bodies[index]
    body.host, body.ring, body.first_part = index, index, number
    state.colliders.parts[number].body = index
