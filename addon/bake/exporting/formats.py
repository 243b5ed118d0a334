"""The formats, and the endings that choose them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import bpy

from .between import Keys
from .content import Abilities, Content
from .gltf import write_gltf
from .sampled import write_alembic, write_fbx
from .usd import write_usd


@dataclass(frozen=True)
class Format:
    name: str
    operator: str
    """Blender's exporter."""
    write: Callable[[Content, Path], list[Keys]]
    """Writes a draft, in a folder of its own inside the file's. Returns the keys between frames
    that it could not keep."""
    abilities: Abilities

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


_GLTF = Format("glTF", "export_scene.gltf", write_gltf, Abilities())
_USD = Format("USD", "wm.usd_export", write_usd, Abilities(caches_points=True))

FORMATS = {
    ".glb": _GLTF,
    ".gltf": _GLTF,
    ".fbx": Format("FBX", "export_scene.fbx", write_fbx, Abilities()),
    ".usd": _USD,
    ".usda": _USD,
    ".usdc": _USD,
    ".usdz": _USD,
    ".abc": Format(
        "Alembic",
        "wm.alembic_export",
        write_alembic,
        Abilities(has_skins=False, caches_points=True),
    ),
}
