"""All that a bake writes for its vehicles, beyond a key a frame."""

from bpy.types import Object, Scene

from ....solver import Recording
from ....solver.algebra.arrays import Floats
from ...capture.nodes import Node
from ...capture.shot_builder import ShotBuilder
from ...properties.access import tumble_of
from ..keyframes import KeysByNode
from .armature import GameArmature
from .motion import steered_poses, vehicle_motions, wheel_followers
from .motion_blur import needed_motion_steps
from .skid_marks import lay_skid_marks
from .wheel_keys import chassis_motion, key_wheel, steady_rotation


class VehicleOutput:
    def __init__(self, scene: Scene, builder: ShotBuilder, recording: Recording) -> None:
        self._scene, self._builder = scene, builder
        self._vehicles = vehicle_motions(builder, recording)
        self.steered = steered_poses(builder, self._vehicles)
        self.motion_steps: list[tuple[Object, int]] = []
        """Those that Cycles needs, once the wheels are keyed."""
        self._armatures = {}
        self.bone_spaces: dict[Node, Floats] = {}
        """Of the components that will hang from bones."""
        for vehicle in self._vehicles:
            if tumble_of(vehicle.node.obj).vehicle.use_armature:
                wheels = {wheel.node for wheel in vehicle.wheels}
                own = (each.node for each in wheel_followers(builder) if each.wheel in wheels)
                followers = {node: self.steered[node] for node in own}
                self._armatures[vehicle] = GameArmature(vehicle, followers)
                self.bone_spaces |= self._armatures[vehicle].bone_spaces()

    def key_wheels(self, keyed: KeysByNode) -> None:
        """The scene must be on its first frame as the artist made it."""
        for follower in wheel_followers(self._builder):
            if follower.node not in self.bone_spaces:
                steady_rotation(keyed[follower.node])
        for vehicle in self._vehicles:
            for wheel in vehicle.spinning:
                self.motion_steps += needed_motion_steps(self._scene, wheel)
            if vehicle in self._armatures:
                continue
            steady_rotation(chassis := keyed[vehicle.node])
            for wheel in vehicle.spinning:
                keys = keyed[wheel.node]
                is_child = not keys.unparent and vehicle.node in self._builder.lineage(wheel.node)
                key_wheel(keys, wheel, None if is_child else chassis_motion(vehicle, chassis, keys))

    def generate_objects(self, keyed: KeysByNode) -> None:
        """Make the skid marks and the armatures, and add the bones' keys."""
        for vehicle in (
            each for each in self._vehicles if each.node.obj not in self._builder.locked
        ):
            if tumble_of(vehicle.node.obj).vehicle.use_skid_marks:
                lay_skid_marks(self._scene, self._builder, vehicle)
            if vehicle in self._armatures:
                self._armatures[vehicle].build(self._scene, keyed)
