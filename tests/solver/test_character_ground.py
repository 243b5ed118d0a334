"""Both kinds of character on still scenery: steps, slopes, walls and ceilings."""

import math

import numpy as np
import pytest

from staging import G
from tumble.solver import Layers, TileMap
from walkway import EVERY, HEIGHT, SKIN, SOLID, Walkway, grid_mesh

lanes = Walkway()
KINEMATIC, MM = ["kinematic"], 1e-3


def gap(lane):
    return 0.0 if lane.floats else SKIN


def wander(path):
    return np.ptp(path, axis=0).max()


@lanes(materials=EVERY)
def it_climbs_a_ledge_under_its_step_height(lane):
    lane.floor(), lane.slab(0.6, 9, 0, 0.25)
    walker = lane.walker()
    path = yield from walker.go(1.5, 2)
    assert path[-1] == pytest.approx((3, 0, 0.25), abs=0.04 if lane.floats else 1e-6)
    assert walker.grounded.all()


@lanes(materials=EVERY, values=[1, 6])
def a_higher_ledge_stops_it(lane, speed):
    lane.floor(), lane.slab(0.6, 9, 0, 0.35)
    path = yield from lane.walker().go(1.5, speed)
    assert path[:, 0].max() < 0.6
    assert path[-1, 2] == pytest.approx(0, abs=5 * MM)
    assert wander(path[-20:]) < MM


@lanes(materials=("box", "mesh", "box2"), values=[(0.1, 0.5), (0.2, 0.3), (0.7, 0.3), (0.7, 0.05)])
def the_step_height_holds_at_any_radius(lane, sizes):
    radius, step = sizes
    lane.floor(), lane.slab(1, 9, 0, 0.9 * step), lane.slab(-9, -1, 0, 1.15 * step)
    walker = lane.walker(radius=radius, step=step)
    assert (yield from walker.go(0.7, -2))[-1] == pytest.approx(
        (-1 + radius / 2, 0, 0), abs=radius * 0.75
    )
    assert walker.feet[2] == pytest.approx(0, abs=0.01)
    yield from walker.go(1.3, 2.5)
    assert walker.feet[0] > 2
    assert walker.feet[2] == pytest.approx(0.9 * step, abs=0.04)


@lanes(materials=("box", "mesh", "chain2"), values=[0.02, 0.1])
def it_creeps_up_a_ledge(lane, speed):
    lane.floor(), lane.slab(0.325, 9, 0, 0.25)
    walker = lane.walker()
    path = yield from walker.go(2, speed)
    assert path[-1, 0] == pytest.approx(2 * speed, rel=0.02)
    assert walker.grounded.all()
    assert np.diff(path[:, 2]).min() > -1e-6


@lanes(materials=EVERY)
def it_idles_on_thirty_degrees(lane):
    lane.ramp(30)
    walker = lane.walker((0, 0, 0 if lane.floats else 0.32 * (2 / 3**0.5 - 1)))
    path = yield from walker.go(5)
    assert wander(path) < MM
    assert walker.grounded.all()
    assert walker.character.ground_normal == pytest.approx(
        lane.own((-0.5, 0, 3**0.5 / 2)), abs=1e-6
    )


@lanes(materials=EVERY, values=[30, 44])
def it_walks_up_and_down_a_slope_under_its_limit(lane, degrees):
    lane.floor(), lane.ramp(degrees, 0.5)
    walker = lane.walker()
    path = yield from walker.go(1, 2)
    assert path[-1, 0] == pytest.approx(2, abs=0.1)
    assert path[-1, 2] == pytest.approx(1.5 * math.tan(math.radians(degrees)), abs=0.15)
    yield from walker.go(0.7, -4)
    assert walker.grounded.all()


@lanes(materials=EVERY, values=[2, 8])
def it_cannot_walk_up_fifty_degrees(lane, speed):
    lane.floor(), lane.ramp(50, 1)
    path = yield from lane.walker().go(1.5, speed)
    assert path[:, 2].max() < 0.01
    assert 0.5 < path[-1, 0] < 1
    assert wander(path[-20:]) < MM


@lanes(materials=("box", "mesh", "box2"))
def jumping_gets_it_no_farther_up_a_steep_slope(lane):
    lane.floor(), lane.ramp(60, 0.5)
    walker, highest = lane.walker(), 0.0
    for _ in range(20):
        walker.character.jump(0.4)
        highest = max(highest, (yield from walker.go(0.1, 3))[:, 2].max())
    # A floating one is thrown on by its level speed, but no jump builds on the last.
    assert 0.39 < highest < 0.41 + lane.floats * 3**2 / (2 * G)


@lanes()
def it_slides_down_a_steep_slope(lane):
    lane.floor(), lane.ramp(60)
    walker = lane.walker((1, 0, 3**0.5 + 0.35))
    yield from walker.go(0.2)
    assert not walker.grounded.any()
    yield from walker.go(1.5)
    assert walker.feet == pytest.approx((-0.1, 0, 0.02), abs=0.15)
    assert walker.character.grounded


def flight(lane, style):
    """Six steps of 0.18 by 0.28, from X = 0.5."""
    lane.floor()
    for step in range(6):
        x, top, end = 0.5 + 0.28 * step, 0.18 * (step + 1), 9 if step == 5 else 0.81 + 0.28 * step
        if style == "bevelled":
            lane.prism([(x, 0), (9, 0), (9, top), (x + 0.04, top), (x, top - 0.04)])
        else:
            lane.slab(x, end, top - 0.03 if style == "open" else 0, top)


@lanes(
    materials=("box", "mesh", "chain2"),
    values=[("solid", 3), ("solid", 6), ("open", 2), ("bevelled", 2), ("bevelled", 1.3)],
)
def it_keeps_its_footing_up_and_down_stairs(lane, how):
    style, speed = how
    flight(lane, style)
    walker = lane.walker(**({"spring_strength": 4000} if lane.floats and speed > 3 else {}))
    yield from walker.go(2.6 / speed, speed)
    assert walker.feet[0] == pytest.approx(2.6, abs=0.4 if lane.floats else 1e-6)
    assert walker.grounded.all()
    path = yield from walker.go(2.6 / speed, -speed)
    assert walker.grounded.all()
    assert path[:, 2].max() == pytest.approx(1.08, abs=0.15 if lane.floats else 1e-6)
    assert path[-1, 0] < 0.6


@lanes(materials=SOLID, values=[45, 15])
def it_stands_still_in_a_corner(lane, degrees):
    lane.floor()
    for side in (1, -1):
        lane.block((5, 0.1, 2), (3, 0, 2), yaw=side * math.radians(degrees))
    path = yield from lane.walker((1, 0.05, 0)).go(1.8, 2, 0.1)
    apex = 3 - (0.4 + gap(lane)) / math.sin(math.radians(degrees))
    assert path[-1] == pytest.approx((apex, 0, 0), abs=5 * MM)
    assert wander(path[-30:]) < MM


@lanes(materials=EVERY)
def it_passes_no_wall_at_fifty_metres_a_second(lane):
    lane.floor(), lane.slab(6, 6.01, 0, 4)
    walker = lane.walker(**({"acceleration": 1e4} if lane.floats else {}))
    path = yield from walker.go(0.4, 50)
    assert np.diff(path[:, 0]).max() == pytest.approx(50 / 60)
    assert path[:, 0].max() == pytest.approx(5.7 - gap(lane), abs=MM)


@lanes(materials=EVERY, values=["wall", "floor"])
def it_is_eased_out_of_scenery(lane, sunk_in):
    lane.floor(), lane.slab(0.1 if sunk_in == "wall" else 3, 4, 0, 4)
    path = yield from lane.walker((0, 0, -0.2 * (sunk_in == "floor"))).go(1.2)
    expected = (-0.2 - gap(lane)) * (sunk_in == "wall"), 0, 0
    assert path[-1] == pytest.approx(expected, abs=5 * MM)
    assert np.abs(np.diff(path, axis=0)).max() < 0.06


@lanes(materials=("box", "mesh", "box2", "chain2"), values=[0.5, 0.8])
def one_that_is_half_buried_comes_up(lane, depth):
    lane.floor()
    path = yield from lane.walker((0, 0, -depth)).go(1.5)
    assert path[-1] == pytest.approx((0, 0, 0), abs=5 * MM)


@lanes(KINEMATIC, values=[0.0, 0.005, 0.1])
def it_keeps_its_skin(lane, skin):
    lane.floor(), lane.slab(1, 2, 0, 3)
    walker = lane.walker(skin=skin)
    assert (yield from walker.go(0.5, 3))[-1] == pytest.approx((0.7 - skin, 0, 0), abs=1e-6)
    assert walker.grounded.all()


@lanes(KINEMATIC)
def its_mask_says_what_blocks_it(lane):
    lane.floor(), lane.slab(1, 1.2, 0, 3, layers=Layers(2)), lane.slab(3, 4, 0, 3, layers=Layers(4))
    lane.slab(2, 2.2, 0, 3, trigger=True)
    assert (yield from lane.walker(mask=5).go(0.8, 5))[-1, 0] == pytest.approx(2.68)


@lanes(materials=SOLID)
def it_slides_along_a_wall(lane):
    lane.floor(), lane.slab(0.5, 1, 0, 3)
    path = yield from lane.walker().go(1.5, 2, 2)
    assert path[-1] - path[-31] == pytest.approx((0, 1, 0), abs=0.01)


@lanes(materials=["mesh"])
def no_seam_of_a_wall_or_a_floor_slows_it(lane):
    lines = np.linspace(-4, 4, 33)
    sheet = grid_mesh(lines, lines, lambda x, y: 0 * x)
    lane.add(sheet), lane.add(sheet, (0.5, 0, 0), tilt=math.pi / 2)
    path = yield from lane.walker().go(1.5, 2, 2)
    assert np.diff(path[30:], axis=0) * 60 == pytest.approx(np.tile((0, 2, 0), (60, 1)), abs=0.01)


@lanes(materials=["mesh"])
def it_follows_a_curved_wall(lane):
    lane.floor()
    wall = grid_mesh([-1, 1, 3], np.linspace(-3, 3, 31), lambda x, y: y**2 / 6)
    lane.add(wall, (0.5, 0, 0), tilt=math.pi / 2)
    path = yield from lane.walker((-0.9, -2, 0)).go(2, 3)
    assert np.diff(path[:, 1]).min() > -1e-4
    assert path[-1, 1] > -0.45


@lanes(materials=("box", "mesh", "box2"), values=[0.03, -0.1])
def a_doorway_must_be_as_tall_as_it(lane, room):
    lane.floor(), lane.slab(1, 1.2, HEIGHT + room, 4)
    path = yield from lane.walker().go(1.2, 2)
    assert (path[-1, 0] > 2) == (room > 0)
    assert np.abs(path[:, 2]).max() < 0.02


@lanes(KINEMATIC, SOLID, values=[0.005, -0.02])
def a_doorway_must_be_as_wide_as_it(lane, room):
    lane.floor()
    for side in (1, -1):
        lane.block((0.1, 1, 2), (1, side * (1.32 + room), 2))
    path = yield from lane.walker((0, 0.1, 0)).go(1.5, 2)
    assert (path[-1, 0] > 2) == (room > 0)
    assert room > 0 or wander(path[-20:]) < MM


@lanes(KINEMATIC, EVERY)
def it_climbs_no_step_without_headroom(lane):
    lane.floor(), lane.slab(1, 9, 0, 0.25), lane.slab(-5, 9, 1.95, 3)
    walker = lane.walker()
    path = yield from walker.go(1.2, 2)
    assert path[:, 0].max() < 1
    assert path[:, 2].max() < 0.13 + MM
    assert wander(path[-20:]) < MM
    assert walker.grounded.all()


@lanes(KINEMATIC, EVERY, values=[-10, -60])
def a_lowering_ceiling_stops_it(lane, degrees):
    tilt = math.radians(degrees)
    lane.floor(), lane.block((4, 4, 0.1), (1, 0, 1.95), tilt=tilt)
    path = yield from lane.walker((-0.5, 0, 0)).go(1.5, 2)
    assert path[-1, 0] == pytest.approx(
        1 + (0.42 - 0.45 * math.cos(tilt)) / math.sin(tilt), abs=0.035
    )
    assert wander(path[-20:]) < MM
    assert np.abs(path[:, 2]).max() < MM


@lanes(materials=("box", "mesh", "box2"))
def a_ceiling_ends_a_jump(lane):
    lane.floor(), lane.slab(-5, 5, 2.1, 3)
    walker = lane.walker()
    walker.character.jump(2)
    path = yield from walker.go(0.5, 1)
    assert path[:, 2].max() == pytest.approx(0.3 - gap(lane), abs=5 * MM)
    assert (~walker.grounded).sum() / 60 == pytest.approx(0.05 + math.sqrt(0.6 / G), abs=0.04)
    assert path[-1, 0] == pytest.approx(0.5, abs=0.06)


@lanes(materials=SOLID)
def it_slides_along_a_wall_that_crosses_a_ramp(lane):
    lane.ramp(30), lane.block((0.1, 8, 8), (1, 0, 0))
    walker = lane.walker((0, 0, 0.05))
    path = yield from walker.go(1.5, 2, 1)
    assert path[-1] - path[-31] == pytest.approx((0, 0.5, 0), abs=0.01)
    assert walker.grounded[10:].all()


@lanes(materials=("box", "mesh", "box2"), values=[30, 60])
def it_rests_in_a_gully_and_can_jump_out(lane, degrees):
    lane.ramp(degrees), lane.ramp(-degrees)
    walker = lane.walker((0.1, 0, 0.6))
    path = yield from walker.go(1.8, 0, 1)
    assert wander(path[-15:, ::2]) < MM
    assert lane.flat or path[-1, 1] - path[-16, 1] == pytest.approx(0.25, abs=0.01)
    assert walker.character.grounded
    walker.character.jump(0.5)
    assert (yield from walker.go(0.4))[:, 2].max() == pytest.approx(path[-1, 2] + 0.5, abs=0.01)


@lanes(materials=["mesh"], values=[0, 1, 2])
def it_crosses_rough_ground(lane, seed):
    rng, lines = np.random.default_rng(seed), np.linspace(-4, 4, 41)
    lane.add(grid_mesh(lines, lines, lambda x, y: rng.uniform(-0.08, 0.08, x.shape)))
    walker = lane.walker((-2, 0, 0.1))
    path = yield from walker.go(2, 2, 0.3)
    assert path[-1, :2] == pytest.approx((2, 0.6), abs=0.25)
    assert walker.grounded[15:].all()


@lanes(KINEMATIC, EVERY, values=[0.5, 3])
def it_walks_off_an_edge_and_falls_freely(lane, speed):
    lane.floor(right=0.1)
    walker = lane.walker()
    path = yield from walker.go(1.5, speed)
    assert not walker.grounded[-20:].any()
    assert not walker.character.ground_normal.any()
    assert np.diff(path[-20:, 2], 2) * 60**2 == pytest.approx(-G)
    assert np.diff(path[:, 0]).max() * 60 < speed + 1.5
    assert np.diff(path[:, 2], 2).max() * 60 < 1


@lanes(materials=["chain2"])
def it_walks_a_tile_map(lane):
    rows = ["..........#", "..........#", "..../##\\..#", "###########"]
    lane.add(TileMap(rows, 0.5), (-1, 0, -0.5))
    walker = lane.walker(max_slope=math.radians(46))
    path = yield from walker.go(2, 2.5)
    overshoot = lane.floats * 2.5 * (1 / 60 + 1 / 72)  # A tick's climb, and what the damper leaves.
    assert path[:, 2].max() == pytest.approx(0.5, abs=overshoot + MM)
    assert path[-1] == pytest.approx((3.7 - gap(lane), 0, 0), abs=0.01)
    assert walker.grounded.all()


@lanes(materials=["chain2"], values=[0.25, 0.35])
def a_tile_is_a_step_if_it_is_low_enough(lane, size):
    lane.add(TileMap(["...." + "#" * 12, "#" * 16], size), (-0.3, 0, -size))
    path = yield from lane.walker().go(1.2, 2)
    assert path[-1, 2] == pytest.approx(size * (size < 0.3), abs=0.01)


@pytest.mark.parametrize("flat", [False, True], ids=["3D", "2D"])
def test_every_lane(subtests, flat):
    lanes.run(subtests, flat)
