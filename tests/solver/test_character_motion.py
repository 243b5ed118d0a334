"""Characters among things that move, and the floating one's settings."""

import math

import numpy as np
import pytest

from staging import G, X, Z, rotate
from tumble.solver import HingeJoint3, PrismaticJoint3, RevoluteJoint2, SpringJoint3
from walkway import EVERY, SKIN, Walkway

lanes = Walkway()
KINEMATIC, FLOATING, BOX, MM = ["kinematic"], ["floating"], ["box"], 1e-3


@lanes(materials=EVERY, values=[(2, 0, 0), (0, 0, 3), (1, 0, -3)])
def it_rides_platforms_and_lifts(lane, velocity):
    lane.mover((2, 2, 0.5), (0, 0, -0.5), velocity)
    walker = lane.walker()
    walker.entity.velocity = lane.own(velocity)
    assert (yield from walker.go(1))[-1] == pytest.approx(velocity, abs=MM)
    assert walker.grounded.all()
    assert walker.character.speed == pytest.approx(0, abs=MM)
    yield from walker.go(0.2, 1)
    assert walker.character.speed == pytest.approx(1)


@lanes(materials=("box", "mesh"))
def it_rides_a_turntable(lane):
    lane.mover((2, 2, 0.5), (0, 0, -0.5), (0, 0, 0), spin=1.0)
    walker = lane.walker((1, 0, 0))
    walker.entity.velocity = 0, 1, 0
    end = (yield from walker.go(1.5))[-1]
    turned = math.cos(1.5), math.sin(1.5), 0
    assert end == pytest.approx(turned, abs=0.015 if lane.floats else 1e-6)
    assert rotate(walker.entity.rotation, X) == pytest.approx(turned, abs=1e-6)


@lanes()
def a_jump_keeps_the_platforms_speed(lane):
    lane.mover((2, 2, 0.5), (0, 0, -0.5), (3, 0, 1))
    walker = lane.walker()
    walker.entity.velocity = lane.own((3, 0, 1))
    yield from walker.go(0.1)
    walker.character.jump(0.5)
    path = (yield from walker.go(1.3)) - np.outer(0.1 + np.arange(79) / 60, (3, 0, 1))
    assert path[:, 2].max() == pytest.approx(0.5, abs=2 * MM)
    assert path[-1] == pytest.approx((0, 0, 0), abs=2 * MM)


@lanes(materials=("box", "mesh", "box2"), values=[1, 8])
def a_moving_wall_pushes_it(lane, speed):
    lane.floor(), lane.mover((0.05, 2, 1), (-0.6, 0, 1.05), (speed, 0, 0))
    path = yield from lane.walker().go(1, -1)
    assert path[-1] == pytest.approx((speed - 0.25 + SKIN * (not lane.floats), 0, 0), abs=5 * MM)


@lanes(KINEMATIC)
def a_crusher_does_not_put_it_through_the_floor(lane):
    lane.floor(), lane.mover((2, 2, 0.2), (0, 0, 2.2), (0, 0, -0.5))
    assert (yield from lane.walker().go(1.2))[:, 2].min() > -MM


@lanes()
def it_pushes_a_crate(lane):
    lane.floor()
    crate = lane.block((0.6, 0.6, 0.45), (1, 0, 0.45), body={"mass": 30})
    path = yield from lane.walker().go(1.5, 1)
    assert path[-1] == pytest.approx((1.5, 0, 0), abs=0.12)
    assert lane.place(crate)[0] == pytest.approx(path[-1, 0] + 0.91, abs=0.03)


@lanes(KINEMATIC, BOX, values=[0.3, 0.45])
def it_forces_its_way_between_two_stacks(lane, aside):
    lane.floor()
    for y in (-aside, aside):
        for z in (0.2, 0.6, 1.0):
            lane.block((0.2, 0.2, 0.2), (0.6, y, z), body={"mass": 4})
    assert (yield from lane.walker().go(1.3, 1.5))[-1, 0] > 1.5


@lanes(KINEMATIC)
def a_crate_whose_friction_is_over_its_force_stops_it(lane):
    lane.floor()
    crate = lane.block((0.6, 0.6, 0.45), (1, 0, 0.45), body={"mass": 500})
    path = yield from lane.walker(push_force=1000).go(1, 1)
    assert lane.place(crate)[0] == pytest.approx(1, abs=5 * MM)
    assert path[-1, 0] == pytest.approx(0.08, abs=5 * MM)


@lanes(values=[5, 500])
def it_stands_still_on_a_loose_crate(lane, mass):
    lane.floor()
    crate = lane.block((0.4, 0.4, 0.2), (0, 0, 0.2), body={"mass": mass})
    walker = lane.walker((0.2, 0, 0.4))
    assert (yield from walker.go(1))[-1] == pytest.approx((0.2, 0, 0.4), abs=2 * MM)
    assert walker.character.ground is crate
    assert lane.place(crate) == pytest.approx((0, 0, 0.2), abs=MM)


@lanes()
def it_falls_when_its_ground_is_removed(lane):
    floor, walker = lane.floor(), lane.walker()
    yield from walker.go(0.1)
    assert walker.character.ground is floor
    lane.world.remove(floor)
    assert (yield from walker.go(0.5))[-1, 2] < -G / 8 * 0.9
    assert walker.character.ground is None


@lanes(values=[1, 10])
def two_that_meet_head_on_stop(lane, speed):
    lane.floor()
    one, other = lane.walker((-0.6, 0, 0)), lane.walker((0.6, 0, 0))
    other.character.desired_velocity = lane.own((-speed, 0, 0))
    path = yield from one.go(1, speed)
    assert other.feet[0] - one.feet[0] == pytest.approx(0.6, abs=SKIN + MM)
    assert np.abs(path[:, 2]).max() < 0.02


@lanes(materials=BOX)
def two_that_meet_off_centre_pass(lane):
    lane.floor()
    one, other = lane.walker((-0.6, 0.15, 0)), lane.walker((0.6, -0.15, 0))
    other.character.desired_velocity = -2, 0, 0
    yield from one.go(1.3, 2)
    assert one.feet[0] > 1
    assert one.feet == pytest.approx(-other.feet, abs=0.02)


@lanes(materials=BOX)
def it_turns_at_its_turning_speed(lane):
    lane.floor()
    walker = lane.walker(turning_angvel=2.0)
    walker.character.desired_forward = 1, 0, 0
    for angle in (1.0, math.pi / 2):
        yield from walker.go(0.5)
        facing = rotate(walker.entity.rotation, np.array([0, -1.0, 0]))
        assert facing == pytest.approx((math.sin(angle), -math.cos(angle), 0), abs=MM)


@lanes(values=[(0.15, -1), (0.15, 1), (0.4, -1), (0.4, 1)])
def it_can_jump_just_inside_coyote_time_and_not_just_after(lane, timing):
    coyote_time, steps_late = timing
    floor, walker = lane.floor(), lane.walker(coyote_time=coyote_time)
    yield from walker.go(0.1)
    lane.world.remove(floor)
    yield from walker.go(coyote_time + steps_late / 60)
    walker.character.jump(0.5)
    path = yield from walker.go(0.4)
    assert path[:, 2].max() - path[0, 2] == pytest.approx(0.5 * (steps_late < 0), abs=2 * MM)


@lanes()
def its_coyote_time_can_be_cut_short(lane):
    floor, walker = lane.floor(), lane.walker()
    yield from walker.go(0.05)
    lane.world.remove(floor)
    yield from walker.go(0.05)
    assert not walker.character.is_airborne
    assert walker.character.displacement is None
    walker.character.violate_coyote_time()
    assert walker.character.is_airborne
    walker.character.jump(1)
    assert (yield from walker.go(0.05))[-1, 2] < -G / 2 * 0.1**2 + MM


@lanes()
def it_reports_its_motion_over_a_slope_until_it_is_neutralized(lane):
    lane.ramp(30)
    walker = lane.walker((0, 0, 0.05))
    yield from walker.go(0.9, 2)
    character, climb = walker.character, 2 / 3**0.5
    assert character.effective_velocity == pytest.approx(lane.own((2, 0, climb)), abs=0.01)
    assert character.vertical_velocity == pytest.approx(climb)
    character.neutralize()
    for _ in range(4):
        yield
    assert character.speed == pytest.approx(0, abs=1e-6)


@lanes(FLOATING)
def it_reports_how_far_it_is_from_its_height(lane):
    lane.floor()
    walker = lane.walker((0, 0, 0.2))
    yield
    assert walker.character.displacement == pytest.approx(lane.own(0.2 * Z), abs=2 * MM)


@lanes()
def it_cannot_jump_twice_or_from_thin_air(lane):
    lane.floor()
    walker, dropped = lane.walker(), lane.walker((3, 0, 9))
    dropped.character.jump(0.5)
    for _ in range(2):
        walker.character.jump(0.5)
        yield from walker.go(0.05)
    assert dropped.feet[2] < 9
    assert (yield from walker.go(0.4))[:, 2].max() == pytest.approx(0.5, abs=2 * MM)


@lanes()
def pressing_on_a_wall_does_not_slow_its_jump(lane):
    lane.floor(), lane.slab(0.32, 1, 0, 5)
    walker = lane.walker()
    yield from walker.go(0.2, 3)
    walker.character.jump(0.5)
    path = yield from walker.go(0.7, 3)
    assert path[:, 2].max() == pytest.approx(0.5, abs=0.02)
    assert walker.character.grounded


@lanes(FLOATING, values=[0.01, 70, 1e5])
def it_settles_at_its_height_at_any_mass(lane, mass):
    lane.floor()
    path = yield from lane.walker((0, 0, 0.2), mass=mass).go(1.3)
    assert np.abs(path[-10:]).max() < MM


@lanes(FLOATING, values=[(400, 1.2), (100, 0.5), (2000, 5)])
def it_settles_at_the_rate_of_its_spring_and_damper(lane, settings):
    strength, dampening = settings
    lane.floor()
    walker = lane.walker((0, 0, 0.2), spring_strength=strength, spring_dampening=dampening)
    path = yield from walker.go(0.6)
    slow_root = np.roots([1, 60 * dampening, strength]).max()
    assert math.log(path[36, 2] / path[18, 2]) / 0.3 == pytest.approx(slow_root, rel=0.05)


@lanes(FLOATING, values=[10, 60])
def it_starts_at_its_acceleration_and_reverses_at_double(lane, acceleration):
    lane.floor()
    walker, top = lane.walker(acceleration=acceleration), acceleration * 0.2
    for seconds, wanted, reached in (
        (0.1, 1, 0.5),
        (0.1, 1, 1),
        (0.1, 1, 1),
        (0.05, -1, 0.5),
        (0.05, 0, 0.125),
    ):
        yield from walker.go(seconds, wanted * top)
        assert walker.entity.velocity[0] == pytest.approx(reached * top)


@lanes(FLOATING, values=[(0, 0), (20, 60), (5, 10)])
def it_has_an_acceleration_and_a_gravity_for_the_air(lane, settings):
    steering, extra = settings
    walker = lane.walker(air_acceleration=steering, free_fall_extra_gravity=extra)
    yield from walker.go(0.2, 10)
    assert walker.entity.velocity == pytest.approx(
        lane.own((0.2 * steering, 0, -0.2 * (G + extra)))
    )


@lanes(FLOATING, values=[0.45, 0.55])
def it_clings_to_ground_within_its_cling_distance(lane, drop):
    lane.floor(right=0.3), lane.slab(-9, 9, -2, -drop)
    walker = lane.walker(cling_distance=0.5)
    assert (yield from walker.go(1.5, 3))[-1, 2] == pytest.approx(-drop, abs=2 * MM)
    assert walker.grounded.all() == (drop < 0.5)


@lanes(FLOATING)
def by_default_it_stands_on_any_slope(lane):
    lane.ramp(55)
    path = yield from lane.walker(max_slope=math.pi / 2).go(0.5)
    assert np.abs(path).max() < MM


@lanes(FLOATING)
def it_recovers_from_a_knock(lane):
    lane.floor()
    walker = lane.walker(tilt_offset_angacl=100, tilt_offset_angvel=2)
    walker.entity.add_impulse(lane.own((70 * 3, 0, 0)), walker.entity.position + lane.own(Z * 0.6))
    tilts = []
    for _ in range(70):
        yield
        turned = walker.entity.rotation
        tilts.append(abs(turned) if lane.flat else math.acos(min(rotate(turned, Z)[2], 1)))
    spin = 70 * 3 * 0.6 / (walker.entity.inertia if lane.flat else walker.entity.inertia[1, 1])
    assert max(tilts) == pytest.approx(spin**2 / 200, rel=0.2)
    assert np.diff(tilts).min() * 60 == pytest.approx(-2, abs=0.01)
    assert tilts[-1] < MM
    assert walker.feet == pytest.approx((9 / 180, 0, 0), abs=0.03)


@lanes(FLOATING, BOX)
def it_weighs_on_a_spring(lane):
    plate = lane.block((1, 1, 0.1), (0, 0, -0.1), body={"mass": 20, "gravity_scale": 0})
    top = lane.origin + 3 * Z
    lane.world.add_joint(PrismaticJoint3(None, plate, lane.origin - 0.1 * Z, axis=Z))
    lane.world.add_joint(SpringJoint3(None, plate, top, stiffness=7000, damping=700))
    yield from lane.walker().go(1.2)
    assert lane.place(plate)[2] + 0.1 == pytest.approx(-70 * G / 7000, abs=MM)


@lanes(FLOATING, values=[35, 40])
def it_weighs_on_a_seesaw(lane, other_mass):
    plank = lane.block((2.5, 1, 0.05), (0, 0, -0.05), body={"mass": 40})
    pivot = plank.position
    lane.world.add_joint(
        RevoluteJoint2(None, plank, pivot)
        if lane.flat
        else HingeJoint3(None, plank, pivot, axis_a=(0, 1, 0), axis_b=(0, 1, 0))
    )
    lane.walker((2, 0, 0), mass=other_mass)
    yield from lane.walker((-1, 0, 0)).go(0.2)
    inertia = 40 * (2.5**2 + 0.05**2) / 3
    spin = -plank.angular_velocity if lane.flat else plank.angular_velocity[1]
    assert spin == pytest.approx((2 * other_mass - 70) * G / inertia * 0.2, abs=0.005)


@pytest.mark.parametrize("flat", [False, True], ids=["3D", "2D"])
def test_every_lane(subtests, flat):
    lanes.run(subtests, flat)
