"""A built-in rigid body's settings in Tumble's terms."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...basics.actions import has_transform_keys
from ...properties.access import tumble_of
from ...properties.layers import LAYER_COUNT
from .carrier import Settings
from .curves import Setting
from .shapes import compound_root, convert_shape, is_scenery
from .world import World

_USUAL_SLEEP = (0.4, 0.5)


def convert_body(obj: Object, world: World, bounce_share: float) -> None:
    """`bounce_share` is the built-in bounciness of what the body is taken to hit."""
    old, own = Settings(world.carrier, obj, "rigid_body"), tumble_of(obj)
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
    world.carrier.write(Setting(obj, "tumble.collider.friction"), old["friction"] ** 2)
    old.carry("restitution", Setting(obj, "tumble.collider.restitution"), bounce_share)
    groups = list(old.now.collision_collections)
    own.collider.layers = own.collider.mask = groups + [False] * (LAYER_COUNT - len(groups))
    if old.now.mass:
        own.body.use_density, own.body.mass = False, old.now.mass
    if own.body.type == "ACTIVE":
        _convert_motion(old, world)
    elif not old["kinematic"].all() and has_transform_keys(obj):
        world.notes.add(obj, "was keyed without Animated, but its collider now follows its keys")


def _convert_motion(old: Settings, world: World) -> None:
    obj, write = old.block, world.carrier.write
    body = tumble_of(obj).body
    if world.waiting.any():
        write(Setting(obj, "tumble.body.animated"), old["kinematic"] | world.waiting)
    else:
        old.carry("kinematic", Setting(obj, "tumble.body.animated"))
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
