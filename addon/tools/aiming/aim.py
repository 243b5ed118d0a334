"""Search on every core, and store the throw if it hits."""

import math
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ....solver import Aim, Attempt, Ending, PhysicsError, Recording, Shot, with_throws
from ....solver.shots.aiming.throws import in_plain_order
from ....solver.shots.files.digests import shot_digest
from ...authoring.aim_targets import target_of
from ...bake.locks import read_around_locks
from ...bake.pipeline import simulation_error
from ...bake.scene_check import checked_scene
from ...blender.errors import SceneError
from ...blender.evaluation import without_preview
from ...blender.scene_settings import baked_frames
from ...blender.time_slicing import Steps, in_time_slices
from ...blender.wording import counted, length_text
from ...capture.shot_builder import ShotBuilder
from ...capture.takes import chosen_take, with_take
from ...properties.access import is_simulated, tumble_of
from ...workers.searchers import Searchers
from ..background_bake import (
    READING,
    Progress,
    check_unedited,
    compile_progress,
    cut_progress,
    wait_for,
)
from ..bake_status.fingerprints import scene_signature
from .aims import check_aims, read_aims
from .attempts import ShownAttempt, discard_miss, offered_miss, show_attempt
from .storing import AimedSetting, Change, changes_of, store

_POLISH = 0.05
"""Of the time limit: the longest that it looks for a smaller change once it hits."""
_MOVING = 0.1
"""In m/s."""


class AimEnding(NamedTuple):
    name: str
    hit: bool
    position: tuple[float, ...]
    """Of its origin, or of a ragdoll's main part, in scene units."""
    distance: float
    """From its target."""
    angle: float
    """From the way up that was asked for, in radians."""


@dataclass(frozen=True)
class AimReport:
    hit: bool
    """Whether all do. If not, this is the nearest miss, and nothing has changed."""
    endings: list[AimEnding]
    settings: list[AimedSetting]
    change: float
    """To the throws, in m/s."""
    trials: int
    seconds: float
    warnings: list[str]


def miss_text(ending: Ending) -> str:
    faults = [f"{length_text(ending.distance)} off"]
    faults += [f"tilted {math.degrees(ending.angle):.0f}°"] * (ending.angle > math.radians(5))
    faults += ["still moving (try more frames)"] * (ending.speed > ending.distance)
    return ", ".join(faults)


def aim(
    scene: Scene,
    objects: Iterable[Object] | None = None,
    *,
    seconds: float | None = None,
    seed: int = 0,
    progress: Callable[[float], object] | None = None,
) -> AimReport:
    """Aim these together, or else all that have a target, for at most so many `seconds` or their
    longest time limit. `progress` is told the share of that time."""
    return wait_for(aim_steps(scene, objects, seconds, seed), progress)


def aim_steps(
    scene: Scene,
    objects: Iterable[Object] | None,
    seconds: float | None,
    seed: int,
    is_stopped: Callable[[], bool] = bool,
) -> Generator[Progress, None, AimReport]:
    """`aim`, whose every step returns at once. Once it `is_stopped`, it makes do with the best so
    far. Closing it leaves the scene as it was."""
    having = (obj for obj in scene.objects if is_simulated(obj) and target_of(obj))
    check_aims(scene, objects := list(dict.fromkeys(having if objects is None else objects)))
    if seconds is None:
        seconds = max(tumble_of(obj).aim.time_limit for obj in objects)
    if not seconds > 0:
        raise SceneError(f"Cannot aim for {seconds} seconds. Give a time above 0")
    discard_miss()
    yield from compile_progress()
    began, change, trials = time.perf_counter(), 0.0, 0
    with closing(Searchers()) as searchers, ExitStack() as undo:
        undo.callback(discard_miss)
        yield from cut_progress(scene)
        builder, baked = yield from in_time_slices(_read(scene), READING)
        names, own = [obj.name for obj in objects], dict[tuple[Object, str], tuple[float, ...]]()
        search = _Search(scene, searchers, names, seed, seconds, is_stopped)
        while True:
            aims = read_aims(scene, builder, objects)
            seen = yield from in_time_slices(scene_signature.steps(scene), READING)
            best = yield from search.steps(builder, aims)
            yield from in_time_slices(check_unedited(scene, seen, "aim"), READING)
            latest = changes_of(builder, best.throws)
            changes = [
                (obj, each._replace(before=own.setdefault((obj, each.path), each.before)))
                for obj, each in latest
            ]
            change, trials = change + best.change, trials + searchers.trials
            if not (best.hit and best.change):
                break
            # A setting may bring others along, as a first start speed does a vehicle's cargo, or
            # have a locked bake led. The search then goes on from the scene as it has become.
            wanted = with_throws(builder.shot, best.throws)
            store(undo, latest, builder.samples.frames.start)
            builder, baked = yield from in_time_slices(_read(scene), READING)
            if _digest(builder.shot) == _digest(wanted):
                break
        if best.hit:
            _check_repeats(baked, aims, best)
            undo.pop_all()
    discard_miss()
    metres = builder.samples.metres
    if not best.hit:
        offer = [(obj.session_uid, setting) for obj, setting in changes]
        targets = filter(None, map(target_of, objects))
        subjects = frozenset(obj.session_uid for obj in (*objects, *targets))
        signature = scene_signature(scene)
        show_attempt(
            scene, ShownAttempt(best.endings, names, metres, seed, offer, signature, subjects)
        )
    endings = [
        AimEnding(
            name,
            each.hit,
            tuple((each.path[-1] / metres).tolist()),
            each.distance / metres,
            each.angle,
        )
        for name, each in zip(names, best.endings, strict=True)
    ]
    settings, spent = [setting for _, setting in changes], time.perf_counter() - began
    warnings = builder.warnings + [
        f'"{name}" still moves as the shot ends. Add frames, or give a ball Roll Friction'
        for name, each in zip(names, best.endings, strict=True)
        if best.hit and each.speed > _MOVING
    ]
    return AimReport(best.hit, endings, settings, change, trials, spent, warnings)


@dataclass
class _Search:
    scene: Scene
    searchers: Searchers
    names: list[str]
    seed: int
    seconds: float
    is_stopped: Callable[[], bool]
    began: float = 0.0
    """With the first answer, which a worker takes a while to give."""

    def steps(self, builder: ShotBuilder, aims: list[Aim]) -> Generator[Progress, None, Attempt]:
        searchers, metres, shown = self.searchers, builder.samples.metres, None
        searchers.begin(builder.shot, aims, self.seed, metres, chosen_take(self.scene))
        end = 1.0
        while True:
            try:
                searchers.advance()
            except PhysicsError as error:
                raise simulation_error(builder, error) from None
            if (best := searchers.best) is None:
                yield Progress(0.0, "Starting")
                continue
            self.began = self.began or time.perf_counter()
            share = min((time.perf_counter() - self.began) / self.seconds, 1.0)
            if shown is None:
                changes_of(builder, best.throws)  # To refuse now what could not be stored.
            if best is not shown:
                show_attempt(self.scene, ShownAttempt(best.endings, self.names, metres, self.seed))
            end = min(end, share + _POLISH) if best.hit else end
            if searchers.has_ended or share >= end or self.is_stopped():
                return best
            shown, worst = best, max(best.endings, key=lambda each: (not each.hit, each.distance))
            state = "it hits" if best.hit else miss_text(worst)
            yield Progress(share, f"{counted(searchers.trials, 'throw')}, {state}")


def _read(scene: Scene) -> Steps[tuple[ShotBuilder, Recording | None]]:
    """As a bake reads it, but without the take, which a search plays by itself. With the bake's
    recording, if finding out how to treat its locks has left one."""
    take, plain = chosen_take(scene), dict[frozenset[Object], Shot]()

    def read(alone: frozenset[Object]) -> Steps[ShotBuilder]:
        builder = yield from checked_scene.steps(scene, (), alone)
        plain[builder.alone] = builder.shot
        return with_take(builder, take)

    with without_preview():
        builder = yield from read_around_locks(scene, read)
        if take.is_unchanged:
            return builder, builder.recording
        if builder.led_after:  # A take cannot be played around that, so they are led throughout.
            return (yield from checked_scene.steps(scene)), builder.recording
    builder.shot = plain[builder.alone]
    return builder, builder.recording


def _check_repeats(baked: Recording | None, aims: list[Aim], best: Attempt) -> None:
    for each, ending in zip(aims, best.endings, strict=True):
        path = ending.path[:-1]
        if baked and not np.allclose(baked.positions[: len(path), each.body], path, 0, 1e-4):
            raise SceneError(
                f'"{baked.names[each.body]}" meets a locked bake, around which it cannot be aimed '
                "in this take. Unlock that, or choose take 1"
            )


def _digest(shot: Shot) -> str:
    return shot_digest(in_plain_order(shot))


def accept_miss(scene: Scene) -> None:
    """Store the throw of the nearest miss that the last `aim` ended with."""
    if (miss := offered_miss(scene)) is None:
        raise SceneError(f'The scene "{scene.name}" has no miss to accept. Aim first')
    if scene_signature(scene) != miss.signature:
        raise SceneError(f'The scene "{scene.name}" has changed since that miss. Aim again')
    objects = {obj.session_uid: obj for obj in scene.objects}
    changes: list[Change] = [(objects[uid], setting) for uid, setting in miss.offer]
    store(ExitStack(), changes, baked_frames(scene).start)
    discard_miss()
