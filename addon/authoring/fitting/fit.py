"""The whole fit: read the rig, plan its parts, shape and weigh them, and only then store them."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...basics import matrices
from ...basics.errors import SceneError, scene_errors
from ...basics.planes import plane_of
from ...basics.units import metres_per_unit
from ...properties.access import is_linked, tumble_of
from ...properties.mapping import ROLES, TRUNK
from ...properties.renames import follow_renames
from ...properties.watching import unwatched
from .appendages import find_appendages
from .artwork import read_artwork
from .by_names import Roles
from .colliders import fit_colliders
from .cutout import flat_roles, pair_limbs, plan_flat_humanoid, press
from .figure import Figure
from .flat_shapes import fit_flat_colliders
from .generic import plan_generic
from .humanoid import plan_humanoid
from .masses import weigh
from .parts import Plan
from .roles import check_roles, find_roles, is_humanoid, is_nearly_humanoid, labels, missing
from .selection import body_bones, plan_selection
from .skin import Skin, read_skin
from .storing import store_mapping, store_parts
from .symmetry import find_symmetry
from .view import FACINGS, View

KINDS = ("AUTO", "HUMANOID", "GENERIC")
_HUGE = 30.0
"""Metres. A model this size was probably made in centimetres."""


@dataclass(frozen=True)
class FitReport:
    kind: str
    """HUMANOID or GENERIC."""
    parts: list[str]
    """The names of the bones that are simulated."""
    mass: float
    warnings: list[str]


@unwatched()
def fit_ragdoll(
    armature: Object,
    *,
    kind: str = "AUTO",
    use_mapping: bool = True,
    bones: Collection[str] | None = None,
    mass: float = 0.0,
    facing: str = "AUTO",
) -> FitReport:
    """Make a ragdoll of an armature, or of the `bones` named. A `mass` of 0 kg suits its size.

    `facing` is for a cut-out humanoid in a 2D scene: RIGHT, LEFT or FRONT.
    """
    _check(armature, kind, bones, mass)
    if facing not in FACINGS:
        raise SceneError(
            f'"{armature.name}" cannot face {facing!r}. Choose from {", ".join(FACINGS)}'
        )
    follow_renames()
    given = _given_mapping(armature) if use_mapping and kind != "GENERIC" else {}
    chosen = None if bones is None else body_bones(armature, bones)
    skin, view = _read(armature, facing)
    figure = Figure(armature, skin, given.values(), chosen or (), view)
    if chosen and not any(figure.index[name] in figure.members for name in chosen):
        raise SceneError(
            f'The bone "{chosen[0]}" only carries "{armature.name}" about. Select the bones that '
            "are to be simulated, or fit the whole rig"
        )
    roles: Roles = {}
    warnings = []
    if kind != "GENERIC":
        figure, roles = _read_as_humanoid(armature, figure, given, chosen or [])
        if kind == "HUMANOID" or given or is_humanoid(figure, roles):
            check_roles(figure, roles, armature.name)
        else:
            if chosen is None and is_nearly_humanoid(figure, roles):
                warnings.append(
                    f'"{armature.name}" was fitted as Generic, as no bone was found for: '
                    f"{labels(missing(roles))}. If it is a humanoid, name them in its Mapping"
                )
            roles = {}
    symmetry = pair_limbs(figure, view) if view else find_symmetry(figure)
    humanoid = None
    if roles:
        humanoid = plan_flat_humanoid(figure, roles, view) if view else plan_humanoid(figure, roles)
    if chosen is not None:
        plan = plan_selection(figure, symmetry, {figure.index[n] for n in chosen}, humanoid)
    elif humanoid is not None:
        bones_of_body = {part.bone for part in humanoid.parts}
        extra = find_appendages(figure, humanoid, {roles[role] for role in TRUNK if role in roles})
        plan = plan_selection(figure, symmetry, bones_of_body | extra, humanoid)
    else:
        plan = plan_generic(figure, symmetry, None)

    if view is not None:
        plan, humanoid = press(plan, view), humanoid and press(humanoid, view)
    # A part of a humanoid is as thick and as heavy as it is in the whole.
    planned = {part.bone for part in plan.parts}
    rest = [part for part in (humanoid.parts if humanoid else ()) if part.bone not in planned]
    whole = Plan([*plan.parts, *rest], plan.up, plan.ground)
    with scene_errors():
        shapes = (
            fit_flat_colliders(figure, whole, view)
            if view
            else fit_colliders(figure, symmetry, whole)
        )
        masses = weigh(whole, shapes, _metres(armature))
    if (size := figure.size * _metres(armature)) > _HUGE:
        warnings.append(
            f'"{armature.name}" is about {size:.0f} m across, so it will seem to fall slowly. '
            "If that is not meant, scale it down and fit again"
        )
    total = sum(masses[bone] for bone in planned)
    masses = {bone: masses[bone] * (mass or total) / total for bone in planned}

    store_parts(armature, figure, plan.parts, shapes, masses)
    store_mapping(armature, figure, roles)
    names = [figure.names[part.bone] for part in plan.parts]
    return FitReport("HUMANOID" if roles else "GENERIC", names, mass or total, warnings)


def _read(armature: Any, facing: str) -> tuple[Skin | None, View | None]:
    """Its skin, and the view if it is a cut-out. A solid figure is fitted as in any scene."""
    if (plane := plane_of(_scene_of(armature))) is None:
        return read_skin(armature), None
    view = View.of(armature, plane, facing)
    if (artwork := read_artwork(armature, plane, view)) is not None:
        return artwork, view
    skin = read_skin(armature)
    return skin, view if skin is None and view.holds_bones(armature) else None


def _roles(figure: Figure, mapped: Roles) -> Roles:
    if figure.view is not None:
        return flat_roles(figure, figure.view, mapped)
    return find_roles(figure, find_symmetry(figure), mapped)


def _read_as_humanoid(
    armature: Any, figure: Figure, given: dict[str, str], chosen: list[str]
) -> tuple[Figure, Roles]:
    """Bones with no skin are passed over at first, but a limb may simply not be modelled."""
    mapped = {role: figure.index[name] for role, name in given.items()}
    roles = _roles(figure, mapped)
    if figure.skin is not None and missing(roles):
        bones = [*body_bones(armature, figure.names), *chosen]
        fuller = Figure(armature, figure.skin, given.values(), bones, figure.view)
        if is_humanoid(fuller, found := _roles(fuller, mapped)):
            return fuller, found
    return figure, roles


def obstacle_to_fit(armature: Any) -> str | None:
    """Why an object cannot be fitted at all, if it cannot."""
    if armature is None or armature.type != "ARMATURE":
        subject = "Nothing is active" if armature is None else f'"{armature.name}" is no armature'
        return f"{subject}. Select the character's armature"
    name = armature.name
    if armature.data.is_editmode:
        return f'"{name}" is in Edit Mode. Switch to Object Mode or Pose Mode'
    if is_linked(armature):
        return (
            f'"{name}" is linked from another file and cannot be edited. '
            "Use Object > Library Override > Make, or fit it in its own file"
        )
    return None


def _check(armature: Any, kind: str, bones: Collection[str] | None, mass: float) -> None:
    if reason := obstacle_to_fit(armature):
        raise SceneError(reason)
    name = armature.name
    if kind not in KINDS:
        raise SceneError(f'"{name}" cannot be fitted as {kind!r}. Choose from {", ".join(KINDS)}')
    if not (math.isfinite(mass) and mass >= 0):
        raise SceneError(f'"{name}" cannot weigh {mass} kg. Give a mass, or 0 to suit its size')
    if not armature.data.bones:
        raise SceneError(f'"{name}" has no bones. Add some in Edit Mode')
    if bones is not None and not bones:
        raise SceneError(f'No bone of "{name}" is selected. Select some, or fit the whole rig')
    for bone in bones or ():
        if bone not in armature.data.bones:
            raise SceneError(f'"{name}" has no bone "{bone}". Name only bones that it has')
    bpy.context.evaluated_depsgraph_get()  # A script may just have moved it.
    scales = matrices.scales(np.array(armature.matrix_world))
    if not (np.isfinite(scales).all() and scales.min() > 1e-6 * scales.max()):
        raise SceneError(f'"{name}" is scaled to nothing. Give it and its parents a scale above 0')


def _given_mapping(armature: Any) -> dict[str, str]:
    mapping = tumble_of(armature).ragdoll.mapping
    given = {role: name for role in ROLES if (name := getattr(mapping, role))}
    seen: dict[str, str] = {}
    for role, name in given.items():
        if name not in armature.data.bones:
            raise SceneError(
                f'The Mapping of "{armature.name}" gives "{name}" as the {ROLES[role]}, but there '
                "is no such bone. Choose another, or fit with Use Mapping off"
            )
        if seen.setdefault(name, role) != role:
            raise SceneError(
                f'The Mapping of "{armature.name}" gives "{name}" as both the {ROLES[seen[name]]} '
                f"and the {ROLES[role]}. Choose a bone for each, or fit with Use Mapping off"
            )
    return given


def _scene_of(armature: Any) -> Any:
    scene = bpy.context.scene
    return scene if scene in armature.users_scene else next(iter(armature.users_scene), scene)


def _metres(armature: Any) -> float:
    """In one of the armature's own units."""
    scale = np.cbrt(abs(np.linalg.det(np.array(armature.matrix_world)[:3, :3])))
    return float(scale) * metres_per_unit(_scene_of(armature))
