"""Where gears, racks, pulleys and paths act. Gears and racks go by their bodies' own joints."""

from collections import defaultdict
from typing import Any, NamedTuple, cast

import numpy as np
from bpy.types import Object

from ....solver import FixedJoint3, HingeJoint3, PrismaticJoint3, WheelJoint3
from ....solver.algebra.arrays import Floats
from ....solver.joints.joint import frame_along
from ...blender import matrices
from ...blender.centre_lines import is_lap, line_length, nearest_shares, point_at
from ...blender.errors import SceneError
from ...properties.access import tumble_of
from ..nodes import Node
from ..paths import line_of
from ..shot_builder import JointPlacement, ShotBuilder
from .placement import side_frame

_SLIGHT = 0.02
"""A sine or a cosine below which directions count as parallel or square."""
_TURNING, _SLIDING = (HingeJoint3, WheelJoint3), (PrismaticJoint3,)


class Line(NamedTuple):
    """In world space at the start, in metres."""

    point: Floats
    way: Floats


class Axles:
    """The lines that bodies turn about or slide along, by the joints that are in the shot."""

    def __init__(self, builder: ShotBuilder) -> None:
        self._builder = builder
        self._joints: dict[int | None, list[tuple[int, int]]] = defaultdict(list)
        for index, placement in builder.joint_placements.items():
            for own, side in enumerate(placement.sides):
                self._joints[side].append((index, own))

    def couple(self, placement: JointPlacement) -> JointPlacement:
        """With each frame on its body's axle or slide, and pointing as meshing teeth need."""
        builder, is_rack = self._builder, tumble_of(placement.empty).joint.type == "RACK"
        starts = np.array([side_frame(builder, side) for side in placement.sides])
        centres, kinds = (starts @ placement.frames)[:, :3, 3], (False, is_rack)
        found = [
            self._line(placement.empty, side, centre, slides=slides)
            for side, centre, slides in zip(placement.sides, centres, kinds, strict=True)
        ]
        # Still scenery shows no line. Its shape must tell.
        a = found[0] or Line(centres[0], _own_axis(builder, placement.sides[0], longest=False))
        b = found[1] or Line(centres[1], _own_axis(builder, placement.sides[1], longest=is_rack))
        sense = (_rack_sense if is_rack else _gear_sense)(a.way, b.way, b.point - a.point)
        turns = np.array([frame_along(way, "the axis") for way in (a.way, sense * b.way)])
        frames = matrices.compose(matrices.from_quaternions(turns), np.array([a.point, b.point]))
        return placement._replace(frames=matrices.inverse(starts) @ frames)

    def _line(self, empty: Object, side: Any, centre: Floats, *, slides: bool) -> Line | None:
        builder = self._builder
        if held := self._holding(side, _SLIDING if slides else _TURNING):
            # A crank also has its rod's hinge, which is off its middle and holds a moving body.
            return min(
                ((is_loose, _foot(line, centre, slides=slides)) for is_loose, line in held),
                key=lambda each: (each[0], np.linalg.norm(each[1].point - centre)),
            )[1]
        if builder.shot.bodies[side].body is None:
            return _animated_line(builder, side, centre, slides=slides)
        needed = "Slider" if slides else "Hinge"
        raise SceneError(
            f'The joint "{empty.name}" cannot tell how {builder.label_of(side)} moves, since that '
            f"has no {needed.lower()}. Select it and choose Join Bodies > {needed}",
            empty,
        )

    def _holding(self, side: int, kinds: tuple[type, ...]) -> list[tuple[bool, Line]]:
        """The axes of such joints on it and on what it is welded to, and whether each moves."""
        builder, welded, found = self._builder, [side], []
        for body in welded:
            for index, own in self._joints[body]:
                placement, joint = builder.joint_placements[index], builder.shot.joints[index]
                other = placement.sides[1 - own]
                is_loose = other is not None and builder.shot.bodies[other].body is not None
                if isinstance(joint, kinds):
                    frame = side_frame(builder, body) @ placement.frames[own]
                    found.append((is_loose, Line(frame[:3, 3], frame[:3, 2])))
                elif isinstance(joint, FixedJoint3) and is_loose and other not in welded:
                    welded.append(cast(int, other))
        return found


def _foot(line: Line, centre: Floats, *, slides: bool) -> Line:
    """Level with the centre. A slide may be anywhere, so it passes through that."""
    on_axle = line.point + line.way * ((centre - line.point) @ line.way)
    return Line(centre if slides else on_axle, line.way)


def _animated_line(builder: ShotBuilder, side: int, centre: Floats, *, slides: bool) -> Line | None:
    """The way that scenery's animation moves it most in one frame, if it does."""
    poses = builder.samples.rigid[builder.nodes[side]]
    steps = matrices.inverse(poses[:-1]) @ poses[1:]
    if not len(steps):
        return None
    ways = steps[:, :3, 3] if slides else matrices.to_quaternions(steps)[:, 1:]
    sizes, start = np.linalg.norm(ways, axis=1), side_frame(builder, side)
    if sizes.max() < matrices.EXACT_TOLERANCE:
        return None
    way = start[:3, :3] @ matrices.unit(ways[sizes.argmax()])
    return _foot(Line(start[:3, 3], way), centre, slides=slides)


def _own_axis(builder: ShotBuilder, side: Any, *, longest: bool) -> Floats:
    """Of its bounds: the longest side, or else the one that is unlike the other two."""
    node = builder.nodes[side]
    sizes = np.ptp(np.array(node.obj.bound_box) @ builder.samples.stretch(node).T, axis=0)
    chosen = (sizes if longest else np.abs(sizes - np.median(sizes))).argmax()
    return side_frame(builder, side)[:3, chosen]


def _gear_sense(a: Floats, b: Floats, between: Floats) -> float:
    """1 if the two turn opposite ways about these axles when they mesh, and otherwise -1."""
    between = matrices.unit(between)
    spur_or_bevel = matrices.cross(a, between) @ matrices.cross(b, between)
    on_one_axle, worm = a @ b, matrices.cross(a, b) @ between
    return _first_sign(spur_or_bevel, on_one_axle, worm)


def _rack_sense(axle: Floats, slide: Floats, between: Floats) -> float:
    """1 if the rim that faces the rack runs along the slide. A screw is right-handed."""
    aside = matrices.unit(between - slide * (between @ slide) - axle * (between @ axle))
    return _first_sign(matrices.cross(axle, aside) @ slide, -axle @ slide)


def _first_sign(*measures: Any) -> float:
    return next((float(np.sign(each)) for each in measures if abs(each) > _SLIGHT), 1.0)


def onto_path(
    builder: ShotBuilder, placement: JointPlacement
) -> tuple[JointPlacement, dict[str, Any], float]:
    """With B held by the curve's nearest point, so that it starts where it stands. Also returns
    the solver's fields for the curve, and the way along it to that point."""
    empty, settings = placement.empty, tumble_of(placement.empty).joint
    if settings.path is None:
        raise SceneError(f'The joint "{empty.name}" has no Path. Choose a curve for it', empty)
    line = line_of(builder, settings.path, empty)
    starts = np.array([side_frame(builder, side) for side in placement.sides])
    frame = starts[1] @ placement.frames[1]
    if builder.plane is not None:
        line[:, builder.plane.depth] = frame[builder.plane.depth, 3]
        if not line_length(line):
            raise SceneError(f'The path of "{empty.name}" points at the viewer. Turn it', empty)
    share, into = nearest_shares(line, frame[:3, 3], 0.0)[0], matrices.inverse(starts)
    frame[:3, 3], closed = point_at(line, share), is_lap(line)
    points = matrices.transform(into[0], line[:-1] if closed else line)
    fields = {"points": points, "closed": closed, "align": settings.use_align}
    return placement._replace(frames=into @ frame), fields, share * line_length(line)


def warn_of_moving_pulleys(builder: ShotBuilder, empty: Object) -> None:
    settings = tumble_of(empty).joint
    for node in map(Node, filter(None, (settings.over_a, settings.over_b))):
        places = builder.samples.world[node][:, :3, 3]
        if builder.host(node) not in (None, node) or not np.allclose(places, places[0]):
            builder.warn(
                empty,
                f'The rope of "{empty.name}" runs over {node.label} where that is on the first '
                "frame, though it moves. For a pulley that moves, use Make Rope",
            )
