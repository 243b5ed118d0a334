"""The lines that show colliders and contacts."""

import numpy as np
import pytest

from brute_force import KINDS, SEED, random_convex, unit
from tumble.solver import Body3, Box3, Collider3, DebugColors, Sphere, World3


@pytest.mark.parametrize("kind", KINDS)
def test_lines_lie_on_their_shape_and_span_it(kind):
    rng, world = np.random.default_rng(SEED), World3()
    convexes = [random_convex(rng, each).moved(rng.normal(size=3)) for each in (kind, "box", kind)]
    for each in convexes:
        world.add(Collider3(each.shape), position=each.position, rotation=each.rotation)
    lines = world.debug_lines()
    for index, each in enumerate(convexes):
        segments = lines.segments[lines.index == index]
        ends = segments.reshape(-1, 3)
        np.testing.assert_allclose(each.distance(ends), 0, atol=1e-9)
        sag = each.size * (1 - np.cos(np.pi / 32))
        np.testing.assert_allclose(each.distance(segments.mean(1)), 0, atol=sag + 1e-9)
        # A round shape is drawn by its three main sections, and the rest by every edge.
        is_round = each.kind in ("sphere", "capsule")
        ways = each.matrix.T if is_round else unit(rng.normal(size=(50, 3)))
        reach = ((ends - each.position) @ ways.T).max(0)
        np.testing.assert_allclose(reach, each.support(ways), atol=sag)


def test_colours_tell_the_state_and_contacts_point_along_their_normal():
    world, ball = World3((0, 0, -10)), Collider3(Sphere(0.5))
    world.add(Collider3(Box3((9, 9, 1))), position=(0, 0, -1))
    world.add(ball, Body3(1.0), position=(1, 2, 0.5))
    world.add(ball, Body3(1.0, start_asleep=True), position=(4, 0, 3))
    world.add(ball, Body3(kinematic=True), position=(-4, 0, 3))
    world.remove(world.add(ball, position=(0, 0, 9)))
    world.step(1 / 60)
    colors = DebugColors(asleep=(0, 1, 0, 0.5))
    lines = world.debug_lines(colors)
    assert set(zip(lines.index, map(tuple, lines.colors), strict=True)) == {
        (-1, colors.contacts),
        (0, colors.static),
        (1, colors.awake),
        (2, colors.asleep),
        (3, colors.awake),
    }
    ((start, end),) = lines.segments[lines.index == -1]
    np.testing.assert_allclose(start, (1, 2, 0), atol=1e-3)
    np.testing.assert_allclose(np.abs(unit(end - start)), (0, 0, 1), atol=1e-9)


def test_an_empty_world_has_no_lines():
    lines = World3().debug_lines()
    assert (lines.segments.shape, lines.colors.shape) == ((0, 2, 3), (0, 4))
