"""What a vehicle's panels show."""

from types import MethodType, SimpleNamespace

import bpy

from test_bone_panels import Layout
from tumble.addon.ui import bodies, vehicles
from vehicle_builder import bike, box, car, curve, select


def drawn(obj):
    select(obj)
    layout, open_panels = Layout([], []), {None}
    for panel in vehicles.CLASSES:
        polls = not hasattr(panel, "poll") or panel.poll(bpy.context)
        if getattr(panel, "bl_parent_id", None) in open_panels and polls:
            open_panels.add(panel.__name__)
            drawing = SimpleNamespace(layout=layout)
            for name in ("split_layout", "draw_vehicle"):
                setattr(drawing, name, MethodType(getattr(panel, name, print), drawing))
            panel.draw(drawing, bpy.context)
    return set(layout.shown)


def settings(group):
    return {item.identifier for item in group.bl_rna.properties if item.is_runtime} - {"name"}


def test_every_setting_that_is_the_artists_is_shown():
    body, wheels = bike(path=curve([(0, 0), (0, -9)]))
    found_by_make = {"enabled", "size", "wheel_count", "forward", "up"}
    assert settings(body.tumble.vehicle) - drawn(body) == found_by_make
    assert settings(wheels[0].tumble.wheel) - drawn(wheels[0]) == {"chassis", "leading"}
    assert not bodies.TUMBLE_PT_body.poll(bpy.context)


def test_only_what_applies_is_shown():
    body, _ = car()
    assert drawn(body) & {"balance", "speed", "radius", "tumble.add_path"} == {"tumble.add_path"}
    assert drawn(box((1, 1, 1), (9, 0, 0))) == set()
    assert not bpy.ops.tumble.flip_forward.poll()
