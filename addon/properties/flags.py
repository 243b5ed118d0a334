"""Keyword arguments that all saved properties share."""

from typing import Any

KEYABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}
STEADY: dict[str, Any] = {**KEYABLE, "options": set()}
"""Read once, on the first frame, so Blender must not offer to key it."""
LIST: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}, "options": set()}
