"""Which bone hangs from which in the body, whatever the rig's own parenting says."""

from collections.abc import Container
from typing import Any

from bpy.types import Object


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
