"""What hangs from what: objects by their parents, and bones whatever a rig's controls say."""

from collections.abc import Container, Iterator
from typing import Any

from bpy.types import Object


def lineage(obj: Object | None) -> Iterator[Object]:
    """An object, then its parent, and so on up."""
    while obj is not None:
        yield obj
        obj = obj.parent


def deform_bone_name(name: str) -> str:
    """The name of the deform bone that a generated rig's bone would stand for."""
    return "DEF-" + name.removeprefix("ORG-")


def bone_above(armature: Object, name: str, among: Container[str]) -> str | None:
    """The nearest of some bones that a bone hangs from.

    A generated rig parents its deform bones to controls, where `ORG-x` stands for `DEF-x`.
    """
    data: Any = armature.data
    for ancestor in data.bones[name].parent_recursive:
        for candidate in (ancestor.name, deform_bone_name(ancestor.name)):
            if candidate != name and candidate in among:
                return candidate
    return None
