"""Time a new Python process, from its launch through one step of a world to its end."""

import os
import subprocess
import sys
import tempfile
import time

_SCRIPT = """
from tumble.solver import Body3, Collider3, Sphere, World3, wait_until_compiled

assert wait_until_compiled(), "The solver runs uncompiled."
world = World3()
world.add(Collider3(Sphere(0.5)), Body3())
world.step(world.tick_length)
"""


def time_warm_start() -> float:
    """The machine code must be in the cache."""
    return _timed({})


def time_cold_start() -> float:
    """It compiles into an empty cache, and leaves the user's alone."""
    print("Compiling into an empty cache", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="tumble-bench-") as folder:
        return _timed({"TUMBLE_CACHE": folder})


def _timed(variables: dict[str, str]) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", _SCRIPT], env=os.environ | variables, check=True)
    return time.perf_counter() - began
