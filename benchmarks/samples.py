"""Time the whole bake of a sample file, from reading the scene to the last key."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1]


def time_sample(name: str) -> tuple[float, float]:
    """The seconds that it lasts and that it takes, in a process of its own."""
    with tempfile.TemporaryDirectory(prefix="tumble-bench-") as folder:
        answer = Path(folder, "seconds")
        command = [sys.executable, "-m", __name__, name, str(answer)]
        subprocess.run(command, cwd=_ROOT, stdout=subprocess.DEVNULL, check=True)
        lasts, takes = map(float, answer.read_text(encoding="utf-8").split())
    return lasts, takes


def _bake(name: str, answer: str) -> None:
    import bpy

    from tumble import addon
    from tumble.addon import api
    from tumble.addon.blender.scene_settings import frame_rate
    from tumble.cli.blender import leave
    from tumble.solver import wait_until_compiled

    addon.register()
    wait_until_compiled()
    bpy.ops.wm.open_mainfile(filepath=str(_ROOT / "sample_blends" / f"{name}.blend"))
    scene, began = bpy.data.scenes[0], time.perf_counter()
    lasts = api.bake(scene).frames / frame_rate(scene)
    Path(answer).write_text(f"{lasts} {time.perf_counter() - began}", encoding="utf-8")
    leave(0)


if __name__ == "__main__":
    _bake(*sys.argv[1:])
