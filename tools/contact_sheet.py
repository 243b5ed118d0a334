"""Render six frames of a baked .blend, through its own camera, into one picture.

Usage: contact_sheet.py FILE.blend PICTURE.png
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from tumble.cli import blender
from tumble.cli.console import Console

COLUMNS, ROWS = 3, 2
TILE_WIDTH = 480
SAMPLES = 12


def prepare(scene: Any) -> None:
    # Cycles on the CPU is the one engine that needs neither a screen nor a graphics driver.
    scene.render.engine = "CYCLES"
    scene.cycles.device = "CPU"
    scene.cycles.samples = SAMPLES
    render = scene.render
    render.resolution_y = TILE_WIDTH * render.resolution_y // render.resolution_x
    render.resolution_x = TILE_WIDTH
    render.resolution_percentage = 100
    render.image_settings.file_format = "PNG"


def chosen_frames(scene: Any) -> list[int]:
    # Closer together at the start: things fall early, and then lie still.
    shares = np.linspace(0, 1, COLUMNS * ROWS) ** 2
    return [round(scene.frame_start + s * (scene.frame_end - scene.frame_start)) for s in shares]


def render_tile(scene: Any, frame: int, folder: Path) -> NDArray[np.float32]:
    """Pixels as (height, width, 4), bottom row first."""
    scene.frame_set(frame)
    scene.render.filepath = str(folder / f"{frame}.png")
    bpy.ops.render.render(write_still=True)
    # The render result does not expose its pixels, so they come back through the file.
    image: Any = bpy.data.images.load(scene.render.filepath)
    width, height = image.size
    pixels = np.empty(height * width * 4, np.float32)
    image.pixels.foreach_get(pixels)
    return pixels.reshape(height, width, 4)


def save_sheet(tiles: list[NDArray[np.float32]], path: Path) -> None:
    rows = [np.hstack(tiles[row * COLUMNS : (row + 1) * COLUMNS]) for row in range(ROWS)]
    pixels = np.vstack(rows[::-1])
    sheet: Any = bpy.data.images.new("Sheet", width=pixels.shape[1], height=pixels.shape[0])
    sheet.pixels.foreach_set(pixels.ravel())
    sheet.file_format = "PNG"
    sheet.save(filepath=blender.absolute(path))


def main(source: Path, picture: Path) -> None:
    with Console.exclusive() as console, tempfile.TemporaryDirectory() as folder:
        blender.load(source)
        scene = bpy.context.scene
        prepare(scene)
        frames = chosen_frames(scene)
        tiles = []
        for done, frame in enumerate(frames):
            console.progress(done, len(frames))
            tiles.append(render_tile(scene, frame, Path(folder)))
        save_sheet(tiles, picture)
        console.result(f"Rendered frames {', '.join(map(str, frames))}: {picture}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
    blender.leave(0)
