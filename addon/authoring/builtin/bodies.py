"""A built-in rigid body's settings in Tumble's terms."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...blender.actions import has_transform_keys
from ...blender.meshes import box_corners
from ...properties.access import has_collider, tumble_of
from ...properties.colliders import LAYER_COUNT
from .animation import BuiltinSettings, Setting
from .colliders import compound_root, convert_shape, is_scenery
from .notes import Notes
from .world import BuiltinWorld

_USUAL_SLEEP = (0.4, 0.5)
_NOTICED = 0.05
_TOUCHING = 0.1
"""The gap, as a share of its height, within which a body starts on the ground."""


def convert_bodies(bodies: list[Any], joined: set[Any], world: BuiltinWorld) -> list[Object]:
    """Returns those that were converted. `joined` are those that constraints hold."""
    wholes = [obj for obj in bodies if compound_root(obj) == obj]
    shares = _bounce_shares(wholes, joined, world.notes)
    converted = []
    for obj in bodies:
        if has_collider(obj):
            world.notes.add(obj, "was a Tumble body already, and keeps those settings")
        elif (root := compound_root(obj)) not in shares:
            world.notes.add(obj, "is part of a compound that was not converted, so it is no body")
        else:
            _convert_body(obj, world, shares[root])
            converted.append(obj)
            if obj in world.idle:
                tumble_of(obj).body.enabled = False
                world.notes.add(obj, "was not in the world's collection, so In Simulation is off")
    return converted


def _convert_body(obj: Object, world: BuiltinWorld, bounce_share: float) -> None:
    """`bounce_share` is the built-in bounciness of what the body is taken to hit."""
    old, own = BuiltinSettings(world.copier, obj, "rigid_body"), tumble_of(obj)
    convert_shape(obj, world.notes)
    if (root := compound_root(obj)) != obj:
        # A compound has one surface, which is its parent's.
        whole: Any = root.rigid_body
        own.body.type = "PART"
        own.collider.friction = whole.friction**2
        own.collider.restitution = whole.restitution * bounce_share
        return
    own.body.type = "PASSIVE" if is_scenery(obj) else "ACTIVE"
    # The geometric mean of two squares is the product that the built-in takes.
    world.copier.write(Setting(obj, "tumble.collider.friction"), old["friction"] ** 2)
    old.copy("restitution", Setting(obj, "tumble.collider.restitution"), bounce_share)
    groups = list(old.now.collision_collections)
    own.collider.layers = own.collider.mask = groups + [False] * (LAYER_COUNT - len(groups))
    if old.now.mass:
        own.body.use_density, own.body.mass = False, old.now.mass
    if own.body.type == "ACTIVE":
        _convert_motion(old, world)
    elif not old["kinematic"].all() and has_transform_keys(obj):
        world.notes.add(obj, "was keyed without Animated, but its collider now follows its keys")


def _convert_motion(old: BuiltinSettings, world: BuiltinWorld) -> None:
    obj, write = old.block, world.copier.write
    body = tumble_of(obj).body
    if world.waiting.any():
        write(Setting(obj, "tumble.body.animated"), old["kinematic"] | world.waiting)
    else:
        old.copy("kinematic", Setting(obj, "tumble.body.animated"))
    write(Setting(obj, "tumble.body.frozen"), ~old["enabled"] & ~old["kinematic"])
    write(Setting(obj, "tumble.body.gravity_scale"), world.gravity_scale)
    for name in ("linear_damping", "angular_damping"):
        # The built-in gives the share lost in a second. At 1, all is lost in each substep.
        kept = 1 - old[name]
        rate = np.where(kept > 0, np.log(1 / np.maximum(kept, 1e-30)), 1 / world.substep)
        write(Setting(obj, f"tumble.body.{name}"), rate)
    body.lock_linear, body.lock_angular = obj.lock_location, obj.lock_rotation
    body.start_asleep = old.now.use_deactivation and old.now.use_start_deactivated
    speeds = (old.now.deactivate_linear_velocity, old.now.deactivate_angular_velocity)
    if old.now.use_deactivation and not np.allclose(speeds, _USUAL_SLEEP):
        world.notes.add(obj, "Deactivation speeds are dropped. A body sleeps once it is at rest")


def _bounce_shares(bodies: list[Any], joined: set[Any], notes: Notes) -> dict[Any, float]:
    """The built-in multiplies two bodies' bounciness, and Tumble takes the larger.

    So each body's value is multiplied by that of what it is most likely to hit.
    """
    own = {obj: obj.rigid_body.restitution for obj in bodies}
    active = [obj for obj in bodies if not is_scenery(obj)]
    passive = [obj for obj in bodies if is_scenery(obj)]
    if not active or not any(own.values()):
        return dict.fromkeys(bodies, max(own.values(), default=0.0) if active else 1.0)
    ranked = sorted(active, key=own.__getitem__)
    # Scenery must not make the deadest body bounce.
    shares = dict.fromkeys(passive, own[ranked[0]])
    ground = max(passive, key=lambda obj: np.ptp(box_corners(obj), axis=0)[:2].prod(), default=None)
    for obj in active:
        rival = max((own[other] for other in ranked[-2:] if other != obj), default=0.0)
        if ground is None:
            shares[obj] = rival if len(active) > 1 else 1.0
        elif rival > own[ground] and (obj in joined or _stands_on(obj, ground)):
            shares[obj] = rival  # Newton's cradle, or billiards.
        elif own[ranked[0]] == own[ranked[-1]]:
            shares[obj] = min(own[other] for other in passive)  # The scenery's values do the rest.
        else:
            shares[obj] = own[ground]
    _note_changes(active, own, shares, notes)
    return shares


def _note_changes(
    active: list[Any], own: dict[Any, float], shares: dict[Any, float], notes: Notes
) -> None:
    places = {obj: index for index, obj in enumerate(own)}
    old = np.array(list(own.values()))
    new = old * [shares[obj] for obj in own]
    for obj in filter(own.get, active):
        index = places[obj]
        changes = np.delete(np.maximum(new, new[index]) - old * old[index], index)
        if (np.abs(changes) > _NOTICED).any():
            notes.add(
                obj,
                "bounces differently off some bodies, as a pair now takes the larger Bounciness "
                "and not the product. Check its Bounciness",
            )


def _stands_on(obj: Any, ground: Any) -> bool:
    heights = box_corners(obj)[:, 2]
    return bool(abs(heights.min() - box_corners(ground)[:, 2].max()) < _TOUCHING * np.ptp(heights))
