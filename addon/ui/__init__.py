"""Panels and menus."""

from . import menus, object_panels, ragdoll_panels, scene_panels

CLASSES = (*object_panels.CLASSES, *ragdoll_panels.CLASSES, *scene_panels.CLASSES)
