"""Glue the selection together."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
