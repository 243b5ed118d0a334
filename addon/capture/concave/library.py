"""Call CoACD in another process, which can be stopped, prints nothing and cannot crash Blender."""

import importlib.util
import os
import subprocess
import tempfile
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ....solver.algebra.arrays import Floats, Ints
from ....solver.compiling.launching import command, launch

_WAIT = 0.02
"""Seconds between looks at the process."""


class CutError(Exception):
    """The library gave no pieces. The message says why."""


def is_installed() -> bool:
    try:
        return importlib.util.find_spec("coacd") is not None
    except (ImportError, ValueError):
        return False


def decompose(
    points: Floats, triangles: Ints, **settings: float
) -> Generator[None, None, list[Floats]]:
    """Yield while it works, and return each piece's points. Closing it stops the work."""
    try:
        with tempfile.TemporaryDirectory(prefix="tumble-") as name:
            folder = Path(name)
            np.savez(folder / "mesh.npz", points=points, triangles=triangles, **settings)
            yield from _run(folder)
            with np.load(folder / "pieces.npz", allow_pickle=False) as pieces:
                return [pieces[key] for key in pieces.files]
    except OSError as error:
        raise CutError(error.strerror or str(error)) from None


def _run(folder: Path) -> Generator[None, None, None]:
    guard, worker = (Path(__file__).with_name(name) for name in ("guard.py", "worker.py"))
    with (folder / "errors").open("wb") as errors:
        process: Any = launch(
            command(guard, *command(worker, folder)),
            os.environ,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
    with process:  # On the way out this closes the pipe, and waits for the guard.
        while process.poll() is None:
            yield
            with suppress(OSError, subprocess.TimeoutExpired):
                process.stdin.write(b"\n")
                process.wait(_WAIT)
    if process.returncode or not (folder / "pieces.npz").exists():
        said = (folder / "errors").read_text(encoding="utf-8", errors="replace").strip()
        raise CutError(said.splitlines()[-1] if said else "CoACD stopped early")
