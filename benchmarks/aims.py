"""Time the Aim button, and judge its throw by a plain bake. A scene has a process of its own."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

# Each one's title, and how near to its target in metres and degrees it must end.
AIMS = {
    "cup": ("A ball off a wall into a cup", 0.035, 180),
    "die": ("A die of 2 cm", 0.02, 10),
    "large_die": ("A die of 50 cm, thrown 12 m", 0.02, 10),
    "five_dice": ("Five dice", 0.02, 10),
    "bottle": ("A bottle", 0.02, 10),
    "stairs": ("A ragdoll on stairs", 0.2, 45),
    "jump": ("A car's jump", 1.5, 180),  # It goes a metre in a frame.
}


class Aimed(NamedTuple):
    hit: bool
    seconds: float
    cpu_seconds: float
    """With its workers'."""


def time_aims(name: str, seeds: int) -> list[Aimed]:
    """Each seed has another scene and another search."""
    print(f"Aiming {name}, {seeds} times", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="tumble-bench-") as folder:
        answer = Path(folder, "answer")
        command = [sys.executable, "-m", __name__, name, str(seeds), str(answer)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return [Aimed(*each) for each in json.loads(answer.read_text(encoding="utf-8"))]


def _aim(name: str, seeds: str, answer: str) -> None:
    import bpy

    from tumble import addon
    from tumble.cli.blender import leave
    from tumble.solver import wait_until_compiled

    from . import aimed_scenes

    addon.register()
    wait_until_compiled()
    operators: Any = bpy.ops
    found = []
    for seed in range(int(seeds)):
        operators.wm.read_homefile(use_empty=True)
        aimed_scenes.select(thrown := getattr(aimed_scenes, name)(Random(seed)))
        began, cpu_began = time.perf_counter(), sum(os.times()[:4])
        operators.tumble.aim(seed=seed)
        spent = time.perf_counter() - began, sum(os.times()[:4]) - cpu_began
        operators.tumble.bake()
        found.append(
            (all(_hits(bpy.context.scene, obj, *AIMS[name][1:]) for obj in thrown), *spent)
        )
    Path(answer).write_text(json.dumps(found), encoding="utf-8")
    leave(0)


def _hits(scene: Any, obj: Any, distance: float, degrees: float) -> bool:
    scene.frame_set(_landing(scene, obj) if obj.tumble.vehicle.enabled else scene.frame_end)
    pose, target = obj.matrix_world, obj.tumble.aim.target.matrix_world
    mark = target.translation
    if obj.pose:
        pelvis = obj.pose.bones["pelvis"]
        pose, target = pose @ pelvis.matrix, target @ pelvis.bone.matrix_local
    tilt = math.degrees(pose.row[2].xyz.angle(target.row[2].xyz))
    return bool((pose.translation - mark).xy.length < distance and tilt <= degrees)


def _landing(scene: Any, obj: Any) -> int:
    """The frame on which it stops falling freely from its greatest height."""
    heights = []
    for frame in range(1, scene.frame_end + 1):
        scene.frame_set(frame)
        heights.append(obj.matrix_world.translation.z)
    top = int(np.argmax(heights[: len(heights) // 2]))
    return top + 2 + int((np.diff(heights[top:], 2) > 0).argmax())


if __name__ == "__main__":
    _aim(*sys.argv[1:])
