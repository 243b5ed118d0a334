"""Do three whole jobs by the mouse, each from a file as imported. Run it as working_loop.py is."""

import sys
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

sys.path.insert(0, str(Path(__file__).parent))

import working_loop as loop

import imported_scenes as imported  # isort: skip
from tumble.addon import api  # isort: skip

MOST_CLICKS = 6
clicks = []


def start(build, looking_at, distance):
    """Nothing is selected, which costs one more click than an import that is left as it is."""
    with loop.in_view():
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
        loop.scene().property_unset("tumble")
        loop.scene().frame_current, loop.scene().frame_end = 1, 250
        build()
        imported.reimport()
        bpy.ops.object.select_all(action="DESELECT")
    view = loop.view().spaces.active.region_3d
    view.view_location, view.view_distance = looking_at, distance
    view.view_rotation = Euler((1.15, 0, 1.0)).to_quaternion()
    clicks.clear()
    yield from loop.pause(1)


def pixel_of(point):
    region = loop.region("WINDOW")
    x, y = location_3d_to_region_2d(region, region.data, point)
    return region.x + int(x), region.y + int(y)


def click(place):
    clicks.append(place)
    yield from loop.press("LEFTMOUSE", at=place)
    yield from loop.pause(1)


def drag_box(low, high):
    corners = [pixel_of(np.where(at, high, low)) for at in np.ndindex(2, 2, 2)]
    first, last = np.min(corners, axis=0).tolist(), np.max(corners, axis=0).tolist()
    clicks.append(first)
    steps = [("MOUSEMOVE", "NOTHING", first), ("LEFTMOUSE", "PRESS", first)]
    steps += [("MOUSEMOVE", "NOTHING", (first[0] + 30, first[1] + 30))]
    for kind, value, (x, y) in (
        *steps,
        ("MOUSEMOVE", "NOTHING", last),
        ("LEFTMOUSE", "RELEASE", last),
    ):
        loop.window().event_simulate(kind, value, x=x, y=y)
        yield from loop.pause(0.3)


def button(label):
    yield from click((yield from loop.find(label)))


def frame(number):
    timeline = next(area for area in loop.window().screen.areas if area.ui_type == "TIMELINE")
    region = next(each for each in timeline.regions if each.type == "WINDOW")
    x, _ = region.view2d.view_to_region(number, 0, clip=False)
    yield from click((region.x + x, region.y + region.height - 8))
    assert loop.scene().frame_current == number


def bake():
    yield from button("Bake")
    yield from loop.until(lambda: api.is_baked(loop.scene()), "the bake")
    yield from loop.until(lambda: not loop.window().modal_operators, "the bake to end")
    print(f"Baked in {len(clicks)} clicks")
    assert len(clicks) <= MOST_CLICKS
    yield from loop.find("Export")  # Without a scroll.


def runner():
    yield from start(imported.runner, (0, 0, 1), 8)
    yield from click(pixel_of((0, 0, 1.35)))
    # A menu has no call to be found by. It is under Add Mannequin, and opens downwards.
    (x, y), row = (
        (yield from loop.find("Add Mannequin")),
        20 * bpy.context.preferences.system.ui_scale,
    )
    yield from click((x, int(y - row)))
    yield from click((x, int(y - 3.25 * row)))
    yield from frame(40)
    yield from button("Knock Down")
    yield from bake()
    with loop.in_view():
        imported.assert_runs_and_falls(bpy.data.objects["Rig"], 40)


def car():
    yield from start(lambda: (imported.circuit(9, kerbs=0.5), imported.car()), (0, 0, 0), 25)
    yield from drag_box((-1.1, -2.2, 0), (1.1, 2.2, 1.2))
    yield from button("Make Vehicle")
    yield from button("Add Lap")
    yield from bake()
    with loop.in_view():
        imported.assert_laps(bpy.data.objects["Body"])


def pillar():
    yield from start(imported.pillar, (0, 0, 2), 14)
    yield from click(pixel_of((0, 0, 2)))
    yield from frame(20)
    yield from button("Shatter")
    yield from bake()
    with loop.in_view():
        imported.assert_shatters(bpy.context.selected_objects, 20)


if __name__ == "__main__":
    loop.run(loop.open_sidebar, runner, car, pillar)
