"""Lock and Retime in Blender's real window. Run it as working_loop.py is run."""

import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from numpy.testing import assert_allclose

sys.path.insert(0, str(Path(__file__).parent))

import working_loop as loop

# isort: split

from held_scenes import figure, shown
from scene_builder import add, key, keys_of, play
from tumble.addon import api
from tumble.addon.blender import time_slicing
from tumble.addon.operators.bake import BackgroundOperator
from tumble.addon.tools.bake_status import status

KEYS = {"bake": "F5", "lock_bake": "F6", "unlock_bake": "F7", "retime": "F8", "clear_bake": "F10"}
"""The operators get keys, so that Blender itself invokes them and takes their undo steps."""


def ended():
    yield from loop.pause(0.2)
    yield from loop.until(lambda: not loop.window().modal_operators, "the operator to end")
    yield from loop.pause(0.2)


def run(operator):
    yield from loop.press(KEYS[operator])
    yield from ended()


def undo(**modifiers):
    yield from loop.press("Z", ctrl=True, **modifiers)
    yield from loop.pause(0.4)


def shows(wanted):
    yield from loop.until(lambda: status.shown_status(loop.scene()) == wanted, wanted)


def locks():
    return [obj.name for obj in api.locked_bakes(loop.scene())]


def keys(name):
    return keys_of(bpy.data.objects[name])


def state():
    animated = [obj.name for obj in bpy.data.objects if obj.animation_data]
    return {name: keys(name) for name in animated}, loop.scene().frame_end, bpy.data.actions.keys()


def poses():
    with loop.in_view():
        return play(*shown())


def build():
    keymap = bpy.context.window_manager.keyconfigs.addon.keymaps.new("Object Mode")
    for operator, event in KEYS.items():
        keymap.keymap_items.new(f"tumble.{operator}", event, "PRESS")
    with loop.in_view():
        bpy.data.batch_remove(list(loop.scene().objects))
        figure()[1].name = "Crate"
        add(location=(5, 5, 2), name="Far")
    loop.scene().frame_end = 24
    loop.select("Ragdoll")
    yield from loop.open_sidebar()
    yield from run("bake")
    yield from shows("BAKED")


def lock():
    yield from run("lock_bake")
    assert locks() == ["Ragdoll"]
    yield from undo()
    assert locks() == []
    yield from undo(shift=True)
    assert locks() == ["Ragdoll"]
    yield from shows("BAKED")


def bake_around_it():
    """First with an edit that it does not meet, and then with one that would move it."""
    before = state()[0]
    for name, kept in (("Far", {"Ragdoll", "Crate"}), ("Crate", {"Ragdoll"})):
        loop.select(name)
        yield from loop.press("G", "Z", "NUMPAD_1", "RET")
        yield from shows("OUT_OF_DATE")
        yield from run("bake")
        yield from shows("BAKED")
        assert {name for name in before if keys(name) == before[name]} == kept


def live():
    def head():
        rig = bpy.data.objects["Ragdoll"]
        return (rig.matrix_world @ rig.pose.bones["head"].head)[:], loop.shown("Crate")[:]

    yield from loop.press("RIGHT_ARROW", shift=True)
    yield from loop.pause(0.2)
    baked = head()
    api.start_live(loop.scene())
    yield from loop.until(lambda: loop.preview().is_settled, "the preview")
    assert loop.preview().notice is None
    assert_allclose(head(), baked, atol=1e-4)
    yield from loop.press("LEFT_ARROW", shift=True)


def cancel_a_retime():
    before, usual, time_slicing._SLICE = state(), time_slicing._SLICE, 0.0001
    for stage in ("Reading", "Simulating"):
        yield from loop.press(KEYS["retime"])
        yield from loop.until(
            lambda stage=stage: stage in getattr(BackgroundOperator.progress(), "text", ""), stage
        )
        yield from loop.press("ESC")
        yield from ended()
        assert state() == before
        assert loop.scene().frame_current == 1
    time_slicing._SLICE = usual
    yield from shows("BAKED")


def retime():
    before, take = state(), poses()
    yield from run("retime")
    assert not api.is_live()
    assert loop.scene().frame_end == 93
    assert_allclose(poses()[::4], take, atol=1e-4)
    yield from shows("BAKED")
    after = state()
    yield from undo()
    assert state() == before
    assert not api.is_retimed(loop.scene())
    yield from undo(shift=True)
    assert state() == after
    yield from shows("BAKED")

    key(loop.scene().tumble.retime, "speed", {4: 1, 5: 0.5})
    yield from run("retime")
    assert_allclose(poses()[np.r_[:5, 6:43:2]], take, atol=1e-4)
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=(path := str(Path(folder, "slow.blend"))))
        bpy.ops.wm.open_mainfile(filepath=path, load_ui=False)
    yield from shows("BAKED")
    yield from run("bake")
    assert state()[:2] == before[:2]


def clear_and_unlock():
    locked = keys("Ragdoll")
    yield from run("clear_bake")
    assert keys("Ragdoll") == locked
    assert bpy.data.objects["Crate"].animation_data is None
    loop.select("Ragdoll")
    yield from run("unlock_bake")
    yield from run("clear_bake")
    yield from shows("NOT_BAKED")
    assert {path for path, _ in keys("Ragdoll")} == {"location", "tumble.ragdoll.follow"}
    for _ in ("Clear", "Unlock"):
        yield from undo()
    assert (locks(), keys("Ragdoll")) == (["Ragdoll"], locked)


if __name__ == "__main__":
    loop.run(build, lock, bake_around_it, live, cancel_a_retime, retime, clear_and_unlock)
