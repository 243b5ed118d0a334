"""Time against body count."""

from pathlib import Path

from matplotlib.figure import Figure

from .engines import ENGINES
from .jobs import Result
from .parts import frame_time


def draw(results: list[Result], path: Path) -> None:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log")
    for engine in dict.fromkeys(result.job.engine for result in results):
        own = [result for result in results if result.job.engine == engine]
        times = [1000 * frame_time(result) for result in own]
        axes.plot([result.bodies for result in own], times, "o-", label=ENGINES[engine].title)
    frame = 1000 * results[0].simulated_seconds / results[0].job.frames
    axes.axhline(frame, color="grey", linestyle=":", label="Real time")
    axes.set(xlabel="Cubes, all awake", ylabel="Milliseconds a frame")
    axes.set_xticks(sorted({result.bodies for result in results}))
    axes.set_xticks([], minor=True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,g}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=120)
