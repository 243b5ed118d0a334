"""Closed meshes as arrays: their separate parts, and Blender's exact Boolean of two."""

from dataclasses import dataclass, replace
from typing import Any, Self

import bpy
import numpy as np

from ....solver.algebra.arrays import Flags, Ints
from ....solver.algebra.graphs import components
from ....solver.algebra.grouping import split_by
from ...blender.meshes import new_mesh, points_and_triangles, read_array
from ...blender.modes import temporary_scene
from ...blender.tri_mesh import TriMesh
from ...capture.concave.clean_mesh import CleanMesh

_DUST = 1e-12


@dataclass(frozen=True, eq=False)
class Solid(CleanMesh):
    is_cut: Flags
    """Of each triangle: whether a cut made it."""

    @classmethod
    def of(cls, mesh: TriMesh, *, is_cut: bool) -> Self:
        return cls(mesh.points, mesh.triangles, np.full(len(mesh.triangles), is_cut))

    def only(self, kept: Flags | Ints) -> Self:
        return replace(super().only(kept), is_cut=self.is_cut[kept])


def boolean(solid: Solid, cutter: Solid | None = None, *, use_self: bool = True) -> Solid:
    """What lies within both, or with no cutter the solid's union with itself.

    Without `use_self` it is much quicker, but goes wrong if any two faces of one mesh cross.
    """
    data: Any = bpy.data
    made: list[Any] = []
    try:
        with temporary_scene() as scene:
            for each in filter(None, (solid, cutter)):
                mesh = new_mesh("Tumble Operand", each)
                mesh.attributes.new("cut", "BOOLEAN", "FACE").data.foreach_set("value", each.is_cut)
                made += [data.objects.new(mesh.name, mesh), mesh]
                scene.collection.objects.link(made[-2])
            modifier = made[0].modifiers.new("Boolean", "BOOLEAN")
            modifier.solver, modifier.use_self = "EXACT", use_self
            if cutter:
                modifier.operation, modifier.object = "INTERSECT", made[2]
            else:
                modifier.operation, modifier.operand_type = "UNION", "COLLECTION"
            result = made[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
            if not result.polygons:
                return solid.only(np.zeros(0, int))
            faces = read_array(result.loop_triangle_polygons, "value", 1, np.int32)[:, 0]
            is_cut = read_array(result.attributes["cut"].data, "value", 1, bool)[faces, 0]
            return Solid(*points_and_triangles(result), is_cut)
    finally:
        data.batch_remove(made)


def lumps(solid: Solid) -> list[Solid]:
    """Its separate parts, each with the cavities that it holds."""
    labels = components(solid.edges, len(solid.points))[solid.triangles[:, 0]]
    shells = sorted(
        ((solid.only(faces), faces) for faces in split_by(labels)), key=lambda each: each[0].volume
    )
    outer = {shell: [faces] for shell, faces in shells if shell.volume > _DUST}
    for shell, faces in shells:
        if shell.volume < -_DUST:
            around = (each for each in outer if each.volume > -shell.volume)
            holder = next((each for each in around if each.layers(shell.middles[:1])[0]), None)
            if holder is None:  # It is only inside out.
                outer[Solid(shell.points, shell.triangles[:, ::-1], shell.is_cut)] = []
            else:
                outer[holder].append(faces)
    return [
        solid.only(np.concatenate(parts)) if len(parts) > 1 else shell
        for shell, parts in outer.items()
    ]
