"""From where a ragdoll's bones should be to the values that put them there."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix

from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..basics.actions import animated_paths
from ..capture.figure import Figure
from ..capture.nodes import Node


class BoneKeys(NamedTuple):
    values: dict[str, Floats]
    """By property: (frames, 3), or (1, 3) for a value that is held."""
    rotation: Floats
    """(frames, 3, 3)"""
    unscaled: bool
    """The bone must stop inheriting scale for these to be right."""


class BonePoser:
    """Matrices are (frames, 4, 4), in scene units."""

    def __init__(
        self,
        figure: Figure,
        keyed: set[str],
        bodies: Mapping[str, Floats],
        authored: Floats,
        baked: Floats,
    ) -> None:
        """`bodies` are the parts' frames. `authored` and `baked` are the armature's matrix."""
        self._figure, self._armature = figure, baked
        self._into_authored, self._into_baked = matrices.inverse(authored), matrices.inverse(baked)
        self._animated = animated_paths(figure.armature)
        self._bodies = {name: bodies[name].copy() for name in figure.anatomy.parts}
        for name, body in self._bodies.items():
            # Not even a joint's tiny gap may stretch a limb.
            if (parent := figure.anatomy.joined.get(name)) is not None:
                above, anchors = self._bodies[parent][:, :3], figure.anchors(name)[..., None]
                body[:, :3, 3] = (above[..., :3] @ anchors)[..., 0] + above[..., 3]
            elif name in figure.anatomy.hangers:
                body[:, :3, 3] = (baked @ self._into_authored @ figure.world(name))[:, :3, 3]
        self._posed: dict[str, Floats] = {}
        """Where the keys really put each bone, in its armature's space."""
        self.keys: dict[str, BoneKeys] = {}
        ancestors = figure.anatomy.wiring.ancestors
        for name in sorted(keyed, key=lambda name: (len(ancestors(name)), name)):
            self._key(name)

    def world(self, name: str) -> Floats:
        return self._armature @ self._pose(name)

    def _wanted(self, name: str) -> Floats:
        """In the armature's space."""
        part = self._figure.anatomy.owner(name)
        if part is None:
            return self._into_authored @ self._figure.world(name)
        return self._into_baked @ self._bodies[part] @ self._figure.in_part(name)

    def _pose(self, name: str) -> Floats:
        if name not in self._posed:
            figure, bone = self._figure, Node(self._figure.armature, name).owner.bone
            self._posed[name] = self._wanted(name)
            if bone.parent is not None and bone.inherit_scale == "FULL":
                above = bone.parent.name
                if figure.mount(above) is not None:  # It inherits what keys could not give that.
                    local = matrices.inverse(figure.poses(above)) @ figure.poses(name)
                    self._posed[name] = self._pose(above) @ local
        return self._posed[name]

    def _key(self, name: str) -> None:
        bone, wanted = Node(self._figure.armature, name).owner, self._wanted(name)
        above = self._pose(bone.parent.name) if bone.parent else np.eye(4)
        space = _space(bone.bone, above)
        local = (
            _convert(bone.bone, wanted, above, invert=True)
            if space is None
            else matrices.inverse(space) @ wanted
        )
        # Under a stretched limb a constraint keeps a bone square, and keys alone cannot.
        unscaled = (
            self._figure.owns_its_bones
            and space is not None
            and not matrices.is_square(local)
            and all(map(matrices.is_square, (wanted, above)))
        )
        if unscaled:
            local[:, :3, :3] = _unscaled_axes(bone.bone, above).swapaxes(1, 2) @ wanted[:, :3, :3]
        location = local[:, :3, 3]
        if bone.bone.use_connect:  # Blender ignores it.
            location = np.zeros_like(location)
        elif np.ptp(location, axis=0).max() < matrices.EVEN * bone.bone.length / 10:
            location = np.broadcast_to(location[:1], location.shape)
        own_scale = np.array(bone.scale[:])
        signs = np.where(matrices.signed_scale(local[0], own_scale) < 0, -1.0, 1.0)
        rotation = matrices.lasting_rotations(local[:, :3, :3] * signs)
        if not rotation[0].any():  # It starts scaled to nothing.
            rotation[~rotation.any(axis=(1, 2))] = np.eye(3)
        # Keys cannot hold a skew. This keeps the bone's direction, length and volume.
        sizes = (rotation * local[:, :3, :3]).sum(axis=1)
        values = {"location": location}
        if not matrices.near(sizes, sizes[0], matrices.EVEN / 10):
            values["scale"] = sizes
        elif bone.path_from_id("scale") in self._animated or not matrices.near(
            sizes[0], own_scale, matrices.EVEN / 10
        ):
            values["scale"] = sizes[:1]
        self.keys[name] = BoneKeys(values, rotation, unscaled)
        keyed = matrices.compose(rotation * sizes[:, None], location)
        if space is None:
            self._posed[name] = _convert(bone.bone, keyed, above, invert=False)
        else:
            self._posed[name] = wanted if unscaled else space @ keyed


def _space(bone: Any, above: Floats) -> Floats | None:
    """What a bone's keys are relative to, in its armature's space, if it inherits plainly."""
    if not (bone.use_inherit_rotation and bone.use_local_location and bone.inherit_scale == "FULL"):
        return None
    rest, parent = np.array(bone.matrix_local), bone.parent
    return above @ (matrices.inverse(np.array(parent.matrix_local)) @ rest if parent else rest)


def _unscaled_axes(bone: Any, above: Floats) -> Floats:
    """(frames, 3, 3): what a bone's keys are relative to if it inherits no scale."""
    axes = matrices.unit(above[:, :3, :3].swapaxes(1, 2)).swapaxes(1, 2)
    return axes @ np.array(bone.parent.matrix_local.inverted() @ bone.matrix_local)[:3, :3]


def _convert(bone: Any, poses: Floats, above: Floats, *, invert: bool) -> Floats:
    """A bone's keyed transform to its armature-space matrix, or with `invert` the other way.

    `above` is its parent's armature-space matrix.
    """
    rest, parent = bone.matrix_local, bone.parent
    parent_rest = parent.matrix_local if parent else Matrix.Identity(4)
    aboves = np.broadcast_to(above, poses.shape).tolist()
    converted = [
        bone.convert_local_to_pose(
            Matrix(pose),
            rest,
            parent_matrix=Matrix(matrix),
            parent_matrix_local=parent_rest,
            invert=invert,
        )
        for pose, matrix in zip(poses.tolist(), aboves, strict=True)
    ]
    return np.array(converted)
