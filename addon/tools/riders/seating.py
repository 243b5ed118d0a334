"""Seat a ragdoll in a vehicle, and take it out again."""

import math
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Floats
from ...authoring.ragdolls.fitting.fit import fit_ragdoll
from ...authoring.ragdolls.parts import check_editable, has_free_root, has_parts
from ...authoring.ragdolls.presets import missing_roles
from ...authoring.vector_math import frame_along
from ...authoring.vehicles.cabin import Cabin, read_cabin
from ...authoring.vehicles.model import check_unbaked, check_vehicle
from ...authoring.vehicles.mounting import set_parent
from ...authoring.vehicles.seats import Seat, find_seats
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.evaluation import on_first_frame, scene_context, scene_of, view_layer_of
from ...blender.hierarchy import lineage
from ...blender.modes import check_not_tweaking
from ...blender.scene_settings import metres_per_unit, plane_of
from ...capture.ragdolls.hierarchy import PartHierarchy
from ...properties.access import (
    armatures_of,
    character_of,
    chassis_of,
    components_of,
    is_linked,
    is_ragdoll,
    ragdoll_bones,
    tumble_of,
    wheels_of,
)
from ...properties.ragdolls import part_roles
from ...properties.riders import is_seated
from ..settle.placement import place_all, why_immovable
from . import unseated_state
from .posing import pose_parts
from .sitting_pose import Figure

_SETTINGS = {
    "enabled": True,
    "follow": 1.0,
    "sway": 0.5,
    "release_on_hit": True,
    "velocity": (0.0, 0.0, 0.0),
}
_CRASH = 3.0
"""In m/s, for a rider of a person's size."""
_SITTING, _POSED = math.radians(45), math.radians(10)
"""How far its thighs are bent if it sits, and some limb if it has been posed at all."""


@dataclass(frozen=True)
class RiderReport:
    seat: str
    """DRIVER, PASSENGER, or OWN if it stays as it was placed and posed."""
    warnings: list[str]


def seat_rider(armature: Object, chassis: Object) -> RiderReport:
    """Have a ragdoll ride a vehicle until a crash throws it. A rig with no parts is fitted first.

    One that is posed in the vehicle stays so. Any other is posed on the first free seat.
    """
    chassis, scene = chassis_of(chassis) or chassis, scene_of(chassis)
    _check(armature, chassis)
    members = [armature, chassis, *components_of(chassis), *wheels_of(chassis)]
    with scene_context(scene, members), on_first_frame(scene):
        cabin, warnings = read_cabin(chassis, bpy.context.evaluated_depsgraph_get()), list[str]()
        if not has_parts(armature):
            warnings += fit_ragdoll(armature).warnings
            tumble_of(armature).ragdoll.property_unset("enabled")  # As Unseat is to leave it.
        seat = _choose_seat(scene, armature, chassis, cabin)
        if not is_seated(armature):
            _set_up(scene, armature)
        _mount(scene, armature, chassis)
        if seat is None:
            return RiderReport("OWN", warnings)
        warnings += _sit(scene, armature, cabin, seat)
    return RiderReport("PASSENGER" if seat.grips is None else "DRIVER", warnings)


def unseat_rider(armature: Object) -> None:
    """It gets back the parent, place, pose, animation and settings that it had."""
    check_editable(armature)
    if not is_seated(armature):
        raise SceneError(f'"{armature.name}" was not seated with Seat Rider', armature)
    check_not_tweaking(armature)
    check_unbaked([armature])
    skins = [obj for obj in armature.children if is_seated(obj) and not has_parts(obj)]
    for obj in (*skins, armature):
        unseated_state.restore(obj)


def _check(armature: Object, chassis: Object) -> None:
    check_editable(armature)
    check_vehicle(chassis)
    check_not_tweaking(armature)
    check_unbaked([armature])
    name, problem = armature.name, None
    if armature in lineage(chassis):
        problem = f'"{name}" carries "{chassis.name}", so it cannot ride it. Select a figure'
    elif (character := character_of(armature)) is not None:
        problem = f'"{name}" walks as the character "{character.name}". Set that to None first'
    elif has_parts(armature) and not has_free_root(armature):
        problem = f'Only some bones of "{name}" are fitted. Use Fit Whole Rig first'
    elif not abs(armature.matrix_world.determinant()) > 0:
        problem = f'The scale of "{name}" is zero. Give it one on every axis'
    if problem:
        raise SceneError(problem, armature)


def _scale(armature: Object) -> float:
    return float(matrices.scales(np.array(armature.matrix_world)).mean())


def _hips(armature: Object) -> Floats:
    """In the world. Of a creature, its first part."""
    roles, bones = part_roles(armature), ragdoll_bones(armature)
    thighs = [bone for bone in bones if roles.get(bone.name, "").startswith("thigh")]
    return np.mean([(armature.matrix_world @ bone.head)[:] for bone in thighs or bones[:1]], axis=0)


def _choose_seat(scene: Scene, armature: Object, chassis: Object, cabin: Cabin) -> Seat | None:
    """None if it is to stay as it is. One that was lifted over a seat takes the nearest."""
    inward, body, is_planar = matrices.inverse(cabin.frame), cabin.body, plane_of(scene) is not None
    hips, margin = matrices.transform(inward, _hips(armature)), cabin.radius
    is_over = (body.low - margin < hips) & (hips < body.high + np.array([1, 1, 6]) * margin)
    is_aboard = bool(is_over[:: 2 if is_planar else 1].all())
    if is_planar or missing_roles(armature):
        if is_aboard:
            return None
        why = "is in a 2D scene" if is_planar else "is no humanoid"
        raise _by_hand_error(armature, f'"{armature.name}" {why}, so it cannot be posed for you')
    figure = Figure(PartHierarchy(armature))
    build = figure.build(_scale(armature))
    others = (obj for obj in chassis.children_recursive if is_ragdoll(obj) and obj != armature)
    taken = [matrices.transform(inward, _hips(obj)) for obj in others if has_parts(obj)]

    def is_free(place: Floats) -> bool:
        return all(np.linalg.norm((place - each)[:2]) > 0.25 * build.metre for each in taken)

    ankles = matrices.transform(inward @ np.array(armature.matrix_world), figure.posed_ankles)
    is_lifted = is_aboard and ankles[:, 2].min() > build.sole + cabin.radius / 2
    is_posed = max(map(figure.bend, part_roles(armature).values())) > _POSED
    is_sitting = is_aboard and figure.bend("thigh_l", "thigh_r") > _SITTING
    if (is_sitting or (is_lifted and is_posed)) and is_free(hips):
        return None
    seats = [seat for seat in find_seats(cabin, build) if is_free(seat.hips)]
    if not seats:
        raise _by_hand_error(armature, f'"{chassis.name}" has no free seat for "{armature.name}"')
    if reason := why_immovable(armature):
        raise SceneError(f'"{armature.name}" cannot be moved to its seat: {reason}', armature)
    if is_lifted:
        return min(seats, key=lambda seat: float(np.linalg.norm((seat.hips - hips)[:2])))
    return seats[0]


def _by_hand_error(armature: Object, problem: str) -> SceneError:
    return SceneError(f"{problem}. Place and pose it in the vehicle, then Seat Rider", armature)


def _mount(scene: Scene, armature: Object, chassis: Object) -> None:
    """A skin that is not under its armature would stay behind, so it is put there."""
    skins = [obj for obj in scene.objects if armature in armatures_of(obj) and not is_linked(obj)]
    unseated_state.note_place(armature)
    set_parent(armature, chassis)
    for skin in skins:
        if armature not in lineage(skin):
            unseated_state.note_place(skin)
            set_parent(skin, armature)


def _set_up(scene: Scene, armature: Object) -> None:
    ragdoll, metres = tumble_of(armature).ragdoll, metres_per_unit(scene)
    settings, size = dict[str, object](_SETTINGS), 1.0
    if not missing_roles(armature):
        size = Figure(PartHierarchy(armature)).build(_scale(armature)).metre * metres
    settings["hit_speed"] = round(_CRASH * math.sqrt(size), 1) / metres
    unseated_state.note_settings(armature, settings)
    for name, value in settings.items():
        setattr(ragdoll, name, value)


def _sit(scene: Scene, armature: Object, cabin: Cabin, seat: Seat) -> list[str]:
    warnings, layer = [], view_layer_of(scene)
    unseated_state.note_pose(armature)
    if unseated_state.set_animation_aside(armature):
        warnings.append(f'The animation of "{armature.name}" is set aside until you unseat it')
    layer.update()
    hierarchy = PartHierarchy(armature)
    figure, linear = Figure(hierarchy), np.array(armature.matrix_world)[:3, :3]
    forward, _, up = matrices.unit(figure.axes @ linear.T)
    linear = frame_along(*cabin.frame[:3, [2, 0]].T) @ frame_along(up, forward).T @ linear
    world = matrices.compose(
        linear, matrices.transform(cabin.frame, seat.hips) - linear @ figure.hips
    )
    place_all(layer, {armature: world})
    inward, step = matrices.inverse(world) @ cabin.frame, -1 if matrices.is_mirrored(world) else 1
    pairs = {name: getattr(seat, name) for name in ("knees", "ankles", "grips")}.items()
    moved: Any = {
        n: matrices.transform(inward, pair)[::step] for n, pair in pairs if pair is not None
    }
    fingers = {} if seat.grips is None else figure.gripping()
    if not pose_parts(scene, hierarchy, figure.sitting(replace(seat, **moved)), fingers):
        warnings.append(f'Constraints keep "{armature.name}" from sitting. Finish its pose by hand')
    layer.update()
    return warnings
