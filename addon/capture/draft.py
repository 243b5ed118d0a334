"""A shot in the making, with what ties it to the scene."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from bpy.types import Object

from ...solver import Body3, Collider3, Motion, Shot, ShotBody, Track
from ...solver.algebra.arrays import Flags, Floats
from ..basics import matrices
from ..basics.errors import SceneError
from .nodes import Node
from .samples import Samples


class JointSite(NamedTuple):
    """Where an Empty's joint is fixed in its two sides. A side of None is the world."""

    empty: Object
    sides: tuple[int | None, int | None]
    frames: Floats
    """(2, 4, 4), in each side's frame, in metres. Z is the axis that the joint turns about."""
    travel: Floats | None
    """The direction of travel in the first frame, or None for along the line between the two."""


@dataclass
class Draft:
    shot: Shot
    samples: Samples
    simulated: list[Node]
    """The nodes that get keys. Parent bones come before their children."""
    indices: dict[Node, int] = field(default_factory=dict)
    """Each node's body in the shot. A passive collider under a simulated body shares that one's."""
    nodes: list[Node] = field(default_factory=list)
    """The node whose frame each body of the shot has."""
    sites: dict[int, JointSite] = field(default_factory=dict)
    """By the joint's place in the shot."""
    warnings: list[str] = field(default_factory=list)

    def add_body(
        self,
        node: Node,
        collider: Collider3 | None,
        body: Body3 | None = None,
        motion: Motion | None = None,
    ) -> int:
        start = self.samples.start(node)
        index = len(self.nodes)
        if collider is not None:  # A pin's object may be a body as well.
            self.indices[node] = index
        self.nodes.append(node)
        self.shot.bodies.append(
            ShotBody(
                f"{node.obj.name}/{node.bone}" if node.bone else node.obj.name,
                collider,
                body,
                position=start[:3, 3],
                rotation=matrices.to_quaternions(start),
                motion=motion,
            )
        )
        return index

    def motion(self, node: Node, followed: Flags | None = None) -> Motion:
        """The node's own animation."""
        poses = np.broadcast_to(self.samples.rigid[node], (self.shot.frame_count, 4, 4))
        rotations = matrices.to_quaternions(poses)
        positions = poses[:, :3, 3] * self.samples.metres
        return Motion(positions, matrices.without_flips(rotations, rotations[0]), followed)

    def add_track(
        self, target: Literal["body", "joint"], index: int, setting: str, values: Floats
    ) -> None:
        """`values` are (frames, ...), or (1, ...) to hold throughout."""
        values = np.repeat(values, self.shot.frame_count // len(values), axis=0)
        self.shot.tracks.append(Track(target, index, setting, values))

    def starting_values(
        self, target: Literal["body", "joint"], index: int, settings: Mapping[str, Floats]
    ) -> dict[str, Any]:
        """Each setting's value on the first frame. Those that change later get a track."""
        for name, values in settings.items():
            if len(values) > 1 and (values != values[0]).any():
                self.add_track(target, index, name, values)
        return {name: values[0].tolist() for name, values in settings.items()}

    def check_scale(self, node: Node, *, throughout: bool = False) -> None:
        sizes = matrices.scales(self.samples.world[node][: None if throughout else 1])
        vanished = sizes.min(axis=1) <= 1e-9 * sizes.max(axis=1)
        if vanished.any():
            frame = self.samples.frames[int(vanished.argmax())]
            raise SceneError(
                f"The scale of {node.label} is zero on frame {frame}. "
                "Give it, and its parents, a scale on every axis"
            )
