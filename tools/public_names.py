"""List what scripts and saved files rely on: names, arguments, enum numbers and defaults.

Usage: public_names.py FILE. This adds new lines to FILE, and says which no longer hold. It removes
none: a public name keeps working, and a stored default changes only with a migration.
"""

from __future__ import annotations

import argparse
import dataclasses
import enum
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import bpy

from tumble import addon, solver
from tumble.addon import api
from tumble.cli import blender
from tumble.cli.main import build_parser


def lines() -> set[str]:
    """The add-on must be registered."""
    found = {*_module("solver", solver), *_module("tiles", solver.tiles), *_module("api", api)}
    operators: Any = bpy.ops
    for name in dir(operators.tumble):
        found.add(f"ops.{name}")
        found.update(_properties(f"ops.{name}", getattr(operators.tumble, name).get_rna_type()))
    for kind in ("Object", "PoseBone", "Scene"):
        found.update(_properties(kind, getattr(bpy.types, kind).bl_rna, "tumble"))
    return found | set(_flags("tumble", build_parser()))


def _module(path: str, module: ModuleType) -> Iterator[str]:
    for name, value in vars(module).items():
        if not name.startswith("_") and not isinstance(value, ModuleType):
            yield from _named(f"{path}.{name}", value)


def _named(path: str, value: Any) -> Iterator[str]:
    yield path
    if isinstance(value, enum.EnumMeta):
        members: Any = value.__members__
        yield from (f"{path}.{name} = {each.value!r}" for name, each in members.items())
    elif inspect.isclass(value):
        yield from _class(path, value)
    elif inspect.isroutine(value):
        yield from _arguments(path, value)


def _class(path: str, kind: type) -> Iterator[str]:
    own = [each for each in kind.__mro__ if each.__module__.startswith("tumble.")]
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    if any("__init__" in vars(each) for each in own):
        yield from _arguments(path, kind)
    names = {name for each in own for name in vars(each) if not name.startswith("_")}
    for name in names - {each.name for each in fields}:
        member = inspect.getattr_static(kind, name)
        if inspect.isfunction(function := getattr(member, "__func__", member)):
            yield from _named(f"{path}.{name}", function)
        else:
            yield f"{path}.{name}"


def _arguments(path: str, function: Any) -> list[str]:
    """Each with its place, unless it is given by name only, and its default."""
    found = []
    taken = inspect.signature(function).parameters
    for place, each in enumerate(taken[name] for name in taken if name not in ("self", "cls")):
        is_plain = isinstance(each.default, int | float | str | tuple | None)
        default = f" = {_shown(each.default)}" if is_plain else ""
        where = "" if each.kind == each.KEYWORD_ONLY else f"{place}: "
        if not each.name.startswith("_"):
            found.append(f"{path}({where}{each.name}{default})")
    return found


def _properties(path: str, group: Any, prefix: str = "") -> Iterator[str]:
    for each in group.properties:
        if not each.is_runtime or not each.identifier.startswith(prefix):
            continue
        name = f"{path}.{each.identifier}"
        if each.type in ("POINTER", "COLLECTION"):
            yield f"{name}: {each.type}"
            if each.fixed_type.base and each.fixed_type.base.identifier == "PropertyGroup":
                yield from _properties(name, each.fixed_type)
            continue
        if each.type == "ENUM":
            yield from (f"{name}[{item.identifier}] = {item.value}" for item in each.enum_items)
        yield f"{name}: {each.type} = {_shown(_default(each))}"


def _default(setting: Any) -> Any:
    if getattr(setting, "is_array", False):
        return tuple(setting.default_array)
    return tuple(sorted(setting.default_flag)) if setting.is_enum_flag else setting.default


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))})"
    if isinstance(value, enum.Enum):
        return value.name
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def _flags(path: str, parser: argparse.ArgumentParser) -> Iterator[str]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                yield from _flags(f"{path} {name}", command)
        else:
            for flag in action.option_strings or [action.dest.upper()]:
                yield f"{path} {flag}"
                yield from (f"{path} {flag} {choice}" for choice in action.choices or ())


def main(file: Path) -> int:
    addon.register()
    pinned = set(file.read_text(encoding="utf-8").splitlines()) if file.exists() else set()
    now = lines()
    file.write_text("\n".join(sorted(pinned | now)) + "\n", encoding="utf-8", newline="\n")
    print(f"Added {len(now - pinned)} lines to {file}.")
    for line in sorted(pinned - now):
        print(f"No longer holds: {line}")
    return int(bool(pinned - now))


if __name__ == "__main__":
    blender.leave(main(Path(sys.argv[1])))
