"""The colliders of an object that is in pieces: where they start, and where Live has them."""

from collections import defaultdict

import numpy as np
from bpy.types import Object

from ...solver import Collider3, Recording
from ...solver.algebra.arrays import Floats, Ints
from ...solver.shots.recording import State
from ..blender import matrices
from ..capture.colliders.shapes import ShapeFitter
from ..capture.nodes import Node, world_of
from ..capture.pieces.build import standing_bodies
from ..capture.pieces.reading import Pieces
from ..properties.access import is_active
from . import glyphs
from .colliders import collider_lines
from .frame_capture import FrameCapture
from .wireframes import LineSet, Wireframe, anchor_id

_MOST_FITTED = 500
"""Of one object's pieces. Fitting more would hold up the viewport after each edit."""


class Outlines:
    """Of some bodies. Those with one collider share its lines."""

    def __init__(self, colliders: dict[int, Collider3]) -> None:
        alike = defaultdict(list)
        for body, each in colliders.items():
            alike[id(each.shape), *np.ravel(each.offset), *np.ravel(each.rotation)].append(body)
        self._groups: list[tuple[Ints, Floats]] = [
            (np.array(bodies), collider_lines(colliders[bodies[0]]).reshape(-1, 3))
            for bodies in alike.values()
        ]

    def at(self, positions: Floats, rotations: Floats, shown: Floats | None = None) -> Floats:
        """(segments, 2, 3), from the poses of all bodies."""
        found, turns = [glyphs.NOTHING], matrices.from_quaternions(rotations).swapaxes(1, 2)
        for bodies, points in self._groups:
            some = bodies if shown is None else bodies[shown[bodies]]
            found.append((points @ turns[some] + positions[some, None]).reshape(-1, 2, 3))
        return np.concatenate(found)

    def recorded(self, recording: Recording, step: int) -> Floats:
        shown = recording.states[step] != State.ABSENT
        return self.at(recording.positions[step], recording.rotations[step], shown)


def pieces_wireframe(capture: FrameCapture, obj: Object, pieces: Pieces) -> Wireframe:
    node, uid = Node(obj), obj.session_uid
    first = Pieces(dict(list(pieces.by_key.items())[:_MOST_FITTED]))
    builder = standing_bodies(capture.scene, obj, first, ShapeFitter(capture.depsgraph, {}))
    bodies = builder.shot.bodies
    outlines = Outlines({at: each.collider for at, each in enumerate(bodies) if each.collider})
    lines = outlines.at(
        *(np.array([getattr(b, n) for b in bodies]) for n in ("position", "rotation"))
    )
    lines = matrices.transform(matrices.inverse(world_of(node)), lines / builder.samples.metres)
    state = State.AWAKE if is_active(obj) else State.STATIC
    line_set = LineSet("colliders", lines, anchor_id(node), uid, (uid, 0))
    return Wireframe([line_set], {anchor_id(node): state}, members=[uid])
