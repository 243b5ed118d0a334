"""An armature for game engines: a root for the chassis, and a bone for all that moves on it."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.modes import editing_bones
from ...capture.nodes import Node
from ..artist_state import generated_objects
from ..keyframes import KeysByNode, TransformKeys
from .motion import VehicleMotion, WheelMotion
from .wheel_keys import key_wheel


class _Bone(NamedTuple):
    name: str
    component: Node
    length: float
    poses: Floats
    """(frames, 4, 4), in world space. It rests in the first."""
    wheel: WheelMotion | None = None


class GameArmature:
    """In its own space the vehicle stands on the origin, facing -Y."""

    def __init__(self, vehicle: VehicleMotion, followers: dict[Node, Floats]) -> None:
        """`followers` are the poses of the components that steer with its wheels."""
        self._vehicle = vehicle
        axes = vehicle.poses[0, :3, :3] @ vehicle.axes
        hubs = np.array([wheel.hubs[0] for wheel in vehicle.wheels])
        radii = np.array([wheel.radius for wheel in vehicle.wheels])
        places = hubs @ axes
        middle = (places.min(axis=0) + places.max(axis=0)) / 2
        middle[2] = (places[:, 2] - radii).mean()
        self._placement = matrices.compose(axes, axes @ middle)
        length = max(np.ptp(places[:, 1]) / 2, radii.max())
        poses = _fixed_in(vehicle.poses, self._placement)
        self._bones = [_Bone("root", vehicle.node, length, poses)]
        for wheel, name in zip(vehicle.wheels, _wheel_names(places - middle, radii), strict=True):
            self._bones.append(_spinning_bone(name, wheel, axes[:, 2]))
        for number, wheel in enumerate(vehicle.steering_wheels, 1):
            name = "steering_wheel" if number == 1 else f"steering_wheel_{number}"
            aside = np.abs(wheel.poses[0, :3, :3] @ wheel.axle @ axes).argmin()
            self._bones.append(_spinning_bone(name, wheel, axes[:, aside]))
        for number, (node, own) in enumerate(followers.items(), 1):
            poses = _fixed_in(own, matrices.compose(axes, own[0, :3, 3]))
            self._bones.append(_Bone(f"steered_{number}", node, radii.min() / 2, poses))

    def bone_spaces(self) -> dict[Node, Floats]:
        """The space that each component will hang in, which is at its bone's tail."""
        return {
            bone.component: bone.poses @ matrices.compose(np.eye(3), np.eye(3)[1] * bone.length)
            for bone in self._bones
        }

    def build(self, scene: Scene, keyed: KeysByNode) -> None:
        """Make the object, add its bones' keys, and have the components hang from the bones."""
        armature, root = self._new_object(scene), self._bones[0]
        for bone in self._bones:
            node = Node(armature, bone.name)
            rest = self._placement[None] if bone is root else _fixed_in(root.poses, bone.poses[0])
            keyed[node] = TransformKeys.of_poses(node, matrices.inverse(rest) @ bone.poses, rest)
            if bone.wheel is not None:
                key_wheel(keyed[node], bone.wheel)
            keyed[bone.component].fix_to(node)

    def _new_object(self, scene: Scene) -> Object:
        chassis = self._vehicle.node.obj
        data: Any = bpy.data.armatures.new("Armature")
        armature = bpy.data.objects.new("Armature", data)
        with editing_bones(armature):
            for bone in self._bones:
                made = data.edit_bones.new(bone.name)
                rest = matrices.inverse(self._placement) @ bone.poses[0]
                made.head, made.tail = rest[:3, 3], rest[:3, 3] + bone.length * rest[:3, 1]
                made.align_roll(rest[:3, 2])
                made.parent = None if bone.name == "root" else data.edit_bones[0]
        data.display_type = "STICK"
        armature.matrix_world = Matrix(self._placement.tolist())
        generated_objects.adopt(scene, armature, chassis, f"{chassis.name} Armature")
        return armature


def _spinning_bone(name: str, wheel: WheelMotion, upright: Floats) -> _Bone:
    """X is the axle, since FBX holds XYZ Euler angles, in which only that spins freely."""
    axle = wheel.poses[0, :3, :3] @ wheel.axle
    back = matrices.unit(np.cross(upright, axle))
    turn = np.column_stack([axle, back, np.cross(axle, back)])
    poses = _fixed_in(wheel.poses, matrices.compose(turn, wheel.hubs[0]))
    return _Bone(name, wheel.node, wheel.radius, poses, wheel)


def _fixed_in(poses: Floats, start: Floats) -> Floats:
    """A frame that is at `start` at first, and fixed in a body with these poses."""
    return poses @ (matrices.inverse(poses[0]) @ start)


def _wheel_names(places: Floats, radii: Floats) -> list[str]:
    """By axle from the front, and by side. `places` are to the left, back and up."""
    order, near = np.argsort(places[:, 1]), radii.min() / 2
    axles = np.empty(len(order), int)
    axles[order] = np.cumsum(np.diff(places[order, 1], prepend=-np.inf) > near)
    stems: list[str] = []
    names = []
    for axle, left in zip(axles, places[:, 0], strict=True):
        side = "" if abs(left) < near else ".L" if left > 0 else ".R"
        twins = stems.count(f"{axle}{side}")
        stems.append(f"{axle}{side}")
        names.append(f"wheel_{axle}_{twins + 1}{side}" if twins else f"wheel_{axle}{side}")
    return names
