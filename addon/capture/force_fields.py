"""Blender's force fields, and blasts."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...solver import Blast, Falloff, ForceField
from ...solver.algebra.arrays import Floats
from ..blender import matrices
from ..blender.actions import key_values
from ..blender.centre_lines import wires_of
from ..blender.errors import SceneError
from ..blender.geometry import GeometryReader
from ..properties.access import is_wheel, tumble_of
from ..properties.force_fields import FIELD_KINDS, is_blast
from .animation_cuts import pose_cuts
from .nodes import Node
from .samples import Samples, collapse_if_constant
from .shot_builder import ShotBuilder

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
_FIRE = "tumble.blast.fire"


def _force_fields(scene: Scene) -> list[Object]:
    """Hidden ones too."""
    collection = tumble_of(scene).fields.collection
    objects: Any = scene.objects if collection is None else collection.all_objects
    return [obj for obj in objects if obj.field is not None and obj.field.type != "NONE"]


def field_objects(scene: Scene) -> list[Object]:
    """The objects whose poses and settings must be sampled."""
    return [*_force_fields(scene), *filter(is_blast, scene.objects)]


def shaped_fields(scene: Scene) -> list[Object]:
    """Those that act from their own mesh or curve."""
    fields: list[Any] = _force_fields(scene)
    return [obj for obj in fields if obj.field.shape in ("SURFACE", "POINTS")]


def add_fields(builder: ShotBuilder, scene: Scene) -> None:
    """All bodies must be in the shot already."""
    if fields := _force_fields(scene):
        weights = collapse_if_constant(_body_weights(builder, "weight"))
        for obj in fields:
            builder.attempt(obj, _add_field, scene, obj, weights)
    if blasts := list(filter(is_blast, scene.objects)):
        weights = _body_weights(builder, "blast_weight")
        for obj in blasts:
            builder.attempt(obj, _add_blast, obj, weights)


def _add_field(builder: ShotBuilder, scene: Scene, obj: Object, weights: Floats) -> None:
    """A field whose switches are keyed becomes one record for each state of them."""
    samples, placement = builder.samples, _placement_of(builder, obj)
    played = [samples.setting(obj, f"field.{name}").tolist() for name in _SWITCHES]
    states = list(zip(*played, strict=True))
    for state in dict.fromkeys(states):
        switches = dict(zip(_SWITCHES, state, strict=True))
        kind = switches["type"].lower()
        weight = samples.series(scene, "tumble.fields.all") * [each == state for each in states]
        if kind == "none" or not switches["apply_to_location"] or not weight.any():
            continue
        if kind not in FIELD_KINDS:
            builder.warn(
                obj,
                f'"{obj.name}" is a kind of force field that does not move Tumble\'s bodies. '
                "Use Force, Wind, Vortex, Turbulence, Drag or Harmonic",
            )
            continue
        weight = weight * samples.series(scene, f"tumble.fields.{kind}")
        if weight.any():
            reader = _FieldSettings(builder, scene, obj, switches)
            field = replace(
                reader.field(),
                position=collapse_if_constant(placement.positions),
                axis=collapse_if_constant(placement.axes),
                parent=placement.parent,
                weight=collapse_if_constant(weight),
                body_weights=weights,
                spared=placement.own_bodies,
                cuts=cuts if (cuts := pose_cuts(samples, Node(obj))).any() else None,
            )
            if field.shape in ("surface", "points"):
                field = _with_mesh(builder, obj, field, placement)
            builder.shot.fields.append(field)


def _with_mesh(
    builder: ShotBuilder, obj: Object, field: ForceField, placement: "_Placement"
) -> ForceField:
    """A curve or a mesh with no faces has its edges for a surface, or else its points."""
    samples, node, depsgraph = builder.samples, Node(obj), bpy.context.evaluated_depsgraph_get()
    builder.check_scale(node)
    mesh = GeometryReader(depsgraph).read_mesh(obj)
    points, triangles = mesh.points, mesh.triangles
    if not len(points):
        raise SceneError(
            f'The force field of "{obj.name}" has no mesh or curve to act from. '
            "Give it one, or set its Shape to Point",
            obj,
        )
    if obj in samples.shapes or samples.changes_scale(node):
        builder.warn(
            obj,
            f'"{obj.name}" changes shape or scale, but its force field keeps the shape of the '
            "first frame. Key the strengths of several fields instead",
        )
    if field.shape == "surface" and not len(triangles) and (wires := wires_of(obj, depsgraph)):
        points = np.concatenate([np.hstack([line[:-1], line[1:]]) for line in wires]).reshape(-1, 3)
        triangles = np.arange(0, len(points), 2)[:, None] + (0, 1, 1)
    has_surface = field.shape == "surface" and len(triangles) > 0
    return replace(
        field,
        shape="surface" if has_surface else "points",
        vertices=points @ samples.stretch(node).T,
        triangles=triangles if has_surface else None,
        rotation=collapse_if_constant(placement.rotations),
    )


class _FieldSettings:
    """Turns a field's settings into metres and newtons."""

    def __init__(
        self, builder: ShotBuilder, scene: Scene, obj: Object, switches: dict[str, Any]
    ) -> None:
        self.samples, self.warn = builder.samples, builder.warn
        self.obj, self.switches = obj, switches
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
            shape=switches["shape"].lower(),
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
            **{name: collapse_if_constant(values) for name, values in numbers.items()},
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
            self.warn(
                self.obj,
                f'{name.replace("_", " ").title()} of "{self.obj.name}" is below zero, which would '
                "speed bodies up without end, so it is read as 0. Raise it",
            )
        return np.maximum(values, 0.0)

    def _falloff(self, power: str, limit: str, switch: str, scale: float, length: float) -> Falloff:
        start, end = (
            collapse_if_constant(self.read(limit.format(side)) * scale)
            if self.switches[switch.format(side)]
            else otherwise
            for side, otherwise in (("min", 0.0), ("max", math.inf))
        )
        return Falloff(collapse_if_constant(self.read(power)), start, end, length)


def keyed_firings(obj: Object) -> list[int]:
    """The frames of the keys that fire it."""
    return sorted({math.ceil(frame - 1e-3) for frame, _, on in key_values(obj, _FIRE) if on})


def _add_blast(builder: ShotBuilder, obj: Object, weights: Floats) -> None:
    samples, placement = builder.samples, _placement_of(builder, obj)
    firings = _firings(samples, obj)
    if not firings:
        builder.warn(
            obj,
            f'The blast "{obj.name}" never fires between frames {samples.frames[0]} and '
            f"{samples.frames[-1]}. Key its Fire on in that range",
        )
    sizes = matrices.scales(samples.world[Node(obj)]).max(axis=1)
    for frame in firings:
        speed, radius, falloff, lift, spin = (
            float(samples.setting(obj, f"tumble.blast.{name}")[frame])
            for name in ("speed", "radius", "falloff", "lift", "spin")
        )
        blast = Blast(
            frame,
            placement.positions[frame % len(placement.positions)],
            name=obj.name,
            parent=placement.parent,
            speed=speed * samples.metres,
            radius=radius * samples.metres * float(sizes[frame % len(sizes)]),
            falloff=falloff,
            lift=lift,
            spin=spin,
            body_weights=weights[frame % len(weights)],
        )
        builder.shot.blasts.append(blast)


def _firings(samples: Samples, obj: Object) -> list[int]:
    """The shot's frames: on each key that is on, and wherever a driver or a cycle turns it on."""
    played, keys = samples.setting(obj, _FIRE).astype(bool), keyed_firings(obj)
    # A curve holds its first key's value before that key, which must not count.
    fires = played & ~np.append(bool(keys), played[:-1])
    fires[[samples.index_of(frame) for frame in keys if frame in samples.frames]] = True
    return np.flatnonzero(fires).tolist()


class _Placement(NamedTuple):
    positions: Floats
    """(frames, 3) or (1, 3), in metres, as are `axes`."""
    axes: Floats
    rotations: Floats
    parent: int | None
    """The simulated body that it is parented to, in whose frame those are."""
    own_bodies: tuple[int, ...]
    """That body, with the rest of its ragdoll or vehicle."""


def _placement_of(builder: ShotBuilder, obj: Object) -> _Placement:
    samples, node = builder.samples, Node(obj)
    poses, rigid, parent, own = samples.world[node].copy(), samples.rigid[node], None, []
    flat = ~poses[:, :3, 2].any(1)  # Blender takes the direction from the scaled Z axis.
    poses[flat, :3, 2] = np.broadcast_to(rigid, poses.shape)[flat, :3, 2]
    if (host := builder.host(node)) is not None:
        parent, whole = builder.body_of(host), _chassis_or_self(host.obj)
        poses, rigid = (np.linalg.inv(samples.rigid[host]) @ each for each in (poses, rigid))
        own = [
            builder.body_of(each)
            for each in builder.simulated
            if _chassis_or_self(each.obj) == whole
        ]
    turns = matrices.to_quaternions(rigid)
    turns = matrices.without_flips(turns, turns[0])
    return _Placement(poses[:, :3, 3] * samples.metres, poses[:, :3, 2], turns, parent, tuple(own))


def _chassis_or_self(obj: Object) -> Object:
    return tumble_of(obj).wheel.chassis if is_wheel(obj) else obj


def _body_weights(builder: ShotBuilder, name: str) -> Floats:
    """(frames, bodies), or (1, bodies) if none is keyed. A wheel takes its chassis's."""
    series = {
        builder.indices[node]: builder.samples.series(
            _chassis_or_self(node.obj), f"tumble.fields.{name}"
        )
        for node in builder.simulated
        if not builder.problems.is_left_out(node.obj)
    }
    pieces = {index: builder.nodes[index].obj for index in builder.pieces}
    series |= {
        at: builder.samples.series(obj, f"tumble.fields.{name}") for at, obj in pieces.items()
    }
    weights = np.ones((max(map(len, series.values()), default=1), len(builder.shot.bodies)))
    for index, values in series.items():
        weights[:, index] = values
    return weights
