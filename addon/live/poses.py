"""Where everything is on each frame of a run that may still be going on."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...solver import Recording
from ...solver.algebra.arrays import Floats
from ..bake.channels import Poser
from ..bake.vehicles.followers import raked, shown_poses
from ..bake.vehicles.runs import vehicle_runs
from ..basics import matrices
from ..capture.draft import Draft
from ..capture.nodes import Node, scales_itself
from .flash import flashing

_THRIFT = 5
"""Posing rigs takes all frames at once, so it is given only one part in this many of the time."""
_BY_FRAME = ("positions", "rotations", "wheels", "times", "states", "faults", "characters")


class _RigPoser(Poser):
    def bases(self, armature: Object) -> dict[str, Floats]:
        """(frames, 4, 4) for each bone that a bake would key."""
        found = {}
        for name, keys in self._bones(armature).keys.items():
            scale = keys.values.get("scale", np.array([Node(armature, name).owner.scale]))
            found[name] = matrices.compose(keys.rotation * scale[:, None], keys.values["location"])
        return found

    def stretches(self, node: Node) -> Floats:
        """(frames or 1, 3, 3), in scene units."""
        if scales_itself(node.obj):
            return self._samples.stretches(node) / self._samples.metres
        return self._stretches(node)


class Poses:
    """It refers to objects, so it must not outlive an undo or a file."""

    def __init__(self, scene: Scene, draft: Draft) -> None:
        self._draft, self.done = draft, 0
        """How many of the scene's frames can be shown."""
        self._bodies = [node for node in draft.simulated if not node.bone]
        self._indices = [draft.indices[node] for node in self._bodies]
        nodes = [*self._bodies, *(each.node for each in draft.followers)]
        nothing: Any = None
        poser = _RigPoser(scene, draft, nothing, {}, {})
        self._stretches = {
            node: matrices.compose(poser.stretches(node), np.zeros(3)) for node in nodes
        }
        self._generations = _by_generation(nodes)
        self._recording: Recording | None = None
        self._steered: dict[Node, Floats] = {}
        self._bones: dict[Object, dict[str, Floats]] = {}
        self._due = 0.0
        self._shown: set[Object] = set()

    def extend(self, scene: Scene, recording: Recording) -> bool:
        """Returns whether there are more frames now."""
        draft, began = self._draft, time.perf_counter()
        total, done = len(draft.samples.frames), -(-recording.frame_count // draft.samples.steps)
        if done <= self.done or (began < self._due and done < total):
            return False
        if draft.figures or draft.followers:
            rows = np.minimum(np.arange(draft.shot.frame_count), recording.frame_count - 1)
            tables = {name: getattr(recording, name) for name in _BY_FRAME}
            whole = replace(
                recording, **{key: each[rows] for key, each in tables.items() if len(each)}
            )
            vehicles = [raked(draft, each) for each in vehicle_runs(draft, whole)]
            self._steered = shown_poses(draft, vehicles)
            poser = _RigPoser(scene, draft, whole, {}, self._steered)
            self._bones = {armature: poser.bases(armature) for armature in poser.figures}
            self._due = began + _THRIFT * (time.perf_counter() - began)
        self._recording, self.done = recording, done
        return True

    def show(self, depsgraph: Depsgraph, frame: int, spared: set[int]) -> None:
        """The nearest frame that is done. `spared` are the `session_uid`s of objects to leave."""
        if self._recording is None:
            return
        samples = self._draft.samples
        row = min(max(frame - samples.frames.start, 0), self.done - 1) * samples.steps
        places = self._places(self._recording, row)
        with flashing(depsgraph) as flash:
            for armature, bases in self._bones.items():
                if armature.session_uid not in spared:
                    self._shown.add(armature)
                    flash.pose(armature, {name: each[row] for name, each in bases.items()})
            for depth, generation in enumerate(self._generations):
                nodes = [node for node in generation if node.obj.session_uid not in spared]
                self._shown.update(node.obj for node in nodes)
                for node in nodes:
                    flash.free(node.obj)
                if depth and nodes:
                    for node in nodes:
                        node.obj.update_tag(refresh={"OBJECT"})
                    depsgraph.update()
                for node in nodes:
                    stretches = self._stretches[node]
                    flash.place(node.obj, places[node] @ stretches[min(row, len(stretches) - 1)])

    def hide(self, depsgraph: Depsgraph) -> None:
        with flashing(depsgraph):
            while self._shown:
                obj = self._shown.pop()
                with suppress(ReferenceError):  # It has been deleted.
                    obj.update_tag(refresh={"OBJECT", "DATA"} if obj.pose else {"OBJECT"})

    def _places(self, recording: Recording, row: int) -> dict[Node, Floats]:
        chosen = row, self._indices
        poses = matrices.compose(
            matrices.from_quaternions(recording.rotations[chosen]),
            recording.positions[chosen] / self._draft.samples.metres,
        )
        steered = {node: each[row] for node, each in self._steered.items()}
        return dict(zip(self._bodies, poses, strict=True)) | steered


def _by_generation(nodes: list[Node]) -> list[list[Node]]:
    """First those without a parent. Each later one is placed against what is above it."""
    placed = set(nodes)
    depths = {
        node: sum(above in placed for above in node.lineage()) if node.obj.parent else 0
        for node in nodes
    }
    most = max(depths.values(), default=0)
    return [[node for node in nodes if depths[node] == depth] for depth in range(most + 1)]
