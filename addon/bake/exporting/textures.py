"""The textures that lie beside a USD file."""

import filecmp
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import bpy

from ...basics.errors import SceneError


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
    if not any(_differs(*pair) for pair in places.items()):
        return {each: place for each, place in places.items() if not place.exists()}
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
    return {
        each: place for each, place in places.items() if _differs(each, place) or not place.exists()
    }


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
