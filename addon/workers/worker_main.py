"""What every worker process runs. Usage: worker_main.py JOB_SCRIPT FOLDER

Messages are numbered files in a private folder, since a pipe would make Blender wait. A byte on
the standard input announces each request. A reply holds the number of its request.
"""

import os
import pickle
import runpy
import signal
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

_SOLVER = (__package__ or "").removesuffix("addon.workers") + "solver"


class _Unpickler(pickle.Unpickler):
    """The solver's package has one name in Blender and another in a worker."""

    def find_class(self, module: str, name: str) -> Any:
        _, is_ours, inner = f".{module}".rpartition(".solver.")
        return super().find_class(f"{_SOLVER}.{inner}" if is_ours else module, name)


def post(path: Path, message: object) -> None:
    """It appears whole or not at all."""
    partial = path.with_suffix(".part")
    partial.write_bytes(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    partial.replace(path)


def collect(path: Path) -> Any:
    with path.open("rb") as file:
        message = _Unpickler(file).load()
    with suppress(OSError):  # On Windows, a virus scanner may hold it.
        path.unlink()
    return message


def main(script: str, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the console is meant for Blender.
    run, requests, replies = runpy.run_path(script)["run"], count(1), count(1)
    while os.read(sys.stdin.fileno(), 1):
        number = next(requests)
        request, newer = collect(folder / f"request-{number}"), folder / f"request-{number + 1}"
        for message in () if request is None else run(request):
            if newer.exists():
                break
            if message is not None:
                post(folder / f"reply-{next(replies)}", (number, message))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
