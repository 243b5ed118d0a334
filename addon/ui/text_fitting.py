"""Tell whether a text fits the region that is being drawn. Blender cuts one that does not."""

from collections.abc import Callable, Iterator
from typing import Any

import blf
import bpy

ICON_WIDTH = 20
_MARGINS = {"UI": 54, "WINDOW": 24}
"""The pixels of each kind of region that a panel's rows cannot use."""
_BOX_MARGINS = 16


def fit_test(less: float = 0, share: float = 1.0, padding: float = 0) -> Callable[[str], bool]:
    """For a share of a row that has lost `less` pixels, of which `padding` must stay free."""
    context: Any = bpy.context
    region, preferences = context.region, context.preferences
    if region is None:
        return lambda line: True
    scale = preferences.system.ui_scale or 1.0
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))  # Zoomed.
    row = right - left - (_MARGINS.get(region.type, 0) + less) * scale
    blf.size(0, preferences.ui_styles[0].widget.points * scale)
    measure: Any = blf.dimensions
    return lambda line: measure(0, line)[0] <= row * share - padding * scale


def wrap_text(
    text: str, fits: Callable[[str], bool] | None = None, indent: int = 0
) -> Iterator[str]:
    """Lines that each fit, as Blender's labels do not wrap. A word that is too long is cut."""
    fits = fits or fit_test(_BOX_MARGINS + indent)
    while text:
        end = next((end for end in range(2, len(text) + 1) if not fits(text[:end])), None)
        if end is None:
            yield text
            return
        space = text.rfind(" ", 1, end)
        cut = space if space > 0 else end - 1
        yield text[:cut]
        text = text[cut:].lstrip()
