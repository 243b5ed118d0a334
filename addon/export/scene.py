"""Export a baked scene, or its selected figures and vehicles, to a file that needs no add-on."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
from bpy.types import Object, Scene

from ...solver.shots.files.atomic_write import replacing
from ..bake.artist_state.ownership import is_baked
from ..blender.errors import SceneError
from ..blender.file_paths import absolute_path
from ..blender.object_types import PENCIL_TYPES, is_image_empty
from ..blender.scene_settings import baked_frames
from ..blender.wording import names_text
from ..properties.access import is_simulated, is_vehicle
from .alembic import write_alembic
from .fbx import write_fbx, write_game_fbx
from .games.figures import Figure, selected_figures
from .games.preparation import GameContent, prepare_figures
from .gltf import write_game_gltf, write_gltf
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
    write_game: Callable[[GameContent, Path], None] | None = None
    """Writes a draft of the selected figures, if the format can hold several clips."""
    armature_name: str = ""
    """What a game's lone armature must be called."""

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


_GLTF = Format("glTF", "export_scene.gltf", write_gltf, write_game=write_game_gltf)
# Unreal takes an armature of any other name for one more bone, above the root.
_FBX = Format(
    "FBX", "export_scene.fbx", write_fbx, write_game=write_game_fbx, armature_name="Armature"
)
_USD = Format("USD", "wm.usd_export", write_usd, caches_points=True)
_ALEMBIC = Format(
    "Alembic", "wm.alembic_export", write_alembic, has_skins=False, caches_points=True
)

FORMATS = {
    ".glb": _GLTF,
    ".gltf": _GLTF,
    ".fbx": _FBX,
    ".usd": _USD,
    ".usda": _USD,
    ".usdc": _USD,
    ".usdz": _USD,
    ".abc": _ALEMBIC,
}
_ENDINGS = f"{', '.join(list(FORMATS)[:-1])} or {list(FORMATS)[-1]}"
CONTENTS = ("SCENE", "SELECTED")
_ROOM = 1 << 16


@dataclass(frozen=True)
class ExportReport:
    path: Path
    frames: range
    """Of the scene's own clip."""
    warnings: tuple[str, ...]
    clips: tuple[str, ...]


def export(
    scene: Scene,
    filepath: str | os.PathLike[str],
    *,
    content: str = "SCENE",
    use_root_motion: bool = False,
) -> ExportReport:
    """Write the scene with one clip, over the bake's range. The name's ending is the format.

    "SELECTED" writes the selected figures and vehicles alone, for a game: with deform bones only,
    every clip, and with `use_root_motion` their travel on the root bone.
    """
    if content not in CONTENTS:
        raise SceneError(f'Cannot export the content "{content}". Give {" or ".join(CONTENTS)}')
    if not os.fspath(filepath):
        raise SceneError(f"Cannot export without a file name. Give one that ends in {_ENDINGS}")
    path = absolute_path(filepath).absolute()
    kind = _format_of(path)
    if not path.parent.is_dir():
        raise SceneError(f'Cannot export to "{path.parent}", as there is no such folder. Make it')
    figures = selected_figures(scene) if content == "SELECTED" else None
    if use_root_motion and not (figures and kind.write_game):
        raise SceneError("Root Motion needs the content Selected, and glTF or FBX")
    if figures and kind.write_game:
        with (
            _drafting(path) as draft,
            prepare_figures(
                scene, figures, use_root_motion=use_root_motion, armature_name=kind.armature_name
            ) as game,
        ):
            kind.write_game(game, draft)
        names = tuple(clip.name for clip in game.clips)
        return ExportReport(path, baked_frames(scene), tuple(game.warnings), names)
    return _export_played(scene, path, kind, figures)


def _export_played(
    scene: Scene, path: Path, kind: Format, figures: list[Figure] | None
) -> ExportReport:
    """The scene as it plays, or only these figures of it."""
    if not (figures or can_export(scene)):
        raise SceneError(f'The scene "{scene.name}" is not baked. Bake it first')
    baked = baked_frames(scene)
    frames = range(max(baked.start, 0), baked.stop)  # Blender's exporters cannot start earlier.
    if not frames:
        raise SceneError(
            f'The bake of "{scene.name}" ends before frame 0, where an export starts. '
            "Move its range to later frames, and bake again"
        )
    only = [obj for figure in figures for obj in figure.members] if figures else None
    with (
        _drafting(path) as draft,
        prepare_scene(
            scene, frames, only, has_skins=kind.has_skins, caches_points=kind.caches_points
        ) as content,
    ):
        missed = kind.write(content, draft)
    warnings = list(_warnings(only or list(scene.objects), kind, missed, content.too_large))
    if figures and any(figure.rigs for figure in figures):
        warnings.append(
            f"This {kind.name} file has one clip, the scene as it plays, and the rigs as they are. "
            "glTF and FBX hold every clip, on deform bones only"
        )
    return ExportReport(path, frames, tuple(warnings), (scene.name,))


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


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    """Where to write the draft, which takes the file's place once it is whole."""
    try:
        # Files hold their own name, so the draft has the final one, in a folder of its own.
        with (
            replacing(path, hidden=False) as whole,
            TemporaryDirectory(prefix="tumble-", dir=path.parent) as folder,
        ):
            draft = Path(folder, path.stem + path.suffix.lower())
            yield draft
            _check_whole(draft)
            for texture, place in place_textures(draft, path).items():
                place.parent.mkdir(exist_ok=True)
                texture.replace(place)
            draft.replace(whole)
    except OSError as error:
        raise SceneError(f'Could not write "{path}": {error.strerror or error}') from error
    except RuntimeError as error:
        raise SceneError(f'Could not write "{path}": {_reason(error)}') from error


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
    objects: list[Object], kind: Format, missed: list[SubframeKeys], too_large: list[str]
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
    simulated = filter(is_simulated, objects)
    if names := [obj.name for obj in simulated if obj.type in PENCIL_TYPES or is_image_empty(obj)]:
        yield (
            f"The file does not show {names_text(names, 1)}, as it cannot hold drawings or image "
            "Empties. Use meshes or image planes for what must be seen"
        )
