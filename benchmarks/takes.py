"""Time `tumble run` from start to finish, with a command for each take and with one for all."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tumble.solver import Shot, save_shot


def time_takes(shot: Shot, count: int) -> tuple[float, float]:
    """The seconds for the same takes one by one, and together."""
    with tempfile.TemporaryDirectory(prefix="tumble-bench-") as name:
        save_shot(shot, path := Path(name) / "shot.tumble")
        print(f"{count} takes, singly and together", file=sys.stderr)
        singly = sum(_timed(path, f"--take={number + 1}") for number in range(count))
        return singly, _timed(path, f"--takes={count}", "--force")


def _timed(path: Path, *options: str) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "tumble.cli", "run", str(path), *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began
