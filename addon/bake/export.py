"""A baked scene to a file that needs no add-on."""

import os
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ..basics.errors import SceneError
from ..basics.views import view_layer_of
from .stash import is_baked


def export(scene: Scene, filepath: str | os.PathLike[str]) -> None:
    """Write the scene as a .glb with one clip, which covers its frame range."""
    if not os.fspath(filepath):
        raise SceneError("Cannot export without a file name. Give one that ends in .glb")
    path = Path(bpy.path.abspath(os.fspath(filepath))).absolute()
    if path.suffix.lower() != ".glb":
        raise SceneError(f'Cannot export "{path.name}". End the name with .glb')
    if not path.parent.is_dir():
        raise SceneError(f'Cannot export to "{path.parent}", as there is no such folder. Make it')
    if not is_baked(scene):
        raise SceneError(f'The scene "{scene.name}" is not baked. Bake it first')
    if "gltf" not in dir(bpy.ops.export_scene):
        raise SceneError("Blender's glTF add-on is off. Turn it on in the preferences")

    layer = view_layer_of(scene)
    active = layer.objects.active
    mode: Any = active.mode if active else "OBJECT"
    frame, subframe = scene.frame_current, scene.frame_subframe
    with bpy.context.temp_override(scene=scene, view_layer=layer):
        try:
            _write_glb(path)
        except RuntimeError as error:
            reason = str(error).strip().splitlines()[0 if "Traceback" not in str(error) else -2]
            raise SceneError(f'Could not write "{path}": {reason}') from error
        finally:
            # The exporter leaves Object Mode on, and a whole frame.
            scene.frame_set(frame, subframe=subframe)
            if active is not None and active.mode != mode:
                bpy.ops.object.mode_set(mode=mode)


def _write_glb(path: Path) -> None:
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB",
        use_active_scene=True,
        export_apply=True,
        # Sampling the scene takes in passive objects too, however they are moved.
        export_animation_mode="SCENE",
        export_anim_scene_split_object=False,
        export_frame_range=True,
    )
