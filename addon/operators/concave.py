"""Cut concave bodies into convex pieces."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
