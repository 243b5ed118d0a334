"""Which objects, actions, curves and channels a bake has taken over."""

from collections.abc import Container, Iterable, Iterator
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...blender import actions
from ...capture.ragdolls.bone_dependencies import switch_paths
from ...properties.access import generated_objects_of, pose_bones, tumble_of
from ...properties.baked_values import BAKED_VALUE_PATHS

BAKE_MARK = "tumble_bake"
"""A custom property of an action that a bake made. Copies of the action inherit it.

Its value is the number of slots, if there are several."""
RETIME_MARK = "tumble_retime"
"""One of an action that plays in place of another while the scene is retimed."""


def baked_objects(scene: Scene, but: Container[Object] = ()) -> list[Object]:
    return [obj for obj in scene.objects if _holds_bake(obj) and obj not in but]


def is_baked(scene: Scene) -> bool:
    """Whether any object of the scene holds a bake, or was made by one."""
    return any(map(_holds_bake, scene.objects)) or bool(generated_objects_of(scene))


def _holds_bake(obj: Object) -> bool:
    return tumble_of(obj).stash.is_set and obj.library is None


def new_bake(name: str) -> Any:
    action = bpy.data.actions.new(name)
    action[BAKE_MARK] = True
    return action


def is_bake(action: Any) -> bool:
    return action is not None and BAKE_MARK in action


def is_retimed_copy(action: Any) -> bool:
    return action is not None and RETIME_MARK in action


def plays_bake(obj: Object) -> bool:
    return obj.animation_data is not None and is_bake(obj.animation_data.action)


def plays_other_clip(obj: Object) -> bool:
    """Whether the artist has switched a baked ragdoll from the clip that it was baked with."""
    stash, action = tumble_of(obj).stash, getattr(obj.animation_data, "action", None)
    is_other = action not in (None, stash.action) and not (
        is_bake(action) or is_retimed_copy(action)
    )
    return is_other and is_bake(stash.bake) and stash.action is not None


def plays_wrong_slot(obj: Any) -> bool:
    """Before 4.4, Blender plays a shared bake's first slot on every object. That is no edit."""
    return not actions.HAS_SLOTS and plays_bake(obj) and obj.animation_data.action[BAKE_MARK] > 1


def is_unreadable(obj: Any) -> bool:
    """Its baked curves do not play, but none was deleted."""
    has_no_slot = actions.HAS_SLOTS and plays_bake(obj) and obj.animation_data.action_slot is None
    return has_no_slot or plays_wrong_slot(obj)


def has_readable_bake(obj: Object) -> bool:
    return plays_bake(obj) and not is_unreadable(obj)


def is_reparented(obj: Object) -> bool:
    """Whether its bake took its parent off, or gave it another."""
    return tumble_of(obj).stash.parenting.is_set


def is_generated(obj: Object) -> bool:
    """Whether a bake added it."""
    return tumble_of(obj).stash.is_property_set("made_at")


def pose_stash(owner: Any) -> Any:
    """Of an object or a pose bone."""
    stash = tumble_of(owner).stash
    return stash.pose if isinstance(owner, Object) else stash


def pose_stashes(obj: Object) -> list[tuple[Any, Any]]:
    """The object and each of its bones whose transform is baked, with what was set aside."""
    pairs: list[tuple[Any, Any]] = [(obj, tumble_of(obj).stash.pose)]
    pairs += [(bone, tumble_of(bone).stash) for bone in pose_bones(obj)]
    return [(owner, stash) for owner, stash in pairs if stash.channels]


def baked_mode(stash: Any) -> str:
    """The rotation mode of the keys."""
    return "QUATERNION" if stash.swaps_mode else stash.rotation_mode


def stashed_constraints(owner: Any, stash: Any) -> Iterator[tuple[Any, Any]]:
    """Each constraint that was switched off and is still there, after its note."""
    for note in stash.constraints:
        for constraint in owner.constraints:
            if note.digest and constraint.space_object is None:
                if constraint.space_subtarget == note.digest:
                    yield note, constraint
            elif constraint.name == note.name:
                yield note, constraint


def muted_switches(obj: Object) -> list[str]:
    """The data paths that could turn the constraints that it switched off on again."""
    muted = (pair for each in pose_stashes(obj) for pair in stashed_constraints(*each))
    return [path for _, constraint in muted for path in switch_paths(constraint)]


def baked_paths(obj: Object) -> set[str]:
    baked = {*BAKED_VALUE_PATHS, *muted_switches(obj)}
    for owner, stash in pose_stashes(obj):
        prefix = "" if owner is obj else f"{owner.path_from_id()}."
        baked.update(prefix + name for name in stash.channels.keys())  # noqa: SIM118
    return baked


def unshare(obj: Any) -> None:
    """Before its baked keys are changed, since a linked duplicate plays the very same curves."""
    animation = obj.animation_data
    action, stash = animation.action, tumble_of(obj).stash
    is_noted = stash.bake == action
    users = len(animation.action_slot.users()) if actions.HAS_SLOTS else action.users - is_noted
    if users > 1 or action.use_fake_user:
        copy = action.copy()
        copy.use_fake_user = False
        actions.assign(animation, copy, actions.slot_handle(animation))
        stash.bake = copy if is_noted else stash.bake


def remove_unused_bakes() -> None:
    """This also finds those of objects that have been deleted since."""
    remove_unused_actions(filter(is_bake, bpy.data.actions))


def remove_unused_actions(found: Iterable[Any]) -> None:
    bakes = [item for item in found if not item.use_fake_user]
    # Not by their counts of users, since Blender 4.3 counts one too many for a duplicate's.
    data: Any = bpy.data
    users = data.user_map(subset=bakes) if bakes else {}
    data.batch_remove([item for item in bakes if not users[item]])
