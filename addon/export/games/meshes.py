"""What an object shows at rest, as a new mesh with its modifiers applied and its shape keys."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Floats, Ints
from ...blender.geometry import REALIZED, geometry_copy, may_instance
from ...blender.meshes import points_of

_LEAST_WEIGHT = 1e-4
"""Blender and its exporters take less for none."""


@dataclass
class RestMesh:
    data: Any
    """In the object's own space."""
    shapes: dict[str, Floats] = field(default_factory=dict)
    """The points of each shape key."""
    values: dict[str, float] = field(default_factory=dict)
    """The value that each has now."""
    lost_shapes: list[str] = field(default_factory=list)
    """Those for which the modifiers give another number of points."""


def read_rest_mesh(scene: Scene, obj: Any) -> RestMesh | None:
    """None if it has no faces. Its armatures must be in their rest position."""
    keys = obj.data.shape_keys if obj.type == "MESH" else None
    with ExitStack() as stack:
        source = obj
        if obj.type == "MESH":
            source = _plain_copy(obj)
            _show(stack, scene, source)
        shown = source
        if obj.type != "MESH" or may_instance(obj):
            shown = geometry_copy(source, "Tumble Rest", REALIZED)
            _show(stack, scene, shown)
        mesh = RestMesh(_new_mesh(shown))
        for block in source.data.shape_keys.key_blocks[1:] if keys and keys.use_relative else ():
            block.value = 1
            points = points_of(shown.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)
            block.value = 0
            if len(points) == len(mesh.data.vertices):
                mesh.shapes[block.name] = points
                mesh.values[block.name] = obj.data.shape_keys.key_blocks[block.name].value
            else:
                mesh.lost_shapes.append(block.name)
    return mesh if mesh.data.polygons else None


def _plain_copy(obj: Any) -> Any:
    """Shown, with no keys, and with its shape keys at zero and free to be set."""
    copy = obj.copy()
    copy.animation_data_clear()
    copy.hide_viewport = copy.show_only_shape_key = False
    if obj.data.shape_keys:
        copy.data = obj.data.copy()
        copy.data.shape_keys.animation_data_clear()
        for block in copy.data.shape_keys.key_blocks:
            block.slider_min, block.slider_max, block.value = -1, 1, 0
    return copy


def _show(stack: ExitStack, scene: Scene, obj: Object) -> None:
    scene.collection.objects.link(obj)
    stack.callback(bpy.data.objects.remove, obj)


def _new_mesh(obj: Object) -> Any:
    depsgraph = bpy.context.evaluated_depsgraph_get()
    evaluated = obj.evaluated_get(depsgraph)
    mesh: Any = bpy.data.meshes.new_from_object(
        evaluated, preserve_all_data_layers=True, depsgraph=depsgraph
    )
    for index, slot in enumerate(evaluated.material_slots[: len(mesh.materials)]):
        mesh.materials[index] = slot.material and slot.material.original
    return mesh


def group_weights(mesh: Any) -> dict[str, tuple[Ints, Floats]]:
    """The vertices that each vertex group holds, and their weights."""
    holder = bpy.data.objects.new("Tumble Groups", mesh)  # Only an object tells their names.
    names = holder.vertex_groups.keys()
    bpy.data.objects.remove(holder)
    found = [(v.index, each.group, each.weight) for v in mesh.vertices for each in v.groups]
    table = np.array(found).reshape(-1, 3)
    table = table[table[:, 2] > _LEAST_WEIGHT]
    rows = {name: table[table[:, 1] == index] for index, name in enumerate(names)}
    return {name: (own[:, 0].astype(int), own[:, 2]) for name, own in rows.items() if len(own)}
