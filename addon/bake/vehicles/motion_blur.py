"""Have Cycles look at a fast wheel often enough while the shutter is open.

It blends the short way round between the poses that it samples, and its origin in a straight line.
"""

import math
from collections.abc import Container, Iterator

import numpy as np
from bpy.types import Object, Scene

from ...properties.access import tumble_of
from .motion import WheelMotion

_STEP = math.radians(90)
_STRAY = 0.01
"""In radii."""
_MOST_STEPS = 7


def needed_motion_steps(scene: Scene, wheel: WheelMotion) -> Iterator[tuple[Object, int]]:
    """For the wheel and all that turns with it. The scene must show its first frame."""
    shutter = max(scene.render.motion_blur_shutter, 1.0)
    turn = shutter * wheel.steps * np.abs(np.diff(wheel.states["spin"])).max(initial=0)
    axle = wheel.poses[0, :3, :3] @ wheel.axle
    for obj in (wheel.node.obj, *wheel.node.obj.children_recursive):
        orbit = np.linalg.norm(np.cross(np.array(obj.matrix_world)[:3, 3] - wheel.hubs[0], axle))
        samples = turn * max(1 / _STEP, math.sqrt(orbit / (8 * _STRAY * wheel.radius)))
        yield obj, min(math.ceil(math.log2(max(samples, 1))), _MOST_STEPS)  # Each doubles them.


def raise_motion_steps(
    scene: Scene, needed: list[tuple[Object, int]], keep: Container[Object]
) -> None:
    """In place of those that the last bake raised, but for the objects in `keep`."""
    restore_motion_steps(scene, keep)
    for obj, steps in needed:
        cycles = getattr(obj, "cycles", None)
        if (
            cycles is not None
            and obj.library is None
            and obj not in keep
            and steps > cycles.motion_steps
        ):
            note = tumble_of(scene).blurred.add()
            note.obj, note.own, note.raised = obj, cycles.motion_steps, steps
            cycles.motion_steps = steps


def restore_motion_steps(scene: Scene, keep: Container[Object] = ()) -> None:
    notes = tumble_of(scene).blurred
    for place in reversed(range(len(notes))):
        if (note := notes[place]).obj in keep:
            continue
        cycles = getattr(note.obj, "cycles", None)
        if cycles is not None and cycles.motion_steps == note.raised:
            cycles.motion_steps = note.own
        notes.remove(place)
