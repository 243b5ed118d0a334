"""FBX and Alembic, whose exporters can sample between frames by themselves."""

from pathlib import Path

import bpy
from bpy.types import Scene

from .between import Keys, samples_a_frame


def write_fbx(scene: Scene, path: Path, fast: list[Keys]) -> list[Keys]:
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        # The units go in the header, so that engines do not find a scale of 100 on every object.
        apply_scale_options="FBX_SCALE_ALL",
        add_leaf_bones=False,
        # Each of these two would make a clip of every action.
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
        bake_anim_step=1 / samples_a_frame(fast),
        path_mode="COPY",
        embed_textures=True,
    )
    return []


def write_alembic(scene: Scene, path: Path, fast: list[Keys]) -> list[Keys]:
    bpy.ops.wm.alembic_export(
        filepath=str(path),
        start=scene.frame_start,
        end=scene.frame_end,
        xsamples=samples_a_frame(fast),
        # The file has no bones, so their motion is in the skin's points.
        gsamples=samples_a_frame([keys for keys in fast if keys.node.bone]),
        face_sets=True,
        as_background_job=False,
    )
    return []
