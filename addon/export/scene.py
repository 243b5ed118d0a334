"""Export a baked scene to a file that needs no add-on."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
from bpy.types import Scene

from ...solver.shots.files.atomic_write import replacing
from ..bake.artist_state.ownership import is_baked
from ..blender.errors import SceneError
from ..blender.object_types import PENCIL_TYPES, is_image_empty
from ..blender.scene_settings import baked_frames
from ..capture.wording import names_text
from ..properties.access import is_simulated, is_vehicle
from .content import Capabilities, ExportContent
from .fbx import write_alembic, write_fbx
from .gltf import write_gltf
from .mesh_tracks import MOST_POINTS
from .preparation import prepare_scene
from .subframe_keys import SubframeKeys
from .usd import place_textures, write_usd


@dataclass(frozen=True)
class Format:
    name: str
    operator: str
    """Blender's exporter."""
    write: Callable[[ExportContent, Path], list[SubframeKeys]]
    """Writes a draft, in a folder of its own inside the file's. Returns the keys between frames
    that it could not keep."""
    abilities: Capabilities

    @property
    def obstacle(self) -> str | None:
        """Why this Blender cannot write it, if it cannot."""
        group, name = self.operator.split(".")
        if name in dir(getattr(bpy.ops, group)):
            return None
        if group == "wm":
            return (
                f"This Blender was built without {self.name}. "
                "Choose another format, or use a build from blender.org"
            )
        return f"Blender's {self.name} add-on is off. Turn it on in Preferences > Add-ons"


_GLTF = Format("glTF", "export_scene.gltf", write_gltf, Capabilities())
_USD = Format("USD", "wm.usd_export", write_usd, Capabilities(caches_points=True))

FORMATS = {
    ".glb": _GLTF,
    ".gltf": _GLTF,
    ".fbx": Format("FBX", "export_scene.fbx", write_fbx, Capabilities()),
    ".usd": _USD,
    ".usda": _USD,
    ".usdc": _USD,
    ".usdz": _USD,
    ".abc": Format(
        "Alembic",
        "wm.alembic_export",
        write_alembic,
        Capabilities(has_skins=False, caches_points=True),
    ),
}


_ENDINGS = f"{', '.join(list(FORMATS)[:-1])} or {list(FORMATS)[-1]}"
_ROOM = 1 << 16


@dataclass(frozen=True)
class ExportReport:
    path: Path
    frames: range
    warnings: tuple[str, ...]


def export(scene: Scene, filepath: str | os.PathLike[str]) -> ExportReport:
    """Write the scene with one clip, over the bake's range. The name's ending is the format."""
    if not os.fspath(filepath):
        raise SceneError(f"Cannot export without a file name. Give one that ends in {_ENDINGS}")
    path = Path(bpy.path.abspath(os.fspath(filepath))).absolute()
    kind = format_of(path)
    if not path.parent.is_dir():
        raise SceneError(f'Cannot export to "{path.parent}", as there is no such folder. Make it')
    if not can_export(scene):
        raise SceneError(f'The scene "{scene.name}" is not baked. Bake it first')
    baked = baked_frames(scene)
    frames = range(max(baked.start, 0), baked.stop)  # Blender's exporters cannot start earlier.
    if not frames:
        raise SceneError(
            f'The bake of "{scene.name}" ends before frame 0, where an export starts. '
            "Move its range to later frames, and bake again"
        )
    try:
        warnings = _write(scene, frames, kind, path)
    except OSError as error:
        raise SceneError(f'Could not write "{path}": {error.strerror or error}') from error
    except RuntimeError as error:
        raise SceneError(f'Could not write "{path}": {_reason(error)}') from error
    return ExportReport(path, frames, (*warnings, *_unseen(scene)))


def format_of(path: Path) -> Format:
    """Raises a SceneError if the ending is unknown, or if this Blender lacks its exporter."""
    kind = FORMATS.get(path.suffix.lower())
    if kind is None:
        raise SceneError(f'Cannot export "{path.name}". End the name with {_ENDINGS}')
    if kind.obstacle:
        raise SceneError(kind.obstacle)
    return kind


def can_export(scene: Scene) -> bool:
    """Whether it is baked, or has only ordinary keys left, as after Finalize."""
    if is_baked(scene):
        return True
    waiting = any(is_simulated(obj) or is_vehicle(obj) for obj in scene.objects)
    return not waiting and any(obj.animation_data for obj in scene.objects)


def _write(scene: Scene, frames: range, kind: Format, path: Path) -> tuple[str, ...]:
    # Files hold their own name, so the draft has the final one, in a folder of its own.
    with (
        replacing(path, hidden=False) as whole,
        TemporaryDirectory(prefix="tumble-", dir=path.parent) as folder,
    ):
        builder = Path(folder, path.stem + path.suffix.lower())
        with prepare_scene(scene, frames, kind.abilities) as content:
            missed = kind.write(content, builder)
        _check_whole(builder)
        for texture, place in place_textures(builder, path).items():
            place.parent.mkdir(exist_ok=True)
            texture.replace(place)
        builder.replace(whole)
    return (*_warnings(kind, missed), *_left_out(kind, content.too_large))


def _check_whole(builder: Path) -> None:
    if not (builder.is_file() and builder.stat().st_size):
        raise RuntimeError("Blender's exporter wrote nothing. The system console may say why")
    # USD's exporter reports success when the disk fills, so see that there was room left.
    with builder.open("rb+") as file:
        size = file.seek(0, os.SEEK_END)
        file.write(bytes(_ROOM))
        file.truncate(size)


def _reason(error: RuntimeError) -> str:
    """An exporter's own words, without the traceback that Blender wraps them in."""
    lines = [line for line in str(error).splitlines() if line.strip()] or ["the exporter failed"]
    said = [line for line in lines if not line.startswith("Location:")]
    return said[-1 if "Traceback" in str(error) else 0].removeprefix("Error: ")


def _warnings(kind: Format, missed: list[SubframeKeys]) -> tuple[str, ...]:
    names = list(dict.fromkeys(keys.name for keys in missed if keys.most_in_a_frame > 1))
    if not names:
        return ()
    warning = (
        f"This {kind.name} file has {names_text(names, 1)} on whole frames only, so fast turns may "
        "blur wrongly. FBX and Alembic keep the motion between frames"
    )
    return (warning,)


def _left_out(kind: Format, names: list[str]) -> tuple[str, ...]:
    if not names:
        return ()
    advice = (
        "Use fewer instances or frames"
        if kind.abilities.caches_points
        else "Export as USD or Alembic"
    )
    warning = (
        f"This {kind.name} file may lack the deformation or the instances of "
        f"{names_text(names, 5)}, as they would take over {MOST_POINTS:,} points. {advice}"
    )
    return (warning,)


def _unseen(scene: Scene) -> tuple[str, ...]:
    names = [
        obj.name
        for obj in scene.objects
        if is_simulated(obj) and (obj.type in PENCIL_TYPES or is_image_empty(obj))
    ]
    if not names:
        return ()
    warning = (
        f"The file does not show {names_text(names, 1)}, as it cannot hold drawings or image "
        "Empties. Use meshes or image planes for what must be seen"
    )
    return (warning,)
