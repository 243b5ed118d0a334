"""Rigs with controls, as an animator makes them by hand. No name follows any convention."""

import bpy
import numpy as np
from mathutils import Vector

from rig_builder import humanoid
from rigger import add_bones, constrain
from scene_builder import configure

LIMBS = {
    f"{kind}_{side}": [f"{name}.{side}" for name in names]
    for side in "LR"
    for kind, names in (
        ("arm", ("upper_arm", "forearm", "hand")),
        ("leg", ("thigh", "shin", "foot")),
    )
}


def ik_person(*, poles=True, switch=False, straight=False, **options):
    """Each limb has `goal_arm_L` and `pole_arm_L`, and `cog` carries the pelvis.

    The IK is on the deform bones. With `switch` it is on a hidden chain, and the rig's property
    `arm_L` blends from that (0) to a chain of FK controls, `fk_forearm.L` (1).
    """
    rig = humanoid(arm_drop=0.6, bend=0.0 if straight else 0.2, **options)
    unit = 1 / rig.scale.x
    add_bones(rig, deform=False, cog=("root", *_ends(rig, "pelvis")))
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones["pelvis"].parent = rig.data.edit_bones["cog"]
    rig.data.edit_bones["root"].use_deform = False
    bpy.ops.object.mode_set(mode="OBJECT")
    for limb, names in LIMBS.items():
        out = rig.matrix_world.inverted().to_3x3() @ Vector((0, 0.5 if "arm" in limb else -0.5, 0))
        pole = _ends(rig, names[1])[0] + out
        add_bones(
            rig, deform=False, **{f"pole_{limb}": ("root", pole, pole + Vector((0, 0, unit / 9)))}
        )
        _copy_chain(rig, {names[2]: f"goal_{limb}"}, "root")
        bent = names
        if switch:
            above = rig.data.bones[names[0]].parent.name
            bent, posed = (
                _copy_chain(rig, {n: k + n for n in names}, above) for k in ("ik_", "fk_")
            )
            rig[limb] = 0.0
            for name, *sources in zip(names, bent, posed, strict=True):
                for source in sources:
                    copy = constrain(rig.pose.bones[name], "COPY_TRANSFORMS", rig, subtarget=source)
                driver = configure(copy.driver_add("influence").driver, type="SUM")
                configure(driver.variables.new().targets[0], id=rig, data_path=f'["{limb}"]')
        upper, lower, end = (rig.pose.bones[name] for name in bent)
        ik = constrain(lower, "IK", rig, subtarget=f"goal_{limb}", chain_count=2)
        constrain(end, "COPY_ROTATION", rig, subtarget=f"goal_{limb}")
        if poles:
            x, _, z = upper.bone.matrix_local.inverted() @ pole
            configure(
                ik, pole_target=rig, pole_subtarget=f"pole_{limb}", pole_angle=np.arctan2(z, x)
            )
    bpy.context.view_layer.update()
    return rig


def _ends(rig, name):
    return rig.data.bones[name].head_local.copy(), rig.data.bones[name].tail_local.copy()


def _copy_chain(rig, names, parent):
    """`names` give each copy's by its original's."""
    bpy.ops.object.mode_set(mode="EDIT")
    edited = rig.data.edit_bones
    for old, new in names.items():
        ends = {each: getattr(edited[old], each) for each in ("head", "tail", "roll")}
        configure(edited.new(new), **ends, parent=edited[parent], use_deform=False)
        parent = new
    bpy.ops.object.mode_set(mode="OBJECT")
    return list(names.values())
