"""Every number that a shot or a script gives the solver, and ways to make one of them absurd."""

import dataclasses
import enum
from dataclasses import replace
from functools import partial

import numpy as np

import shot_builder
from either_world import Space
from garage import car_parts
from tumble import solver as s

FLOATS = [sign * size for size in (1e308, 1e150, 1e29, 1e11, 1e-29, 1e-300) for sign in (1, -1)]
FLOATS += [5e-324, 10**400]
INTEGERS = [10**12, -(10**12), 10**30, 10**400]


def places(value, path=""):
    """Each number or array in a value: its path, its absurd values, and a way to put one there."""

    def inside(item, step, rebuild):
        for found, numbers, put in places(item, path + step):
            yield found, numbers, lambda number, put=put: rebuild(put(number))

    if isinstance(value, bool | np.bool_ | enum.Enum):
        return
    if isinstance(value, int | np.integer):
        yield path, INTEGERS, lambda number: number
    elif isinstance(value, float | np.floating):
        yield path, FLOATS, lambda number: number
    elif isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size:
        last = np.arange(value.size).reshape(value.shape) == value.size - 1
        yield f"{path}[last]", FLOATS[:-1], lambda number: np.where(last, number, value.tolist())
        yield f"{path}[all]", FLOATS[2:-1], lambda number: value.astype(float) * number
    elif dataclasses.is_dataclass(value):
        for name in (each.name for each in dataclasses.fields(value) if each.init):
            step = f"/{type(value).__name__}.{name}"
            yield from inside(
                getattr(value, name), step, lambda new, name=name: replace(value, **{name: new})
            )
    elif isinstance(value, list | tuple):
        for at, item in enumerate(value):
            yield from inside(
                item, "", lambda new, at=at: type(value)([*value[:at], new, *value[at + 1 :]])
            )


def shapes(size):
    points = np.random.default_rng(0).uniform(-0.4, 0.4, (8, 3))
    if size == 3:
        round_ones = [kind(0.3, 0.2) for kind in (s.Capsule, s.Cylinder, s.Cone)]
        part = s.Part3(s.Sphere(0.3), (0.1, 0.0, 0.0), friction=0.5, density=500.0)
        solids = [s.Box3((0.3, 0.3, 0.3)), s.ConvexHull(points), s.Compound3([part]), *round_ones]
        return solids, [s.MeshShape(points[:3] * 20, np.arange(3))]
    corners = np.array([(-0.3, -0.3), (0.3, -0.3), (0.1, 0.3)])
    part = s.Part2(s.Circle(0.3), (0.1, 0.0), 0.1, density=500.0)
    solids = [s.Box2((0.3, 0.3)), s.Polygon2(corners), s.Compound2([part]), s.Capsule2(0.3, 0.2)]
    lines = [
        s.Chain2(corners),
        s.Edge2((-1.0, 0.0), (1.0, 0.1)),
        s.TileMap("##", 1.0, origin=(0, 0)),
    ]
    return solids, lines


def joints(size):
    hold = {"break_force": 1e6, "break_torque": 1e6, "break_impulse": 1e6}
    motor = {"motor_speed": 1.0, "motor_target": 0.2}
    turning = {"max_motor_torque": 5.0, **motor}
    limited = {"min_angle": -1.0, "max_angle": 1.0, **turning}
    made = [
        getattr(s, f"FixedJoint{size}")(1, 2, **hold),
        getattr(s, f"SpringJoint{size}")(1, 2, rest_length=1.0, stiffness=9.0, damping=1.0),
        getattr(s, f"DistanceJoint{size}")(1, 2, min=0.1, max=2.0),
        getattr(s, f"DistanceJoint{size}")(1, 2, length=1.0),
        getattr(s, f"PrismaticJoint{size}")(1, 2, min=-1.0, max=1.0, max_motor_force=5.0, **motor),
        getattr(s, f"WheelJoint{size}")(1, 2, frequency=4.0, **turning),
    ]
    if size == 2:
        return [*made, s.RevoluteJoint2(1, 2, **limited)]
    six = {"lower": [-0.3] * 6, "upper": [0.3] * 6, "stiffness": [5.0] * 6}
    return [
        *made,
        s.HingeJoint3(1, 2, **limited),
        s.BallJoint3(1, 2, cone_angle=0.6, twist_angle=0.4),
        s.SixDofJoint3(1, 2, dof=list(s.DofMode) * 2, **six),
    ]


def scripts(space):
    """By name: something to do to a world with a floor and two balls, and its arguments."""
    at, three = space.at, space.size == 3
    spin, ball = at(1, 1) if three else 1.0, space.Ball(0.3)
    turn = np.array([1.0, 0.1, 0, 0]) if three else 0.1
    start, (solids, scenery) = at(0.1, 0.3), shapes(space.size)

    def add(world, collider, body, position=start, rotation=turn):
        world.add(collider, body, position=position, rotation=rotation)

    def call(name):
        return lambda world, *arguments: getattr(world.entities[1], name)(*arguments)

    def assign(name):
        return lambda world, value: setattr(world.entities[1], name, value)

    def walk(world, how, velocity, height):
        body = space.Body(70.0, kinematic=isinstance(how, s.KinematicWalk))
        entity = world.add(space.Collider(ball), body, position=at(3, 0.32))
        walker = space.Character(world, entity, how)
        walker.desired_velocity = velocity
        walker.jump(height)

    def slide(world, controller, velocity, duration):
        entity = world.add(space.Collider(ball), space.Body(kinematic=True), position=at(3, 0.4))
        controller.move(world, entity, velocity, duration)

    inertia = np.ones(3) if three else 1.0
    yield "body", add, (space.Collider(ball), space.Body(2.0), at(0.1, 0.3), turn)
    yield (
        "inertia",
        add,
        (space.Collider(ball), space.Body(inertia=inertia, center_of_mass=at(0, 0.1))),
    )
    for shape in (*solids, *scenery):
        for body in [None, space.Body()][: 1 + (shape in solids)]:
            script = partial(lambda body, world, it: add(world, space.Collider(it), body), body)
            yield f"shape, {'moving' if body else 'still'}", script, (shape,)
    for joint in joints(space.size):
        yield "joint", space.World.add_joint, (joint,)
    settings = getattr(s, f"Settings{space.size}")(at(0, -9.81), sleep_threshold=0.01)
    yield "settings", lambda world, it: setattr(world, "settings", it), (settings,)
    yield "step", space.World.step, (0.01,)
    yield "glue", lambda world, strength, gap: world.glue([1, 2], strength, gap=gap), (1e5, 0.01)
    for name in ("mass", "gravity_scale", "friction", "linear_damping", "angular_damping"):
        yield name, assign(name), (1.0,)
    for name, value in (("position", at(0, 1)), ("velocity", at(1, 1)), ("angular_velocity", spin)):
        yield name, assign(name), (value,)
    for name in ("add_force", "add_impulse"):
        yield name, call(name), (at(1, 1), at(0, 1))
    for name in ("add_torque", "add_angular_impulse"):
        yield name, call(name), (spin,)
    yield "raycast", space.World.raycast, (at(0.1, 3), at(0.1, -9))
    yield "raycast_many", space.World.raycast_many, (at(0.1, 3)[None], at(0.1, -9)[None])
    yield "shape_cast", space.World.shape_cast, (solids[0], at(0.1, 3), at(0.1, -9))
    yield "overlap_shape", space.World.overlap_shape, (ball, at(0.1, 0.3))
    yield "nearest", space.World.nearest, (at(0.1, 3), 5.0)
    for how in (s.KinematicWalk(), s.FloatingWalk()):
        yield "character", walk, (how, at(1, 0), 1.0)
    controller = getattr(s, f"CharacterController{space.size}")(0.3, 0.1)
    yield "controller", slide, (controller, at(1, -1), 0.1)
    if three:
        yield "ragdoll", s.Ragdoll3, (s.RagdollSpec(),)
    else:
        grid = s.TileMap("#..#")
        yield "sweep", lambda _, *way: s.tiles.sweep(grid, *way), (at(1.5, 0.5), at(9, 0.6), 0.2)
        yield "bounce", lambda _, *it: s.tiles.bounce(*it), (at(1, -1), at(0, 1), 0.5)
        bucket = lambda _, size, *circle: s.tiles.Buckets(size).insert(0, *circle)  # noqa: E731
        yield "buckets", bucket, (1.0, at(1, 1), 0.5)


def play(space, script, arguments):
    world = space.floored()
    balls = [space.add(world, space.Ball(0.3), x, 0.3, mass=1.0) for x in (0, 0.6)]
    script(world, *arguments)
    world.step(0.02)
    return np.array([each.position for each in (*balls, world.entities[-1])])


def shots():
    """Between them they hold every record that no script takes."""
    dice, frames = shot_builder.dice(3), np.ones(3)
    floor, die = dice.bodies
    keyed = ("force", "torque", "impulse"), ("friction", "gravity_scale", "linear_damping")
    tracks = [s.Track("body", 1, name, np.ones((3, 3))) for name in keyed[0]]
    tracks += [s.Track("body", 1, name, frames) for name in keyed[1]]
    tracks += [s.Track("world", 0, "gravity", -np.ones((3, 3)))]
    yield "keys", replace(dice, tracks=tracks, time_scale=frames)
    yield "flat", replace(dice, plane="XZ", pre_roll=0.02, blasts=[s.Blast(1)])
    for kind in ("force", "wind", "vortex", "turbulence", "drag", "harmonic"):
        field = s.ForceField(kind, 5.0, falloff=s.Falloff(2.0, end=9.0), noise=0.1, flow=0.1)
        yield kind, replace(dice, fields=[field])
    motion = s.Motion(np.outer((1, 2, 3), (0.1, 0, 0.3)), np.ones((3, 4)), np.arange(3) != 1, 0.1)
    corners = np.array([(-9, -9, 0.5), (9, -9, 0.5), (0, 9, 0.6)])
    sheet = s.ShotBody("Sheet", s.Collider3(s.MeshShape(corners, np.arange(3))))
    sheet = replace(sheet, deformation=s.Deformation(corners + np.zeros((3, 1, 1))))
    yield "led", replace(dice, bodies=[sheet, replace(die, motion=motion)])
    pair = [floor, replace(die, motion=motion), replace(die, position=(0.5, 0.0, 0.8))]
    limbs = [s.Limb(1, follow=0.5), s.Limb(2, 0, strength=1.0, anchors=np.ones((3, 3)) / 9)]
    yield "rig", replace(dice, bodies=pair, joints=[s.BallJoint3(1, 2)], rigs=[s.Rig(limbs)])
    spring, stiffer = s.SpringJoint3(1, 2), s.Track("joint", 0, "stiffness", frames)
    glued = {"glues": [s.Glue([1, 2], 1e5, 0.01)], "ignored_pairs": [(0, 1)]}
    pair[1] = die
    yield "glue", replace(dice, bodies=pair, joints=[spring], tracks=[stiffer], **glued)
    route = s.Route(np.array([(0, 0, 0), (0, -9, 0), (3, -20, 0.1)]))
    parts, roles = car_parts()
    car = [s.ShotBody("Car", *records, position=place + 0.0) for *records, place in parts]
    wheels = [s.Wheel(2 + place, **role) for place, role in enumerate(roles)]
    vehicle = s.ShotVehicle(1, wheels, s.VehicleSpec(travel=0.2), route=route, speed=5.0)
    yield "car", replace(dice, bodies=[floor, *car], vehicles=[vehicle])
    ball = s.ShotBody("Walker", s.Collider3(s.Sphere(0.3)), s.Body3(70.0), position=(0.0, 0.0, 0.4))
    for aim in ({"route": route}, {"target": np.ones(3)}):
        walker = s.ShotCharacter(1, s.FloatingWalk(), speed=1.0, jumps=frames, **aim)
        yield "walker", replace(dice, bodies=[floor, ball], characters=[walker])


def subjects():
    """Each with its name, and a way to simulate it that returns where its bodies went."""
    for space in (Space(3), Space(2)):
        for name, script, arguments in scripts(space):
            yield f"{space.size}D {name}", arguments, partial(play, space, script)
    for name, shot in shots():
        yield f"shot {name}", shot, lambda it: s.simulate(it).positions
