"""Remove a bake, and all that it left with the scene."""

from collections.abc import Callable
from contextlib import nullcontext

from bpy.types import Scene

from ..blender.evaluation import refresh_frame
from ..blender.wording import names_text
from ..capture.locks import locked_members, locked_objects
from ..properties.access import tumble_of
from ..properties.joints import forget_readings
from .artist_state import generated_objects, hidden_sources, retimed, snapshots
from .artist_state.authored import authored_state
from .artist_state.moves import keeping_moves
from .artist_state.ownership import baked_objects
from .artist_state.stash import discard_stashes
from .events import keep_events
from .keyframes import replacing_slots
from .markers import place_markers, remove_markers
from .vehicles.motion_blur import restore_motion_steps

after_clear: list[Callable[[Scene], object]] = []
"""Told of each scene whose bake was removed."""


def clear_bake(scene: Scene) -> list[str]:
    """Remove the bake, and give every object its own animation and transform back, with the
    edits made since. Returns a warning for each that could not hold, which says where it is, and
    for the bakes that are locked, which stay."""
    baked, keep = baked_objects(scene), locked_objects(scene)
    generated_objects.adopt_strays(scene, baked)
    with (
        keeping_moves(scene, [obj for obj in baked if obj in keep]) if keep else nullcontext(),
        replacing_slots(baked, keep),
        authored_state(scene, keep, for_good=True, clearing=True) as restorer,
    ):
        discard_stashes(baked_objects(scene, keep))
    retimed.remove_unused(scene)
    with snapshots.ignoring_edits():
        warnings = generated_objects.remove_all(scene, keep)
        hidden_sources.show_all(scene, keep)
        refresh_frame(scene)
    restore_motion_steps(scene, keep)
    forget_readings(scene, keep)
    remove_markers(scene)
    warnings += restorer.backup.messages.values()
    for name in ("report", "markers"):
        tumble_of(scene).output.property_unset(name)
    if keep:
        keep_events(scene, keep)
        place_markers(scene)
        names = names_text([obj.name for obj in locked_members(scene)], 3)
        warnings.append(f"The locked bake of {names} stays. Unlock it to clear it")
    else:
        tumble_of(scene).output.property_unset("events")
        tumble_of(scene).property_unset("status")
    for listener in after_clear:
        listener(scene)
    snapshots.snapshot_scene(scene)
    return warnings
