"""Every test gets the real Blender, with the add-on registered, on an empty file."""

import bpy
import pytest

import tumble.addon


@pytest.fixture(autouse=True)
def scene():
    tumble.addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 24
    return bpy.context.scene
