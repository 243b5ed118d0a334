"""Turn sampled poses into what a file holds: location, rotation and scale under a parent."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from .model import Model, ModelNode
from .sampling import Samples

TOLERANCE = 1e-3
"""In metres: how far a point in the file may be from its place in Blender."""
_STILL = 1e-5
"""Less is the noise of Blender's single precision."""


class Move(NamedTuple):
    """Of a node over some frames, from its rest and in its own axes there."""

    places: Floats
    rotations: Floats
    scales: Floats

    def in_file(self, rest: Floats, axes: Floats) -> "Move":
        """Under its parent, given its rest there. `axes` (3, 3) turns its own into the file's."""
        places = matrices.transform(rest, self.places @ axes.T)
        rotations = rest[:3, :3] @ axes @ self.rotations @ axes.T
        return Move(places, rotations, self.scales @ np.abs(axes).T)

    def departures(self) -> tuple[bool, ...]:
        """Whether each of the three ever leaves the rest."""
        rests = 0.0, np.eye(3), 1.0
        return tuple(
            np.abs(own - rest).max() > _STILL for own, rest in zip(self, rests, strict=True)
        )


class Channels(NamedTuple):
    """A clip as it is written."""

    name: str
    seconds: Floats
    moves: dict[ModelNode, Move]
    keyed: dict[ModelNode, tuple[bool, ...]]
    """Which of a move's three to write: all that any clip moves, so that no clip shows what
    another has left behind."""
    shapes: dict[ModelNode, Floats]


def compact(seconds: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The keys to write. Those of a still channel are at its two ends."""
    if len(seconds) > 2 and np.ptp(values, axis=0).max() < _STILL:
        return seconds[[0, -1]], values[[0, 0]]
    return seconds, values


def to_channels(
    models: list[Model], clips: list[Samples], rate: float
) -> tuple[list[Channels], dict[ModelNode, float]]:
    """With how far each node's points may be off. This may add bones to the models."""
    moves: list[dict[ModelNode, Move]] = [{} for _ in clips]
    keyed, errors = {}, {}
    for model in models:
        own = [index for index, each in enumerate(clips) if model.figure in each.clip.figures]
        if not own:
            continue
        moving = [node for node in model.nodes if node.moves]
        poses = {
            node: np.concatenate([clips[index].poses[node] for index in own]) for node in moving
        }
        cuts = np.cumsum([len(clips[index].frames) for index in own])[:-1]
        for node, (move, error) in _fit_all(model, poses).items():
            keyed[node], errors[node] = move.departures(), error
            for index, *three in zip(own, *(np.split(each, cuts) for each in move), strict=True):
                moves[index][node] = Move(*three)
        keyed[moving[0]] = (True, True, keyed[moving[0]][2])  # No clip is empty, not even a pose.
    found = [
        Channels(each.clip.name, (each.frames - each.frames[0]) / rate, move, keyed, each.shapes)
        for each, move in zip(clips, moves, strict=True)
    ]
    return found, errors


def _fit_all(model: Model, poses: dict[ModelNode, Floats]) -> dict[ModelNode, tuple[Move, float]]:
    """Each is fitted to its parent as the file plays that, so errors do not add up."""
    children = defaultdict(list)
    reaches = {node: node.reach for node in model.nodes}
    for node in reversed(model.nodes):
        if node.parent:
            children[node.parent].append(node)
            reaches[node.parent] = max(reaches[node.parent], reaches[node])

    def worst(node: ModelNode, played: Floats) -> float:
        below = (child for child in children[node] if child.rig)
        gaps = (_gap(_fit(c, played, poses[c])[1], poses[c]) * reaches[c] for c in below)
        return max(gaps, default=0.0)

    fitted, played = {}, {node: node.rest for node in model.nodes if node.is_armature}
    waiting = model.nodes[::-1]
    while waiting:
        node = waiting.pop()
        if node.moves:
            above = played[node.parent] if node.parent else np.eye(4)
            move, played[node] = _fit(node, above, poses[node])
            if node.rig and not matrices.has_uniform_scale(played[node]):
                even = _fit(node, above, _evenly_scaled(poses[node]))
                if worst(node, played[node]) > max(TOLERANCE, 2 * worst(node, even[1])):
                    waiting.append(leaf := _hand_on_stretch(model, node))
                    poses[leaf] = poses[node]
                    move, played[node] = even
            error = _gap(played[node], poses[node]) * node.reach
            if node.rig or not (node.parent and node.parent.rig):
                fitted[node] = move, error
            elif _slip(node, move) > TOLERANCE / 10:
                fitted[_give_bone(model, node)] = move, error
    return fitted


def _hand_on_stretch(model: Model, bone: ModelNode) -> ModelNode:
    """A file's bones inherit scale, which skews those below one that stretches. So the stretch
    goes on a new bone with none below it, and that takes over the skin and the props."""
    assert bone.rig
    leaf = replace(bone, name=model.free_bone_name(bone.rig, f"{bone.name}_stretch"), parent=bone)
    bone.reach = 0.0
    for node in model.nodes:
        node.groups = {name: leaf if each == bone else each for name, each in node.groups.items()}
        if node.parent == bone and not node.rig:
            node.parent = leaf
    model.nodes.insert(model.nodes.index(bone) + 1, leaf)
    return leaf


def _slip(prop: ModelNode, move: Move) -> float:
    """How far it moves on its parent."""
    turned = _gap(move.rotations * move.scales[:, None], np.eye(3)) * (prop.reach or 1.0)
    return turned + float(np.abs(move.places).max())


def _give_bone(model: Model, prop: ModelNode) -> ModelNode:
    """Under a skeleton, some importers play only the keys of bones."""
    assert prop.parent
    assert prop.parent.rig
    name = model.free_bone_name(prop.parent.rig, f"{prop.name}_bone")
    prop.parent = bone = replace(prop, name=name, rig=prop.parent.rig, mesh=None)
    model.nodes.insert(model.nodes.index(prop), bone)
    return bone


def _fit(node: ModelNode, above: Floats, poses: Floats) -> tuple[Move, Floats]:
    """The move that comes nearest, and the poses that it gives."""
    rest = matrices.inverse(node.parent.rest) @ node.rest if node.parent else node.rest
    wanted = matrices.inverse(above @ rest) @ poses
    rotations = matrices.rotations_over_time(np.concatenate([np.eye(4)[None], wanted]))[1:]
    move = Move(wanted[:, :3, 3], rotations, (rotations * wanted[:, :3, :3]).sum(axis=1))
    return move, above @ rest @ matrices.compose(rotations * move.scales[:, None], move.places)


def _evenly_scaled(poses: Floats) -> Floats:
    size = np.cbrt(matrices.scales(poses).prod(axis=1))[:, None, None]
    return matrices.compose(matrices.rotations_over_time(poses) * size, poses[:, :3, 3])


def _gap(played: Floats, wanted: Floats) -> float:
    """The most that the end of a unit axis is off."""
    return float(matrices.scales(played - wanted).max())
