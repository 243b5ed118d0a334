"""A rig's bake as a weighted layer: an NLA strip over the artist's own animation.

Nothing plays above the active action, and its influence cannot be keyed. So the baked bones' curves
go in a strip, and the action that the bake has set aside in a strip below. The active action keeps
only the copies of the artist's other curves, which are edited as with any bake.
"""

from typing import Any, NamedTuple

from bpy.types import Object

from ...blender import actions
from ...blender.actions import CurvesByAddress
from ...blender.fcurves import CurveCopy
from ...properties.access import tumble_of

LAYER_MARK = "tumble_layer"
"""A custom property of the actions of a layer: their track's name."""
SOURCE, POSE, PHYSICS = "Animation", "Pose", "Physics"
"""The tracks, from the lowest. `POSE` has what the artist's action lacks: the NLA would blend an
unkeyed channel from its default, and a bone whose constraints are off from its rest pose."""


class Layer(NamedTuple):
    """As plain values, so that it can be put back."""

    players: dict[str, tuple[Any, int]]
    """By track: the action, and its slot's handle."""
    frames: tuple[float, float]
    playback: tuple[str, str, float]
    """The blend type, extrapolation and influence of the source."""
    weight: CurveCopy | None = None


def _strips(obj: Any) -> dict[str, tuple[Any, Any]]:
    """The track and strip of each of the three, whatever they are called now."""
    found: dict[str, tuple[Any, Any]] = {}
    for track in reversed(obj.animation_data.nla_tracks) if obj.animation_data else ():
        for strip in (each for each in track.strips if each.action is not None):
            if LAYER_MARK in strip.action:
                found.setdefault(strip.action[LAYER_MARK], (track, strip))
            elif found and strip.action == tumble_of(obj).stash.action:
                found.setdefault(SOURCE, (track, strip))
    return found


def layer_strip(obj: Object) -> Any:
    """The one that plays the bake, or None."""
    return _strips(obj).get(PHYSICS, (None, None))[1]


def layer_curves(obj: Object) -> CurvesByAddress:
    strip = layer_strip(obj)
    return actions.by_address(actions.played_fcurves(strip)) if strip else {}


def take_layer(obj: Any) -> Layer | None:
    """Remove it, if it has one."""
    if not (found := _strips(obj)):
        return None
    top, lowest = (next(iter(each))[1] for each in (found.values(), reversed(found.values())))
    weight = top.fcurves.find("influence")
    layer = Layer(
        {name: (strip.action, actions.slot_handle(strip)) for name, (_, strip) in found.items()},
        (top.frame_start, top.frame_end),
        (lowest.blend_type, lowest.extrapolation, lowest.influence),
        CurveCopy.of(weight) if weight else None,
    )
    for track, strip in found.values():
        track.strips.remove(strip)
        if not track.strips:
            obj.animation_data.nla_tracks.remove(track)
    return layer


def put_layer(obj: Any, layer: Layer) -> None:
    """On top of its NLA."""
    tracks = obj.animation_data_create().nla_tracks
    for name in filter(layer.players.__contains__, (SOURCE, POSE, PHYSICS)):
        (action, handle), track = layer.players[name], tracks.new()
        strip = track.strips.new(name, int(layer.frames[0]), action)
        track.name = strip.name = name
        actions.assign(strip, action, handle)
        # The action's time is the scene's, also beyond its keys, where it may cycle.
        first, last = action.frame_range
        first, last = min(first, layer.frames[0]), max(last, layer.frames[1])
        for _ in range(2):  # Each end clamps the other.
            strip.action_frame_start, strip.action_frame_end = first, last
            strip.frame_start_ui = first
        strip.influence = 1
        if name == SOURCE:
            strip.blend_type, strip.extrapolation, strip.influence = layer.playback
        strip.use_animated_influence = name == PHYSICS or strip.influence != 1
    if layer.weight is not None:
        set_weight(obj, layer.weight)


def set_weight(obj: Object, weight: CurveCopy) -> None:
    if (strip := layer_strip(obj)) is not None:
        weight.write_to(strip.fcurves.find("influence"))
