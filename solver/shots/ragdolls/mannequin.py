"""Put a mannequin's parts into a shot."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ...rigs.ragdolls.spec import RagdollPart
from ..shot import Limb, Shot, ShotBody


def add_limbs(shot: Shot, parts: Iterable[RagdollPart]) -> list[Limb]:
    """Append the bodies and joints of `ragdoll_parts`. Returns their limbs, for a `Rig`."""
    limbs, bodies = [], {}
    for part in parts:
        body = bodies[part.name] = len(shot.bodies)
        shot.bodies.append(
            ShotBody(
                part.name, part.collider, part.body, position=part.position, rotation=part.rotation
            )
        )
        joint = None
        if part.joint is not None and part.parent is not None:
            joint = len(shot.joints)
            shot.joints.append(replace(part.joint, a=bodies[part.parent], b=body))
        is_leg = part.name.startswith(("thigh", "shin", "foot"))
        limbs.append(Limb(body, joint, bears_weight=is_leg, role=part.name))
    return limbs
