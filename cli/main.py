"""The entry point: read the arguments, run one subcommand, turn its outcome into a status."""

from __future__ import annotations

import argparse
import traceback
from collections.abc import Sequence
from typing import NoReturn

from . import bake, blender, interrupts
from .console import Console
from .errors import CommandError

FAILED = 1
MISUSED = 2

EPILOG = """\
exit status: 0 done, 1 failed, 2 wrong arguments, 130 Ctrl-C, 143 terminated"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        Console().error(f"{message} (see {self.prog} --help)")
        self.exit(MISUSED)


def build_parser() -> Parser:
    parser = Parser(
        prog="tumble",
        description="Simulate rigid bodies and ragdolls, and bake them to keyframes.",
        epilog=EPILOG,
        allow_abbrev=False,
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    # Without abbreviations, a flag added later cannot break a script that shortened another.
    bake.configure(
        commands.add_parser("bake", help=bake.SUMMARY, epilog=EPILOG, allow_abbrev=False)
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command line and return its exit status."""
    options = build_parser().parse_args(arguments)
    with Console.exclusive() as console:
        try:
            with interrupts.handled():
                options.command(options, console)
        except interrupts.Interrupted as interruption:
            console.error("interrupted")
            return interruption.status
        except CommandError as error:
            console.error(str(error))
            return FAILED
    return 0


def run() -> NoReturn:
    """The `tumble` script."""
    try:
        status = main()
    except Exception:  # noqa: BLE001 - a fault of ours must not hang in bpy's shutdown either.
        traceback.print_exc()
        status = FAILED
    blender.leave(status)
