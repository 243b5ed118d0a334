"""Key a blow that fells a figure."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..authoring.ragdolls.directing import fall_frames, go_limp
from ..authoring.ragdolls.presets import missing_roles
from ..blender import actions
from ..blender.evaluation import scene_context, scene_of
from ..blender.scene_settings import metres_per_unit
from ..capture.characters.build import up_in
from ..capture.characters.dimensions import measure_character
from ..properties.access import character_objects, ragdoll_bones, tumble_of
from ..properties.ragdolls import part_roles

_BLOW = 2.2
"""The speed in m/s that it gives a whole figure 1 m tall. A larger one takes longer to fall."""
_ASIDE = 0.4
"""A blow from dead ahead may only stop a runner, and leave it upright."""


def knock_down(armature: Object, frame: int | None = None) -> list[str]:
    """`go_limp`, with a blow to the chest from the front. Returns any warnings.

    A humanoid tries to catch itself, unless its Reflexes have been set.
    """
    scene, before = scene_of(armature), fall_frames(armature)
    warnings = go_limp(armature, frame)
    frame = scene.frame_current if frame is None else frame
    ragdoll, chest = tumble_of(armature).ragdoll, _chest(armature)
    if not missing_roles(armature) and not ragdoll.is_property_set("reflexes"):
        ragdoll.reflexes = 1.0
    path, undone = chest.path_from_id("tumble_impulse"), before - fall_frames(armature)
    with scene_context(scene, character_objects(armature)):
        size = measure_character(armature, up_in(scene), bpy.context.evaluated_depsgraph_get())
    height = (size.height + 2 * size.radius) / 2 * metres_per_unit(scene)  # It may be lying.
    way = _ASIDE * np.cross(up_in(scene), size.forward) - size.forward
    chest.tumble_impulse = way * ragdoll.mass * _BLOW * math.sqrt(height)
    actions.make_single_user(armature)
    armature.keyframe_insert(path, frame=frame + 1, group=actions.SETTINGS_GROUP)
    for curve in actions.played_fcurves(armature.animation_data):  # The blow moves with the fall.
        for key in curve.keyframe_points[:][::-1] if curve.data_path == path else ():
            if key.co.x in undone:
                curve.keyframe_points.remove(key)
    return warnings


def _chest(armature: Any) -> Any:
    """Or else its heaviest part."""
    roles, order = part_roles(armature), {"chest": 2, "spine": 1}
    return max(
        ragdoll_bones(armature),
        key=lambda bone: (order.get(roles.get(bone.name, ""), 0), tumble_of(bone).body.mass),
    )
