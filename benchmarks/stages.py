"""Clocks wrapped round the solver's stages, so that it needs none of its own."""

import sys
import time
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from .meter import Meter

# A stage's time leaves out that of the stages that it calls.
STAGES = {
    "Setting up": ["shots.simulate:Simulation.__init__"],
    "Broad phase": ["collision.broad_phase:BroadPhase.near"],
    "Narrow phase": [
        "collision.calm_pairs:CalmPairs.find_contacts",
        "collision.narrow_phase:find_core_contacts",
    ],
    "Choosing pairs, waking": ["dynamics.detection:detect"],
    "Building rows and islands": ["dynamics.plan:Plan.__init__"],
    "Direct solver": ["dynamics.direct:solve_direct"],
    "Swept solver": ["dynamics.sweeping:solve_sweeping"],
    "Projection": ["dynamics.projection:project"],
    "Sleep": ["dynamics.sleep:rest"],
    "Moving bodies": ["dynamics.step:tick"],
    "Recording": [f"shots.recorder:Recorder.{name}" for name in ("log", "take", "recording")],
}
_TICK = "Moving bodies"
_WHOLE = "Projection"
"""It keeps the time of the solvers that it calls."""
OTHER = "Pacing, rigs and the rest"


class _Clocks:
    def __init__(self, meter: Meter) -> None:
        self._meter, self._open = meter, [OTHER]
        meter.stages = dict.fromkeys([*STAGES, OTHER], 0.0)

    def wrapped(self, stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **keywords: Any) -> Any:
            caller = self._open[-1]
            if caller == _WHOLE:
                return function(*arguments, **keywords)
            self._meter.ticks += stage == _TICK
            self._open.append(stage)
            began = time.perf_counter()
            result = function(*arguments, **keywords)
            spent = time.perf_counter() - began
            self._meter.stages[self._open.pop()] += spent
            self._meter.stages[caller] -= spent
            return result

        return timed


def install_clocks(meter: Meter) -> None:
    """For the rest of the process. The caller adds the whole run's time to `OTHER`."""
    clocks = _Clocks(meter)
    modules = [module for name, module in sys.modules.items() if name.startswith("tumble.solver")]
    for stage, paths in STAGES.items():
        for path in paths:
            function = resolve_name(f"tumble.solver.{path}")
            home = resolve_name("tumble.solver." + path.removesuffix(function.__name__).rstrip("."))
            timed = clocks.wrapped(stage, function)
            # Each module that imported the function holds it under a name of its own.
            for owner in (home, *modules):
                for name in [name for name, value in vars(owner).items() if value is function]:
                    setattr(owner, name, timed)
