"""The parts of the benchmark. Each runs its jobs and returns a table."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Any

from tumble.solver.compiling.cores import cores

from .aims import AIMS, time_aims
from .engines import ENGINES
from .features import WAYS
from .jobs import Job, Result, Runner
from .samples import time_sample
from .scenes import SCENES
from .starts import time_cold_start, time_warm_start
from .tables import NOTHING, figure, megabytes, ratio, table
from .takes import time_takes

COMPARED = ("stairs", "heap", "pyramid", "cubes", "hulls", "chain")
_PROFILED = ("stairs", "heap", "cubes", "hulls")
_REAL_TIME = ("stairs", "living", "car", "walkers", "floaters")
_SHARED = ("heap", "cubes", "hulls")
_SMOOTH = {"pebbles": "glass", "bevelled": "cubes"}
"""Each with the same scene made of plain cubes."""
_TAKEN = ("stairs",)
_FEATURE_FRAMES = 90
_INSTANCE_FRAMES = 120
_FALLING_FRAMES = 24
"""In these a layer of cubes falls and lands, and has not yet begun to sleep."""


@dataclass(frozen=True)
class Options:
    quick: bool
    frames: int
    scenes: list[str] | None
    """In place of a part's own choice, for the parts that can run any."""

    def job(self, engine: str, scene: str, **flags: Any) -> Job:
        count = SCENES[scene].quick_count if self.quick else SCENES[scene].count
        return Job(engine, scene, count, self.frames, **flags)

    @property
    def counts(self) -> tuple[int, ...]:
        return (16, 160) if self.quick else (100, 1000, 10_000)


def compare(runner: Runner, options: Options) -> str:
    rows = []
    for name in options.scenes or COMPARED:
        if not (scene := SCENES[name]).peers:
            continue
        jobs = [options.job(each, name, judged=True) for each in ("bake", "solver", *scene.peers)]
        results = {job.engine: result for job in jobs if (result := runner.run(job))}
        for place, (engine, result) in enumerate(results.items()):
            seconds, bake = result.meter.seconds, results.get("bake")
            title = "" if place else f"{scene.title}, {result.bodies:,} bodies"
            share = ratio(bake.meter.seconds if bake else None, seconds)
            rows.append([title, ENGINES[engine].title, figure(seconds), share, *_accuracy(result)])
    speed = ["Seconds", "Tumble's bake ÷ this"]
    accuracy = ["Joint gap, mm", "Overlap, mm", "Drift, mm", "At rest after, s"]
    return table(["Scene", "Engine", *speed, *accuracy], rows)


def _accuracy(result: Result) -> list[str]:
    verdict = result.verdict
    assert verdict
    drift = verdict.drift if SCENES[result.job.scene].stands else None
    rest = "never" if verdict.rests_after is None else f"{verdict.rests_after:.1f}"
    return [*(figure(length, 1000) for length in (verdict.joint_gap, verdict.overlap, drift)), rest]


def planar(runner: Runner, options: Options) -> str:
    rows = []
    results = [runner.run(options.job(each, "shapes", judged=True)) for each in ("solver", "munk")]
    ours = results[0].meter.seconds if results[0] else None
    for result in filter(None, results):
        (_, overlap, _, rest), seconds = _accuracy(result), result.meter.seconds
        names = f"{SCENES['shapes'].title}, {result.bodies:,}", ENGINES[result.job.engine].title
        rows.append([*names, figure(seconds), ratio(ours, seconds), overlap, rest])
    speed = ["Seconds", "Tumble ÷ this"]
    return table(["Scene", "Engine", *speed, "Overlap, mm", "At rest after, s"], rows)


def _pair(runner: Runner, base: Job, job: Job) -> list[list[str]]:
    """A row of both times and their ratio, if both ran."""
    before, after = runner.run(base), runner.run(job)
    if not before or not after:
        return []
    times = before.meter.seconds, after.meter.seconds
    title = f"{SCENES[job.scene].title}, {after.bodies:,} bodies"
    return [[title, *map(figure, times), ratio(*times[::-1])]]


def smooth(runner: Runner, options: Options) -> str:
    rows = []
    for name, plain in _SMOOTH.items():
        rows += _pair(runner, options.job("solver", plain), options.job("solver", name))
    return table(["Scene", "As plain cubes, s", "As it is, s", "Ratio"], rows)


def instances(runner: Runner, options: Options) -> str:
    count, frames = 40 if options.quick else 5000, min(options.frames, _INSTANCE_FRAMES)
    rows = _pair(runner, *(Job(each, "cubes", count, frames) for each in ("bake", "instances")))
    return table([f"Scene, {frames} frames", "As objects, s", "As instances, s", "Ratio"], rows)


def shared(runner: Runner, options: Options) -> str:
    rows = []
    for name in options.scenes or _SHARED if sys.platform == "linux" and cores() > 1 else ():
        rows += _pair(runner, *(options.job("solver", name, cores=count) for count in (1, 2)))
    return table(["Scene", "One core, s", "Two cores, s", "Ratio"], rows)


def realtime(runner: Runner, options: Options) -> str:
    rows = []
    for name in options.scenes or _REAL_TIME:
        if result := runner.run(options.job("solver", name, sleep=False)):
            times = result.simulated_seconds, result.meter.seconds
            stepping = ratio(result.simulated_seconds, result.meter.stepping_seconds)
            rows.append([SCENES[name].title, *map(figure, times), ratio(*times), stepping])
    if "bake" in runner.engines and not options.scenes:
        times = min(time_sample("stunt") for _ in range(runner.repeats))
        rows.append(["The stunt sample, whole bake", *map(figure, times), ratio(*times), NOTHING])
    header = ["Simulated, s", "Taken, s", "Times real time", "Without setting up"]
    return table(["Scene, never asleep", *header], rows)


def start(runner: Runner, options: Options) -> str:
    warm = min(time_warm_start() for _ in range(runner.repeats))
    rows = [["With the solver in the cache", figure(warm)]]
    if not options.quick:
        rows.append(["With an empty cache, compiling", figure(time_cold_start())])
    return table(["A new process, to its first step", "Seconds"], rows)


def frame_time(result: Result) -> float:
    return result.meter.stepping_seconds / result.job.frames


def scaling(runner: Runner, options: Options) -> str:
    rows, frames = [], min(options.frames, _FALLING_FRAMES)
    for engine in ("solver", *SCENES["layer"].peers):
        last = None
        for count in options.counts:
            result = runner.run(Job(engine, "layer", count, frames, sleep=False))
            if result:
                time, added = frame_time(result), result.meter.added_memory
                cells = [ENGINES[engine].title, f"{count:,}", figure(time, 1000)]
                cells += [ratio(time, frame_time(last)) if last else NOTHING]
                cells += [megabytes(result.meter.memory), megabytes(added)]
                rows.append([*cells, ratio(added, last.meter.added_memory) if last else NOTHING])
            last = result
    header = ["Engine", "Cubes", "A frame, ms", "Growth", "Peak, MB", "Added, MB", "Growth"]
    return table(header, rows)


def sleeping(runner: Runner, options: Options) -> str:
    crowd = options.job("solver", "sleepers")
    frames = min(options.frames, _FALLING_FRAMES)
    alone, among = (runner.run(Job("solver", "sleepers", n, frames)) for n in (20, crowd.count))
    rows = [
        [
            f"{result.bodies - 20:,}",
            figure(result.meter.setup_seconds),
            figure(frame_time(result), 1000),
            ratio(frame_time(result), frame_time(alone) if alone else None),
        ]
        for result in (alone, among)
        if result
    ]
    return table(["Asleep, beside 20 awake", "Setting up, s", "A frame, ms", "Ratio"], rows)


def length(runner: Runner, options: Options) -> str:
    """A pyramid that is kept awake costs the same on every frame."""
    rows, half = [], max(options.frames // 2, 1)
    for engine in ("solver", "bake"):
        count = options.job(engine, "pyramid").count
        short, long = (
            runner.run(Job(engine, "pyramid", count, frames, sleep=False))
            for frames in (half, 2 * half)
        )
        if short and long:
            times = short.meter.seconds, long.meter.seconds
            rows.append([ENGINES[engine].title, *map(figure, times), ratio(*times[::-1])])
    return table(
        ["Pyramid, never asleep", f"{half} frames, s", f"{2 * half} frames, s", "Ratio"], rows
    )


def stages(runner: Runner, options: Options) -> str:
    """Only the scenes that other engines run can be built in Blender."""
    jobs = [options.job("bake", name) for name in options.scenes or _PROFILED if SCENES[name].peers]
    results = [result for job in jobs if (result := runner.run(job))]
    meters = [result.meter for result in results]
    rows = [
        [stage, *(f"{meter.stages[stage] / meter.seconds:.0%}" for meter in meters)]
        for stage in (meters[0].stages if meters else ())
    ]
    if meters:
        rows.append(["Seconds", *(figure(meter.seconds) for meter in meters)])
    return table(["Stage", *(SCENES[result.job.scene].title for result in results)], rows)


def features(runner: Runner, options: Options) -> str:
    """Each on a scene, and on one of ten times its size."""
    tables, frames = [], min(options.frames, _FEATURE_FRAMES)
    for way in WAYS:
        scene, count = ("heap", 33) if way == "figures" else ("layer", 100)
        counts = (count // 3, 2 * count // 3) if options.quick else (count, 10 * count)
        small, large = (runner.run(Job(way, scene, each, frames)) for each in counts)
        if small and large:
            rows = [
                [name, figure(few, 1000), figure(many, 1000), ratio(many, few)]
                for (name, few), many in zip(
                    small.meter.stages.items(), large.meter.stages.values(), strict=True
                )
            ]
            sizes = (
                f"{each.bodies // (11 if way == 'figures' else 1):,}, ms" for each in (small, large)
            )
            tables.append(table([f"{ENGINES[way].title}, {frames} frames", *sizes, "Growth"], rows))
    return "\n\n".join(tables)


def memory(runner: Runner, options: Options) -> str:
    jobs = [Job(each, "cubes", options.counts[-1], options.frames) for each in ("solver", "bake")]
    rows = [
        [ENGINES[job.engine].title, figure(result.meter.seconds), megabytes(result.meter.memory)]
        for job in jobs
        if (result := runner.run(job))
    ]
    return table([f"{jobs[0].count:,} cubes, {options.frames} frames", "Seconds", "Peak, MB"], rows)


def takes(runner: Runner, options: Options) -> str:
    count, rows = 2 if options.quick else 16, []
    for name in options.scenes or _TAKEN:
        shot = options.job("solver", name).shot()
        times = [time_takes(shot, count) for _ in range(runner.repeats)]
        singly, together = map(min, zip(*times, strict=True))
        rows.append([SCENES[name].title, figure(singly), figure(together), ratio(together, singly)])
    header = [f"{count} takes", "A run for each, s", f"One run on {cores()} cores, s", "Ratio"]
    return table(header, rows)


def aiming(_runner: Runner, options: Options) -> str:
    seeds, rows = 1 if options.quick else 10, []
    for name in ["die"] if options.quick else AIMS:
        hits, seconds, cpu_seconds = zip(*time_aims(name, seeds), strict=True)
        most = sorted(seconds)[-2:][0]
        times = map(figure, (median(seconds), most, median(cpu_seconds)))
        rows.append([AIMS[name][0], f"{sum(hits)} of {seeds}", *times])
    return table(["Aim", "Hits in the bake", "Median, s", "Nine of ten, s", "Median CPU, s"], rows)


PARTS: dict[str, tuple[str, Callable[[Runner, Options], str]]] = {
    "compare": ("Beside other engines", compare),
    "planar": ("2D", planar),
    "smooth": ("Smooth props", smooth),
    "instances": ("Instances beside objects", instances),
    "cores": ("Two cores beside one", shared),
    "realtime": ("Real time", realtime),
    "start": ("Starting", start),
    "scaling": ("More bodies", scaling),
    "sleeping": ("Sleeping bodies", sleeping),
    "length": ("More frames", length),
    "stages": ("Where the time goes", stages),
    "takes": ("Takes on all cores", takes),
    "features": ("Each feature", features),
    "aim": ("Aiming", aiming),
    "memory": ("A very large bake", memory),
}
LONG = ("aim", "memory")
"""Left out unless asked for."""
