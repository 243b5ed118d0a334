"""Refuse a fit that cannot be made, before anything is changed."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ....solver.algebra.checks import LARGEST
from ...basics import matrices
from ...basics.errors import SceneError
from ...properties.access import is_linked, tumble_of
from ...properties.mapping import ROLES
from .view import FACINGS

KINDS = ("AUTO", "HUMANOID", "GENERIC")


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


def check_request(
    armature: Any, kind: str, bones: Collection[str] | None, mass: float, facing: str
) -> None:
    if reason := obstacle_to_fit(armature):
        raise SceneError(reason)
    name = armature.name
    if kind not in KINDS:
        raise SceneError(f'"{name}" cannot be fitted as {kind!r}. Choose from {", ".join(KINDS)}')
    if facing not in FACINGS:
        raise SceneError(f'"{name}" cannot face {facing!r}. Choose from {", ".join(FACINGS)}')
    if not 0 <= mass <= LARGEST:
        raise SceneError(f'"{name}" cannot weigh {mass} kg. Give a mass, or 0 to suit its size')
    if not armature.data.bones:
        raise SceneError(f'"{name}" has no bones. Add some in Edit Mode')
    if bones is not None and not bones:
        raise SceneError(f'No bone of "{name}" is selected. Select some, or fit the whole rig')
    for bone in bones or ():
        if bone not in armature.data.bones:
            raise SceneError(f'"{name}" has no bone "{bone}". Name only bones that it has')


def check_scale(armature: Any) -> None:
    name = armature.name
    scales = matrices.scales(np.array(armature.matrix_world))
    if not (np.isfinite(scales).all() and scales.min() > 1e-6 * scales.max()):
        raise SceneError(f'"{name}" is scaled to nothing. Give it and its parents a scale above 0')


def given_mapping(armature: Any) -> dict[str, str]:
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
