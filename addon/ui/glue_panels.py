"""Glue in the Physics tab."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
