"""Start and stop the live preview."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
