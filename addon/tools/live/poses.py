"""Pose everything as on one frame of a run that may still be going on, and store nothing.

Blender draws evaluated copies. A pose is written to the artist's data, evaluated, and at once
written back with `foreach_set`, which Blender does not notice. So the copies keep the pose, and no
save, autosave, undo step or render can ever meet it.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ....solver import Recording
from ....solver.algebra.arrays import Floats
from ....solver.shots.recording import BY_FRAME
from ...bake.keyframes import KeysByNode
from ...bake.local_transforms import LocalTransforms, shown_stretches
from ...bake.vehicles.motion import steered_poses, vehicle_motions
from ...blender import matrices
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
        self._stretches = {node: _stretches(builder, node) for node in nodes}
        self._generations = _by_generation(nodes)
        self._recording: Recording | None = None
        self._steered: dict[Node, Floats] = {}
        self._bones: dict[Object, dict[str, Floats]] = {}
        self._due = 0.0
        self._shown: set[Object] = set()

    def extend(self, scene: Scene, recording: Recording, *, at_once: bool = False) -> bool:
        """Returns whether there are more frames now. One given `at_once` is always taken."""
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
            transforms = LocalTransforms(scene, builder, whole, self._steered)
            self._bones = {obj: _bases(transforms.bones(obj).keys) for obj in transforms.ragdolls}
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
    found = {}
    for node, keys in bones.items():
        scale = keys.values.get("scale", np.array([node.owner.scale]))
        linear = keys.rotations * scale[:, None]
        found[node.bone] = matrices.compose(linear, keys.values["location"])
    return found


def _by_generation(nodes: list[Node]) -> list[list[Node]]:
    """First those without a parent. Each later one is placed against what is above it."""
    placed = set(nodes)
    depths = {
        node: sum(above in placed for above in node.lineage()) if node.obj.parent else 0
        for node in nodes
    }
    most = max(depths.values(), default=0)
    return [[node for node in nodes if depths[node] == depth] for depth in range(most + 1)]


_POSE = {
    "location": 3,
    "rotation_euler": 3,
    "rotation_quaternion": 4,
    "rotation_axis_angle": 4,
    "scale": 3,
}
_DELTAS = {"delta_location": 3, "delta_rotation_euler": 3, "delta_rotation_quaternion": 4}

_overrides: list["PoseOverride"] = []


def is_overriding() -> bool:
    """Whether the updates that Blender now reports are the preview's own, and no edits."""
    return bool(_overrides)


class PoseOverride:
    def __init__(self) -> None:
        self._saved: list[tuple[Any, str, Floats]] = []
        self._save_all(bpy.data.objects, {**_POSE, **_DELTAS, "matrix_parent_inverse": 16})

    def mute_constraints(self, owner: Any) -> None:
        """Of an object or bone, as a bake does."""
        if constraints := owner.constraints:
            self._save(constraints, "mute", np.empty(len(constraints), bool))
            constraints.foreach_set("mute", [True] * len(constraints))
            owner.id_data.update_tag(refresh={"OBJECT"})

    def place(self, obj: Any, world: Floats) -> None:
        """An object that has a parent must have been evaluated since that was placed."""
        wanted = Matrix(world.tolist())
        if obj.parent is not None:  # Unlike its own transform, this can hold any skew.
            basis = obj.matrix_basis
            change = obj.matrix_world.inverted_safe() @ wanted
            obj.matrix_parent_inverse @= basis @ change @ basis.inverted_safe()
        elif obj.animation_data and obj.animation_data.drivers:
            _place_by_deltas(obj, wanted)
        else:
            obj.matrix_basis = wanted

    def pose(self, armature: Object, bases: dict[str, Floats]) -> None:
        bones: Any = armature.pose.bones  # type: ignore[union-attr]
        self._save_all(bones, _POSE)
        for name, basis in bases.items():
            if (bone := bones.get(name)) is not None:
                self.mute_constraints(bone)
                bone.matrix_basis = Matrix(basis.tolist())
        armature.update_tag(refresh={"DATA"})

    def restore(self) -> None:
        for items, name, values in reversed(self._saved):
            items.foreach_set(name, values)

    def _save_all(self, items: Any, sizes: dict[str, int]) -> None:
        count = len(items)
        for name, size in sizes.items():
            self._save(items, name, np.empty(count * size, np.float32))

    def _save(self, items: Any, name: str, values: Floats) -> None:
        items.foreach_get(name, values)
        self._saved.append((items, name, values))


@contextmanager
def override_poses(depsgraph: Depsgraph) -> Iterator[PoseOverride]:
    override = PoseOverride()
    _overrides.append(override)
    try:
        yield override
        depsgraph.update()
    finally:
        _overrides.remove(override)
        override.restore()


def _place_by_deltas(obj: Any, wanted: Matrix) -> None:
    """Its drivers would overrule its own transform, and Blender would notice their being muted."""
    obj.delta_location = wanted.translation - obj.location
    obj.delta_rotation_euler, obj.delta_rotation_quaternion = (0, 0, 0), (1, 0, 0, 0)
    if obj.rotation_mode == "AXIS_ANGLE":  # It has no delta.
        obj.matrix_basis = wanted
        return
    turn = (wanted.to_3x3() @ obj.matrix_basis.to_3x3().inverted_safe()).to_quaternion()
    obj.delta_rotation_quaternion = turn
    if obj.rotation_mode != "QUATERNION":
        obj.delta_rotation_euler = turn.to_euler(obj.rotation_mode)
