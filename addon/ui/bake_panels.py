"""What a bake writes, and its report."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
