"""A shot in the making, with what ties it to the scene."""

from dataclasses import dataclass, field

import numpy as np

from ...solver import Body3, Collider3, Motion, Shot, ShotBody
from ...solver.algebra.arrays import Flags
from ..basics import matrices
from ..basics.errors import SceneError
from .nodes import Node
from .samples import Samples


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
    warnings: list[str] = field(default_factory=list)

    def add_body(
        self,
        node: Node,
        collider: Collider3 | None,
        body: Body3 | None = None,
        motion: Motion | None = None,
    ) -> int:
        start = self.samples.start(node)
        self.indices[node] = len(self.nodes)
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
        return self.indices[node]

    def motion(self, node: Node, followed: Flags | None = None) -> Motion:
        """The node's own animation."""
        poses = np.broadcast_to(self.samples.rigid[node], (self.shot.frame_count, 4, 4))
        rotations = matrices.to_quaternions(poses)
        positions = poses[:, :3, 3] * self.samples.metres
        return Motion(positions, matrices.without_flips(rotations, rotations[0]), followed)

    def check_scale(self, node: Node, *, throughout: bool = False) -> None:
        sizes = matrices.scales(self.samples.world[node][: None if throughout else 1])
        vanished = sizes.min(axis=1) <= 1e-9 * sizes.max(axis=1)
        if vanished.any():
            frame = self.samples.frames[int(vanished.argmax())]
            raise SceneError(
                f"The scale of {node.label} is zero on frame {frame}. "
                "Give it, and its parents, a scale on every axis"
            )
