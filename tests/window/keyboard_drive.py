"""Drive a car from the keyboard in Blender's real window. Run it as working_loop.py is run."""

import sys
import time
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))

import working_loop as loop

# isort: split

from scene_builder import keys_of
from tumble.addon import api
from tumble.addon.operators.drive import TUMBLE_OT_drive
from tumble.addon.tools.live.current_recording import current_recording
from vehicle_builder import box, car, road


def body():
    return bpy.data.objects["Body"]


def view():
    return loop.view().spaces.active.region_3d


def status():
    return getattr(TUMBLE_OT_drive.progress(), "text", "")


def send(key, value):
    loop.window().event_simulate(key, value, x=loop.view().x + 90, y=loop.view().y + 60)


def begin():
    """As its button does, from the Properties editor."""
    area = next(each for each in loop.window().screen.areas if each.type == "PROPERTIES")
    with bpy.context.temp_override(window=loop.window(), area=area):
        assert bpy.ops.tumble.drive("INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}
    yield from loop.until(lambda: "set off" in status(), "the drive to be ready")


def hold(*keys, to):
    for key in keys:
        send(key, "PRESS")
    yield from loop.until(lambda: loop.scene().frame_current >= to or not status(), f"frame {to}")
    for key in keys:
        send(key, "RELEASE")


def end(key):
    yield from loop.press(key)
    yield from loop.until(lambda: not status(), "the drive to end")
    yield from loop.pause(0.2)


def state():
    seen = view().view_location[:], view().view_rotation[:], view().view_distance
    keys = body().animation_data and keys_of(body())
    return loop.scene().frame_current, loop.shown("Body")[:], keys, seen, len(bpy.data.actions)


def build():
    with bpy.context.temp_override(window=loop.window(), area=loop.view()):
        bpy.data.batch_remove(list(loop.scene().objects))
        road()
        box((0.6, 0.6, 0.6), (0.2, -6, 0.3), "Crate").tumble.body.type = "ACTIVE"
        car()
    loop.select("Body")
    yield from loop.pause(0.5)


def drop():
    before = state()
    yield from begin()
    yield from hold("W", "A", to=30)
    assert loop.shown("Body").x > 0.3
    assert (view().view_location - loop.shown("Body")).length < 1
    yield from end("ESC")
    assert state() == before
    yield from begin()
    yield from end("RET")
    assert state() == before


def keep():
    before = state()
    yield from begin()
    began = time.monotonic()
    yield from hold("UP_ARROW", to=60)
    yield from hold("W", "RIGHT_ARROW", to=80)
    yield from hold("SPACE", "D", to=90)
    yield from hold("S", to=170)
    rate = loop.scene().frame_current / (time.monotonic() - began)
    print(f"Drove at {rate:.1f} frames a second: {status()}")
    driven, frame = current_recording(loop.scene()).recording, loop.scene().frame_current
    seen = loop.shown("Body").copy()
    yield from end("RET")
    keys = keys_of(body())
    print(f"It left {sum(map(len, keys.values()))} keys")
    assert len(keys) == 4
    assert min(point[0][1] for point in keys["tumble.vehicle.throttle", 0]) == -1

    yield from loop.press("Z", ctrl=True)
    yield from loop.until(lambda: not body().animation_data, "undo")
    assert state() == before
    yield from loop.press("Z", ctrl=True, shift=True)
    yield from loop.until(lambda: body().animation_data, "redo")
    assert keys_of(body()) == keys

    with bpy.context.temp_override(window=loop.window()):
        api.bake(loop.scene())
    baked = current_recording(loop.scene()).recording
    assert np.array_equal(baked.positions[: driven.frame_count], driven.positions)
    loop.scene().frame_set(frame)
    assert (loop.shown("Body") - seen).length < 1e-3
    assert loop.shown("Crate").y < -7


def over_a_bake_and_live():
    """It takes over where the old run is on this frame, and ends by itself on the last."""
    loop.scene().frame_set(215)
    before = state()
    yield from begin()
    yield from hold("W", to=225)
    yield from end("ESC")
    assert (state(), api.bake_status(loop.scene())) == (before, "BAKED")
    api.start_live(loop.scene())
    yield from loop.until(lambda: loop.preview().is_settled, "the preview")
    start = loop.shown("Body").copy()
    yield from begin()
    assert (loop.shown("Body") - start).length < 1e-3
    yield from hold("W", "A", to=240)
    seen, frame = loop.shown("Body").copy(), loop.scene().frame_current
    yield from loop.until(lambda: not status(), "the last frame")
    assert loop.scene().frame_current == 215
    loop.scene().frame_set(frame)
    yield from loop.until(lambda: (loop.shown("Body") - seen).length < 1e-3, "Live to show it")
    api.stop_live()


if __name__ == "__main__":
    loop.run(build, drop, keep, over_a_bake_and_live)
