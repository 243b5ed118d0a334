"""Key an object's settings for a tool, whether it is baked or not."""

from typing import Any

from bpy.types import Object

from ..bake.artist_state import ownership
from ..blender import actions
from ..blender.errors import SceneError
from ..blender.fcurves import CurveCopy
from ..blender.modes import check_not_tweaking
from ..properties.access import tumble_of


def setting_at(obj: Any, path: str) -> tuple[Any, str]:
    """Its group and its name."""
    group, _, name = path.rpartition(".")
    return obj.path_resolve(group), name


def check_keyable(obj: Any, paths: list[str]) -> None:
    """That keys on these settings would play as they are written."""
    check_not_tweaking(obj)
    if (animation := obj.animation_data) is None:
        return
    stash, curves = tumble_of(obj).stash, actions.active_curves(obj)
    driven = {curve.data_path for curve in actions.drivers_of(obj) if not curve.mute}
    for path in paths:
        group, name = setting_at(obj, path)
        label = group.bl_rna.properties[name].name
        if path in driven:
            raise SceneError(f'The {label} of "{obj.name}" has a driver. Remove it', obj)
        own = (curve for curve in curves.values() if curve.data_path == path)
        if any(each.lock or CurveCopy.of(each).settings["mute"] or each.modifiers for each in own):
            raise SceneError(
                f'The {label} keys of "{obj.name}" are locked or muted, or have a modifier. '
                "Change that in the Graph Editor",
                obj,
            )
    if animation.nla_tracks and not actions.plays_plainly(stash if stash.is_set else animation):
        raise SceneError(
            f'The action of "{obj.name}" is mixed with its NLA tracks. In the NLA editor, set '
            "it to Replace and Hold, with an Influence of 1",
            obj,
        )
    if ownership.is_unreadable(obj):
        raise SceneError(f'The bake of "{obj.name}" does not play. Clear it first', obj)


def own_curves(obj: Object) -> actions.CurvesByAddress:
    """Made its own to change. A baked object's are in the bake, which hands on any edit."""
    if ownership.plays_bake(obj):
        ownership.unshare(obj)
    else:
        actions.make_single_user(obj)
    return actions.active_curves(obj)


def write_curves(obj: Object, curves: list[CurveCopy]) -> None:
    own_curves(obj)
    for copy in curves:
        obj.keyframe_insert(copy.path)  # Blender makes the action, and marks a switch's curve.
        copy.write_to(actions.active_curves(obj)[copy.path, 0])
    obj.update_tag()  # Or over the NLA a new action would not play.
