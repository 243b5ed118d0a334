"""Each sample's first frames bake, export and clear. CI runs this on every Blender."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from falling_cube import clips
from scene_builder import play
from tumble.addon import api

SAMPLES = sorted((Path(__file__).parents[2] / "sample_blends").glob("*.blend"))
FRAMES = 5


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_a_sample_bakes_exports_and_clears(path, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    scene = bpy.context.scene
    scene.frame_end = scene.frame_start + FRAMES - 1
    objects = list(scene.objects)
    before = play(*objects)

    report = api.bake(scene)
    api.export(scene, tmp_path / "sample.glb")

    assert (report.frames, report.warnings) == (FRAMES, [])
    baked = play(*objects)
    assert np.isfinite(baked).all()
    assert np.abs(baked[0] - before[0]).max() < 0.5
    reach = np.ptp(baked, axis=0).max(axis=(1, 2))
    moved = {
        obj.name
        for obj, far in zip(objects, reach, strict=True)
        if far > 1e-3 and obj.tumble.body.type == "ACTIVE"
    }
    exported = clips(tmp_path / "sample.glb")
    assert moved <= set().union(*exported)
    if moved or any(obj.type == "ARMATURE" for obj in objects):
        assert len(exported) == 1
    api.clear_bake(scene)
    assert play(*objects) == pytest.approx(before, abs=1e-5)
