"""The hardware and the versions that the figures belong to."""

import os
import platform
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from .engines import ENGINES


def describe() -> dict[str, str]:
    facts = {"Processor": platform.processor() or platform.machine(), "Cores": str(os.cpu_count())}
    with suppress(OSError, IndexError):
        processors = Path("/proc/cpuinfo").read_text(encoding="utf-8")
        facts["Processor"] = re.findall(r"model name\s*: (.+)", processors)[0]
    with suppress(AttributeError, ValueError):
        facts["Memory"] = f"{os.sysconf('SC_PAGE_SIZE') * os.sysconf('SC_PHYS_PAGES') / 1e9:.0f} GB"
    facts["System"] = f"{platform.system()} {platform.machine()}"
    facts["Python"] = platform.python_version()
    for package in ("tumble", "numba", *(engine.package for engine in ENGINES.values())):
        with suppress(metadata.PackageNotFoundError):
            facts[package] = metadata.version(package)
    return facts
