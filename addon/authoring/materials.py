"""What things are made of."""

from collections.abc import Iterable
from typing import NamedTuple

from bpy.types import Object

from ..blender.actions import animated_paths
from ..blender.errors import SceneError
from ..properties.access import is_linked, tumble_of
from ..properties.glue import MORTAR
from .bodies import can_collide


class Material(NamedTuple):
    """Typical values for a dry, solid piece, against more of the same."""

    label: str
    density: float
    """In kg/m³."""
    friction: float
    restitution: float
    rolling_resistance: float
    ball_restitution: float = 0.0


# Scripts and key maps hold each one's place as its number, so new ones go at the end.
MATERIALS = {
    "WOOD": Material("Wood", 600, 0.45, 0.3, 0.01),
    "STEEL": Material("Steel", 7850, 0.5, 0.4, 0.002, 0.98),
    "ALUMINIUM": Material("Aluminium", 2700, 0.6, 0.3, 0.003),
    "LEAD": Material("Lead", 11340, 0.9, 0.05, 0.01),
    "GOLD": Material("Gold", 19300, 0.5, 0.15, 0.005),
    "STONE": Material("Stone", 2650, 0.65, 0.2, 0.02),
    "CONCRETE": Material("Concrete", 2400, 0.75, 0.1, 0.015),
    "BRICK": Material("Brick", 1900, 0.7, 0.1, 0.02),
    "GLASS": Material("Glass", 2500, 0.4, 0.55, 0.002, 0.95),
    "CERAMIC": Material("Ceramic", 2400, 0.45, 0.4, 0.003, 0.95),
    "ICE": Material("Ice", 917, 0.02, 0.1, 0.002),
    "RUBBER": Material("Rubber", 1100, 1.1, 0.8, 0.02),
    "PLASTIC": Material("Plastic", 1050, 0.35, 0.4, 0.008),
    "CARDBOARD": Material("Cardboard", 120, 0.5, 0.1, 0.04),
    "FOAM": Material("Foam", 30, 0.8, 0.2, 0.08),
    "CORK": Material("Cork", 240, 0.6, 0.35, 0.03),
    "SAND": Material("Sand", 1600, 0.65, 0.0, 0.25),
}


class Bond(NamedTuple):
    """The glue between two pieces of a material."""

    strength: float
    """In kPa. It is chosen by eye, and is less than the real material's."""
    ductility: float = 0.0
    """The radians through which it bends before it breaks."""


BONDS = {
    "WOOD": Bond(2000, 0.3),
    "STEEL": Bond(15000, 2.5),
    "ALUMINIUM": Bond(6000, 2.0),
    "LEAD": Bond(1500, 3.0),
    "GOLD": Bond(5000, 3.0),
    "STONE": Bond(500),
    "CONCRETE": Bond(1000),
    "BRICK": Bond(MORTAR),
    "GLASS": Bond(100),
    "CERAMIC": Bond(100),
    "ICE": Bond(50),
    "RUBBER": Bond(500, 3.0),
    "PLASTIC": Bond(500, 0.8),
    "CARDBOARD": Bond(20, 2.0),
    "FOAM": Bond(20, 0.5),
    "CORK": Bond(100),
    "SAND": Bond(5),
}
_SURFACE = ("friction", "restitution", "rolling_resistance")


def can_take_material(obj: Object) -> bool:
    return not is_linked(obj) and can_collide(obj)


def set_material(objects: Iterable[Object], name: str) -> list[Object]:
    """Give a density and a surface to those objects that can have them, and return them."""
    if name not in MATERIALS:
        raise SceneError(f"There is no material {name!r}. Choose from {', '.join(MATERIALS)}")
    material, chosen = MATERIALS[name], list(filter(can_take_material, objects))
    for obj in chosen:
        own = tumble_of(obj)
        own.body.use_density, own.body.density = True, material.density
        for setting in _SURFACE:
            setattr(own.collider, setting, getattr(material, setting))
    return chosen


def has_animated_surface(obj: Object) -> bool:
    """Whether keys or drivers will override a material."""
    return not animated_paths(obj).isdisjoint(f"tumble.collider.{name}" for name in _SURFACE)


def ball_restitution_of(obj: Object) -> float:
    name = material_of(obj)
    return MATERIALS[name].ball_restitution if name else 0.0


def material_of(obj: Object) -> str | None:
    """The material whose values the object has, if one does."""
    own = tumble_of(obj)
    values = (own.body.density, *(getattr(own.collider, name) for name in _SURFACE))
    for name, (_, *wanted, _) in MATERIALS.items():
        if all(abs(a - b) < 1e-4 for a, b in zip(values, wanted, strict=True)):
            return name if own.body.use_density else None
    return None


def glue_material_of(obj: Object) -> str | None:
    """The same, but one value of its surface may differ. Slippery steel is still steel."""
    own = tumble_of(obj)
    for name, material in MATERIALS.items():
        gaps = [getattr(own.collider, each) - getattr(material, each) for each in _SURFACE]
        if abs(own.body.density - material.density) < 1e-4 and sorted(map(abs, gaps))[1] < 1e-4:
            return name
    return None


def bond_of(obj: Object) -> Bond:
    return BONDS.get(glue_material_of(obj) or "", Bond(MORTAR))
