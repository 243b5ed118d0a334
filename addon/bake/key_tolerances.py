"""Leave out the keys that are not worth writing."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from bpy.types import Scene

from ...solver.shots.key_reduction import ROUNDING, Measure, kept_keys
from ..blender import matrices
from ..blender.time_slicing import Steps
from ..capture.nodes import Node, world_of
from ..properties.access import pose_bones, tumble_of
from .keyframes import KeysByNode, TransformKeys
from .local_transforms import LocalTransforms

_AT_REST = 5e-6
"""In metres or radians: what a resting body stirs by, until it falls asleep."""
_MEASURES = {
    "rotation_euler": Measure.EULER,
    "rotation_axis_angle": Measure.AXIS_ANGLE,
    "rotation_quaternion": Measure.QUATERNION,
}
_STACKED_CONTROLS = 10
"""About how many controls act on one bone. They do so by constraints, so no parents tell."""
_BATCH = 30_000
"""Keys at a time, which keeps the working arrays small."""


def set_tolerances(scene: Scene, keyed: KeysByNode, transforms: LocalTransforms) -> None:
    """Share the error that is allowed in world space along each chain of parents. The scene must
    be on its first frame as the artist made it.

    A node's error in location moves all below it as far, and its error in rotation moves them by
    the angle times their distance. Each node of a chain of n gets an nth of the whole.
    """
    output = tumble_of(scene).output
    if not output.use_reduction:
        return
    chains = {node: _keyed_chain(node, keyed) for node in keyed}
    reach: dict[Node, float] = defaultdict(float)
    for node, distance in _unkeyed_reaches(scene, keyed):
        reach[node] = max(reach[node], distance)
    longest = {node: len(chain) for node, chain in chains.items()}
    for node in (node for node, keys in keyed.items() if keys.is_control):
        reach[node] = max(reach[node], *node.obj.dimensions[:])
        longest[node] = max(longest[node], _STACKED_CONTROLS)
    for node in sorted(keyed, key=lambda node: -len(chains[node])):
        for above in chains[node][1:2]:
            link = transforms.world(node)[:, :3, 3] - transforms.world(above)[:, :3, 3]
            reach[above] = max(reach[above], reach[node] + np.linalg.norm(link, axis=1).max())
            longest[above] = max(longest[above], longest[node])

    for node, keys in keyed.items():
        if keys.times is not None:  # A wheel's keys are placed to hold it between frames too.
            continue
        distance, angle = output.max_distance / longest[node], output.max_angle / longest[node]
        unit, skew = _magnification(keys, transforms)
        if reach[node]:
            travel = np.linalg.norm(np.ptp(keys.values["location"], axis=0)) * unit
            for_location = min(distance / 2, float(travel))
            angle, distance = min(angle, (distance - for_location) / reach[node]), for_location
        keys.tolerance = distance / unit, angle / skew


def reduce_keys(keyed: KeysByNode, metres: float) -> Steps[None]:
    """Fill in each one's `kept`."""
    alike: dict[tuple[str, int, int], list[TransformKeys]] = defaultdict(list)
    for keys in keyed.values():
        for name, values in keys.values.items():
            if len(values) > 2 and name not in keys.own_times:
                alike[name, len(values), 0 if keys.times is None else id(keys)].append(keys)
    for (name, count, _), group in alike.items():
        size, measure = _BATCH // count + 1, _MEASURES.get(name, Measure.DISTANCE)
        times = np.arange(count, dtype=float) if group[0].times is None else group[0].times
        for items in (group[first : first + size] for first in range(0, len(group), size)):
            rest, slack = np.array([_limits(keys, name, metres) for keys in items]).T
            found = kept_keys(measure, [keys.values[name] for keys in items], times, rest, slack)
            for keys, kept in zip(items, found, strict=True):
                keys.kept[name] = kept
            yield


def _limits(keys: TransformKeys, name: str, metres: float) -> tuple[float, float]:
    """The change that counts as rest, and the error that is allowed."""
    distance, angle = keys.tolerance
    if name == "location":
        return _AT_REST / (keys.unit * metres), distance
    if name.startswith("rotation"):
        return _AT_REST, angle
    return ROUNDING * np.abs(keys.values[name]).min(), 0.0


def _keyed_chain(node: Node, keyed: KeysByNode) -> list[Node]:
    """The node, and the keyed ones that it will hang under."""
    chain = []
    for above in filter(keyed.__contains__, node.lineage()):
        chain.append(above)
        if keyed[above].unparent or keyed[above].skew is not None:
            break
    return chain


def _unkeyed_reaches(scene: Scene, keyed: KeysByNode) -> Iterator[tuple[Node, float]]:
    """For each bone's tail, and each child with no keys: what takes it along, and from how far."""
    for obj in scene.objects:
        ends = [(Node(obj), world_of(Node(obj))[:3, 3])] if obj.parent else []
        for bone in pose_bones(obj):
            ends.append((Node(obj, bone.name), np.array(obj.matrix_world @ bone.tail)))
        for node, end in ends:
            way, point = 0.0, end  # Along the chain, which may straighten later.
            for above in node.lineage():
                origin = world_of(above)[:3, 3]
                way, point = way + float(np.linalg.norm(origin - point)), origin
                if above in keyed:
                    yield above, way
                    break


def _magnification(keys: TransformKeys, transforms: LocalTransforms) -> tuple[float, float]:
    """The most by which what is above magnifies a distance, and an angle."""
    if not keys.node.bone or (parent := keys.node.parent) is None:
        return keys.unit, 1.0
    sizes = matrices.scales(transforms.world(parent))
    skew = sizes.max(axis=1) / np.maximum(sizes.min(axis=1), 1e-12)
    return max(keys.unit, sizes.max()), max(skew.max(), 1.0)
