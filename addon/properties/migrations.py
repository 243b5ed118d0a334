"""The format version of saved data, and the steps from each older one.

Objects carry their own version because they can be appended into any file. A value that was never
set is not saved, so a changed default needs a migration as much as a changed name does.
"""

import logging
from collections.abc import Callable, Iterable
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Object, PropertyGroup, Scene

from ..blender import actions
from ..blender.instances import has_instances
from ..blender.key_signatures import UNSIGNED, SignedKeys, sign_keys
from .access import is_body, pose_bones, tumble_of


def _sign_bake(block: Object | Scene) -> None:
    """Format 1 did not sign a bake's keys. It kept a copy of the first ones instead."""
    if not isinstance(block, Object) or not tumble_of(block).stash.is_set:
        return
    whole, animation = tumble_of(block).stash, block.animation_data
    action: Any = animation and animation.action
    is_bake = action is not None and "tumble_bake" in action
    played = actions.played_fcurves(animation) if is_bake else []
    curves = {(curve.data_path, curve.array_index): curve for curve in played}
    bones = [(bone, tumble_of(bone).stash) for bone in pose_bones(block)]
    for owner, stash in ((block, whole.pose), *bones):
        mode = "QUATERNION" if stash.swaps_mode else stash.rotation_mode
        turn = {"QUATERNION": "quaternion", "AXIS_ANGLE": "axis_angle"}.get(mode, "euler")
        for channel in stash.channels:
            name, first = channel.name, list(channel.pop("first_key", ()))
            if name.startswith("rotation") and name != f"rotation_{turn}":
                continue
            for index in range(len(getattr(owner, name))):
                curve = curves.get((owner.path_from_id(name), index))
                # With 1, a curve that is gone counts as deleted by the artist.
                channel.checksums[index] = (
                    _sign(curve, first[:1] + first[index + 1 :]) if curve else 1
                )
    whole.pop("seen", None)
    for name in ("basis", "corners"):
        whole.parenting.pop(name, None)


def _sign(curve: Any, first: list[float]) -> int:
    """`first` begins with the first key's frame and value as baked, if they were noted."""
    keys = SignedKeys.of(curve)
    baked = np.where(keys.periods == UNSIGNED, np.nan, keys.values)
    if first and len(baked) and keys.frames[0] == first[0]:
        is_same = abs(baked[0] - first[1]) <= 1e-5 * max(1, abs(first[1]))
        baked[0] = baked[0] if is_same or np.isnan(baked[0]) else first[1]
    return 1 if np.isnan(baked).all() else sign_keys(curve, baked)


def _keep_first_places(block: Object | Scene) -> None:
    """Up to format 2, a returning Follow and a joint keyed on both pulled bodies back, and
    a bake never keyed controls."""
    if isinstance(block, Object):
        settings = tumble_of(block)
        if any(tumble_of(bone).body.enabled for bone in pose_bones(block)):
            settings.ragdoll.align_recovery = False
            settings.ragdoll.bake_to = "BONES"
        if "tumble.joint.enabled" in actions.animated_paths(block):
            settings.joint.use_grab = False


def _keep_format_3(block: Object | Scene) -> None:
    """Up to format 3, a driver did not plan its speed unless it was asked to, an object was
    one body with all its instances, a body weighed as much as its hull, and glue had the
    strength that it showed."""
    if isinstance(block, Object):
        if is_body(block) and has_instances(block):
            tumble_of(block).body.pieces = "WHOLE"
        if tumble_of(block).body.type != "NONE":
            tumble_of(block).body.use_mesh_volume = False
        if (glue := tumble_of(block).glue).enabled or glue.is_property_set("strength"):
            glue.use_strength = True
        vehicle = tumble_of(block).vehicle
        if vehicle.enabled and not vehicle.is_property_set("slow_for_bends"):
            vehicle.slow_for_bends = False


MIGRATIONS: list[Callable[[Object | Scene], None]] = [
    _sign_bake,
    _keep_first_places,
    _keep_format_3,
]
"""Entry n takes a data-block, with its bones, from version n + 1 to version n + 2."""

NEWER_WARNING = "This file was saved by a newer Tumble, so some settings may be ignored. Update it"


def current_version() -> int:
    return len(MIGRATIONS) + 1


def upgrade(block: Object | Scene) -> None:
    """Bring a data-block to the current version, and say so in it. Newer data is left alone."""
    settings = tumble_of(block)
    # Data with no version was made since the last save, by this very code.
    version = settings.version or current_version()
    if version > current_version() or settings.version == current_version():
        return
    settings.version = current_version()  # First, as a migration may set off `stamp_version`.
    for migration in MIGRATIONS[version - 1 :]:
        migration(block)


def stamp_version(group: Any, _context: object) -> None:
    """An update callback, so that data written out without a save has its version too.

    Having a callback also makes Blender report a script's change as an edit.
    """
    upgrade(group.id_data)


def upgrade_saved(blocks: Iterable[Object | Scene]) -> bool:
    """Migrate the blocks that have a version. Returns whether any is newer than this code."""
    newest = 0
    for block in blocks:
        if version := tumble_of(block).version:
            upgrade(block)
            newest = max(newest, version)
    return newest > current_version()


def _has_values(group: Any) -> bool:
    values = (getattr(group, name, None) for name in group.keys())  # noqa: SIM118
    return any(not isinstance(value, PropertyGroup) or _has_values(value) for value in values)


@persistent
def after_load(*_: object) -> None:
    if upgrade_saved([*bpy.data.scenes, *bpy.data.objects]):
        logging.getLogger(__name__).warning(NEWER_WARNING)


@persistent
def before_save(*_: object) -> None:
    for scene in bpy.data.scenes:
        if any(_has_values(tumble_of(block)) for block in (scene, *scene.objects)):
            upgrade(scene)
    for obj in bpy.data.objects:
        if _has_values(tumble_of(obj)):
            upgrade(obj)
