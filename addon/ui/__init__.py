"""Panels and menus."""

from . import (
    body_panels,
    bone_panels,
    joint_panels,
    menus,
    ragdoll_panels,
    scene_panels,
    vehicle_panels,
)

CLASSES = (
    *vehicle_panels.CLASSES,
    *body_panels.CLASSES,
    *joint_panels.CLASSES,
    *ragdoll_panels.CLASSES,
    *bone_panels.CLASSES,
    *scene_panels.CLASSES,
)
