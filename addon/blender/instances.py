"""The meshes that an object shows through instances, and which of them belong together."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object, Scene

from ...solver.algebra.arrays import Floats
from . import actions, matrices
from .attributes import attributes_digest, read_attributes
from .errors import SceneError
from .evaluation import view_layer_of
from .geometry import Geometry, may_instance
from .meshes import read_evaluated_mesh, set_materials
from .temporary_changes import restore_later, set_temporarily

MOST_PIECES = 50_000
"""Of one object. A bake makes an object of each, and Blender crawls with more."""
_END = 2**31 - 1
"""Pads an instance's `persistent_id`."""
_UNMESHED = ("CURVES", "POINTCLOUD", "VOLUME", "LIGHT")

Path = tuple[int, ...]
"""An instance's number on each level of nesting, the outermost first."""


@dataclass(eq=False)
class Template:
    """One mesh, however often it is shown."""

    geometry: Geometry
    origin: Object
    """The object that it comes from."""
    mesh: Mesh | None = None
    """One that an object can use, if that was asked for."""
    mesh_origin: Floats | None = None
    """That mesh's, in the geometry's space, if it is elsewhere."""


class Instance(NamedTuple):
    template: Template
    matrix: Floats
    """(4, 4), in the world."""
    path: Path
    """Empty for the object's own mesh."""


def instances_children(obj: Object) -> bool:
    return obj.instance_type in ("VERTS", "FACES")


def is_emitter(obj: Object) -> bool:
    """Whether it shows objects on its particles, vertices or faces."""
    systems: Any = obj.particle_systems
    return instances_children(obj) or any(map(shows_objects, systems))


def shows_objects(particle_system: Any) -> bool:
    return particle_system.settings.render_type in ("OBJECT", "COLLECTION")


def has_instances(obj: Object) -> bool:
    """False is certain, and true is only likely."""
    return is_emitter(obj) or may_instance(obj)


def too_many_pieces(obj: Object) -> SceneError:
    return SceneError(
        f'"{obj.name}" has more than the limit of {MOST_PIECES:,} pieces. '
        "Give it fewer, or set its Pieces to Whole",
        obj,
    )


@contextmanager
def revealed(scene: Scene, objects: Collection[Object]) -> Iterator[None]:
    """Blender lists no instances of what is hidden."""
    layer = view_layer_of(scene)
    with ExitStack() as stack:
        for obj in objects:
            for curve in actions.fcurves_and_drivers(obj):
                if curve.data_path == "hide_viewport":
                    restore_later(stack, obj, "hide_viewport")
                    set_temporarily(stack, curve, "mute", True)
            set_temporarily(stack, obj, "hide_viewport", False)
            if obj.hide_get(view_layer=layer):
                stack.callback(obj.hide_set, True, view_layer=layer)
                obj.hide_set(False, view_layer=layer)
        layer.update()
        for obj in [obj for obj in objects if not obj.visible_get(view_layer=layer)]:
            for each in (obj, *(obj.children_recursive if instances_children(obj) else ())):
                if each.name not in scene.collection.objects:  # Its collection is hidden.
                    scene.collection.objects.link(each)
                    stack.callback(scene.collection.objects.unlink, each)
        yield


class InstanceList:
    """What one object shows on one frame."""

    def __init__(self) -> None:
        self.instances: list[Instance] = []
        self.has_unmeshed = False
        """Whether it also shows hair, points, volumes or lights."""
        self.has_particles = False
        self.numbers: set[Path] = set()
        """The `persistent_id` of each instance that has a size."""
        self._holders: set[Path] = set()
        """The instances that have a mesh of their own."""
        self._objects: dict[Path, list[tuple[Any, Floats]]] = defaultdict(list)
        """By instance: the whole objects directly in it."""

    def groups(self, obj: Object) -> dict[Path, list[Instance]]:
        """The innermost instances, but one of a collection or a mesh keeps all that is in it."""
        wholes = self._holders | {path for path in self._objects if self._is_collection(path)}
        depth = 2 if self.has_particles else 1 if instances_children(obj) else None
        found = defaultdict(list)
        for each in self.instances:
            above = (each.path[:count] for count in range(1, len(each.path)))
            whole = next(filter(wholes.__contains__, above), each.path)
            found[each.path[:depth] if depth else whole].append(each)
        return found

    def _is_collection(self, path: Path) -> bool:
        """Blender does not say. But there, different objects stand as their originals do."""
        members = self._objects[path]
        if len(members) < 2 or len({obj for obj, _ in members}) < len(members):
            return False
        own = np.array([obj.matrix_world for obj, _ in members])
        moves = np.array([matrix for _, matrix in members]) @ matrices.inverse(own)
        return bool(np.abs(moves - moves[0]).max() <= 1e-4 * np.abs(moves).max())

    def add(self, listed: Any, template: Template | None, owner: Object) -> None:
        numbers = listed.persistent_id[:]
        path = numbers[: numbers.index(_END) if _END in numbers else None][::-1]
        matrix, is_object = np.array(listed.matrix_world), listed.object.original != owner
        self.has_particles |= listed.particle_system is not None
        if listed.matrix_world.determinant():
            self.numbers.add(numbers)
        self.has_unmeshed |= listed.object.type in _UNMESHED
        if is_object:
            self._objects[path[:-1]].append((listed.instance_object, matrix))
        if template is not None:
            holder = path if is_object else path[:-1]
            self._holders.add(holder)
            self.instances.append(Instance(template, matrix, path if holder else ()))


def with_new_instances(depsgraph: Depsgraph, seen: Mapping[Object, set[Path]]) -> set[Object]:
    """Those that show any but these `numbers`. This is far quicker than reading them."""
    every: Any = depsgraph.object_instances
    return {
        owner
        for listed in (every if seen else ())
        if listed.is_instance and (owner := listed.parent.original) in seen
        if listed.persistent_id[:] not in seen[owner] and listed.matrix_world.determinant()
    }


class InstanceReader:
    """With `copies_meshes`, each template has a mesh, which may be a new one."""

    def __init__(self, *, copies_meshes: bool = False) -> None:
        self.copies_meshes = copies_meshes
        self._templates: dict[object, Template] = {}

    def read(self, depsgraph: Depsgraph, objects: Collection[Object]) -> dict[Object, InstanceList]:
        """They must be visible."""
        found = {obj: InstanceList() for obj in objects}
        known: dict[tuple[int, int], Template | None] = {}

        def template_of(shown: Any) -> Template | None:
            if shown.type != "MESH":
                return None
            if (key := (shown.data.as_pointer(), shown.original.as_pointer())) not in known:
                known[key] = self._template(shown)
            return known[key]

        for obj in objects:  # Any other kind's own mesh is listed as an instance.
            if own := template_of(evaluated := obj.evaluated_get(depsgraph)):
                found[obj].instances.append(Instance(own, np.array(evaluated.matrix_world), ()))
        every: Any = depsgraph.object_instances
        for listed in every:
            if listed.is_instance and (owner := listed.parent.original) in found:
                found[owner].add(listed, template_of(listed.object), owner)
                if len(found[owner].instances) > MOST_PIECES + 1:
                    raise too_many_pieces(owner)
        return found

    def _template(self, shown: Any) -> Template | None:
        arrays, origin = read_evaluated_mesh(shown), shown.original
        if not len(arrays.points):
            return None
        if not np.isfinite(arrays.points).all():
            raise SceneError(
                f'"{origin.name}" has a vertex whose position is not a number. Delete it'
            )
        geometry = Geometry(arrays.points.astype(float), arrays.triangles)
        materials = [slot.material and slot.material.original for slot in shown.material_slots]
        # Nodes may make a mesh anew on each frame, or several that differ only in their colours.
        looks = attributes_digest(read_attributes(shown.data)) if self.copies_meshes else None
        if (key := (geometry.digest, origin, looks, *materials)) not in self._templates:
            mesh = self._usable_mesh(shown, materials) if self.copies_meshes else None
            self._templates[key] = Template(geometry, origin, mesh)
        return self._templates[key]

    def _usable_mesh(self, shown: Any, materials: list[Any]) -> Mesh:
        origin = shown.original
        is_plain = origin.type == "MESH" and not origin.modifiers and not origin.data.shape_keys
        if is_plain and materials == origin.data.materials[:]:
            return origin.data
        mesh = bpy.data.meshes.new_from_object(shown)
        mesh.name = origin.name
        set_materials(mesh, materials)
        return mesh
