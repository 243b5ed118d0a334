"""Sample poses, keyed settings and deforming meshes on each frame and subframe.

Whatever plays the scene finds it on its first frame, and leaves it there.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...solver.algebra.arrays import Floats
from ...solver.algebra.checks import FARTHEST
from ..blender import matrices
from ..blender.actions import animated_settings
from ..blender.dependencies import Dependencies, hide_unrelated
from ..blender.errors import ProblemLog, SceneError
from ..blender.evaluation import play_frame
from ..blender.geometry import GeometryReader, geometry_source, instancer_stand_ins
from ..blender.meshes import EMPTY_MESH, MeshArrays, read_matrices
from ..blender.object_types import has_geometry
from ..blender.scene_settings import baked_frames, metres_per_unit
from ..blender.time_map import TimeMap
from ..blender.time_slicing import Steps
from ..properties.access import is_active, tumble_of
from ..properties.bone_aliases import alias_path
from .nodes import MovingNodes, Node


@dataclass
class MeshRun:
    """Frames over which a mesh keeps its faces."""

    first: int
    meshes: list[MeshArrays]
    cuts: list[int] = field(default_factory=list)
    """Among the meshes: those that it jumps to."""

    @property
    def frames(self) -> slice:
        return slice(self.first, self.first + len(self.meshes))


class MeshSampler:
    """Reads a mesh again only on frames for which Blender has worked it out again."""

    def __init__(self, objects: Iterable[Object], problems: ProblemLog) -> None:
        self._problems, may_deform = problems, Dependencies().may_deform
        self.watched = [obj for obj in objects if has_geometry(obj) and may_deform(obj)]
        self._meshes: dict[Object, list[MeshArrays]] = {obj: [] for obj in self.watched}
        self._changed: dict[Object, None] = {}

    def play(self, scene: Scene, frame: int) -> None:
        """Go to the next frame, and read it."""
        if not self.watched:
            scene.frame_set(frame)
            return
        updated = play_frame(scene, frame)
        reader = GeometryReader(bpy.context.evaluated_depsgraph_get())
        for obj in self.watched:
            seen = self._meshes[obj]
            mesh = last = seen[-1] if seen else EMPTY_MESH
            # Of an active body it is enough to know that it deforms at all.
            settled = obj in self._changed and is_active(obj)
            if not seen or (updated.get(geometry_source(obj)) and not settled):
                with self._problems.collecting(obj):
                    mesh = reader.read_mesh(obj, last)
                if mesh.has_faces_of(last) and np.array_equal(mesh.points, last.points):
                    mesh = last
                elif seen:
                    self._changed[obj] = None
            seen.append(mesh)

    def runs(self) -> dict[Object, list[MeshRun]]:
        """Of each object whose shape did change."""
        return {obj: _runs(self._meshes[obj]) for obj in self._changed}


def _runs(meshes: list[MeshArrays]) -> list[MeshRun]:
    runs: list[MeshRun] = []
    for frame, mesh in enumerate(meshes):
        if runs and mesh.has_faces_of(runs[-1].meshes[-1]):
            runs[-1].meshes.append(mesh)
        else:
            runs.append(MeshRun(frame, [mesh]))
    return runs


_ENDLESS = 3e38
"""Blender clamps infinity to the largest float."""
_SETTING_PATH = r'(pose\.bones\[".*"\]\.)?tumble[._]|(use_)?gravity|field\.'
_KICKS = (".impulse", ".angular_impulse", ".tumble_impulse", ".jump")


@dataclass
class Samples:
    """The scene as the artist made it, on every frame, in scene units."""

    frames: range
    metres: float
    """Per scene unit."""
    world: dict[Node, Floats]
    """(frames, 4, 4), or (1, 4, 4) for a node that stays still."""
    rigid: dict[Node, Floats]
    """The same without scale: the frame of the node's body."""
    settings: dict[tuple[Object | Scene, str], Floats]
    """(frames, ...) for each of Tumble's data paths that is keyed or driven."""
    shapes: dict[Object, list[MeshRun]] = field(default_factory=dict)
    """Of the colliders whose geometry changes."""
    steps: int = 1
    """Samples to each of the scene's frames. The shot, and every series, has a frame for each."""
    late: dict[Node, Floats] = field(default_factory=dict)
    """(frames - 1, 4, 4): world matrices an `instant` before each frame, of abrupt nodes."""
    cuts: set[int] = field(default_factory=set)
    """The samples on which any node jumps."""
    times: TimeMap | None = None
    """Of the retime that they are of."""

    @property
    def take_rows(self) -> Floats:
        """(frames,): where each is among the samples of the take at its own speed."""
        if self.times is None:
            return np.arange(self.count, dtype=float)
        return np.round(self.index_of(self.times.moments), 9)

    @classmethod
    def at_rest(cls, scene: Scene, frames: range, nodes: list[Node], poses: Floats) -> "Samples":
        """Of nodes that stay at these (nodes, 4, 4) world matrices."""
        unscaled = matrices.compose(matrices.rotation_of(poses), poses[:, :3, 3])
        world, rigid = (dict(zip(nodes, each[:, None], strict=True)) for each in (poses, unscaled))
        return cls(frames, metres_per_unit(scene), world, rigid, {})

    def set_motion(self, node: Node, poses: Floats) -> None:
        self.world[node], self.rigid[node] = poses, matrices.without_scale(poses)

    @property
    def count(self) -> int:
        return (len(self.frames) - 1) * self.steps + 1

    @property
    def instant(self) -> float:
        """The least time, in samples, that is looked into. Blender's time is single precision."""
        farthest = max(abs(self.frames.start), abs(self.frames.stop), 1000)
        return max(1 / 64, 2 ** math.ceil(math.log2(farthest * self.steps / 2**22)))

    def go_to(self, scene: Scene, index: float) -> None:
        frame, part = divmod(index / self.steps, 1)
        scene.frame_set(self.frames.start + int(frame), subframe=part)

    def index_of(self, frame: Any) -> Any:
        return (frame - self.frames.start) * self.steps

    def frame_of(self, index: Any) -> Any:
        """The first of the scene's frames that is no earlier than a sample, or than each."""
        return self.frames.start - (-index // self.steps)

    def moves(self, node: Node) -> bool:
        return len(self.world[node]) > 1

    def setting(self, block: Object | Scene, path: str) -> Floats:
        """(frames, ...), whether it is keyed or not."""
        series = self.series(block, path)
        return np.repeat(series, self.count // len(series), axis=0)

    def series(self, block: Object | Scene, path: str) -> Floats:
        """The same, but (1, ...) if it is not keyed."""
        keyed = self.settings.get((block, self.keyed_path(block, path))) if self.settings else None
        return np.array(block.path_resolve(path))[None] if keyed is None else keyed

    def is_zero(self, block: Any, path: str) -> bool:
        """Whether it is so throughout, and not keyed. Most pushes are, and this is quick to ask."""
        if self.settings and (block, self.keyed_path(block, path)) in self.settings:
            return False
        value = block.path_resolve(path)
        return not (value if isinstance(value, int | float) else any(value[:]))

    def keyed_path(self, block: Object | Scene, path: str) -> str:
        """Keys made in a bone's panel are on the setting's alias."""
        alias = alias_path(path) if path.startswith("pose.") else path
        return alias if (block, alias) in self.settings else path

    def stretch(self, node: Node) -> Floats:
        """(3, 3): from the node's own coordinates to its body's, in metres, at the start."""
        return self.rigid[node][0, :3, :3].T @ self.world[node][0, :3, :3] * self.metres

    def stretches(self, node: Node) -> Floats:
        """(frames or 1, 3, 3): the same on every frame."""
        turns = self.rigid[node][:, :3, :3].swapaxes(1, 2)
        return turns @ self.world[node][:, :3, :3] * self.metres

    def changes_scale(self, node: Node) -> bool:
        if not self.moves(node):
            return False
        stretches = self.stretches(node)
        slack = matrices.TOLERANCE * matrices.scales(stretches).max(axis=0)
        return bool((np.ptp(stretches, axis=0) > slack).any())

    def start(self, node: Node) -> Floats:
        """(4, 4): the body's frame at the start, in metres."""
        frame = self.rigid[node][0].copy()
        frame[:3, 3] *= self.metres
        return frame


def sample_scene(
    scene: Scene,
    nodes: Iterable[Node],
    colliders: Iterable[Object],
    problems: ProblemLog,
    frames: range | None = None,
) -> Steps[Samples]:
    """The scene must be on its first frame, and is left there. It plays only if it has to."""
    frames = frames or baked_frames(scene)
    nodes = list(dict.fromkeys(nodes))
    movers = MovingNodes()
    moving = [node for node in nodes if node in movers]
    blocks: list[Object | Scene] = [scene, *dict.fromkeys(node.obj for node in nodes)]
    values: dict[tuple[Object | Scene, str], list[Floats]] = {
        (block, path): [] for block in blocks for path in animated_settings(block, _SETTING_PATH)
    }
    samples = Samples.at_rest(scene, frames, nodes, PoseReader(scene, nodes, problems).read())
    shapes = MeshSampler(colliders, problems)
    if moving or values or shapes.watched:
        reader = PoseReader(scene, moving, problems)
        poses = np.empty((len(moving), len(frames), 4, 4))
        with hide_unrelated(scene, [*(node.obj for node in nodes), *instancer_stand_ins()]):
            for index, frame in enumerate(frames):
                shapes.play(scene, frame)
                poses[:, index] = reader.read()
                for (block, path), series in values.items():
                    series.append(np.array(block.path_resolve(path)))
                yield
        scene.frame_set(frames[0])
        for index in np.flatnonzero((poses != poses[:, :1]).any(axis=(1, 2, 3))):
            samples.set_motion(moving[index], poses[index])
    samples.settings = {key: np.array(series) for key, series in values.items()}
    samples.shapes = shapes.runs()
    _check_keyed_settings(samples.settings, problems)
    return samples


def collapse_if_constant(series: Floats) -> Any:
    """Its one value, if it never changes."""
    return series if (series != series[0]).any() else series[0]


def is_finite(numbers: Any) -> bool:
    if isinstance(numbers, np.ndarray):
        return bool(np.abs(numbers).max(initial=0) < _ENDLESS)
    if not hasattr(numbers, "__len__"):
        return bool(abs(numbers) < _ENDLESS)
    numbers = numbers[:]  # Blender is slow to go through its own arrays.
    return sum(map(abs, numbers)) < _ENDLESS or all(abs(each) < _ENDLESS for each in numbers)


def _check_keyed_settings(
    settings: dict[tuple[Object | Scene, str], Floats], problems: ProblemLog
) -> None:
    for (block, path), numbers in settings.items():
        if numbers.dtype.kind == "f" and not is_finite(numbers):
            owner = "the scene " if isinstance(block, Scene) else ""
            fault = "NaN" if np.isnan(numbers).any() else "infinity"
            text = f'The keys or driver of {path} on {owner}"{block.name}" give {fault}. Mend them'
            if isinstance(block, Scene):
                raise SceneError(text)
            problems.add_error(SceneError(text, block))


class PoseReader:
    """Reads the present world matrices of some nodes in bulk."""

    def __init__(self, scene: Scene, nodes: list[Node], problems: ProblemLog) -> None:
        self._objects, self._nodes, self._problems = scene.objects, nodes, problems
        self._limits = np.array([_ENDLESS] * 3 + [min(FARTHEST / metres_per_unit(scene), _ENDLESS)])
        places = {obj: place for place, obj in enumerate(scene.objects)}
        self._places = np.array([places.get(node.obj, 0) for node in nodes], dtype=int)
        # A parent need not be in the scene.
        self._outsiders = [row for row, node in enumerate(nodes) if node.obj not in places]
        self._bones: dict[Any, tuple[list[int], list[int]]] = {}
        for row, node in enumerate(nodes):
            if node.bone and node.obj.pose:
                rows, bones = self._bones.setdefault(node.obj, ([], []))
                rows.append(row)
                bones.append(node.obj.pose.bones.find(node.bone))

    def read(self) -> Floats:
        """(nodes, 4, 4). A node whose matrix is out of range is left out, and reads as unmoved."""
        result = read_matrices(self._objects, "matrix_world").astype(float)[self._places]
        for row in self._outsiders:
            result[row] = np.array(self._nodes[row].obj.matrix_world)
        for armature, (rows, bones) in self._bones.items():
            result[rows] = result[rows] @ read_matrices(armature.pose.bones, "matrix")[bones]
        if not (in_range := np.abs(result[:, :3]) < self._limits).all():
            for row in np.flatnonzero(~in_range.all(axis=(1, 2))):
                self._leave_out(self._nodes[row], result[row])
                result[row] = np.eye(4)
        return result

    def _leave_out(self, node: Node, matrix: Floats) -> None:
        """Blame the topmost object that has the fault, since all below that inherit it."""
        source = node
        for above in node.lineage():
            if not (np.abs(np.array(above.obj.matrix_world)[:3]) < self._limits).all():
                source = Node(above.obj)
        fault = (
            f"{source.label}: position must be within ±{FARTHEST:g} m"
            if is_finite(matrix)
            else f"The transform of {source.label} is not a number, or infinite"
        )
        error = SceneError(f"{fault}. Reset it, or mend its keys", source.obj)
        self._problems.add_error(error, node.obj)


def with_subframes(scene: Scene, samples: Samples, problems: ProblemLog) -> Samples:
    """Poses are read on the subframes. Settings and meshes are filled in as the solver would have
    done, since a cloth, a cache or a driver may have nothing to say between two frames."""
    if (steps := tumble_of(scene).output.subframes + 1) == 1:
        return samples
    fine = replace(samples, steps=steps, world=dict(samples.world), rigid=dict(samples.rigid))
    fine.settings = {
        key: spread_setting(key[1], values, steps) for key, values in samples.settings.items()
    }
    fine.shapes = {
        obj: [_spread_run(run, fine) for run in runs] for obj, runs in samples.shapes.items()
    }
    if moving := list(filter(samples.moves, samples.world)):
        reader = PoseReader(scene, moving, problems)
        poses = np.empty((len(moving), fine.count, 4, 4))
        poses[:, ::steps] = [samples.world[node] for node in moving]
        for index in range(fine.count):
            if index % steps:
                fine.go_to(scene, index)
                poses[:, index] = reader.read()
        scene.frame_set(samples.frames.start)
        for node, own in zip(moving, poses, strict=True):
            fine.set_motion(node, own)
    return fine


def spread_setting(path: str, values: Floats, steps: int) -> Floats:
    """From its values on whole frames to those on `steps` samples to each."""
    frames, parts = np.divmod(np.arange((len(values) - 1) * steps + 1), steps)
    before, after = values[frames], values[frames + (parts > 0)]
    shares = (parts / steps).reshape(-1, *[1] * (values.ndim - 1))
    if path.endswith(".animated"):  # It is let go on the last frame that it follows.
        return before & after
    if path.endswith(_KICKS):
        return before * (shares == 0)
    if values.dtype.kind != "f" or path.endswith(".time_scale"):
        return before
    return before + shares * (after - before)


def _spread_run(run: MeshRun, fine: Samples) -> MeshRun:
    steps = fine.steps
    meshes = [
        replace(one, points=one.points + step / steps * (other.points - one.points))
        if step and one is not other and frame not in run.cuts
        else one
        for frame, (one, other) in enumerate(pairwise([*run.meshes, run.meshes[-1]]), 1)
        for step in range(steps)
    ]
    cuts = [frame * steps for frame in run.cuts]
    return MeshRun(run.first * steps, meshes[: fine.count - run.first * steps], cuts)
