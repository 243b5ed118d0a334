"""Warnings that need the whole shot: overlaps, and fields too weak for its bodies."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Scene

from ...solver.algebra.vectors import length
from ...solver.shots.first_frame import overlaps_in
from ...solver.shots.force_fields.weak_fields import weak_fields
from ...solver.shots.run import Run, growing_world
from ..blender.steps import Steps
from ..properties.access import has_collider, tumble_of
from .problems import is_in_builtin
from .shot_builder import ShotBuilder
from .wording import length_text, names_text

_DEEP = 0.1
"""Of the thinner body's least width."""
_MOST_NAMED = 10


def check_shot(builder: ShotBuilder, scene: Scene) -> Steps[list[str]]:
    """This builds the solver's world, so it also raises whatever the solver would refuse."""
    world = None
    for world in growing_world(builder.shot):  # noqa: B007
        yield
    builder.run = Run(builder.shot, world)
    reach, centre = map(builder.run.core.state.bodies.column, ("reach", "centre"))
    builder.reaches = (reach + length(centre))[: len(builder.nodes)]
    yield
    return [
        *_overlaps(builder, builder.run),
        *_weak_fields(builder, scene),
        *_left_in_builtin(scene),
    ]


def _overlaps(builder: ShotBuilder, run: Run) -> Iterator[str]:
    found = overlaps_in(run)
    deep, simulated = found[found["share"] > _DEEP], set(builder.simulated)
    for place, overlap in enumerate(deep[: _MOST_NAMED + 1]):
        pair = [builder.nodes[overlap[side]] for side in "ba"]
        first, second = sorted(pair, key=lambda node: node not in simulated)
        if place == _MOST_NAMED and len(deep) > place + 1:
            yield (
                f"{len(deep) - place} more pairs overlap deeply at the start, such as "
                f"{first.label} and {second.label}. Move them apart, or choose closer shapes"
            )
        else:
            yield (
                f"{first.label} overlaps {second.label} by {length_text(overlap['depth'])} at "
                "the start, and will be pushed out. Move them apart, or choose a closer shape"
            )


def _weak_fields(builder: ShotBuilder, scene: Scene) -> Iterator[str]:
    for field, body, mass, factor in weak_fields(builder.shot):
        name = "Linear Drag" if field.kind == "drag" else "Strength"
        if field.kind == "drag":
            if tumble_of(scene).fields.use_builtin_rate:  # That caps drag, so no value would do.
                continue
            wanted = factor
        else:
            obj = next(node.obj for node in builder.samples.world if node.obj.name == field.name)
            wanted = factor * np.abs(builder.samples.series(obj, "field.strength")).max()
        other = "" if tumble_of(scene).fields.ignore_mass else ", or turn on Ignore Mass"
        yield (
            f'The force field "{field.name}" is far too weak to move anything: '
            f'"{builder.nodes[body].obj.name}" weighs {_two_digits(mass)} kg. '
            f"Try a {name} of {_two_digits(wanted)}{other}"
        )


def _two_digits(number: float) -> str:
    return np.format_float_positional(float(f"{number:.2g}"), trim="-")


def _left_in_builtin(scene: Scene) -> Iterator[str]:
    left = [obj.name for obj in scene.objects if is_in_builtin(obj) and not has_collider(obj)]
    if left:
        yield (
            f"{names_text(left, 1)} {'are' if left[1:] else 'is'} only in Blender's own rigid body "
            "simulation, which Tumble's bodies pass through. Use Convert Built-in Physics"
        )
