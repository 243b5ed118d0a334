"""Run one engine on one scene, in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from tumble.solver import Shot

from .engines import ENGINES
from .judge import Verdict
from .meter import Meter
from .scenes import SCENES


@dataclass(frozen=True)
class Job:
    engine: str
    scene: str
    count: int
    frames: int
    """After the starting pose."""
    sleep: bool = True
    cores: int = 0
    """The most that it may use, or 0 for all. Only Linux can hold it to that."""
    judged: bool = field(default=False, compare=False)

    def shot(self) -> Shot:
        shot = SCENES[self.scene].build(self.count)
        settings = shot.settings if self.sleep else replace(shot.settings, sleep_time=0.0)
        return replace(shot, frame_count=self.frames + 1, settings=settings)


@dataclass(frozen=True)
class Result:
    job: Job
    bodies: int
    """Those that can move."""
    simulated_seconds: float
    meter: Meter
    verdict: Verdict | None


@dataclass
class Runner:
    """It runs no job twice, and goes on past an engine that is missing or fails."""

    engines: list[str]
    repeats: int = 1
    results: list[Result] = field(default_factory=list)
    """Each that was asked for, in order."""
    failures: list[str] = field(default_factory=list)

    def run(self, job: Job) -> Result | None:
        """The quickest of the repeats."""
        if job.engine not in self.engines:
            return None
        for known in self.results:
            if known.job == job and (known.verdict or not job.judged):
                self.results.append(known)
                return known
        label = f"{job.scene}, {job.count} bodies, {job.frames} frames: {ENGINES[job.engine].title}"
        print(label, end="", file=sys.stderr, flush=True)
        try:
            tries = [_in_new_process(job) for _ in range(self.repeats)]
        except subprocess.CalledProcessError as error:
            print(f" failed with status {error.returncode}\n{error.output}", file=sys.stderr)
            self.failures.append(label)
            return None
        self.results.append(best := min(tries, key=lambda result: result.meter.seconds))
        print(f", {best.meter.seconds:.2f} s", file=sys.stderr)
        return best


def _in_new_process(job: Job) -> Result:
    with tempfile.TemporaryDirectory(prefix="tumble-bench-") as folder:
        answer = Path(folder) / "result.json"
        subprocess.run(
            [sys.executable, "-m", "benchmarks.worker", json.dumps(asdict(job)), answer],
            cwd=Path(__file__).resolve().parents[1],
            # An empty profile keeps the user's preferences and extensions out of the run.
            env=os.environ | {"BLENDER_USER_RESOURCES": folder},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=True,
        )
        data = json.loads(answer.read_text(encoding="utf-8"))
    verdict = data["verdict"] and Verdict(**data["verdict"])
    return Result(job, data["bodies"], data["simulated_seconds"], Meter(**data["meter"]), verdict)
