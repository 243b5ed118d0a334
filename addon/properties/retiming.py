"""`scene.tumble.retime`: how fast Retime plays a take, and what it has set aside."""

from bpy.types import PropertyGroup

from .declarations import amount, integer, list_of, string, subgroup, switch


class TumbleStashedMarker(PropertyGroup):
    """One of the artist's timeline markers, by `name` and frame."""

    frame: integer()
    own_frame: integer()


class TumbleRetimeStash(PropertyGroup):
    is_set: switch()
    scene_end: integer()
    bake_end: integer()
    events: string(description="Those of the take at its own speed")
    markers: list_of(TumbleStashedMarker)


class TumbleRetime(PropertyGroup):
    speed: amount(
        "Speed",
        "How fast Retime plays the baked take. Key it for a ramp, on the frames that you will see, "
        "or to 0 to hold a moment",
        default=0.25,
        soft_max=4.0,
        max=100.0,
        step=5,
        precision=3,
        keyable=True,
    )
    use_cameras: switch(
        "Cameras",
        "Retime the cameras' own keys too. Without, they move in real time around the slow motion",
        default=True,
    )
    stash: subgroup(TumbleRetimeStash)
