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

from .declarations import LIST, UNKEYABLE


class TumbleStashedValue(PropertyGroup):
    """A transform property, by `name`, padded to four numbers."""

    value: FloatVectorProperty(size=4, **UNKEYABLE)
    checksums: IntVectorProperty(size=4, description="Of each baked curve, or 0", **UNKEYABLE)


class TumbleStashedItem(PropertyGroup):
    """A constraint, driver or curve, by `name` and index."""

    index: IntProperty(**UNKEYABLE)
    digest: StringProperty(**UNKEYABLE)
    was_off: BoolProperty(description="Of a constraint that keys or a driver turn on", **UNKEYABLE)
    is_driven: BoolProperty(description="Of a constraint that a driver turns on", **UNKEYABLE)


class TumblePoseStash(PropertyGroup):
    channels: CollectionProperty(type=TumbleStashedValue, **LIST)
    rotation_mode: StringProperty(**UNKEYABLE)
    swaps_mode: BoolProperty(description="The bake has a rotation mode of its own", **UNKEYABLE)
    path: StringProperty(description="The owner's data path when it was baked", **UNKEYABLE)
    unscaled: BoolProperty(description="The bone inherited its scale in full", **UNKEYABLE)
    constraints: CollectionProperty(type=TumbleStashedItem, description="Switched off", **LIST)
    drivers: CollectionProperty(type=TumbleStashedItem, description="Switched off", **LIST)


class TumbleParentStash(PropertyGroup):
    is_set: BoolProperty(**UNKEYABLE)
    is_replaced: BoolProperty(description="The artist has chosen another, or none", **UNKEYABLE)
    parent: PointerProperty(type=Object, **UNKEYABLE)
    parent_type: StringProperty(**UNKEYABLE)
    parent_bone: StringProperty(**UNKEYABLE)
    parent_vertices: IntVectorProperty(size=3, **UNKEYABLE)
    inverse: FloatVectorProperty(size=16, description="Row by row", **UNKEYABLE)


class TumbleKnownTransform(PropertyGroup):
    """An object as it was after the last edit, to tell Set Origin and Apply from a move."""

    is_set: BoolProperty(**UNKEYABLE)
    numbers: FloatVectorProperty(
        size=30, description="Its transform properties in a row", **UNKEYABLE
    )
    session: IntProperty(description="Its session number, which no copy of it has", **UNKEYABLE)
    revision: IntProperty(description="How many changes were made to follow its edits", **UNKEYABLE)
    is_unkeyed: BoolProperty(description="On that frame it stood off its keys", **UNKEYABLE)
    frame: FloatProperty(**UNKEYABLE)
    has_landmarks: BoolProperty(**UNKEYABLE)
    landmarks: FloatVectorProperty(size=24, description="Eight of its points", **UNKEYABLE)
    display_size: FloatProperty(**UNKEYABLE)
    parent: StringProperty(description="A pointer would keep a deleted one alive", **UNKEYABLE)
    parent_bone: StringProperty(**UNKEYABLE)
    inverse: FloatVectorProperty(size=16, description="Of its parent, row by row", **UNKEYABLE)


class TumbleExtra(PropertyGroup):
    """An object that a bake added to the scene."""

    made: PointerProperty(type=Object, **UNKEYABLE)
    source: PointerProperty(type=Object, description="What it was made for", **UNKEYABLE)


class TumbleStashedBlur(PropertyGroup):
    """An object whose Cycles motion steps a bake raised."""

    obj: PointerProperty(type=Object, **UNKEYABLE)
    own: IntProperty(**UNKEYABLE)
    raised: IntProperty(**UNKEYABLE)


class TumbleObjectStash(PropertyGroup):
    is_set: BoolProperty(**UNKEYABLE)
    fingerprint: StringProperty(description="Of what its own bake was made from", **UNKEYABLE)
    baked_for: StringProperty(description="The fingerprint of the scene that baked it", **UNKEYABLE)
    box: FloatVectorProperty(size=6, description="That its bodies stay in, in metres", **UNKEYABLE)
    had_animation: BoolProperty(**UNKEYABLE)
    action: PointerProperty(type=Action, **UNKEYABLE)
    slot_handle: IntProperty(**UNKEYABLE)
    last_slot_identifier: StringProperty(**UNKEYABLE)
    action_blend_type: StringProperty(**UNKEYABLE)
    action_extrapolation: StringProperty(**UNKEYABLE)
    action_influence: FloatProperty(**UNKEYABLE)
    copies: CollectionProperty(
        type=TumbleStashedItem, description="The artist's curves as the bake copied them", **LIST
    )
    pose: PointerProperty(type=TumblePoseStash, **UNKEYABLE)
    parenting: PointerProperty(type=TumbleParentStash, **UNKEYABLE)
    made_at: FloatVectorProperty(
        size=16, description="Of what a bake added: its matrix", **UNKEYABLE
    )
