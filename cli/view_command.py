"""`tumble view`: a recording as a GIF, or as a contact sheet."""

import argparse
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..solver import read_recording
from . import arguments, file_access
from .console import Console, counted
from .errors import CommandError, optional
from .file_access import reading
from .rendering import ANGLES, BACKGROUND, TEXT_COLOUR, Renderer

SUMMARY = "draw a recording as a GIF or a contact sheet"
_FASTEST_GIF = 30
"""Pictures a second."""
_MOST_PIXELS = 400_000_000
"""Pillow holds all of a GIF in memory."""
_GUTTER = 4


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Draw a recording's colliders, framed on whatever moves. Frames are counted from 1."
    )
    add = parser.add_argument
    add("recording", type=Path, metavar="RECORDING", help="an .npz from tumble run")
    add(
        "--out",
        type=_picture_path,
        metavar="PATH",
        help="a .gif, or a .png or .jpg contact sheet (default: RECORDING.gif)",
    )
    add("--frames", type=arguments.frame_range, metavar="A-B", help="draw only these")
    add("--from", dest="side", choices=ANGLES, help="where to look from (default: corner)")
    add(
        "--width",
        type=arguments.whole_number(64, 2048),
        default=480,
        metavar="PIXELS",
        help="of one picture (default: 480)",
    )
    add(
        "--count",
        type=arguments.whole_number(1, 100),
        default=12,
        metavar="N",
        help="how many pictures a contact sheet has (default: 12)",
    )
    parser.set_defaults(command=view)


def view(options: argparse.Namespace, console: Console) -> None:
    with reading(options.recording, ".npz"):
        saved = read_recording(options.recording)
    images, drawing = (optional(f"PIL.{name}", "Pillow", "view") for name in ("Image", "ImageDraw"))
    target: Path = options.out or options.recording.with_suffix(".gif")
    file_access.check_writable(target)
    count, rate = saved.recording.frame_count, saved.recording.frame_rate
    chosen = options.frames or range(1, count + 1)
    if chosen[0] < 1 or chosen[-1] > count:
        raise CommandError(f"{options.recording} has the frames 1 to {count}")
    frames, is_gif = np.array(chosen) - 1, target.suffix.lower() == ".gif"
    renderer = Renderer(saved, frames, options.width, options.side)
    if is_gif:
        pixels = len(frames) * renderer.width * renderer.height
        step = min(math.ceil(max(rate / _FASTEST_GIF, pixels / _MOST_PIXELS)), len(frames))
        frames = frames[::step]
    else:
        frames = np.unique(np.linspace(frames[0], frames[-1], options.count).round().astype(int))

    def pictures() -> Iterator[Any]:
        for done, frame in enumerate(frames.tolist()):
            console.progress(done, len(frames))
            picture = images.fromarray(renderer.render(frame))
            drawing.Draw(picture).text((6, 4), str(frame + 1), fill=TEXT_COLOUR)
            yield picture

    with file_access.replacing(target) as temporary:
        if is_gif:
            _save_gif(pictures(), len(frames), step / rate, temporary)
        else:
            _sheet(images, list(pictures())).save(temporary)
    console.facts |= {"recording": str(options.recording), "out": str(target)}
    console.facts["pictures"] = len(frames)
    console.result(f"Drew {counted(len(frames), 'frame')}: {target}")


def _picture_path(text: str) -> Path:
    if Path(text).suffix.lower() not in (".gif", ".png", ".jpg"):
        raise argparse.ArgumentTypeError(f"{text} must end in .gif, .png or .jpg")
    return Path(text)


def _save_gif(pictures: Iterable[Any], count: int, seconds: float, path: Path) -> None:
    # A GIF counts in hundredths of a second, so the rounding is spread to keep the true pace.
    ends = np.round(np.arange(count + 1) * min(max(seconds, 0.02), 10) * 100).astype(int)
    coarse = (picture.quantize(method=2) for picture in pictures)
    next(coarse).save(
        path, save_all=True, append_images=coarse, duration=(10 * np.diff(ends)).tolist(), loop=0
    )


def _sheet(images: Any, pictures: list[Any]) -> Any:
    columns = math.ceil(math.sqrt(len(pictures)))
    rows, (width, height) = -(-len(pictures) // columns), np.add(pictures[0].size, _GUTTER).tolist()
    sheet = images.new("RGB", (columns * width - _GUTTER, rows * height - _GUTTER), BACKGROUND)
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (place % columns * width, place // columns * height))
    return sheet
