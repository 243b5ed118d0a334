"""Share the error that key reduction may make, in world space, along each chain of parents.

A node's error in location moves all below it as far, and its error in rotation moves them by the
angle times their distance. Each node of a chain of n gets an nth of the whole.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from bpy.types import Scene

from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..capture.nodes import Node
from ..properties.access import pose_bones, tumble_of
from .channels import Channels, Poser
from .thinning import Allowance


def allowances(scene: Scene, channels: list[Channels], poser: Poser) -> dict[Node, Allowance]:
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
        result[node] = Allowance(distance / unit, angle / skew)
    return result


def _chain(node: Node, keyed: dict[Node, Channels]) -> list[Node]:
    """The node, and the keyed ones that it will hang under."""
    chain = []
    for above in node.lineage():
        if (item := keyed.get(above)) is not None:
            chain.append(above)
            if item.unparent or item.carrier is not None:
                break
    return chain


def _riders(scene: Scene, keyed: dict[Node, Channels]) -> Iterator[tuple[Node, float]]:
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


def _inherited(item: Channels, poser: Poser) -> tuple[float, float]:
    """The most by which what is above magnifies a distance, and an angle."""
    if not item.node.bone or (parent := item.node.parent) is None:
        return item.unit, 1.0
    sizes = matrices.scales(poser.world(parent))
    skew = sizes.max(axis=1) / np.maximum(sizes.min(axis=1), 1e-12)
    return max(item.unit, sizes.max()), max(skew.max(), 1.0)
