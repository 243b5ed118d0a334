"""All that a bake writes for its vehicles, beyond a key a frame."""

from bpy.types import Scene

from ....solver import Recording
from ...capture.shot_builder import ShotBuilder
from ...properties.access import tumble_of
from ..local_transforms import TransformKeys, add_skew_parents
from . import motion_blur
from .armature import GameArmature
from .motion import steered_poses, tilt_forked_wheels, vehicle_motions
from .skid_marks import lay_skid_marks
from .wheel_keys import chassis_motion, key_wheel, steady_rotation


class VehicleOutput:
    def __init__(self, scene: Scene, builder: ShotBuilder, recording: Recording) -> None:
        self._scene, self._builder = scene, builder
        self._vehicles = [
            tilt_forked_wheels(builder, each) for each in vehicle_motions(builder, recording)
        ]
        self._armatures = {
            vehicle: GameArmature(vehicle)
            for vehicle in self._vehicles
            if tumble_of(vehicle.node.obj).vehicle.use_armature
        }
        self.seats = {
            part: seat for each in self._armatures.values() for part, seat in each.seats().items()
        }
        """The spaces of the parts that will hang from bones."""
        self.shown = steered_poses(builder, self._vehicles)

    def key_wheels(self, channels: list[TransformKeys]) -> None:
        """The scene must be on its first frame as the artist made it."""
        by_node = {keys.node: keys for keys in channels}
        for follower in self._builder.followers:
            steady_rotation(by_node[follower.node])
        for vehicle in self._vehicles:
            for wheel in vehicle.wheels:
                motion_blur.raise_motion_steps(self._scene, wheel)
            if vehicle in self._armatures:
                continue
            chassis = by_node[vehicle.node]
            steady_rotation(chassis)
            for wheel in vehicle.wheels:
                keys = by_node[wheel.node]
                rides = not keys.unparent and vehicle.node in self._builder.lineage(wheel.node)
                key_wheel(keys, wheel, None if rides else chassis_motion(vehicle, chassis, keys))

    def add_extras(self, channels: list[TransformKeys]) -> list[TransformKeys]:
        """Make the objects that this bake adds. Returns their keys."""
        by_node, bones = {keys.node: keys for keys in channels}, []
        for vehicle in self._vehicles:
            if tumble_of(vehicle.node.obj).vehicle.use_skid_marks:
                lay_skid_marks(self._scene, self._builder, vehicle)
            if vehicle in self._armatures:
                bones += self._armatures[vehicle].build(self._scene, by_node)
        return bones + add_skew_parents(self._scene, channels)
