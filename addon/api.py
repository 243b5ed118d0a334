"""Whatever a button does, as a plain function."""

from .authoring.bodies import set_body_type
from .authoring.fitting.fit import FitReport, fit_ragdoll
from .authoring.joints import add_joint
from .authoring.mirroring import mirror_parts
from .authoring.parts import remove_ragdoll, set_ragdoll_mass, set_ragdoll_parts
from .authoring.ragdoll import add_ragdoll
from .authoring.vehicles.directing import add_path, flip_forward
from .authoring.vehicles.make import VehicleReport, make_vehicle, remove_vehicle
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
    "VehicleReport",
    "add_joint",
    "add_path",
    "add_ragdoll",
    "bake",
    "clear_bake",
    "export",
    "fit_ragdoll",
    "flip_forward",
    "is_baked",
    "learn_limits",
    "make_vehicle",
    "mass_of",
    "mirror_parts",
    "read_joint",
    "remove_ragdoll",
    "remove_vehicle",
    "set_body_type",
    "set_ragdoll_mass",
    "set_ragdoll_parts",
]
