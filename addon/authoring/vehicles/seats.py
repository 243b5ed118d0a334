"""Find where riders sit, and where their hands and feet go. Places are in a `Cabin`'s frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, groupby

import numpy as np

from ....solver.algebra.arrays import Floats
from .bodywork import DOWN, Bodywork
from .cabin import Cabin, both_sides

_AHEAD, _BEHIND = (1.0, 0.0, 0.0), (-1.0, 0.0, 0.0)
# Lengths are in metres, for a rider of a person's size.
_STEP = 0.05
_SHOULDER_ROOM, _ROW, _PILLION = 0.55, 0.85, 0.36
_BACK = 0.15
"""From a backrest to the hips."""
_WHEEL_FROM_HIPS = np.array([0.42, 0.0, 0.32])
_RECLINE, _CROUCH = math.radians(-12), math.radians(8)


@dataclass(frozen=True)
class Build:
    """A figure's sizes."""

    leg: float
    """From the hip to the ankle, and from the hips to the shoulders."""
    trunk: float
    head: float
    """From the hips to the top of the head."""
    rump: float
    """How far the hips are above what it sits on, and an ankle above what it stands on."""
    sole: float
    hip_width: float

    @property
    def metre(self) -> float:
        """What a metre is to a person."""
        return (self.leg + self.trunk) / 1.35


@dataclass(frozen=True, eq=False)
class Seat:
    """Pairs are (2, 3): left and right."""

    hips: Floats
    lean: float
    """Of the trunk, forward, unless it must lean further to reach."""
    knees: Floats
    """What they point towards."""
    ankles: Floats
    grips: Floats | None = None
    """A passenger has none."""
    is_astride: bool = False


def find_seats(cabin: Cabin, build: Build) -> list[Seat]:
    """The driver's first, and then from the front."""
    return list(_saddles(cabin, build)) if cabin.is_astride else _chairs(cabin, build)


def _saddles(cabin: Cabin, build: Build) -> Iterator[Seat]:
    body, metre, grips = cabin.body, build.metre, cabin.handlebar(build.metre)
    bar = cabin.front / 2 if grips is None else grips[0, 0]

    def height(x: float) -> float:
        top = max(body.top(x + step * metre, 0.0) for step in (-_STEP, 0.0, _STEP))
        return top if top > cabin.radius else 2 * cabin.radius + 0.1 * metre

    # It slides off the tank, to the low place within reach of the handlebar.
    usual = float(np.clip(bar - 0.6 * metre, cabin.rear, 0.0))
    places = (usual + step * _STEP * metre for step in range(-4, 3))
    first = min(places, key=lambda x: height(x) + 0.3 * abs(x - usual))
    for x in (first, first - _PILLION * metre):
        if x != first and x < min(body.low[0], cabin.rear):
            return
        hips = np.array([x, 0.0, height(x) + build.rump])
        if grips is None:
            grips = both_sides(hips + np.array([0.58, 0.3, 0.2]) * metre)
        peg = cabin.peg(hips, metre) if x == first else None
        if peg is None:
            z = max(hips[2] - 0.68 * build.leg - build.sole, cabin.radius)
            ahead = x + 0.12 * build.leg
            peg = np.array([ahead, max(body.half_width(ahead, z), 0.12 * metre) + 0.06 * metre, z])
        ankle = peg + np.array([-0.05 * metre, 0.0, build.sole])
        knee = hips + np.array([0.45, 0.0, -0.2]) * build.leg
        # A pillion's knees go round the rider.
        least = build.hip_width * (1.0 if x == first else 1.8)
        knee[1] = max(body.half_width(knee[0], knee[2]) + build.rump, least, ankle[1])
        held = grips if x == first else None
        yield Seat(hips, _CROUCH, both_sides(knee), both_sides(ankle), held, is_astride=True)


def _chairs(cabin: Cabin, build: Build) -> list[Seat]:
    wheel = cabin.steering_wheel(build.metre)
    modelled = _modelled_seats(cabin, build)
    places = modelled or _supposed_seats(cabin, build, wheel)
    places.sort(key=lambda hips: (-round(hips[0] / (0.4 * build.metre)), -hips[1]))
    if wheel is None:
        wheel = places[0] + both_sides(_WHEEL_FROM_HIPS + np.array([0, 0.17, 0])) * build.metre
    usual = wheel.mean(axis=0) - _WHEEL_FROM_HIPS * build.metre
    driver = places.pop(int(np.linalg.norm(np.array(places) - usual, axis=1).argmin()))
    seats = [
        _chair(cabin.body, build, hips, is_modelled=bool(modelled)) for hips in (driver, *places)
    ]
    return [replace(seats[0], grips=wheel), *seats[1:]]


def _chair(body: Bodywork, build: Build, hips: Floats, *, is_modelled: bool) -> Seat:
    """Its feet go as far along the floor as they have room to. With no interior, walls are none."""
    x, y, z = hips.tolist()
    floors = (z - body.distance((x + share * build.leg, y, z), DOWN) for share in (0.5, 0.65, 0.8))
    floor = min(filter(math.isfinite, floors), default=body.low[2])
    drop = float(np.clip(z - floor - build.sole, 0.0, 0.6 * build.leg))
    room = body.distance((x + 0.45 * build.leg, y, z - drop + build.sole), _AHEAD)
    room = room if is_modelled else math.inf
    reach = math.sqrt((0.9 * build.leg) ** 2 - drop**2)
    ahead = np.clip(0.45 * build.leg + room - 0.18 * build.metre, 0.5 * build.leg, reach)
    aside = 0.7 * build.hip_width
    knees = hips + both_sides(np.array([ahead / 2, 1.2 * aside, build.leg / 2]))
    return Seat(hips, _RECLINE, knees, hips + both_sides(np.array([ahead, aside, -drop])))


def _modelled_seats(cabin: Cabin, build: Build) -> list[Floats]:
    """The hips on each level place with a backrest behind it and a lower floor ahead."""
    body, metre, step = cabin.body, build.metre, _STEP * build.metre
    last = min(cabin.front + 0.3 * metre, body.high[0] - build.leg)
    xs = np.arange(max(body.low[0], last - 12 * metre), last, 2 * step)
    half = min(int(body.high[1] / step), 30)
    rows: list[list[Floats]] = []
    for y in np.arange(-half, half + 1) * step:
        for hips in (each for x in xs for each in _sitting_at(body, build, x, y)):
            # A cushion is found again by each ray that meets it.
            near = (r for r in rows if np.abs(r[-1] - hips)[[0, 2]].max() < 0.2 * metre)
            if (row := next(near, None)) is None:
                rows.append([hips])
            elif row[-1][1] != y:
                row.append(hips)
    found = []
    for row in rows:
        runs = groupby(enumerate(row), key=lambda pair: round(pair[1][1] / step) - pair[0])
        for bench in (np.array([hips for _, hips in run]) for _, run in runs):
            width = len(bench) * step
            seats = max(int(width / (_SHOULDER_ROOM * metre)), int(width >= 0.25 * metre))
            shares = (np.arange(seats) + 0.5) / max(seats, 1) - 0.5
            found += [np.median(bench, axis=0) + np.array([0, each * width, 0]) for each in shares]
    return found


def _sitting_at(body: Bodywork, build: Build, x: float, y: float) -> Iterator[Floats]:
    metre = build.metre
    for z in body.floors(x, y):
        back = body.distance((x, y, z + 0.2 * metre), _BEHIND)
        if not 0.1 * metre < back < 0.35 * metre:
            continue
        if abs(back - body.distance((x, y, z + 0.05 * metre), _BEHIND)) > 0.12 * metre:
            continue  # It slopes as a windscreen does.
        knee = z + 0.15 * metre
        drops = (body.distance((x - back + d * metre, y, knee), DOWN) for d in (0.6, 0.7, 0.8))
        has_floor = any(0.19 * metre < drop < 0.8 * metre for drop in drops)
        if has_floor and body.distance((x, y, knee), _AHEAD) + back > 0.55 * metre:
            yield np.array([x - back + _BACK * metre, y, z + build.rump])


def _supposed_seats(cabin: Cabin, build: Build, wheel: Floats | None) -> list[Floats]:
    """Where a model that has none would have them: behind its windscreen, and under its roof."""
    body, metre = cabin.body, build.metre
    xs = np.linspace(body.high[0], body.low[0], 80)
    tops = body.heights(xs, np.zeros(1))[:, 0]
    roof = min(body.low[2] + 0.9 * (tops.max() - body.low[2]), body.low[2] + 1.4 * build.head)
    is_roof = tops >= roof
    first = int(is_roof.argmax())
    length = (xs[0] - xs[1]) * np.append(is_roof[first:], False).argmin()
    x = xs[first] - (
        min(0.6 * metre, length - 0.35 * metre) if length > 0.4 * metre else 0.7 * metre
    )
    if is_roof.mean() > 0.75 and tops.max() - body.low[2] < build.head:  # It has no cab.
        x = -0.1 * metre
    x = max(min(x, body.high[0] - 1.15 * build.leg), body.low[0] + _BACK * metre)
    half = min(body.high[1], -body.low[1], body.half_width(x, roof - 0.3 * metre) or math.inf)
    y = 0.47 * half if half > 0.9 * _SHOULDER_ROOM * metre else 0.0
    if wheel is not None:
        x, y, _ = wheel.mean(axis=0) - _WHEEL_FROM_HIPS * metre
        y = abs(y) * (abs(y) > 0.3 * _SHOULDER_ROOM * metre)
    found = []
    for row in count():
        back = x - row * _ROW * metre
        if row and back < max(body.low[0] + 2 * _BACK * metre, cabin.rear - _BACK * metre):
            break
        top = max(body.top(back, y), body.low[2])
        z = max(top - build.head - _STEP * metre, body.low[2] + build.rump + _STEP * metre)
        if (
            top - body.low[2] < 0.6 * build.head or top < roof - 0.3 * build.head
        ):  # A deck or a bed.
            z = top + build.rump
        found += [np.array([back, side, z]) for side in dict.fromkeys((y, -y))]
    return found
