"""Render the start of a baked .blend, through its own camera, as a looping GIF.

Usage: animated_picture.py FILE.blend PICTURE.gif
"""

from __future__ import annotations

import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from PIL import Image

from tumble.cli import blender
from tumble.cli.console import Console

if TYPE_CHECKING:
    from .contact_sheet import prepare, render_tile
else:  # This runs as a script.
    from contact_sheet import prepare, render_tile

FRAMES = 64
SAMPLES = 4
PAUSE = 700
"""Milliseconds on the last frame."""
UNSEEN = 3
"""Levels out of 255. A pixel that changes by no more is left as it is, which costs no bytes."""


def save_gif(tiles: list[Any], rate: float, path: Path) -> None:
    frames = [np.rint(tile[::-1, :, :3] * 255).astype(np.uint8) for tile in tiles]
    for before, frame in pairwise(frames):
        still = np.abs(frame.astype(int) - before).max(axis=2) <= UNSEEN
        frame[still] = before[still]
    palette = Image.fromarray(np.vstack(frames[::8])).quantize(255, Image.Quantize.MEDIANCUT)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    durations = [round(1000 / rate, -1)] * len(rest) + [PAUSE]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


def main(source: Path, picture: Path) -> None:
    with Console.exclusive() as console, tempfile.TemporaryDirectory() as folder:
        blender.load(source)
        scene: Any = bpy.context.scene
        prepare(scene)
        scene.cycles.samples = SAMPLES
        scene.cycles.denoising_quality, scene.cycles.denoising_prefilter = "FAST", "NONE"
        scene.render.use_persistent_data = True
        scene.render.dither_intensity = 0
        frames = range(scene.frame_start, scene.frame_end + 1)[:FRAMES]
        tiles = []
        for done, frame in enumerate(frames):
            console.progress(done, len(frames))
            tiles.append(render_tile(scene, frame, Path(folder)))
        save_gif(tiles, scene.render.fps / scene.render.fps_base, picture)
        console.result(f"Rendered {len(frames)} frames: {picture}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
    blender.leave(0)
