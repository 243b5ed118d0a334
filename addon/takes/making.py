"""Make a scene's takes on every core, or load those that were made elsewhere."""

import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, replace

from bpy.types import Scene

from ...solver import PhysicsError, Recording, Shot, Simulation, read_recording, take_of
from ...solver.algebra.threads import cores
from ..bake.checking import checked_scene
from ..bake.chosen_take import choose_take, chosen_take
from ..bake.failures import failure_in
from ..basics.errors import SceneError, scene_errors
from ..basics.previews import without_preview
from ..live import interface
from ..live.background import Progress, cutting, progress_of
from ..live.process import LOST, Process
from ..live.status import keep_new_starts
from ..properties.access import tumble_of
from .board import board_for
from .files import FilePath, check_belongs, path_of

_SLICE = 0.05
"""Seconds of simulating in Blender itself, where there can be no other process."""
_WAIT = 0.01


@dataclass(frozen=True)
class TakesReport:
    takes: list[int]
    """The numbers of all that there are now."""
    made: int
    """How many of them are new."""
    seconds: float
    warnings: list[str]


class _Hand:
    """Simulates one take after another."""

    def __init__(self) -> None:
        self.number, self.done, self.shot = 0, 0, Shot()
        self._process: Process | None = None
        self._here: Simulation | None = None
        with suppress(OSError):
            self._process = Process()

    def begin(self, number: int, shot: Shot) -> None:
        self.number, self.done, self.shot, self._here = number, 0, shot, None
        if self._process is not None:
            self._process.order(shot)

    def advance(self) -> Recording | None:
        """The recording, once it is whole."""
        if self._process is None:
            return self._work()
        for kind, content in self._process.news():
            if kind == "done":
                return content
            if kind == "more":
                self.done += len(content["positions"])
            elif kind == "refused":
                raise content
            elif kind == LOST:
                self.close()
        return None

    def _work(self) -> Recording | None:
        self._here, until = self._here or Simulation(self.shot), time.perf_counter() + _SLICE
        for done in self._here:
            self.done = done
            if time.perf_counter() > until:
                return None
        return self._here.recording()

    def close(self) -> None:
        if self._process is not None:
            self._process.close()
        self._process = None


def take_steps(scene: Scene, count: int | None = None) -> Generator[Progress, None, TakesReport]:
    """`make_takes`, whose every step returns at once. Stopping early keeps those that are done."""
    began, count = time.perf_counter(), tumble_of(scene).takes.count if count is None else count
    if count < 1:
        raise SceneError(f"Cannot make {count} takes. Ask for one or more")
    yield from cutting(scene)
    keep_new_starts(scene)
    with without_preview():
        draft = checked_scene(scene)
    board, shot = board_for(scene, draft, chosen_take(scene)), draft.shot
    waiting = deque(number for number in range(1, count + 1) if number not in board.recordings)
    wanted, failures, started = len(waiting), [], time.perf_counter()
    hands = [_Hand() for _ in range(min(cores(), wanted))]
    try:
        while waiting or any(hand.number for hand in hands):
            for hand in hands:
                try:
                    if hand.number and (recording := hand.advance()):
                        board.add(hand.number, hand.shot, recording)
                        hand.number = 0
                        interface.redraw(views=True)
                    if waiting and not hand.number:
                        hand.number = waiting.popleft()
                        hand.begin(hand.number, take_of(shot, board.take(hand.number)))
                except PhysicsError as error:
                    failures.append(f"Take {hand.number} failed: {failure_in(draft, error)}")
                    hand.number = 0
            busy = [hand.done / shot.frame_count for hand in hands if hand.number]
            done = wanted - len(waiting) - len(busy)
            share, spent = (done + sum(busy)) / wanted, time.perf_counter() - started
            left = spent / share - spent if share * wanted > 0.2 else None
            yield Progress(share, progress_of(done, wanted, left).text)
    finally:
        for hand in hands:
            hand.close()
    if not board.recordings:
        raise SceneError(failures[0])
    seconds, made = time.perf_counter() - began, wanted - len(failures)
    return TakesReport(list(board.recordings), made, seconds, draft.warnings + failures)


def make_takes(
    scene: Scene, count: int | None = None, *, progress: Callable[[float], object] | None = None
) -> TakesReport:
    """Simulate takes 1 to `count`, or as many as the scene asks for. Nothing is keyed.

    Those that were made before, of the same scene, are kept. `progress` is told the share done.
    """
    steps = take_steps(scene, count)
    try:
        while True:
            share = next(steps).share
            if progress is not None:
                progress(share)
            time.sleep(_WAIT)
    except StopIteration as end:
        return end.value
    finally:
        steps.close()


def load_takes(scene: Scene, folder: FilePath) -> TakesReport:
    """Those of this scene that `tumble run --takes` wrote. Their seed becomes the scene's."""
    began, place = time.perf_counter(), path_of(folder)
    if not (paths := sorted(place.glob("take_*.npz"))):
        raise SceneError(f'There are no takes in "{place}". Choose what tumble run --takes wrote')
    with without_preview():
        draft = checked_scene(scene)
    board, refusals = None, []
    # Take 1 comes last, since it is kept through any change of seed and so cannot tell it.
    for path in sorted(paths, key=lambda path: path.stem == "take_0001"):
        try:
            with scene_errors():
                saved = read_recording(path)
                check_belongs(scene, draft.shot, saved, path)
                assert saved.origin is not None
                take = saved.origin.take
                if board is None:
                    choose_take(scene, replace(take, number=chosen_take(scene).number))
                    board = board_for(scene, draft, take)
                if not take.plays_like(board.take(take.number)):
                    raise SceneError(f'"{path.name}" has another seed or variation than the rest')
                board.add(take.number, take_of(draft.shot, take), saved.recording)
        except SceneError as error:
            refusals.append(str(error))
    if board is None:
        raise SceneError(refusals[0])
    interface.redraw(views=True)
    seconds = time.perf_counter() - began
    return TakesReport(list(board.recordings), len(paths) - len(refusals), seconds, refusals)
