"""Kinds of argument that several commands take."""

import argparse
import glob
import math
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..solver import PhysicsError
from ..solver.shots.takes.take import body_index
from .errors import CommandError

_LARGEST = 1e9
_LAST_FRAME = 1_048_574
"""Blender's."""


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,20}", text) or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a whole number from {least} to {most}"
            )
        return int(text)

    return parse


def matching(paths: list[Path]) -> list[Path]:
    """With * and ? expanded, which no shell does on Windows. A name that exists is taken as it is,
    and so is a pattern that matches nothing, to be reported as a missing file."""
    found = []
    for path in paths:
        pattern = str(path).replace("[", "[[]")  # Brackets are common in names.
        matches = [] if os.path.lexists(path) else glob.glob(pattern)  # noqa: PTH207
        found += sorted(map(Path, matches)) or [path]
    return found


def frame_range(text: str) -> range:
    found = re.fullmatch(r"(-?[0-9]{1,9})(?:-|:|\.\.)(-?[0-9]{1,9})", text)
    start, end = map(int, found.groups()) if found else (1, 0)
    if not -_LAST_FRAME <= start <= end <= _LAST_FRAME:
        raise argparse.ArgumentTypeError(f"{text!r} is not a range of frames such as 1-250")
    return range(start, end + 1)


def point_or_name(text: str) -> str | tuple[float, ...]:
    try:
        point = tuple(map(float, text.split(",")))
    except ValueError:
        return text
    if len(point) == 1:
        return text
    if len(point) != 3 or not all(map(math.isfinite, point)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a point such as 1.5,0,2")
    return point


def target_index(names: list[str], name: str) -> int:
    try:
        return body_index(names, name)
    except PhysicsError as error:
        raise CommandError(f"{error}. --target is a body, or X,Y,Z in metres") from error


def positive_number(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < _LARGEST:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0 and below {_LARGEST:g}")


def add_scale(parser: argparse.ArgumentParser, things: str) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs",
        type=whole_number(1, 4096),
        metavar="N",
        help=f"how many {things} to work on at once (default: one for each core)",
    )
    where.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help=f"send the {things} to the Dask cluster at this address, such as tcp://farm:8786",
    )
