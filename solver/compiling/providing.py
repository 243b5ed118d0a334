"""Get this process its machine code: from the cache, or else from a process that compiles it."""

from __future__ import annotations

import importlib.util
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from . import cache, launching, loading

SCRIPT = Path(__file__).with_name("main.py")
SWITCH = "NUMBA_DISABLE_JIT"
"""The variable that, set to 1, makes a process run uncompiled on purpose."""
_INSTALL = (
    "Install Tumble's zip for your platform, which includes Numba"
    if __name__.startswith("bl_ext.")
    else "Install Numba: pip install --upgrade numba"
)
_GAP = 0.05
"""Seconds between two looks at the compiling process."""


class _Compilation:
    """It waits for any other that makes the same file, and goes on if this process ends."""

    def __init__(self, path: Path) -> None:
        self.path, self.parent = path, os.getpid()
        self._output = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115
        self.child = launching.launch(
            launching.command(SCRIPT, path),
            os.environ,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # This keeps Ctrl-C in the console from it.
        )

    def result(self) -> bytes:
        """Once it has ended."""
        with closing(self._output) as output:
            if (code := cache.read(self.path)) is not None:
                return code
            output.seek(0)
            said = output.read().decode(errors="replace").strip()
        if said:
            raise RuntimeError(said.splitlines()[-1])
        raise ChildProcessError(f"Compiling stopped with status {self.child.returncode}")


class Provider:
    def __init__(self) -> None:
        self.code: loading.MachineCode | None = None
        self.failure: str | None = None
        """Why there will be no code, and what to do about it. None if that is on purpose."""
        self.calls_wait = True
        """If not, entries run uncompiled until the code is there, which gives the same bits."""
        self.on_wait: Callable[[], object] = lambda: None
        self.on_failure: Callable[[str], object] = _warn
        """Called once, when the code is first missed."""
        self._is_settled = self._has_told = False
        self._compilation: _Compilation | None = None

    def is_compiling(self) -> bool:
        """It never waits. The first call loads the code, or starts the compile.

        A script's threads need no lock for it: like processes, they share one compile.
        """
        if not self._is_settled and self._settle():
            self._is_settled = True
        return not self._is_settled

    def wait(self) -> None:
        if self.is_compiling():
            self.on_wait()
        while self.is_compiling():
            time.sleep(_GAP)
        if self.failure is not None and not self._has_told:
            self._has_told = True
            self.on_failure(f"The solver runs uncompiled, and very slowly. {self.failure}")

    def code_for_call(self) -> loading.MachineCode | None:
        if self.calls_wait or not self.is_compiling():
            self.wait()
        return self.code

    def environment(self) -> dict[str, str]:
        """For a worker, which should not try again what has failed here."""
        return {**os.environ, **({SWITCH: "1"} if self.failure else {})}

    def _settle(self) -> bool:
        if os.environ.get(SWITCH) == "1":
            return True
        try:
            if (code := self._fetch()) is None:
                return False
            loaded = loading.MachineCode(code)
            self.code = self.code or loaded  # Another thread may be running its copy by now.
        except Exception as error:  # noqa: BLE001 - a broken llvmlite may raise anything.
            self.failure = self.failure or _explained(error)
        return True

    def _fetch(self) -> bytes | None:
        """None while it is being compiled."""
        running = self._compilation
        if running is not None and running.parent == os.getpid():  # A fork cannot wait for it.
            return None if running.child.poll() is None else running.result()
        path = loading.cache_path()
        if (code := cache.read(path)) is None:
            if importlib.util.find_spec("numba") is None:
                raise ModuleNotFoundError(name="numba")
            self._compilation = _Compilation(path)
        return code


def _explained(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"Numba is missing. {_INSTALL}"
    if isinstance(error, cache.NoFolder):
        return "There is no private folder for its code. Set TUMBLE_CACHE to one"
    reason = str(error).strip().partition("\n")[0].rstrip(".")
    if isinstance(error, ChildProcessError):
        return f"{reason}. Restart to try again"
    return f"Compiling failed: {reason}. {launching.dll_advice(reason) or _INSTALL}"


def _warn(message: str) -> None:
    warnings.warn(f"Tumble: {message}", RuntimeWarning, stacklevel=1)


provider = Provider()


def wait_until_compiled() -> bool:
    """Compile the solver unless it is in the cache. False if it has to run uncompiled."""
    provider.wait()
    return provider.code is not None
