"""What a bake has set aside, so that Clear can put it back. It is not for scripts.

It lives on the object or bone itself, and so survives renaming, duplicating and appending.
"""

from bpy.types import Action, Material, Mesh, PropertyGroup

from .declarations import (
    integer,
    integers,
    list_of,
    number,
    pointer,
    string,
    subgroup,
    switch,
    vector,
)


class TumbleStashedValue(PropertyGroup):
    """A transform property, by `name`, padded to four numbers."""

    value: vector(size=4)
    checksums: integers(size=4, description="Of each baked curve, or 0")


class TumbleStashedItem(PropertyGroup):
    """A constraint, driver or curve, by `name` and index."""

    index: integer()
    digest: string()
    was_off: switch(description="Of a constraint that keys or a driver turn on")
    is_driven: switch(description="Of a constraint that a driver turns on")


class TumblePoseStash(PropertyGroup):
    channels: list_of(TumbleStashedValue)
    rotation_mode: string()
    swaps_mode: switch(description="The bake has a rotation mode of its own")
    path: string(description="The owner's data path when it was baked")
    unscaled: switch(description="The bone inherited its scale in full")
    constraints: list_of(TumbleStashedItem, "Switched off")
    drivers: list_of(TumbleStashedItem, "Switched off")


class TumbleParentStash(PropertyGroup):
    is_set: switch()
    is_replaced: switch(description="The artist has chosen another, or none")
    parent: pointer()
    parent_type: string()
    parent_bone: string()
    parent_vertices: integers(size=3)
    inverse: vector(size=16, description="Row by row")


class TumbleKnownTransform(PropertyGroup):
    """An object as it was after the last edit, to tell Set Origin and Apply from a move."""

    is_set: switch()
    numbers: vector(size=30, description="Its transform properties in a row")
    session: integer(description="Its session number, which no copy of it has")
    revision: integer(description="How many changes were made to follow its edits")
    is_unkeyed: switch(description="On that frame it stood off its keys")
    frame: number()
    has_landmarks: switch()
    landmarks: vector(size=24, description="Eight of its points")
    display_size: number()
    parent: string(description="A pointer would keep a deleted one alive")
    parent_bone: string()
    inverse: vector(size=16, description="Of its parent, row by row")


class TumbleStashedMaterial(PropertyGroup):
    material: pointer(type=Material)


class TumbleExtra(PropertyGroup):
    """An object that a bake added to the scene."""

    made: pointer()
    source: pointer(description="What it was made for")
    is_piece: switch()
    given: string(description="What the bake set on a piece, as JSON")
    materials: list_of(TumbleStashedMaterial, "Those that it gave a piece's mesh")
    mesh: pointer(type=Mesh, description="Of a piece that shares the instanced object's")


class TumbleStashedVisibility(PropertyGroup):
    """Of an object that is hidden in favour of its baked pieces."""

    is_set: switch()
    was_rendered: switch()
    was_selected: switch()
    hidden_in: list_of(TumbleStashedItem, "The view layers in which it was hidden already")
    curves: list_of(TumbleStashedItem, "Of those that switch its rendering, the muted ones")


class TumbleStashedBlur(PropertyGroup):
    """An object whose Cycles motion steps a bake raised."""

    obj: pointer()
    own: integer()
    raised: integer()


class TumbleObjectStash(PropertyGroup):
    is_set: switch()
    fingerprint: string(description="Of what its own bake was made from")
    baked_for: string(description="The fingerprint of the scene that baked it")
    box: vector(size=6, description="That its bodies stay in, in metres")
    motion: string(description="A digest of how its bodies moved in its bake")
    is_locked: switch()
    was_led: switch(description="The last bake played its keys, from the start or later")
    led_after: integer(description="The frames for which the last bake did simulate it first")
    take: string(description="That its keys are of")
    is_stale: switch(description="The last bake would have given it other keys")
    had_animation: switch()
    action: pointer(type=Action)
    slot_handle: integer()
    bake: pointer(type=Action, description="Of a ragdoll, for when it is given another clip")
    bake_handle: integer()
    last_slot_identifier: string()
    action_blend_type: string()
    action_extrapolation: string()
    action_influence: number()
    copies: list_of(TumbleStashedItem, "The artist's curves as the bake copied them")
    pose: subgroup(TumblePoseStash)
    parenting: subgroup(TumbleParentStash)
    made_at: vector(size=16, description="Of what a bake added: its matrix")
