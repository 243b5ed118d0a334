"""A shot in the making, with what ties it to the scene."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Concatenate, Literal, NamedTuple, ParamSpec, TypeVar, cast

import numpy as np
from bpy.types import Object

from ...solver import (
    PLANES,
    Body3,
    Collider3,
    MeshShape,
    Motion,
    PhysicsError,
    Plane,
    Recording,
    Shot,
    ShotBody,
    Track,
)
from ...solver.algebra.arrays import Flags, Floats
from ...solver.shots.run import Run
from ..authoring.vehicles.beds import Bed
from ..blender import matrices
from ..blender.errors import ProblemLog, SceneError
from .nodes import Node, has_zero_scale
from .ragdolls.poses import RagdollPoses
from .samples import Samples

Target = Literal["body", "joint", "vehicle"]
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class JointPlacement(NamedTuple):
    """Where an Empty's joint is fixed in its two sides. A side of None is the world."""

    empty: Object
    sides: tuple[int | None, int | None]
    frames: Floats
    """(2, 4, 4), in each side's frame, in metres. Z is the axis that the joint turns about."""
    travel: Floats | None
    """The direction of travel in the first frame, or None for along the line between the two."""


class WheelFollower(NamedTuple):
    """A vehicle's component that steers with a wheel."""

    node: Node
    wheel: Node
    fork: Floats | None
    """The direction of that wheel's fork from its hub, at the start."""
    springs: Literal["FREELY", "ALONG_FORK", "NOT"]
    """As a mudguard, a fork and handlebars do."""


class SteeringWheel(NamedTuple):
    """As it starts, in scene units."""

    node: Node
    chassis: Node
    centre: Floats
    column: Floats
    """Its direction, towards the driver."""
    radius: float
    ratio: float


class PieceBody(NamedTuple):
    """One of the bodies of an object that is in pieces. Its node is that object."""

    number: int
    stretch: Floats
    """(3, 3): from its own coordinates to its body's, in metres."""
    size: Floats
    """(3,), in metres."""
    present: Flags
    """(frames or 1,): once it has appeared."""
    has_node_frame: bool


@dataclass
class ShotBuilder:
    shot: Shot
    samples: Samples
    simulated: list[Node]
    """The active objects and the ragdolls' parts."""
    problems: ProblemLog = field(default_factory=ProblemLog)
    indices: dict[Node, int] = field(default_factory=dict)
    """Each node's body in the shot. A passive collider under a simulated body shares that one's."""
    nodes: list[Node] = field(default_factory=list)
    """The node whose frame each body of the shot has."""
    pieces: dict[int, PieceBody] = field(default_factory=dict)
    """By body. Their objects are not among the `simulated`, since those stay where they are."""
    pivots: dict[int, Node] = field(default_factory=dict)
    """For a body that only turns with that node: the one whose origin it moves with."""
    joint_placements: dict[int, JointPlacement] = field(default_factory=dict)
    """By the joint's place in the shot."""
    ragdolls: dict[Object, RagdollPoses] = field(default_factory=dict)
    """By armature."""
    rigs: dict[Object, int] = field(default_factory=dict)
    """Each ragdoll's place among the shot's rigs."""
    followers: list[WheelFollower | SteeringWheel] = field(default_factory=list)
    beds: dict[Node, Bed] = field(default_factory=dict)
    """By chassis, in its vehicle's axes and in metres."""
    stretches: dict[Node, Floats] = field(default_factory=dict)
    """(frames or 1, 3, 3): the scale and skew at which each active object is to be shown."""
    has_water: bool = False
    displacers: dict[object, tuple[MeshShape, float]] = field(default_factory=dict)
    """What bodies of one mesh and shape displace in water, and their buoyancy."""
    alone: frozenset[Object] = frozenset()
    """What is led along the keys that it plays, since it is locked or not selected."""
    locked: frozenset[Object] = frozenset()
    """What is simulated, but keeps its keys, since it moves as those have it."""
    led_after: dict[Object, int] = field(default_factory=dict)
    """Those of them that do so only nearly, each with its frames until it is led."""
    played: Samples | None = None
    """Of the scene with those playing their bake."""
    recording: Recording | None = None
    """Of the shot, if it took simulating to know that."""
    run: Run | None = None
    """The one that was set up to check the shot."""
    reaches: Floats = field(default_factory=lambda: np.zeros(0))
    """How far each body extends from its origin, in metres, once the shot is checked."""

    def __post_init__(self) -> None:
        self._simulated = set(self.simulated)
        self._scenery: dict[Node, int] = {}

    @property
    def plane(self) -> Plane | None:
        return PLANES.get(self.shot.plane or "")

    @property
    def kept(self) -> frozenset[Object]:
        """What keeps its bake."""
        return self.alone | self.locked

    @property
    def led(self) -> frozenset[Object]:
        """What is led along its bake, from the start or later."""
        return self.alone.union(self.led_after)

    @property
    def warnings(self) -> list[str]:
        return [each.message for each in self.problems.sorted() if each.severity == "WARNING"]

    def warn(self, obj: Object | None, *messages: str) -> None:
        self.problems.warn(obj, *messages)

    def attempt(
        self,
        obj: Object,
        add: Callable[Concatenate["ShotBuilder", _Arguments], _Result],
        /,
        *arguments: _Arguments.args,
        **options: _Arguments.kwargs,
    ) -> _Result | None:
        """Call `add` with this builder, unless the object is left out. An error leaves it out."""
        if self.problems.is_left_out(obj):
            return None
        track_count = len(self.shot.tracks)
        try:
            return add(self, *arguments, **options)
        except PhysicsError as error:
            self.problems.add_error(self.scene_error(error, obj), obj)
        except SceneError as error:
            self.problems.add_error(error, obj)
        del self.shot.tracks[track_count:]  # They would pass to whatever is added next.
        return None

    def scene_error(self, error: PhysicsError, obj: Object | None = None) -> SceneError:
        """The solver's error, with the object that it names, or else with the one at hand."""
        if obj is not None and error.subject in (None, obj.name):
            return SceneError(str(error) if error.subject else f'"{obj.name}": {error}', obj)
        bodies = zip((each.name for each in self.shot.bodies), self.nodes, strict=True)
        named = chain(bodies, ((node.obj.name, node) for node in self.samples.world))
        owners = (node.obj for name, node in named if name == error.subject)
        return SceneError(str(error), next(owners, obj))

    def take_run(self) -> Run | Shot:
        """What to simulate: the run if it is still of this shot, which spares a second set-up."""
        run, self.run = self.run, None
        return run if run is not None and run.shot is self.shot else self.shot

    def leave_alone(self, objects: frozenset[Object]) -> None:
        """Their bodies stay in the shot, but count as scenery from now on."""
        self.alone = objects
        self.simulated = [node for node in self.simulated if node.obj not in objects]
        self.ragdolls = {obj: each for obj, each in self.ragdolls.items() if obj not in objects}
        self._simulated = set(self.simulated)

    def lineage(self, node: Node) -> Iterator[Node]:
        """A node and all that take it along. A ragdoll's bone counts as its part."""
        for above in node.lineage():
            poses = self.ragdolls.get(above.obj) if above.bone else None
            if poses is None:
                yield above
                continue
            if (part := poses.hierarchy.owner(above.bone)) is not None:
                yield Node(above.obj, part)
            yield from self.lineage(Node(above.obj))
            return

    def is_simulated(self, node: Node) -> bool:
        return node in self._simulated

    def moves(self, body: int) -> bool:
        """Whether this bake simulates it."""
        if body in self.pieces:
            return (
                self.shot.bodies[body].body is not None and self.nodes[body].obj not in self.alone
            )
        return self.nodes[body] in self._simulated

    @property
    def simulated_count(self) -> int:
        return len(self.simulated) + sum(map(self.moves, self.pieces))

    def name_of(self, body: int) -> str:
        """Of the object that shows it in a bake."""
        is_baked = body in self.pieces and self.shot.bodies[body].body is not None
        return self.shot.bodies[body].name if is_baked else self.nodes[body].obj.name

    def label_of(self, body: int) -> str:
        return f'"{self.shot.bodies[body].name}"' if body in self.pieces else self.nodes[body].label

    def host(self, node: Node) -> Node | None:
        """The simulated node that this one is, or most closely hangs under."""
        return next((above for above in self.lineage(node) if above in self._simulated), None)

    def body_of(self, node: Node) -> int:
        """For something that depends on it, and is left out if it is."""
        self.problems.require(node.obj)
        return self.indices[node]

    def body_for_joint(self, node: Node) -> int:
        """The body for a joint to hold a bone by: its host, or scenery that moves as it does."""
        if (host := self.host(node)) is not None:
            return self.body_of(host)
        if node not in self._scenery:
            self.check_scale(node)
            self._scenery[node] = self.add_scenery(node)
        return self._scenery[node]

    def add_body(
        self,
        node: Node,
        collider: Collider3 | None,
        body: Body3 | None = None,
        motion: Motion | None = None,
        piece: str = "",
        start: Floats | None = None,
    ) -> int:
        """A `piece` has its own name, and may `start` in a (4, 4) frame of its own, in metres."""
        index, start = len(self.nodes), self.samples.start(node) if start is None else start
        if collider is not None and not piece:  # A pin's object may be a body as well.
            self.indices[node] = index
        name = piece or (f"{node.obj.name}/{node.bone}" if node.bone else node.obj.name)
        position, rotation = start[:3, 3], matrices.to_quaternions(start)
        self.nodes.append(node)
        self.shot.bodies.append(
            ShotBody(name, collider, body, position=position, rotation=rotation, motion=motion)
        )
        return index

    def add_scenery(self, node: Node, collider: Collider3 | None = None, piece: str = "") -> int:
        """A body that keeps to its node's animation."""
        motion = self.motion(node) if self.samples.moves(node) else None
        return self.add_body(node, collider, motion=motion, piece=piece)

    def update_body(self, index: int, **changes: Any) -> None:
        self.shot.bodies[index] = replace(self.shot.bodies[index], **changes)

    def collider_and_body(self, index: int) -> tuple[Collider3, Body3]:
        """Of a simulated body, which has both."""
        entry = self.shot.bodies[index]
        return cast(Collider3, entry.collider), cast(Body3, entry.body)

    def motion(self, node: Node, followed: Flags | None = None) -> Motion:
        """The node's own animation."""
        return self.motion_of(self.samples.rigid[node], followed)

    def motion_of(self, poses: Floats, followed: Flags | None = None) -> Motion:
        """From rigid matrices in scene units: one, or one for each frame."""
        poses = np.broadcast_to(poses, (self.shot.frame_count, 4, 4))
        rotations = matrices.to_quaternions(poses)
        positions = poses[:, :3, 3] * self.samples.metres
        return Motion(positions, matrices.without_flips(rotations, rotations[0]), followed)

    def add_track(self, target: Target, index: int, setting: str, values: Floats) -> None:
        """`values` are (frames, ...), or (1, ...) to hold throughout."""
        values = np.repeat(values, self.shot.frame_count // len(values), axis=0)
        self.shot.tracks.append(Track(target, index, setting, values))

    def starting_values(
        self, target: Target, index: int, settings: Mapping[str, Floats]
    ) -> dict[str, Any]:
        """Each setting's value on the first frame. Those that change later get a track."""
        for name, values in settings.items():
            if len(values) > 1 and (values != values[0]).any():
                self.add_track(target, index, name, values)
        return {name: values[0].tolist() for name, values in settings.items()}

    def body_settings(self, index: int, obj: Any, paths: Mapping[str, str]) -> dict[str, Any]:
        """`starting_values` of an object's plain numbers and switches, by their data paths."""
        keyed = self.samples.settings
        series = {name: keyed[obj, path] for name, path in paths.items() if (obj, path) in keyed}
        plain = {name: obj.path_resolve(path) for name, path in paths.items()}
        return plain | self.starting_values("body", index, series)

    def check_scale(self, node: Node) -> None:
        """At the start. What has its zero scale from a parent blames the parent."""
        world = self.samples.world
        if has_zero_scale(world[node][0]):
            *_, top = (n for n in node.lineage() if n in world and has_zero_scale(world[n][0]))
            raise _zero_scale_error(top, self.samples.frames.start)

    def check_invertible(self, node: Node) -> None:
        """On every frame. What is turned under a flattened parent keeps a length on each axis."""
        poses = self.samples.world[node]
        squareness = np.abs(np.linalg.det(matrices.unit(poses[:, :3, :3].swapaxes(1, 2))))
        if (flat := has_zero_scale(poses) | (squareness < matrices.EXACT_TOLERANCE)).any():
            raise _zero_scale_error(node, self.samples.frame_of(int(flat.argmax())))


def _zero_scale_error(node: Node, frame: int) -> SceneError:
    return SceneError(
        f"The scale of {node.label} is zero on frame {frame}, or as nothing beside another axis. "
        "Give it, and its parents, a scale on every axis",
        node.obj,
    )
