"""Set aside what a bake takes over: the action, the transform, the parent, and the constraints and
drivers that would override its keys. `properties/stash.py` declares where that is stored."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender import actions
from ...blender.temporary_changes import set_temporarily
from ...capture.nodes import Node
from ...capture.ragdolls.bone_dependencies import switch_paths
from ...properties import migrations
from ...properties.access import pose_bones, tumble_of
from ...properties.baked_values import remove_gait
from .ownership import pose_stash, stashed_constraints
from .transforms import POSE, Parenting

_MARK = "Tumble "
"""A constraint holds no custom properties, and its name and place may change. So the bake signs it
in the bone of its custom space, which means nothing while that space has no object."""


def stash_animation(obj: Object) -> set[str]:
    """Returns the data paths that the artist has keyed or driven."""
    migrations.upgrade(obj)
    stash = tumble_of(obj).stash
    animation: Any = obj.animation_data
    stash.is_set, stash.had_animation = True, animation is not None
    if animation is not None:
        stash.action, stash.slot_handle = animation.action, actions.slot_handle(animation)
        stash.last_slot_identifier = getattr(animation, "last_slot_identifier", "")
    elif not actions.HAS_SLOTS:
        stash.slot_handle = actions.ANY_SLOT
    for name, plain in actions.PLAIN_PLAYBACK.items():
        setattr(stash, name, own := getattr(animation, name, plain))
        if own != plain:
            setattr(animation, name, plain)
    return actions.animated_paths(obj)


def stash_pose(owner: Any, keyed: Iterable[str], mode: str, unscaled: bool) -> None:
    """Note an object's or bone's transform, and make it ready for keys on these properties, in
    this rotation mode. With `unscaled`, a bone stops inheriting scale."""
    stash = pose_stash(owner)
    stash.rotation_mode = owner.rotation_mode
    stash.path = "" if isinstance(owner, Object) else owner.path_from_id()
    for name in dict.fromkeys((*POSE, *keyed)):
        channel = stash.channels.add()
        channel.name, channel.value = name, (*getattr(owner, name)[:], 0.0)[:4]
    if mode != owner.rotation_mode:
        stash.swaps_mode, owner.rotation_mode = True, mode
    if unscaled:
        stash.unscaled, owner.bone.inherit_scale = True, "NONE"


def stash_parent(obj: Object, above: Node | None) -> None:
    """Take the parent off, and hang the object from another if one is given."""
    stash, own = tumble_of(obj).stash.parenting, Parenting.of(obj)
    stash.is_set, stash.inverse = True, own.inverse.ravel()
    stash.parent, stash.parent_type, stash.parent_bone, stash.parent_vertices = own[:4]
    parent, bone = above or (None, "")
    Parenting(parent, "BONE" if bone else "OBJECT", bone, (0, 0, 0), np.eye(4)).put_on(obj)


def discard_stashes(objects: list[Object]) -> None:
    """Forget the bake of objects that are showing their authored state."""
    for obj in objects:
        animation = obj.animation_data
        in_use = animation and (animation.action or animation.drivers or animation.nla_tracks)
        if not in_use and not tumble_of(obj).stash.had_animation:
            obj.animation_data_clear()
        tumble_of(obj).stash.action = tumble_of(obj).stash.parenting.parent = None
        tumble_of(obj).stash.bake = None
        for settings in (tumble_of(obj), *map(tumble_of, pose_bones(obj))):
            settings.property_unset("stash")
        remove_gait(obj)


def pose_drivers(owner: Any, names: Iterable[str]) -> Iterator[tuple[str, int, Any]]:
    """Those that are on, of some transform properties, each after its property and index."""
    drivers: Any = getattr(owner.id_data.animation_data, "drivers", None)
    for name in names if drivers else ():
        for index in range(len(getattr(owner, name))):
            curve = drivers.find(owner.path_from_id(name), index=index)
            if curve is not None and not curve.mute:
                yield name, index, curve


def mute_overrides(owner: Any, animated: set[str]) -> None:
    """The drivers of the stashed channels, and the constraints."""
    stash = pose_stash(owner)
    for name, index, curve in pose_drivers(owner, stash.channels.keys() if animated else ()):
        note = stash.drivers.add()
        note.name, note.index, curve.mute = name, index, True
    for index, constraint in enumerate(owner.constraints):
        if constraint.enabled or not animated.isdisjoint(switch_paths(constraint)):
            note = stash.constraints.add()
            note.name, note.index, note.was_off = constraint.name, index, not constraint.enabled
            note.is_driven = any(not curve.mute for curve in switch_drivers(constraint))
            if constraint.space_object is None and not constraint.space_subtarget:
                note.digest = constraint.space_subtarget = f"{_MARK}{index}"
            for driver in switch_drivers(constraint):
                driver.mute = True
            constraint.enabled = False


def unmute_overrides(owner: Any, stash: Any, undo: ExitStack) -> None:
    for note, constraint in list(stashed_constraints(owner, stash)):
        for driver in switch_drivers(constraint) if note.is_driven else ():
            set_temporarily(undo, driver, "mute", False)
        set_temporarily(undo, constraint, "enabled", constraint.enabled or not note.was_off)
    unsign_constraints(owner, undo)
    animation = owner.id_data.animation_data
    for note in stash.drivers if animation else ():
        if curve := animation.drivers.find(owner.path_from_id(note.name), index=note.index):
            set_temporarily(undo, curve, "mute", False)


def unsign_constraints(owner: Any, undo: ExitStack) -> None:
    for constraint in owner.constraints:
        if constraint.space_subtarget.removeprefix(_MARK).isdigit() and not constraint.space_object:
            set_temporarily(undo, constraint, "space_subtarget", "")


def switch_drivers(constraint: Any) -> list[Any]:
    animation = constraint.id_data.animation_data
    found = map(animation.drivers.find, switch_paths(constraint)) if animation else ()
    return [curve for curve in found if curve is not None]
