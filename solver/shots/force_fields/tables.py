"""Check a shot's force fields and blasts, and lay them out for playing."""

from __future__ import annotations

import math
from dataclasses import fields
from typing import Any, cast

import numpy as np

from ...algebra import checks
from ...algebra.arrays import Floats, Ints
from ...algebra.conversion import vec
from ...algebra.errors import PhysicsError, naming
from ...controllers.field_evaluation import FieldKey, FieldKind, Shape, Volume
from ...controllers.force_fields import Forces
from ...shapes.geometry import write_triangles
from ...shapes.triangles import checked_triangles
from ...world.world3 import World3
from ..shot import Shot
from .noise import gusts, hash_noise, identities, waves
from .records import Blast, Falloff, ForceField, checked_blast, checked_field

_SIDES = {"both": 0.0, "positive": 1.0, "negative": -1.0}


def field_shares(shot: Shot, mass: Floats) -> Floats:
    """(bodies,): a ragdoll or a vehicle feels a field once, shared among its bodies by mass."""
    shares = np.ones(len(shot.bodies))
    wholes = [[limb.body for limb in rig.limbs] for rig in shot.rigs]
    for vehicle in shot.vehicles:
        wholes.append([vehicle.chassis, *(cast(int, each.body) for each in vehicle.wheels)])
    for members in wholes:
        if np.isfinite(mass[members]).all():
            shares[members] = mass[members] / math.fsum(mass[members])
    return shares


def add_forces(shot: Shot, world: World3, forces: Forces) -> None:
    count, who = len(shot.bodies), identities([body.name for body in shot.bodies])
    forces.shares.extend(field_shares(shot, world.body_properties().mass))
    forces.accustomed.fill(count)
    forces.waves.extend(waves())
    for record in shot.fields:
        with naming(f'Field "{record.name}"', record.name):
            _check_bodies(count, record.parent, *record.spared)
            _add_field(forces, checked_field(record, shot.frame_count, count), who)
    blasts = []
    for blast in shot.blasts:
        with naming(f'Blast "{blast.name}"', blast.name):
            _check_bodies(count, blast.parent)
            blasts.append(checked_blast(blast, count))
    for blast in sorted(blasts, key=lambda each: each.frame):
        _add_blast(forces, blast, who)


def _check_bodies(count: int, *indices: int | None) -> None:
    for index in indices:
        if index is not None and not 0 <= index < count:
            raise PhysicsError(f"body {index} does not exist")


def _numbers(record: Any, name: str) -> list[Floats]:
    """Each a number, or one for every frame."""
    value = getattr(record, name)
    if isinstance(value, Falloff):
        return [np.asarray(getattr(value, each.name)) for each in fields(value)]
    return list(value.T) if name in ("position", "axis", "rotation") else [value]


def _add_field(forces: Forces, record: ForceField, who: Ints) -> None:
    field, weights = forces.fields.append(), np.array(record.body_weights)
    field.kind = FieldKind[record.kind.upper()]
    field.shape = Shape[record.shape.upper()]
    field.volume, field.side = Volume[record.volume.upper()], _SIDES[record.side]
    field.parent = -1 if record.parent is None else record.parent
    field.per_kilogram = bool(record.per_kilogram)
    field.inverse_square = bool(record.inverse_square)
    field.world_space = bool(record.world_space)
    numbers = [each for name in FieldKey.__annotations__ for each in _numbers(record, name)]
    keys = np.array(np.broadcast_arrays(*numbers)).reshape(len(numbers), -1).T
    field.first_key, field.is_keyed = forces.keys.extend(keys), len(keys) > 1
    has_cuts = field.is_keyed and record.cuts is not None
    forces.cuts.extend(np.asarray(record.cuts) != 0 if has_cuts else np.zeros(len(keys), bool))
    weights[..., list(record.spared)] = 0.0
    field.first_weight = forces.weights.extend(weights.ravel())
    field.has_keyed_weights = weights.ndim > 1
    if field.shape >= Shape.SURFACE:
        vertices = checks.coordinates(record.vertices, "vertices", (-1, 3))
        each_point = np.arange(len(vertices)).repeat(3)
        corners: Any = each_point if record.shape == "points" else record.triangles
        write_triangles(field.mesh, vertices, checked_triangles(corners, len(vertices)).T)
        field.first_nearest = forces.nearest.extend(np.zeros(len(forces.shares), int))
    if np.any(record.noise):
        field.first_gust = forces.gusts.extend(gusts(who, record.seed))


def _add_blast(forces: Forces, blast: Blast, who: Ints) -> None:
    pending = forces.blasts.append()
    pending.position = vec(blast.position)
    pending.parent = -1 if blast.parent is None else blast.parent
    for name in ("frame", "speed", "radius", "falloff", "lift", "spin"):
        setattr(pending, name, float(getattr(blast, name)))
    pending.first_weight = forces.weights.extend(blast.body_weights)
    pending.first_tumble = forces.tumbles.extend(hash_noise(who, 3, int(blast.frame)).T)
