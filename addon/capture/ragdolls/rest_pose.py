"""What a ragdoll's rest pose says of it, whatever pose it starts in."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np

from ....solver import Collider3, Compound3, Part3, World3
from ....solver.algebra.arrays import Floats
from ....solver.algebra.errors import naming
from ....solver.shapes.shape_to_pieces import pieces_of
from ....solver.shapes.shapes2 import Shape2
from ....solver.world.placed_shape import SIDES, reaches_of
from ...blender import matrices
from ..nodes import Node
from ..shot_builder import ShotBuilder
from .hierarchy import PartHierarchy

_NEAR_GROUND = 0.12
"""As a share of the ragdoll's height."""
_INSIDE = 0.1
"""Of half a part's length. A joint that is this near to a shape counts as inside it."""


def shape_of(collider: Collider3) -> Compound3:
    """In its body's frame, without the outlines that are parented to it in a 2D scene."""
    if isinstance(collider.shape, Compound3):
        return Compound3([part for part in collider.shape.parts if is_3d_shape(part.shape)])
    return Compound3([Part3(collider.shape, collider.offset, collider.rotation)])


def reaches(shape: Compound3, directions: Floats) -> Floats:
    """(n,): how far it extends along each of (n, 3) unit vectors."""
    return reaches_of([piece for part in shape.parts for piece in pieces_of(part)], directions.T)


def bounds_in(shape: Compound3, frame: Floats) -> Floats:
    """(2, 3): its lowest and highest corner, when a rigid (4, 4) places it."""
    high, low = reaches(shape, SIDES.T @ frame[:3, :3]).reshape(2, 3)
    return frame[:3, 3] + np.array([-low, high])


def is_3d_shape(shape: object) -> bool:
    if isinstance(shape, Compound3):
        return all(is_3d_shape(part.shape) for part in shape.parts)
    return not isinstance(shape, Shape2)


def _world_of(shape: Compound3, frame: Floats) -> World3:
    world = World3()
    world.add(Collider3(shape), position=frame[:3, 3], rotation=matrices.to_quaternions(frame))
    return world


class RestPose:
    """In metres, about the armature's origin and along its axes."""

    def __init__(self, builder: ShotBuilder, hierarchy: PartHierarchy) -> None:
        self._hierarchy, samples = hierarchy, builder.samples
        nodes = [Node(hierarchy.armature, name) for name in hierarchy.parts]
        self._indices = [builder.indices[node] for node in nodes]
        self._shapes = [shape_of(builder.collider_and_body(index)[0]) for index in self._indices]
        plane, axes = builder.plane, samples.rigid[Node(hierarchy.armature)][0]
        self._world_up = axes[plane.up if plane else 2, :3]
        self._depth = axes[plane.depth, :3] if plane else np.zeros(3)
        stretch = samples.stretch(Node(hierarchy.armature))
        # The shapes have the pose's scale, which on an imported rig may be far from 1.
        volumes = [np.linalg.det(samples.stretch(node)) for node in nodes]
        self._stretch = stretch * np.cbrt(np.median(np.abs(volumes / np.linalg.det(stretch))))
        frames = self._frames(nodes)
        self._places = list(zip(frames[:, :3, 3], matrices.to_quaternions(frames), strict=True))
        self._bounds = np.empty((len(nodes), 2, 3))
        for part, node in enumerate(nodes):
            with naming(f'Bone "{node.bone}"'):
                self._bounds[part] = bounds_in(self._shapes[part], frames[part])

    def _frames(self, nodes: list[Node]) -> Floats:
        rests = np.array([node.owner.bone.matrix_local for node in nodes])
        return matrices.without_scale(matrices.compose(self._stretch, np.zeros(3)) @ rests)

    def parts_inside(self, node: Node, shape: Compound3) -> Iterator[tuple[int, Floats, float]]:
        """Each that is inside a shape on another bone: its body, its way out in that bone's frame,
        and its depth."""
        (frame,) = self._frames([node])
        low, high = bounds_in(shape, frame)
        near = ((self._bounds[:, 0] <= high) & (self._bounds[:, 1] >= low)).all(axis=1)
        for part in np.flatnonzero(near):
            for hit in _world_of(shape, frame).overlap_shape(
                self._shapes[part], *self._places[part]
            ):
                yield self._indices[part], hit.normal @ frame[:3, :3], hit.distance

    def roots_beside(self, node: Node, shape: Compound3) -> set[int]:
        """The first bodies of the chains that are inside such a shape, or begin near it.

        Near is half a part, but less for the bone that a chain hangs from: a cape lies on that one.
        """
        hierarchy, (frame,), found = self._hierarchy, self._frames([node]), set()
        low, high = bounds_in(shape, frame)
        inside = {body for body, *_ in self.parts_inside(node, shape)}
        for part, name in enumerate(hierarchy.parts):
            if name in hierarchy.hung_from and name in hierarchy.joined.values():
                head = self._places[part][0]
                reach = float(np.linalg.norm(self._bounds[part].mean(axis=0) - head))
                reach *= _INSIDE if hierarchy.hung_from[name] == node.bone else 1.0
                is_near = np.linalg.norm(head - np.clip(head, low, high)) < reach
                is_beside = is_near and _world_of(shape, frame).overlap_sphere(head, reach)
                if is_beside or self._indices[part] in inside:
                    found.add(self._indices[part])
        return found

    def overlaps(self) -> list[tuple[int, int]]:
        """The pairs of bodies that are inside each other, but for the two sides of a joint."""
        names, joined = list(self._hierarchy.parts), self._hierarchy.joined
        below = (self._bounds[:, None, 0] <= self._bounds[None, :, 1]).all(axis=2)
        near = np.argwhere(np.triu(below & below.T, 1)).tolist()
        suspects = {(a, b) for a, b in near if joined.get(names[b]) != names[a]}
        world, targets = World3(), sorted({a for a, _ in suspects})
        for part in targets:
            position, rotation = self._places[part]
            world.add(Collider3(self._shapes[part]), position=position, rotation=rotation)
        found = {
            (targets[hit.entity.index], part)
            for part in {b for _, b in suspects}
            for hit in world.overlap_shape(self._shapes[part], *self._places[part])
        }
        return sorted((self._indices[a], self._indices[b]) for a, b in found & suspects)

    def short_legs(self, roles: Mapping[str, str]) -> Iterator[tuple[int, int]]:
        """The trunk's pairs with a shin and a foot whose thigh is too short to clear the pelvis.

        Such a leg could not fold, and a limp figure would stay standing on it.
        """
        names, joined = list(self._hierarchy.parts), self._hierarchy.joined
        parts = {role: names.index(name) for name, role in roles.items()}
        trunk = [parts[role] for role in ("pelvis", "spine") if role in parts]
        for side in "lr":
            leg = [parts.get(f"{role}_{side}") for role in ("thigh", "shin", "foot")]
            thigh, shin = leg[:2]
            if thigh is None or shin is None or names[thigh] not in joined:
                continue
            hip, knee = self._places[thigh][0], self._places[shin][0]
            pelvis = self._bounds[names.index(joined[names[thigh]])]
            if np.abs(pelvis - hip).max() > np.linalg.norm(knee - hip):
                lower = [self._indices[part] for part in leg[1:] if part is not None]
                yield from product((self._indices[part] for part in trunk), lower)

    def above_seat(self, roles: Mapping[str, str], name: str, points: Floats) -> Floats:
        """How far above the underside of a humanoid's pelvis these are, in a part's frame."""
        order = list(self._hierarchy.parts)
        parts = {role: order.index(bone) for bone, role in roles.items()}
        pelvis, head, own = (
            matrices.compose(matrices.from_quaternions(turn), place)
            for place, turn in (
                self._places[part] for part in (parts["pelvis"], parts["head"], order.index(name))
            )
        )
        up = matrices.unit(head[:3, 3] - pelvis[:3, 3])
        (depth,) = reaches(self._shapes[parts["pelvis"]], -up[None] @ pelvis[:3, :3])
        return (matrices.transform(own, points) - pelvis[:3, 3]) @ up + depth

    def weight_bearers(self) -> set[str]:
        """The parts between a free root and the ground. What hangs from a bone carries nothing."""
        heights = self._bounds @ self._up()
        lowest = (heights.min(axis=1) - heights.min()) / np.ptp(heights)
        paths = [
            self._hierarchy.path(name)
            for name, height in zip(self._hierarchy.parts, lowest, strict=True)
            if height < _NEAR_GROUND
        ]
        return {
            name for *path, root in paths if root not in self._hierarchy.hung_from for name in path
        }

    def _up(self) -> Floats:
        """A rig is built standing on its origin, Z or Y up, though its object may lie down."""
        for axis in np.eye(3)[[2, 1]]:
            heights = self._bounds @ axis
            is_seen = abs(axis @ self._depth) < 0.5
            if is_seen and abs(heights.min()) < _NEAR_GROUND * np.ptp(heights):
                return axis
        nearest = np.abs(self._world_up).argmax()
        return np.eye(3)[nearest] * np.sign(self._world_up[nearest])
