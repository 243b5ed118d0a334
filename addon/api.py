"""Whatever a button does, as a plain function."""

from .authoring.aim_targets import add_aim_target, lay_aim_target
from .authoring.bodies import set_body_type
from .authoring.builtin.convert import ConversionReport, convert_builtin
from .authoring.chains import chain_bodies
from .authoring.characters import set_character_type
from .authoring.copy_settings import copy_settings
from .authoring.force_fields import add_blast, fire_on, match_builtin_fields
from .authoring.glue import glue, unglue
from .authoring.ground import make_ground
from .authoring.joints import add_joint
from .authoring.materials import material_of, set_material
from .authoring.ragdolls.add import add_ragdoll
from .authoring.ragdolls.directing import add_pin, go_limp
from .authoring.ragdolls.fitting.fit import FitReport, fit_ragdoll
from .authoring.ragdolls.mirroring import mirror_parts
from .authoring.ragdolls.parts import (
    remove_ragdoll,
    set_animated_colliders,
    set_ragdoll_mass,
    set_ragdoll_parts,
)
from .authoring.ragdolls.presets import set_ragdoll_preset
from .authoring.ropes.ends import tie_rope, untie_rope
from .authoring.ropes.make import make_rope, rebuild_rope, remove_rope
from .authoring.tiles import add_tile_map, rebuild_tile_map
from .authoring.vehicles.make import (
    VehicleReport,
    flip_forward,
    make_vehicle,
    remove_vehicle,
)
from .authoring.vehicles.marks import add_mark
from .authoring.vehicles.paths import add_lap, add_path
from .authoring.water import add_water, make_water
from .bake.artist_state.hidden_sources import select_source
from .bake.artist_state.ownership import is_baked
from .bake.artist_state.retimed import is_retimed
from .bake.clear import clear_bake
from .bake.clip_baking import BakedClip, ClipsReport, bake_clips, clips_of
from .bake.clips import baked_clips
from .bake.events import Break, Crack, Impact, TriggerEntry
from .bake.finalize import finalize
from .bake.joint_readings import JointReading, read_joint
from .bake.pipeline import bake
from .bake.ragdolls.controls.keys import Fallback
from .bake.report import BakeReport, Fall, JointGap, Overlap, Release, Unlooped
from .bake.scene_check import check
from .bake.vehicles.report import DrivingReport, MissedDrift, MissedMark, Slowdown, Stray
from .blender.errors import Problem, SceneError
from .capture.colliders.mass import mass_of
from .capture.concave.pieces import cut_concave
from .export.events import baked_events, export_events
from .export.scene import export
from .tools.aiming.aim import AimEnding, AimReport, accept_miss, aim
from .tools.aiming.aimed_shots import LoadedAim, load_aim
from .tools.aiming.attempts import discard_miss
from .tools.aiming.storing import AimedSetting
from .tools.bake_status.status import bake_status
from .tools.drag.drag import DragReport, drag
from .tools.drive.drive import DriveReport, drive
from .tools.fracture.fracture import fracture, unfracture
from .tools.fracture.shatter import shatter
from .tools.knocking_down import knock_down
from .tools.learn_limits import LearnedLimits, learn_limits
from .tools.live.mode import is_live, start_live, stop_live, wait_for_live
from .tools.locking import lock_bake, locked_bakes, unlock_bake
from .tools.retiming import retime
from .tools.riders.seating import RiderReport, seat_rider, unseat_rider
from .tools.settle.settle import SettleReport, settle
from .tools.takes.choosing import RankedTake, keep_take, ranked_takes, show_take, step_take
from .tools.takes.making import TakesReport, load_takes, make_takes
from .tools.takes.shot_files import ShotReport, bake_recording, save_shot
from .tools.takes.take_store import discard_takes
from .tools.walking import walk_with_clip
