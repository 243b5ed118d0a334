"""Forces, kicks and waking, which reach the solver only as tracks."""

import numpy as np
from bpy.types import Object

from ...solver.algebra.arrays import Floats
from ..blender.actions import key_values
from .nodes import Node
from .samples import Samples
from .shot_builder import ShotBuilder


def add_pushes(builder: ShotBuilder, obj: Object, index: int) -> None:
    for name in ("force", "torque", "wake", "impulse", "angular_impulse"):
        if not builder.samples.is_zero(obj, path := f"tumble.body.{name}"):
            _add(builder, index, name, _pushes(builder.samples, obj, path))


def add_ragdoll_pushes(builder: ShotBuilder, armature: Object, parts: list[Node]) -> None:
    bodies = [builder.shot.bodies[builder.indices[node]].body for node in parts]
    masses = np.array([body.mass for body in bodies if body is not None])
    blast = _pushes(builder.samples, armature, "tumble.ragdoll.impulse")
    has_blast = blast.any()
    for node, share in zip(parts, masses / masses.sum(), strict=True):
        group = f"{node.owner.path_from_id()}.tumble.body"
        for name in ("force", "torque", "impulse"):
            path, is_shared = f"{group}.{name}", has_blast and name == "impulse"
            if is_shared or not builder.samples.is_zero(armature, path):
                values = _pushes(builder.samples, armature, path)
                _add(
                    builder,
                    builder.indices[node],
                    name,
                    values + (share * blast if is_shared else 0.0),
                )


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
    setting = samples.setting(obj, path)
    played = setting.reshape(len(setting), -1)
    given, keyed = np.zeros_like(played), np.zeros(played.shape[1], bool)
    for frame, axis, value in key_values(obj, path):
        keyed[axis] = True
        if round(frame) in samples.frames:
            given[samples.index_of(round(frame)), axis] += value
    given[0, ~keyed] = played[0, ~keyed]
    for curve in obj.animation_data.drivers if obj.animation_data else ():
        if curve.data_path == path and not curve.mute:
            given[:, curve.array_index] = played[:, curve.array_index]
    return given.reshape(setting.shape)
