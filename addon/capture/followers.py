"""The parts that steer with a wheel. They are keyed, but the simulation does not see them move."""

import numpy as np
from bpy.types import Depsgraph, Object

from ...solver.algebra.arrays import Floats
from ..authoring.vehicles.discs import Disc
from ..authoring.vehicles.followers import AT_HUB, HUGGING, fork_line
from ..authoring.vehicles.surfaces import surface_of
from ..properties.access import followers_of, tumble_of
from .draft import Draft, Follower
from .nodes import Node
from .problems import check_keyable


def add_followers(draft: Draft, chassis: Object, discs: list[Disc], depsgraph: Depsgraph) -> None:
    followers = followers_of(chassis)
    for disc in discs:
        own = [obj for obj in followers if tumble_of(obj).mount.wheel == disc.surface.obj]
        points = {obj: _points(obj, depsgraph) for obj in own}
        reach = {obj: disc.offsets(points[obj])[1] / disc.radius for obj in own}
        hinged = [obj for obj in own if reach[obj].max() > HUGGING]
        fork = min(hinged, key=lambda obj: reach[obj].min(), default=None)
        line = fork_line(points[fork], disc) if fork else None
        for obj in own:
            check_keyable(obj)
            draft.check_scale(Node(obj))
            each = Follower(Node(obj), Node(disc.surface.obj), line, "FREELY")
            if obj in hinged:
                each = each._replace(springs="ALONG_FORK" if reach[obj].min() < AT_HUB else "NOT")
            draft.followers.append(each)


def _points(obj: Object, depsgraph: Depsgraph) -> Floats:
    """With all that hangs under it, or its origin if none of that shows."""
    family = (obj, *obj.children_recursive)
    surfaces = filter(None, (surface_of(each, depsgraph) for each in family))
    origin = np.array(obj.matrix_world)[None, :3, 3]
    return np.concatenate([each.points for each in surfaces] or [origin])
