"""Compile the solver into a file. Usage: main.py FILE

If it fails, its one line of output says why.
"""

import importlib
import os
import runpy
import sys
from pathlib import Path


def compile_solver() -> bytes:
    # Numba's own optimising would be thrown away, and a user's settings for it are not meant here.
    for name in [name for name in os.environ if name.startswith("NUMBA_")]:
        del os.environ[name]
    os.environ["NUMBA_OPT"] = "0"
    return bytes(importlib.import_module("solver.compiling.compiler").compile_all())


def main() -> None:
    path = Path(sys.argv[1])
    try:
        # Without its package, so that a process that only waits for another stays small.
        cache = runpy.run_path(str(Path(__file__).with_name("cache.py")))
        with cache["locked"](path):
            if cache["read"](path) is None:
                code = compile_solver()
                if cache["source_digest"]() not in path.name:
                    raise RuntimeError("Tumble's files changed after it was started")
                cache["write"](path, code)
                cache["remove_old"](path.parent)
    except Exception as error:  # noqa: BLE001 - the solver still runs, whatever went wrong.
        line = str(error).strip().partition("\n")[0] or type(error).__name__
        sys.stdout.buffer.write(line.encode(errors="replace"))
        sys.exit(1)
    os._exit(0)  # Someone is waiting, and Numba takes seconds to tear down.


if __name__ == "__main__":
    main()
