"""Capture a few objects on one frame, with the code that a bake uses, and change nothing."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...solver.algebra.arrays import Floats
from ..bake.artist_state import transforms
from ..bake.artist_state.ownership import pose_stash
from ..blender import actions, matrices
from ..blender.object_types import has_geometry
from ..blender.scene_settings import baked_frames, metres_per_unit
from ..capture.bodies import add_bodies
from ..capture.characters.dimensions import CharacterSize
from ..capture.colliders.primitives import FittedShape, bounds
from ..capture.colliders.shapes import ShapeCache, ShapeFitter
from ..capture.nodes import Node, world_of
from ..capture.ragdolls.build import add_parts
from ..capture.shot_builder import ShotBuilder
from ..capture.single_frame import single_frame_builder
from ..properties import access
from ..properties.access import is_active, is_character, tumble_of
from ..tools.live.current_recording import current_recording
from .wireframes import AnchorId, ColliderFit


def _is_simulated(node: Node) -> bool:
    if node.bone:
        return tumble_of(node.owner).body.enabled
    return is_active(node.obj) or is_character(node.obj)


class StartPoses:
    """It serves for one moment. Drivers, constraints and NLA strips count as they are now."""

    def __init__(self, scene: Scene) -> None:
        self._first, self._metres = baked_frames(scene).start, metres_per_unit(scene)
        self._has_pre_roll = tumble_of(scene).output.pre_roll > 0
        self.is_now = scene.frame_current_final == self._first and not self._has_pre_roll
        self._current = current_recording(scene)
        self._recorded: dict[tuple[str, str], int] = {}
        if self._current and self._current.recording.frame_count and not self.is_now:
            self._recorded = {name: row for row, name in [*enumerate(self._current.nodes)][::-1]}
        self._known: dict[Node, Floats] = {}
        self._curves = cache(actions.active_curves)

    def __call__(self, node: Node) -> Floats:
        if node not in self._known:
            self._known[node] = world_of(node) if self.is_now else self._rewind(node)
        return self._known[node]

    def _rewind(self, node: Node) -> Floats:
        now = start = world_of(node)
        # A preview poses an object's matrix and leaves its channels, so the two do not agree.
        row = self._recorded.get((node.obj.name_full, node.bone))
        if row is not None and _is_simulated(node):
            return self._from_channels(node) if self._has_pre_roll else self._as_recorded(row, now)
        if (parent := node.parent) is not None:
            start = self(parent) @ matrices.inverse(world_of(parent)) @ now
        if node.obj.animation_data is not None:
            start = start @ matrices.inverse(np.array(node.owner.matrix_basis)) @ self._basis(node)
        return start

    def _as_recorded(self, row: int, now: Floats) -> Floats:
        assert self._current is not None
        recording = self._current.recording
        turn = matrices.from_quaternions(recording.rotations[0, row])
        stretch = matrices.rotation_of(now).T @ now[:3, :3]
        return matrices.compose(turn @ stretch, recording.positions[0, row] / self._metres)

    def _from_channels(self, node: Node) -> Floats:
        if (parent := node.parent) is None:
            return self._basis(node)
        if not node.bone:
            link = transforms.tail_offset(parent) @ np.array(node.obj.matrix_parent_inverse)
        else:
            above = np.array(parent.owner.bone.matrix_local) if parent.bone else np.eye(4)
            link = matrices.inverse(above) @ np.array(node.owner.bone.matrix_local)
        return self(parent) @ link @ self._basis(node)

    def _basis(self, node: Node) -> Floats:
        owner, whole = node.owner, tumble_of(node.obj).stash
        values, mode = transforms.values_of(owner), owner.rotation_mode
        values = transforms.keyed_values(owner, values, self._curves(node.obj), self._first)
        is_plain = self._has_pre_roll and whole.action is None and not whole.parenting.is_set
        if is_plain and (stash := pose_stash(owner)).channels:
            # The pre-roll has moved the bake's first key away from the artist's pose.
            own, mode = transforms.stashed_values(owner, stash), stash.rotation_mode
            values |= {name: own[name] for name in transforms.POSE}
        return transforms.basis(values, mode)


CharacterSizes = dict[int, tuple[CharacterSize, Floats]]
"""By `session_uid`: each as it was last seen on the first frame, and its matrix then."""


class _RecordingFitter(ShapeFitter):
    """Notes what each collider was fitted to, for its handles."""

    def __init__(self, depsgraph: Depsgraph, known: ShapeCache) -> None:
        super().__init__(depsgraph, known)
        self.fits: dict[AnchorId, ColliderFit] = {}
        self.weighs = False

    def fit(self, obj: Object, stretch: Floats, **options: Any) -> FittedShape:
        fit = super().fit(obj, stretch, **options)
        middle, half = np.zeros(3), np.zeros(3)
        if has_geometry(obj):
            middle, half = bounds(self.reader.read(obj).points)
        self.fits[obj.session_uid, ""] = ColliderFit(fit, stretch, middle, 2 * half)
        return fit


class FrameCapture:
    """It serves for one moment."""

    def __init__(
        self, scene: Scene, depsgraph: Depsgraph, known: ShapeCache, character_sizes: CharacterSizes
    ) -> None:
        self.scene, self.depsgraph, self.starts = scene, depsgraph, StartPoses(scene)
        self.shapes = _RecordingFitter(depsgraph, known)
        self.settings = access.tumble_of(scene).overlay
        self.character_sizes, self.skips_props = character_sizes, False
        """In the middle of an edit, a ragdoll goes without its props, which are slow to find."""

    def builder(
        self, objects: list[Object], pose: Callable[[Node], Floats], read: Iterable[Object] = ()
    ) -> ShotBuilder:
        """Of the colliders and ragdolls among `objects`. Those in `read` are only located."""
        ragdolls = list(filter(access.is_ragdoll, objects))
        bodies = list(filter(access.has_collider, objects))
        nodes = [Node(obj) for obj in (*objects, *read)]
        nodes += [Node(obj, bone.name) for obj, _ in nodes for bone in access.pose_bones(obj)]
        nodes += [above for node in nodes if not node.bone for above in node.lineage()]
        simulated = [Node(obj, bone.name) for obj in ragdolls for bone in access.ragdoll_bones(obj)]
        simulated += map(Node, filter(access.is_active, bodies))
        world, first = {node: pose(node) for node in nodes}, baked_frames(self.scene).start
        builder = single_frame_builder(self.scene, first, world, simulated)
        for armature in ragdolls:
            add_parts(builder, armature)
        add_bodies(builder, bodies, self.shapes)
        builder.problems.raise_errors()
        return builder


def body_to_local(builder: ShotBuilder, node: Node) -> Floats:
    """(4, 4): from metres in a node's body to the node's own coordinates."""
    return matrices.inverse(matrices.compose(builder.samples.stretch(node), np.zeros(3)))
