"""Characters' tests, run side by side in one world, since a tick costs little more for many.

A scenario is a generator that is given a `Lane`, and yields whenever the world is to step.
Places are (x, y, z) from the lane's origin. In 2D, Y is left out.
"""

import math
from itertools import product

import numpy as np

from staging import Y, Z, rotate, turn
from tumble.solver import (
    Body2,
    Body3,
    Box2,
    Box3,
    Capsule,
    Capsule2,
    Chain2,
    Character2,
    Character3,
    Collider2,
    Collider3,
    ConvexHull,
    FloatingWalk,
    KinematicWalk,
    MeshShape,
    Polygon2,
    World2,
    World3,
)
from tumble.solver.algebra.rotations import multiply

KINDS = ("kinematic", "floating")
SOLID, FLAT = ("box", "mesh", "hull"), ("box2", "chain2")
PLAIN, EVERY = ("box", "box2"), SOLID + FLAT
RATE, SKIN, HEIGHT = 60, 0.02, 1.8
UPRIGHT = turn((1, 0, 0), math.pi / 2)
_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_QUADS = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)
_TRIANGLES = [corner for a, b, c, d in _QUADS for corner in (a, b, c, a, c, d)]
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_SHAPES = {
    "box": Box3,
    "mesh": lambda half: MeshShape(_CORNERS * half, _TRIANGLES),
    "hull": lambda half: ConvexHull(_CORNERS * half),
    "box2": Box2,
    "chain2": lambda half: Chain2(_SQUARE * half, loop=True),
}


def grid_mesh(x, y, height):
    x, y = np.meshgrid(x, y)
    cells, row = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1), x.shape[1]
    corners = cells + np.array([0, 1, row + 1, 0, row + 1, row])
    return MeshShape(np.stack([x, y, height(x, y)], -1).reshape(-1, 3), corners.ravel())


class Lane:
    def __init__(self, world, number, kind, material):
        self.world, self.material, self.floats = world, material, kind == "floating"
        self.flat, self.entities = material in FLAT, []
        self.origin = 64.0 * np.array([number, 0, 0] if self.flat else [*divmod(number, 16), 0])

    def clear(self):
        for entity in self.entities:
            if not entity.removed:
                self.world.remove(entity)

    def own(self, vector):
        vector = np.asarray(vector, float)
        return vector[::2] if self.flat else vector

    def place(self, entity):
        at = entity.position
        return (np.insert(at, 1, 0) if self.flat else at) - self.origin

    def add(self, shape, at=(0, 0, 0), body=None, tilt=0.0, yaw=0.0, **surface):
        """`tilt` raises its +X end. `body` is a dictionary of a body's fields."""
        collider, record = (Collider2, Body2) if self.flat else (Collider3, Body3)
        entity = self.world.add(
            collider(shape, **surface),
            None if body is None else record(**body),
            position=self.own(self.origin + at),
            rotation=tilt
            if self.flat
            else multiply(np.array(turn(Z, yaw)), np.array(turn(Y, -tilt))),
        )
        self.entities.append(entity)
        return entity

    def block(self, half, at, **more):
        return self.add(_SHAPES[self.material](self.own(half)), at, **more)

    def slab(self, left, right, bottom, top, **more):
        half = (right - left) / 2, 8, (top - bottom) / 2
        return self.block(half, (left + half[0], 0, bottom + half[2]), **more)

    def floor(self, left=-20, right=20, **more):
        return self.slab(left, right, -1, 0, **more)

    def mover(self, half, at, velocity, spin=0.0):
        spin = {"angular_velocity": (0, 0, spin)} if spin else {}
        return self.block(
            half, at, body={"kinematic": True, "velocity": self.own(velocity), **spin}
        )

    def ramp(self, degrees, x=0.0):
        """Its top passes through (x, 0, 0), and rises towards +X."""
        tilt = math.radians(degrees)
        return self.block((8, 8, 0.5), (x, 0, 0) - rotate(turn(Y, -tilt), Z / 2), tilt=tilt)

    def prism(self, outline):
        """Of a convex outline in X and Z."""
        hull = [(x, y, z) for x, z in outline for y in (-8, 8)]
        return self.add(Polygon2(outline) if self.flat else ConvexHull(hull))

    def walker(self, feet=(0, 0, 0), radius=0.3, step=0.3, height=HEIGHT, mass=70.0, **walk):
        """Both kinds reach from `feet` to `height`, a kinematic one with its skin below."""
        walk = {"max_slope": math.pi / 4, **walk}
        clear = step if self.floats else walk.get("skin", SKIN)
        half = (height - clear) / 2
        shape = (Capsule2 if self.flat else Capsule)(radius, half - radius)
        entity = self.add(
            shape,
            feet + Z * (clear + half),
            {"mass": mass} if self.floats else {"kinematic": True},
            **({} if self.flat else {"rotation": UPRIGHT}),
        )
        if self.floats:
            record = FloatingWalk(float_height=clear + half, **walk)
        else:
            record = KinematicWalk(step_height=step, mass=mass, **walk)
        handle = (Character2 if self.flat else Character3)(self.world, entity, record)
        return Walker(self, handle, clear + half)


class Walker:
    def __init__(self, lane, character, waist):
        self.lane, self.character, self.entity = lane, character, character.entity
        self._waist = waist

    @property
    def feet(self):
        return self.lane.place(self.entity) - Z * self._waist

    def go(self, seconds, x=0.0, y=0.0):
        """Returns its feet's place at the start and after each step, and notes `grounded`."""
        self.character.desired_velocity = self.lane.own((x, y, 0))
        path, grounded = [self.feet], []
        for _ in range(round(seconds * RATE)):
            yield
            path.append(self.feet)
            grounded.append(self.character.grounded)
        self.grounded = np.array(grounded)
        return np.array(path)


class Walkway:
    """Its call lists a scenario, once for each kind, material and value."""

    def __init__(self):
        self._cases = []

    def __call__(self, kinds=KINDS, materials=PLAIN, values=(None,)):
        def register(scenario):
            self._cases += product([scenario], kinds, materials, values)
            return scenario

        return register

    def run(self, subtests, flat):
        """Each case is a subtest, so that no two processes run the same world."""
        world, running = World2() if flat else World3(), {}
        for number, case in enumerate(each for each in self._cases if (each[2] in FLAT) == flat):
            scenario, kind, material, value = case
            lane = Lane(world, number, kind, material)
            steps = scenario(lane) if value is None else scenario(lane, value)
            running[f"{scenario.__name__} {kind} {material} {value}"] = lane, steps
        while running:
            for name, (lane, steps) in list(running.items()):
                try:
                    next(steps)
                except Exception as end:
                    del running[name]
                    lane.clear()
                    with subtests.test(name):
                        if not isinstance(end, StopIteration):
                            raise
            world.step(1 / RATE)
