"""The tree of bones and objects that is written, at rest. It is in metres, and has no scale."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Floats, Ints
from ...blender import matrices
from ...blender.dependencies import reachable
from ...blender.hierarchy import bone_above
from ...blender.meshes import points_of
from ...blender.rotation_modes import turns_about
from ...blender.scene_settings import metres_per_unit
from ...blender.temporary_changes import set_temporarily
from ...capture.nodes import Node, has_zero_scale, world_of
from ..replacements import shows_geometry
from .figures import Figure, holder_of, skinning_rig
from .meshes import RestMesh, group_weights, read_rest_mesh
from .skeleton import game_skeleton


@dataclass(eq=False)
class ModelNode:
    name: str
    source: Node
    """What it moves with. An armature or a skin stays where it is, and its bones move."""
    parent: "ModelNode | None"
    rest: Floats
    """(4, 4), in the world."""
    source_rest: Floats
    """(4, 4): where its source is while it is at rest, with any scale that the source has."""
    rig: "ModelNode | None" = None
    """For a bone, its armature."""
    mesh: RestMesh | None = None
    groups: "dict[str, ModelNode]" = field(default_factory=dict)
    """For a skin, the bone of each vertex group."""
    unweighted: Ints | None = None
    """For a skin, the vertices of the group with no name."""
    reach: float = 0.0
    """How far from it the points are that it moves."""

    @property
    def is_armature(self) -> bool:
        return self.rig is None and self.source.obj.type == "ARMATURE"

    @property
    def moves(self) -> bool:
        return not (self.is_armature or self.groups)


class Model:
    """Of one figure. It is read on the current frame, which must be evaluated."""

    def __init__(self, scene: Scene, figure: Figure, *, use_root_motion: bool) -> None:
        self.figure = figure
        self.nodes: list[ModelNode] = []
        """Parents first."""
        self.travel: list[tuple[ModelNode, ModelNode]] = []
        """Each root that is to take the travel, and its pelvis."""
        self.to_metres = np.diag([*[metres_per_unit(scene)] * 3, 1.0])
        self._by_source: dict[Node, ModelNode] = {}
        with ExitStack() as stack:
            for rig in figure.rigs:
                set_temporarily(stack, rig.data, "pose_position", "REST")
            solid = filter(shows_geometry, figure.members)
            meshes = {obj: mesh for obj in solid if (mesh := read_rest_mesh(scene, obj))}
            for rig in figure.rigs:
                skins = {obj: mesh for obj, mesh in meshes.items() if skinning_rig(obj) == rig}
                self._add_rig(rig, skins, use_root_motion and rig == figure.head)
        bpy.context.evaluated_depsgraph_get()
        for obj in figure.members:
            if Node(obj) not in self._by_source:
                self._add_prop(obj, meshes.get(obj))
        self.travel = [pair for pair in self.travel if not self._is_chassis(*pair)]

    def _is_chassis(self, root: ModelNode, pelvis: ModelNode) -> bool:
        """Whether the root is itself the body, and what passed for a pelvis only a wheel."""
        has_mesh = root.reach > 0 or any(node.mesh for node in self.nodes if node.parent == root)
        return has_mesh and not any(node.rig for node in self.nodes if node.parent == pelvis)

    def free_bone_name(self, rig: ModelNode, name: str) -> str:
        data: Any = rig.source.obj.data
        taken = {*data.bones.keys(), *(node.name for node in self.nodes if node.rig == rig)}
        stem = name.encode()[:56].decode(errors="ignore")  # Blender's names have 63 bytes.
        names = (f"{stem}_{number}" if number else stem for number in count())
        return next(each for each in names if each not in taken)

    def _world(self, node: Node) -> Floats:
        return self.to_metres @ world_of(node)

    def _add(self, node: ModelNode) -> ModelNode:
        self.nodes.append(node)
        self._by_source.setdefault(node.source, node)
        return node

    def _add_rig(self, obj: Any, skins: dict[Object, RestMesh], use_root_motion: bool) -> None:
        world = _with_size(self._world(Node(obj)))
        rig = self._add(ModelNode(obj.name, Node(obj), None, _upright(world), world))
        deforming = {bone.name for bone in obj.data.bones if bone.use_deform}
        weights, bare = {}, {}
        for skin, mesh in skins.items():
            if own := {n: each for n, each in group_weights(mesh.data).items() if n in deforming}:
                held = np.concatenate([vertices for vertices, _ in own.values()])
                weights[skin] = own
                bare[skin] = np.setdiff1d(np.arange(len(mesh.data.vertices)), held)
        skeleton = game_skeleton(obj, needs_root=use_root_motion or any(map(len, bare.values())))
        bones: dict[str | None, ModelNode] = {None: rig}
        for name, above in skeleton.parents.items():
            full = world @ np.array(obj.data.bones[name].matrix_local) if name else world
            label = name or self.free_bone_name(rig, "root")
            rest = _rigid(full) if name else rig.rest
            bones[name] = self._add(
                ModelNode(label, Node(obj, name), bones[above], rest, full, rig)
            )
        root = bones[next(iter(skeleton.parents))]
        self._by_source[Node(obj)] = root  # The armature stays behind, so props go with this.
        if use_root_motion:
            self.travel.append((root, bones[skeleton.pelvis]))
        for skin, own in weights.items():
            full = self._world(Node(skin))
            node = ModelNode(skin.name, Node(skin), rig, rig.rest, full, mesh=skins[skin])
            node.groups = {name: bones[name] for name in own}
            if len(bare[skin]):  # These go with their object, and a game's vertices need a bone.
                label = self.free_bone_name(rig, f"{skin.name}_unweighted")
                node.groups[""] = self._add(ModelNode(label, Node(skin), root, rig.rest, full, rig))
                node.unweighted, own[""] = bare[skin], (bare[skin], np.ones(len(bare[skin])))
            self._add(node)
            self._by_source[Node(skin)] = root
            points = matrices.transform(full, points_of(skins[skin].data))
            for name, (vertices, shares) in own.items():
                _note_reach(node.groups[name], points[vertices], shares)

    def _add_prop(self, obj: Object, mesh: RestMesh | None) -> None:
        """It rests as it now stands to its parent, even if a bake has taken it off a bone."""
        parent, full = self._parent_of(obj), _with_size(self._world(Node(obj)))
        if parent:
            now = _with_size(self._world(parent.source))
            full = parent.source_rest @ matrices.inverse(now) @ full
        node = self._add(ModelNode(obj.name, Node(obj), parent, _rigid(full), full, mesh=mesh))
        if mesh:
            _note_reach(node, matrices.transform(full, points_of(mesh.data)), 1.0)

    def _parent_of(self, obj: Object) -> ModelNode | None:
        """The nearest that is written, of all that holds it."""
        for holder in list(reachable([Node(obj)], lambda node: [holder_of(node.obj)]))[1:]:
            among = {node.bone for node in self._by_source if node.obj == holder.obj}
            bone = holder.bone
            if among and bone not in among:
                bone = bone_above(holder.obj, bone, among) or ""
            if found := self._by_source.get(Node(holder.obj, bone)):
                return found
        return None


def _note_reach(node: ModelNode, points: Floats, weights: Floats | float) -> None:
    distances = np.linalg.norm(points - node.rest[:3, 3], axis=1) * weights
    node.reach = max(node.reach, float(distances.max()))


def _rigid(matrix: Floats) -> Floats:
    return matrices.without_scale(matrix[None])[0] if matrix[:3, :3].any() else _moved_to(matrix)


def _moved_to(matrix: Floats) -> Floats:
    return matrices.compose(np.eye(3), matrix[:3, 3])


def _with_size(matrix: Floats) -> Floats:
    """What is scaled to nothing on this frame rests at its own size."""
    return _moved_to(matrix) if has_zero_scale(matrix) else matrix


def _upright(matrix: Floats) -> Floats:
    """Only its place and heading, so without the quarter turn that imported rigs have."""
    w, _, _, z = matrices.to_quaternions(matrices.rotation_of(matrix))
    return matrices.compose(turns_about(np.eye(3)[2], 2 * np.arctan2(z, w)), matrix[:3, 3])
