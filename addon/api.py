"""Whatever a button does, as a plain function."""

from .authoring.bodies import set_body_type
from .authoring.joints import add_joint
from .authoring.ragdoll import add_ragdoll
from .bake.events import Break, Impact, TriggerEntry
from .bake.export import export
from .bake.job import BakeReport, bake
from .bake.readings import JointReading, read_joint
from .bake.stash import clear_bake, is_baked
from .basics.errors import SceneError
from .capture.mass import mass_of

__all__ = [
    "BakeReport",
    "Break",
    "Impact",
    "JointReading",
    "SceneError",
    "TriggerEntry",
    "add_joint",
    "add_ragdoll",
    "bake",
    "clear_bake",
    "export",
    "is_baked",
    "mass_of",
    "read_joint",
    "set_body_type",
]
