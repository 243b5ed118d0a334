"""Drag the overlay's handles in Blender's real window. Run it as working_loop.py is run."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))

import working_loop as loop

from tumble.addon.overlay import gizmos  # isort: skip


def spot(label):
    """Of the last handle with this label, in the window."""
    region = loop.region("WINDOW")
    with bpy.context.temp_override(window=loop.window(), area=loop.view(), region=region):
        *_, handle = (each for _, each in gizmos.active_handles(bpy.context) if each.label == label)
        x, y = gizmos.screen_position(bpy.context, handle)
    return region.x + x, region.y + y


def drag(label, right, up, *, cancel=False):
    yield from loop.pause(1)
    x, y = spot(label)
    events = [("MOUSEMOVE", "NOTHING", 0), ("LEFTMOUSE", "PRESS", 0)]
    events += [("MOUSEMOVE", "NOTHING", 0.5), ("MOUSEMOVE", "NOTHING", 1)]
    events += [("ESC", "PRESS", 1), ("ESC", "RELEASE", 1)] * cancel
    for kind, value, share in (*events, ("LEFTMOUSE", "RELEASE", 1)):
        loop.window().event_simulate(kind, value, x=int(x + right * share), y=int(y + up * share))
        yield from loop.pause(0.2)
    now = spot(label)
    return round(now[0] - x), round(now[1] - y)


def handles():
    cube = bpy.data.objects["Cube"]
    cube.tumble.body.type = "ACTIVE"
    hinge = bpy.data.objects.new("Hinge", None)
    loop.scene().collection.objects.link(hinge)
    joint = hinge.tumble.joint
    joint.type, joint.b, joint.use_limit = "HINGE", cube, True
    loop.view().spaces.active.region_3d.view_distance = 8
    loop.select("Cube")

    assert (yield from drag("Collider Size Z", 0, 30, cancel=True)) == (0, 0)
    assert not cube.tumble.collider.use_size
    assert (yield from drag("Collider Size Z", 0, 30)) == (0, 30)
    assert (yield from drag("Starting Velocity", 50, 40)) == (50, 40)

    yield from loop.press("Z", ctrl=True)
    yield from loop.until(
        lambda: not any(loop.scene().objects["Cube"].tumble.body.velocity), "undo"
    )
    assert bpy.data.objects["Cube"].tumble.collider.size.z > 2.1

    loop.select("Hinge")
    yield from drag("Upper Limit", 0, 25)
    assert bpy.data.objects["Hinge"].tumble.joint.upper > 0.9


if __name__ == "__main__":
    loop.run(handles)
