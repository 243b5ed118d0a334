"""What a format can hold, and what its writer is given."""

from dataclasses import dataclass

from bpy.types import Collection, Object, Scene

from ...solver.algebra.arrays import Flags
from .subframe_keys import SubframeKeys


@dataclass(frozen=True)
class Capabilities:
    """How a format can deform a mesh, besides by shape keys."""

    has_skins: bool = True
    caches_points: bool = False
    """Whether it can hold every point on every frame."""


@dataclass(frozen=True)
class ExportContent:
    scene: Scene
    """Its range is the clip's."""
    collection: Collection
    """The objects to write."""
    fast: list[SubframeKeys]
    shown: dict[Object, Flags]
    """On which frames, for the objects that are hidden on some. Their children are hidden too."""
    too_large: list[str]
    """The objects whose instances or deformation are left out."""
