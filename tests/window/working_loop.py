"""Work in Blender's real window as an artist does, by simulated keys and clicks.

`make window` runs this inside Blender. It prints what it measures, and exits with 1 on a fault.
"""

# ruff: noqa: E402

import importlib.util
import math
import os
import sys
import tempfile
import threading
import time
import traceback
from pathlib import Path

import bpy
from mathutils import Vector

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 120
BUTTONS = {"Live": "toggle_live", "Add Mannequin": "add_ragdoll"}
"""The operators whose names are not their buttons' labels."""
found_at = {}

sys.path.insert(0, str(ROOT / "tests" / "addon"))  # For the scripts that use its scene builders.
spec = importlib.util.spec_from_file_location("tumble", ROOT / "__init__.py")
tumble = sys.modules["tumble"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(tumble)
tumble.register()

from tumble.addon import api
from tumble.addon.blender import time_slicing
from tumble.addon.operators.bake import BackgroundOperator
from tumble.addon.tools.bake_status import status
from tumble.addon.tools.live import (
    mode,
    shared_run,
)


def window():
    return bpy.context.window_manager.windows[0]


def scene():
    return window().scene


def view():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def region(kind):
    return next(each for each in view().regions if each.type == kind)


def in_view():
    return bpy.context.temp_override(window=window(), area=view(), region=region("WINDOW"))


def preview():
    return mode.preview_of(scene())


def shown(name):
    return (
        bpy.data.objects[name].evaluated_get(window().view_layer.depsgraph).matrix_world.translation
    )


def until(condition, what):
    began = time.monotonic()
    while not condition():
        assert time.monotonic() < began + PATIENCE, f"waited in vain for {what}"
        yield


def pause(seconds):
    end = time.monotonic() + seconds
    yield
    yield from until(lambda: time.monotonic() > end, "time to pass")


def press(*keys, at=None, **modifiers):
    x, y = at or (view().x + 90, view().y + 60)
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    if at:
        yield from pause(0.05)
    for key in keys:
        digit = {"unicode": key[-1]} if key[-1].isdigit() else {}
        window().event_simulate(key, "PRESS", x=x, y=y, **modifiers, **digit)
        window().event_simulate(key, "RELEASE", x=x, y=y, **modifiers)
    yield


def call_at(place):
    """The Python call of the sidebar's button there, as Blender gives it to the pointer."""
    for _ in ("to leave the last button", "to enter this one"):
        window().event_simulate("MOUSEMOVE", "NOTHING", x=place[0], y=place[1])
        yield
    with bpy.context.temp_override(window=window(), area=view(), region=region("UI")):
        if not bpy.ops.ui.copy_python_command_button.poll():
            return ""
        bpy.ops.ui.copy_python_command_button()
    return bpy.context.window_manager.clipboard


def find(button):
    """Move the pointer over the sidebar until it is on that button. It must be in view."""
    call = f"bpy.ops.tumble.{BUTTONS.get(button, button.lower().replace(' ', '_'))}("
    bar, row = region("UI"), int(16 * bpy.context.preferences.system.ui_scale)
    places = [
        (bar.x + int(bar.width * across), y)
        for y in range(bar.y + bar.height - row, bar.y, -row)
        for across in (0.25, 0.65)
    ]
    if known := found_at.get(button):
        places.sort(key=lambda place: math.dist(place, known))
    for place in places:
        if (yield from call_at(place)).startswith(call):
            found_at[button] = place
            return place
    raise AssertionError(f"there is no {button} in view")


def click(button):
    yield from press("LEFTMOUSE", at=(yield from find(button)))


def select(name):
    for obj in scene().objects:
        obj.select_set(obj.name == name)
    window().view_layer.objects.active = bpy.data.objects[name]
    with bpy.context.temp_override(window=window()):
        bpy.ops.ed.undo_push(message="Select")


def start_of(name):
    run = preview().run
    if run is None or not preview().has_reached(3):
        return None
    return round(float(run.recording.positions[0, run.recording.names.index(name), 2]), 3)


def build():
    with bpy.context.temp_override(window=window(), area=view()):
        bpy.data.batch_remove(list(scene().objects))
        bpy.ops.mesh.primitive_plane_add(size=30)
        bpy.context.object.tumble.body.type = "PASSIVE"
        for index in range(100):
            place = index % 5 * 1.3 - 2.6, index // 5 % 5 * 1.3 - 2.6, 1 + index // 25 * 1.5
            turn = 0.03 * (index % 7), 0.02 * (index % 3), 0
            bpy.ops.mesh.primitive_cube_add(size=1, location=place, rotation=turn)
            bpy.context.object.name = f"Box {index}"
            bpy.context.object.tumble.body.type = "ACTIVE"
    scene().frame_end = 24
    select("Box 99")
    yield from open_sidebar()


def open_sidebar():
    view().spaces.active.show_region_ui = True
    yield from pause(1)
    region("UI").active_panel_category = "Tumble"
    view().tag_redraw()
    yield from pause(0.5)


def interrupt():
    def undo_elsewhere():
        select("Box 99")
        with bpy.context.temp_override(window=window()):
            bpy.ops.ed.undo()

    scene().frame_end, scene().tumble.use_sleep = 2000, False  # Or it would be over at once.
    select("Box 99")
    for end in (undo_elsewhere, lambda: (tumble.unregister(), tumble.register())):
        yield from click("Bake")
        yield from until(lambda: shared_run._shared, "a bake")
        end()
        yield from press()
        yield from until(lambda: not window().modal_operators, "the bake to end")
        assert (BackgroundOperator.progress(), shared_run.simulator.worker) == (None, None)
        assert not bpy.app.handlers.undo_pre
        assert not bpy.data.actions
        yield from open_sidebar()
    scene().frame_end, scene().tumble.use_sleep = 24, True


def two_windows():
    """While keys are written, the other window takes no edits, and a save gets the whole bake."""
    with bpy.context.temp_override(window=window()):
        bpy.ops.wm.window_new()
    yield from pause(1)
    other, usual, count = (
        bpy.context.window_manager.windows[1],
        time_slicing._SLICE,
        len(scene().objects),
    )
    time_slicing._SLICE = 0.0005
    with bpy.context.temp_override(window=window(), area=view()):
        bpy.ops.tumble.bake("INVOKE_DEFAULT")
    yield from until(lambda: not BackgroundOperator.progress().can_stop, "the writing")
    for key, value in (("MOUSEMOVE", "NOTHING"), ("DEL", "PRESS"), ("DEL", "RELEASE")):
        other.event_simulate(key, value, x=other.width // 3, y=other.height // 2)
    yield from press("ESC")
    yield from pause(0.2)
    assert (BackgroundOperator.progress().text, len(scene().objects)) == ("Writing keys", count)
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(folder, "midway.blend")), copy=True)
    assert api.bake_status(scene()) == "BAKED"
    time_slicing._SLICE = usual
    yield from press()
    yield from until(lambda: not other.modal_operators, "the other window to be let go")
    yield from until(lambda: not window().modal_operators, "the bake to end")
    with bpy.context.temp_override(window=other):
        bpy.ops.wm.window_close()
    api.clear_bake(scene())
    select("Box 99")
    yield from pause(0.5)


def play_and_scrub():
    # Long enough to be cancelled, even with the compiled solver.
    scene().frame_end, scene().tumble.use_sleep = 2000, False
    yield from click("Bake")
    yield from until(
        lambda: BackgroundOperator.progress() and "left" in BackgroundOperator.progress().text,
        "the time left",
    )
    yield from press("ESC")
    yield from until(lambda: BackgroundOperator.progress() is None, "Esc to cancel")
    assert not bpy.data.actions
    assert shared_run.simulator.worker is None
    scene().frame_end, scene().tumble.use_sleep = 24, True

    yield from click("Live")
    yield from until(preview, "Live")
    yield from press("SPACE")
    while not preview().is_settled:
        assert scene().frame_current <= max(preview().done, 1), "playback ran ahead"
        yield
    yield from until(lambda: shown("Box 99").z < 4.5, "the box to fall")
    yield from press("SPACE")
    yield from press("LEFT_ARROW", shift=True)
    yield from until(lambda: abs(shown("Box 99").z - 5.5) < 1e-4, "the first frame")


def edit():
    delays = []
    for height in (6.5, 7.5, 8.5):
        yield from press("G", "Z", "NUMPAD_1", "RET")
        began = time.monotonic()
        yield from until(lambda height=height: start_of("Box 99") == height, "a new run")
        delays.append(time.monotonic() - began)
    print("From an edit to three frames of 100 bodies:", *(f"{each:.2f} s" for each in delays))


def edit_while_reading():
    """Live gives way, so no key is lost."""
    usual, time_slicing._SLICE = time_slicing._SLICE, 0.0005
    yield from press("G", "Z", "NUMPAD_1", "RET")
    yield from until(lambda: preview()._hiding and window().modal_operators, "a half read scene")
    yield from press("G", "Z", "NUMPAD_MINUS", "NUMPAD_2", "RET")
    time_slicing._SLICE = usual
    yield from until(lambda: start_of("Box 99") == 7.5, "a run with both edits")
    yield from until(lambda: not window().modal_operators, "the window to be let go")
    yield from press("G", "Z", "NUMPAD_1", "RET")


def undo_and_redo():
    for turn in range(50):
        if turn == 40:
            yield from press("SPACE")
        yield from press("G", "Z", "NUMPAD_1", "RET")
        yield from press("Z", ctrl=True)
        yield from press("Z", ctrl=True, shift=True)
    yield from press("SPACE")
    yield from until(lambda: start_of("Box 99") == 58.5, "the last of fifty edits")
    yield from press("DEL")
    yield from until(
        lambda: preview().done and "Box 99" not in preview().run.recording.names,
        "a run without the deleted body",
    )


def bake():
    yield from until(lambda: preview().is_settled, "the whole preview")
    run = preview().run
    yield from pause(0.3)
    yield from click("Bake")
    yield from until(lambda: status.shown_status(scene()) == "BAKED", "the bake")
    yield from pause(1)
    assert preview().run is run, "it simulated again"
    yield from click("Live")
    yield from until(lambda: not api.is_live(), "Live to end")
    select("Box 0")
    yield from press("LEFT_ARROW", shift=True)
    yield from press("G", "Z", "NUMPAD_9", "RET")
    yield from until(lambda: status.shown_status(scene()) == "OUT_OF_DATE", "Out of date")
    yield from click("Bake")
    yield from until(lambda: status.shown_status(scene()) == "BAKED", "the second bake")
    assert abs(shown("Box 0").z - 10) < 1e-4
    assert len(bpy.data.actions) in (1, 99)
    for _ in ("the second bake", "the move", "the jump", "the selection", "the first bake"):
        yield from press("Z", ctrl=True)
    yield from until(lambda: status.shown_status(scene()) == "NOT_BAKED", "the undo of both")
    assert not bpy.data.actions


def apply_transforms():
    def corner():
        return window().view_layer.depsgraph.objects["Box 1"].matrix_world @ (
            bpy.data.objects["Box 1"].data.vertices[0].co
        )

    start = corner()
    yield from click("Bake")
    yield from until(lambda: status.shown_status(scene()) == "BAKED", "the bake")
    scene().frame_set(20)
    select("Box 1")
    with bpy.context.temp_override(window=window(), area=view()):
        bpy.ops.object.transform_apply("EXEC_DEFAULT", True)
    yield from pause(0.3)
    select("Box 2")
    yield from press("Z", ctrl=True)
    yield from pause(0.3)
    scene().frame_set(1)
    assert (corner() - start).length < 1e-4
    api.clear_bake(scene())
    assert (corner() - start).length < 1e-4


def undo_edits():
    def corner():
        box = bpy.data.objects["Box 1"]
        return window().view_layer.depsgraph.objects["Box 1"].matrix_world @ box.data.vertices[0].co

    def stays(place, *keys, **modifiers):
        yield from press(*keys, **modifiers)
        yield from pause(0.5)
        assert (corner() - place).length < 1e-4, f"{corner()} is not {place} after {keys}"

    api.bake(scene())
    scene().frame_set(20)
    landed = corner()
    scene().frame_set(1)
    select("Box 1")
    start, moved = corner(), corner() + Vector((0, 0, 9))
    with bpy.context.temp_override(window=window(), area=view()):
        bpy.ops.object.origin_set("EXEC_DEFAULT", True, type="ORIGIN_CURSOR")
    yield from stays(start)
    yield from stays(start, "Z", ctrl=True)
    yield from stays(start, "RIGHT_ARROW", "LEFT_ARROW")

    scene().tool_settings.use_transform_data_origin = True
    select("Box 1")
    origin = shown("Box 1").copy()
    yield from press("G")
    for step in range(1, 6):
        yield from press(at=(view().x + 90 + 15 * step, view().y + 60))
    yield from stays(start, "RET", at=(view().x + 180, view().y + 60))
    assert (shown("Box 1") - origin).length > 0.1
    yield from stays(start, "Z", ctrl=True)
    yield from stays(start, "Z", ctrl=True, shift=True)
    scene().frame_set(20)
    assert (corner() - landed).length < 1e-4
    scene().tool_settings.use_transform_data_origin = False
    yield from stays(start, "LEFT_ARROW", shift=True)

    yield from stays(moved, "G", "Z", "NUMPAD_9", "RET")
    yield from press("RIGHT_ARROW", shift=True)
    yield from stays(moved, "Z", ctrl=True)
    scene().frame_set(9)  # As playback does, with no undo step.
    yield from press("Z", ctrl=True)
    yield from stays(start, "LEFT_ARROW", shift=True)
    assert api.clear_bake(scene()) == []
    yield from stays(start)


def leave():
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "other.blend"))
        bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
        for end in (
            lambda: bpy.ops.wm.open_mainfile(filepath=path, load_ui=False),
            lambda: (tumble.unregister(), tumble.register()),
        ):
            api.start_live(scene())
            yield from until(lambda: preview().done, "a preview")
            worker = shared_run.simulator.worker.process
            end()
            yield from pause(0.5)
            assert worker.poll() is not None
            assert not api.is_live()
            assert not bpy.app.handlers.frame_change_pre
            assert threading.active_count() == 1


def in_turn(*chapters):
    for chapter in chapters:
        began = time.monotonic()
        yield from chapter()
        print(f"Passed {chapter.__name__} in {time.monotonic() - began:.0f} s", flush=True)


def advance(steps):
    try:
        next(steps)
    except StopIteration:
        status = 0
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        status = 1
    else:
        return 0.02
    sys.stdout.flush()
    os._exit(status)


def run(*chapters):
    """Play these generator functions once the window is up, and then leave Blender."""
    bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.system.viewport_aa = "OFF"  # A virtual screen draws slowly.
    steps = in_turn(*chapters)
    bpy.app.timers.register(lambda: advance(steps), first_interval=1, persistent=True)


if __name__ == "__main__":
    working = (interrupt, two_windows, play_and_scrub, edit, edit_while_reading, undo_and_redo)
    run(build, *working, bake, apply_transforms, undo_edits, leave)
