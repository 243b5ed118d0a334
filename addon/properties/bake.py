"""`scene.tumble.output` and `.status`: what a bake writes, its report and its fingerprint."""

import math
from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from .declarations import LIST, UNKEYABLE

marker_watchers: list[Any] = []
"""Each is given the scene when a marker setting changes."""


def _markers_changed(output: Any, context: Any) -> None:
    for watcher in marker_watchers:
        watcher(output.id_data)


_MARKING: dict[str, Any] = {"update": _markers_changed, **UNKEYABLE}


class TumbleReportRow(PropertyGroup):
    """Objects go by name, since a pointer would keep a deleted one in the file."""

    kind: StringProperty(description="OVERLAP, GAP, BREAK, CRACK or FALL", **UNKEYABLE)
    frame: IntProperty(**UNKEYABLE)
    a: StringProperty(**UNKEYABLE)
    b: StringProperty(**UNKEYABLE)
    bone: StringProperty(**UNKEYABLE)
    length: FloatProperty(description="Of an overlap or a gap, in scene units", **UNKEYABLE)


class TumbleReport(PropertyGroup):
    bodies: IntProperty(**UNKEYABLE)
    frames: IntProperty(**UNKEYABLE)
    keys_written: IntProperty(**UNKEYABLE)
    seconds: FloatProperty(**UNKEYABLE)
    breaks: IntProperty(**UNKEYABLE)
    cracks: IntProperty(**UNKEYABLE)
    falls: IntProperty(**UNKEYABLE)
    rows: CollectionProperty(type=TumbleReportRow, description="The first of each kind", **LIST)


class TumbleMarker(PropertyGroup):
    """A timeline marker that a bake made, by `name` and frame."""

    frame: IntProperty(**UNKEYABLE)


class TumbleOutput(PropertyGroup):
    pre_roll: FloatProperty(
        name="Pre-roll",
        description="Let things settle for up to this long before the first frame, with all "
        "animation held. The bake then starts from where they came to rest",
        min=0.0,
        soft_max=10.0,
        max=600.0,
        step=10,
        subtype="TIME_ABSOLUTE",
        unit="TIME_ABSOLUTE",
        **UNKEYABLE,
    )
    use_selected: BoolProperty(
        name="Selected Only",
        description="Bake only the selected bodies. The others keep their bake or their place, "
        "and are obstacles that nothing can push",
        **UNKEYABLE,
    )
    subframes: IntProperty(
        name="Subframes",
        description="Add this many keys between each two frames, for motion blur and retiming",
        min=0,
        soft_max=7,
        max=31,
        **UNKEYABLE,
    )
    use_reduction: BoolProperty(
        name="Reduce Keys",
        description="Leave out the keys that the motion can do without",
        **UNKEYABLE,
    )
    max_distance: FloatProperty(
        name="Distance",
        description="The furthest that any object or bone may be from its simulated place",
        default=0.001,
        min=0.0,
        soft_max=0.1,
        step=0.1,
        precision=4,
        subtype="DISTANCE",
        **UNKEYABLE,
    )
    max_angle: FloatProperty(
        name="Angle",
        description="The most that any object or bone may be turned from its simulated rotation",
        default=math.radians(0.5),
        min=0.0,
        soft_max=math.radians(5),
        max=math.radians(45),
        step=10,
        precision=2,
        subtype="ANGLE",
        **UNKEYABLE,
    )
    use_markers: BoolProperty(
        name="Markers", description="Mark the bake's events on the timeline", **_MARKING
    )
    mark_impacts: BoolProperty(
        name="Impacts", description="Mark where bodies hit", default=True, **_MARKING
    )
    mark_entries: BoolProperty(
        name="Triggers", description="Mark where a body enters a trigger", default=True, **_MARKING
    )
    mark_breaks: BoolProperty(
        name="Breaks", description="Mark where a joint or glue gives way", default=True, **_MARKING
    )
    marker_speed: FloatProperty(
        name="Faster Than (m/s)",
        description="Mark only the impacts that change a body's speed by this much, whatever it "
        "weighs. A drop of 5 cm gives 1 m/s",
        default=1.0,
        min=0.0,
        soft_max=20.0,
        step=10,
        **_MARKING,
    )
    marker_limit: IntProperty(
        name="At Most",
        description="The most markers to make. Breaks and triggers come first, then the hardest "
        "impacts",
        default=30,
        min=1,
        soft_max=200,
        max=1000,
        **_MARKING,
    )
    report: PointerProperty(type=TumbleReport, **UNKEYABLE)
    events: StringProperty(description="The bake's events, packed", **UNKEYABLE)
    markers: CollectionProperty(type=TumbleMarker, **LIST)


CLASSES = (TumbleReportRow, TumbleReport, TumbleMarker, TumbleOutput)


class TumbleStatus(PropertyGroup):
    fingerprint: StringProperty(description="Of all that the bake read from the scene", **UNKEYABLE)
    left_stale: IntProperty(description="Out-of-date objects that it did not bake", **UNKEYABLE)
    baked_count: IntProperty(description="How many objects held this bake", **UNKEYABLE)
    frame_start: IntProperty(**UNKEYABLE)
    frame_end: IntProperty(**UNKEYABLE)


STATUS_CLASSES = (TumbleStatus,)
