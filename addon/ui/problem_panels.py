"""The list of a scene's problems."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
