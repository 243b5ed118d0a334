"""What a script does with characters: controllers, odd worlds, saving, and bad input."""

import math
from dataclasses import fields, replace

import numpy as np
import pytest

from flatland import floored
from staging import G, X, Y, Z, rotate, trace, turn, with_floor
from tumble.solver import (
    Body2,
    Body3,
    Box2,
    Box3,
    Capsule,
    Character2,
    Character3,
    CharacterController2,
    CharacterController3,
    Circle,
    Collider2,
    Collider3,
    FloatingWalk,
    KinematicWalk,
    Layers,
    PhysicsError,
    World2,
    World3,
    kinematic2,
    kinematic3,
)
from walkway import KINDS, UPRIGHT, Lane

each_kind = pytest.mark.parametrize("kind", KINDS)
each_dimension = pytest.mark.parametrize("flat", [False, True], ids=["3D", "2D"])


def lane_of(flat, kind="kinematic"):
    return Lane(World2() if flat else World3(), 0, kind, "box2" if flat else "box")


class Driven:
    def __init__(self, lane, **settings):
        self.lane = lane
        body = kinematic2() if lane.flat else kinematic3()
        self.entity = lane.world.add(None, body, position=lane.own((0, 0, 0.92)))
        self.controller = (CharacterController2 if lane.flat else CharacterController3)(**settings)

    def go(self, moves, x, z=-1.0):
        for _ in range(moves):
            self.controller.move(self.lane.world, self.entity, self.lane.own((x, 0, z)), 1 / 20)
            if self.lane.entities[0].kinematic:
                self.lane.world.step(1 / 20)
        return self.lane.place(self.entity)


@pytest.mark.parametrize("kind", [CharacterController2, CharacterController3])
def test_a_controllers_defaults(kind):
    made = kind()
    values = made.radius, made.half_height, made.step_height, made.max_slope, made.skin, made.mask
    assert values == (0.4, 0.5, 0, math.pi / 4, 0.02, 2**32 - 1)
    assert not made.grounded
    assert made.ground_normal.tolist() == [0] * int(kind.__name__[-1])


def test_a_floating_walks_defaults():
    values = [getattr(FloatingWalk(), each.name) for each in fields(FloatingWalk)]
    assert values[1:-1] == [1, 400, 1.2, 60, 20, 0.15, 60, 5, 500, 10, math.pi / 2]


@each_dimension
@pytest.mark.parametrize(("ledge", "step"), [(0.25, 0.3), (0.35, 0.3), (0.08, 0)])
def test_a_controller_climbs_ledges_up_to_its_step_height(flat, ledge, step):
    lane = lane_of(flat)
    lane.floor(), lane.slab(0.6, 9, 0, ledge)
    driven = Driven(lane, step_height=step)
    stop = 0.6 - math.sqrt(0.42**2 - (0.42 - ledge) ** 2)
    expected = (1, 0, 0.92 + ledge) if ledge < step else (stop, 0, 0.92)
    assert driven.go(10, 2) == pytest.approx(expected, abs=1e-3)
    assert driven.controller.grounded
    assert driven.controller.ground_normal == pytest.approx(lane.own(Z))


@each_dimension
def test_a_controller_keeps_its_mask_and_passes_no_wall(flat):
    lane = lane_of(flat)
    lane.floor(), lane.slab(1, 2, 0, 3, layers=Layers(2)), lane.slab(4, 4.01, 0, 3)
    driven = Driven(lane, mask=1)
    assert driven.go(2, 50) == pytest.approx((3.58, 0, 0.92))
    assert driven.go(2, 0, 3) == pytest.approx((3.58, 0, 1.22))
    assert not driven.controller.grounded


@each_dimension
def test_a_controller_rides_and_is_restored_with_its_world(flat):
    lane = lane_of(flat)
    lane.mover((3, 3, 0.5), (0, 0, -0.5), (1, 0, -2))
    driven = Driven(lane)
    driven.go(2, 0)
    state, first = lane.world.save_state(), driven.go(4, 1)
    assert first == pytest.approx((0.25 + 0.2, 0, 0.92 - 0.5))
    lane.world.restore_state(state)
    assert driven.go(4, 1).tolist() == first.tolist()


def test_a_controller_shoves_a_prop():
    world = with_floor()
    crate = world.add(Collider3(Box3((0.5, 0.5, 0.5))), Body3(20), position=(1, 0, 0.5))
    entity = world.add(
        Collider3(Capsule(0.4, 0.5), rotation=UPRIGHT), kinematic3(), position=0.92 * Z
    )
    controller = CharacterController3()
    for _ in range(30):
        controller.move(world, entity, (1, 0, -1), 1 / 60)
        world.step(1 / 60)
    assert entity.position[0] == pytest.approx(0.5, abs=0.06)
    assert crate.position[0] == pytest.approx(entity.position[0] + 0.92, abs=0.02)


@each_kind
@each_dimension
def test_a_restored_world_walks_on_exactly(kind, flat):
    lane = lane_of(flat, kind)
    lane.floor(), lane.slab(0.5, 9, 0, 0.2)
    walker = lane.walker()
    walker.character.desired_velocity = lane.own(3 * X)
    lane.world.step(0.05)
    walker.character.jump(0.1)
    state, first = lane.world.save_state(), trace(lane.world, 0.25, lambda: walker.feet)
    walker.character.desired_velocity = lane.own(-X)
    lane.world.restore_state(state)
    assert trace(lane.world, 0.25, lambda: walker.feet).tolist() == first.tolist()


@each_kind
def test_it_walks_the_same_at_any_step(kind):
    ends = []
    for rate in (10, 24, 60, 144):
        lane = lane_of(False, kind)
        lane.floor(), lane.slab(0.5, 9, 0, 0.2)
        walker = lane.walker()
        walker.character.desired_velocity = 3 * X
        ends.append(trace(lane.world, 0.5, lambda walker=walker: walker.feet, rate)[-1])
    assert np.ptp(ends, axis=0).max() < (0.01 if kind == "floating" else 1e-6)


def add_walker(world, kind, feet, size=1.0, rotation=(1, 0, 0, 0)):
    floats = kind == "floating"
    half = size * (0.75 if floats else 0.9)
    waist = size * (1.05 if floats else 0.92)
    capsule = Collider3(Capsule(0.3 * size, half - 0.3 * size), waist * Z, rotation=UPRIGHT)
    body = Body3(70 * size**3) if floats else kinematic3()
    entity = world.add(capsule, body, position=feet, rotation=rotation, name="Ada")
    if floats:
        walk = FloatingWalk(float_height=waist, cling_distance=size, acceleration=60 * size)
    else:
        walk = KinematicWalk(step_height=0.3 * size, skin=0.02 * size)
    return Character3(world, entity, walk)


@each_kind
@pytest.mark.parametrize(
    ("size", "origin", "rotation"),
    [
        (0.01, 0, turn(X, 0)),
        (100, 0, turn(X, 0)),
        (1, 1e5, turn(X, 0)),
        (1, 0, turn(X, math.pi)),
        (1, 0, turn((1, 2, 3), 1)),
    ],
    ids=["tiny", "huge", "far", "upside down", "askew"],
)
def test_it_climbs_one_ledge_and_not_the_next_anywhere(kind, size, origin, rotation):
    def placed(*at):
        return origin + size * rotate(rotation, np.array(at, float))

    world = World3(gravity=rotate(rotation, -G * Z))
    for left, top in ((-4, 0), (0.4, 0.25), (1.2, 0.6)):
        block = Collider3(Box3(size * np.array([4, 4, 1])))
        world.add(block, position=placed(left + 4, 0, top - 1), rotation=rotation)
    walker = add_walker(world, kind, placed(0, 0, 0), size, rotation)
    walker.desired_velocity = rotate(rotation, 3 * size * X)
    world.step(0.7)
    end = rotate(np.multiply(rotation, (1, -1, -1, -1)), walker.entity.position - origin) / size
    assert end[1:] == pytest.approx((0, 0.25), abs=0.01)
    assert 0.85 < end[0] < 1.1


@each_kind
def test_without_gravity_it_stays_at_its_height(kind):
    world = World3(gravity=(0, 0, 0))
    walker = add_walker(world, kind, 5 * Z)
    walker.desired_velocity = Y
    world.step(0.2)
    assert walker.entity.position == pytest.approx((0, 0.2, 5), abs=0.03)


@each_kind
def test_seen_from_above_it_slides_along_outlines_and_turns(kind):
    world, floats = World2(gravity=(0, 0)), kind == "floating"
    world.add(Collider2(Box2((9, 0.5))), position=(0, 1))
    entity = world.add(Collider2(Circle(0.3)), Body2(70) if floats else kinematic2())
    walker = Character2(world, entity, FloatingWalk() if floats else KinematicWalk(skin=0))
    walker.desired_velocity, walker.desired_forward = (2, 2), (0, 1)
    world.step(0.4)
    assert entity.position[1] == pytest.approx(0.2, abs=1e-3)
    assert entity.velocity == pytest.approx((2, 0), abs=0.01)
    assert entity.rotation == pytest.approx(math.pi / 2, abs=1e-3)
    assert walker.grounded


@each_kind
@each_dimension
def test_one_setting_of_its_walk_can_be_changed(kind, flat):
    character = lane_of(flat, kind).walker(mask=5).character
    wanted = replace(character.walk, coyote_time=0.5)
    character.change_walk(wanted)
    assert (character.walk, wanted.mask, wanted.max_slope) == (wanted, 5, math.pi / 4)


@each_dimension
def test_the_springs_force_is_what_moves_it(flat):
    lane = lane_of(flat, "floating")
    lane.floor()
    walker = lane.walker(feet=-0.1 * Z, spring_strength=50, spring_dampening=0.05)
    character, entity = walker.character, walker.entity
    assert character.spring_force(0.1) == pytest.approx(lane.own((5 + G) * Z))
    lane.world.step(0.1)
    speed, force = entity.velocity[-1], character.spring_force(-walker.feet[2])
    assert force[-1] == pytest.approx(-50 * walker.feet[2] - 3 * speed + G)
    lane.world.step(1e-4)
    assert (entity.velocity[-1] - speed) / 1e-4 == pytest.approx(force[-1] - G, rel=0.01)


@each_dimension
def test_walking_up_a_slope_does_not_work_the_damper(flat):
    lane = lane_of(flat, "floating")
    lane.ramp(20)
    walker = lane.walker()
    walker.character.desired_velocity = lane.own(3 * X)
    lane.world.step(0.4)
    assert walker.entity.velocity[-1] > 1
    assert walker.character.spring_force(0) == pytest.approx(lane.own(G * Z), abs=0.2)


@each_dimension
@pytest.mark.parametrize("beyond", [-0.01, 0.01])
def test_it_finds_ground_as_far_as_its_sensor_reaches(flat, beyond):
    lane = lane_of(flat, "floating")
    lane.floor()
    walker = lane.walker(cling_distance=0.4)
    reach = walker.character.proximity_sensor_cast_range
    walker.entity.position = lane.own((reach + beyond) * Z)
    lane.world.step(1e-3)
    assert (reach, walker.character.grounded) == (pytest.approx(1.05 + 0.4), beyond < 0)


def test_a_new_float_height_makes_it_crouch():
    walker = add_walker(with_floor(), "floating", (0, 0, 0))
    walker.change_walk(FloatingWalk(float_height=0.85, spring_strength=4000))
    walker.world.step(0.3)
    assert walker.entity.position[2] == pytest.approx(-0.2, abs=1e-3)


@pytest.mark.parametrize(
    ("collider", "body", "walk", "words"),
    [
        (Collider3(Box3((1, 1, 1))), kinematic3(), KinematicWalk(), "one capsule or ball"),
        (None, kinematic3(), KinematicWalk(), "one capsule or ball"),
        (Collider3(Capsule(0.3, 0.5)), kinematic3(), KinematicWalk(), "upright"),
        (..., Body3(70), KinematicWalk(), "must be kinematic"),
        (..., None, FloatingWalk(), "must be dynamic"),
        (..., Body3(70), "stroll", "KinematicWalk or a FloatingWalk"),
        (..., kinematic3(), KinematicWalk(max_slope=45), "max_slope"),
        (..., kinematic3(), KinematicWalk(skin=-1), "skin"),
        (..., kinematic3(), KinematicWalk(mask=0.5), "mask"),
        (..., Body3(70), FloatingWalk(spring_strength=math.nan), "spring_strength"),
    ],
)
def test_a_bad_character_is_refused_by_name(collider, body, walk, words):
    world = World3()
    collider = Collider3(Capsule(0.3, 0.5), rotation=UPRIGHT) if collider is ... else collider
    entity = world.add(collider, body, name="Ada")
    with pytest.raises(PhysicsError, match=f'Character "Ada": .*{words}'):
        Character3(world, entity, walk)
    assert not len(world.core.crowd.characters)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda ada: setattr(ada, "desired_velocity", (1, 2, 3)), "desired_velocity"),
        (lambda ada: setattr(ada, "desired_forward", (-1, 0)), "cannot turn"),
        (lambda ada: ada.jump(-1), "height"),
        (lambda ada: ada.spring_force(0), "must be a FloatingWalk"),
        (lambda ada: ada.proximity_sensor_cast_range, "must be a FloatingWalk"),
        (lambda ada: ada.change_walk(FloatingWalk()), "must stay a KinematicWalk"),
        (lambda ada: Character2(ada.world, ada.entity, KinematicWalk()), "already"),
        (lambda ada: (ada.world.remove(ada.entity), ada.grounded), "removed"),
        (lambda ada: CharacterController2().move(ada.world, ada.entity, (0, math.inf), 1), "veloc"),
        (lambda ada: CharacterController2().move(ada.world, ada.entity, (0, 0), -1), "duration"),
        (lambda ada: CharacterController2(0).move(ada.world, ada.entity, (0, 0), 1), "radius"),
    ],
)
def test_misuse_is_refused_by_name(misuse, words):
    world = floored()
    entity = world.add(Collider2(Circle(0.3)), kinematic2(), position=(0, 0.32), name="Ada")
    ada = Character2(world, entity, KinematicWalk())
    with pytest.raises(PhysicsError, match=f'Character "Ada".*{words}'):
        misuse(ada)
