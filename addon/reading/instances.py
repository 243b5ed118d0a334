"""The meshes that an object shows as instances: a collection's, or those of Geometry Nodes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Depsgraph, Object, Scene

from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..basics.meshes import Surface, evaluated_surface
from ..properties.access import shown_collection

_INSTANCING_NODES = ("Instance", "ObjectInfo", "CollectionInfo", "StringToCurves", "Import", "Bake")

_stand_ins: dict[ID, Object] = {}
"""Filled only while a scene is staged."""


def may_instance(obj: Object) -> bool:
    modifiers: Any = obj.modifiers
    trees = [each.node_group for each in modifiers if each.type == "NODES" and each.show_viewport]
    if shown_collection(obj) is not None or (trees and obj.type != "MESH"):
        return True
    seen = set()
    while trees:
        if (tree := trees.pop()) is not None and tree not in seen:
            seen.add(tree)
            if any(word in node.bl_idname for node in tree.nodes for word in _INSTANCING_NODES):
                return True
            trees += [getattr(node, "node_tree", None) for node in tree.nodes]
    return False


def shower_of(obj: Object) -> Object:
    """The object to read this one's geometry from."""
    return _stand_ins.get(shown_collection(obj) or obj, obj)


def staged_showers() -> list[Object]:
    return list(_stand_ins.values())


@contextmanager
def standing_in(scene: Scene, objects: Iterable[Object]) -> Iterator[None]:
    """Show each instancer again at the origin. Blender lists no instances of what is hidden, and
    gives the rest in world space, whose rounding would make equal shapes differ."""
    made: dict[ID, Object] = {}
    try:
        for obj in filter(may_instance, objects):
            if (source := shown_collection(obj) or obj) not in _stand_ins:
                made[source] = _stand_ins[source] = _stand_in(obj)
                scene.collection.objects.link(made[source])
        yield
    finally:
        for shown in made:
            del _stand_ins[shown]
        blocks: list[Any] = list(made.values())
        blocks += [block for each in blocks for block in (each.data, each.modifiers[0].node_group)]
        if blocks:
            bpy.data.batch_remove(blocks)


def _stand_in(obj: Object) -> Object:
    name = "Tumble Stand-in"
    data: Any = bpy.data
    tree = data.node_groups.new(name, "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    info = tree.nodes.new("GeometryNodeObjectInfo")
    info.inputs["Object"].default_value = obj
    tree.links.new(info.outputs["Geometry"], tree.nodes.new("NodeGroupOutput").inputs[0])
    stand_in = data.objects.new(name, data.meshes.new(name))
    stand_in.modifiers.new(name, "NODES").node_group = tree
    return stand_in


def instances_of(objects: set[Object], depsgraph: Depsgraph) -> dict[Object, list[Surface]]:
    """Each in its instancer's own space. Particles are left out."""
    found = defaultdict(list)
    meshes: dict[int, Surface] = {}
    inverses: dict[Object, Floats] = {}
    instances: Any = depsgraph.object_instances
    for instance in instances:
        if not instance.is_instance or (owner := instance.parent.original) not in objects:
            continue
        # A curve or a text is listed once as itself, and once more as the mesh that it makes.
        if instance.object.type != "MESH" or instance.particle_system:
            continue
        if (key := instance.object.data.as_pointer()) not in meshes:
            meshes[key] = evaluated_surface(instance.object)
        if owner not in inverses:
            inverses[owner] = matrices.inverse(np.array(instance.parent.matrix_world))
        found[owner].append(meshes[key].placed(inverses[owner] @ np.array(instance.matrix_world)))
    return found
