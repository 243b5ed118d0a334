"""Force fields and blasts."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
