"""Call CoACD in another process, which can be stopped, prints nothing and cannot crash Blender."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import numpy as np

from ....solver.algebra.arrays import Floats, Ints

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
    script = Path(__file__).with_name("worker.py")
    search_path = [str(Path(entry).resolve()) for entry in sys.path if entry]
    with (folder / "errors").open("wb") as errors:
        process = subprocess.Popen(
            [sys.executable, "-I", "-B", script, folder, *search_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            cwd=folder,
            # With more threads, the pieces depend on which one finishes first.
            env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    try:
        while process.poll() is None:
            yield
            with suppress(subprocess.TimeoutExpired):
                process.wait(_WAIT)
    finally:
        process.kill()
        process.communicate()
    if process.returncode or not (folder / "pieces.npz").exists():
        said = (folder / "errors").read_text(encoding="utf-8", errors="replace").strip()
        raise CutError(said.splitlines()[-1] if said else "CoACD stopped early")
