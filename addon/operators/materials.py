"""Material presets, and Copy to Selected."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
