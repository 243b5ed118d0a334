"""A curve object to the line that a driver, a character or a joint follows."""

from bpy.types import Object

from ...solver import Route
from ...solver.algebra.arrays import Floats
from ..blender.centre_lines import centre_lines, is_lap, longest_first
from ..blender.errors import SceneError
from .nodes import Node
from .shot_builder import ShotBuilder


def route_along(builder: ShotBuilder, curve: Object | None, follower: Object) -> Route | None:
    if curve is None:
        return None
    line = line_of(builder, curve, follower)
    if builder.samples.moves(Node(curve)) or builder.host(Node(curve)):
        label = _label(curve, follower)
        builder.warn(curve, f"{label} moves, but is followed where it is on the first frame")
    return Route(line[:-1], True) if is_lap(line) else Route(line)


def _label(curve: Object, follower: Object) -> str:
    return f'"{curve.name}", the path of "{follower.name}",'


def line_of(builder: ShotBuilder, curve: Object, follower: Object) -> Floats:
    """(n, 3), in world space at the start, in metres."""
    label = _label(curve, follower)
    if curve.type != "CURVE":
        raise SceneError(f"{label} is not a curve. Convert it to one, or choose another", follower)
    if not curve.users_collection and curve.library is None:
        raise SceneError(f"{label} has been deleted. Choose another, or none", follower)
    builder.problems.require(curve)
    world = builder.samples.world[Node(curve)][0] * builder.samples.metres
    lines = longest_first(centre_lines(curve), world)
    if not lines:
        raise SceneError(f"{label} has no length. Give it two points or more", curve)
    if len(lines) > 1:
        builder.warn(curve, f"{label} has {len(lines)} splines. The longest is followed")
    return lines[0]
