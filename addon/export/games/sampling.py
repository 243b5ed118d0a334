"""Play a clip, and note where Blender puts every bone and prop, whatever moves them."""

import math
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Floats
from ...blender import actions, matrices
from ...blender.key_signatures import read_key_array
from ...blender.matrices import HIDDEN_SCALE
from ...blender.meshes import read_array, read_matrices
from ...capture.nodes import MOVING_PATHS, Node, world_of
from ..subframe_keys import MOST_SAMPLES, find_subframe_keys
from ..visibility import animated_switches
from .clips import Clip
from .model import Model, ModelNode


class Samples(NamedTuple):
    clip: Clip
    frames: Floats
    poses: dict[ModelNode, Floats]
    """(frames, 4, 4), in the world."""
    shapes: dict[ModelNode, Floats]
    """(frames, shape keys)"""


def anchors_of(models: list[Model]) -> dict[Node, Floats]:
    """Where the figures and their parents now stand."""
    heads = [Node(model.figure.head) for model in models]
    return {node: world_of(node) for head in heads for node in (head, head.parent) if node}


def sample(scene: Scene, clip: Clip, models: list[Model], anchors: dict[Node, Floats]) -> Samples:
    """An action is played where its figure stands, without what carries that through the scene."""
    models = [model for model in models if model.figure in clip.figures]
    nodes = [node for model in models for node in model.nodes]
    shaped = [node for node in nodes if node.mesh and node.mesh.shapes]
    held = {model: _anchor(clip, model.figure.head) for model in models}
    sources = [node.source for node in nodes if node.moves]
    record = _Record([*sources, *filter(None, held.values())], [n.source.obj for n in shaped])
    frames = _frames(clip, {node.source.obj for node in nodes})
    for frame in frames.tolist():
        scene.frame_set(math.floor(frame), subframe=frame % 1)
        record.note(bpy.context.evaluated_depsgraph_get())
    poses = {}
    for model, anchor in held.items():
        space = model.to_metres
        if anchor in anchors:
            space = space @ anchors[anchor] @ matrices.inverse(record.worlds(anchor))
        for node in (each for each in model.nodes if each.moves):
            offset = matrices.inverse(node.source_rest) @ node.rest
            poses[node] = space @ record.worlds(node.source) @ offset
            if node.mesh:
                poses[node][record.hidden(node.source.obj), :3, :3] *= HIDDEN_SCALE
        for root, pelvis in model.travel:
            path = poses[pelvis][:, :2, 3]
            poses[root][:, :2, 3] = poses[root][0, :2, 3] + path - path[0]
    return Samples(clip, frames, poses, {node: record.shapes(node) for node in shaped})


def _anchor(clip: Clip, head: Object) -> Node | None:
    if not clip.playbacks:
        return None
    paths = clip.playbacks[head].paths if head in clip.playbacks else ()
    return Node(head).parent if any(path.startswith(MOVING_PATHS) for path in paths) else Node(head)


def _frames(clip: Clip, objects: set[Object]) -> Floats:
    """Its ends, its whole frames, and those between that a fast wheel needs, or one whose origin
    goes round its axle."""
    curves = [curve for obj in objects for curve in actions.active_curves(obj).values()]
    keyed = [read_key_array(curve, "co", size=2)[::2] for curve in curves]
    whole = np.arange(math.ceil(clip.first), clip.last)
    span = range(math.floor(clip.first), math.ceil(clip.last) + 1)
    arcs = [each.frames() for each in find_subframe_keys(list(objects), span)]
    frames = np.concatenate([[clip.first, clip.last], whole, *keyed, *arcs])
    frames = frames[(clip.first <= frames) & (frames <= clip.last)]
    return frames[np.unique(np.rint(frames * MOST_SAMPLES), return_index=True)[1]]


class _Record:
    def __init__(self, nodes: list[Node], shaped: list[Any]) -> None:
        self._objects: dict[Object, list[Any]] = {node.obj: [] for node in nodes}
        self._bones: dict[Object, list[Floats]] = {node.obj: [] for node in nodes if node.bone}
        self._values: dict[Any, list[Floats]] = {obj.data.shape_keys: [] for obj in shaped}
        self._switches = {obj: [] if obj.pose else animated_switches(obj) for obj in self._objects}
        self._hidden: dict[Object, list[bool]] = {obj: [] for obj in self._objects}

    def note(self, depsgraph: Any) -> None:
        for obj, worlds in self._objects.items():
            evaluated: Any = obj.evaluated_get(depsgraph)
            worlds.append(np.array(evaluated.matrix_world))
            switches = (getattr(evaluated, curve.data_path) for curve in self._switches[obj])
            self._hidden[obj].append(any(switches))
            if obj in self._bones:
                self._bones[obj].append(read_matrices(evaluated.pose.bones, "matrix"))
        for keys, values in self._values.items():
            values.append(read_array(keys.evaluated_get(depsgraph).key_blocks, "value", 1)[:, 0])

    def worlds(self, node: Any) -> Floats:
        worlds = np.array(self._objects[node.obj])
        if not node.bone:
            return worlds
        index = node.obj.pose.bones.find(node.bone)
        return worlds @ np.array([poses[index] for poses in self._bones[node.obj]])

    def hidden(self, obj: Object) -> list[bool]:
        return self._hidden[obj]

    def shapes(self, node: Any) -> Floats:
        keys = node.source.obj.data.shape_keys
        return np.array(self._values[keys], float)[
            :, [*map(keys.key_blocks.find, node.mesh.shapes)]
        ]
