"""Show the scene without its bake: for a while, to replace the bake, or for good.

What the bake wrote, it recognises and may replace. Everything else is the artist's, as it now
stands. `edits.py` tells the two apart, `restoring.py` puts the edits on the stashed state, and
`keeping.py` keeps those that cannot hold.
"""

from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, PoseBone, PropertyGroup, Scene

from ...blender import actions
from ...blender.evaluation import view_layer_of, without_preview
from ...blender.steps import Steps, run_to_end
from ...capture.hide_unrelated import hide_unrelated
from ...capture.inputs import scene_inputs
from ...capture.nodes import Node
from ...capture.problems import check_not_tweaking
from ...properties.access import pose_bones, tumble_of
from ...properties.characters import remove_gait
from . import muted_constraints, ownership, snapshots
from .edits import Edits, read_edits
from .moves import show_moves
from .ownership import baked_objects
from .restore import Restorer
from .transforms import POSE, Parenting


@contextmanager
def authored_state(
    scene: Scene, *, for_good: bool = False, clearing: bool = False
) -> Iterator[Restorer]:
    with ExitStack() as stack:
        yield run_to_end(show_authored(stack, scene, (), for_good=for_good, clearing=clearing))


def show_authored(
    stack: ExitStack,
    scene: Scene,
    keep: Container[Object],
    *,
    for_good: bool = False,
    clearing: bool = False,
) -> Steps[Restorer]:
    """Show the scene without its bake.

    The bake returns when the stack closes, or `for_good` only after an error. Objects in `keep` go
    on showing theirs.
    """
    objects = [obj for obj in baked_objects(scene) if obj not in keep]
    for obj in objects:
        check_not_tweaking(obj)
    stack.enter_context(without_preview())
    if objects:
        view_layer_of(scene).update()  # A script's last edit may be one to follow.
    stack.enter_context(snapshots.ignoring_edits())
    if objects:
        stack.enter_context(hide_unrelated(scene, [*objects, *scene_inputs(scene)]))
    found = yield from read_edits.steps(scene, objects)
    undo = stack.enter_context(ExitStack())
    if objects:
        undo.callback(show_moves, scene, [move for each in found for move in each.shown])
    restorer = Restorer(scene, undo, for_good=for_good, clearing=clearing)

    def keep_changes(error: object, *_: object) -> None:
        if for_good and error is None:
            restorer.kept.save()
            undo.pop_all()

    stack.push(keep_changes)
    yield
    restorer.restore(found)
    yield
    return restorer


def discard(objects: list[Object]) -> None:
    """Forget the bake of objects that are showing their authored state."""
    for obj in objects:
        animation = obj.animation_data
        in_use = animation and (animation.action or animation.drivers or animation.nla_tracks)
        if not in_use and not tumble_of(obj).stash.had_animation:
            obj.animation_data_clear()
        tumble_of(obj).stash.action = tumble_of(obj).stash.parenting.parent = None
        for settings in (tumble_of(obj), *map(tumble_of, pose_bones(obj))):
            settings.property_unset("stash")
        remove_gait(obj)


def withdraw(scene: Scene, objects: list[Object]) -> None:
    """Take back a bake that is being written, however far that has come."""
    restorer = Restorer(scene, ExitStack(), for_good=True, clearing=True)
    restorer.restore(list(map(Edits, objects)))
    discard(objects)


def remove_unused_bakes() -> None:
    """This also finds those of objects that have been deleted since."""
    bakes = [
        item for item in bpy.data.actions if ownership.is_bake(item) and not item.use_fake_user
    ]
    # Not by their counts of users, since Blender 4.3 counts one too many for a duplicate's.
    data: Any = bpy.data
    users = data.user_map(subset=bakes) if bakes else {}
    data.batch_remove([item for item in bakes if not users[item]])


def stash_animation(obj: Object) -> None:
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


def stash_pose(owner: Any, keyed: Iterable[str], animated: set[str]) -> None:
    """Note an object's or bone's transform, and switch off whatever would override its keys.

    `animated` are the data paths that the artist has keyed or driven.
    """
    stash = ownership.pose_stash(owner)
    stash.rotation_mode = owner.rotation_mode
    stash.path = "" if isinstance(owner, Object) else owner.path_from_id()
    for name in dict.fromkeys((*POSE, *keyed)):
        channel = stash.channels.add()
        channel.name, channel.value = name, (*getattr(owner, name)[:], 0.0)[:4]
    muted_constraints.switch_off(owner, stash, animated)


def stash_rotation_mode(obj: Any, mode: str) -> None:
    """After `stash_pose`, which notes the artist's."""
    tumble_of(obj).stash.pose.swaps_mode = True
    obj.rotation_mode = mode


def stash_parent(obj: Object, above: Node | None) -> None:
    """Take the parent off, and hang the object from another if one is given."""
    stash, own = tumble_of(obj).stash.parenting, Parenting.of(obj)
    stash.is_set, stash.inverse = True, own.inverse.ravel()
    stash.parent, stash.parent_type, stash.parent_bone, stash.parent_vertices = own[:4]
    parent, bone = above or (None, "")
    Parenting(parent, "BONE" if bone else "OBJECT", bone, (0, 0, 0), np.eye(4)).put_on(obj)


def stash_inherited_scale(bone: PoseBone) -> None:
    tumble_of(bone).stash.unscaled = True
    bone.bone.inherit_scale = "NONE"


def supersede(stack: ExitStack, scene: Scene, keep: Container[Object]) -> Steps[Restorer]:
    """Until the stack closes, only the objects in `keep` hold a bake, and the rest may be given
    one. After an error they have their old one again. Its actions are left in the file either way.
    """
    restorer = yield from show_authored(stack, scene, keep, for_good=True)
    old = _baked(scene, keep)
    owners: list[Any] = [owner for obj in old for owner in (obj, *pose_bones(obj))]
    stashes = []
    for owner in owners:
        stashes.append(_values(tumble_of(owner).stash))
        yield

    def take_back(error: object, *_: object) -> None:
        if error is not None:
            withdraw(scene, _baked(scene, keep))
            for owner, values in zip(owners, stashes, strict=True):
                _fill(tumble_of(owner).stash, values)

    discard(old)
    stack.push(take_back)
    return restorer


def _baked(scene: Scene, keep: Container[Object]) -> list[Object]:
    return [obj for obj in baked_objects(scene) if obj not in keep]


def _values(group: Any) -> dict[str, Any]:
    """Of the properties that have been set."""
    found: dict[str, Any] = {}
    for name in group.keys():  # noqa: SIM118
        value: Any = getattr(group, name, None)
        if isinstance(value, PropertyGroup):
            found[name] = _values(value)
        elif isinstance(value, ID | str | int | float):
            found[name] = value
        elif hasattr(value, "add"):
            found[name] = [_values(item) for item in value]
        elif value is not None:
            found[name] = tuple(value)
    return found


def _fill(group: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if isinstance(value, dict):
            _fill(getattr(group, name), value)
        elif isinstance(value, list):
            for item in value:
                _fill(getattr(group, name).add(), item)
        else:
            setattr(group, name, value)
