"""The only classes that a shot file can name, and what each of their fields may hold."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from ...dynamics.body_settings import Body3
from ...dynamics.world_settings import Settings3
from ...joints.ball import BallJoint3
from ...joints.couplings import GearJoint3, PulleyJoint3, RackJoint3
from ...joints.distance import DistanceJoint3
from ...joints.fixed import FixedJoint3
from ...joints.hinge import HingeJoint3
from ...joints.path import PathJoint3
from ...joints.prismatic import PrismaticJoint3
from ...joints.six_dof import DofMode, SixDofJoint3
from ...joints.spring import SpringJoint3
from ...joints.wheel import WheelJoint3
from ...rigs.characters.spec import FloatingWalk, KinematicWalk
from ...rigs.vehicles.spec import Route, VehicleSpec, Wheel
from ...shapes import shapes2, shapes3
from ...shapes.collider import Collider3, Layers
from ...tiles.grid import Tile
from ...tiles.maps import TileMap
from .. import shot
from ..force_fields.records import Blast, Falloff, ForceField
from .limits import FileError

# Saved files hold these names and those of the fields, so none may change. A new field needs a
# default that does what older files did.
_CLASSES: tuple[type, ...] = (
    *(shot.Shot, shot.ShotBody, shot.Motion, shot.Deformation, shot.Track, shot.Glue),
    *(shot.Rig, shot.Limb, shot.Pin, shot.ShotVehicle, Wheel, VehicleSpec, Route),
    *(shot.ShotCharacter, KinematicWalk, FloatingWalk),
    *(Settings3, Body3, Collider3, Layers, ForceField, Falloff, Blast),
    *(shapes3.Sphere, shapes3.Box3, shapes3.Capsule, shapes3.Cylinder, shapes3.Cone),
    *(shapes3.ConvexHull, shapes3.MeshShape, shapes3.Compound3, shapes3.Part3),
    *(shapes2.Circle, shapes2.Box2, shapes2.Capsule2, shapes2.Polygon2, shapes2.Edge2),
    *(shapes2.Chain2, shapes2.Compound2, shapes2.Part2, TileMap),
    *(BallJoint3, DistanceJoint3, FixedJoint3, HingeJoint3, PrismaticJoint3),
    *(SixDofJoint3, SpringJoint3, WheelJoint3),
    *(GearJoint3, RackJoint3, PulleyJoint3, PathJoint3),
)
RECORDS: dict[str, type] = {each.__name__: each for each in _CLASSES}
ENUMS: dict[str, type[Enum]] = {each.__name__: each for each in (DofMode, Tile)}

_NUMBERS = (int, float, np.number, np.bool_)
_ROWS = (list, tuple, range)
Test = Callable[[Any], bool]


@cache
def field_tests(kind: Any) -> dict[str, Test]:
    """For each field, whether a value is of its sort. The solver checks sizes and ranges."""
    hints = get_type_hints(kind)
    return {each.name: _test_for(hints[each.name]) for each in fields(kind) if each.init}


def check_field(kind: type, name: str, value: Any) -> None:
    if not field_tests(kind)[name](value):
        raise FileError(f"the {name} of a {kind.__name__} cannot be this {type(value).__name__}")


def _is_numbers(value: Any) -> bool:
    if isinstance(value, _ROWS):
        return all(map(_is_numbers, value))
    return isinstance(value, (*_NUMBERS, np.ndarray))


def _test_for(hint: Any) -> Test:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        choices = [_test_for(each) for each in arguments]
        return lambda value: any(test(value) for test in choices)
    if origin is Literal:
        return lambda value: isinstance(value, str) and value in arguments
    if origin in (list, tuple, Sequence):
        items = [_test_for(each) for each in arguments if each is not Ellipsis]
        of_numbers = any(test(0) or test([0]) for test in items)
        return lambda value: (
            all(any(test(each) for test in items) for each in value)
            if isinstance(value, _ROWS)
            else of_numbers and isinstance(value, np.ndarray)
        )
    if origin in (dict, Mapping):
        item = _test_for(arguments[1])
        return lambda value: isinstance(value, Mapping) and all(map(item, value.values()))
    if hint in (bool, int, float):
        return lambda value: (
            isinstance(value, _NUMBERS) or (isinstance(value, np.ndarray) and not value.ndim)
        )
    if hint in (str, NoneType) or is_dataclass(hint):
        return lambda value: isinstance(value, hint)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return lambda value: isinstance(value, (hint, *_NUMBERS))
    return _is_numbers
