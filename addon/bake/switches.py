"""Switch off the constraints and drivers that would override a bake's keys, and on again."""

from collections.abc import Iterator
from typing import Any

from ..capture.wiring import switch_paths


def note_overrides(owner: Any, stash: Any, animated: set[str]) -> None:
    """Of an object or bone whose channels are stashed. `animated` are keyed or driven paths."""
    drivers = owner.id_data.animation_data.drivers
    for name in (channel.name for channel in stash.channels):
        for index in range(len(getattr(owner, name))):
            curve = drivers.find(owner.path_from_id(name), index=index)
            if curve is not None and not curve.mute:
                note = stash.drivers.add()
                note.name, note.index = name, index
    for index, constraint in enumerate(owner.constraints):
        if constraint.enabled or not animated.isdisjoint(switch_paths(constraint)):
            note = stash.constraints.add()
            note.name, note.index, note.was_off = constraint.name, index, not constraint.enabled
            note.is_driven = any(not curve.mute for curve in _switch_drivers(constraint))


def stashed_constraints(owner: Any, stash: Any) -> Iterator[tuple[Any, Any]]:
    """Each note of a constraint that was switched off, with the constraint if it is still there."""
    for note in stash.constraints:
        constraint = owner.constraints.get(note.name)
        if constraint is None and note.index < len(owner.constraints):  # It has been renamed.
            constraint = owner.constraints[note.index]
        if constraint is not None:
            yield note, constraint


def switch(owner: Any, stash: Any, *, on: bool) -> None:
    for note, constraint in stashed_constraints(owner, stash):
        for driver in _switch_drivers(constraint) if note.is_driven else ():
            driver.mute = not on
        constraint.enabled = on and not note.was_off
    for note in stash.drivers:
        drivers = owner.id_data.animation_data.drivers
        if (curve := drivers.find(owner.path_from_id(note.name), index=note.index)) is not None:
            curve.mute = not on


def _switch_drivers(constraint: Any) -> list[Any]:
    drivers = constraint.id_data.animation_data.drivers
    return [curve for curve in map(drivers.find, switch_paths(constraint)) if curve is not None]
