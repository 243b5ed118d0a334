"""One drag: take hold of a point, pull it about, let go, and keep the pose."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver import Recording, wait_until_compiled
from ....solver.algebra import checks
from ....solver.algebra.arrays import Floats, Vector
from ....solver.shots.posing.posing import UPDATE, Posing
from ...authoring.ragdolls.skinning import is_moved_by
from ...blender import matrices
from ...blender.errors import SceneError, scene_errors
from ...blender.evaluation import keeping_unkeyed, scene_context, scene_of, without_preview
from ...blender.hierarchy import lineage
from ...blender.time_slicing import Steps, run_to_end
from ...blender.wording import names_text
from ...capture.colliders.shapes import ShapeFitter
from ...capture.nodes import Node
from ...capture.shot_builder import ShotBuilder
from ...properties import access
from ..settle.placement import MOST_NAMED
from ..settle.scenery import Scenery
from ..settle.selection import free_axes, plain_obstacles
from ..settle.settle import TIME_LIMIT
from .keeping import keep_pose
from .still import capture_still, fixed_objects

TONE = 0.2
_PACE, _LONGEST_LEAD = 0.25, 5.0
"""A script's speed in m/s, squared, for each metre of what it drags, and its most seconds."""
_ARRIVED, _PATIENCE = 1e-3, 15
"""A script goes on to its next place once the point has come no nearer, by this share of the size
of what is dragged, in so many updates."""


@dataclass(frozen=True)
class DragReport:
    moved: list[str]
    """The names of the objects that were given a new place or pose."""
    gap: float
    """How far the point was from its target when it was let go, in scene units."""
    warnings: list[str]


def drag(
    obj: Object,
    places: Iterable[Vector],
    *,
    bone: str = "",
    point: Vector | None = None,
    tone: float = TONE,
    settle: bool = True,
) -> DragReport:
    """Pull a point of a body, or of a ragdoll's `bone`, to each of the places in turn, and keep the
    pose: once all is at rest, or without `settle` as it is let go.

    Places and the point are in the world. That is by default the centre of mass.
    """
    scene = scene_of(obj)
    if scene.objects.get(obj.name) is None:
        raise SceneError(f'"{obj.name}" is in no scene. Link it to one', obj)
    if bone and bone not in (each.name for each in access.pose_bones(obj)):
        raise SceneError(f'"{obj.name}" has no bone "{bone}"', obj)
    wait_until_compiled()
    with scene_errors(), without_preview(), scene_context(scene, [obj]):
        targets = checks.vectors(list(places), "The places").T
        start = None if point is None else checks.vector(point, "The point")
        tone = checks.number(tone, "The tone", 0, 1)
        run = run_to_end(begin_drag(scene))
        run.grab(run.body_of(Node(obj, bone), start), start, tone)
        for target in targets:
            run.lead_to(target)
        for _ in run.let_go() if settle else ():
            pass
        return run.keep()


def begin_drag(scene: Scene) -> "Steps[DragRun]":
    """Read the scene as it is on this frame. Nothing is changed."""
    fixed = fixed_objects(scene)
    with keeping_unkeyed():
        builder = yield from capture_still(scene, frozenset(fixed))
    with scene_errors():
        return DragRun(scene, builder, fixed)


class DragRun:
    """Places are in scene units. It refers to objects, so it must not outlive an undo or a file."""

    def __init__(self, scene: Scene, builder: ShotBuilder, fixed: dict[Object, str]) -> None:
        self.scene, self.builder, self._reasons = scene, builder, fixed
        self._metres, count = builder.samples.metres, len(builder.nodes)
        self.free = [
            body for body in range(count) if builder.moves(body) and body not in builder.pieces
        ]
        """The bodies that can move."""
        ropes = {number for obj, number in builder.rigs.items() if access.is_rope(obj)}
        self.posing = Posing(builder.shot, set(range(count)) - set(self.free), ropes)
        shapes = ShapeFitter(bpy.context.evaluated_depsgraph_get())
        obstacles = plain_obstacles(scene, shapes.reader, self._goes_along)
        world, self._axes = self.posing.world, free_axes(scene)
        centres = world.body_properties().center_of_mass.T[self.free] * self._axes
        self._scenery = Scenery(scene, world, shapes, obstacles, [(at, 0 * at) for at in centres])
        self._down = matrices.unit(world.gravity)
        self._bottom, self._dragged = self._scenery.bottom(self._down), list[int]()
        self._released: Recording | None = None
        self._gap, self._fallen, self._is_late = 0.0, list[int](), False

    def body_of(self, node: Node, point: Floats | None) -> int:
        """The one that moves an object or a bone. Of a figure, it is the limb nearest to the point,
        or with none its first."""
        builder = self.builder
        rig = None if node.bone or access.is_body(node.obj) else self._ragdoll_of(node.obj)
        if rig in builder.ragdolls:
            limbs = [limb.body for limb in builder.shot.rigs[builder.rigs[rig]].limbs]
            return limbs[0] if point is None else self.nearest(point, limbs)[0]
        for obj in filter(None, (rig, *lineage(node.obj))):
            if obj in self._reasons:
                raise SceneError(f'"{obj.name}" cannot be dragged: {self._reasons[obj]}', obj)
            if access.is_simulated(obj):
                break
        if (host := builder.host(node)) is not None and builder.indices[host] in self.free:
            return builder.indices[host]
        mend = "Choose a bone that is a part" if node.bone else "Make it an active body"
        raise SceneError(f"Physics does not move {node.label}. {mend}", node.obj)

    def nearest(self, point: Floats, bodies: list[int]) -> tuple[int, float]:
        """Among these, with the distance to its surface."""
        world, among = self.posing.world, set(bodies)
        others = [each for each in world.entities if each.index not in among]
        hit = world.nearest(point * self._metres, math.inf, ignore=others, triggers=True)
        return (hit.entity.index, hit.distance / self._metres) if hit else (bodies[0], math.inf)

    def grab(self, body: int, point: Floats | None, tone: float) -> None:
        centre = self.posing.world.entity(body).center_of_mass
        self.posing.grab(body, centre if point is None else point * self._metres, tone)

    def pull(self, target: Floats) -> None:
        """For one update."""
        self.posing.pull(target * self._metres)
        self._advance()
        held = self.posing.drag
        self._gap = float(np.linalg.norm(held.target - held.point)) / self._metres

    def lead_to(self, place: Floats) -> None:
        """Along a line, at the pace of a hand that does not jerk."""
        held = self.posing.drag
        start = held.target / self._metres
        seconds = math.dist(place, start) * self._metres / math.sqrt(_PACE * held.size)
        for phase in np.linspace(0, math.pi, round(min(seconds, _LONGEST_LEAD) / UPDATE)):
            self.pull(start + (place - start) * (1 - math.cos(phase)) / 2)
        self.pull_until_there(place)

    def pull_until_there(self, target: Floats) -> None:
        least, waited, step = math.inf, 0, _ARRIVED * self.posing.drag.size / self._metres
        while waited < _PATIENCE:
            self.pull(target)
            least, waited = (self._gap, 0) if self._gap < least - step else (least, waited + 1)

    def let_go(self) -> Iterator[None]:
        """Yields after each update, until all is at rest."""
        self._released = self.posing.recording()
        self._dragged = self.posing.world.joined_to(self.posing.drag.entity.index).tolist()
        self.posing.release()
        for _ in range(round(TIME_LIMIT / UPDATE)):
            if not self._advance():
                return
            self._take_out_fallen()
            yield
        self._is_late = True

    def recording(self) -> Recording:
        """What has fallen out of the world is back: where it was let go, or else at its start."""
        now, posing = self.posing.recording(), self.posing
        if self._fallen:
            assert self._released is not None
            for body in self._fallen:
                before = self._released if body in self._dragged else posing.start
                now.positions[:, body] = before.positions[:, body]
                now.rotations[:, body] = before.rotations[:, body]
        return now

    def moved(self, recording: Recording) -> set[Object]:
        bodies = np.flatnonzero(self.posing.moved(recording)).tolist()
        return {self.builder.nodes[body].obj for body in set(bodies).intersection(self.free)}

    def keep(self) -> DragReport:
        recording = self.recording()
        moved = self.moved(recording)
        warnings = keep_pose(self.scene, self.builder, recording, moved) if moved else []
        if fallen := sorted({self.builder.nodes[body].obj.name for body in self._fallen}):
            warnings.append(
                f"{names_text(fallen, MOST_NAMED)} had nothing to land on, and did not fall. "
                "Put something visible underneath"
            )
        held = self.posing.drag
        is_short = self._gap * self._metres > _ARRIVED * held.size
        if is_short and not self.moved(self._released or recording):
            label = self.builder.label_of(held.entity.index)
            warnings.append(f"Joints, glue, locks or what is in its way keep {label} from moving")
        if self._is_late:
            warnings.append(f"Not all had come to rest after {TIME_LIMIT:g} s")
        return DragReport(sorted(obj.name for obj in moved), self._gap, warnings)

    def _advance(self) -> bool:
        world, held = self.posing.world, self.posing.drag
        bodies, speeds = world.body_properties(), world.body_states().velocity
        awake, gap = bodies.is_awake, float(np.linalg.norm(held.target - held.point))
        travel = 3 * UPDATE * np.linalg.norm(speeds, axis=1).max() + min(gap, held.size)
        places = bodies.center_of_mass.T[awake] * self._axes
        self._scenery.add_near(places, 2 * bodies.reach[awake] + travel)
        with scene_errors():
            return self.posing.advance()

    def _take_out_fallen(self) -> None:
        world, falling = self.posing.world, self.posing.falling()
        falling = [each for each in falling if each.position @ self._down > self._bottom]
        indices = {each.index for each in falling}
        for entity in falling:
            if entity.present and indices.issuperset(group := world.joined_to(entity.index)):
                self._fallen += group.tolist()
                for body in group.tolist():
                    world.entity(body).present = False

    def _ragdoll_of(self, obj: Object) -> Object | None:
        """The one that it is, or is the skin of."""
        rigs = (obj, *access.armatures_of(obj), obj.parent)
        ragdolls = (each for each in rigs if each is not None and access.is_ragdoll(each))
        return next((each for each in ragdolls if each == obj or self._is_skin(obj, each)), None)

    @staticmethod
    def _is_skin(obj: Object, rig: Object) -> bool:
        return obj.parent_type != "BONE" and (is_moved_by(obj, rig) or obj.parent == rig)

    def _goes_along(self, obj: Object) -> bool:
        """Whether physics moves it, though it is no body."""
        above = (*lineage(obj), *access.armatures_of(obj), access.chassis_of(obj))
        return any(each is not None and access.is_simulated(each) for each in above)
