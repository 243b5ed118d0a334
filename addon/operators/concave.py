"""Cut concave bodies into convex pieces."""

import time
from collections.abc import Generator
from typing import Any

from bpy.types import Object

from ..blender.wording import counted
from ..capture.concave.pieces import cut_concave, cut_steps, guessed_share, needs_pieces
from ..tools.background_bake import Progress
from .modal import ModalOperator
from .selection import chosen_objects

_SLICE = 0.05
"""Seconds of waiting between redraws."""


def _selected_concave(context: Any) -> list[Object]:
    return list(filter(needs_pieces, chosen_objects(context)))


class TUMBLE_OT_cut_concave(ModalOperator):
    bl_label = "Cut into Pieces"
    bl_description = (
        "Cut the selected concave bodies into convex pieces now, and not at the next bake. "
        "The pieces are saved with the file, and the mesh is not changed"
    )
    bl_options = {"UNDO"}
    step_interval, cancel_message = 0.01, "Cut cancelled"
    needs = {
        "A cut is running": lambda context: TUMBLE_OT_cut_concave.progress() is None,
        "Select an active body whose shape is Concave": _selected_concave,
    }

    def run(self, context: Any) -> None:
        self.announce(context.scene, cut_concave(context.scene, _selected_concave(context)))

    def steps(self, context: Any) -> Generator[Progress, None, dict[str, int]]:
        return _with_progress(cut_steps(context.scene, _selected_concave(context)))

    def announce(self, scene: Any, counts: dict[str, int]) -> None:
        pieces = sum(counts.values())
        whose = f'"{next(iter(counts))}" has' if len(counts) == 1 else f"{len(counts)} bodies have"
        self.inform(f"{whose} {counted(pieces, 'convex piece')}")


def _with_progress(steps: Any) -> Generator[Progress, None, dict[str, int]]:
    began: dict[str, float] = {}
    try:
        while True:
            until = time.perf_counter() + _SLICE
            name, done, total = next(steps)
            while (now := time.perf_counter()) < until:
                name, done, total = next(steps)
            share = guessed_share(now - began.setdefault(name, now))
            yield Progress((done + share) / total, f'Cutting "{name}", {done + 1} of {total}')
    except StopIteration as end:
        return end.value
    finally:
        steps.close()
