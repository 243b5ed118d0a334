"""Leave out the keys that are not worth writing.

A node's error in location moves all below it as far, and its error in rotation moves them by the
angle times their distance. Each node of a chain of n gets an nth of the whole.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from bpy.types import Scene

from ...solver.algebra.arrays import Floats
from ...solver.shots.key_reduction import ROUNDING, Measure, kept_keys
from ..blender import matrices
from ..blender.steps import Steps
from ..capture.nodes import Node
from ..properties.access import pose_bones, tumble_of
from .local_transforms import LocalTransforms, TransformKeys

_AT_REST = 5e-6
"""In metres or radians: what a resting body stirs by, until it falls asleep."""
_MEASURES = {
    "rotation_euler": Measure.EULER,
    "rotation_axis_angle": Measure.AXIS_ANGLE,
    "rotation_quaternion": Measure.QUATERNION,
}
_BATCH = 30_000
"""Keys at a time, which keeps the working arrays small."""


class KeyTolerance(NamedTuple):
    """How far a node's own keys may be off."""

    distance: float
    """In the units of its location."""
    angle: float


def reduce_keys(
    channels: list[TransformKeys], allowances: Mapping[Node, KeyTolerance], metres: float
) -> Steps[None]:
    """Fill in each one's `kept`."""
    alike: dict[tuple[str, int, int], list[TransformKeys]] = defaultdict(list)
    for item in channels:
        for name, values in item.values.items():
            if len(values) > 2:
                alike[name, len(values), 0 if item.times is None else id(item)].append(item)
    for (name, count, _), group in alike.items():
        size = _BATCH // count + 1
        for items in (group[first : first + size] for first in range(0, len(group), size)):
            rest, slack = np.array([_limits(item, name, allowances, metres) for item in items]).T
            times = np.arange(count, dtype=float) if items[0].times is None else items[0].times
            measure = _MEASURES.get(name, Measure.DISTANCE)
            found = kept_keys(measure, [item.values[name] for item in items], times, rest, slack)
            for item, kept in zip(items, found, strict=True):
                item.kept[name] = kept
            yield


def _limits(
    item: TransformKeys, name: str, allowances: Mapping[Node, KeyTolerance], metres: float
) -> tuple[float, float]:
    """The change that counts as rest, and the error that is allowed."""
    distance, angle = allowances.get(item.node, (0.0, 0.0))
    if name == "location":
        return _AT_REST / (item.unit * metres), distance
    if name.startswith("rotation"):
        return _AT_REST, angle
    return ROUNDING * np.abs(item.values[name]).min(), 0.0


def key_tolerances(
    scene: Scene, channels: list[TransformKeys], poser: LocalTransforms
) -> dict[Node, KeyTolerance]:
    """The scene must be on its first frame as the artist made it."""
    output = tumble_of(scene).output
    if not output.use_reduction:
        return {}
    keyed = {item.node: item for item in channels}
    chains = {node: _chain(node, keyed) for node in keyed}
    reach: dict[Node, float] = defaultdict(float)
    for node, distance in _riders(scene, keyed):
        reach[node] = max(reach[node], distance)
    longest = {node: len(chain) for node, chain in chains.items()}
    for node in sorted(keyed, key=lambda node: -len(chains[node])):
        for above in chains[node][1:2]:
            link = poser.world(node)[:, :3, 3] - poser.world(above)[:, :3, 3]
            reach[above] = max(reach[above], reach[node] + np.linalg.norm(link, axis=1).max())
            longest[above] = max(longest[above], longest[node])

    result = {}
    for node, item in keyed.items():
        if item.times is not None:  # A wheel's keys are placed to hold it between frames too.
            continue
        distance, angle = output.max_distance / longest[node], output.max_angle / longest[node]
        unit, skew = _inherited(item, poser)
        if reach[node]:
            travel = np.linalg.norm(np.ptp(item.values["location"], axis=0)) * unit
            for_location = min(distance / 2, float(travel))
            angle, distance = min(angle, (distance - for_location) / reach[node]), for_location
        result[node] = KeyTolerance(distance / unit, angle / skew)
    return result


def _chain(node: Node, keyed: dict[Node, TransformKeys]) -> list[Node]:
    """The node, and the keyed ones that it will hang under."""
    chain = []
    for above in node.lineage():
        if (item := keyed.get(above)) is not None:
            chain.append(above)
            if item.unparent or item.carrier is not None:
                break
    return chain


def _riders(scene: Scene, keyed: dict[Node, TransformKeys]) -> Iterator[tuple[Node, float]]:
    """For each bone's tail, and each child with no keys: what takes it along, and from how far."""
    for obj in scene.objects:
        ends = [(Node(obj), _origin(Node(obj)))] if obj.parent else []
        ends += [
            (Node(obj, bone.name), np.array(obj.matrix_world @ bone.tail))
            for bone in pose_bones(obj)
        ]
        for node, end in ends:
            way, point = 0.0, end  # Along the chain, which may straighten later.
            for above in node.lineage():
                origin = _origin(above)
                way, point = way + float(np.linalg.norm(origin - point)), origin
                if above in keyed:
                    yield above, way
                    break


def _origin(node: Node) -> Floats:
    world = node.obj.matrix_world
    return np.array(world @ node.owner.head if node.bone else world.translation)


def _inherited(item: TransformKeys, poser: LocalTransforms) -> tuple[float, float]:
    """The most by which what is above magnifies a distance, and an angle."""
    if not item.node.bone or (parent := item.node.parent) is None:
        return item.unit, 1.0
    sizes = matrices.scales(poser.world(parent))
    skew = sizes.max(axis=1) / np.maximum(sizes.min(axis=1), 1e-12)
    return max(item.unit, sizes.max()), max(skew.max(), 1.0)
