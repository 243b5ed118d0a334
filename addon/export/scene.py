"""Export a baked scene to a file that needs no add-on."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
from bpy.types import Scene

from ...solver.shots.files.atomic_write import replacing
from ..bake.artist_state.ownership import is_baked
from ..blender.errors import SceneError
from ..blender.file_paths import absolute_path
from ..blender.object_types import PENCIL_TYPES, is_image_empty
from ..blender.scene_settings import baked_frames
from ..blender.wording import names_text
from ..properties.access import is_simulated, is_vehicle
from .alembic import write_alembic
from .fbx import write_fbx
from .gltf import write_gltf
from .mesh_tracks import MOST_POINTS
from .preparation import ExportContent, prepare_scene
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
    has_skins: bool = True
    caches_points: bool = False
    """Whether it can hold every point on every frame."""

    @property
    def why_unavailable(self) -> str | None:
        group, name = self.operator.split(".")
        if name in dir(getattr(bpy.ops, group)):
            return None
        if group == "wm":
            return (
                f"This Blender was built without {self.name}. "
                "Choose another format, or use a build from blender.org"
            )
        return f"Blender's {self.name} add-on is off. Turn it on in Preferences > Add-ons"


_GLTF = Format("glTF", "export_scene.gltf", write_gltf)
_USD = Format("USD", "wm.usd_export", write_usd, caches_points=True)
_ALEMBIC = Format(
    "Alembic", "wm.alembic_export", write_alembic, has_skins=False, caches_points=True
)

FORMATS = {
    ".glb": _GLTF,
    ".gltf": _GLTF,
    ".fbx": Format("FBX", "export_scene.fbx", write_fbx),
    ".usd": _USD,
    ".usda": _USD,
    ".usdc": _USD,
    ".usdz": _USD,
    ".abc": _ALEMBIC,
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
    path = absolute_path(filepath).absolute()
    kind = _format_of(path)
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
        missed, too_large = _write(scene, frames, kind, path)
    except OSError as error:
        raise SceneError(f'Could not write "{path}": {error.strerror or error}') from error
    except RuntimeError as error:
        raise SceneError(f'Could not write "{path}": {_reason(error)}') from error
    return ExportReport(path, frames, tuple(_warnings(scene, kind, missed, too_large)))


def _format_of(path: Path) -> Format:
    kind = FORMATS.get(path.suffix.lower())
    if kind is None:
        raise SceneError(f'Cannot export "{path.name}". End the name with {_ENDINGS}')
    if kind.why_unavailable:
        raise SceneError(kind.why_unavailable)
    return kind


def can_export(scene: Scene) -> bool:
    """Whether it is baked, or has only ordinary keys left, as after Finalize."""
    if is_baked(scene):
        return True
    waiting = any(is_simulated(obj) or is_vehicle(obj) for obj in scene.objects)
    return not waiting and any(obj.animation_data for obj in scene.objects)


def _write(
    scene: Scene, frames: range, kind: Format, path: Path
) -> tuple[list[SubframeKeys], list[str]]:
    """Returns the keys that it could not keep, and the names of what was too large."""
    # Files hold their own name, so the draft has the final one, in a folder of its own.
    with (
        replacing(path, hidden=False) as whole,
        TemporaryDirectory(prefix="tumble-", dir=path.parent) as folder,
    ):
        draft = Path(folder, path.stem + path.suffix.lower())
        with prepare_scene(
            scene, frames, has_skins=kind.has_skins, caches_points=kind.caches_points
        ) as content:
            missed = kind.write(content, draft)
        _check_whole(draft)
        for texture, place in place_textures(draft, path).items():
            place.parent.mkdir(exist_ok=True)
            texture.replace(place)
        draft.replace(whole)
    return missed, content.too_large


def _check_whole(draft: Path) -> None:
    if not (draft.is_file() and draft.stat().st_size):
        raise RuntimeError("Blender's exporter wrote nothing. The system console may say why")
    # USD's exporter reports success when the disk fills, so see that there was room left.
    with draft.open("rb+") as file:
        size = file.seek(0, os.SEEK_END)
        file.write(bytes(_ROOM))
        file.truncate(size)


def _reason(error: RuntimeError) -> str:
    """An exporter's own words, without the traceback that Blender wraps them in."""
    lines = [line for line in str(error).splitlines() if line.strip()] or ["the exporter failed"]
    said = [line for line in lines if not line.startswith("Location:")]
    return said[-1 if "Traceback" in str(error) else 0].removeprefix("Error: ")


def _warnings(
    scene: Scene, kind: Format, missed: list[SubframeKeys], too_large: list[str]
) -> Iterator[str]:
    if names := list(dict.fromkeys(keys.name for keys in missed if keys.most_per_frame > 1)):
        yield (
            f"This {kind.name} file has {names_text(names, 1)} on whole frames only, so fast turns "
            "may blur wrongly. FBX and Alembic keep the motion between frames"
        )
    if too_large:
        fix = "Use fewer instances or frames" if kind.caches_points else "Export as USD or Alembic"
        yield (
            f"This {kind.name} file may lack the deformation or the instances of "
            f"{names_text(too_large, 5)}, as they would take over {MOST_POINTS:,} points. {fix}"
        )
    simulated = filter(is_simulated, scene.objects)
    if names := [obj.name for obj in simulated if obj.type in PENCIL_TYPES or is_image_empty(obj)]:
        yield (
            f"The file does not show {names_text(names, 1)}, as it cannot hold drawings or image "
            "Empties. Use meshes or image planes for what must be seen"
        )
