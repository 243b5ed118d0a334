"""Draw the paths of the best throw so far, or of the nearest miss."""

from typing import Any

import bpy
import numpy as np

from ..tools.aiming.aim import miss_text
from ..tools.aiming.attempts import ShownAttempt, shown_attempt
from .drawing import draw_label, gpu_batch, line_shader, stroke

_COLOURS = (1.0, 0.45, 0.2), (0.35, 1.0, 0.45)
"""Of a miss and of a hit."""
_WIDTH = 3.0


def _shown(context: Any) -> ShownAttempt | None:
    return shown_attempt(context.scene) if context.space_data.overlay.show_overlays else None


def draw_throws() -> None:
    if (shown := _shown(bpy.context)) is None:
        return
    with line_shader() as shader:
        for number, ending in enumerate(shown.endings):
            points = (ending.path / shown.metres).astype(np.float32)
            lines = np.stack([points[:-1], points[1:]], 1)
            batch = gpu_batch(shader, lines, shown.draw_cache, number)
            stroke(shader, batch, (*_COLOURS[ending.hit], 1.0), _WIDTH)


def draw_misses() -> None:
    if (shown := _shown(bpy.context)) is not None:
        for ending in (each for each in shown.endings if not each.hit):
            draw_label(miss_text(ending), ending.path[-1] / shown.metres, _COLOURS[False])
