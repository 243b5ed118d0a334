"""Set the artist's state aside for a bake, and bring it back.

What the bake wrote, it recognises and may replace. Everything else is the artist's, as it now
stands. `edits.py` tells the two apart, `restoring.py` puts the edits on the stashed state, and
`keeping.py` keeps those that cannot hold.
"""

from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, PoseBone, Scene

from ..basics import actions
from ..basics.previews import without_preview
from ..basics.steps import Steps, finished
from ..basics.views import refresh, view_layer_of
from ..capture.nodes import Node
from ..capture.problems import check_not_tweaking
from ..capture.scene import everyone
from ..capture.sparing import sparing
from ..properties.access import extras_of, pose_bones, tumble_of
from ..properties.character_gait import drop_gait
from ..properties.readings import forget_readings
from . import extras, ownership, results, switches
from .current import set_current
from .edits import Edits, read_edits
from .moves import show_moves
from .origins import known
from .restoring import Restorer
from .transforms import POSE, Link
from .vehicles.blur import restore_motion_steps


def baked_objects(scene: Scene) -> list[Object]:
    return [obj for obj in scene.objects if tumble_of(obj).stash.is_set and obj.library is None]


def is_baked(scene: Scene) -> bool:
    """Whether any object of the scene holds a bake, or was made by one."""
    held = (tumble_of(obj).stash.is_set and obj.library is None for obj in scene.objects)
    return any(held) or bool(extras_of(scene))


def clear_bake(scene: Scene) -> list[str]:
    """Remove the bake, and give every object its own animation and transform back, with the
    edits made since. Returns a warning for each that could not hold, which says where it is."""
    objects = baked_objects(scene)
    extras.adopt_strays(scene, objects)
    with authored(scene, for_good=True, clearing=True) as restorer:
        discard(objects)
    remove_unused_bakes()
    with known.paused():
        extras.remove_all(scene)
        refresh(scene)
    restore_motion_steps(scene)
    forget_readings(scene)
    results.forget(scene)
    tumble_of(scene).property_unset("status")
    set_current(scene, None)
    known.note_scene(scene)
    return restorer.kept.warnings


@contextmanager
def authored(scene: Scene, *, for_good: bool = False, clearing: bool = False) -> Iterator[Restorer]:
    with ExitStack() as stack:
        yield finished(show_authored(stack, scene, (), for_good=for_good, clearing=clearing))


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
    stack.enter_context(known.paused())
    if objects:
        stack.enter_context(sparing(scene, [*objects, *everyone(scene)]))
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
        drop_gait(obj)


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
    switches.switch_off(owner, stash, animated)


def stash_rotation_mode(obj: Any, mode: str) -> None:
    """After `stash_pose`, which notes the artist's."""
    tumble_of(obj).stash.pose.swaps_mode = True
    obj.rotation_mode = mode


def stash_parent(obj: Object, above: Node | None) -> None:
    """Take the parent off, and hang the object from another if one is given."""
    stash, own = tumble_of(obj).stash.parenting, Link.of(obj)
    stash.is_set, stash.inverse = True, own.inverse.ravel()
    stash.parent, stash.parent_type, stash.parent_bone, stash.parent_vertices = own[:4]
    parent, bone = above or (None, "")
    Link(parent, "BONE" if bone else "OBJECT", bone, (0, 0, 0), np.eye(4)).put_on(obj)


def stash_inherited_scale(bone: PoseBone) -> None:
    tumble_of(bone).stash.unscaled = True
    bone.bone.inherit_scale = "NONE"
