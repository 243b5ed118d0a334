"""The process that runs one job. Its arguments are the job as JSON, and a file for the result."""

import json
import os
import sys
import traceback
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

from tumble.cli.blender import leave
from tumble.solver import wait_until_compiled

from .engines import ENGINES
from .features import WAYS, time_features
from .jobs import Job, Result
from .judge import judge
from .meter import Meter
from .scenes import SCENES


def measure(job: Job) -> Result:
    if sys.platform == "linux" and job.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: job.cores])
    tuned, verdict = ENGINES[job.engine].tunes, None
    engine: Any = job.engine in WAYS or import_module(
        f".engines.{tuned or job.engine}", __package__
    )
    if ENGINES[job.engine].is_tumble:
        wait_until_compiled()  # Loading it counts towards neither time nor added memory.
    meter, shot = Meter(), job.shot()
    if job.engine in WAYS:
        time_features(WAYS[job.engine], shot, meter)
    else:
        poses = engine.play(shot, meter, *([SCENES[job.scene].tuning] if tuned else ()))
        verdict = judge(shot, poses()) if job.judged else None
    bodies = sum(body.body is not None for body in shot.bodies)
    return Result(job, bodies, job.frames / shot.frame_rate, meter, verdict)


if __name__ == "__main__":
    try:
        result = measure(Job(**json.loads(sys.argv[1])))
        Path(sys.argv[2]).write_text(json.dumps(asdict(result)), encoding="utf-8")
    except Exception:  # noqa: BLE001 (bpy could hang on the usual way out.)
        traceback.print_exc()
        leave(1)
    leave(0)
