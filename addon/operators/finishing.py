"""Finalize a bake, and write its events out."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
