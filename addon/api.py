"""Whatever a button does, as a plain function."""

from .authoring.bodies import set_body_type
from .authoring.fitting.fit import FitReport, fit_ragdoll
from .authoring.joints import add_joint
from .authoring.mirroring import mirror_parts
from .authoring.parts import remove_ragdoll, set_ragdoll_mass, set_ragdoll_parts
from .authoring.ragdoll import add_ragdoll
from .bake.events import Break, Impact, TriggerEntry
from .bake.export import export
from .bake.job import BakeReport, bake
from .bake.readings import JointReading, read_joint
from .bake.rehearsal import LearnedLimits, learn_limits
from .bake.stash import clear_bake, is_baked
from .basics.errors import SceneError
from .capture.mass import mass_of

__all__ = [
    "BakeReport",
    "Break",
    "FitReport",
    "Impact",
    "JointReading",
    "LearnedLimits",
    "SceneError",
    "TriggerEntry",
    "add_joint",
    "add_ragdoll",
    "bake",
    "clear_bake",
    "export",
    "fit_ragdoll",
    "is_baked",
    "learn_limits",
    "mass_of",
    "mirror_parts",
    "read_joint",
    "remove_ragdoll",
    "set_body_type",
    "set_ragdoll_mass",
    "set_ragdoll_parts",
]
