"""A baked scene to a file that needs no add-on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ..basics import actions
from ..basics.errors import SceneError
from ..basics.views import view_layer_of
from ..properties.access import extras_of
from .glb_subframes import add_subframes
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
            with _whole_skid_marks(scene):
                _write_glb(path)
            scene.frame_set(scene.frame_start)
            add_subframes(scene, path)
        except RuntimeError as error:
            reason = str(error).strip().splitlines()[0 if "Traceback" not in str(error) else -2]
            raise SceneError(f'Could not write "{path}": {reason}') from error
        finally:
            # The exporter leaves Object Mode on, and a whole frame.
            scene.frame_set(frame, subframe=subframe)
            if active is not None and active.mode != mode:
                bpy.ops.object.mode_set(mode=mode)


@contextmanager
def _whole_skid_marks(scene: Scene) -> Iterator[None]:
    """The file cannot make them grow, and would hold them as they are before they are laid."""
    marks: list[Any] = [obj.data for obj in extras_of(scene) if obj.type == "CURVE"]
    marks = [mark for mark in marks if mark.animation_data]
    played = [key for mark in marks for key in actions.played_curves(mark.animation_data)]
    playing = [curve for curve in played if not curve.mute]
    for curve in playing:
        curve.mute = True
    for mark in marks:
        mark.bevel_factor_end = 1
    try:
        yield
    finally:
        for curve in playing:
            curve.mute = False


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
