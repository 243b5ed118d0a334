"""`obj.tumble.aim`: where a body should end. No bake reads it."""

from bpy.types import PropertyGroup

from .declarations import distance, duration, pointer, switch


class TumbleAim(PropertyGroup):
    target: pointer(
        "Target",
        "The object at which Aim has this come to rest, or a vehicle land its jump",
        poll=lambda group, obj: obj != group.id_data,
    )
    use_rotation: switch(
        "Same Way Up", "End the same way up as the target is turned, whatever the heading"
    )
    use_tolerance: switch(
        "Set Tolerance",
        "Say how near is near enough, instead of 2 cm for a body, "
        "18 cm for a ragdoll and 50 cm for a vehicle",
    )
    tolerance: distance(
        "Tolerance",
        "How far from the target it may end. More is quicker to find",
        default=0.02,
        min=1e-6,
        soft_min=0.001,
        soft_max=10.0,
        precision=3,
        step=1,
    )
    time_limit: duration(
        "Time Limit",
        "How long to search before offering the nearest miss",
        default=60.0,
        min=0.1,
        soft_max=600.0,
        max=86400.0,
        step=100,
    )
