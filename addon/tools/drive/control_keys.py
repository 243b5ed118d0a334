"""Put a drive's controls among the keys of its chassis."""

from typing import Any

from bpy.types import Object

from ...bake.artist_state import ownership
from ...blender import actions
from ...blender.errors import SceneError
from ...blender.fcurves import CurveCopy
from ...blender.modes import check_not_tweaking
from ...properties.access import tumble_of


def control_path(name: str) -> str:
    return f"tumble.vehicle.{name}"


def check_keyable(chassis: Any, controls: list[str]) -> None:
    """That keys on these controls would play as they are written."""
    check_not_tweaking(chassis)
    if (animation := chassis.animation_data) is None:
        return
    stash, curves = tumble_of(chassis).stash, actions.active_curves(chassis)
    driven = {curve.data_path for curve in actions.drivers_of(chassis) if not curve.mute}
    for name in controls:
        label = tumble_of(chassis).vehicle.bl_rna.properties[name].name
        if (path := control_path(name)) in driven:
            raise SceneError(f'The {label} of "{chassis.name}" has a driver. Remove it', chassis)
        curve = curves.get((path, 0))
        if curve and (curve.lock or CurveCopy.of(curve).settings["mute"] or curve.modifiers):
            raise SceneError(
                f'The {label} keys of "{chassis.name}" are locked or muted, or have a modifier. '
                "Change that in the Graph Editor",
                chassis,
            )
    if animation.nla_tracks and not actions.plays_plainly(stash if stash.is_set else animation):
        raise SceneError(
            f'The action of "{chassis.name}" is mixed with its NLA tracks. In the NLA editor, set '
            "it to Replace and Hold, with an Influence of 1",
            chassis,
        )
    if ownership.is_unreadable(chassis):
        raise SceneError(f'The bake of "{chassis.name}" does not play. Clear it first', chassis)


def write_curves(chassis: Object, curves: list[CurveCopy]) -> None:
    """On a baked chassis they go into the bake, which hands them on as it does any edit."""
    if ownership.plays_bake(chassis):
        ownership.unshare(chassis)
    else:
        actions.make_single_user(chassis)
    for copy in curves:
        chassis.keyframe_insert(copy.path)  # Blender makes the action, and marks a switch's curve.
        copy.write_to(actions.active_curves(chassis)[copy.path, 0])
    chassis.update_tag()  # Or over the NLA a new action would not play.
