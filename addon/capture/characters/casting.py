"""What becomes of a character's own animation, its ragdoll and the colliders that it wears."""

from collections.abc import Container

import numpy as np
from bpy.types import Object

from ...basics import matrices
from ...properties import access
from ..draft import Draft
from ..nodes import Node
from ..samples import Samples
from ..selection import set_follow


def has_release(character: Object) -> bool:
    settings = access.tumble_of(character).character
    wanted = settings.use_release_frame or settings.use_release_speed
    return wanted and access.ragdoll_of(character) is not None


def idle_ragdolls(characters: list[Object]) -> set[Object | None]:
    """Those that their characters are never released into, whose bones a bake leaves alone."""
    return {access.ragdoll_of(obj) for obj in characters if not has_release(obj)}


def hold_at_start(samples: Samples, characters: list[Object], alone: Container[Object]) -> None:
    """The walk takes the place of a character's own motion, so all that it carries loses that."""
    for obj in sorted(characters, key=lambda obj: len(list(Node(obj).lineage()))):
        root = Node(obj)
        if obj in alone:
            continue
        if samples.moves(root):
            back = samples.rigid[root][0] @ matrices.inverse(samples.rigid[root])
            for node in [node for node in samples.world if root in node.lineage()]:
                samples.world[node] = back @ samples.world[node]
                samples.rigid[node] = back @ samples.rigid[node]
        if has_release(obj) and (armature := access.ragdoll_of(obj)) is not None:
            set_follow(samples, armature, np.ones(samples.count))


def without_worn(draft: Draft, bodies: list[Object]) -> list[Object]:
    """A character collides as its capsule alone."""
    kept = []
    for obj in bodies:
        host = draft.host(Node(obj))
        if host is None or host.bone or not access.is_character(host.obj):
            kept.append(obj)
        else:
            draft.warnings.append(
                f'"{obj.name}" is carried by the character {host.label}, which collides as its '
                "capsule alone. Set its body type to None, or make it active and use a joint"
            )
    return kept
