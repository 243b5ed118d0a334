"""What a bake says of a character's walk and of a vehicle's tracks, for drivers to read.

These are custom properties, so that the drivers outlast Finalize and need no add-on. They are there
for as long as the object is such a thing, since Blender disables a driver that leads nowhere.
"""

from typing import Any

GAIT = {
    "tumble_speed": "Baked: its level speed over the ground that it stands on",
    "tumble_distance": "Baked: how far it has walked",
    "tumble_grounded": "Baked: 1 while it stands on something, and 0 in the air",
    "tumble_released": "Baked: 1 once it has become a ragdoll",
}
TRACK_TRAVEL = {
    "tumble_track_left": "Baked: how far its left track has run, less what it ran in reverse",
    "tumble_track_right": "Baked: how far its right track has run, less what it ran in reverse",
}


def path_of(name: str) -> str:
    return f'["{name}"]'


BAKED_VALUE_PATHS = frozenset(map(path_of, GAIT | TRACK_TRAVEL))


def add_baked_values(obj: Any, values: dict[str, str]) -> None:
    for name, description in values.items():
        if name not in obj:
            obj[name] = 0.0
            obj.id_properties_ui(name).update(description=description)
            obj.property_overridable_library_set(path_of(name), True)


def reset_baked_values(obj: Any) -> None:
    """Back to what they are with no bake."""
    for name in GAIT | TRACK_TRAVEL:
        if name in obj:
            obj[name] = 0.0


def remove_gait(obj: Any) -> None:
    """If the artist has turned its character off, and no bake plays on them."""
    character = obj.tumble.character
    if character.type == "NONE" and "type" in character and not obj.tumble.stash.is_set:
        for name in GAIT:
            obj.pop(name, None)
