"""Which of a rig's bones a game gets, and which of them hangs from which."""

from typing import Any, NamedTuple

from ...authoring.ragdolls.fitting.skeleton import Skeleton
from ...blender.dependencies import reachable
from ...blender.hierarchy import bone_above

_AT_ORIGIN = 0.01
"""As a share of the skeleton's size."""


class GameSkeleton(NamedTuple):
    parents: dict[str, str | None]
    """Of each bone, the root first and the rest after their parents. A root with no name is one
    that the rig does not have."""
    pelvis: str
    """The bone whose travel is the figure's."""


def game_skeleton(rig: Any, *, needs_root: bool) -> GameSkeleton:
    """Its deform bones. They get a root if they have several tops, or if `needs_root`."""
    bones, body = rig.data.bones, Skeleton(rig, None, (), ())
    names = [bone.name for bone in bones if bone.use_deform] or bones.keys()
    parents: dict[str, str | None] = dict.fromkeys(names)
    for name in names:
        above = bone_above(rig, name, parents)
        # Two deform bones can each stand above the other, through their twins.
        if above and name not in reachable([above], lambda each: [parents[each]]):
            parents[name] = above
    trunk = max(map(body.subtree, body.roots()), key=len)
    pelvis = next((body.names[each] for each in trunk if body.names[each] in parents), names[0])
    if needs_root or list(parents.values()).count(None) > 1:
        root = _own_root(body, body.index[pelvis])
        parents = {name: above or root for name, above in parents.items()} | {root: None}
    tops = [name for name, above in parents.items() if above is None]
    order = reachable(tops, lambda name: [each for each in names if parents[each] == name])
    return GameSkeleton({name: parents[name] for name in order}, pelvis)


def _own_root(body: Skeleton, pelvis: int) -> str:
    """The bone that only carries the rig about, or no name if it has none."""
    top = body.rig_ancestry(pelvis)[-1]
    signs = body.words[top].is_root, abs(body.heads[top]).max() < _AT_ORIGIN * body.size
    return body.names[top] if (all(signs) if top == pelvis else any(signs)) else ""
