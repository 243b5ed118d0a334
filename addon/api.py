"""Whatever a button does, as a plain function."""

from .authoring.bodies import set_body_type
from .authoring.characters import set_character_type
from .authoring.converting.convert import ConversionReport, convert_builtin
from .authoring.copying import copy_settings
from .authoring.fields import add_blast, fire_on, match_builtin_fields
from .authoring.fitting.fit import FitReport, fit_ragdoll
from .authoring.glue import glue, unglue
from .authoring.joints import add_joint
from .authoring.materials import material_of, set_material
from .authoring.mirroring import mirror_parts
from .authoring.parts import remove_ragdoll, set_ragdoll_mass, set_ragdoll_parts
from .authoring.ragdoll import add_ragdoll
from .authoring.tiles import add_tile_map, rebuild_tile_map
from .authoring.vehicles.directing import add_path, flip_forward
from .authoring.vehicles.make import VehicleReport, make_vehicle, remove_vehicle
from .bake.checking import check
from .bake.event_files import baked_events, export_events
from .bake.events import Break, Crack, Impact, TriggerEntry
from .bake.export import export
from .bake.falls import Fall
from .bake.finalizing import finalize
from .bake.job import bake
from .bake.readings import JointReading, read_joint
from .bake.rehearsal import LearnedLimits, learn_limits
from .bake.report import BakeReport, JointGap, Overlap
from .bake.settling.settle import SettleReport, settle
from .bake.stash import clear_bake, is_baked
from .basics.errors import SceneError
from .capture.concave.ahead import cut_concave
from .capture.findings import Problem
from .capture.mass import mass_of
from .live.mode import is_live, start_live, stop_live, wait_for_live
from .live.status import bake_status
from .takes.board import discard_takes
from .takes.choosing import RankedTake, keep_take, ranked_takes, show_take, step_take
from .takes.files import ShotReport, bake_recording, save_shot
from .takes.making import TakesReport, load_takes, make_takes

__all__ = [
    "BakeReport",
    "Break",
    "ConversionReport",
    "Crack",
    "Fall",
    "FitReport",
    "Impact",
    "JointGap",
    "JointReading",
    "LearnedLimits",
    "Overlap",
    "Problem",
    "RankedTake",
    "SceneError",
    "SettleReport",
    "ShotReport",
    "TakesReport",
    "TriggerEntry",
    "VehicleReport",
    "add_blast",
    "add_joint",
    "add_path",
    "add_ragdoll",
    "add_tile_map",
    "bake",
    "bake_recording",
    "bake_status",
    "baked_events",
    "check",
    "clear_bake",
    "convert_builtin",
    "copy_settings",
    "cut_concave",
    "discard_takes",
    "export",
    "export_events",
    "finalize",
    "fire_on",
    "fit_ragdoll",
    "flip_forward",
    "glue",
    "is_baked",
    "is_live",
    "keep_take",
    "learn_limits",
    "load_takes",
    "make_takes",
    "make_vehicle",
    "mass_of",
    "match_builtin_fields",
    "material_of",
    "mirror_parts",
    "ranked_takes",
    "read_joint",
    "rebuild_tile_map",
    "remove_ragdoll",
    "remove_vehicle",
    "save_shot",
    "set_body_type",
    "set_character_type",
    "set_material",
    "set_ragdoll_mass",
    "set_ragdoll_parts",
    "settle",
    "show_take",
    "start_live",
    "step_take",
    "stop_live",
    "unglue",
    "wait_for_live",
]
