"""Warnings of what a ragdoll's bake cannot show as it was simulated."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...blender import matrices
from ...properties.access import character_of, pose_bones
from ..nodes import Node, has_mixed_keys
from ..shot_builder import ShotBuilder
from .bone_dependencies import targets_of
from .poses import RagdollPoses

_STRETCHED = 0.05
"""A rig's own squash and stretch below this share is too slight to warn of."""


def warn_of_ragdoll(builder: ShotBuilder, poses: RagdollPoses) -> None:
    armature = poses.armature
    builder.warn(
        armature, *_uneven_scale(builder, poses), *_connections(poses), *_feedback(builder, poses)
    )
    if has_mixed_keys(armature, ("location", "rotation_", "scale", "delta_")):
        builder.warn(
            armature,
            f'The action that moves "{armature.name}" is mixed with the NLA, which the bake '
            "cannot repeat, so the ragdoll may be out of place. Push the action down to a strip",
        )


def _uneven_scale(builder: ShotBuilder, poses: RagdollPoses) -> Iterator[str]:
    armature, parts = poses.armature, list(poses.hierarchy.parts)
    sizes = np.array([matrices.scales(poses.mounts[name]) for name in parts])
    unevenness = (np.ptp(sizes, axis=2) / sizes.max(axis=2)).max(axis=1)
    if not matrices.has_uniform_scale(builder.samples.world[Node(armature)][0]):
        yield (
            f'"{armature.name}" is scaled unevenly, so its limbs change thickness as they turn. '
            "Give it one scale on all axes"
        )
    elif unevenness.max() > _STRETCHED and not poses.owns_its_bones:
        yield (
            f"The {Node(armature, parts[unevenness.argmax()]).label} is scaled unevenly, which "
            "skews the bones below it a little. Make the armature's data local and single-user, "
            "or turn off the rig's stretching"
        )


def _connections(poses: RagdollPoses) -> Iterator[str]:
    hierarchy = poses.hierarchy
    for name in hierarchy.parts:
        node, parent = Node(poses.armature, name), hierarchy.dependencies.parents.get(name, "")
        owner = hierarchy.owner(parent)
        stays = (
            owner in (name, hierarchy.joined.get(name)) if owner else name in hierarchy.hung_from
        )
        # A parent that hangs from this bone by its tail meets it just where it is connected.
        stays |= hierarchy.joined.get(parent) == name and hierarchy.turns_at_tail(parent)
        if node.owner.bone.use_connect and not stays:
            yield (
                f'The {node.label} is connected to "{parent}", so keys cannot move it away from '
                "there. Turn off Connected in Edit Mode, or join it to that bone"
            )


def _feedback(builder: ShotBuilder, poses: RagdollPoses) -> Iterator[str]:
    armature = poses.armature
    if not any(map(poses.tries, poses.hierarchy.parts)):
        return
    owners: list[Any] = [armature, *pose_bones(armature)]
    sources = [
        Node(target, bone if target.pose and bone in target.pose.bones else "")
        for owner in owners
        for constraint in owner.constraints
        if constraint.enabled
        for target, bone in targets_of(constraint)
        if target != armature
    ]
    own = (armature, character_of(armature))
    host = next((host for host in map(builder.host, sources) if host and host.obj not in own), None)
    if host is not None:
        yield (
            f'The animation of "{armature.name}" follows {host.label}, which is simulated, but '
            "Follow and Strength see it as if that had not moved. Parent it to that instead"
        )
