"""The steps from each format of saved data to the next."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ..basics import actions
from ..basics.signatures import UNSIGNED, SignedKeys, sign
from .access import pose_bones, tumble_of


def sign_bake(block: Object | Scene) -> None:
    """Format 1 did not sign a bake's keys. It kept a copy of the first ones instead."""
    if not isinstance(block, Object) or not tumble_of(block).stash.is_set:
        return
    whole, animation = tumble_of(block).stash, block.animation_data
    action: Any = animation and animation.action
    is_bake = action is not None and "tumble_bake" in action
    played = actions.played_curves(animation) if is_bake else []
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
    return 1 if np.isnan(baked).all() else sign(curve, baked)
