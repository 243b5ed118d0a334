"""Clocks wrapped round the stages of a bake. A tick is machine code, with none that Python sees."""

import time
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from .meter import Meter

# None of these calls another.
STAGES = {
    "Reading the scene and setting up": [("addon.bake.pipeline", "prepare_bake")],
    "Simulating": [("solver:Simulation", "__next__"), ("solver:Simulation", "recording")],
    "Writing keys and the report": [("addon.bake.pipeline", "finish")],
}
OTHER = "The rest"


def install_clocks(meter: Meter) -> None:
    """For the rest of the process."""
    meter.stages = dict.fromkeys(STAGES, 0.0)
    for stage, functions in STAGES.items():
        for path, name in functions:
            owner = resolve_name(f"tumble.{path}")
            setattr(owner, name, _timed(meter, stage, getattr(owner, name)))


def _timed(meter: Meter, stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def timed(*arguments: Any, **keywords: Any) -> Any:
        began = time.perf_counter()
        try:
            return function(*arguments, **keywords)
        finally:
            meter.stages[stage] += time.perf_counter() - began

    return timed
