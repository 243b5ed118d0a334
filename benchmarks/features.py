"""Time each feature, by each way that users reach it. A way is run in a process of its own."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from operator import methodcaller
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from tumble.solver import Shot, Sphere, save_shot
from tumble.solver.shots.run import world_of

from .meter import Meter

Features = Iterator[tuple[str, Callable[[], object]]]
"""Each one's name and its work, in the order in which to do them."""

_CALLS = 1000


def time_features(way: Callable[[Shot, Path], Features], shot: Shot, meter: Meter) -> None:
    with TemporaryDirectory(prefix="tumble-bench-") as folder:
        for name, work in way(shot, Path(folder)):
            before = meter.seconds
            with meter.running():
                work()
            meter.stages[name] = meter.seconds - before


def script(shot: Shot, _folder: Path) -> Features:
    yield "Add the bodies", partial(world_of, shot)
    world = world_of(shot)
    yield "Step through the frames", _repeated(partial(world.step, 1 / 24), shot.frame_count)
    yield "Read collisions", lambda: world.collisions
    yield "Read every pose", lambda: [(each.position, each.rotation) for each in world.entities]
    yield "Read them all at once", world.body_states
    yield "Push every body", lambda: list(map(methodcaller("add_force", (0, 0, 1)), world.entities))
    yield "Debug lines", world.debug_lines
    yield "Save and restore", lambda: world.restore_state(world.save_state())
    above, down, ball = (0, 0, 9), (0, 0, -10), Sphere(0.3)
    yield "1,000 rays, one by one", _repeated(partial(world.raycast, above, down))
    yield "1,000 rays at once", partial(world.raycast_many, np.tile(above, (_CALLS, 1)), down)
    yield "1,000 shape casts", _repeated(partial(world.shape_cast, ball, above, down))
    yield "1,000 overlaps", _repeated(partial(world.overlap_shape, ball, (0, 0, 0.2)))
    yield "1,000 nearest", _repeated(partial(world.nearest, (0, 0, 0.2), 0.3))


def _repeated(call: Callable[[], object], count: int = _CALLS) -> Callable[[], object]:
    return lambda: [call() for _ in range(count)]


def command(shot: Shot, folder: Path) -> Features:
    def run(*words: object) -> Callable[[], object]:
        line = [sys.executable, "-m", "tumble.cli", *map(str, words)]
        return partial(subprocess.run, line, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    import bpy

    from .engines.bake import staged

    staged(shot)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))
    save_shot(shot, folder / "shot.tumble")
    yield "tumble bake", run("bake", "scene.blend", "--out", "baked.blend")
    yield "tumble run", run("run", "shot.tumble", "--out", "shot.npz")
    yield "tumble info", run("info", "shot.npz")
    yield "tumble view", run("view", "shot.npz", "--out", "sheet.png")


def props(shot: Shot, folder: Path) -> Features:
    import bpy

    from tumble.addon import api

    from .engines.bake import staged

    objects = staged(shot)
    scene = objects.scene
    moving = [obj for obj, body in zip(objects.bodies, shot.bodies, strict=True) if body.body]
    yield from _baking(scene, moving[0], folder)
    yield "Copy Settings", partial(api.copy_settings, moving[0], moving)
    yield "Set a material", partial(api.set_material, moving, "WOOD")
    yield "Settle", partial(api.settle, scene, moving, time_limit=shot.frame_count / 24)
    yield "Glue", partial(api.glue, moving)
    yield "Check, glued", partial(api.check, scene)
    api.unglue(moving)
    api.bake(scene)
    yield "Finalize", partial(api.finalize, scene)
    bpy.ops.mesh.primitive_torus_add(major_segments=max(len(moving) // 4, 3), minor_segments=40)
    torus, pieces = [scene.objects["Torus"]], max(len(moving) // 5, 2)
    yield "Fracture into a fifth as many, of 50 faces each", partial(api.fracture, torus, pieces)


def figures(shot: Shot, folder: Path) -> Features:
    """Fitted mannequins, as many as the shot has rigs' worth of bodies, that fall side by side."""
    from tumble.addon import api

    from .engines.bake import staged

    scene = staged(Shot(shot.bodies[:1], frame_count=shot.frame_count)).scene
    rigs: list[Any] = []
    count = sum(body.name == shot.bodies[1].name for body in shot.bodies)
    yield "Add Mannequin", lambda: rigs.extend(api.add_ragdoll(scene) for _ in range(count))
    yield "Make Ragdoll", lambda: [api.fit_ragdoll(rig) for rig in rigs]
    for number, rig in enumerate(rigs):
        rig.location, rig.rotation_euler.x = (*(3 * each for each in divmod(number, 6)), 0.3), 0.3
    yield from _baking(scene, rigs[0], folder)


def _baking(scene: Any, one: Any, folder: Path) -> Features:
    import bpy

    from tumble.addon import api
    from tumble.addon.overlay.draw_cache import draw_cache_of
    from tumble.addon.tools.background_bake import bake_in_background

    def click() -> None:
        for _ in bake_in_background(scene):
            bpy.context.evaluated_depsgraph_get()
            time.sleep(0.005)

    def edit() -> None:
        one.location.z += 0.01
        api.wait_for_live(scene)

    depsgraph = bpy.context.evaluated_depsgraph_get()
    yield "The overlay's first drawing", partial(draw_cache_of(scene).refresh, scene, depsgraph)
    yield "Check", partial(api.check, scene)
    api.start_live(scene)
    api.wait_for_live(scene)
    yield "Live, from an edit to the last frame", edit
    api.stop_live()
    yield "The Bake button", click
    yield "Clear Bake", partial(api.clear_bake, scene)
    yield "api.bake", partial(api.bake, scene)
    yield "api.bake again", partial(api.bake, scene)
    yield "Whether it is out of date", partial(api.bake_status, scene)
    for ending in ("glb", "fbx", "usdc", "abc"):
        yield f"Export .{ending}", partial(api.export, scene, folder / f"clip.{ending}")
    yield "Export events", partial(api.export_events, scene, folder / "events.csv")
    for obj in scene.objects:
        obj.select_set(obj == one)
    scene.tumble.output.use_selected = True
    yield "Bake one, Selected Only", partial(api.bake, scene)
    scene.tumble.output.use_selected = False
    api.clear_bake(scene)
    yield "Save a shot", partial(api.save_shot, scene, folder / "shot.tumble")
    yield "Make two takes", partial(api.make_takes, scene, 2)


WAYS = {"script": script, "command": command, "props": props, "figures": figures}
