"""Capture a few objects on one frame, with the code that a bake uses, and change nothing."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...solver.algebra.arrays import Floats
from ..blender import matrices
from ..blender.object_types import has_geometry
from ..blender.scene_settings import baked_frames
from ..capture.bodies import add_bodies
from ..capture.characters.dimensions import CharacterSize
from ..capture.colliders.primitives import FittedShape, bounds
from ..capture.colliders.shapes import ShapeCache, ShapeFitter
from ..capture.nodes import Node
from ..capture.ragdolls.build import add_parts
from ..capture.shot_builder import ShotBuilder
from ..capture.single_frame import single_frame_builder
from ..properties import access
from .start_poses import StartPoses
from .wireframes import AnchorId, ColliderFit

CharacterSizes = dict[int, tuple[CharacterSize, Floats]]
"""By `session_uid`: each as it was last seen on the first frame, and its matrix then."""


class _RecordingFitter(ShapeFitter):
    """Notes what each collider was fitted to, for its handles."""

    def __init__(self, depsgraph: Depsgraph, known: ShapeCache) -> None:
        super().__init__(depsgraph, known)
        self.fits: dict[AnchorId, ColliderFit] = {}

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
