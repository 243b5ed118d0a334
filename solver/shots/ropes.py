"""Put a rope into a shot."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ..algebra.errors import PhysicsError
from ..rigs.ropes.spec import RopeSpec, close_pairs, rope_links
from ..rigs.ropes.ties import Holder, tie
from .ragdolls.limbs import is_index
from .shot import Shot, ShotBody


def add_rope(
    shot: Shot, spec: RopeSpec, ties: Mapping[int, int | None] | None = None, name: str = "Rope"
) -> range:
    """Append its links and joints, and return the links' places among the bodies.

    `ties` gives the body, or None for the world, that holds each tied knot. The ends are 0 and -1.
    """
    links = rope_links(spec, planar=shot.plane is not None)
    bodies = range(len(shot.bodies), len(shot.bodies) + len(links))
    joints = [
        replace(each.joint, a=a, b=a + 1) for a, each in zip(bodies[:-1], links, strict=False)
    ]
    held, ignored = [], [*close_pairs(bodies, links[0].length, links[0].thickness)]
    for knot, body in (ties or {}).items():
        if body is not None and not is_index(body, len(shot.bodies)):
            raise PhysicsError(f"A rope is tied to body {body!r}, which does not exist")
        holder = Holder() if body is None else holder_of(shot.bodies[body])
        link, joint, buried = tie(links, knot, holder, shot.plane)
        held.append(replace(joint, a=body, b=bodies[link]))
        ignored += [(body, bodies[place]) for place in buried if body is not None]
    shot.bodies += [
        ShotBody(
            f"{name}/{n}", each.collider, each.body, position=each.position, rotation=each.rotation
        )
        for n, each in enumerate(links)
    ]
    shot.joints += [*joints, *held]
    shot.ignored_pairs += ignored
    return bodies


def holder_of(body: ShotBody) -> Holder:
    return Holder(body.collider, body.position, body.rotation)
