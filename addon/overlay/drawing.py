"""Choose the lines that a viewport shows at this moment, and draw them."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import blf
import bpy
import gpu as _gpu
import numpy as np
from bpy.types import Scene
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...solver.algebra.arrays import Flags, Floats, Ints
from ...solver.shots.recording import State
from ..authoring.ragdolls.selection import active_bone
from ..blender.evaluation import view_layer_of
from ..blender.scene_settings import baked_frames, metres_per_unit
from ..properties.access import tumble_of
from ..tools.live.current_recording import CurrentRecording, current_recording
from ..tools.ui_state import redraw
from . import glyphs
from .draw_cache import DrawCache, draw_cache_of
from .pieces import Outlines
from .wireframes import LineBatch, LineBuffers

gpu: Any = _gpu  # Its stubs say that every function returns nothing.

_STATES = {State.STATIC: "static", State.AWAKE: "awake", State.ASLEEP: "asleep"}
_SWITCHES = {"triggers": "colliders"}
_COLORS = {"travel": "limits"}
_NORMAL = 0.25
"""A contact's length, as a share of a typical body's reach."""
_WORK = 0.08
"""The seconds that one redraw may spend on wireframes."""
_RETURN = 0.1
_IDLE = 1.0
"""A script's edits are not announced, so look for them if a redraw comes after so long."""
_SOLIDS = ("static", "asleep", "awake", "triggers")
"""Surfaces hide these. All else is drawn in front."""
_ORDER = (*_SOLIDS, "glue", "limits", "joints", "centers", "contacts", "velocities")
_FAINT = 0.2
"""The opacity of a ragdoll's outlines, which would otherwise hide its skin."""
_HALO, _TEXT = 2.0, 13
"""In pixels."""
_NEARER = 0.002
"""Of its distance: how far a line is lifted off the surface that it lies on."""

_last_redraw = [0.0]


class VisibleLines(NamedTuple):
    """Colours go by the ends of their settings' names, such as "awake"."""

    lines: dict[str, Floats]
    """(segments, 2, 3) in the world, by colour."""
    faint: dict[str, Floats]
    """The outlines of the ragdolls' parts that are not active, likewise."""
    halos: Floats
    """The selected colliders again, since an orange outline would pass for Blender's own."""
    large: list[tuple[str, LineBatch, Floats]]
    """Outlines that are left in their own coordinates, each with its colour and matrix."""


def is_shown(context: Any) -> bool:
    return context.scene.tumble.overlay.enabled and context.space_data.overlay.show_overlays


def draw() -> None:
    context: Any = bpy.context
    if not is_shown(context):
        return
    buffers = refresh_draw_cache(context).buffers
    if buffers.batches:
        _paint(context, visible_lines(context.scene, buffers, context.space_data), buffers.memo)


def refresh_draw_cache(context: Any) -> DrawCache:
    cache, now = draw_cache_of(context.scene), time.perf_counter()
    playing = context.screen.is_animation_playing
    cache.stale |= now > _last_redraw[0] + _IDLE and not playing
    # The view layer's own graph is taken as it is: asking the context for it would evaluate it.
    done = cache.refresh(context.scene, context.view_layer.depsgraph, _WORK, playing=playing)
    _last_redraw[0] = time.perf_counter()
    if not done and not playing and not bpy.app.timers.is_registered(redraw_viewports):
        bpy.app.timers.register(redraw_viewports, first_interval=_RETURN)
    return cache


def redraw_viewports() -> None:
    redraw(views=True)


@np.errstate(all="ignore")
def visible_lines(scene: Scene, buffers: LineBuffers, viewport: Any = None) -> VisibleLines:
    settings, objects = tumble_of(scene).overlay, scene.objects[:]
    poses = buffers.poses(scene, objects)
    visible, selected = _visible_and_selected(buffers, objects, viewport)
    wanted = selected | (settings.scope != "SELECTED")
    wanted[buffers.members[selected[buffers.members[:, 0]], 1]] = True
    active = _active(scene, buffers)
    shown, step = _recording_step(scene)
    states = _states(scene, buffers, objects, shown, step)
    present = (states != State.ABSENT) & np.isfinite(poses).all(axis=(1, 2))
    found, large, seen = defaultdict(list), [], np.zeros(len(poses), bool)
    faint: dict[str, list[Floats]] = defaultdict(list)
    for batch in buffers.batches:
        layer, anchors, owners = batch.layer, batch.anchors, batch.object_places[:, 0]
        chosen = visible[owners] & wanted[batch.object_places].any(1) & present[anchors]
        if layer == "colliders":
            seen[anchors[chosen]] = True
        if not getattr(settings, f"show_{_SWITCHES.get(layer, layer)}"):
            continue
        if layer == "velocities" and not is_at_start(scene, objects, owners):
            continue
        if settings.use_active_only:
            chosen &= _is_active_detail(batch, *active)
        colors = {_COLORS.get(layer, layer): chosen}
        strong = np.ones(len(anchors), bool)
        if layer == "colliders":
            colors = {name: chosen & (states[anchors] == state) for state, name in _STATES.items()}
            if settings.use_active_only:
                strong = (anchors < len(objects)) | (anchors == active[1])
            if not batch.is_large and (picked := chosen & strong & selected[owners]).any():
                found["halos"].append(batch.in_world(poses, picked))
        for color, some in colors.items():
            if some.any() and batch.is_large:
                large.append((color, batch, poses[anchors[0]]))
                continue
            for into, these in ((found, some & strong), (faint, some & ~strong)):
                if these.any():
                    into[color].append(batch.in_world(poses, these))
    if shown and shown.pieces and settings.show_colliders:
        if buffers.memo.get("pieces", (None,))[0] is not shown.pieces:
            buffers.memo["pieces"] = shown.pieces, Outlines(shown.pieces)
        moved = buffers.memo["pieces"][1].recorded(shown.recording, step)
        found["awake"].append(moved / metres_per_unit(scene))
    if shown and settings.show_contacts:
        contacts = shown.recording.contacts
        found["contacts"].append(_contacts(scene, buffers, contacts, step, poses, seen))
    lines = _joined(found)
    halos = lines.pop("halos", glyphs.NOTHING)
    return VisibleLines(lines, _joined(faint), halos, large)


def _joined(found: dict[str, list[Floats]]) -> dict[str, Floats]:
    lines = {color: np.concatenate(each, dtype=np.float32) for color, each in found.items()}
    return {color: each for color, each in lines.items() if len(each)}


def _active(scene: Scene, buffers: LineBuffers) -> tuple[int | None, int | None]:
    """The place of the active object, and the row of its active bone."""
    if (obj := view_layer_of(scene).objects.active) is None:
        return None, None
    bone = active_bone(obj)
    return buffers.places.get(obj.session_uid), bone and buffers.rows.get(
        (obj.session_uid, bone.name)
    )


def _is_active_detail(batch: LineBatch, place: int | None, part: int | None) -> Flags:
    """Or no detail at all. An Empty's limits show while it or one of its bodies is active."""
    is_wanted = (batch.object_places == place).any(axis=1) | (batch.layer != "limits")
    return np.where(batch.parts < 0, is_wanted, batch.parts == part)


def is_at_start(scene: Scene, objects: list[Any], places: Any) -> bool:
    """Whether no simulation has yet moved the objects at these places."""
    if scene.frame_current_final <= baked_frames(scene).start:
        return True
    baked = (objects[each].tumble.stash.is_set for each in places)
    return not current_recording(scene) and not any(baked)


def _visible_and_selected(
    buffers: LineBuffers, objects: list[Any], viewport: Any
) -> tuple[Flags, Flags]:
    """For each object. A last place stands for no object."""
    visible, selected = np.zeros((2, len(objects) + 1), bool)
    watched = [objects[place] for place in buffers.watched]
    visible[buffers.watched] = [obj.visible_get(viewport=viewport) for obj in watched]
    selected[buffers.watched] = [obj.select_get() for obj in watched]
    return visible, selected


def _recording_step(scene: Scene) -> tuple[CurrentRecording | None, int]:
    """The recording and its frame, if it has got this far."""
    if (shown := current_recording(scene)) is None or not shown.frames:
        return None, 0
    frame = min(max(scene.frame_current_final, shown.frames[0]), shown.frames[-1])
    step = round((frame - shown.frames[0]) * shown.steps)
    return (shown, step) if step < len(shown.recording.states) else (None, 0)


def _states(
    scene: Scene,
    buffers: LineBuffers,
    objects: list[Any],
    shown: CurrentRecording | None,
    step: int,
) -> Ints:
    states, sleepers = buffers.states.copy(), buffers.starts_asleep
    if is_at_start(scene, objects, sleepers[: len(objects)].nonzero()[0]):
        states[sleepers] = State.ASLEEP
    if shown is None:
        return states
    if buffers.memo.get("nodes") is not shown.nodes:
        ids = {objects[place].name_full: int(buffers.ids[place]) for place in buffers.watched}
        rows = [buffers.rows.get((ids.get(name, -1), bone), -1) for name, bone in shown.nodes]
        buffers.memo.update(nodes=shown.nodes, rows=np.array(rows, int))
    rows, recorded = buffers.memo["rows"], shown.recording.states[step]
    # A mesh whose faces change is several bodies, of which one is there at a time.
    for chosen in (rows >= 0, (rows >= 0) & (recorded != State.ABSENT)):
        states[rows[chosen]] = recorded[chosen]
    drawn = rows[list(shown.pieces or ())]  # From the recording, and not where they start.
    states[drawn[drawn >= 0]] = State.ABSENT
    return states


def _contacts(
    scene: Scene, buffers: LineBuffers, every: Any, step: int, poses: Floats, seen: Flags
) -> Floats:
    """Those that lie within the bounds of a collider that is `seen`."""
    contacts = every[slice(*np.searchsorted(every["frame"], [step, step + 1]))]
    solids = [batch for batch in buffers.batches if batch.layer == "colliders"]
    if not len(contacts) or not seen.any():
        return glyphs.NOTHING
    if "bounds" not in buffers.memo:
        ends = [(each.lines.min((1, 2)), each.lines.max((1, 2))) for each in solids]
        anchors = np.concatenate([each.anchors for each in solids])
        buffers.memo["bounds"] = anchors, *np.concatenate(ends, axis=1)
    anchors, low, high = buffers.memo["bounds"]
    linear, moving = poses[anchors, :3, :3], buffers.states[anchors] != State.STATIC
    reach = np.linalg.norm(np.einsum("nij,nj->ni", linear, high - low), axis=1) / 2
    length = _NORMAL * float(np.nanmedian(reach[moving] if moving.any() else reach))
    points, normals = contacts["point"] / metres_per_unit(scene), contacts["normal"]
    # Every contact has a moving body in it, so all are shown if all of those are.
    if not seen[anchors[moving]].all():
        own = seen[anchors] & (moving | (not seen[anchors[moving]].any()))
        middles = np.einsum("nij,nj->ni", linear[own], (low + high)[own] / 2)
        middles += poses[anchors[own], :3, 3]
        halves = np.einsum("nij,nj->ni", np.abs(linear[own]), (high - low)[own] / 2) + 0.1 * length
        near = np.ones((len(points), len(middles)), bool)
        for axis in range(3):
            near &= np.abs(points[:, axis, None] - middles[:, axis]) <= halves[:, axis]
        points, normals = points[near.any(1)], normals[near.any(1)]
    marks = points[:, None, None] + glyphs.diamond(0.25 * length)
    # A normal is as much one body's as the other's, so it stands out on both sides.
    stems = np.stack([points - length * normals, points + length * normals], 1)
    return np.concatenate([stems, marks.reshape(-1, 2, 3)])


def gpu_batch(shader: Any, lines: Floats, memo: dict[Any, Any], name: object) -> Any:
    """Sent to the graphics card again only if the lines have changed."""
    before, batch = memo.get(name, (None, None))
    if before is not lines and not np.array_equal(before, lines):
        batch = batch_for_shader(shader, "LINES", {"pos": lines.reshape(-1, 3)})
    memo[name] = lines, batch
    return batch


@contextmanager
def line_shader() -> Iterator[Any]:
    """Bound, and blending. The graphics card's state is put back afterwards."""
    shader, state = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR"), gpu.state
    blend, test, writes_depth = state.blend_get(), state.depth_test_get(), state.depth_mask_get()
    state.blend_set("ALPHA")
    state.depth_mask_set(False)  # Or a faint pass would open the way for a strong one.
    shader.bind()
    shader.uniform_float("viewportSize", state.viewport_get()[2:])
    yield shader
    state.depth_mask_set(writes_depth)
    state.blend_set(blend)
    state.depth_test_set(test)


def stroke(shader: Any, batch: Any, color: Any, width: float, depth_test: str = "NONE") -> None:
    context: Any = bpy.context
    gpu.state.depth_test_set(depth_test)
    shader.uniform_float("lineWidth", width * context.preferences.system.pixel_size)
    shader.uniform_float("color", color)
    batch.draw(shader)


def draw_label(text: str, point: Floats, colour: Any, scale: float = 1.0) -> None:
    """Beside a point of the world, with a shadow."""
    context: Any = bpy.context
    place = location_3d_to_region_2d(context.region, context.region_data, point.tolist())
    if place is not None:
        size = _TEXT * context.preferences.system.ui_scale
        blf.size(0, size * scale)
        for (red, green, blue), shift in (((0, 0, 0), 1), (colour, 0)):
            blf.color(0, red, green, blue, 1)
            blf.position(0, place.x + size / 3 + shift, place.y + size / 3 - shift, 0)
            blf.draw(0, text)


def _paint(context: Any, shown: VisibleLines, memo: dict[Any, Any]) -> None:
    settings = context.scene.tumble.overlay
    parts: list[tuple[str, object, Floats, Matrix]] = []
    if len(shown.halos) and context.mode == "OBJECT":
        parts.append(("selected", "halos", shown.halos, Matrix()))
    parts += [(color, each, each.lines, Matrix(pose.tolist())) for color, each, pose in shown.large]
    parts += [(color, f"faint {color}", each, Matrix()) for color, each in shown.faint.items()]
    parts += [(each, each, shown.lines[each], Matrix()) for each in _ORDER if each in shown.lines]
    with line_shader() as shader, gpu.matrix.push_pop_projection():
        gpu.matrix.load_projection_matrix(_offset_projection(context.region_data))
        for color, name, lines, pose in parts:
            *rgb, alpha = getattr(settings, f"color_{color}")
            alpha *= _FAINT if lines is shown.faint.get(color) else 1.0
            passes, width = {"NONE": 1.0}, settings.line_width
            if color in _SOLIDS:
                passes = {"GREATER": settings.hidden_opacity, "LESS_EQUAL": 1.0}
            if color == "selected":
                passes, width = {"LESS_EQUAL": 1.0}, width + _HALO
            batch = gpu_batch(shader, lines, memo, name)
            with gpu.matrix.push_pop():
                gpu.matrix.multiply_matrix(pose)
                for depth_test, share in passes.items():
                    if alpha * share:
                        stroke(shader, batch, (*rgb, alpha * share), width, depth_test)


def _offset_projection(view: Any) -> Matrix:
    """The projection, with depths a little nearer."""
    projection = gpu.matrix.get_projection_matrix()
    if view.is_perspective:
        projection[2][3] *= 1 + _NEARER
    else:
        projection[2][3] += projection[2][2] * _NEARER * view.view_distance
    return projection
