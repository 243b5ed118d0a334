"""An image as an array."""

from typing import Any

import numpy as np

from ...solver.algebra.arrays import Floats


def pixels_of(image: Any) -> Floats | None:
    """(rows, columns, 4), from the bottom row up. None if its file is missing."""
    width, height = image.size
    if not width or not height:
        return None
    flat: Any = np.empty(width * height * image.channels, np.float32)
    image.pixels.foreach_get(flat)
    pixels = flat.reshape(height, width, -1)
    if image.channels == 4:
        return pixels
    colours = np.broadcast_to(
        pixels[..., :3] if image.channels > 2 else pixels[..., :1], (height, width, 3)
    )
    return np.dstack([colours, np.ones((height, width), np.float32)])
