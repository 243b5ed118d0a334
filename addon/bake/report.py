"""What a bake has to tell, and the summary that the scene keeps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Scene

from ...solver import Looping, Recording
from ...solver.algebra.arrays import Flags, Floats
from ...solver.algebra.graphs import components
from ..blender import matrices
from ..blender.errors import SceneError
from ..blender.evaluation import view_layer_of
from ..blender.scene_settings import baked_frames, metres_per_unit
from ..blender.wording import length_text, list_text, node_text, pair_text
from ..capture.nodes import Node
from ..capture.shot_builder import ShotBuilder
from ..properties.access import tumble_of
from . import events
from .events import EventTable
from .ragdolls.controls.keys import Fallback
from .vehicles.report import DrivingReport, driving_report

_MOST_NAMED = 3
_MOST_ROWS = 5
"""Of each kind, in the report that the scene keeps."""
_LARGE_TURN = math.radians(10)
_WHY_ONCE = {
    Looping.ONE_WAY: "does not come back to where it began",
    Looping.BREAKS: "breaks",
    Looping.RELEASED: "is let go or caught, and stays so",
    Looping.NO_CYCLE: "follows an animation that is not a cycle",
}


class Overlap(NamedTuple):
    frame: int
    a: str
    b: str
    depth: float
    """In scene units."""
    bone_a: str = ""
    """Empty unless `a` is a ragdoll."""
    bone_b: str = ""


class JointGap(NamedTuple):
    frame: int
    joint: str
    """Its Empty, or its armature."""
    bone: str
    width: float
    """In scene units."""


class Fall(NamedTuple):
    """In the end it is below all scenery by more than its size, held by nothing, and sinking."""

    frame: int
    """The first on which it is below the scenery for good."""
    object: str


class Release(NamedTuple):
    """A blow knocked a ragdoll off its animation."""

    frame: int
    object: str


class Unlooped(NamedTuple):
    """It cannot loop, and so plays once, with all that is jointed to it."""

    object: str
    bone: str
    reason: str


@dataclass(frozen=True)
class BakeReport:
    bodies: int
    """How many were simulated and keyed. Each part of a ragdoll counts."""
    frames: int
    seconds: float
    warnings: list[str]
    impacts: list[events.Impact] = field(default_factory=list)
    entries: list[events.TriggerEntry] = field(default_factory=list)
    breaks: list[events.Break] = field(default_factory=list)
    cracks: list[events.Crack] = field(default_factory=list)
    worst_overlap: Overlap | None = None
    worst_gap: JointGap | None = None
    fallen: list[Fall] = field(default_factory=list)
    keys: int = 0
    """How many were written, counting each curve's."""
    releases: list[Release] = field(default_factory=list)
    unlooped: list[Unlooped] = field(default_factory=list)
    fallbacks: list[Fallback] = field(default_factory=list)
    driving: DrivingReport = field(default_factory=DrivingReport)


def make_report(builder: ShotBuilder, recording: Recording, table: EventTable) -> BakeReport:
    """With no time or keys yet."""
    driving = driving_report(builder, recording)
    return BakeReport(
        builder.simulated_count,
        len(builder.samples.frames),
        0.0,
        [
            *builder.warnings,
            *loop_warnings(builder, recording),
            *driving.warnings(builder.samples.metres),
        ],
        table.of_kind(events.IMPACT, events.Impact),
        table.of_kind(events.TRIGGER, events.TriggerEntry),
        table.of_kind(events.BREAK, events.Break),
        table.of_kind(events.CRACK, events.Crack),
        _worst_overlap(builder, recording.faults),
        _worst_gap(builder, recording.faults),
        _find_falls(builder, recording),
        releases=[
            Release(builder.samples.frame_of(frame), builder.nodes[body].obj.name)
            for body, frame, _ in recording.releases.tolist()
        ],
        unlooped=[
            Unlooped(node.obj.name, node.bone, _WHY_ONCE[outcome])
            for node, outcome, _ in _loops(builder, recording)
            if outcome != Looping.LOOPS
        ],
        driving=driving,
    )


def _loops(builder: ShotBuilder, recording: Recording) -> list[tuple[Node, Looping, float]]:
    rows = recording.loops.tolist()
    return [(builder.nodes[body], outcome, turn) for body, outcome, _, turn in rows]


def loop_warnings(builder: ShotBuilder, recording: Recording) -> Iterator[str]:
    loops = _loops(builder, recording)
    for kind, reason in _WHY_ONCE.items():
        if labels := [node.label for node, outcome, _ in loops if outcome == kind]:
            yield f"What {reason} cannot loop, and plays once: {list_text(labels, _MOST_NAMED)}"
    if bent := [f"{n.label} by {math.degrees(t):.0f}°" for n, _, t in loops if t > _LARGE_TURN]:
        named = list_text(bent, _MOST_NAMED)
        yield (
            f"Motion that does not repeat was bent to close the loop: {named}. "
            "More damping, or another length of the cycle, needs less"
        )


def with_fallbacks(report: BakeReport, fallbacks: list[Fallback]) -> BakeReport:
    warnings = [each.text for each in fallbacks if each.has_controls]
    return replace(report, fallbacks=fallbacks, warnings=report.warnings + warnings)


def _worst_overlap(builder: ShotBuilder, faults: Floats) -> Overlap | None:
    if not faults["overlap"].any():
        return None
    frame = int(faults["overlap"].argmax())
    a, b = (int(faults[side][frame]) for side in "ab")
    bones = builder.nodes[a].bone, builder.nodes[b].bone
    depth = float(faults["overlap"][frame]) / builder.samples.metres
    return Overlap(
        builder.samples.frame_of(frame), builder.name_of(a), builder.name_of(b), depth, *bones
    )


def _worst_gap(builder: ShotBuilder, faults: Floats) -> JointGap | None:
    if not faults["gap"].any():
        return None
    frame = int(faults["gap"].argmax())
    side: Any = builder.shot.joints[joint := int(faults["joint"][frame])].b
    placement = builder.joint_placements.get(joint)
    obj, bone = Node(placement.empty) if placement else builder.nodes[side]
    width = float(faults["gap"][frame]) / builder.samples.metres
    return JointGap(builder.samples.frame_of(frame), obj.name, bone, width)


def report_lines(report: BakeReport, metres: float) -> list[str]:
    """What it found, in words. `metres` are per scene unit."""
    lines = []
    if overlap := report.worst_overlap:
        pair = pair_text(overlap.a, overlap.bone_a, overlap.b, overlap.bone_b)
        depth = length_text(overlap.depth * metres)
        lines.append(f"Worst overlap: {depth}, {pair} on frame {overlap.frame}")
    if gap := report.worst_gap:
        width, joint = length_text(gap.width * metres), node_text(gap.joint, gap.bone)
        lines.append(f"Worst joint gap: {width}, {joint} on frame {gap.frame}")
    lines += report.driving.lines(metres)
    lists = {
        "Broke": [(f'"{each.joint}"', each.frame) for each in report.breaks],
        "Glue broke": [(f'"{each.b}" from "{each.a}"', each.frame) for each in report.cracks],
        "Knocked down": [(f'"{each.object}"', each.frame) for each in report.releases],
        "Fell out of the world": [(f'"{each.object}"', each.frame) for each in report.fallen],
    }
    for title, found in lists.items():
        if found:
            texts = [f"{name} on frame {frame}" for name, frame in found]
            lines.append(f"{title}: {list_text(texts, _MOST_NAMED)}")
    return lines + [each.text for each in report.fallbacks if each.text not in report.warnings]


def store_report(scene: Scene, report: BakeReport) -> None:
    stored = tumble_of(scene).output.report
    stored.bodies, stored.frames, stored.seconds = report.bodies, report.frames, report.seconds
    stored.breaks, stored.cracks = len(report.breaks), len(report.cracks)
    stored.falls, stored.keys_written = len(report.fallen), min(report.keys, 2**31 - 1)
    stored.unlooped = len(report.unlooped)
    stored.rows.clear()
    for values in _rows(report, baked_frames(scene)[-1]):
        row = stored.rows.add()
        row.kind, row.frame, row.a, row.b, row.bone, row.length = values
        if row.kind == "OVERLAP" and report.worst_overlap:
            row.bone_b = report.worst_overlap.bone_b
    for fallback in report.fallbacks[:_MOST_ROWS]:
        row = stored.rows.add()
        row.kind, row.frame, row.reason = "BONES", baked_frames(scene).start, fallback.reason
        row.a, row.bone = fallback.object, fallback.bones[0]
    _store_driving(stored.rows, report.driving, metres_per_unit(scene))


def _store_driving(rows: Any, driving: DrivingReport, metres: float) -> None:
    strays = sorted(driving.strays, key=lambda stray: -stray.distance)
    for stray in strays[:_MOST_ROWS]:
        row = rows.add()
        row.kind, row.frame, row.a, row.length = "STRAY", *stray
        row.reason = length_text(stray.distance * metres) if strays[1:] else ""
    kinds: dict[str, list[Any]] = {
        "SLOW": driving.slowdowns,
        "DRIFT": driving.missed_drifts,
        "MARK": driving.missed_marks,
    }
    for kind, found in kinds.items():
        for each in found[:_MOST_ROWS]:
            row = rows.add()
            row.kind, row.frame, row.a, row.reason = (
                kind,
                each.frame,
                each.object,
                each.text(metres),
            )


def _rows(report: BakeReport, end: int) -> Iterator[tuple[str, int, str, str, str, float]]:
    if overlap := report.worst_overlap:
        yield "OVERLAP", overlap.frame, overlap.a, overlap.b, overlap.bone_a, overlap.depth
    if gap := report.worst_gap:
        yield "GAP", gap.frame, gap.joint, "", gap.bone, gap.width
    for broken in report.breaks[:_MOST_ROWS]:
        yield "BREAK", broken.frame, broken.joint, "", "", 0.0
    for crack in report.cracks[:_MOST_ROWS]:
        yield "CRACK", crack.frame, crack.a, crack.b, "", 0.0
    for release in report.releases[:_MOST_ROWS]:
        yield "RELEASE", release.frame, release.object, "", "", 0.0
    for once in report.unlooped[:_MOST_ROWS]:
        yield "ONCE", end, once.object, "", once.bone, 0.0
    for fall in report.fallen[:_MOST_ROWS]:
        yield "FALL", fall.frame, fall.object, "", "", 0.0


def show_report_row(scene: Scene, index: int) -> list[str]:
    """Go to the frame of a row of the report, and select its objects and its bone. Returns the
    names of those that could not be selected."""
    rows = tumble_of(scene).output.report.rows
    if not 0 <= index < len(rows):
        raise SceneError(f'The report of the scene "{scene.name}" has no such row. Bake again')
    row = rows[index]
    layer: Any = view_layer_of(scene)
    scene.frame_set(row.frame)
    found = {name: layer.objects.get(name) for name in (row.a, row.b) if name}
    shown = [
        obj
        for obj in found.values()
        if obj is not None and obj.visible_get(view_layer=layer) and not obj.hide_select
    ]
    if shown:
        for other in list(layer.objects.selected):
            other.select_set(False, view_layer=layer)
        for obj in shown:
            obj.select_set(True, view_layer=layer)
        if bpy.context.mode == "OBJECT":
            layer.objects.active = shown[-1]
    for name, bone in ((row.b, row.bone_b), (row.a, row.bone)):
        rig: Any = found.get(name)
        if rig in shown and rig.pose and bone in rig.pose.bones:
            tumble_of(rig).ragdoll.active_bone_index = rig.pose.bones.find(bone)
            layer.objects.active = rig if bpy.context.mode == "OBJECT" else layer.objects.active
    return [name for name, obj in found.items() if obj not in shown]


def _find_falls(builder: ShotBuilder, recording: Recording) -> list[Fall]:
    """The earliest first. A ragdoll counts once."""
    up = -matrices.unit(_last_gravity(builder))
    if not up.any() or recording.frame_count < 2:
        return []
    heights = recording.positions @ up
    bottom = _lowest_scenery(builder, up, heights[0].min())
    lost = (heights[-1] < bottom) & (heights[-1] < heights[-2]) & ~_is_supported(builder, recording)
    found = {}
    for index in filter(builder.moves, np.flatnonzero(lost).tolist()):
        piece, node = builder.pieces.get(index), builder.nodes[index]
        size = np.linalg.norm(piece.size if piece else np.ptp(_corners(builder, node)[0], axis=0))
        if heights[-1, index] < bottom - size:
            since = len(heights) - int(np.append(heights[::-1, index] >= bottom, True).argmax())
            found[index] = Fall(builder.samples.frame_of(since), builder.name_of(index))
    earliest = {fall.object: fall for fall in sorted(found.values(), reverse=True)}
    return sorted(earliest.values())


def _last_gravity(builder: ShotBuilder) -> Floats:
    keyed = (track.values[-1] for track in builder.shot.tracks if track.target == "world")
    return np.array(next(keyed, builder.shot.settings.gravity), float)


def _lowest_scenery(builder: ShotBuilder, up: Floats, otherwise: float) -> float:
    """The height of the lowest scenery, on any frame."""
    simulated = set(builder.simulated)
    scenery = (
        node for node, index in builder.indices.items() if builder.nodes[index] not in simulated
    )
    lows = [float((_corners(builder, node) @ up).min()) for node in scenery]
    for index, piece in builder.pieces.items():
        if (each := builder.shot.bodies[index]).body is None and each.collider is not None:
            turn = matrices.from_quaternions(np.array(each.rotation))
            middle = each.position + turn @ each.collider.offset
            lows.append(float(middle @ up - np.linalg.norm(piece.size) / 2))
    return min(lows, default=otherwise)


def _corners(builder: ShotBuilder, node: Node) -> Floats:
    """(frames or 1, corners, 3), in metres."""
    box: Any = [(0, 0, 0), (0, node.owner.bone.length, 0)] if node.bone else node.obj.bound_box
    world = builder.samples.world[node] * builder.samples.metres
    return np.array(box) @ world[:, :3, :3].swapaxes(1, 2) + world[:, None, :3, 3]


def _is_supported(builder: ShotBuilder, recording: Recording) -> Flags:
    """Whether each body ends up led by its animation, or jointed to what is, or to the world."""
    shot, world = builder.shot, len(builder.shot.bodies)
    fixed = [
        each.body is None
        or bool(each.motion and each.motion.followed is not None and each.motion.followed[-1])
        for each in shot.bodies
    ]
    for limb in (limb for rig in shot.rigs for limb in rig.limbs):
        fixed[limb.body] = bool(np.ravel(limb.follow)[-1] > 0)
    broken = set(recording.breaks["joint"].tolist())
    enabled = {
        track.index: track.values[-1]
        for track in shot.tracks
        if (track.target, track.setting) == ("joint", "enabled")
    }
    edges: list[Any] = [(index, world) for index in (*np.flatnonzero(fixed), world)]
    edges += [
        [world if side is None else side for side in (joint.a, joint.b)]
        for index, joint in enumerate(shot.joints)
        if index not in broken and enabled.get(index, joint.enabled)
    ]
    labels = components(np.array(edges).T, world + 1)
    return labels[:-1] == labels[-1]
