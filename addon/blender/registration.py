"""Find the classes that Blender must register."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any


def classes_in(package: str, modules: Iterable[str]) -> list[Any]:
    """The operators, panels and menus that they define, in the order of the source."""
    return [
        value
        for module in (import_module(f"{package}.{name}") for name in modules)
        for name, value in vars(module).items()
        if name.startswith("TUMBLE_") and value.__module__ == module.__name__
    ]
