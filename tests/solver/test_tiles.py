"""Tile grids, against geometry worked out by hand and by brute force."""

import math
from itertools import combinations

import numpy as np
import pytest

from flatland import put_disc
from tumble.solver import Body2, Collider2, PhysicsError, TileMap, World2, tiles
from tumble.solver.tiles import Tile

R = math.sqrt(0.5)
DIAGONALS = {Tile.NW: (-1, 1), Tile.NE: (1, 1), Tile.SW: (-1, -1), Tile.SE: (1, -1)}


def floor(cell):
    return Tile.SOLID if cell[1] < 0 else Tile.OPEN


def only(**placed):
    return lambda cell: next((Tile[k] for k, at in placed.items() if at == cell), Tile.OPEN)


def gaps(tile_map, points):
    """From complex points to the map's outlines, by testing every side."""
    loops = [loop @ [1, 1j] for loop in tile_map.outlines()]
    start = np.concatenate(loops)[:, None]
    along = np.concatenate([np.roll(loop, -1) for loop in loops])[:, None] - start
    return np.abs(points - start - np.clip(((points - start) / along).real, 0, 1) * along).min(0)


def test_points_and_circles():
    assert tiles.cell_of((-0.1, 2.0)) == (-1, 2)
    assert tiles.inside(floor, (3, -0.01))
    assert not tiles.inside(floor, (3, 0))
    assert tiles.distance_sq((1, 1), (4, 5)) == 25
    assert tiles.circles_overlap((1, 1), 2, (4, 5), 3.01)
    assert not tiles.circles_overlap((1, 1), 2, (4, 5), 3)


def test_bounce():
    assert tiles.bounce((3, -4), (0, 1), 0.5) == pytest.approx((3, 2))
    assert tiles.bounce((3, 4), (0, 1), 0.5) == (3, 4)
    assert tiles.bounce((0, -2), (R, R), 1) == pytest.approx((2, 0))


@pytest.mark.parametrize(("tile", "corner"), DIAGONALS.items())
def test_a_diagonal_is_solid_towards_its_corner(tile, corner):
    grid, corner = only(**{tile.name: (0, 0)}), np.array(corner)
    assert tiles.inside(grid, 0.5 + 0.1 * corner)
    assert not tiles.inside(grid, 0.5 - 0.1 * corner)
    hit = tiles.sweep(grid, 0.5 - 3 * corner, 0.5 + 3 * corner, 0.2)
    assert (hit.blocked, hit.cell) == (True, (0, 0))
    assert hit.normal == pytest.approx(-R * corner)
    assert hit.at == pytest.approx(0.5 - 0.2 * R * corner)


@pytest.mark.parametrize("radius", [0, 0.25, 3.5])
def test_a_floor_stops_any_speed_and_lets_a_body_slide_and_leave(radius):
    hit = tiles.sweep(floor, (2, 9), (2, -1e12), radius)  # Down the seam between two tiles.
    assert (hit.blocked, hit.normal, hit.cell[1]) == (True, pytest.approx((0, 1)), -1)
    assert hit.at == pytest.approx((2, radius), abs=1e-8)
    for start in (hit.at, (2, radius)):
        assert not tiles.sweep(floor, start, (-20, start[1]), radius).blocked
        assert tiles.sweep(floor, start, (3, 9), radius) == (False, (3, 9), None, None)
        again = tiles.sweep(floor, start, (5, -1), radius)
        assert (again.at, again.normal) == (pytest.approx(start, abs=1e-7), pytest.approx((0, 1)))


@pytest.mark.parametrize("radius", [0, 0.1])
def test_nothing_passes_where_tiles_meet_at_a_point(radius):
    for rows in (["#.", ".#"], ["J.", ".F"]):
        hit = tiles.sweep(TileMap(rows), (-1, -1), (3, 3), radius)
        assert hit.blocked
        assert hit.at[0] < 1


def test_a_corridor_as_wide_as_the_body_lets_it_through():
    assert not tiles.sweep(TileMap("####\n....\n####"), (-2, 1.5), (9, 1.5), 0.5).blocked


@pytest.mark.parametrize(("start", "radius"), [((0.5, -0.5), 0), ((1, -1), 0), ((0.5, 0.1), 0.3)])
def test_one_that_starts_in_a_wall_is_blocked_there(start, radius):
    hit = tiles.sweep(floor, start, np.add(start, (3, 4)), radius)
    assert (hit.blocked, hit.at, hit.normal) == (True, start, pytest.approx((-0.6, -0.8)))
    assert floor(hit.cell) == Tile.SOLID


def test_sweeps_through_random_maps():
    rng, struck = np.random.default_rng(1), 0
    for _ in range(6):
        grid = TileMap(rng.integers(0, 6, (8, 8)) * (rng.random((8, 8)) < 0.4), origin=(-4, -4))
        for _ in range(60):
            start, end = np.round(rng.uniform(-5, 5, (2, 2)), rng.choice([0, 9]))
            radius = rng.choice([0, 0.05, 0.3, 0.5, 0.9])
            first = gaps(grid, start @ [1, 1j])[0]
            if tiles.inside(grid, start) or first < max(radius, 1e-6):
                continue
            hit = tiles.sweep(grid, start, end, radius)
            path = np.linspace(start, hit.at, 40)
            assert gaps(grid, path @ [1, 1j]).min() >= radius - 1e-8
            assert not any(tiles.inside(grid, point) for point in path)
            if hit.blocked:
                struck += 1
                touch = np.subtract(hit.at, np.multiply(hit.normal, radius))
                assert gaps(grid, touch @ [1, 1j])[0] < 1e-7
                assert np.abs(touch - hit.cell - 0.5).max() < 0.5 + 1e-7
                assert not tiles.sweep(grid, hit.at, start, radius).blocked
    assert struck > 60


def test_outlines_enclose_what_is_solid_in_few_sides():
    assert [len(loop) for loop in TileMap(["####", "#..#", "####"]).outlines()] == [4, 4]
    assert [len(loop) for loop in TileMap(["..J", ".J#", "J##"]).outlines()] == [3]
    cells = np.random.default_rng(2).integers(0, 6, (12, 9))
    loops = [loop @ [1, 1j] for loop in TileMap(cells, 0.5).outlines()]
    area = sum((loop.conj() * np.roll(loop, -1)).imag.sum() / 2 for loop in loops)
    assert area == pytest.approx(0.25 * ((cells == 1).sum() + (cells > 1).sum() / 2))


@pytest.mark.parametrize(
    "rows",
    [
        "F7.\n\\/#",
        "\ufeffF7.\r\nLJ#\r\n",
        "\n◤◥ \r◣◢X\n\n",
        "\n      F7.\n      LJ#\n    ",
        ["F7.\n", "LJ1\n"],
        [[Tile.NW, Tile.NE, Tile.OPEN], [Tile.SW, Tile.SE, Tile.SOLID]],
        np.array([[2.0, 3, 0], [4, 5, 1]]),
    ],
)
def test_the_ways_to_write_a_map(rows):
    tile_map = TileMap(rows)
    assert tile_map.cells.tolist() == [[2, 3, 0], [4, 5, 1]]
    assert [tile_map(cell) for cell in ((0, 1), (2, 0), (-1, 0), (2, 2))] == [2, 1, 0, 0]


def test_a_grid_function_collides_where_its_cells_are():
    world = World2()
    world.add(Collider2(TileMap.from_grid(floor, (-9, -3), (9, 3), 0.5)), position=(0, 1))
    disc = put_disc(world, (-4, 1.3))
    world.step(0.5)
    assert disc.position == pytest.approx((-4, 1.1), abs=1e-3)
    assert world.raycast((9, 0.5), (-9, 0)).point == pytest.approx((5, 0.5))


@pytest.mark.parametrize(
    ("shape", "body", "message"),
    [
        (TileMap("###\n##\n###"), None, "ragged: row 2 has 2 tiles, but row 1 has 3"),
        (TileMap([[1, 1], [1, 1, 0]]), None, "ragged: row 2 has 3"),
        (TileMap("###\n#.q"), None, "unknown tile 'q' in row 2, column 3"),
        (TileMap([[1, 9]]), None, "unknown tile 9 in row 1, column 2"),
        (TileMap([1, 1]), None, "made of rows"),
        (TileMap(""), None, "empty"),
        (TileMap("w.", legend={"w": Tile.OPEN}), None, "no solid tile"),
        (TileMap("#", 0), None, "tile size"),
        (TileMap(floor), None, "from_grid"),
        (TileMap("#"), Body2(1), "cannot be dynamic"),
    ],
)
def test_a_bad_map_is_named(shape, body, message):
    with pytest.raises(PhysicsError, match=f'"Level".*{message}'):
        World2().add(Collider2(shape), body, name="Level")


def test_buckets_find_what_comparing_every_pair_does():
    rng, buckets, circles = np.random.default_rng(3), tiles.Buckets(1.0), {}
    for item in [*range(120), *range(0, 120, 3)]:  # A third of them move.
        circles[item] = rng.uniform(-6, 6, 2), rng.exponential(0.3)
        buckets.insert(item, *circles[item])
    buckets.remove(7)
    del circles[7]

    def meet(a, b):
        return tiles.circles_overlap(*a, *b)

    pairs = [(a, b) for a, b in combinations(circles, 2) if meet(circles[a], circles[b])]
    assert len(pairs) > 30
    assert buckets.pairs() == pairs
    for probe in (((1, -2), 1.5), ((0, 0), 1e9)):
        assert buckets.near(*probe) == [item for item in circles if meet(circles[item], probe)]


@pytest.mark.parametrize("text", ["# #  \n## ", "# # \n##  ", "# #\t\r\n##   \r\n"])
def test_spaces_that_an_editor_left_at_the_ends_of_rows_are_no_tiles(text):
    assert TileMap(text).cells.tolist() == [[1, 0, 1], [1, 1, 0]]


def test_but_they_are_if_the_legend_makes_them_solid():
    assert TileMap(". ", legend={" ": tiles.Tile.SOLID}).cells.tolist() == [[0, 1]]
