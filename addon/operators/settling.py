"""Drop the selection into place."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
