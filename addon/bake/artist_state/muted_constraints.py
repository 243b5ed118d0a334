"""Switch off the constraints and drivers that would override a bake's keys, and on again."""

from collections.abc import Callable, Iterator
from typing import Any

from ...capture.ragdolls.bone_dependencies import switch_paths

_MARK = "Tumble "
"""A constraint holds no custom properties, and its name and place may change. So the bake signs it
in the bone of its custom space, which means nothing while that space has no object."""


def switch_off(owner: Any, stash: Any, animated: set[str]) -> None:
    """Of an object or bone whose channels are stashed. `animated` are keyed or driven paths."""
    drivers: Any = owner.id_data.animation_data.drivers if animated else ()
    for name in (channel.name for channel in stash.channels) if drivers else ():
        for index in range(len(getattr(owner, name))):
            curve = drivers.find(owner.path_from_id(name), index=index)
            if curve is not None and not curve.mute:
                note = stash.drivers.add()
                note.name, note.index, curve.mute = name, index, True
    for index, constraint in enumerate(owner.constraints):
        if constraint.enabled or not animated.isdisjoint(switch_paths(constraint)):
            note = stash.constraints.add()
            note.name, note.index, note.was_off = constraint.name, index, not constraint.enabled
            note.is_driven = any(not curve.mute for curve in _switch_drivers(constraint))
            if constraint.space_object is None and not constraint.space_subtarget:
                note.digest = constraint.space_subtarget = f"{_MARK}{index}"
            for driver in _switch_drivers(constraint):
                driver.mute = True
            constraint.enabled = False


def stashed_constraints(owner: Any, stash: Any) -> Iterator[tuple[Any, Any]]:
    """Each constraint that was switched off and is still there, after its note."""
    for note in stash.constraints:
        for constraint in owner.constraints:
            if note.digest and constraint.space_object is None:
                if constraint.space_subtarget == note.digest:
                    yield note, constraint
            elif constraint.name == note.name:
                yield note, constraint


def switch_on(owner: Any, stash: Any, change: Callable[[Any, str, Any], None]) -> None:
    """`change` sets an attribute."""
    for note, constraint in list(stashed_constraints(owner, stash)):
        for driver in _switch_drivers(constraint) if note.is_driven else ():
            change(driver, "mute", False)
        change(constraint, "enabled", constraint.enabled or not note.was_off)
    unsign(owner, change)
    animation = owner.id_data.animation_data
    for note in stash.drivers if animation else ():
        if curve := animation.drivers.find(owner.path_from_id(note.name), index=note.index):
            change(curve, "mute", False)


def unsign(owner: Any, change: Callable[[Any, str, Any], None] = setattr) -> None:
    for constraint in owner.constraints:
        if constraint.space_subtarget.removeprefix(_MARK).isdigit() and not constraint.space_object:
            change(constraint, "space_subtarget", "")


def _switch_drivers(constraint: Any) -> list[Any]:
    animation = constraint.id_data.animation_data
    found = map(animation.drivers.find, switch_paths(constraint)) if animation else ()
    return [curve for curve in found if curve is not None]
