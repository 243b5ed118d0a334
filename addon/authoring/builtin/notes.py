"""What had no equal, gathered so that a thousand bricks make one line."""

from sys import maxsize

import bpy
from bpy.types import ID, Scene

from ...blender.wording import names_text

TEXT_NAME = "Tumble Conversion"
_MOST_NAMED = 5


class Notes:
    def __init__(self) -> None:
        self._names: dict[str, dict[str, None]] = {}

    def add(self, about: ID, remark: str) -> None:
        self._names.setdefault(remark, {})[about.name] = None

    def lines(self, most: int = _MOST_NAMED) -> list[str]:
        return [f"{names_text([*names], most)}: {remark}" for remark, names in self._names.items()]

    def save(self, scene: Scene) -> None:
        """In a text, with every name, below what earlier conversions wrote."""
        if not self._names:
            return
        local = (text for text in bpy.data.texts if text.name == TEXT_NAME and not text.library)
        text = next(local, None) or bpy.data.texts.new(TEXT_NAME)
        lines = [f'What had no equal in "{scene.name}"', *(f"- {x}" for x in self.lines(maxsize))]
        entry = "\n".join(lines) + "\n\n"
        if entry not in text.as_string():
            text.from_string(text.as_string() + entry)
