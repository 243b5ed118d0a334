"""Every test gets the real Blender, with the add-on registered, on an empty file."""

from pathlib import Path

import bpy
import pytest

import tumble.addon
from tumble.addon.api import SceneError

SAMPLES = Path(__file__).parents[2] / "sample_blends"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A distribution's executable may lack USD or Alembic. The bpy wheels never do."""
    try:
        return (yield)
    except (SceneError, RuntimeError, AssertionError) as error:
        if bpy.app.binary_path and "was built without" in str(error):
            pytest.skip(str(error))
        raise


@pytest.fixture(autouse=True)
def scene():
    tumble.addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 24
    return bpy.context.scene


@pytest.fixture
def stairs(scene):
    bpy.ops.wm.open_mainfile(filepath=str(SAMPLES / "ragdoll_stairs.blend"))
    return bpy.context.scene
