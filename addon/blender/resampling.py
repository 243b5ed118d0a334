"""What a data-block's animation plays at the moments of a retime, as keys on its frames."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...solver.algebra.arrays import Flags, Floats
from . import actions
from .actions import Address
from .evaluation import evaluate_hidden
from .fcurves import CONSTANT, LINEAR, MOST_KEYS_A_FRAME, fill_curve
from .key_signatures import read_key_array
from .time_map import TimeMap
from .time_slicing import Steps


class Keys(NamedTuple):
    frames: Floats
    values: Floats
    holds: Flags
    """Which keep their value until the next."""

    def write(self, curve: Any) -> None:
        """A stretch of rest gets only a key at each end."""
        kept, moves = np.ones(len(self.values), bool), np.diff(self.values) != 0
        kept[1:-1] = moves[:-1] | moves[1:]
        fill_curve(curve, self.frames[kept], self.values[kept])
        kinds = np.where(self.holds[kept], CONSTANT, LINEAR).astype(np.int32)
        curve.keyframe_points.foreach_set("interpolation", kinds)


def timed_drivers(block: Any) -> list[Any]:
    """Those that read the frame. Any other follows what it reads."""

    def reads_frame(driver: Any) -> bool:
        paths = (target.data_path for each in driver.variables for target in each.targets)
        is_named = driver.type == "SCRIPTED" and re.search(r"\bframe(\b|_)", driver.expression)
        return bool(is_named) or any(path.startswith("frame_") for path in paths)

    return [
        each for each in actions.drivers_of(block) if not each.mute and reads_frame(each.driver)
    ]


def must_be_played(block: Any) -> bool:
    """Whether more than its active action decides what it shows."""
    return bool(
        timed_drivers(block) or (block.animation_data.use_nla and block.animation_data.nla_tracks)
    )


def resample(
    scene: Scene, blocks: list[Any], times: TimeMap
) -> Steps[dict[Any, dict[Address, Keys]]]:
    """The scene is left on any frame."""
    found: dict[Any, dict[Address, Keys]] = {block: {} for block in blocks}
    played: dict[tuple[Any, Address], list[float]] = {}
    for block in blocks:
        if must_be_played(block):
            played |= {(block, address): [] for address in _played_addresses(block)}
            continue
        for address, curve in actions.unmuted_fcurves(block.animation_data).items():
            if not (curve.is_empty or (curve.group and curve.group.mute)):
                found[block][address] = _evaluate(curve, times)
        yield
    with evaluate_hidden(scene, {block for block, _ in played if isinstance(block, Object)}):
        for moment in times.moments.tolist() if played else ():
            scene.frame_set(int(moment // 1), subframe=moment % 1)
            for (block, address), values in played.items():
                values.append(_value(block, address))
            yield
    for (block, address), values in played.items():
        holds = np.full(len(values), not isinstance(values[0], float))
        found[block][address] = Keys(times.times, np.array(values, float), holds)
    return found


def _evaluate(curve: Any, times: TimeMap) -> Keys:
    """On each sample, and on its own keys between those."""
    own = read_key_array(curve, "co", size=2)[::2].astype(float)
    inner = own[(own > times.moments[0]) & (own < times.moments[-1])]
    slots, first = np.unique(np.rint(times.shown_on(inner) * MOST_KEYS_A_FRAME), return_index=True)
    places = slots * times.steps / MOST_KEYS_A_FRAME
    inner = inner[first][np.abs(places - np.rint(places)) * MOST_KEYS_A_FRAME > times.steps - 1e-6]
    order = np.argsort(frames := np.r_[times.times, times.shown_on(inner)])
    moments = np.r_[times.moments, inner][order]
    holds = np.append(False, read_key_array(curve, "interpolation", np.int32) == CONSTANT)
    values = np.array([*map(curve.evaluate, moments.tolist())])
    return Keys(frames[order], values, holds[np.searchsorted(own, moments, "right")])


def _played_addresses(block: Any) -> Iterator[Address]:
    for address in actions.by_address([*actions.all_played_fcurves(block), *timed_drivers(block)]):
        try:
            if isinstance(_value(block, address), int | float):
                yield address
        except (ValueError, IndexError):  # A curve may lead nowhere.
            continue


def _value(block: Any, address: Address) -> Any:
    value = block.path_resolve(address[0])
    return value if isinstance(value, int | float | str | set) else value[address[1]]
