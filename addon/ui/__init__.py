"""Panels and menus."""

from . import (
    bake,
    bodies,
    characters,
    concave,
    force_fields,
    glue,
    joints,
    menus,
    planar,
    problems,
    ragdoll_bones,
    ragdolls,
    scene,
    sidebar,
    takes,
    vehicles,
)

CLASSES = (
    *vehicles.CLASSES,
    *planar.CLASSES,
    *bodies.CLASSES,
    *joints.CLASSES,
    *characters.CLASSES,
    *ragdolls.CLASSES,
    *ragdoll_bones.CLASSES,
    *scene.CLASSES,
    *takes.CLASSES,
    *bake.CLASSES,
    *concave.CLASSES,
    *glue.CLASSES,
    *force_fields.CLASSES,
    *sidebar.CLASSES,
    *problems.CLASSES,
)
