"""`scene.tumble.output` and `.status`: what a bake writes, its report and its fingerprint."""

import math
from typing import Any

from bpy.types import PropertyGroup

from .declarations import (
    amount,
    angle,
    distance,
    duration,
    integer,
    list_of,
    number,
    string,
    subgroup,
    switch,
)

marker_watchers: list[Any] = []
"""Each is given the scene when a marker setting changes."""


def _markers_changed(output: Any, context: Any) -> None:
    for watcher in marker_watchers:
        watcher(output.id_data)


class TumbleReportRow(PropertyGroup):
    """Objects go by name, since a pointer would keep a deleted one in the file."""

    kind: string(description="Such as OVERLAP, BREAK or STRAY. The Report panel lists them")
    frame: integer()
    a: string()
    b: string()
    bone: string()
    bone_b: string()
    reason: string(description="More about it, such as why a rig's controls were not keyed")
    length: number(description="Of an overlap, a gap or a stray, in scene units")


class TumbleReport(PropertyGroup):
    bodies: integer()
    frames: integer()
    keys_written: integer()
    seconds: number()
    breaks: integer()
    cracks: integer()
    falls: integer()
    unlooped: integer()
    rows: list_of(TumbleReportRow, "The first of each kind")


class TumbleMarker(PropertyGroup):
    """A timeline marker that a bake made, by `name` and frame."""

    frame: integer()


class TumbleOutput(PropertyGroup):
    pre_roll: duration(
        "Pre-roll",
        "Let things settle for up to this long before the first frame, with all "
        "animation held. The bake then starts from where they came to rest",
        soft_max=10.0,
        max=600.0,
        step=10,
    )
    use_selected: switch(
        "Selected Only",
        "Bake only the selected bodies. The others keep their bake or their place, "
        "and are obstacles that nothing can push",
    )
    subframes: integer(
        "Subframes",
        "Add this many keys between each two frames, for motion blur and retiming",
        min=0,
        soft_max=7,
        max=31,
    )
    use_reduction: switch("Reduce Keys", "Leave out the keys that the motion can do without")
    max_distance: distance(
        "Distance",
        "The furthest that any object or bone may be from its simulated place",
        default=0.001,
        soft_max=0.1,
        step=0.1,
        precision=4,
    )
    max_angle: angle(
        "Angle",
        "The most that any object or bone may be turned from its simulated rotation",
        default=math.radians(0.5),
        min=0.0,
        soft_max=math.radians(5),
        max=math.radians(45),
        step=10,
        precision=2,
    )
    use_markers: switch(
        "Markers", "Mark the bake's events on the timeline", update=_markers_changed
    )
    mark_impacts: switch("Impacts", "Mark where bodies hit", default=True, update=_markers_changed)
    mark_entries: switch(
        "Triggers", "Mark where a body enters a trigger", default=True, update=_markers_changed
    )
    mark_breaks: switch(
        "Breaks", "Mark where a joint or glue gives way", default=True, update=_markers_changed
    )
    marker_speed: amount(
        "Faster Than (m/s)",
        "Mark only the impacts that change a body's speed by this much, whatever it "
        "weighs. A drop of 5 cm gives 1 m/s",
        default=1.0,
        soft_max=20.0,
        step=10,
        update=_markers_changed,
    )
    marker_limit: integer(
        "At Most",
        "The most markers to make. Breaks and triggers come first, then the hardest impacts",
        default=30,
        min=1,
        soft_max=200,
        max=1000,
        update=_markers_changed,
    )
    report: subgroup(TumbleReport)
    events: string(description="The bake's events, packed")
    markers: list_of(TumbleMarker)


class TumbleStatus(PropertyGroup):
    fingerprint: string(description="Of all that the bake read from the scene")
    left_stale: integer(description="Out-of-date objects that it did not bake")
    baked_count: integer(description="How many objects held this bake")
    frame_start: integer()
    frame_end: integer()
