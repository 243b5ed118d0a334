"""The buttons. Each one only calls a plain function."""

from . import (
    authoring,
    baking,
    blasts,
    bone_tools,
    checking,
    concave,
    converting,
    fitting,
    glue,
    materials,
    ragdoll,
    settling,
    vehicle,
)

CLASSES = (
    baking.TUMBLE_OT_bake,
    baking.TUMBLE_OT_clear_bake,
    baking.TUMBLE_OT_export,
    authoring.TUMBLE_OT_set_body_type,
    authoring.TUMBLE_OT_add_joint,
    ragdoll.TUMBLE_OT_add_ragdoll,
    fitting.TUMBLE_OT_fit_ragdoll,
    *bone_tools.CLASSES,
    *vehicle.CLASSES,
    *blasts.CLASSES,
    *checking.CLASSES,
    *concave.CLASSES,
    *converting.CLASSES,
    *glue.CLASSES,
    *materials.CLASSES,
    *settling.CLASSES,
)
