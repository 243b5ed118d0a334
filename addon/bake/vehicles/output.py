"""All that a bake writes for its vehicles, beyond a key a frame."""

from bpy.types import Scene

from ....solver import Recording
from ...capture.draft import Draft
from ...properties.access import tumble_of
from ..carriers import add_carriers
from ..channels import Channels
from . import blur
from .armature import GameArmature
from .followers import raked, shown_poses
from .runs import vehicle_runs
from .skids import lay_skid_marks
from .wheel_keys import chassis_motion, key_wheel, steady_rotation


class VehicleOutput:
    def __init__(self, scene: Scene, draft: Draft, recording: Recording) -> None:
        self._scene, self._draft = scene, draft
        self._vehicles = [raked(draft, each) for each in vehicle_runs(draft, recording)]
        self._armatures = {
            vehicle: GameArmature(vehicle)
            for vehicle in self._vehicles
            if tumble_of(vehicle.node.obj).vehicle.use_armature
        }
        self.seats = {
            part: seat for each in self._armatures.values() for part, seat in each.seats().items()
        }
        """The spaces of the parts that will hang from bones."""
        self.shown = shown_poses(draft, self._vehicles)

    def key_wheels(self, channels: list[Channels]) -> None:
        """The scene must be on its first frame as the artist made it."""
        by_node = {keys.node: keys for keys in channels}
        for follower in self._draft.followers:
            steady_rotation(by_node[follower.node])
        for vehicle in self._vehicles:
            for wheel in vehicle.wheels:
                blur.raise_motion_steps(self._scene, wheel)
            if vehicle in self._armatures:
                continue
            chassis = by_node[vehicle.node]
            steady_rotation(chassis)
            for wheel in vehicle.wheels:
                keys = by_node[wheel.node]
                rides = not keys.unparent and vehicle.node in self._draft.lineage(wheel.node)
                key_wheel(keys, wheel, None if rides else chassis_motion(vehicle, chassis, keys))

    def add_extras(self, channels: list[Channels]) -> list[Channels]:
        """Make the objects that this bake adds. Returns their keys."""
        by_node, bones = {keys.node: keys for keys in channels}, []
        for vehicle in self._vehicles:
            if tumble_of(vehicle.node.obj).vehicle.use_skid_marks:
                lay_skid_marks(self._scene, self._draft, vehicle)
            if vehicle in self._armatures:
                bones += self._armatures[vehicle].build(self._scene, by_node)
        return bones + add_carriers(self._scene, channels)
