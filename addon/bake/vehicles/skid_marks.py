"""Skid marks: a ribbon curve for each unbroken skid, which grows as the tyre lays it."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Scene

from ....solver.algebra.arrays import Flags, Floats
from ...blender import actions, matrices
from ...blender.fcurves import fill_curve, interpolate_rows, subdivide_times
from ...capture.shot_builder import ShotBuilder
from ...properties.access import tumble_of
from ..artist_state import generated_objects
from ..artist_state.ownership import BAKE_MARK, new_bake
from .motion import VehicleMotion, WheelMotion

_NAME = "Skid Marks"
_FAINT, _PLAIN = 0.05, 0.3
"""A mark lasts while the skid is over the first, and is drawn if it reaches the second."""
_SPACING = 0.75
"""The most between points. This and the rest are in the wheel's radii."""
_LEAST_MOVE = 0.05
_SHORTEST = 1.0
_LIFT = 0.01
_RUBBER = (0.008, 0.008, 0.008, 1.0)


def lay_skid_marks(scene: Scene, builder: ShotBuilder, vehicle: VehicleMotion) -> None:
    bodies = builder.shot.bodies
    # The last is for a wheel in the air, whose ground is -1.
    still = np.array([*(not (one.body or one.motion or one.deformation) for one in bodies), False])
    for number, wheel in enumerate(vehicle.wheels):
        states = wheel.states
        # Marks that cross must not lie in one plane, or they flicker.
        lift = _LIFT * wheel.radius * (1 + number / len(vehicle.wheels))
        points = states["point"] / builder.samples.metres + lift * states["normal"]
        marking = (states["skid"] > _FAINT) & still[states["ground"]]
        for frames in _unbroken_runs(marking, states["normal"]):
            if states["skid"][frames].max() >= _PLAIN:
                times = builder.samples.frames.start + frames / wheel.steps
                _add_mark(scene, wheel, points[frames], states[frames], times)


def _unbroken_runs(marking: Flags, normals: Floats) -> Iterator[Any]:
    """Runs of frames. One also ends at a corner, as between a road and the side of its kerb."""
    joined = marking[:-1] & marking[1:] & ((normals[:-1] * normals[1:]).sum(axis=1) > 0.8)
    runs = np.split(np.arange(len(marking)), np.flatnonzero(~joined) + 1)
    return (frames for frames in runs if len(frames) > 1)


def _add_mark(
    scene: Scene, wheel: WheelMotion, points: Floats, states: Floats, times: Floats
) -> None:
    # A tyre that spins on the spot adds no points, which would have no direction.
    kept = [0]
    for frame, point in enumerate(points):
        if np.linalg.norm(point - points[kept[-1]]) > _LEAST_MOVE * wheel.radius:
            kept.append(frame)
    gaps = np.linalg.norm(np.diff(points[kept], axis=0), axis=1) / wheel.radius
    if gaps.sum() < _SHORTEST:
        return
    places = subdivide_times(np.arange(len(kept), dtype=float), gaps / _SPACING)
    normals = matrices.unit(interpolate_rows(states["normal"][kept], places))
    line = _smooth(points[kept], places, normals)

    curve: Any = bpy.data.curves.new(_NAME, "CURVE")
    curve.dimensions, curve.twist_mode, curve.extrude = "3D", "Z_UP", wheel.width / 2
    curve.use_path = False
    curve.materials.append(_rubber_material(scene))
    spline = curve.splines.new("POLY")
    spline.points.add(len(line) - 1)
    spline.points.foreach_set("co", np.column_stack([line - line[0], np.ones(len(line))]).ravel())
    spline.points.foreach_set("radius", np.sqrt(interpolate_rows(states["skid"][kept], places)))
    spline.points.foreach_set("tilt", _tilts(line, normals))
    laid = np.searchsorted(places, np.arange(len(kept))) / (len(line) - 1)
    _key_growth(curve, times[kept], laid)

    mark = bpy.data.objects.new(_NAME, curve)
    mark.location, mark.visible_shadow = line[0].tolist(), False
    source, home = wheel.node.obj, generated_objects.shared_collection(scene, _NAME)
    generated_objects.adopt(scene, mark, source, f"{source.name} Skid", home)


def _smooth(points: Floats, places: Floats, normals: Floats) -> Floats:
    """A Catmull-Rom spline, which bulges only along the ground and so cannot dip into it."""
    low = np.minimum(places.astype(int), len(points) - 2)
    share, chords = (places - low)[:, None], np.diff(points, axis=0)
    lengths = np.linalg.norm(chords, axis=1, keepdims=True)
    headings = np.gradient(points, np.concatenate([[0], np.cumsum(lengths)]), axis=0)
    leaving, arriving = (headings[low + end] * lengths[low] - chords[low] for end in (0, 1))
    bulge = share * (1 - share) * ((1 - share) * leaving - share * arriving)
    return (
        interpolate_rows(points, places) + bulge - normals * (bulge * normals).sum(1, keepdims=True)
    )


def _tilts(line: Floats, normals: Floats) -> Floats:
    """Blender extrudes upwards, so this turns each point until that lies along the ground."""
    ahead = matrices.unit(np.gradient(line, axis=0))
    side = matrices.unit(np.cross(ahead, (0, 0, 1)))
    across = np.cross(ahead, normals)
    return np.unwrap(np.arctan2((across * side).sum(1), (across * np.cross(side, ahead)).sum(1)))


def _key_growth(curve: Any, frames: Floats, shares: Floats) -> None:
    action = new_bake(_NAME)
    channelbag, handle = actions.ensure_slot(action, curve)
    fill_curve(actions.ensure_fcurve(channelbag, "bevel_factor_end"), frames, shares)
    actions.assign(curve.animation_data_create(), action, handle)


def _rubber_material(scene: Scene) -> Material:
    """That of the last bake's marks if there are any, so that the artist's changes stay."""
    for note in tumble_of(scene).extras:
        for slot in note.made.material_slots if note.made and note.made.type == "CURVE" else ():
            if slot.material is not None:
                return slot.material
    material: Any = bpy.data.materials.new(_NAME)
    material[BAKE_MARK] = True
    material.diffuse_color, material.roughness = _RUBBER, 0.9
    if material.node_tree is None:
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = _RUBBER
    shader.inputs["Roughness"].default_value = 0.9
    shader.inputs["Specular IOR Level"].default_value = 0.1
    return material
