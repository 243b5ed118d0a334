"""Pose with Physics in Blender's real window. Run it as working_loop.py is run."""

import math
import sys
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler, Vector

sys.path.insert(0, str(Path(__file__).parent))

import working_loop as loop

# isort: split

from posing_scenes import block, figure_by_chair
from tumble.addon import api
from tumble.addon.operators.drag import TUMBLE_OT_drag


def status():
    return getattr(TUMBLE_OT_drag.progress(), "text", "")


def send(key, value, place, **modifiers):
    region = loop.region("WINDOW")
    x, y = location_3d_to_region_2d(region, region.data, Vector(place))
    loop.window().event_simulate(
        key, value, x=region.x + round(x), y=region.y + round(y), **modifiers
    )


def press(place):
    send("MOUSEMOVE", "NOTHING", place)
    yield from loop.pause(0.1)
    send("LEFTMOUSE", "PRESS", place)
    yield


def pull(start, end, steps=15, **modifiers):
    for place in np.linspace(start, end, steps + 1)[1:]:
        send("MOUSEMOVE", "NOTHING", place, **modifiers)
        yield from loop.pause(0.03)


def ended():
    yield from loop.pause(0.1)
    yield from loop.until(lambda: not status(), "the drag to end")
    yield from loop.pause(0.2)


def drag(start, end, steps=15, **modifiers):
    yield from press(start)
    yield from pull(start, end, steps, **modifiers)
    send("LEFTMOUSE", "RELEASE", end, **modifiers)
    yield from ended()


def bone(name):
    rig = bpy.data.objects["Ragdoll"].evaluated_get(loop.window().view_layer.depsgraph)
    return rig.matrix_world @ rig.pose.bones[name].center


def state():
    bones = bpy.data.objects["Ragdoll"].pose.bones
    stored = [np.array(each.matrix_basis).tolist() for each in (*bpy.data.objects, *bones)]
    return stored, loop.shown("Crate")[:], loop.shown("Ball")[:], bone("head")[:]


def build():
    with loop.in_view():
        bpy.data.batch_remove(list(loop.scene().objects))
        figure_by_chair()
        block((0.4, 0.4, 0.4), (0, -1, 0.2), "ACTIVE", "Crate")
        block((4, 0.02, 3), (0, -2, 1.5), "NONE", "Wall")
        block((0.2, 0.2, 0.2), (0, 1.5, 1.5), "ACTIVE", "Ball")
        view = loop.view().spaces.active.region_3d
        view.view_rotation = Euler((1.4, 0, math.pi / 2)).to_quaternion()
        view.view_location, view.view_distance = (0, -0.5, 0.8), 7
        bpy.ops.wm.tool_set_by_id(name="tumble.drag_tool")
    loop.scene().frame_end = 24
    loop.select("Crate")
    yield from loop.pause(0.5)


def drop():
    """Esc, a mere click and a drag of scenery change nothing."""
    before = state()
    yield from press((0.2, -1, 0.2))
    yield from pull((0.2, -1, 0.2), (0.2, -1, 1.5))
    yield from loop.until(lambda: loop.shown("Crate").z > 1, "the crate to rise")
    yield from loop.press("ESC")
    yield from ended()
    assert state() == before
    yield from drag((0.1, 1.5, 1.5), (0.1, 1.5, 1.5), 1)
    yield from drag((0, 1.5, 0), (0, 1.5, 1), 2)
    assert state() == before


def keep():
    """One flick at a wall, as one undo step."""
    before = state()
    yield from drag((0.2, -1, 0.2), (0.2, -3.5, 0.25), 1)
    crate, after = bpy.data.objects["Crate"].location, state()
    assert -1.8 < crate.y < -1.6, crate
    assert abs(crate.z - 0.2) < 0.01
    assert after[2:] == before[2:]

    yield from loop.press("Z", ctrl=True)
    yield from loop.until(lambda: state() == before, "undo")
    yield from loop.press("Z", ctrl=True, shift=True)
    yield from loop.until(lambda: state() == after, "redo")


def enter_and_shift():
    start = Vector((0.1, 1.5, 1.5))
    yield from press(start)
    yield from pull(start, start + Vector((1, 0, 0)), shift=True)
    yield from loop.pause(0.5)
    yield from loop.press("RET")
    yield from ended()
    send("LEFTMOUSE", "RELEASE", start)
    ball = bpy.data.objects["Ball"].location
    assert ball.x > 0.6
    assert abs(ball.z - 1.5) < 0.15


def options():
    """Those in the tool's header act on the next drag."""
    shown = bpy.context.window_manager.operator_properties_last("tumble.drag")
    shown.settle, start = False, loop.shown("Crate").copy()
    yield from drag(start, start + Vector((0, 0.3, 1.5)), 5)
    assert bpy.data.objects["Crate"].location.z > 1.4
    bpy.context.window_manager.operator_properties_last("tumble.drag").settle = True


def seat_by_the_button():
    with loop.in_view():
        bpy.ops.wm.tool_set_by_id(name="builtin.select_box")
        assert bpy.ops.tumble.drag("INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}
    yield from loop.until(lambda: "press" in status(), "it to wait")
    hips = bone("pelvis") + Vector((0.1, 0.07, 0.04))
    yield from press(hips)
    yield from pull(hips, seat := hips + Vector((0, 0.6, -0.45)), 30)
    yield from loop.pause(0.5)
    assert bone("pelvis").y > 0.3
    assert not any(bpy.data.objects["Ragdoll"].pose.bones["pelvis"].location)
    send("LEFTMOUSE", "RELEASE", seat)
    yield from ended()
    assert 0.3 < bone("pelvis").y < 0.75, bone("pelvis")
    assert 0.5 < bone("pelvis").z < 0.75, bone("pelvis")


def limb_in_pose_mode_with_live():
    loop.select("Ragdoll")
    with loop.in_view():
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.wm.tool_set_by_id(name="tumble.drag_tool")
    api.start_live(loop.scene())
    yield from loop.until(lambda: loop.preview().is_settled, "the preview")
    for _ in range(30):  # Its own posing is no edit.
        yield
        assert loop.preview().is_settled
    head, hand = bone("head"), bone("hand.L")
    yield from drag(hand, target := Vector((hand.x, 0.15, 1.2)))
    yield from loop.until(lambda: loop.preview().done == 24, "Live to start again")
    assert (bone("hand.L") - target).yz.length < 0.05  # The mouse gives no depth.
    assert (bone("head") - head).length < 1e-3
    api.stop_live()


def rig_with_drivers():
    """Blender runs them on any update of the rig, which must not take the pose away."""
    rig = bpy.data.objects["Ragdoll"]
    limit = rig.pose.bones["hand.L"].constraints.new("LIMIT_SCALE")
    limit.driver_add("influence").driver.expression = "0.5"
    yield from loop.pause(0.3)
    yield from press(hand := bone("hand.L"))
    yield from pull(hand, target := hand + Vector((0, 0, 0.2)))
    yield from loop.pause(0.5)
    assert (bone("hand.L") - target).yz.length < 0.05
    yield from loop.press("ESC")
    yield from ended()
    assert (bone("hand.L") - hand).length < 1e-5
    assert not limit.mute


if __name__ == "__main__":
    loop.run(
        build,
        drop,
        keep,
        enter_and_shift,
        options,
        seat_by_the_button,
        limb_in_pose_mode_with_live,
        rig_with_drivers,
    )
