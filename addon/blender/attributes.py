"""Named attributes of a mesh, and of the instances that nodes make."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from .geometry import REALIZED, geometry_copy, remove_geometry_copies
from .meshes import corners_of, read_array

_LAYOUTS: dict[str, tuple[str, int, Any]] = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "INT8": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, bool),
    "INT32_2D": ("value", 2, np.int32),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
}
_STEPS = 2.0**16


class Attribute(NamedTuple):
    kind: str
    domain: str
    values: Any
    """(elements, width)"""

    def write(self, mesh: Any, name: str) -> None:
        own = mesh.attributes.get(name) or mesh.attributes.new(name, self.kind, self.domain)
        own.data.foreach_set(_LAYOUTS[self.kind][0], self.values.ravel())


def read_attributes(mesh: Any, names: Iterable[str] | None = None) -> dict[str, Attribute]:
    """Those of the names that it has, or else all."""
    listed = mesh.attributes if names is None else filter(None, map(mesh.attributes.get, names))
    return {
        each.name: Attribute(each.data_type, each.domain, read_array(each.data, *layout))
        for each in listed
        if (layout := _LAYOUTS.get(each.data_type)) and not each.name.startswith(".select")
    }


def attributes_digest(attributes: Mapping[str, Attribute]) -> bytes:
    """Equal for equal ones, whose numbers a modifier may have rounded differently."""
    digest = hashlib.sha256()
    for name, (_, _, values) in sorted(attributes.items()):
        digest.update(name.encode() + (np.rint(values * _STEPS) + 0.0).tobytes())
    return digest.digest()


def copy_active_layers(source: Any, mesh: Any) -> None:
    """Which of its UV maps and colours are edited and rendered."""
    for layer in source.uv_layers:
        if layer.active:
            mesh.uv_layers[layer.name].active = True
        if layer.active_render:
            mesh.uv_layers[layer.name].active_render = True
    for name in ("active_color_name", "default_color_name"):
        setattr(mesh.attributes, name, getattr(source.attributes, name))


def values_on(mesh: Any, names: Iterable[str], domain: str) -> dict[str, Any]:
    """(elements, width) on each POINT or FACE. From another domain, one neighbour's value."""
    found = {}
    for name, (_, own, values) in read_attributes(mesh, names).items():
        if own == domain:
            found[name] = values
        elif own != "EDGE":
            starts, counts = (
                read_array(mesh.polygons, each, 1, np.int32)[:, 0]
                for each in ("loop_start", "loop_total")
            )
            corners = corners_of(mesh)
            spread = {"POINT": corners, "FACE": np.repeat(np.arange(len(counts)), counts)}
            on_corners = values[spread.get(own, slice(None))]
            if domain == "FACE":
                found[name] = on_corners[starts]
            else:
                found[name] = np.zeros((len(mesh.vertices), values.shape[1]), values.dtype)
                found[name][corners] = on_corners
    return found


def realized_copy(stack: ExitStack, scene: Scene, obj: Object, *, first_points: bool) -> Object:
    """For a while, an object whose points carry the attributes of another's instances, which
    Python cannot read. With `first_points` it has only the first point of each mesh."""
    copy: Any = geometry_copy(obj, "Tumble Attributes", REALIZED)
    stack.callback(remove_geometry_copies, [copy])
    scene.collection.objects.link(copy)
    if first_points:
        tree = copy.modifiers[0].node_group
        link = next(each for each in tree.links if each.to_node.type == "REALIZE_INSTANCES")
        given, taken = link.from_socket, link.to_socket
        delete = tree.nodes.new("GeometryNodeDeleteGeometry")
        tree.links.new(given, delete.inputs["Geometry"])
        index = tree.nodes.new("GeometryNodeInputIndex").outputs[0]
        tree.links.new(index, delete.inputs["Selection"])
        tree.links.new(delete.outputs[0], taken)
    return copy


def instancer_attribute_names() -> set[str]:
    """Those that any shader reads from an instancer."""
    trees: list[Any] = [*bpy.data.node_groups, *(each.node_tree for each in bpy.data.materials)]
    nodes = (node for tree in trees if tree for node in tree.nodes if node.type == "ATTRIBUTE")
    return {node.attribute_name for node in nodes if node.attribute_type == "INSTANCER"}
