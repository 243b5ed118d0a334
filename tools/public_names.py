"""List what the manual shows and what files store: names, arguments, enum numbers and defaults.

Usage: public_names.py FILE. This adds new lines to FILE, and says which no longer hold. It removes
none: a documented name keeps working, and a stored default changes only with a migration.

The manual shows a name if the code in README.md, docs/ or examples/ has that word. A name brings
what a reader needs with it: a function's required arguments and the class that it returns, a solver
record's fields, an operator's options, and an option's choices.

Files store the saved properties, the data paths of the keyable ones, and the records of a shot.
"""

from __future__ import annotations

import argparse
import dataclasses
import enum
import inspect
import re
import sys
from collections import ChainMap
from collections.abc import Callable, Container, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import bpy

from tumble import addon, solver
from tumble.addon import api
from tumble.cli import blender
from tumble.cli.main import build_parser
from tumble.solver.shots.files.shot_schema import ENUMS, RECORDS

ROOT = Path(__file__).parents[1]
MODULES = {"solver": solver, "tiles": solver.tiles, "api": api}
IsShown = Callable[[str], bool]


def everything(_word: str) -> bool:
    return True


def manual_words() -> set[str]:
    """The words and command-line flags in the manual's code. A call is also there as `name(`."""
    # The architecture page is for developers, and names what is free to change.
    internal = {ROOT / "docs" / name for name in ("architecture.md", "compiled-core.md")}
    pages = {ROOT / "README.md", *ROOT.glob("docs/**/*.md")} - internal
    code = [path.read_text(encoding="utf-8") for path in ROOT.glob("examples/*.py")]
    for page in pages:
        code += re.findall(r"```.*?```|`[^`]+`", page.read_text(encoding="utf-8"), re.DOTALL)
    text = re.sub(r"# .*", "", "\n".join(code))
    patterns = (r"\w+", r"\w+\(", r"(?<![\w-])--?[a-z][\w-]*")
    return {word for pattern in patterns for word in re.findall(pattern, text)}


def lines(is_shown: IsShown) -> set[str]:
    """The add-on must be registered."""
    found = {*_modules(is_shown), *_operators(is_shown), *_shot_records()}
    found.update(_flags("tumble", build_parser(), is_shown))
    for owner in (bpy.types.Object, bpy.types.PoseBone, bpy.types.Scene):
        found.update(_properties(owner.__name__, owner, is_shown, prefix="tumble"))
    return found


def _modules(is_shown: IsShown) -> Iterator[str]:
    exported = {
        (path, name): value
        for path, module in MODULES.items()
        for name, value in vars(module).items()
        if not name.startswith("_") and not isinstance(value, ModuleType)
    }
    shown = [key for key in exported if is_shown(key[1])]
    for key in shown:  # It grows.
        yield from _named(".".join(key), exported[key], is_shown)
        results = re.findall(r"\w+", _result_types(exported[key], is_shown))
        shown += [other for other in exported if other[1] in results and other not in shown]


def _result_types(value: Any, is_shown: IsShown) -> str:
    """The types that a function returns, a table holds, or a class's shown members give."""
    if inspect.isclass(value):
        return " ".join(
            _result_types(each, is_shown) for each in _members(value, is_shown).values()
        )
    if isinstance(value, dict):
        return " ".join(type(each).__name__ for each in value.values())
    if isinstance(value, str):
        return value
    function = value.fget if isinstance(value, property) else value
    return (
        str(inspect.signature(function).return_annotation) if inspect.isfunction(function) else ""
    )


def _named(path: str, value: Any, is_shown: IsShown) -> Iterator[str]:
    yield path
    if isinstance(value, enum.EnumMeta):
        members: Any = value.__members__
        yield from (f"{path}.{name} = {each.value!r}" for name, each in members.items())
    elif inspect.isclass(value):
        fields: Container[str] = ()
        if dataclasses.is_dataclass(value) and value.__module__.startswith(solver.__name__):
            fields = inspect.signature(value).parameters
            yield from _arguments(path, value, everything)
        elif is_shown(f"{value.__name__}(") and inspect.isfunction(value.__init__):
            yield from _arguments(path, value, is_shown)
        for name, member in _members(value, is_shown).items():
            yield from () if name in fields else _named(f"{path}.{name}", member, is_shown)
    elif inspect.isroutine(value) and callable(value):
        yield from _arguments(path, value, is_shown)


def _members(kind: type, is_shown: IsShown) -> dict[str, Any]:
    """The shown ones. A field is given as its annotation."""
    found: dict[str, Any] = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("tumble."):
            found |= {name: getattr(each, "__func__", each) for name, each in vars(base).items()}
            found |= {name: str(each) for name, each in inspect.get_annotations(base).items()}
    return {name: each for name, each in found.items() if name[0] != "_" and is_shown(name)}


def _arguments(path: str, function: Any, is_shown: IsShown) -> Iterator[str]:
    """Each with its place, unless it is given by name only, and its default."""
    taken = inspect.signature(function).parameters
    for place, each in enumerate(taken[name] for name in taken if name not in ("self", "cls")):
        is_required = each.default is each.empty and each.kind != each.VAR_KEYWORD
        if not each.name.startswith("_") and (is_required or is_shown(each.name)):
            is_plain = isinstance(each.default, int | float | str | tuple | None)
            default = f" = {_text(each.default)}" if is_plain else ""
            where = "" if each.kind == each.KEYWORD_ONLY else f"{place}: "
            yield f"{path}({where}{each.name}{default})"


def _shot_records() -> Iterator[str]:
    for name, kind in (RECORDS | ENUMS).items():
        yield from _named(
            f"{'tiles' if name == 'Tile' else 'solver'}.{name}", kind, lambda word: False
        )


def _operators(is_shown: IsShown) -> Iterator[str]:
    operators: Any = bpy.ops
    for name in filter(is_shown, dir(operators.tumble)):
        yield f"ops.{name}"
        for each in getattr(operators.tumble, name).get_rna_type().properties:
            if each.is_runtime and (not each.is_hidden or is_shown(each.identifier)):
                path = f"ops.{name}.{each.identifier}"
                yield f"{path}: {each.type} = {_text(_default(each))}"
                yield from (
                    f"{path}[{item.identifier}]" for item in getattr(each, "enum_items", ())
                )


def _properties(path: str, group: Any, is_shown: IsShown, prefix: str = "") -> Iterator[str]:
    for each in group.bl_rna.properties:
        if not each.is_runtime or not each.identifier.startswith(prefix):
            continue
        name, options = f"{path}.{each.identifier}", _declared(group, each.identifier).keywords
        if "get" in options:  # It is not saved, but its keys are.
            if each.is_animatable or is_shown(each.identifier):
                yield f"{name}: {each.type}"
        elif each.type in ("POINTER", "COLLECTION"):
            yield f"{name}: {each.type}"
            if issubclass(options["type"], bpy.types.PropertyGroup):
                yield from _properties(name, options["type"], is_shown)
        else:
            yield f"{name}: {each.type} = {_text(_default(each))}"
            for item in getattr(each, "enum_items", ()):
                yield f"{name}[{item.identifier}] = {item.value}"


def _declared(group: Any, name: str) -> Any:
    """The call of `bpy.props` that made a property, as RNA does not tell whether it is saved."""
    annotations = ChainMap(*map(inspect.get_annotations, group.__mro__))
    return annotations[name] if name in annotations else getattr(group, name)


def _default(setting: Any) -> Any:
    if setting.type == "COLLECTION":
        return ()
    if getattr(setting, "is_array", False):
        return tuple(setting.default_array)
    return tuple(sorted(setting.default_flag)) if setting.is_enum_flag else setting.default


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_text, value))})"
    if isinstance(value, enum.Enum):
        return value.name
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def _flags(path: str, parser: argparse.ArgumentParser, is_shown: IsShown) -> Iterator[str]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name in filter(is_shown, action.choices):
                yield from _flags(f"{path} {name}", action.choices[name], is_shown)
        else:
            flags = action.option_strings
            for flag in filter(is_shown, flags) if flags else [action.dest.upper()]:
                yield f"{path} {flag}"
                yield from (f"{path} {flag} {choice}" for choice in action.choices or ())


def main(file: Path) -> int:
    addon.register()
    pinned = set(file.read_text(encoding="utf-8").splitlines()) if file.exists() else set()
    now, lost = lines(manual_words().__contains__), pinned - lines(everything)
    file.write_text("\n".join(sorted(pinned | now)) + "\n", encoding="utf-8", newline="\n")
    print(f"Added {len(now - pinned)} lines to {file}.")
    for line in sorted(lost):
        print(f"No longer holds: {line}")
    return int(bool(lost))


if __name__ == "__main__":
    blender.leave(main(Path(sys.argv[1])))
