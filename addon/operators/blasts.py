"""Add a blast."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
