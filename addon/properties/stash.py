"""What a bake has set aside, so that Clear can put it back. It is not for scripts.

It lives on the object or bone itself, and so survives renaming, duplicating and appending.
"""

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Object, PropertyGroup

from .flags import LIST, STEADY


class TumbleStashedValue(PropertyGroup):
    """A transform property, by `name`, padded to four numbers."""

    value: FloatVectorProperty(size=4, **STEADY)
    checksums: IntVectorProperty(size=4, description="Of each baked curve, or 0", **STEADY)


class TumbleStashedItem(PropertyGroup):
    """A constraint, driver or curve, by `name` and index."""

    index: IntProperty(**STEADY)
    digest: StringProperty(**STEADY)
    was_off: BoolProperty(description="Of a constraint that keys or a driver turn on", **STEADY)
    is_driven: BoolProperty(description="Of a constraint that a driver turns on", **STEADY)


class TumblePoseStash(PropertyGroup):
    channels: CollectionProperty(type=TumbleStashedValue, **LIST)
    rotation_mode: StringProperty(**STEADY)
    swaps_mode: BoolProperty(description="The bake has a rotation mode of its own", **STEADY)
    path: StringProperty(description="The owner's data path when it was baked", **STEADY)
    unscaled: BoolProperty(description="The bone inherited its scale in full", **STEADY)
    constraints: CollectionProperty(type=TumbleStashedItem, description="Switched off", **LIST)
    drivers: CollectionProperty(type=TumbleStashedItem, description="Switched off", **LIST)


class TumbleParentStash(PropertyGroup):
    is_set: BoolProperty(**STEADY)
    is_replaced: BoolProperty(description="The artist has chosen another, or none", **STEADY)
    parent: PointerProperty(type=Object, **STEADY)
    parent_type: StringProperty(**STEADY)
    parent_bone: StringProperty(**STEADY)
    parent_vertices: IntVectorProperty(size=3, **STEADY)
    inverse: FloatVectorProperty(size=16, description="Row by row", **STEADY)


class TumbleKnownTransform(PropertyGroup):
    """An object as it was after the last edit, to tell Set Origin and Apply from a move."""

    is_set: BoolProperty(**STEADY)
    numbers: FloatVectorProperty(size=30, description="Its transform properties in a row", **STEADY)
    session: IntProperty(description="Its session number, which no copy of it has", **STEADY)
    revision: IntProperty(description="How many changes were made to follow its edits", **STEADY)
    is_unkeyed: BoolProperty(description="On that frame it stood off its keys", **STEADY)
    frame: FloatProperty(**STEADY)
    has_landmarks: BoolProperty(**STEADY)
    landmarks: FloatVectorProperty(size=24, description="Eight of its points", **STEADY)
    display_size: FloatProperty(**STEADY)
    parent: StringProperty(description="A pointer would keep a deleted one alive", **STEADY)
    parent_bone: StringProperty(**STEADY)
    inverse: FloatVectorProperty(size=16, description="Of its parent, row by row", **STEADY)


class TumbleExtra(PropertyGroup):
    """An object that a bake added to the scene."""

    made: PointerProperty(type=Object, **STEADY)
    source: PointerProperty(type=Object, description="What it was made for", **STEADY)


class TumbleStashedBlur(PropertyGroup):
    """An object whose Cycles motion steps a bake raised."""

    obj: PointerProperty(type=Object, **STEADY)
    own: IntProperty(**STEADY)
    raised: IntProperty(**STEADY)


class TumbleObjectStash(PropertyGroup):
    is_set: BoolProperty(**STEADY)
    fingerprint: StringProperty(description="Of what its own bake was made from", **STEADY)
    baked_for: StringProperty(description="The fingerprint of the scene that baked it", **STEADY)
    box: FloatVectorProperty(size=6, description="That its bodies stay in, in metres", **STEADY)
    had_animation: BoolProperty(**STEADY)
    action: PointerProperty(type=Action, **STEADY)
    slot_handle: IntProperty(**STEADY)
    last_slot_identifier: StringProperty(**STEADY)
    action_blend_type: StringProperty(**STEADY)
    action_extrapolation: StringProperty(**STEADY)
    action_influence: FloatProperty(**STEADY)
    copies: CollectionProperty(
        type=TumbleStashedItem, description="The artist's curves as the bake copied them", **LIST
    )
    pose: PointerProperty(type=TumblePoseStash, **STEADY)
    parenting: PointerProperty(type=TumbleParentStash, **STEADY)
    made_at: FloatVectorProperty(size=16, description="Of what a bake added: its matrix", **STEADY)
