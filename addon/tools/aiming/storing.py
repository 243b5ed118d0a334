"""Put throws into the settings that they came from."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from ....solver import Throw
from ....solver.shots.aiming.throws import IN_METRES, throws_of
from ...authoring.aim_targets import check_aimable
from ...blender import actions
from ...blender.errors import SceneError
from ...capture.shot_builder import ShotBuilder
from ...properties.access import is_vehicle
from ..setting_keys import check_keyable, own_curves, setting_at


class AimedSetting(NamedTuple):
    name: str
    """The object's."""
    path: str
    frame: int
    """The scene's, on which an impulse is given."""
    before: tuple[float, ...]
    value: tuple[float, ...]
    """As Blender holds it."""


Change = tuple[Any, AimedSetting]
"""With its object."""


def changes_of(builder: ShotBuilder, throws: Sequence[Throw]) -> list[Change]:
    """Raises if one of them could not be stored."""
    samples, changes = builder.samples, []
    own = throws_of(builder.shot, [each.body for each in throws])
    before = {(each.body, each.setting): each.value for each in own}
    for throw in throws:
        node = builder.nodes[throw.body]
        if throw.body in builder.pieces:
            raise SceneError(f"{node.label} is many pieces, so it cannot be aimed", node.obj)
        group = "ragdoll" if node.bone else "vehicle" if is_vehicle(node.obj) else "body"
        unit = samples.metres if throw.setting in IN_METRES else 1.0
        old, new = (
            tuple(each if throw.setting.endswith("impulse") else each / unit for each in values)
            for values in (before[throw.body, throw.setting], throw.value)
        )
        path, frame = f"tumble.{group}.{throw.setting}", int(samples.frame_of(throw.frame))
        _check_storable(node.obj, path)
        changes.append((node.obj, AimedSetting(node.obj.name, path, frame, old, new)))
    return changes


def _check_storable(obj: Any, path: str) -> None:
    check_aimable(obj)
    is_animated = path in actions.animated_paths(obj)
    if is_animated or path.endswith("impulse"):
        check_keyable(obj, [path])
    if is_animated and not path.endswith("impulse"):
        curve = actions.active_curves(obj).get((path, 0))
        if curve is None or len({key.co.y for key in curve.keyframe_points}) > 1:
            group, name = setting_at(obj, path)
            label = group.bl_rna.properties[name].name
            raise SceneError(f'The {label} of "{obj.name}" is keyed. Remove its keys', obj)


def store(undo: ExitStack, changes: Sequence[Change], first_frame: int) -> None:
    """Closing the stack takes them back."""
    for obj, setting in changes:
        if setting.value != setting.before:
            _store(obj, setting, first_frame)
            back = setting._replace(before=setting.value, value=setting.before)
            undo.callback(_store, obj, back, first_frame)


def _store(obj: Any, setting: AimedSetting, first_frame: int) -> None:
    group, name = setting_at(obj, setting.path)
    if name.endswith("impulse"):
        for axis in np.flatnonzero(np.not_equal(setting.value, setting.before)).tolist():
            _store_impulse(obj, setting, axis, first_frame)
    else:
        setattr(group, name, setting.value if len(setting.value) > 1 else setting.value[0])
        if (setting.path, 0) in actions.active_curves(obj):  # All its keys have one value.
            curve = own_curves(obj)[setting.path, 0]
            for key in curve.keyframe_points:
                key.co.y = key.handle_left.y = key.handle_right.y = setting.value[0]
    obj.update_tag()


def _store_impulse(obj: Any, setting: AimedSetting, axis: int, first_frame: int) -> None:
    """Its keys on other frames stay, and so do those in the NLA, to which these are added."""
    path, frame, held = setting.path, setting.frame, obj.path_resolve(setting.path)
    if not any(index == axis for _, index, _ in actions.key_values(obj, path)):
        if frame == first_frame:
            held[axis] = setting.value[axis]
            return
        if held[axis]:  # With no keys, that was given on the first frame.
            own_curves(obj)
            obj.keyframe_insert(path, index=axis, frame=first_frame)
    curve = own_curves(obj).get((path, axis))
    keys = (key.co for key in curve.keyframe_points) if curve else ()
    old = {key.x: key.y for key in keys if round(key.x) == frame}
    elsewhere, time = setting.before[axis] - sum(old.values()), next(iter(old), frame)
    new = dict(_exact_keys(time, frame, setting.value[axis] - elsewhere))
    for time, value in new.items():
        obj.keyframe_insert(path, index=axis, frame=time)
        curve = actions.active_curves(obj)[path, axis]
        min(curve.keyframe_points, key=lambda key: abs(key.co.x - time)).co.y = value
        curve.update()
    for time in old.keys() - new.keys():
        obj.keyframe_delete(path, index=axis, frame=time)
        held[axis] = 0.0


def _exact_keys(time: float, frame: int, total: float) -> Iterator[tuple[float, float]]:
    """Where single precision cannot hold the total, a second key on that frame has the rest."""
    if first := float(np.float32(total)):
        yield time, first
    if rest := total - first:
        yield frame + (0.25 if time <= frame else -0.25), rest
