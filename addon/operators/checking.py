"""Check the scene, and go to a problem."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
