"""Whatever a button does, as a plain function."""

from .authoring.bodies import set_body_type
from .authoring.joints import add_joint
from .authoring.ragdoll import add_ragdoll
from .bake.export import export
from .bake.job import BakeReport, bake
from .bake.stash import clear_bake, is_baked
from .basics.errors import SceneError

__all__ = [
    "BakeReport",
    "SceneError",
    "add_joint",
    "add_ragdoll",
    "bake",
    "clear_bake",
    "export",
    "is_baked",
    "set_body_type",
]
