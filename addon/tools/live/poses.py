"""Pose everything as on one frame of a run that may still be going on, and store nothing."""

import time
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ....solver import Recording
from ....solver.algebra.arrays import Floats
from ....solver.shots.recording import BY_FRAME
from ...bake.keyframes import KeysByNode
from ...bake.local_transforms import LocalTransforms, shown_stretches
from ...bake.vehicles.motion import steered_poses, vehicle_motions
from ...blender import matrices
from ...blender.pose_override import override_poses
from ...capture.nodes import Node, scales_itself
from ...capture.shot_builder import ShotBuilder

_GAP_FACTOR = 5
"""Posing rigs takes all frames at once, so it waits this many times as long as it takes."""


class PreviewPoses:
    """It refers to objects, so it must not outlive an undo or a file."""

    def __init__(self, scene: Scene, builder: ShotBuilder) -> None:
        self._builder, self.done = builder, 0
        """How many of the scene's frames can be shown."""
        self._bodies = [node for node in builder.simulated if not node.bone]
        self._indices = [builder.indices[node] for node in self._bodies]
        pieces = filter(builder.moves, builder.pieces)
        self.pieces = {index: builder.collider_and_body(index)[0] for index in pieces}
        """By body. The overlay draws them."""
        nodes = [*self._bodies, *(each.node for each in builder.followers)]
        nodes = [node for node in nodes if node.obj not in builder.locked]  # Those play their keys.
        self._stretches = {node: _stretches(builder, node) for node in nodes}
        self._generations = _by_generation(nodes)
        self._recording: Recording | None = None
        self._steered: dict[Node, Floats] = {}
        self._bones: dict[Object, dict[str, Floats]] = {}
        self._transforms: LocalTransforms | None = None
        self._due = 0.0
        self._shown: set[Object] = set()

    def extend(
        self,
        scene: Scene,
        recording: Recording,
        skipped: Container[int] = (),
        *,
        at_once: bool = False,
    ) -> bool:
        """Returns whether there are more frames now. One given `at_once` is always taken.

        `skipped` are the `session_uid`s of objects that will not be shown.
        """
        builder, began = self._builder, time.perf_counter()
        total = len(builder.samples.frames)
        done = -(-recording.frame_count // builder.samples.steps)
        if not at_once and (done <= self.done or (began < self._due and done < total)):
            return False
        if builder.ragdolls or builder.followers:
            rows = np.minimum(np.arange(builder.shot.frame_count), recording.frame_count - 1)
            tables = {name: getattr(recording, name) for name in BY_FRAME}
            whole = replace(
                recording, **{key: each[rows] for key, each in tables.items() if len(each)}
            )
            self._steered = steered_poses(builder, vehicle_motions(builder, whole))
            transforms = LocalTransforms(scene, builder, whole, self._steered, self._transforms)
            self._transforms = transforms
            unlocked = transforms.ragdolls.keys() - builder.locked
            rigs = (obj for obj in unlocked if obj.session_uid not in skipped)
            self._bones = {obj: _bases(transforms.bones(obj).keys) for obj in rigs}
            self._due = began + _GAP_FACTOR * (time.perf_counter() - began)
        self._recording, self.done = recording, done
        return True

    def show(self, depsgraph: Depsgraph, frame: int, skipped: set[int]) -> None:
        """The nearest frame that is done. `skipped` are the `session_uid`s of objects to leave."""
        if self._recording is None:
            return
        samples = self._builder.samples
        row = min(max(frame - samples.frames.start, 0), self.done - 1) * samples.steps
        places = self._places(self._recording, row)
        with override_poses(depsgraph) as override:
            for armature, bases in self._bones.items():
                if armature.session_uid not in skipped:
                    self._shown.add(armature)
                    override.pose(armature, {name: each[row] for name, each in bases.items()})
            for depth, generation in enumerate(self._generations):
                nodes = [node for node in generation if node.obj.session_uid not in skipped]
                self._shown.update(node.obj for node in nodes)
                for node in nodes:
                    override.mute_constraints(node.obj)
                if depth and nodes:
                    for node in nodes:
                        node.obj.update_tag(refresh={"OBJECT"})
                    depsgraph.update()
                for node in nodes:
                    stretches = self._stretches[node]
                    override.place(node.obj, places[node] @ stretches[min(row, len(stretches) - 1)])

    def hide(self, depsgraph: Depsgraph) -> None:
        with override_poses(depsgraph):
            while self._shown:
                obj = self._shown.pop()
                with suppress(ReferenceError):  # It has been deleted.
                    obj.update_tag(refresh={"OBJECT", "DATA"} if obj.pose else {"OBJECT"})

    def _places(self, recording: Recording, row: int) -> dict[Node, Floats]:
        chosen = row, self._indices
        poses = matrices.compose(
            matrices.from_quaternions(recording.rotations[chosen]),
            recording.positions[chosen] / self._builder.samples.metres,
        )
        steered = {node: each[row] for node, each in self._steered.items()}
        return dict(zip(self._bodies, poses, strict=True)) | steered


def _stretches(builder: ShotBuilder, node: Node) -> Floats:
    """(frames or 1, 4, 4), in scene units."""
    if scales_itself(node.obj):
        linear = builder.samples.stretches(node) / builder.samples.metres
    else:
        linear = shown_stretches(builder, node)
    return matrices.compose(linear, np.zeros(3))


def _bases(bones: KeysByNode) -> dict[str, Floats]:
    """(frames, 4, 4) for each."""
    linear = [
        keys.rotations * keys.values["scale"][:, None]
        if "scale" in keys.values
        else keys.rotations * node.owner.scale[:]
        for node, keys in bones.items()
    ]
    places = [keys.values["location"] for keys in bones.values()]
    bases = matrices.compose(np.array(linear), np.array(places))
    return {node.bone: each for node, each in zip(bones, bases, strict=True)}


def _by_generation(nodes: list[Node]) -> list[list[Node]]:
    """First those without a parent. Each later one is placed against what is above it."""
    placed = set(nodes)
    depths = {
        node: sum(above in placed for above in node.lineage()) if node.obj.parent else 0
        for node in nodes
    }
    most = max(depths.values(), default=0)
    return [[node for node in nodes if depths[node] == depth] for depth in range(most + 1)]
