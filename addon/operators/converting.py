"""Take over Blender's own rigid bodies."""

from typing import Any

CLASSES: tuple[Any, ...] = ()
