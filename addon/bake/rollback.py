"""Replace a bake whole or not at all."""

from collections.abc import Container
from contextlib import ExitStack
from typing import Any

from bpy.types import ID, Object, PropertyGroup, Scene

from ..basics.steps import Steps
from ..properties.access import pose_bones, tumble_of
from . import stash
from .restoring import Restorer


def supersede(stack: ExitStack, scene: Scene, keep: Container[Object]) -> Steps[Restorer]:
    """Until the stack closes, only the objects in `keep` hold a bake, and the rest may be given
    one. After an error they have their old one again. Its actions are left in the file either way.
    """
    restorer = yield from stash.show_authored(stack, scene, keep, for_good=True)
    old = _baked(scene, keep)
    owners: list[Any] = [owner for obj in old for owner in (obj, *pose_bones(obj))]
    stashes = []
    for owner in owners:
        stashes.append(_values(tumble_of(owner).stash))
        yield

    def take_back(error: object, *_: object) -> None:
        if error is not None:
            stash.withdraw(scene, _baked(scene, keep))
            for owner, values in zip(owners, stashes, strict=True):
                _fill(tumble_of(owner).stash, values)

    stash.discard(old)
    stack.push(take_back)
    return restorer


def _baked(scene: Scene, keep: Container[Object]) -> list[Object]:
    return [obj for obj in stash.baked_objects(scene) if obj not in keep]


def _values(group: Any) -> dict[str, Any]:
    """Of the properties that have been set."""
    found: dict[str, Any] = {}
    for name in group.keys():  # noqa: SIM118
        value: Any = getattr(group, name, None)
        if isinstance(value, PropertyGroup):
            found[name] = _values(value)
        elif isinstance(value, ID | str | int | float):
            found[name] = value
        elif hasattr(value, "add"):
            found[name] = [_values(item) for item in value]
        elif value is not None:
            found[name] = tuple(value)
    return found


def _fill(group: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if isinstance(value, dict):
            _fill(getattr(group, name), value)
        elif isinstance(value, list):
            for item in value:
                _fill(getattr(group, name).add(), item)
        else:
            setattr(group, name, value)
