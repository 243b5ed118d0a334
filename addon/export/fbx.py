"""FBX: run Blender's exporter, and then edit the file through its add-on's reader and writer."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy

from ..blender.temporary_changes import set_temporarily
from ..properties.access import armatures_of
from .fbx_takes import replace_takes
from .fbx_tree import FbxTree
from .games.preparation import GameContent
from .preparation import ExportContent
from .subframe_keys import SubframeKeys, samples_per_frame


def write_fbx(content: ExportContent, path: Path) -> list[SubframeKeys]:
    with ExitStack() as stack:
        # In the file a skin belongs to the mesh, so rigs that share one would share a pose.
        objects: Any = content.collection.objects
        for obj in objects:
            if obj.type == "MESH" and obj.data.users > 1 and armatures_of(obj):
                set_temporarily(stack, obj, "data", obj.data.copy())
        step = 1 / samples_per_frame(content.subframe_keys)
        file = _run_exporter(path, collection=content.collection.name, bake_anim_step=step)
    file.hide({obj.name: shown for obj, shown in content.shown.items()})
    file.drop_repeated_keys()
    file.start_at_zero()
    file.list_armatures_first()
    file.write(path)
    return []


def write_game_fbx(content: GameContent, path: Path) -> None:
    file = _run_exporter(path)
    replace_takes(file, content.clips)
    file.write(path)


def _run_exporter(path: Path, **options: Any) -> FbxTree:
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        # The units go in the header, or engines would find a scale of 100 on every object.
        apply_scale_options="FBX_SCALE_ALL",
        add_leaf_bones=False,
        # Normals alone say nothing of faces that are level until a shape key bends them.
        mesh_smooth_type="FACE",
        # Each of these two would make a clip of every action.
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
        path_mode="COPY",
        embed_textures=True,
        **options,
    )
    file = FbxTree(path)
    file.move(path.parent, path.parent.parent)
    return file
