"""The built-in multiplies two bodies' bounciness, and Tumble takes the larger.

So each body's value is multiplied by that of what it is most likely to hit.
"""

from typing import Any

import numpy as np

from ...basics.meshes import box_corners
from .notes import Notes
from .shapes import is_scenery

_NOTICED = 0.05
_TOUCHING = 0.1
"""The gap, as a share of its height, within which a body starts on the ground."""


def bounce_shares(bodies: list[Any], joined: set[Any], notes: Notes) -> dict[Any, float]:
    own = {obj: obj.rigid_body.restitution for obj in bodies}
    active = [obj for obj in bodies if not is_scenery(obj)]
    passive = [obj for obj in bodies if is_scenery(obj)]
    if not active or not any(own.values()):
        return dict.fromkeys(bodies, max(own.values(), default=0.0) if active else 1.0)
    ranked = sorted(active, key=own.__getitem__)
    # Scenery must not make the deadest body bounce.
    shares = dict.fromkeys(passive, own[ranked[0]])
    ground = max(passive, key=lambda obj: np.ptp(box_corners(obj), axis=0)[:2].prod(), default=None)
    for obj in active:
        rival = max((own[other] for other in ranked[-2:] if other != obj), default=0.0)
        if ground is None:
            shares[obj] = rival if len(active) > 1 else 1.0
        elif rival > own[ground] and (obj in joined or _stands_on(obj, ground)):
            shares[obj] = rival  # Newton's cradle, or billiards.
        elif own[ranked[0]] == own[ranked[-1]]:
            shares[obj] = min(own[other] for other in passive)  # The scenery's values do the rest.
        else:
            shares[obj] = own[ground]
    _note_changes(active, own, shares, notes)
    return shares


def _note_changes(
    active: list[Any], own: dict[Any, float], shares: dict[Any, float], notes: Notes
) -> None:
    places = {obj: place for place, obj in enumerate(own)}
    old = np.array(list(own.values()))
    new = old * [shares[obj] for obj in own]
    for obj in filter(own.get, active):
        place = places[obj]
        changes = np.delete(np.maximum(new, new[place]) - old * old[place], place)
        if (np.abs(changes) > _NOTICED).any():
            notes.add(
                obj,
                "bounces differently off some bodies, as a pair now takes the larger Bounciness "
                "and not the product. Check its Bounciness",
            )


def _stands_on(obj: Any, ground: Any) -> bool:
    heights = box_corners(obj)[:, 2]
    return bool(abs(heights.min() - box_corners(ground)[:, 2].max()) < _TOUCHING * np.ptp(heights))
