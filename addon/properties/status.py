"""`scene.tumble.status`: what the bake was made from."""

from bpy.props import IntProperty, StringProperty
from bpy.types import PropertyGroup

from .flags import STEADY


class TumbleStatus(PropertyGroup):
    fingerprint: StringProperty(description="Of all that the bake read from the scene", **STEADY)
    left_stale: IntProperty(description="Out-of-date objects that it did not bake", **STEADY)
    baked_count: IntProperty(description="How many objects held this bake", **STEADY)
    frame_start: IntProperty(**STEADY)
    frame_end: IntProperty(**STEADY)


CLASSES = (TumbleStatus,)
