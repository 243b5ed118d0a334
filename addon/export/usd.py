"""USD: Blender's exporter with a hook for units, visibility and subframe keys, and its textures."""

import filecmp
from contextlib import ExitStack, chdir
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...solver.algebra.arrays import Flags
from ..blender.errors import SceneError
from ..blender.scene_settings import metres_per_unit, scene_frames
from ..blender.temporary_changes import register_classes
from .preparation import ExportContent
from .subframe_keys import SubframeKeys
from .visibility import change_indices

_OBJECT_NAME = "userProperties:blender:object_name"
_INSTANT = 0.01
"""In frames."""


def write_usd(content: ExportContent, path: Path) -> list[SubframeKeys]:
    missed = list(content.subframe_keys)

    class Hook(bpy.types.USDHook):
        """Is handed the stage before it is saved, where Blender has USD's Python module."""

        bl_idname, bl_label = "tumble_export", "Tumble"

        @staticmethod
        def on_export(context: Any) -> bool:
            missed[:] = _finish(context.get_stage(), content)
            return True

    with ExitStack() as stack, chdir("."):  # Packing a USDZ leaves Blender in another folder.
        register_classes(stack, [Hook] if has_usd_module() else [])
        bpy.ops.wm.usd_export(
            filepath=str(path),
            collection=content.collection.name,
            export_animation=True,
            # Quaternions, as the exporter's Euler angles jump by whole turns between frames.
            xform_op_mode="TOS",
            export_subdivision="TESSELLATE",
            convert_world_material=False,
        )
    return missed


def _finish(stage: Any, content: ExportContent) -> list[SubframeKeys]:
    """Returns the keys that it could not fill in."""
    stage.SetMetadata("metersPerUnit", metres_per_unit(content.scene))
    prims = {prim.GetAttribute(_OBJECT_NAME).Get(): prim for prim in stage.Traverse()}
    written = (keys for keys in content.subframe_keys if keys.name in prims)
    missed = [keys for keys in written if not _fill_in(content.scene, prims[keys.name], keys)]
    for obj, shown in content.shown.items():
        if obj.name in prims:
            _hide(content.scene, prims[obj.name], shown)
    return missed


def _hide(scene: Scene, prim: Any, shown: Flags) -> None:
    visibility, scale = map(prim.GetAttribute, ("visibility", "xformOp:scale"))
    for index in (0, *change_indices(shown)):
        frame = scene.frame_start + index
        visibility.Set("inherited" if shown[index] else "invisible", frame)
        if index:  # Or it would shrink in motion blur.
            scale.Set(scale.Get(frame - 1), frame - _INSTANT)


def _fill_in(scene: Scene, prim: Any, keys: SubframeKeys) -> bool:
    place, turn, scale = (
        prim.GetAttribute(f"xformOp:{name}") for name in ("translate", "orient", "scale")
    )
    if keys.node.bone or not (place and turn and scale):
        return False
    span = scene_frames(scene)
    turns = np.array([(each.real, *each.imaginary) for each in map(turn.Get, span)])
    places, scales = (np.array(list(map(each.Get, span)), float) for each in (place, scale))
    if (filled := keys.fill_in(places, turns, scales, np.eye(4))) is None:
        return False
    frames, places, turns = filled
    for attribute, values in ((place, places), (turn, turns)):
        kind = type(attribute.Get(span[0]))
        for frame, value in zip(frames.tolist(), values.tolist(), strict=True):
            attribute.Set(kind(*value), frame)
    return True


def has_usd_module() -> bool:
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    return find_spec("pxr") is not None


def place_textures(draft: Path, target: Path) -> dict[Path, Path]:
    """Where each texture beside the draft is to go.

    It replaces a texture of the file that the draft replaces. It gets a new name rather than
    replace any other file, or one that an image in Blender is loaded from.
    """
    written = [each for each in draft.parent.rglob("*") if each.is_file() and each != draft]
    places = {each: target.parent / each.relative_to(draft.parent) for each in written}
    if any(_differs(*pair) for pair in places.items()):
        _avoid_other_files(draft, target, places)
    return {new: old for new, old in places.items() if not old.exists() or _differs(new, old)}


def _avoid_other_files(draft: Path, target: Path, places: dict[Path, Path]) -> None:
    sources = {
        Path(bpy.path.abspath(image.filepath, library=image.library)).resolve()
        for image in bpy.data.images
        if image.filepath and not image.packed_file
    }
    earlier = (
        _assets(target) if has_usd_module() else set(places.values()) if target.exists() else ()
    )
    renamed = {}
    for each, wanted in places.items():
        for number in count(1):
            place = places[each]
            if not _differs(each, place) or (place in earlier and place.resolve() not in sources):
                break
            places[each] = wanted.with_name(f"{wanted.stem}_{number}{wanted.suffix}")
            renamed[each] = places[each].name
    if renamed:
        _rename_assets(draft, renamed)


def _differs(new: Path, old: Path) -> bool:
    return old.exists() and not filecmp.cmp(new, old, shallow=False)


def _assets(file: Path) -> set[Path]:
    from pxr import Sdf, Tf, UsdUtils

    found: set[Path] = set()

    def note(asset: str) -> str:
        found.add(file.parent / asset)
        return asset

    try:
        if file.is_file() and (layer := Sdf.Layer.OpenAsAnonymous(str(file))):
            UsdUtils.ModifyAssetPaths(layer, note)
    except Tf.ErrorException:
        return set()  # It is no USD file, and so has no textures.
    return found


def _rename_assets(draft: Path, names: dict[Path, str]) -> None:
    if not has_usd_module():
        raise SceneError(
            f'Another file named "{next(iter(names)).name}" is in the "textures" folder there. '
            "Export to another folder, or as .usdz"
        )
    from pxr import Sdf, UsdUtils

    def renamed(asset: str) -> str:
        old = draft.parent / asset
        return asset.removesuffix(old.name) + names.get(old, old.name)

    layer = Sdf.Layer.OpenAsAnonymous(str(draft))
    UsdUtils.ModifyAssetPaths(layer, renamed)
    layer.Export(str(draft))
