"""What keeps a texture in place on a mesh that was cut from a larger one."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Material

from ...solver.algebra.arrays import Floats


def shader_nodes(materials: Iterable[Material | None]) -> list[Any]:
    """With those in their groups."""
    trees: list[Any] = [each.node_tree for each in materials if each]
    nodes = []
    while trees:
        if tree := trees.pop():
            nodes += tree.nodes
            trees += [getattr(node, "node_tree", None) for node in tree.nodes]
    return nodes


def uses_object_coordinates(materials: Iterable[Material | None]) -> bool:
    """Whether a texture is laid out from the object's origin, which pieces must then keep."""
    return any(
        node.type == "TEX_COORD" and node.outputs["Object"].is_linked and not node.object
        for node in shader_nodes(materials)
    )


def uses_generated_coordinates(materials: Iterable[Material | None]) -> bool:
    """A procedural texture does so unless it is given others."""
    return any(
        node.outputs["Generated"].is_linked
        if node.type == "TEX_COORD"
        else node.type.startswith("TEX_")
        and node.type != "TEX_IMAGE"
        and any(each.name == "Vector" and not each.is_linked for each in node.inputs)
        for node in shader_nodes(materials)
    )


def copy_texture_space(whole: Any, piece: Any, origin: Floats) -> None:
    """Generated coordinates go by it. `origin` is the piece's, in the whole's space."""
    piece.use_auto_texspace = False
    piece.texspace_location = np.array(whole.texspace_location) - origin
    piece.texspace_size = whole.texspace_size
