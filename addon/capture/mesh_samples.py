"""Sample the meshes of the colliders that deform while the scene plays."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..blender.dependencies import Dependencies
from ..blender.errors import ProblemLog
from ..blender.evaluation import play_frame
from ..blender.geometry import GeometryReader, geometry_source
from ..blender.meshes import EMPTY_MESH, MeshArrays
from ..blender.object_types import has_geometry
from ..properties.access import is_active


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
