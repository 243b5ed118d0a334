"""Forces, kicks and waking, which reach the solver only as tracks."""

import numpy as np
from bpy.types import Object

from ...solver.algebra.arrays import Floats
from ...solver.shots.aiming.throws import impulse_shares
from ..blender.actions import drivers_of, key_values
from .nodes import Node
from .samples import Samples
from .shot_builder import ShotBuilder


def add_pushes(builder: ShotBuilder, node: Node, index: int) -> None:
    for name in ("force", "torque", "wake", "impulse", "angular_impulse"):
        if not builder.samples.is_zero(node.obj, path := f"tumble.body.{name}"):
            _add(builder, index, name, _pushes(builder.samples, node.obj, path))


def add_ragdoll_pushes(builder: ShotBuilder, armature: Object) -> None:
    """The whole ragdoll's impulse is shared by mass among its parts and their props."""
    samples, first = builder.samples, builder.shot.rigs[builder.rigs[armature]].limbs[0].body
    impulse = _pushes(samples, armature, "tumble.ragdoll.impulse")
    shared = {"impulse": impulse} if impulse.any() else {}
    for index, share in impulse_shares(builder.shot, first).items():
        node = builder.nodes[index]
        group, is_part = f"{node.owner.path_from_id()}.tumble.body", builder.indices[node] == index
        for name in ("force", "torque", "impulse"):
            if name in shared or not samples.is_zero(armature, f"{group}.{name}"):
                values = _pushes(samples, armature, f"{group}.{name}") * is_part
                _add(builder, index, name, values + share * shared.get(name, 0.0))


def _add(builder: ShotBuilder, index: int, name: str, values: Floats) -> None:
    if values.any():
        builder.add_track("body", index, name, values)


def _pushes(samples: Samples, obj: Object, path: str) -> Floats:
    values = samples.series(obj, path)
    if path.endswith("impulse") and (len(values) > 1 or values.any()):
        return kicks(samples, obj, samples.keyed_path(obj, path))
    return values


def kicks(samples: Samples, obj: Object, path: str) -> Floats:
    """(frames, ...). A curve holds its value between keys, so only the keys themselves count."""
    setting = samples.setting(obj, path).astype(float)  # Blender 5 gives single precision.
    played = setting.reshape(len(setting), -1)
    given, keyed = np.zeros_like(played), np.zeros(played.shape[1], bool)
    for frame, axis, value in key_values(obj, path):
        keyed[axis] = True
        if round(frame) in samples.frames:
            given[samples.index_of(round(frame)), axis] += value
    given[0, ~keyed] = played[0, ~keyed]
    for curve in drivers_of(obj):
        if curve.data_path == path and not curve.mute:
            given[:, curve.array_index] = played[:, curve.array_index]
    return given.reshape(setting.shape)
