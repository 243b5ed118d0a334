"""What the command prints: results on standard output, everything else on standard error."""

from __future__ import annotations

import errno
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from . import interrupts

BAR_CELLS = 30
_USUAL_COLUMNS = 80


class Console:
    def __init__(self, out: TextIO | None = None, err: TextIO | None = None) -> None:
        self._out = out or sys.stdout
        self._err = err or sys.stderr
        self._bar = ""
        self.as_json = False
        self.facts: dict[str, Any] = {}
        """What --json prints in place of the results."""
        self._said: dict[str, list[str]] = {"warnings": [], "errors": []}

    @classmethod
    @contextmanager
    def exclusive(cls) -> Iterator[Console]:
        """A console that alone reaches the user, while Blender's running commentary is dropped."""
        with (
            _taken(sys.stdout, 1) as out,
            _taken(sys.stderr, 2) as err,
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            console = cls(out, err)
            try:
                yield console
            finally:
                console._draw("")

    def result(self, message: str) -> None:
        if not self.as_json:
            self._line(self._out, message)

    def note(self, message: str) -> None:
        self._line(self._err, f"tumble: {message}")

    def warning(self, *messages: str) -> None:
        self._said["warnings"] += messages
        for message in messages:
            self._line(self._err, f"tumble: warning: {message}")

    def error(self, *messages: str) -> None:
        self._said["errors"] += messages
        for message in messages:
            self._line(self._err, f"tumble: error: {message}")

    def finish(self, status: int) -> None:
        if self.as_json:
            outcome = {"ok": not status, "status": status, **self.facts, **self._said}
            self._line(self._out, json.dumps(outcome))

    def progress(self, done: int, total: int, unit: str = "frames") -> None:
        """Draw the bar, on a terminal only: in a log it would be noise. Ctrl-C is heard here."""
        interrupts.check()
        if not self._err.isatty():
            return
        count = f" {done}/{total} {unit}"
        # A line that wraps cannot be redrawn.
        cells = max(0, min(BAR_CELLS, _columns(self._err) - len(count) - 3))
        filled = "#" * (cells * done // max(total, 1))
        self._draw(f"[{filled:<{cells}}]{count}")

    def _draw(self, bar: str) -> None:
        # Noted before it is drawn, or Ctrl-C in between would leave it on the screen.
        previous, self._bar = self._bar, bar
        if bar != previous:
            _write(self._err, f"\r{bar:<{len(previous)}}" + ("" if bar else "\r"))

    def _line(self, stream: TextIO, message: str) -> None:
        self._draw("")
        _write(stream, _escaped(message) + "\n")


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or f'{one}s'}"


def shot_size(bodies: int, frames: int) -> str:
    return f"{counted(bodies, 'body', 'bodies')} over {counted(frames, 'frame')}"


def first_few(words: list[str], most: int) -> str:
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if words[most:] else "")


def _columns(terminal: TextIO) -> int:
    """Some terminals give zero. Windows gives an error for NUL, and for a copied descriptor."""
    try:
        return os.get_terminal_size(terminal.fileno()).columns or _USUAL_COLUMNS
    except (OSError, ValueError):
        return _USUAL_COLUMNS


def _escaped(text: str) -> str:
    """Names come from files: a line break or a terminal code in one is shown, not obeyed."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


@contextmanager
def _reader_may_leave() -> Iterator[None]:
    """As `head` does, which is no reason to lose the bake. Windows calls it an invalid argument."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise


def _write(stream: TextIO, text: str) -> None:
    with _reader_may_leave():
        stream.write(text)
        stream.flush()


@contextmanager
def _taken(stream: TextIO, descriptor: int) -> Iterator[TextIO]:
    """Yield the only way to `descriptor`'s destination. Blender prints from C, past sys.stdout."""
    stream.flush()
    private = os.fdopen(
        os.dup(descriptor), "w", encoding=stream.encoding, errors="backslashreplace"
    )
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, descriptor)
    os.close(nowhere)
    try:
        yield private
    finally:
        stream.flush()
        os.dup2(private.fileno(), descriptor)
        with _reader_may_leave():
            private.close()
