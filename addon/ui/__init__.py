"""Panels and menus."""

from . import (
    bake_panels,
    body_panels,
    bone_panels,
    character_panels,
    concave_panels,
    field_panels,
    glue_panels,
    joint_panels,
    menus,
    plane_panels,
    problem_panels,
    ragdoll_panels,
    scene_panels,
    take_panels,
    tool_panels,
    vehicle_panels,
)

CLASSES = (
    *vehicle_panels.CLASSES,
    *plane_panels.CLASSES,
    *body_panels.CLASSES,
    *joint_panels.CLASSES,
    *character_panels.CLASSES,
    *ragdoll_panels.CLASSES,
    *bone_panels.CLASSES,
    *scene_panels.CLASSES,
    *take_panels.CLASSES,
    *bake_panels.CLASSES,
    *concave_panels.CLASSES,
    *glue_panels.CLASSES,
    *field_panels.CLASSES,
    *tool_panels.CLASSES,
    *problem_panels.CLASSES,
)
