"""What a vehicle's panels show."""

import bpy

from panel_recorder import draw_panels
from tumble.addon.ui import bodies
from vehicle_builder import bike, box, car, curve, select


def drawn(obj):
    select(obj)
    return set(draw_panels("TUMBLE_PT_wheel", "TUMBLE_PT_vehicle").shown)


def settings(group):
    return {item.identifier for item in group.bl_rna.properties if item.is_runtime} - {"name"}


def test_every_setting_that_is_the_artists_is_shown():
    body, wheels = bike(path=curve([(0, 0), (0, -9)]))
    found_by_make = {"enabled", "size", "wheel_count", "forward", "up"}
    assert settings(body.tumble.vehicle) - drawn(body) == found_by_make | {"track_thickness"}
    assert settings(wheels[0].tumble.wheel) - drawn(wheels[0]) == {"chassis", "leading"}
    assert not bodies.TUMBLE_PT_body.poll(bpy.context)


def test_a_tank_shows_its_tracks_and_no_steering_lock():
    body, _ = car(preset="TRACKED")
    assert drawn(body) & {"track_thickness", "max_steer", "steered"} == {"track_thickness"}


def test_only_what_applies_is_shown():
    body, _ = car()
    assert drawn(body) & {"balance", "speed", "radius", "tumble.add_path"} == {"tumble.add_path"}
    assert drawn(box((1, 1, 1), (9, 0, 0))) == set()
    assert not bpy.ops.tumble.flip_forward.poll()
