"""`obj.tumble.fracture`: what Fracture notes, so that an original can be brought back."""

from bpy.types import Collection, PropertyGroup

from .declarations import pointer, string, switch, vector


class TumbleFracture(PropertyGroup):
    source: pointer(description="What a piece was cut from")
    origin: vector(
        description="A piece's own, in the space of what it was cut from", subtype="TRANSLATION"
    )
    body_type: string(description="That an original had. It is empty on any other object")
    collection: pointer(description="That was made for an original's pieces", type=Collection)
    hide_render: switch(description="As an original had it")
    has_muted_keys: switch(description="Whether keys that would show an original were muted")
