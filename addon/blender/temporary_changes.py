"""Changes that last only as long as an export. Closing the stack undoes them."""

from contextlib import ExitStack
from typing import Any

import bpy


def restore_later(stack: ExitStack, owner: Any, name: str) -> None:
    """Whatever happens to a property, it gets its present value back."""
    value = getattr(owner, name)
    stack.callback(_set, owner, name, value.copy() if name.startswith("matrix") else value)


def set_temporarily(stack: ExitStack, owner: Any, name: str, value: Any) -> None:
    restore_later(stack, owner, name)
    _set(owner, name, value)


def discard_new_data(stack: ExitStack) -> None:
    """What is made from now on is deleted, even if an exporter made it and then failed."""
    before = _blocks()
    stack.callback(lambda: bpy.data.batch_remove(list(_blocks() - before)))


def _set(owner: Any, name: str, value: Any) -> None:
    if getattr(owner, name) != value:  # Any assignment makes Blender drop its caches.
        setattr(owner, name, value)


def _blocks() -> set[Any]:
    kinds = ("objects", "meshes", "actions", "node_groups", "collections")
    return {block for kind in kinds for block in getattr(bpy.data, kind)}
