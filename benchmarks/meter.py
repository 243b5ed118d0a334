"""What a run costs in time and memory."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


def peak_memory() -> int:
    """The most bytes that this process has held, or 0 where the system does not say."""
    if sys.platform == "linux":  # Its getrusage would count the parent's peak too.
        status = Path("/proc/self/status").read_text(encoding="utf-8")
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 0


@dataclass
class Meter:
    """Times are in seconds, and memory in bytes."""

    seconds: float = 0.0
    cpu_seconds: float = 0.0
    """Well under `seconds`, it shows that the machine was busy with something else."""
    setup_seconds: float = 0.0
    """The part of `seconds` before the first step, where that is known."""
    idle_memory: int = field(default_factory=peak_memory)
    memory: int = 0
    stages: dict[str, float] = field(default_factory=dict)
    """The seconds in each stage of a bake."""

    @contextmanager
    def running(self) -> Iterator[None]:
        began, cpu_began = time.perf_counter(), time.process_time()
        yield
        self.seconds += time.perf_counter() - began
        self.cpu_seconds += time.process_time() - cpu_began
        self.memory = peak_memory()

    @property
    def stepping_seconds(self) -> float:
        return self.seconds - self.setup_seconds

    @property
    def added_memory(self) -> int:
        return self.memory - self.idle_memory
