"""Aim in Blender's real window. Run it as working_loop.py is run."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))

import working_loop as loop

# isort: split

from scene_builder import add, floor
from tumble.addon import api
from tumble.addon.operators.aiming import TUMBLE_OT_aim
from tumble.addon.tools.aiming.attempts import offered_miss, shown_attempt
from vehicle_builder import box

KEYS = {"F5": "tumble.add_aim_target", "F6": "tumble.aim", "F7": "tumble.accept_miss"}


def die():
    return bpy.data.objects["Die"]


def throw():
    return die().tumble.body.velocity[:]


def begin():
    yield from loop.press("F6")
    yield from loop.until(
        lambda: shown_attempt(loop.scene()) and not offered_miss(loop.scene()), "a path"
    )


def end(*keys):
    yield from loop.press(*keys)
    yield from loop.until(lambda: not loop.window().modal_operators, "the search to end")
    assert TUMBLE_OT_aim.progress() is None


def undo_and_redo(before):
    after = throw()
    assert after != before
    yield from loop.press("Z", ctrl=True)
    yield from loop.until(lambda: throw() == before, "one undo")
    assert die().tumble.aim.target
    yield from loop.press("Z", ctrl=True, shift=True)
    yield from loop.until(lambda: throw() == after, "redo")


def check_bake():
    with bpy.context.temp_override(window=loop.window()):
        api.bake(loop.scene())
    loop.scene().frame_set(loop.scene().frame_end)
    assert (loop.shown("Die") - die().tumble.aim.target.location).xy.length < 0.02
    loop.scene().frame_set(1)


def build():
    keys = bpy.context.window_manager.keyconfigs.addon.keymaps.new(name="Object Mode")
    for key, operator in KEYS.items():
        keys.keymap_items.new(operator, key, "PRESS")
    with bpy.context.temp_override(window=loop.window(), area=loop.view()):
        bpy.data.batch_remove(list(loop.scene().objects))
        floor()
        add(name="Die", location=(-3, 0, 1), scale=(0.8, 0.6, 0.3)).tumble.body.velocity = 3, 0, 2
    loop.scene().frame_end, loop.scene().cursor.location = 72, (1, 1, 0)
    loop.select("Die")
    yield from loop.pause(1)
    yield from loop.press("F5")
    yield from loop.until(lambda: die().tumble.aim.target, "a target")


def to_the_end():
    """With the target selected, as it is once it has been placed."""
    before = throw()
    yield from begin()
    yield from end()
    yield from undo_and_redo(before)
    check_bake()


def stop_on_a_hit():
    """Over a bake, and with Live on."""
    die().tumble.aim.target.location.y = -1
    loop.select("Die")
    api.start_live(loop.scene())
    yield from loop.until(lambda: loop.preview().is_settled, "the preview")
    before = throw()
    yield from begin()
    yield from loop.until(lambda: shown_attempt(loop.scene()).endings[0].hit, "a hit")
    yield from end("ESC")
    api.stop_live()
    yield from undo_and_redo(before)
    check_bake()


def stop_on_a_miss():
    box((2, 2, 60), die().tumble.aim.target.location).tumble.body.type = "PASSIVE"
    loop.select("Die")
    before = throw()
    yield from loop.press("F6", "ESC")
    yield from end()
    assert (shown_attempt(loop.scene()), throw()) == (None, before)
    yield from begin()
    yield from loop.pause(2)
    yield from end("ESC")
    assert offered_miss(loop.scene()).endings[0].distance > 1
    assert throw() == before
    yield from loop.press("F7")
    yield from loop.until(lambda: not offered_miss(loop.scene()), "the miss to be accepted")
    yield from undo_and_redo(before)


def undo_elsewhere():
    loop.select("Die")
    before = throw()
    yield from begin()
    with bpy.context.temp_override(window=loop.window()):
        bpy.ops.ed.undo()
    yield from end("A")
    assert (shown_attempt(loop.scene()), throw()) == (None, before)


if __name__ == "__main__":
    loop.run(build, to_the_end, stop_on_a_hit, stop_on_a_miss, undo_elsewhere)
