"""Settle: simulate a fall, and keep only where it ends."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver.algebra import checks
from ....solver.algebra.arrays import Floats
from ....solver.algebra.tolerances import LONGEST_RUN
from ....solver.dynamics.world_settings import EARTH_GRAVITY
from ...bake.artist_state.authored import authored_state
from ...bake.artist_state.ownership import baked_objects
from ...bake.clear import clear_bake
from ...blender.errors import SceneError, scene_errors
from ...blender.evaluation import view_layer_of
from ...blender.object_types import has_geometry
from ...blender.scene_settings import effective_gravity, metres_per_unit, plane_of
from ...capture.wording import names_text
from ...properties.access import has_collider, is_vehicle, tumble_of, wheels_of
from .fall import Outcome, Prop, Survey, fall, grounds
from .placement import place
from .selection import SettleObjects, lineage, settle_objects

TIME_LIMIT = 10.0
_MOST_NAMED = 5


@dataclass(frozen=True)
class SettleReport:
    settled: list[str]
    """The names of the objects that were given a new place."""
    fallen: list[str]
    """Those that fell out of the world, and are left where they were."""
    moving: list[str]
    """Those of the settled that had not come to rest in time."""
    seconds: float
    """Of simulated time."""
    warnings: list[str]


def settle(
    scene: Scene,
    objects: Iterable[Object],
    *,
    time_limit: float = TIME_LIMIT,
    keep_hollows: bool = False,
) -> SettleReport:
    """Drop the objects onto whatever else is visible on the current frame, and key nothing.

    If any of them is baked, the bake is cleared and they drop from where they start.
    """
    with scene_errors():
        checks.positive(time_limit, "The time limit", high=LONGEST_RUN)
    objects = list(objects)
    for obj in objects:
        if scene.objects.get(obj.name) is None:
            raise SceneError(f'"{obj.name}" is not in the scene "{scene.name}". Link it there', obj)
    layer, baked = view_layer_of(scene), set(baked_objects(scene))
    outdated = any(above in baked for obj in objects for above in lineage(obj))
    with bpy.context.temp_override(scene=scene, view_layer=layer), scene_errors():
        # The bake stays until the fall has worked.
        with authored_state(scene, clearing=True) if outdated else nullcontext():
            cast = settle_objects(scene, objects)
            wanted, report = _drop(scene, cast, time_limit, "CONCAVE" if keep_hollows else "")
        if not report.settled:
            return report
        if outdated:
            report.warnings.extend(clear_bake(scene))
            report.warnings.append("The bake is cleared, since its start has changed. Bake again")
        if shifted := _place_all(layer, wanted):
            report.warnings.append(
                f"The keys of {_listed(shifted)} are unchanged, and Delta Transform holds the move"
            )
    return report


def _drop(
    scene: Scene, cast: SettleObjects, time_limit: float, automatic: str
) -> tuple[dict[Object, Floats], SettleReport]:
    """The world matrix for each object that is to be placed."""
    survey = Survey(bpy.context.evaluated_depsgraph_get(), metres_per_unit(scene))
    warnings, props = list(cast.warnings), []
    for obj, members in cast.groups.items():
        if solid := [each for each in members if _has_surface(survey, each, dropped=each == obj)]:
            props.append(Prop(survey, obj, solid))
    if not props:
        raise SceneError(warnings[0] if warnings else "Select an object that has a surface")
    obstacles = [Prop(survey, obj, [obj]) for obj in cast.obstacles if _has_surface(survey, obj)]
    gravity, plane = (
        effective_gravity(scene, np.array(scene.gravity) * scene.use_gravity),
        plane_of(scene),
    )
    if not gravity.any():
        gravity[plane.up if plane else 2] = min(EARTH_GRAVITY)
    if floors := grounds(props, obstacles, gravity):
        props = [prop for prop in props if prop not in floors]
        obstacles += [Prop(survey, obj, [obj]) for prop in floors for obj in prop.members]
        warnings.append(f"Kept {_listed([prop.obj.name for prop in floors])} still, as the ground")

    manager: Any = bpy.context.window_manager
    manager.progress_begin(0, 1)
    try:
        outcome = fall(
            props, obstacles, gravity, time_limit, automatic, manager.progress_update, plane
        )
    finally:
        manager.progress_end()

    moved = {prop.obj for prop in outcome.moves}
    wanted: dict[Object, Floats] = {}
    for prop in props:
        if not moved.isdisjoint(lineage(prop.obj)):  # What fell must not follow its parent.
            wheels = wheels_of(prop.obj) if is_vehicle(prop.obj) else []
            for obj in (prop.obj, *(each for each in wheels if prop.obj not in lineage(each))):
                wanted[obj] = outcome.moves.get(prop, np.eye(4)) @ survey.world(obj)
                wanted[obj][:3] /= survey.metres
    return wanted, _report(props, outcome, warnings)


def _has_surface(survey: Survey, obj: Object, *, dropped: bool = False) -> bool:
    """Faults in scenery that is no body are not the artist's concern here."""
    if not has_geometry(obj) or tumble_of(obj).collider.use_size:
        return True
    try:
        survey.world(obj)
        found = survey.reader.read(obj)
        return len(found.triangles) > 0 or found.radii is not None or dropped or has_collider(obj)
    except SceneError:
        if dropped and obj.type == "MESH":
            raise
        return False


def _place_all(layer: Any, wanted: dict[Object, Floats]) -> list[str]:
    """Parents first. Returns the names of those that a delta transform had to move."""

    def depth(obj: Object) -> int:
        return len(list(lineage(obj)))

    shifted = []
    for _, generation in groupby(sorted(wanted, key=depth), depth):
        layer.update()
        shifted += [obj.name for obj in generation if place(obj, wanted[obj])]
    layer.update()
    return shifted


def _report(props: list[Prop], outcome: Outcome, warnings: list[str]) -> SettleReport:
    fallen = [prop.obj.name for prop in props if prop not in outcome.moves]
    moving = [prop.obj.name for prop in outcome.restless]
    if moving:
        warnings.append(
            f"{_listed(moving)} had not come to rest after {outcome.seconds:.3g} s. "
            "Settle again, or raise the time limit"
        )
    if fallen:
        warnings.append(
            f"{_listed(fallen)} fell out of the world, and went back to the start. "
            "Put something visible underneath"
        )
    settled = [prop.obj.name for prop in outcome.moves]
    return SettleReport(settled, fallen, moving, outcome.seconds, warnings)


def _listed(names: list[str]) -> str:
    return names_text(names, _MOST_NAMED)
