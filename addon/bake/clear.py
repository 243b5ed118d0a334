"""Remove a bake, and all that it left with the scene."""

from collections.abc import Callable

from bpy.types import Scene

from ..blender.evaluation import refresh_frame
from ..properties.access import tumble_of
from ..properties.joints import forget_readings
from .artist_state import generated_objects, hidden_sources, snapshots
from .artist_state.authored import authored_state
from .artist_state.ownership import baked_objects, remove_unused_bakes
from .artist_state.stash import discard_stashes
from .markers import remove_markers
from .vehicles.motion_blur import restore_motion_steps

after_clear: list[Callable[[Scene], object]] = []
"""Told of each scene whose bake was removed."""


def clear_bake(scene: Scene) -> list[str]:
    """Remove the bake, and give every object its own animation and transform back, with the
    edits made since. Returns a warning for each that could not hold, which says where it is."""
    objects = baked_objects(scene)
    generated_objects.adopt_strays(scene, objects)
    with authored_state(scene, for_good=True, clearing=True) as restorer:
        discard_stashes(objects)
    remove_unused_bakes()
    with snapshots.ignoring_edits():
        generated_objects.remove_all(scene)
        hidden_sources.show_all(scene)
        refresh_frame(scene)
    restore_motion_steps(scene)
    forget_readings(scene)
    remove_markers(scene)
    for name in ("report", "events", "markers"):
        tumble_of(scene).output.property_unset(name)
    tumble_of(scene).property_unset("status")
    for listener in after_clear:
        listener(scene)
    snapshots.snapshot_scene(scene)
    return list(restorer.backup.messages.values())
