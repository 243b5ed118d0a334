"""Record the meshes that objects show on each frame, and replay them with keys and shape keys."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ...solver.algebra.arrays import Flags, Floats
from ..blender import actions, matrices
from ..blender.evaluation import play_frame
from ..blender.fcurves import fill_curve
from ..blender.meshes import EMPTY_MESH, corners_of, points_of, read_array
from ..blender.object_types import instanced_collection
from ..blender.scene_settings import scene_frames

MOST_POINTS = 10_000_000
"""For one object, over all frames. They take about 250 MB of a glTF file."""
POINTS_PER_POSE = 5
"""What an instance on one frame counts as."""
_SHAPE_ERROR = 2e-5
"""Of shape keys, as a share of the mesh's size."""


@dataclass
class MeshTrack:
    """An object's own faces or one of its instances, for as long as the faces stay the same."""

    name: str
    data: Any
    """A new mesh, as it was first seen. Or a light."""
    indices: list[int] = field(default_factory=list)
    """Of the frames on which it was seen."""
    poses: list[Floats] = field(default_factory=list)
    """In its owner's space."""
    shapes: list[Floats] = field(default_factory=list)
    """(n, 3) points. Until they move, they are the same array."""
    is_static: bool = False
    """Whether its first frame stands for all."""

    def shown(self, count: int) -> Flags:
        return np.isin(np.arange(count), self.indices) | self.is_static

    @property
    def deforms(self) -> bool:
        return any(shape is not self.shapes[0] for shape in self.shapes)

    def is_still(self, count: int) -> bool:
        moves = np.ptp(self.poses, axis=0).max() > 1e-5
        return bool(self.shown(count).all()) and not (moves or self.deforms)


@dataclass(frozen=True)
class _MeshState:
    faces: int
    """A hash of all but the points."""
    points: Floats

    @cached_property
    def shape(self) -> int:
        return hash(self.points.tobytes())


class MeshRecorder:
    """Objects that grow past `MOST_POINTS` are put in `too_large`, and followed no further."""

    def __init__(self, scene: Scene, switches: dict[Object, Flags]) -> None:
        self._scene, self._switches = scene, switches
        self._points = Counter[Object]()
        self._meshes: dict[Any, Any] = {}
        self._states: dict[int, _MeshState | None] = {}
        self.too_large: set[Object] = set()

    def record(
        self, faces_of: Iterable[Object], instances_of: Iterable[Object]
    ) -> tuple[dict[Object, list[MeshTrack]], dict[Object, list[MeshTrack]]]:
        faces: dict[Object, dict[Any, MeshTrack]] = {obj: {} for obj in faces_of}
        instances: dict[Object, dict[Any, MeshTrack]] = {obj: {} for obj in instances_of}
        owners = {*faces, *instances}
        changing = self._changing(owners) if owners else owners
        for index, frame in enumerate(scene_frames(self._scene)):
            if not (wanted := (changing if index else owners) - self.too_large):
                break
            self._scene.frame_set(frame)
            depsgraph = bpy.context.evaluated_depsgraph_get()
            self._states.clear()
            for obj in wanted & faces.keys():
                self._note(obj, faces[obj], (), obj.evaluated_get(depsgraph), index, np.eye(4))
            if instancers := {obj: instances[obj] for obj in wanted & instances.keys()}:
                self._note_instances(depsgraph, instancers, index)
        for obj in owners - changing:
            for track in (*faces.get(obj, {}).values(), *instances.get(obj, {}).values()):
                track.is_static = True
        return _listed(faces), _listed(instances)

    def _changing(self, objects: set[Object]) -> set[Object]:
        """Blender evaluates all that may depend on time on every frame, so one frame tells."""

        def plays(obj: Object) -> bool:
            members = collection.all_objects if (collection := instanced_collection(obj)) else ()
            return any(each in updated or each in hidden or plays(each) for each in members)

        hidden = {obj for obj, shown in self._switches.items() if shown.any() != shown.all()}
        self._scene.frame_set(self._scene.frame_start)
        flattened = {obj for obj in objects if not obj.matrix_world.determinant()}
        updated = play_frame(self._scene, self._scene.frame_start + 1)
        return flattened | {
            obj
            for obj in objects
            if updated.get(obj) or obj.instance_type in ("VERTS", "FACES") or plays(obj)
        }

    def _note_instances(
        self, depsgraph: Depsgraph, owners: dict[Object, dict[Any, MeshTrack]], index: int
    ) -> None:
        worlds = {obj: np.array(obj.evaluated_get(depsgraph).matrix_world) for obj in owners}
        inverses = {obj: np.linalg.inv(each) for obj, each in worlds.items() if np.linalg.det(each)}
        instances: Any = depsgraph.object_instances
        for each in instances:
            if not each.is_instance or (owner := each.parent.original) not in inverses:
                continue
            # A curve or a text is listed once as itself, and once more as the mesh that it makes.
            if each.object.type not in ("MESH", "LIGHT") or owner in self.too_large:
                continue
            source = each.object.original
            if instanced_collection(owner) and not self._is_rendered(source, depsgraph, index):
                continue
            pose = inverses[owner] @ np.array(each.matrix_world)
            self._count(owner, POINTS_PER_POSE)
            self._note(
                owner, owners[owner], (source, *each.persistent_id), each.object, index, pose
            )

    def _is_rendered(self, obj: Object, depsgraph: Depsgraph, index: int) -> bool:
        if obj in self._switches:
            return bool(self._switches[obj][index])
        return not obj.evaluated_get(depsgraph).hide_render

    def _note(
        self,
        owner: Object,
        tracks: dict[Any, MeshTrack],
        identity: tuple[Any, ...],
        evaluated: Any,
        index: int,
        pose: Floats,
    ) -> None:
        address = evaluated.data.as_pointer()
        if address not in self._states:
            self._states[address] = _read(evaluated)
        if (state := self._states[address]) is None:
            return
        if (track := tracks.get((identity, state.faces))) is None:
            data = self._copy(owner, evaluated, state)
            track = tracks[identity, state.faces] = MeshTrack(evaluated.original.name, data)
        last = track.shapes[-1] if track.shapes else state.points
        is_same = last is state.points or np.array_equal(last, state.points)
        self._count(owner, 0 if is_same else len(last))
        track.indices.append(index)
        track.poses.append(pose)
        track.shapes.append(last if is_same else state.points)

    def _copy(self, owner: Object, evaluated: Any, state: _MeshState) -> Any:
        """Instances of one mesh share one copy."""
        if evaluated.type == "LIGHT":
            return evaluated.data.original
        materials = [slot.material and slot.material.original for slot in evaluated.material_slots]
        key = evaluated.data.as_pointer(), state.faces, state.shape, *materials
        if key not in self._meshes:
            mesh = bpy.data.meshes.new_from_object(evaluated)
            for slot, material in enumerate(materials[: len(mesh.materials)]):
                mesh.materials[slot] = material
            self._meshes[key] = mesh
            self._count(owner, len(state.points))
        return self._meshes[key]

    def _count(self, owner: Object, points: int) -> None:
        self._points[owner] += points
        if self._points[owner] > MOST_POINTS:
            self.too_large.add(owner)


def _read(evaluated: Any) -> _MeshState | None:
    if evaluated.type == "LIGHT":
        return _MeshState(0, EMPTY_MESH.points)
    mesh = evaluated.data
    if not mesh.polygons:
        return None
    points = points_of(mesh)
    faces = [corners_of(mesh)]
    if slots := mesh.attributes.get("material_index"):
        faces.append(read_array(slots.data, "value", 1, np.int32))
    return _MeshState(hash((len(points), *(each.tobytes() for each in faces))), points)


def _listed(found: dict[Object, dict[Any, MeshTrack]]) -> dict[Object, list[MeshTrack]]:
    return {obj: list(tracks.values()) for obj, tracks in found.items()}


def keyed_object(track: MeshTrack, name: str, first: int) -> Object:
    """`first` is the frame that the track's indices count from."""
    obj: Any = bpy.data.objects.new(name, track.data)
    frames, poses, shapes = first + np.array(track.indices), np.array(track.poses), track.shapes
    is_skewed = obj.type == "MESH" and not matrices.is_orthogonal(poses)
    if is_skewed:  # No file can hold a skew, so the points take it.
        shapes = [matrices.transform(*pair) for pair in zip(poses, shapes, strict=True)]
    else:
        _key_poses(obj, frames, poses)
    if is_skewed or track.deforms:
        obj.data = track.data.copy()
        obj.data.vertices.foreach_set("co", np.ravel(shapes[0]))
        if is_skewed and matrices.is_mirrored(poses[0]):
            obj.data.flip_normals()
        _key_shapes(obj, frames, shapes)
    return obj


def _key_poses(obj: Object, frames: Floats, poses: Floats) -> None:
    obj.rotation_mode = "QUATERNION"
    children = zip(*(Matrix(pose).decompose() for pose in poses.tolist()), strict=True)
    places, turns, scales = map(np.array, children)
    turns = matrices.without_flips(turns, turns[0])
    for name, values in (("location", places), ("rotation_quaternion", turns), ("scale", scales)):
        setattr(obj, name, values[0])
        if np.ptp(values, axis=0).max() > 1e-6:
            _key(obj, name, frames, values)


def _key_shapes(obj: Object, frames: Floats, shapes: list[Floats]) -> None:
    weights = _blends(shapes)
    if len(weights) > 1:
        obj.shape_key_add(name="Basis")
    for index in sorted(weights)[1:]:
        block: Any = obj.shape_key_add(name=f"Frame {frames[index]}", from_mix=False)
        block.data.foreach_set("co", np.ravel(shapes[index]))
        is_near = np.convolve(weights[index], np.ones(3))[1:-1] > 0
        _key(block, "value", frames[is_near], weights[index][is_near, None])


def _blends(shapes: list[Floats]) -> dict[int, Floats]:
    """The few shapes that make all of them, by index, each with its weight on every frame.

    Douglas and Peucker's method: a shape is kept unless it is a blend of the two kept around it.
    """
    tolerance = _SHAPE_ERROR * max(np.ptp(shape, axis=0).max() for shape in shapes)
    kept, shares = {0, len(shapes) - 1}, np.zeros(len(shapes))
    spans = [(0, len(shapes) - 1)]
    while spans:
        start, end = spans.pop()
        step = shapes[end] - shapes[start].astype(float)
        length, errors = np.square(step).sum() or 1.0, {}
        for index in range(start + 1, end):
            offset = shapes[index] - shapes[start]
            shares[index] = np.clip((offset * step).sum() / length, 0, 1)
            errors[index] = np.abs(offset - shares[index] * step).max()
        if errors and errors[worst := max(errors, key=errors.__getitem__)] > tolerance:
            kept.add(worst)
            spans += [(start, worst), (worst, end)]
    weights = {index: (np.arange(len(shapes)) == index).astype(float) for index in kept}
    for start, end in pairwise(sorted(kept)):
        between = slice(start + 1, end)
        weights[start][between], weights[end][between] = 1 - shares[between], shares[between]
    return weights


def _key(owner: Any, name: str, frames: Floats, values: Floats) -> None:
    """Linear keys from (frames, width) values."""
    owner.keyframe_insert(name)  # This makes the action and the curves, in any version.
    path = owner.path_from_id(name)
    for curve in actions.played_fcurves(owner.id_data.animation_data):
        if curve.data_path == path:
            curve.keyframe_points.clear()
            fill_curve(curve, frames, values[:, curve.array_index])
