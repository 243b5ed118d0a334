"""Make Ragdoll: read the rig, plan its parts, shape and weigh them, and only then store them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from .....solver.algebra.arrays import Floats
from .....solver.algebra.checks import LARGEST
from ....blender import matrices
from ....blender.errors import SceneError, scene_errors
from ....blender.evaluation import scene_context, scene_of
from ....blender.hierarchy import bone_above
from ....blender.scene_settings import metres_per_unit
from ....properties.access import tumble_of
from ....properties.bone_renames import follow_renames
from ....properties.bone_resizing import remember_sizes
from ....properties.ragdolls import ROLES, TRUNK, store_corners
from ....properties.watchers import unwatched
from ..parts import check_editable, named_bones, reset_settings, rest_rotation
from .colliders import fit_colliders
from .generic_parts import body_bones, find_appendages, plan_generic, plan_selection
from .humanoid_parts import plan_humanoid
from .humanoid_roles import (
    Humanoid,
    check_humanoid,
    find_humanoid,
    is_nearly_complete,
    is_plausible,
)
from .masses import weigh
from .plan import Joint, Part, Plan, Shape
from .planar import find_planar_humanoid, fit_planar_colliders, plan_planar_humanoid, project_part
from .skeleton import Skeleton
from .skin_samples import read_skin, unread_skin_warnings

_KINDS = ("AUTO", "HUMANOID", "GENERIC")
_FACINGS = ("AUTO", "RIGHT", "LEFT", "FRONT")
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
    check_editable(armature)
    names = None if bones is None else [bone.name for bone in named_bones(armature, bones)]
    with scene_context(scene_of(armature), [armature]):
        if problem := _request_problem(armature, kind, names, mass, facing):
            raise SceneError(problem, armature)
        follow_renames()
        given = _given_mapping(armature) if use_mapping and kind != "GENERIC" else {}
        chosen = body_bones(armature, names or ())
        skeleton, body, warnings = _recognise(armature, kind, given, chosen)
        warnings += unread_skin_warnings(armature) if skeleton.skin is None else []
    scale = np.cbrt(abs(np.linalg.det(np.array(armature.matrix_world)[:3, :3])))
    metres = float(scale) * metres_per_unit(scene_of(armature))
    if skeleton.size * metres > _HUGE:
        warnings.append(
            f'"{armature.name}" is about {skeleton.size * metres:.0f} m across, so it will seem to '
            "fall slowly. If that is not meant, scale it down and fit again"
        )

    parts, whole = _plan(skeleton, body, {skeleton.index[name] for name in chosen}, facing)
    with scene_errors():
        view = skeleton.view
        shapes = (
            fit_planar_colliders(skeleton, whole, view) if view else fit_colliders(skeleton, whole)
        )
        masses = weigh(whole, shapes, metres)
    total = sum(masses[part.bone] for part in parts)
    masses = {bone: each * (mass or total) / total for bone, each in masses.items()}

    _store_parts(armature, skeleton, parts, _animated(skeleton, parts, whole), shapes, masses)
    for role in ROLES:
        name = skeleton.names[body.roles[role]] if body and role in body.roles else ""
        setattr(tumble_of(armature).ragdoll.mapping, role, name)
    remember_sizes(armature)
    names = [skeleton.names[part.bone] for part in parts]
    return FitReport("HUMANOID" if body else "GENERIC", names, mass or total, warnings)


def _request_problem(
    armature: Any, kind: str, bones: list[str] | None, mass: float, facing: str
) -> str | None:
    name, scales = armature.name, matrices.scales(np.array(armature.matrix_world))
    if kind not in _KINDS:
        return f'"{name}" cannot be fitted as {kind!r}. Choose from {", ".join(_KINDS)}'
    if facing not in _FACINGS:
        return f'"{name}" cannot face {facing!r}. Choose from {", ".join(_FACINGS)}'
    if not 0 <= mass <= LARGEST:
        return f'"{name}" cannot weigh {mass} kg. Give a mass, or 0 to suit its size'
    if not armature.data.bones:
        return f'"{name}" has no bones. Add some in Edit Mode'
    if bones == []:
        return f'No bone of "{name}" is selected. Select some, or fit the whole rig'
    if not (np.isfinite(scales).all() and scales.min() > 1e-6 * scales.max()):
        return f'"{name}" is scaled to nothing. Give it and its parents a scale above 0'
    return None


def _given_mapping(armature: Any) -> dict[str, str]:
    mapping = tumble_of(armature).ragdoll.mapping
    given = {role: name for role in ROLES if (name := getattr(mapping, role))}
    seen: dict[str, str] = {}
    for role, name in given.items():
        if name not in armature.data.bones:
            fault = f"the {ROLES[role]}, but there is no such bone. Choose another"
        elif seen.setdefault(name, role) != role:
            fault = f"both the {ROLES[seen[name]]} and the {ROLES[role]}. Choose a bone for each"
        else:
            continue
        message = f'The Mapping of "{armature.name}" gives "{name}" as {fault}'
        raise SceneError(f"{message}, or fit with Use Mapping off", armature)
    return given


def _recognise(
    armature: Any, kind: str, given: dict[str, str], chosen: list[str]
) -> tuple[Skeleton, Humanoid | None, list[str]]:
    """Its skeleton, the humanoid that it is, and any warning."""
    skin, view = read_skin(armature)
    skeleton = Skeleton(armature, skin, given.values(), chosen, view)
    if chosen and not any(skeleton.index[name] in skeleton.members for name in chosen):
        raise SceneError(
            f'The bone "{chosen[0]}" only carries "{armature.name}" about. Select the bones that '
            "are to be simulated, or fit the whole rig",
            armature,
        )
    if kind == "GENERIC":
        return skeleton, None, []
    body = _read_as_humanoid(skeleton, given)
    if skin is not None and body.missing:
        # Bones with no skin were passed over, but a limb may simply not be modelled.
        bones = [*body_bones(armature, skeleton.names), *chosen]
        fuller = _read_as_humanoid(Skeleton(armature, skin, given.values(), bones, view), given)
        body = fuller if is_plausible(fuller) else body
    if kind == "HUMANOID" or given or is_plausible(body):
        check_humanoid(body, armature)
        return body.skeleton, body, []
    if chosen or not is_nearly_complete(body):
        return skeleton, None, []
    warning = (
        f'"{armature.name}" was fitted as Generic, as no bone was found for: '
        f"{', '.join(body.missing)}. If it is a humanoid, name them in its Mapping"
    )
    return skeleton, None, [warning]


def _read_as_humanoid(skeleton: Skeleton, given: dict[str, str]) -> Humanoid:
    roles = {role: skeleton.index[name] for role, name in given.items()}
    if skeleton.view is not None:
        return find_planar_humanoid(skeleton, skeleton.view, roles)
    return find_humanoid(skeleton, roles)


def _plan(
    skeleton: Skeleton, body: Humanoid | None, chosen: set[int], facing: str
) -> tuple[list[Part], Plan]:
    """The parts to simulate, and a plan of those with the rest of the body, since a part is
    as thick and as heavy as it is in the whole."""
    view = skeleton.view
    if body is None:
        plan = plan_generic(skeleton, chosen or None)
        rest = _animated(skeleton, plan.parts, plan_generic(skeleton, None)) if chosen else []
    else:
        whole = (
            plan_planar_humanoid(body, view, facing) if view else plan_humanoid(body, body.stance())
        )
        if not chosen:
            trunk = {body.roles[role] for role in TRUNK if role in body.roles}
            chosen = {part.bone for part in whole.parts} | find_appendages(skeleton, whole, trunk)
        plan = plan_selection(skeleton, chosen, whole)
        planned = {part.bone for part in plan.parts}
        rest = [part for part in whole.parts if part.bone not in planned]
    parts = [project_part(part, view) if view else part for part in (*plan.parts, *rest)]
    return parts[: len(plan.parts)], Plan(parts, plan.up, plan.ground)


def _animated(skeleton: Skeleton, parts: list[Part], whole: Plan) -> list[Part]:
    """The rest of the body, but for what the parts carry."""
    simulated = {part.bone for part in parts}
    return [part for part in whole.parts if skeleton.nearest(part.bone, simulated) is None]


def _store_parts(
    armature: Any,
    skeleton: Skeleton,
    parts: list[Part],
    animated: list[Part],
    shapes: dict[int, Shape],
    masses: dict[int, float],
) -> None:
    """Follow, strength and pushes are the artist's animation, so they stay.

    The `animated` are stored in full, so that one can be made a part later.
    """
    for bone in armature.pose.bones:
        reset_settings(tumble_of(bone), ("use_collider", "collider", "joint"))
        reset_settings(tumble_of(bone).body, ("enabled", "mass", "center_of_mass"))
    names = {skeleton.names[part.bone] for part in parts}
    for part in (*parts, *animated):
        bone, shape = armature.pose.bones[skeleton.names[part.bone]], shapes[part.bone]
        settings, inward = tumble_of(bone), rest_rotation(bone).T
        settings.body.enabled, settings.body.mass = bone.name in names, masses[part.bone]
        settings.use_collider = True
        settings.body.center_of_mass = inward @ part.lean * shape.size.min() / 2
        _store_shape(settings.collider, shape, inward, skeleton.origins[part.bone])
        if part.joint is not None:
            _store_joint(settings.joint, part.joint, inward)
        parent = None if part.parent is None else skeleton.names[part.parent]
        if parent in names and bone_above(armature, bone.name, names) != parent:
            settings.joint.parent = parent
        if part.bone in skeleton.reversed:  # In the rig, the bones above it are nearer its tip.
            settings.joint.at_tail = True
            above = skeleton.parent[part.bone] if part.parent is None else part.parent
            settings.joint.parent = skeleton.names[above or 0]
    tumble_of(armature).ragdoll.enabled = True


def _store_shape(collider: Any, shape: Shape, inward: Floats, head: Floats) -> None:
    size = shape.size
    collider.shape, collider.offset = shape.type, inward @ (shape.middle - head)
    collider.rotation = Matrix((inward @ shape.axes).tolist()).to_euler()
    # All of them, so that another shape chosen later is about the right size.
    collider.size, collider.length, collider.radius = size, size[1], (size[0] + size[2]) / 4
    if shape.type == "HULL":
        store_corners(collider.points, list((shape.corners - shape.middle) @ shape.axes / size))


def _store_joint(stored: Any, joint: Joint, inward: Floats) -> None:
    stored.type, stored.axis = joint.type, inward @ joint.axis
    stored.use_limit, stored.lower, stored.upper = True, joint.lower, joint.upper
    stored.cone_axis = stored.axis
    if joint.cone is not None:
        joint.cone.turned(inward).store(stored)
