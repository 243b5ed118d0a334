"""What had no equal, gathered so that a thousand bricks make one line."""

import bpy
from bpy.types import ID, Scene

TEXT_NAME = "Tumble Conversion"
_MOST_NAMED = 5


class Notes:
    def __init__(self) -> None:
        self._names: dict[str, dict[str, None]] = {}

    def add(self, about: ID, remark: str) -> None:
        self._names.setdefault(remark, {})[f'"{about.name}"'] = None

    def lines(self, most: int | None = _MOST_NAMED) -> list[str]:
        result = []
        for remark, names in self._names.items():
            shown = list(names)[:most]
            others = f" and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
            result.append(f"{', '.join(shown)}{others}: {remark}")
        return result

    def save(self, scene: Scene) -> None:
        """In a text, with every name, below what earlier conversions wrote."""
        if not self._names:
            return
        local = (text for text in bpy.data.texts if text.name == TEXT_NAME and not text.library)
        text = next(local, None) or bpy.data.texts.new(TEXT_NAME)
        lines = [f'What had no equal in "{scene.name}"', *(f"- {x}" for x in self.lines(None))]
        entry = "\n".join(lines) + "\n\n"
        if entry not in text.as_string():
            text.from_string(text.as_string() + entry)
