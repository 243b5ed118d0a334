"""The actions in which a rig's clips are kept as baked, one for each."""

from bpy.types import Action, Object

from ..properties.access import tumble_of


def baked_clips(rig: Object) -> dict[Action, Action]:
    """By source action, its baked result. That plays by itself, in its source's place."""
    clips = tumble_of(rig).clips
    return {clip.source: clip.result for clip in clips if clip.source and clip.result}
