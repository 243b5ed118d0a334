"""Warnings that need the whole shot: overlaps, and fields too weak for its bodies."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Scene

from ...solver.algebra.vectors import length
from ...solver.shots.inspection import overlaps_in
from ...solver.shots.run import Run, growing_world
from ...solver.shots.weak_fields import weak_fields
from ..basics.steps import Steps
from ..properties.access import has_collider, tumble_of
from .draft import Draft
from .problems import is_in_builtin
from .wording import length_text, quoted

_DEEP = 0.1
"""Of the thinner body's least width."""
_MOST_NAMED = 10


def outlook(draft: Draft, scene: Scene) -> Steps[list[str]]:
    """This builds the solver's world, so it also raises whatever the solver would refuse."""
    world = None
    for world in growing_world(draft.shot):  # noqa: B007
        yield
    draft.run = Run(draft.shot, world)
    reach, centre = map(draft.run.scene.state.bodies.column, ("reach", "centre"))
    draft.reaches = (reach + length(centre))[: len(draft.nodes)]
    yield
    return [*_overlaps(draft, draft.run), *_weak_fields(draft, scene), *_left_in_builtin(scene)]


def _overlaps(draft: Draft, run: Run) -> Iterator[str]:
    found = overlaps_in(run)
    deep, simulated = found[found["share"] > _DEEP], set(draft.simulated)
    for place, overlap in enumerate(deep[: _MOST_NAMED + 1]):
        pair = [draft.nodes[overlap[side]] for side in "ba"]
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


def _weak_fields(draft: Draft, scene: Scene) -> Iterator[str]:
    for field, body, mass, factor in weak_fields(draft.shot):
        name = "Linear Drag" if field.kind == "drag" else "Strength"
        if field.kind == "drag":
            if tumble_of(scene).fields.use_builtin_rate:  # That caps drag, so no value would do.
                continue
            wanted = factor
        else:
            obj = next(node.obj for node in draft.samples.world if node.obj.name == field.name)
            wanted = factor * np.abs(draft.samples.series(obj, "field.strength")).max()
        other = "" if tumble_of(scene).fields.ignore_mass else ", or turn on Ignore Mass"
        yield (
            f'The force field "{field.name}" is far too weak to move anything: '
            f'"{draft.nodes[body].obj.name}" weighs {_rounded(mass)} kg. '
            f"Try a {name} of {_rounded(wanted)}{other}"
        )


def _rounded(number: float) -> str:
    return np.format_float_positional(float(f"{number:.2g}"), trim="-")


def _left_in_builtin(scene: Scene) -> Iterator[str]:
    left = [obj.name for obj in scene.objects if is_in_builtin(obj) and not has_collider(obj)]
    if left:
        yield (
            f"{quoted(left, 1)} {'are' if left[1:] else 'is'} only in Blender's own rigid body "
            "simulation, which Tumble's bodies pass through. Use Convert Built-in Physics"
        )
