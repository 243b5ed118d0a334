"""A concave collider's pieces."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
