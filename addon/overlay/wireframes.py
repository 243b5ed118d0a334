"""Lines that are tied to objects and bones, and the arrays that put them in the world at once."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from bpy.types import Scene

from ...solver.algebra.arrays import Flags, Floats, Ints
from ...solver.shots.recording import State
from ..blender import matrices
from ..blender.meshes import read_array, read_matrices
from ..capture.colliders.primitives import FittedShape
from ..capture.nodes import Node

AnchorId: TypeAlias = tuple[int, str]
"""An object's `session_uid`, and a bone's name or nothing."""
WORLD: AnchorId = (0, "")
_LARGE = 2000
"""A line set with more segments is moved by the graphics card."""


def anchor_id(node: Node) -> AnchorId:
    return node.obj.session_uid, node.bone


@dataclass(frozen=True, eq=False)
class JointPivot:
    """A joint, as each of its two sides holds it."""

    owner: AnchorId
    """The Empty or the bone that has its settings."""
    kind: str
    sides: tuple[AnchorId, AnchorId]
    frames: Floats
    """(2, 4, 4): from metres along the joint's axes to each side's own coordinates."""
    size: float
    """Of its drawing, in metres."""
    sense: float = 1.0
    """-1 for a mirrored bone, whose angles count the other way."""


class LineSet(NamedTuple):
    layer: str
    lines: Floats
    """(segments, 2, 3), in the anchor's own coordinates."""
    anchor: AnchorId | JointPivot
    """A pivot stands for its first frame, swung to where the second points but not twisted."""
    owner: int
    """The object that must be visible."""
    related: tuple[int, int]
    """Other objects whose selection shows it."""
    far: AnchorId | None = None
    """What the second end of each segment is tied to, if not the anchor."""
    shift: Floats | None = None
    """Added to the lines along the world's axes."""
    longest: float = 0.0
    """If set, it is gone when stretched further."""
    part: AnchorId | None = None
    """The ragdoll's part that it is a detail of."""


class ColliderFit(NamedTuple):
    """What an object's own collider was fitted to."""

    fitted: FittedShape
    stretch: Floats
    middle: Floats
    size: Floats


class VelocityOrigin(NamedTuple):
    """Where the arrow of a starting velocity begins."""

    anchor: AnchorId
    centre: Floats
    drive: Floats
    """What a vehicle's starting speed adds to its body's velocity."""


@dataclass
class Wireframe:
    """The drawing of one body, ragdoll, vehicle, joint or group of glued pieces."""

    line_sets: list[LineSet] = field(default_factory=list)
    states: dict[AnchorId, State] = field(default_factory=dict)
    """Of each body, for when there is no recording to tell."""
    starts_asleep: list[AnchorId] = field(default_factory=list)
    fits: dict[AnchorId, ColliderFit] = field(default_factory=dict)
    pivots: list[JointPivot] = field(default_factory=list)
    velocity_origin: VelocityOrigin | None = None
    members: list[int] = field(default_factory=list)
    """Objects whose selection counts for the first of them."""


def read_ids(scene: Scene) -> Ints:
    return read_array(scene.objects, "session_uid", 1, np.int32)[:, 0]


def swing_towards(near: Floats, far: Floats) -> Floats:
    """(..., 4, 4): the first frames, turned the shortest way to point as the second do."""
    start, end = matrices.unit(near[..., :3, 2:3].swapaxes(-1, -2)), far[..., :3, 2:3]
    end = matrices.unit(end.swapaxes(-1, -2))
    between, turned = matrices.unit(start + end), near[..., :3, :3]
    for mirror in (start, between):  # Two reflections make the turn.
        turned = turned - 2 * mirror.swapaxes(-1, -2) * (mirror @ turned)
    return matrices.compose(turned, near[..., :3, 3])


class LineBatch:
    """Line sets of one layer and length."""

    def __init__(self, line_sets: list[LineSet], buffers: "LineBuffers") -> None:
        first, rows, places = line_sets[0], buffers.rows, buffers.places
        self.layer = first.layer
        self.lines = np.array([each.lines for each in line_sets], np.float32)
        self.anchors = np.array([rows[each.anchor] for each in line_sets])
        self.object_places = np.array(
            [[places.get(uid, -1) for uid in (s.owner, *s.related)] for s in line_sets]
        )
        """Of each one's owner, and then of its related objects."""
        self.parts = np.array([rows.get(each.part, -1) for each in line_sets])
        """The row of each one's part, or -1."""
        self._far = np.array([rows[each.far] for each in line_sets]) if first.far else None
        self._longest = np.array([each.longest or np.inf for each in line_sets])
        self._shifts = None
        if first.shift is not None:
            self._shifts = np.array([each.shift for each in line_sets], np.float32)

    @property
    def is_large(self) -> bool:
        return self.lines.shape[1] > _LARGE

    def in_world(self, poses: Floats, chosen: Flags) -> Floats:
        """(segments, 2, 3), in the world."""
        some = slice(None) if chosen.all() else chosen
        lines = _transform_lines(self.lines[some], poses[self.anchors[some]])
        if self._far is not None:
            lines[:, :, 1] = _transform_lines(self.lines[some], poses[self._far[some]])[:, :, 1]
            lengths = np.linalg.norm(lines[:, 0, 1] - lines[:, 0, 0], axis=1)
            lines = lines[lengths <= self._longest[some]]
        if self._shifts is not None:
            lines += self._shifts[some]
        return lines.reshape(-1, 2, 3)


def _transform_lines(lines: Floats, poses: Floats) -> Floats:
    linear = np.ascontiguousarray(poses[:, :3, :3].swapaxes(1, 2))
    points = lines.reshape(len(lines), -1, 3) @ linear
    points += poses[:, None, :3, 3]
    return points.reshape(lines.shape)


class LineBuffers:
    """Each anchor has a row: the scene's objects in order, the world, bones, and then pivots."""

    def __init__(self, wireframes: list[Wireframe], ids: Ints) -> None:
        self.ids = ids
        self.places = {uid: place for place, uid in enumerate(ids.tolist())}
        self.rows: dict[Any, int] = {(uid, ""): row for uid, row in self.places.items()}
        self.rows[WORLD] = len(ids)
        line_sets = [one for each in wireframes for one in each.line_sets if len(one.lines)]
        self._bones: dict[int, list[AnchorId]] = defaultdict(list)
        for key in dict.fromkeys(key for each in line_sets for key in _anchor_ids(each)):
            if key[1] and key[0] in self.places:
                self._bones[self.places[key[0]]].append(key)
                self.rows[key] = len(self.rows)
        line_sets = [each for each in line_sets if self.rows.keys() >= set(_anchor_ids(each))]
        self._pivots = [each.anchor for each in line_sets if isinstance(each.anchor, JointPivot)]
        self._sides = np.array([[self.rows[key] for key in each.sides] for each in self._pivots])
        self._frames = np.array([each.frames for each in self._pivots])
        self.rows.update({pivot: len(self.rows) + n for n, pivot in enumerate(self._pivots)})

        alike = defaultdict(list)
        for each in line_sets:
            apart = id(each) if len(each.lines) > _LARGE else 0
            alike[each.layer, len(each.lines), not each.far, apart].append(each)
        self.batches = [LineBatch(each, self) for each in alike.values()]
        pairs = [(uid, each.members[0]) for each in wireframes for uid in each.members[1:]]
        self.members = np.array([self.places.get(uid, -1) for pair in pairs for uid in pair], int)
        self.members = self.members.reshape(-1, 2)
        """The places of each child or wheel, and of its body."""
        used = [self.members.ravel(), *(batch.object_places.ravel() for batch in self.batches)]
        self.watched = sorted(set(np.concatenate([[-1], *used]).tolist()) - {-1})
        """The places of the objects whose visibility or selection matters."""
        self.states = np.zeros(len(self.rows), np.int8)
        self.starts_asleep = np.zeros(len(self.rows), bool)
        for wireframe in wireframes:
            for key, state in wireframe.states.items():
                if (row := self.rows.get(key)) is not None:
                    self.states[row] = state
                    self.starts_asleep[row] = key in wireframe.starts_asleep
        self.memo: dict[str, Any] = {}
        """For whatever else stays true as long as these buffers do."""

    def poses(self, scene: Scene, objects: list[Any]) -> Floats:
        """(rows, 4, 4), as the scene stands. What is missing is not a number."""
        poses = np.full((len(self.rows), 4, 4), np.nan, np.float32)
        poses[: len(objects)] = read_matrices(scene.objects, "matrix_world")
        poses[len(objects)] = np.eye(4)
        for place, keys in self._bones.items():
            if (pose := objects[place].pose) is not None:
                found = np.array([pose.bones.find(name) for _, name in keys])
                rows = np.array([self.rows[key] for key in keys])[found >= 0]
                poses[rows] = poses[place] @ read_matrices(pose.bones, "matrix")[found[found >= 0]]
        if self._pivots:
            near, far = (poses[self._sides] @ self._frames).swapaxes(0, 1)
            poses[-len(self._pivots) :] = swing_towards(near, far)
        return poses


def _anchor_ids(line_set: LineSet) -> tuple[AnchorId, ...]:
    anchor = line_set.anchor
    ends = anchor.sides if isinstance(anchor, JointPivot) else (anchor, line_set.far or anchor)
    return (*ends, line_set.part) if line_set.part else ends
