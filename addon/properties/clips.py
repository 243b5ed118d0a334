"""`obj.tumble.clips`: which action holds the baked result of each of a rig's clips."""

from bpy.types import Action, PropertyGroup

from .declarations import list_of, pointer, string
from .stash import TumbleStashedValue


class TumbleClip(PropertyGroup):
    source: pointer(type=Action, description="The clip as the artist made it")
    result: pointer(type=Action, description="The same with the simulation in it")
    digest: string(description="Of the result as it was baked, to tell whether it was edited")
    own: list_of(TumbleStashedValue, "By data path, what only the result keys, as it is without it")
