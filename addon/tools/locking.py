"""Lock and unlock bakes."""

from collections.abc import Iterable

from bpy.types import Object, Scene

from ..bake.artist_state.retimed import check_not_retimed
from ..blender.dependencies import reachable
from ..blender.errors import SceneError
from ..capture.locks import baked_members, find_owners, is_locked, locked_members
from ..properties.access import own_parent, tumble_of
from .bake_status import status
from .bake_status.fingerprints import count_stale


def lock_bake(scene: Scene, objects: Iterable[Object]) -> list[Object]:
    """Keep the bake of each body, figure or vehicle that these belong to, until it is unlocked.

    Whatever baked thing they are parented to is locked too, since their keys are relative to it.
    Returns all that this has locked.
    """
    check_not_retimed(scene, "locked")
    members, owners, locked = baked_members(scene), find_owners(scene), locked_members(scene)
    chosen = {owners[obj] for obj in objects if owners.get(obj) in members}
    if not chosen:
        raise SceneError("Only a baked body, figure or vehicle can be locked. Bake, and select one")
    wanted = {above for owner in chosen for above in _hosts(owner, owners)}
    return _set_locks(
        scene, {o: own for o, own in members.items() if o in wanted and o not in locked}, True
    )


def unlock_bake(scene: Scene, objects: Iterable[Object] | None = None) -> list[Object]:
    """Of these and what is parented to them, or else of all. Their keys stay until the next bake or
    Clear. Returns all that this has unlocked."""
    owners = find_owners(scene)
    chosen = {owners.get(obj) for obj in (owners if objects is None else objects)}
    locked = locked_members(scene).items()
    return _set_locks(scene, {o: own for o, own in locked if chosen & _hosts(o, owners)}, False)


def locked_bakes(scene: Scene) -> list[Object]:
    """The bodies, figures and vehicles whose bake is locked."""
    return list(locked_members(scene))


def _hosts(owner: Object, owners: dict[Object, Object]) -> set[Object]:
    """It, and the owners that it hangs under."""
    above = reachable([owner], lambda obj: [own_parent(obj), obj.parent, owners.get(obj)])
    return {owners[obj] for obj in above if obj in owners}


def _set_locks(scene: Scene, members: dict[Object, list[Object]], value: bool) -> list[Object]:
    for obj in (obj for own in members.values() for obj in own if is_locked(obj) != value):
        tumble_of(obj).stash.is_locked = value
        obj.update_tag()  # So that Live and the panels hear of it.
    if members:
        count_stale(scene)
        status.invalidate()
    return list(members)
