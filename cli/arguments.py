"""Kinds of argument that several commands take."""

import argparse
import glob
import os
import re
from collections.abc import Callable
from pathlib import Path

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
