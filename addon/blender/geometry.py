"""An object's evaluated vertices and triangles, with those of its instances."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Depsgraph, Object, Scene

from ...solver.algebra.arrays import Floats, Ints
from . import matrices
from .dependencies import modifiers_of
from .errors import SceneError
from .meshes import EMPTY_MESH, MeshArrays, read_evaluated_mesh
from .object_types import GEOMETRY_TYPES, has_geometry, instanced_collection
from .tri_mesh import TriMesh, join_meshes

REALIZED, OWN_FACES = "RealizeInstances", "SeparateComponents"
"""The nodes that give all of an object as one mesh, and its faces without its instances."""
_INSTANCING_NODES = ("Instance", "ObjectInfo", "CollectionInfo", "StringToCurves", "Import", "Bake")

_stand_ins: dict[ID, Object] = {}
"""Filled only while a scene is being captured."""


def may_instance(obj: Object) -> bool:
    modifiers: Any = obj.modifiers
    trees = [each.node_group for each in modifiers if each.type == "NODES" and each.show_viewport]
    if instanced_collection(obj) is not None or (trees and obj.type != "MESH"):
        return True
    seen = set()
    while trees:
        if (tree := trees.pop()) is not None and tree not in seen:
            seen.add(tree)
            if any(word in node.bl_idname for node in tree.nodes for word in _INSTANCING_NODES):
                return True
            trees += [getattr(node, "node_tree", None) for node in tree.nodes]
    return False


def geometry_source(obj: Object) -> Object:
    """The object to read this one's geometry from."""
    return _stand_ins.get(instanced_collection(obj) or obj, obj)


def instancer_stand_ins() -> list[Object]:
    return list(_stand_ins.values())


@contextmanager
def instancers_at_origin(scene: Scene, objects: Iterable[Object]) -> Iterator[None]:
    """Show each instancer again at the origin. Blender lists no instances of what is hidden, and
    gives the rest in world space, whose rounding would make equal shapes differ."""
    made: dict[ID, Object] = {}
    try:
        for obj in filter(may_instance, objects):
            if (source := instanced_collection(obj) or obj) not in _stand_ins:
                made[source] = _stand_ins[source] = geometry_copy(obj, "Tumble Stand-in")
                scene.collection.objects.link(made[source])
        yield
    finally:
        for shown in made:
            del _stand_ins[shown]
        remove_geometry_copies(list(made.values()))


def remove_geometry_copies(copies: list[Any]) -> None:
    blocks = [block for each in copies for block in (each, each.data, each.modifiers[0].node_group)]
    if blocks:
        bpy.data.batch_remove(blocks)


def geometry_copy(obj: Object, name: str, through: str = "") -> Object:
    """A new mesh object that shows another's evaluated geometry, `through` a kind of node."""
    data: Any = bpy.data
    tree = data.node_groups.new(name, "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    info = tree.nodes.new("GeometryNodeObjectInfo")
    info.inputs["Object"].default_value = obj
    geometry = info.outputs["Geometry"]
    if through:
        node = tree.nodes.new(f"GeometryNode{through}")
        tree.links.new(geometry, node.inputs[0])
        geometry = node.outputs[0]
    tree.links.new(geometry, tree.nodes.new("NodeGroupOutput").inputs[0])
    copy = data.objects.new(name, data.meshes.new(name))
    copy.modifiers.new(name, "NODES").node_group = tree
    return copy


def node_copy(obj: Object, name: str, through: str) -> Object:
    """A `geometry_copy` with the same material slots."""
    copy = geometry_copy(obj, name, through)
    copy_slots(obj, copy)
    return copy


def slot_materials(obj: Object) -> list[Any]:
    return [slot.material for slot in obj.material_slots]


def copy_slots(source: Object, target: Any) -> None:
    target.data.materials.clear()
    for material in slot_materials(source):
        target.data.materials.append(material)
    copy_own_materials(source, target)


def copy_own_materials(source: Object, target: Object) -> None:
    for theirs, ours in zip(source.material_slots, target.material_slots, strict=False):
        if theirs.link == "OBJECT":
            ours.link, ours.material = "OBJECT", theirs.material


def _instances_of(objects: set[Object], depsgraph: Depsgraph) -> dict[Object, list[MeshArrays]]:
    """Each in its instancer's own space. Particles are left out."""
    found: dict[Object, list[MeshArrays]] = {obj: [] for obj in objects}
    meshes: dict[int, MeshArrays] = {}
    inverses: dict[Object, Floats] = {}
    instances: Any = depsgraph.object_instances
    for instance in instances:
        if not instance.is_instance or (owner := instance.parent.original) not in objects:
            continue
        # A curve or a text is listed once as itself, and once more as the mesh that it makes.
        if instance.object.type != "MESH" or instance.particle_system:
            continue
        if (key := instance.object.data.as_pointer()) not in meshes:
            meshes[key] = read_evaluated_mesh(instance.object)
        if owner not in inverses:
            inverses[owner] = matrices.inverse(np.array(instance.parent.matrix_world))
        pose = inverses[owner] @ np.array(instance.matrix_world)
        found[owner].append(meshes[key].transformed(pose))
    return found


@dataclass(frozen=True, eq=False)
class Geometry(TriMesh):
    """In the object's own space."""

    lines: Ints = field(default_factory=lambda: np.zeros((0, 2), int))
    """(k, 2): edges of no face, which collide only in 2D."""
    radii: Floats | None = None
    """(n,): half the width that those are drawn with."""

    @cached_property
    def digest(self) -> bytes:
        """Equal for equal geometry, whether or not it is one data-block."""
        arrays = (self.points, self.triangles, self.lines, self.radii)
        return hashlib.sha256(b"".join(a.tobytes() for a in arrays if a is not None)).digest()


class GeometryReader:
    """Reads a mesh once, however many objects show it unchanged. It serves for one frame."""

    def __init__(self, depsgraph: Depsgraph) -> None:
        self._depsgraph = depsgraph
        self._known: dict[object, Geometry] = {}
        self._instances: dict[Object, list[MeshArrays]] = {}

    def read(self, obj: Object) -> Geometry:
        if (key := self._key(obj)) not in self._known:
            self._known[key] = self._geometry(obj)
        return self._known[key]

    def _key(self, obj: Object) -> object:
        plain = obj.type == "MESH" and not modifiers_of(obj) and not obj.show_only_shape_key
        return obj.data if plain else geometry_source(obj)

    def read_mesh(self, obj: Object, like: MeshArrays = EMPTY_MESH) -> MeshArrays:
        """It may be empty. `like` is the same object's on an earlier frame."""
        meshes = self._instanced(obj) if may_instance(obj) else []
        if any(len(each.points) for each in meshes):
            whole = join_meshes(meshes)
            loops = [np.append(each.loops, len(each.points)) for each in meshes]
            mesh = MeshArrays(whole.points, whole.triangles, np.concatenate(loops))
        elif obj.type in GEOMETRY_TYPES:
            mesh = read_evaluated_mesh(obj.evaluated_get(self._depsgraph), like)
        else:
            mesh = EMPTY_MESH
        if not np.isfinite(mesh.points).all():
            raise SceneError(
                f'"{obj.name}" has a vertex whose position is not a number. Delete it', obj
            )
        return mesh

    def _instanced(self, obj: Object) -> list[MeshArrays]:
        source = geometry_source(obj)
        if source not in self._instances:  # All at once, as each look goes through the whole scene.
            wanted = {source, *_stand_ins.values()} - self._instances.keys()
            self._instances |= _instances_of(wanted, self._depsgraph)
        if source.type != "MESH":  # Its own mesh is listed as an instance.
            return self._instances[source]
        own = read_evaluated_mesh(source.evaluated_get(self._depsgraph))
        return [own, *self._instances[source]]

    def _geometry(self, obj: Object) -> Geometry:
        if not has_geometry(obj):
            raise SceneError(
                f'"{obj.name}" is a body but has no surface to collide with. '
                "Give it parts or a collider size, or set its body type to None",
                obj,
            )
        mesh = self.read_mesh(obj)
        if not len(mesh.points):
            raise SceneError(
                f'"{obj.name}" has no vertices. Give it some, or set its body type to None', obj
            )
        return Geometry(mesh.points.astype(float), mesh.triangles)
