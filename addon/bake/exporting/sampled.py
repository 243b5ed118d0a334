"""FBX and Alembic, whose exporters can sample between frames by themselves."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy

from ...properties.access import armatures_of
from .between import Keys, samples_a_frame
from .content import Content
from .fbx_tree import FbxTree
from .temporary import set_for_now
from .visibility import shrink


def write_fbx(content: Content, path: Path) -> list[Keys]:
    with ExitStack() as stack:
        # In the file a skin belongs to the mesh, so figures that share one would share a pose.
        objects: Any = content.collection.objects
        for obj in objects:
            if obj.type == "MESH" and obj.data.users > 1 and armatures_of(obj):
                set_for_now(stack, obj, "data", obj.data.copy())
        _export_fbx(content, path)
    file = FbxTree(path)
    file.hide({obj.name: shown for obj, shown in content.shown.items()})
    file.start_at_zero()
    file.list_armatures_first()
    file.move(path.parent, path.parent.parent)
    file.write(path)
    return []


def _export_fbx(content: Content, path: Path) -> None:
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        collection=content.collection.name,
        # The units go in the header, so that engines do not find a scale of 100 on every object.
        apply_scale_options="FBX_SCALE_ALL",
        add_leaf_bones=False,
        # Normals alone say nothing of faces that are level until a shape key bends them.
        mesh_smooth_type="FACE",
        # Each of these two would make a clip of every action.
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
        bake_anim_step=1 / samples_a_frame(content.fast),
        path_mode="COPY",
        embed_textures=True,
    )


def write_alembic(content: Content, path: Path) -> list[Keys]:
    scene, fast = content.scene, content.fast
    for obj, shown in content.shown.items():
        shrink(scene, obj, shown)
    bpy.ops.wm.alembic_export(
        filepath=str(path),
        collection=content.collection.name,
        start=scene.frame_start,
        end=scene.frame_end,
        xsamples=samples_a_frame(fast),
        # The file has no bones, so their motion is in the skin's points.
        gsamples=samples_a_frame([keys for keys in fast if keys.node.bone]),
        face_sets=True,
        apply_subdiv=True,
        as_background_job=False,
    )
    return []
