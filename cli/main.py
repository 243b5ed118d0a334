"""The entry point: read the arguments, run one subcommand, turn its outcome into a status."""

import argparse
import os
import platform
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from itertools import takewhile
from typing import NoReturn

import numpy as np

from ..solver import PhysicsError
from ..solver.compiling import provider
from . import (
    aim_command,
    bake_command,
    blender,
    info_command,
    interrupts,
    run_command,
    view_command,
)
from .console import Console
from .errors import CommandError, UsageError

FAILED = 1
MISUSED = 2

COMMANDS = {
    "bake": bake_command,
    "run": run_command,
    "aim": aim_command,
    "info": info_command,
    "view": view_command,
}
EPILOG = """\
exit status: 0 all done, 1 anything failed, 2 wrong arguments, 130 Ctrl-C, 143 terminated"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def build_parser() -> Parser:
    parser = Parser(
        prog="tumble",
        description="Simulate rigid bodies and ragdolls, and bake them to keyframes.",
        epilog=EPILOG,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=_versions())
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        # Without abbreviations, a flag added later cannot break a script that shortened another.
        command = commands.add_parser(name, help=module.SUMMARY, epilog=EPILOG, allow_abbrev=False)
        module.configure(command)
        command.add_argument(
            "--json", action="store_true", help="print the outcome as one JSON object"
        )
    return parser


def _versions() -> str:
    """Those that must match across a farm."""
    try:
        own = metadata.version("tumble")
    except metadata.PackageNotFoundError:
        own = "(not installed)"
    return f"tumble {own}, Python {platform.python_version()}, NumPy {np.__version__}"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command line and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        options = build_parser().parse_args(arguments)
    except UsageError as error:
        console = Console()
        console.as_json = "--json" in takewhile("--".__ne__, arguments)
        console.error(str(error))
        console.finish(MISUSED)
        return MISUSED
    with Console.exclusive() as console:
        console.as_json = options.json
        status = _status_of(options, console)
        console.finish(status)
    return status


def _status_of(options: argparse.Namespace, console: Console) -> int:
    try:
        with interrupts.handled(), _compile_messages(console):
            options.command(options, console)
    except interrupts.Interrupted as interruption:
        console.error("interrupted")
        return interruption.status
    except (CommandError, PhysicsError) as error:
        console.error(str(error))
        return MISUSED if isinstance(error, UsageError) else FAILED
    except MemoryError:
        console.error("there is not enough memory")
        return FAILED
    return 0


@contextmanager
def _compile_messages(console: Console) -> Iterator[None]:
    def on_wait() -> None:
        console.note("compiling the solver, which happens once and takes about a minute")

    def on_failure(message: str) -> None:
        console.warning(message)
        os.environ.update(provider.environment())  # A pool's workers can be given no other.

    before = provider.on_wait, provider.on_failure
    provider.on_wait, provider.on_failure = on_wait, on_failure
    try:
        yield
    finally:
        provider.on_wait, provider.on_failure = before


def run() -> NoReturn:
    """The `tumble` script."""
    try:
        status = main()
    except Exception:  # noqa: BLE001 - a fault of ours must not hang in bpy's shutdown either.
        traceback.print_exc()
        status = FAILED
    blender.leave(status)
