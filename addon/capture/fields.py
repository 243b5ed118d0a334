"""Blender's force fields, and blasts."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...solver import Falloff, ForceField
from ...solver.algebra.arrays import Floats
from ..properties.access import tumble_of
from ..properties.fields import FIELD_KINDS, is_blast
from .blasts import add_blast
from .cuts import pose_cuts
from .draft import Draft
from .field_sites import body_weights, site_of
from .nodes import Node
from .samples import Samples, collapsed

_SWITCHES = (
    *("type", "shape", "falloff_type", "z_direction", "apply_to_location"),
    *("use_min_distance", "use_max_distance", "use_radial_min", "use_radial_max"),
    *("use_gravity_falloff", "use_global_coords"),
)
_ALIASES = (
    ("strength", "linear_drag"),
    ("harmonic_damping", "quadratic_drag"),
    ("flow", "inflow"),
    ("size", "rest_length"),
)
_MOST_NOISE = 10.0
"""Where Blender's slider ends. Against a greater strength, this much is all of it."""
_MOST_BUILTIN_DRAG = 2.0


def force_fields(scene: Scene) -> list[Object]:
    """Hidden ones too."""
    collection = tumble_of(scene).fields.collection
    objects: Any = scene.objects if collection is None else collection.all_objects
    return [obj for obj in objects if obj.field is not None and obj.field.type != "NONE"]


def field_objects(scene: Scene) -> list[Object]:
    """The objects whose poses and settings must be sampled."""
    return [*force_fields(scene), *filter(is_blast, scene.objects)]


def add_fields(draft: Draft, scene: Scene) -> None:
    """All bodies must be in the draft."""
    if fields := force_fields(scene):
        weights = collapsed(body_weights(draft, "weight"))
        for obj in fields:
            _add_field(draft, scene, obj, weights)
    if blasts := list(filter(is_blast, scene.objects)):
        weights = body_weights(draft, "blast_weight")
        for obj in blasts:
            add_blast(draft, obj, weights)


def _add_field(draft: Draft, scene: Scene, obj: Object, weights: Floats) -> None:
    """A field whose switches are keyed becomes one record for each state of them."""
    samples, site = draft.samples, site_of(draft, obj)
    played = [samples.setting(obj, f"field.{name}").tolist() for name in _SWITCHES]
    states = list(zip(*played, strict=True))
    for state in dict.fromkeys(states):
        switches = dict(zip(_SWITCHES, state, strict=True))
        kind = switches["type"].lower()
        weight = samples.series(scene, "tumble.fields.all") * [each == state for each in states]
        if kind == "none" or not switches["apply_to_location"] or not weight.any():
            continue
        if kind not in FIELD_KINDS:
            draft.warnings.append(
                f'"{obj.name}" is a kind of force field that does not move Tumble\'s bodies. '
                "Use Force, Wind, Vortex, Turbulence, Drag or Harmonic"
            )
            continue
        weight = weight * samples.series(scene, f"tumble.fields.{kind}")
        if weight.any():
            reader = _Reader(draft, scene, obj, switches)
            field = replace(
                reader.field(),
                position=collapsed(site.positions),
                axis=collapsed(site.axes),
                parent=site.parent,
                weight=collapsed(weight),
                body_weights=weights,
                spared=site.own_bodies,
                cuts=cuts if (cuts := pose_cuts(samples, Node(obj))).any() else None,
            )
            draft.shot.fields.append(field)


class _Reader:
    """Turns a field's settings into metres and newtons."""

    def __init__(self, draft: Draft, scene: Scene, obj: Object, switches: dict[str, Any]) -> None:
        self.samples: Samples = draft.samples
        self.obj, self.switches, self.warnings = obj, switches, draft.warnings
        self.settings = settings = tumble_of(scene).fields
        self.scale = self.samples.series(scene, "tumble.fields.scale")
        self.builtin = settings.use_builtin_rate
        self.rate = settings.builtin_rate if self.builtin else 1.0
        self.unit = self.samples.metres if self.builtin else 1.0
        """The metres in the length that strengths and falloff are measured by."""

    def read(self, name: str) -> Floats:
        """Keys may be on either of a setting's two names."""
        names = next((pair for pair in _ALIASES if name in pair), (name,))
        series = [self.samples.series(self.obj, f"field.{each}") for each in names]
        return max(series, key=len).astype(float)

    def field(self) -> ForceField:
        switches, kind = self.switches, self.switches["type"].lower()
        numbers = self._drag() if kind == "drag" else self._push(kind)
        cone = switches["falloff_type"] == "CONE"
        degree = math.radians(1)
        radial = (degree, degree) if cone else (self.samples.metres, self.unit)
        return ForceField(
            kind,
            name=self.obj.name,
            shape=self._shape(),
            side=switches["z_direction"].lower(),
            volume=switches["falloff_type"].lower(),
            falloff=self._falloff(
                "falloff_power", "distance_{}", "use_{}_distance", self.samples.metres, self.unit
            ),
            radial_falloff=self._falloff("radial_falloff", "radial_{}", "use_radial_{}", *radial),
            inverse_square=switches["use_gravity_falloff"],
            world_space=switches["use_global_coords"],
            seed=int(self.read("seed")[0]),
            per_kilogram=self.settings.ignore_mass,
            **{name: collapsed(values) for name, values in numbers.items()},
        )

    def _push(self, kind: str) -> dict[str, Floats]:
        strength, noise, metres = self.read("strength"), self.read("noise"), self.samples.metres
        newtons = self.scale / self.rate
        numbers: dict[str, Floats] = {}
        if kind == "harmonic":
            numbers["damping"] = 2 * self._resistance("harmonic_damping") * np.sqrt(abs(strength))
            numbers["rest_length"] = self.read("rest_length") * metres
        else:
            numbers["flow"] = self._resistance("flow")
        if kind == "vortex" and self.switches["shape"] in ("LINE", "PLANE"):
            numbers["pull"], numbers["damping"] = strength**2 * newtons, np.ones(1)
        if kind == "turbulence":
            size = self.read("size")
            numbers["size"] = np.where(size > 0, size * metres, self.unit)
        if kind not in ("vortex", "harmonic"):
            inverse_square = kind == "force" and self.switches["use_gravity_falloff"]
            newtons = newtons * self.unit ** (3 if inverse_square else 1)
        if not self.builtin:
            noise = noise * np.maximum(abs(strength) / _MOST_NOISE, 1.0)
        return {"strength": strength * newtons, "noise": noise * newtons, **numbers}

    def _drag(self) -> dict[str, Floats]:
        most = _MOST_BUILTIN_DRAG if self.builtin else np.inf
        linear, quadratic = (
            np.minimum(self._resistance(name), most) for name in ("linear_drag", "quadratic_drag")
        )
        if self.builtin:  # There each of the two acts as the other's name says.
            linear, quadratic = quadratic, linear
        return {"flow": linear, "quadratic_drag": quadratic * self.rate / self.unit}

    def _resistance(self, name: str) -> Floats:
        values = self.read(name)
        if (values < 0).any():
            self.warnings.append(
                f'{name.replace("_", " ").title()} of "{self.obj.name}" is below zero, which would '
                "speed bodies up without end, so it is read as 0. Raise it"
            )
        return np.maximum(values, 0.0)

    def _shape(self) -> Any:
        shape = self.switches["shape"]
        if shape in ("POINT", "LINE", "PLANE"):
            return shape.lower()
        self.warnings.append(
            f'The force field of "{self.obj.name}" acts from its origin, not from its mesh or '
            "curve. Set its Shape to Point, Line or Plane"
        )
        return "point"

    def _falloff(self, power: str, limit: str, switch: str, scale: float, length: float) -> Falloff:
        start, end = (
            collapsed(self.read(limit.format(side)) * scale)
            if self.switches[switch.format(side)]
            else otherwise
            for side, otherwise in (("min", 0.0), ("max", math.inf))
        )
        return Falloff(collapsed(self.read(power)), start, end, length)
