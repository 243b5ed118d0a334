"""The ragdoll's skin: a jointed doll that fills its shapes, and so neither floats nor sinks.

Its segments are laid out in a part's frame, where X is its left, Y is up and Z is forward.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Material, Object

from ....solver import Box3, RagdollPart
from ....solver.algebra.arrays import Floats
from ...blender import matrices

_SIDES = 16
_RINGS = 8
"""For each rounded end."""
_SHELL, _DARK = 0, 1
_MATERIALS = (
    ("Mannequin", (0.9, 0.42, 0.05, 1.0)),
    ("Mannequin Joints", (0.03, 0.035, 0.045, 1.0)),
)


class _Segment(NamedTuple):
    rings: Floats
    """(rings, sides, 3), from the bottom up."""
    material: int


def _lathe(low: float, low_radius: float, high: float, high_radius: float) -> Floats:
    """A tapered capsule round Y, between two balls with their centres at these heights."""
    quarter = np.linspace(0, math.pi / 2, _RINGS + 1)[1:]
    heights = [*(low - low_radius * np.cos(quarter)), *(high + high_radius * np.cos(quarter[::-1]))]
    radii = [*(low_radius * np.sin(quarter)), *(high_radius * np.sin(quarter[::-1]))]
    if high <= low:  # The two middle rings would be one.
        del heights[_RINGS], radii[_RINGS]
    turn = np.arange(_SIDES) * math.tau / _SIDES
    across, deep = np.outer(radii, np.sin(turn)), np.outer(radii, np.cos(turn))
    return np.stack([across, np.outer(heights, np.ones(_SIDES)), deep], axis=-1)


def _egg(centre: tuple[float, ...], radii: tuple[float, ...] | float, material: int) -> _Segment:
    return _Segment(_lathe(0, 1, 0, 1) * radii + centre, material)


def _block(half: Floats, material: int) -> _Segment:
    """A box with rounded edges."""
    ball, bevel = _lathe(0, 1, 0, 1), 0.4 * half.min()
    return _Segment(np.sign(ball.round(9)) * (half - bevel) + ball * bevel, material)


def _segments(part: RagdollPart, *, is_last: bool) -> Iterator[_Segment]:
    radius = part.radius
    end = max(part.length / 2, radius)
    kind = part.name.removesuffix("_l").removesuffix("_r")
    if kind == "head":
        yield _egg((0, 0, 0), (0.9 * radius, end, 0.94 * radius), _SHELL)
        yield _egg((0, 0.15 * end, 0.5 * radius), (0.7 * radius, 0.24 * end, 0.5 * radius), _DARK)
        yield _egg(
            (0, -0.2 * end, 0.84 * radius), (0.12 * radius, 0.2 * end, 0.18 * radius), _SHELL
        )
        yield _egg((0, -end, -0.05 * radius), (0.38 * radius, 0.55 * radius, 0.38 * radius), _DARK)
    elif kind == "spine":
        waist, top = 0.68 * radius, end - 0.93 * radius
        chest = _lathe(min(1.1 * waist - end, top), waist, top, 0.85 * radius)
        yield _Segment(chest * (1.18, 1, 1.14), _SHELL)
        yield _egg((0, 0.62 * end, 0), (1.35 * radius, 0.3 * radius, 0.45 * radius), _SHELL)
        yield _egg((0, 0.1 * radius - end, 0), (0.66 * radius, 0.55 * radius, 0.58 * radius), _DARK)
        yield _egg((0, top, 0.9 * radius), (0.26 * radius, 0.26 * radius, 0.12 * radius), _DARK)
    elif kind == "pelvis":
        yield _egg((0, -0.15 * end, 0), (1.05 * radius, 0.82 * end, 0.97 * radius), _SHELL)
    elif isinstance(box := part.collider.shape, Box3) and part.joint:
        yield _block(np.array(box.half), _SHELL)
        yield _egg(tuple(part.joint.anchor_b), 0.5 * radius, _DARK)
    else:
        yield from _limb(radius, end, end + 2 * part.collider.offset[1], is_last=is_last)


def _limb(radius: float, end: float, top: float, *, is_last: bool) -> Iterator[_Segment]:
    """Its capsule runs from `-end` to `top`. Segments overlap a little, to hide their seams."""
    ball, thin = top - 0.88 * radius, (0.7 if is_last else 0.84) * radius
    yield _egg((0, ball, 0), 0.95 * radius, _DARK)
    high = ball - 0.75 * radius
    low = thin - end + (0.8 if is_last else -0.07) * radius
    yield _Segment(_lathe(min(low, high), thin, high, radius), _SHELL)
    if is_last:  # It stands for a hand or a foot.
        yield _egg((0, 0.9 * radius - end, 0), (0.85 * radius, 0.9 * radius, radius), _DARK)


def _faces(first: int, rings: int) -> list[list[int]]:
    grid = first + np.arange(rings * _SIDES).reshape(rings, _SIDES)
    after = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], after[:-1], after[1:], grid[1:]], axis=-1).reshape(-1, 4)
    return [*quads.tolist(), grid[0, ::-1].tolist(), grid[-1].tolist()]


def _material(name: str, colour: tuple[float, float, float, float]) -> Material:
    if name in bpy.data.materials:
        return bpy.data.materials[name]
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color = colour
    if material.node_tree is None:
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = colour
    shader.inputs["Roughness"].default_value = 0.4
    return material


def build_mannequin(parts: dict[str, RagdollPart], units: float) -> Object:
    """A mesh object with one vertex group for each bone name. `units` is scene units a metre."""
    points: list[list[float]] = []
    faces: list[list[int]] = []
    materials: list[int] = []
    groups, parents = {}, {part.parent for part in parts.values()}
    for bone, part in parts.items():
        first, rotation = len(points), matrices.from_quaternions(part.rotation)
        for segment in _segments(part, is_last=part.name not in parents):
            added = _faces(len(points), len(segment.rings))
            faces += added
            materials += [segment.material] * len(added)
            points += ((segment.rings.reshape(-1, 3) @ rotation.T + part.position) * units).tolist()
        groups[bone] = list(range(first, len(points)))

    mesh = bpy.data.meshes.new("Mannequin")
    mesh.from_pydata(points, [], faces)
    for name, colour in _MATERIALS:
        mesh.materials.append(_material(name, colour))
    mesh.polygons.foreach_set("material_index", materials)
    mesh.shade_smooth()
    skin = bpy.data.objects.new("Mannequin", mesh)
    for bone, vertices in groups.items():
        skin.vertex_groups.new(name=bone).add(vertices, 1.0, "REPLACE")
    return skin
