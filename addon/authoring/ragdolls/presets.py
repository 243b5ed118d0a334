"""How alive a figure is, as one choice."""

from collections.abc import Iterable
from numbers import Integral
from typing import NamedTuple

from bpy.types import Object

from ....solver.controllers.ragdolls.humanoid_setup import NEEDED_ROLES
from ...blender.errors import SceneError
from ...properties.access import tumble_of
from ...properties.ragdolls import LARGEST_SEED, ROLES, part_roles
from .fitting.fit import fit_ragdoll
from .parts import check_editable, has_parts


class Preset(NamedTuple):
    strength: float
    reflexes: float
    balance: float
    description: str


PRESETS = {
    "DEAD": Preset(0.0, 0.0, 0.0, "Falls limp"),
    "STUNNED": Preset(0.0, 0.4, 0.0, "Goes down, and only feebly protects itself"),
    "BRACING": Preset(0.0, 1.0, 0.0, "Goes down, catches itself on its hands and guards its head"),
    "STAGGERING": Preset(0.0, 1.0, 0.6, "Reels and steps to stay up, and braces if it cannot"),
}


def missing_roles(armature: Object) -> list[str]:
    """The labels of the parts that reflexes and balance need, and that it lacks."""
    found = part_roles(armature).values()
    return [ROLES[role] for role in NEEDED_ROLES if role not in found]


def set_ragdoll_preset(armatures: Iterable[Object], preset: str, seed: int = 0) -> list[str]:
    """Give rigs a preset's Strength, Reflexes and Balance, and each a seed of its own.

    A rig with no parts is fitted first. Returns any warnings.
    """
    rigs = sorted(set(armatures), key=lambda rig: rig.name_full)
    if preset not in PRESETS:
        raise SceneError(f"There is no preset {preset!r}, only {', '.join(PRESETS)}")
    if not isinstance(seed, Integral):
        raise SceneError(f"A seed is a whole number, and not {seed!r}")
    for rig in rigs:
        check_editable(rig)
    chosen, warnings = PRESETS[preset], list[str]()
    for number, rig in enumerate(rigs):
        warnings += [] if has_parts(rig) else fit_ragdoll(rig).warnings
        ragdoll, is_humanoid = tumble_of(rig).ragdoll, not missing_roles(rig)
        ragdoll.seed = (seed * len(rigs) + number) % LARGEST_SEED + 1
        ragdoll.strength = chosen.strength
        ragdoll.reflexes = chosen.reflexes * is_humanoid
        ragdoll.balance = chosen.balance * is_humanoid
        if chosen.reflexes and not is_humanoid:
            warnings.append(f'"{rig.name}" is no humanoid, so it has no reflexes or balance')
    return warnings
