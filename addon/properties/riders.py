"""`obj.tumble.unseated`: what Unseat Rider gives back to an armature, or to a skin of it."""

from bpy.types import Action, Object, PropertyGroup

from .access import tumble_of
from .declarations import pointer, string


class TumbleRiderStash(PropertyGroup):
    notes: string(description="Its place, pose and settings, as JSON", options={"HIDDEN"})
    parent: pointer(description="The one that it had")
    action: pointer(description="The one that was set aside", type=Action)


def is_seated(obj: Object) -> bool:
    return bool(tumble_of(obj).unseated.notes)
