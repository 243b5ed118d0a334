"""Settle: simulate a fall, and keep only where it ends."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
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
from ...blender.hierarchy import lineage
from ...blender.scene_settings import effective_gravity
from ...blender.wording import names_text
from ...capture.colliders.shapes import ShapeFitter
from ...capture.locks import check_unlocked, locked_objects
from ...properties.access import is_vehicle, wheels_of
from .fall import Outcome, fall
from .placement import MOST_NAMED, delta_warnings, place_all
from .selection import Selection, select

TIME_LIMIT = 10.0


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
    check_unlocked(scene, objects)
    layer, baked = view_layer_of(scene), set(baked_objects(scene))
    outdated = any(above in baked for obj in objects for above in lineage(obj))
    with bpy.context.temp_override(scene=scene, view_layer=layer), scene_errors():
        # The bake stays until the fall has worked.
        with (
            authored_state(scene, locked_objects(scene), clearing=True)
            if outdated
            else nullcontext()
        ):
            selection, outcome = _drop(scene, objects, time_limit, keep_hollows=keep_hollows)
            wanted = _world_matrices(selection, outcome)
        report = _report(selection, outcome)
        if outdated and report.settled:
            report.warnings.extend(clear_bake(scene))
            report.warnings.append("The bake is cleared, since its start has changed. Bake again")
        report.warnings.extend(delta_warnings(place_all(layer, wanted)))
    return report


def _drop(
    scene: Scene, objects: list[Object], time_limit: float, *, keep_hollows: bool
) -> tuple[Selection, Outcome]:
    gravity = effective_gravity(scene, np.array(scene.gravity) * scene.use_gravity)
    shapes = ShapeFitter(bpy.context.evaluated_depsgraph_get())
    shapes.automatic = "CONCAVE" if keep_hollows else "AUTO"
    if not gravity.any():
        gravity[shapes.plane.up if shapes.plane else 2] = min(EARTH_GRAVITY)
    selection = select(scene, objects, shapes.reader, gravity)
    manager: Any = bpy.context.window_manager
    manager.progress_begin(0, 1)
    try:
        return selection, fall(
            scene, selection, shapes, gravity, time_limit, manager.progress_update
        )
    finally:
        manager.progress_end()


def _world_matrices(selection: Selection, outcome: Outcome) -> dict[Object, Floats]:
    """For each object that is to be placed."""
    wanted = {}
    for obj in (group.obj for group in selection.dropped):
        if not outcome.moves.keys().isdisjoint(lineage(obj)):  # What fell must stay behind.
            wheels = wheels_of(obj) if is_vehicle(obj) else []
            for each in (obj, *(wheel for wheel in wheels if obj not in lineage(wheel))):
                wanted[each] = outcome.moves.get(obj, np.eye(4)) @ np.array(each.matrix_world)
    return wanted


def _report(selection: Selection, outcome: Outcome) -> SettleReport:
    fallen = [each.obj.name for each in selection.dropped if each.obj not in outcome.moves]
    moving, warnings = [obj.name for obj in outcome.moving], selection.warnings
    if moving:
        warnings.append(
            f"{names_text(moving, MOST_NAMED)} had not come to rest after {outcome.seconds:.3g} s. "
            "Settle again, or raise the time limit"
        )
    if fallen:
        warnings.append(
            f"{names_text(fallen, MOST_NAMED)} fell out of the world, and went back to the start. "
            "Put something visible underneath"
        )
    settled = [obj.name for obj in outcome.moves]
    return SettleReport(settled, fallen, moving, outcome.seconds, warnings)
