"""The sidebar's tools for many bodies at once."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
