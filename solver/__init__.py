"""Tumble's rigid-body solver. It needs NumPy, and Numba to be fast."""

from . import tiles
from .algebra.errors import BlownUp, PhysicsError
from .algebra.planes import PLANES, Plane
from .compiling import wait_until_compiled
from .controllers.vehicles.state import SpeedLimit
from .dynamics.body_settings import Body3, dynamic3, kinematic3
from .dynamics.world_settings import Settings3
from .joints.ball import BallJoint3
from .joints.couplings import GearJoint3, PulleyJoint3, RackJoint3
from .joints.description import JointDesc, JointType
from .joints.distance import DistanceJoint3
from .joints.fixed import FixedJoint3
from .joints.hinge import HingeJoint3
from .joints.joint import Joint3
from .joints.path import PathJoint3
from .joints.prismatic import PrismaticJoint3
from .joints.six_dof import DofMode, SixDofJoint3
from .joints.spring import SpringJoint3
from .joints.wheel import WheelJoint3
from .rigs.characters.character import Character3
from .rigs.characters.controller import CharacterController3
from .rigs.characters.planar import Character2, CharacterController2
from .rigs.characters.spec import FloatingWalk, KinematicWalk
from .rigs.ragdolls.ragdoll import Ragdoll3
from .rigs.ragdolls.spec import RagdollBone, RagdollPart, RagdollSpec, ragdoll_parts
from .rigs.ropes.rope import Rope3
from .rigs.ropes.spec import RopeSpec
from .rigs.vehicles.spec import VEHICLE_PRESETS, Route, VehicleSpec, Wheel, wheel_collider
from .rigs.vehicles.vehicle import Vehicle3
from .shapes.collider import ALL_LAYERS, Collider3, Layers
from .shapes.shapes2 import (
    Box2,
    Capsule2,
    Chain2,
    Circle,
    Compound2,
    Edge2,
    Part2,
    Polygon2,
    Shape2,
)
from .shapes.shapes3 import (
    Box3,
    Capsule,
    Compound3,
    Cone,
    ConvexHull,
    Cylinder,
    MeshShape,
    Part3,
    Shape3,
    Sphere,
)
from .shots import key_reduction as _key_reduction  # To be compiled with the rest.
from .shots.aiming.records import Aim, Attempt, Ending, Throw
from .shots.aiming.search import AimSearch, aim
from .shots.aiming.throws import with_throws
from .shots.files.limits import FileError
from .shots.files.recording_file import load_recording, read_recording, save_recording
from .shots.files.shot_file import load_shot, save_shot
from .shots.first_frame import starting_bonds, starting_overlaps
from .shots.force_fields.records import Blast, Falloff, ForceField
from .shots.ragdolls.mannequin import add_limbs
from .shots.recording import Looping, Recording, State
from .shots.ropes import add_rope
from .shots.shot import (
    Deformation,
    Glue,
    Limb,
    Motion,
    Pin,
    Rig,
    Shot,
    ShotBody,
    ShotCharacter,
    ShotVehicle,
    Track,
)
from .shots.simulate import Cancelled, Simulation, simulate, simulate_frames
from .shots.takes.take import Take, final_distance
from .shots.takes.variation import take_of
from .tiles.maps import TileMap
from .world.body_arrays import BodyStates
from .world.debug_draw import DebugColors, DebugLines
from .world.drag import Drag
from .world.entity import Entity
from .world.events import Collision3, JointBreak, Trigger3
from .world.glue import Bonding
from .world.joint import Joint
from .world.placed_shape import PlacedShape3
from .world.planar.handles import Entity2, PlanarJoint
from .world.planar.joints import (
    DistanceJoint2,
    FixedJoint2,
    GearJoint2,
    Joint2,
    PathJoint2,
    PrismaticJoint2,
    PulleyJoint2,
    RackJoint2,
    RevoluteJoint2,
    SpringJoint2,
    WheelJoint2,
)
from .world.planar.queries import Hit2, Hits2, PlacedShape2, Ray2
from .world.planar.records import Body2, Collider2, Settings2, dynamic2, kinematic2
from .world.planar.world2 import Collision2, Trigger2, World2
from .world.query_types import Hit3, Hits3, Ray3
from .world.world3 import World3, WorldState
