"""Fit Ragdoll: read the rig, plan its parts, shape and weigh them, and only then store them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from .....solver.algebra.arrays import Floats
from .....solver.algebra.checks import LARGEST
from ....blender import matrices
from ....blender.bone_hierarchy import bone_above
from ....blender.errors import SceneError, scene_errors
from ....blender.evaluation import scene_context, scene_of
from ....blender.scene_settings import metres_per_unit, plane_of
from ....properties.access import is_linked, tumble_of
from ....properties.bone_renames import follow_renames
from ....properties.bone_resizing import remember_sizes
from ....properties.ragdolls import ROLES, TRUNK, store_corners
from ....properties.watchers import unwatched
from .colliders import fit_colliders
from .generic_parts import body_bones, find_appendages, plan_generic, plan_selection
from .humanoid_limbs import Roles
from .humanoid_parts import plan_humanoid
from .humanoid_roles import (
    check_roles,
    find_roles,
    is_humanoid,
    is_nearly_humanoid,
    labels,
    missing,
)
from .masses import weigh
from .plan import Part, Plan, Shape
from .planar import fit_flat_colliders, flat_roles, pair_limbs, plan_flat_humanoid, press
from .planar_skin import FACINGS, View, read_artwork
from .skeleton import Skeleton, Symmetry, find_symmetry
from .skin import Skin, read_skin, unread_skin_warnings

KINDS = ("AUTO", "HUMANOID", "GENERIC")


def why_unfittable(armature: Any) -> str | None:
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


def check_request(
    armature: Any, kind: str, bones: Collection[str] | None, mass: float, facing: str
) -> None:
    if reason := why_unfittable(armature):
        raise SceneError(reason, armature)
    name = armature.name
    if kind not in KINDS:
        raise SceneError(
            f'"{name}" cannot be fitted as {kind!r}. Choose from {", ".join(KINDS)}', armature
        )
    if facing not in FACINGS:
        raise SceneError(
            f'"{name}" cannot face {facing!r}. Choose from {", ".join(FACINGS)}', armature
        )
    if not 0 <= mass <= LARGEST:
        raise SceneError(
            f'"{name}" cannot weigh {mass} kg. Give a mass, or 0 to suit its size', armature
        )
    if not armature.data.bones:
        raise SceneError(f'"{name}" has no bones. Add some in Edit Mode', armature)
    if bones is not None and not bones:
        raise SceneError(
            f'No bone of "{name}" is selected. Select some, or fit the whole rig', armature
        )
    for bone in bones or ():
        if bone not in armature.data.bones:
            raise SceneError(
                f'"{name}" has no bone "{bone}". Name only bones that it has', armature
            )


def check_scale(armature: Any) -> None:
    name = armature.name
    scales = matrices.scales(np.array(armature.matrix_world))
    if not (np.isfinite(scales).all() and scales.min() > 1e-6 * scales.max()):
        raise SceneError(
            f'"{name}" is scaled to nothing. Give it and its parents a scale above 0', armature
        )


def given_mapping(armature: Any) -> dict[str, str]:
    mapping = tumble_of(armature).ragdoll.mapping
    given = {role: name for role in ROLES if (name := getattr(mapping, role))}
    seen: dict[str, str] = {}
    for role, name in given.items():
        if name not in armature.data.bones:
            raise SceneError(
                f'The Mapping of "{armature.name}" gives "{name}" as the {ROLES[role]}, but there '
                "is no such bone. Choose another, or fit with Use Mapping off",
                armature,
            )
        if seen.setdefault(name, role) != role:
            raise SceneError(
                f'The Mapping of "{armature.name}" gives "{name}" as both the {ROLES[seen[name]]} '
                f"and the {ROLES[role]}. Choose a bone for each, or fit with Use Mapping off",
                armature,
            )
    return given


def store_parts(
    armature: Any,
    figure: Skeleton,
    parts: list[Part],
    shapes: dict[int, Shape],
    masses: dict[int, float],
) -> None:
    """Follow, strength and pushes are the artist's animation, so they stay."""
    for bone in armature.pose.bones:
        _forget(tumble_of(bone))
    names = {figure.names[part.bone] for part in parts}
    for part in parts:
        name, shape = figure.names[part.bone], shapes[part.bone]
        bone = armature.pose.bones[name]
        settings = tumble_of(bone)
        inward = matrices.rotation_of(np.array(bone.bone.matrix_local)).T
        settings.body.enabled, settings.body.mass = True, masses[part.bone]
        settings.body.center_of_mass = inward @ part.lean * shape.size.min() / 2
        _store_shape(settings.collider, shape, inward, figure.origins[part.bone])
        _store_joint(settings.joint, part, inward)
        if (
            part.parent is not None
            and bone_above(armature, name, names) != figure.names[part.parent]
        ):
            settings.joint.parent = figure.names[part.parent]
    tumble_of(armature).ragdoll.enabled = True


def store_mapping(armature: Any, figure: Skeleton, roles: Roles) -> None:
    for role in ROLES:
        name = figure.names[roles[role]] if role in roles else ""
        setattr(tumble_of(armature).ragdoll.mapping, role, name)


def _forget(settings: Any) -> None:
    for group, names in (
        (settings.body, ("enabled", "mass", "center_of_mass")),
        (settings.collider, settings.collider.keys()),
        (settings.joint, settings.joint.keys()),
    ):
        for name in list(names):
            if name == "points":
                store_corners(group.points, [])
            elif name in group.bl_rna.properties and group.is_property_set(name):
                group.property_unset(name)


def _store_shape(collider: Any, shape: Shape, inward: Floats, head: Floats) -> None:
    size = shape.size
    collider.shape, collider.offset = shape.type, inward @ (shape.middle - head)
    collider.rotation = Matrix((inward @ shape.axes).tolist()).to_euler()
    # All of them, so that another shape chosen later is about the right size.
    collider.size, collider.length, collider.radius = size, size[1], (size[0] + size[2]) / 4
    if shape.type == "HULL":
        store_corners(collider.points, list((shape.corners - shape.middle) @ shape.axes / size))


def _store_joint(stored: Any, part: Part, inward: Floats) -> None:
    joint = part.joint
    if joint is None:
        return
    stored.type, stored.axis = joint.type, inward @ joint.axis
    stored.use_limit, stored.lower, stored.upper = True, joint.lower, joint.upper
    stored.cone_axis = inward @ (joint.axis if joint.centre is None else joint.centre)
    if joint.centre is not None:
        stored.use_cone, stored.cone_angle = True, joint.cone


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
    bones: Iterable[str] | None = None,
    mass: float = 0.0,
    facing: str = "AUTO",
) -> FitReport:
    """Make a ragdoll of an armature, or of the `bones` named. A `mass` of 0 kg suits its size.

    `facing` is for a cut-out humanoid in a 2D scene: RIGHT, LEFT or FRONT.
    """
    if bones is not None:
        bones = [bones] if isinstance(bones, str) else list(bones)
    check_request(armature, kind, bones, mass, facing)
    with scene_context(scene_of(armature), [armature]):
        check_scale(armature)
        follow_renames()
        given = given_mapping(armature) if use_mapping and kind != "GENERIC" else {}
        chosen = None if bones is None else body_bones(armature, bones)
        figure, roles, warnings = _recognise(armature, kind, given, chosen, facing)
        warnings += unread_skin_warnings(armature) if figure.skin is None else []
    symmetry = pair_limbs(figure, figure.view) if figure.view else find_symmetry(figure)
    plan, humanoid = _plan(figure, symmetry, roles, chosen)
    shapes, masses = _flesh_out(figure, symmetry, plan, humanoid, _metres(armature))
    if (size := figure.size * _metres(armature)) > _HUGE:
        warnings.append(
            f'"{armature.name}" is about {size:.0f} m across, so it will seem to fall slowly. '
            "If that is not meant, scale it down and fit again"
        )
    total = sum(masses.values())
    masses = {bone: own * (mass or total) / total for bone, own in masses.items()}

    store_parts(armature, figure, plan.parts, shapes, masses)
    store_mapping(armature, figure, roles)
    remember_sizes(armature)
    names = [figure.names[part.bone] for part in plan.parts]
    return FitReport("HUMANOID" if roles else "GENERIC", names, mass or total, warnings)


def _recognise(
    armature: Any, kind: str, given: dict[str, str], chosen: list[str] | None, facing: str
) -> tuple[Skeleton, Roles, list[str]]:
    """The figure, its roles if it is a humanoid, and any warning."""
    skin, view = _read(armature, facing)
    figure = Skeleton(armature, skin, given.values(), chosen or (), view)
    if chosen and not any(figure.index[name] in figure.members for name in chosen):
        raise SceneError(
            f'The bone "{chosen[0]}" only carries "{armature.name}" about. Select the bones that '
            "are to be simulated, or fit the whole rig",
            armature,
        )
    if kind == "GENERIC":
        return figure, {}, []
    figure, roles = _read_as_humanoid(armature, figure, given, chosen or [])
    if kind == "HUMANOID" or given or is_humanoid(figure, roles):
        check_roles(figure, roles, armature)
        return figure, roles, []
    if chosen is None and is_nearly_humanoid(figure, roles):
        warning = (
            f'"{armature.name}" was fitted as Generic, as no bone was found for: '
            f"{labels(missing(roles))}. If it is a humanoid, name them in its Mapping"
        )
        return figure, {}, [warning]
    return figure, {}, []


def _plan(
    figure: Skeleton, symmetry: Symmetry | None, roles: Roles, chosen: list[str] | None
) -> tuple[Plan, Plan | None]:
    """What is to be simulated, and the whole humanoid if it is one."""
    view, humanoid = figure.view, None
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
        return press(plan, view), humanoid and press(humanoid, view)
    return plan, humanoid


def _flesh_out(
    figure: Skeleton, symmetry: Symmetry | None, plan: Plan, humanoid: Plan | None, metres: float
) -> tuple[dict[int, Shape], dict[int, float]]:
    """A part of a humanoid is as thick and as heavy as it is in the whole."""
    planned = {part.bone for part in plan.parts}
    rest = [part for part in (humanoid.parts if humanoid else ()) if part.bone not in planned]
    whole = Plan([*plan.parts, *rest], plan.up, plan.ground)
    with scene_errors():
        if figure.view is not None:
            shapes = fit_flat_colliders(figure, whole, figure.view)
        else:
            shapes = fit_colliders(figure, symmetry, whole)
        masses = weigh(whole, shapes, metres)
    return shapes, {bone: masses[bone] for bone in planned}


def _read(armature: Any, facing: str) -> tuple[Skin | None, View | None]:
    """Its skin, and the view if it is a cut-out. A solid figure is fitted as in any scene."""
    if (plane := plane_of(scene_of(armature))) is None:
        return read_skin(armature), None
    view = View.of(armature, plane, facing)
    if (artwork := read_artwork(armature, plane, view)) is not None:
        return artwork, view
    skin = read_skin(armature)
    return skin, view if skin is None and view.holds_bones(armature) else None


def _roles(figure: Skeleton, mapped: Roles) -> Roles:
    if figure.view is not None:
        return flat_roles(figure, figure.view, mapped)
    return find_roles(figure, find_symmetry(figure), mapped)


def _read_as_humanoid(
    armature: Any, figure: Skeleton, given: dict[str, str], chosen: list[str]
) -> tuple[Skeleton, Roles]:
    """Bones with no skin are passed over at first, but a limb may simply not be modelled."""
    mapped = {role: figure.index[name] for role, name in given.items()}
    roles = _roles(figure, mapped)
    if figure.skin is not None and missing(roles):
        bones = [*body_bones(armature, figure.names), *chosen]
        fuller = Skeleton(armature, figure.skin, given.values(), bones, figure.view)
        if is_humanoid(fuller, found := _roles(fuller, mapped)):
            return fuller, found
    return figure, roles


def _metres(armature: Any) -> float:
    """In one of the armature's own units."""
    scale = np.cbrt(abs(np.linalg.det(np.array(armature.matrix_world)[:3, :3])))
    return float(scale) * metres_per_unit(scene_of(armature))
