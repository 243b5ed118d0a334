"""Make the sample files beside this script.

Run it with a Python that has Tumble and bpy 4.2, so that every supported Blender can open them:

    python sample_blends/make_samples.py [NAME ...]
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import bpy
from body_scenes import domino_run, machine, wrecking_ball
from character_scenes import obstacle_course
from dice_scenes import dice
from flat_scenes import falling_letters, planar_pit
from piece_scenes import sweets
from ragdoll_scenes import hit_and_recovery, limp_and_living, ragdoll_heap, ragdoll_stairs
from ring_scenes import rings_in_wind
from rope_scenes import hoist
from statue_scenes import shattered_statue
from stunt_scenes import stunt
from vehicle_scenes import crash, crate_jump, drift
from wall_scenes import glued_wall

import tumble.addon

FOLDER = Path(__file__).resolve().parent
SAMPLES = (
    *(ragdoll_stairs, hit_and_recovery, ragdoll_heap, limp_and_living, obstacle_course),
    *(wrecking_ball, domino_run, machine, rings_in_wind, glued_wall, shattered_statue, sweets),
    *(crate_jump, drift, crash, stunt, planar_pit, falling_letters, dice, hoist),
)


def save(name: str) -> None:
    for screen in bpy.data.screens:
        for area in screen.areas:
            if area.type == "VIEW_3D":
                area.spaces[0].region_3d.view_perspective = "CAMERA"
    # A .blend records where it was saved, which should not be someone's own folder.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.blend")
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True)
        shutil.copyfile(path, FOLDER / path.name)


def main() -> None:
    if bpy.app.version[:2] != (4, 2):
        sys.exit(f"The samples must be saved by Blender 4.2, not {bpy.app.version_string}")
    builders = {each.__name__: each for each in SAMPLES}
    if unknown := [name for name in sys.argv[1:] if name not in builders]:
        sys.exit(f"There is no sample {unknown[0]}. Choose from {', '.join(builders)}")
    tumble.addon.register()
    for name in sys.argv[1:] or builders:
        bpy.ops.wm.read_homefile(use_empty=True)
        builders[name]()
        save(name)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy 4.2 crashes at exit while operators are registered.
