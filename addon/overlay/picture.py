"""What one viewport shows at this moment, as arrays."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Scene

from ...solver.algebra.arrays import Flags, Floats, Ints
from ...solver.shots.recording import State
from ..bake.current import Current, current
from ..basics.units import baked_frames, metres_per_unit
from ..properties.access import tumble_of
from . import glyphs
from .layout import Bundle, Layout

_STATES = {State.STATIC: "static", State.AWAKE: "awake", State.ASLEEP: "asleep"}
_SWITCHES = {"triggers": "colliders"}
_COLORS = {"travel": "limits"}
_NORMAL = 0.25
"""A contact's length, as a share of a typical body's reach."""


class Picture(NamedTuple):
    """Colours go by the ends of their settings' names, such as "awake"."""

    lines: dict[str, Floats]
    """(segments, 2, 3) in the world, by colour."""
    halos: Floats
    """The selected colliders again, since an orange outline would pass for Blender's own."""
    large: list[tuple[str, Bundle, Floats]]
    """Outlines that are left in their own coordinates, each with its colour and matrix."""


@np.errstate(all="ignore")
def picture(scene: Scene, layout: Layout, viewport: Any = None) -> Picture:
    settings, objects = tumble_of(scene).overlay, scene.objects[:]
    poses = layout.poses(scene, objects)
    visible, selected = _shown(layout, objects, viewport)
    wanted = selected | (settings.scope != "SELECTED")
    wanted[layout.members[selected[layout.members[:, 0]], 1]] = True
    shown, step = _recorded(scene)
    states = _states(scene, layout, objects, shown, step)
    present = (states != State.ABSENT) & np.isfinite(poses).all(axis=(1, 2))
    found, large, seen = defaultdict(list), [], np.zeros(len(poses), bool)
    for bundle in layout.bundles:
        layer, anchors = bundle.layer, bundle.anchors
        chosen = visible[bundle.people[:, 0]] & wanted[bundle.people].any(1) & present[anchors]
        if layer == "colliders":
            seen[anchors[chosen]] = True
        if not getattr(settings, f"show_{_SWITCHES.get(layer, layer)}"):
            continue
        if layer == "velocities" and not is_at_start(scene, objects, bundle.people[:, 0]):
            continue
        colors = {_COLORS.get(layer, layer): chosen}
        if layer == "colliders":
            colors = {name: chosen & (states[anchors] == state) for state, name in _STATES.items()}
            if not bundle.is_large and (picked := chosen & selected[bundle.people[:, 0]]).any():
                found["halos"].append(bundle.placed(poses, picked))
        for color, some in colors.items():
            if some.any() and bundle.is_large:
                large.append((color, bundle, poses[anchors[0]]))
            elif some.any():
                found[color].append(bundle.placed(poses, some))
    if shown and settings.show_contacts:
        found["contacts"].append(_contacts(scene, layout, shown, step, poses, seen))
    lines = {color: np.concatenate(each, dtype=np.float32) for color, each in found.items()}
    halos = lines.pop("halos", glyphs.NOTHING)
    return Picture({color: each for color, each in lines.items() if len(each)}, halos, large)


def is_at_start(scene: Scene, objects: list[Any], places: Any) -> bool:
    """Whether no simulation has yet moved the objects at these places."""
    if scene.frame_current_final <= baked_frames(scene).start:
        return True
    return not current(scene) and not any(objects[each].tumble.stash.is_set for each in places)


def _shown(layout: Layout, objects: list[Any], viewport: Any) -> tuple[Flags, Flags]:
    """Which objects are visible, and which selected. A last place stands for no object."""
    visible, selected = np.zeros((2, len(objects) + 1), bool)
    cast = [objects[place] for place in layout.cast]
    visible[layout.cast] = [obj.visible_get(viewport=viewport) for obj in cast]
    selected[layout.cast] = [obj.select_get() for obj in cast]
    return visible, selected


def _recorded(scene: Scene) -> tuple[Current | None, int]:
    """The recording and its frame, if it has got this far."""
    if (shown := current(scene)) is None or not shown.frames:
        return None, 0
    frame = min(max(scene.frame_current_final, shown.frames[0]), shown.frames[-1])
    step = round((frame - shown.frames[0]) * shown.steps)
    return (shown, step) if step < len(shown.recording.states) else (None, 0)


def _states(
    scene: Scene, layout: Layout, objects: list[Any], shown: Current | None, step: int
) -> Ints:
    states, sleepers = layout.states.copy(), layout.starts_asleep
    if is_at_start(scene, objects, sleepers[: len(objects)].nonzero()[0]):
        states[sleepers] = State.ASLEEP
    if shown is None:
        return states
    if layout.memory.get("nodes") is not shown.nodes:
        ids = {objects[place].name_full: int(layout.ids[place]) for place in layout.cast}
        rows = [layout.rows.get((ids.get(name, -1), bone), -1) for name, bone in shown.nodes]
        layout.memory.update(nodes=shown.nodes, rows=np.array(rows, int))
    rows, recorded = layout.memory["rows"], shown.recording.states[step]
    # A mesh whose faces change is several bodies, of which one is there at a time.
    for chosen in (rows >= 0, (rows >= 0) & (recorded != State.ABSENT)):
        states[rows[chosen]] = recorded[chosen]
    return states


def _contacts(
    scene: Scene, layout: Layout, shown: Current, step: int, poses: Floats, seen: Flags
) -> Floats:
    """Those that lie within the bounds of a collider that is `seen`."""
    every = shown.recording.contacts
    contacts = every[slice(*np.searchsorted(every["frame"], [step, step + 1]))]
    solids = [bundle for bundle in layout.bundles if bundle.layer == "colliders"]
    if not len(contacts) or not seen.any():
        return glyphs.NOTHING
    if "bounds" not in layout.memory:
        ends = [(each.lines.min((1, 2)), each.lines.max((1, 2))) for each in solids]
        anchors = np.concatenate([each.anchors for each in solids])
        layout.memory["bounds"] = anchors, *np.concatenate(ends, axis=1)
    anchors, low, high = layout.memory["bounds"]
    linear, moving = poses[anchors, :3, :3], layout.states[anchors] != State.STATIC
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
