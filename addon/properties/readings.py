"""What a bake measured of a joint. Scripts read it through `api.read_joint`."""

from collections.abc import Container

from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Object, PropertyGroup, Scene

from .access import tumble_of
from .flags import STEADY


class TumbleReadings(PropertyGroup):
    first_frame: IntProperty(**STEADY)
    # Text, because an array property has a fixed length.
    table: StringProperty(
        description="Base64 of little-endian float32: each frame's angle, swing, travel and length",
        **STEADY,
    )
    broke: BoolProperty(**STEADY)
    break_frame: IntProperty(**STEADY)


def forget_readings(scene: Scene, keep: Container[Object] = ()) -> None:
    for obj in scene.objects:
        if obj.type == "EMPTY" and tumble_of(obj).readings.table and obj not in keep:
            tumble_of(obj).property_unset("readings")
