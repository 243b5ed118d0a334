"""Seeded shots with every shape, joint and rig, at extreme sizes and masses, in 3D and 2D."""

from dataclasses import replace

import numpy as np

from garage import car_parts
from tumble import solver as s
from tumble.solver.algebra import rotations
from tumble.solver.shots.run import world_of

OPEN = "Open"
"""The name of a joint whose anchors start apart."""


class Dice:
    def __init__(self, seed, is_powered=True):
        self.rng, self.is_powered = np.random.default_rng(seed), is_powered
        self.plane = s.PLANES.get(self.any(None, None, None, "XY", "XZ", "YZ"))
        self.scale = self.wide(-2, 2) if self.chance(0.4) else 1.0
        self.up = np.eye(3)[self.plane.up if self.plane else 2]

    def any(self, *options):
        return options[self.rng.integers(len(options))]

    def chance(self, share):
        return bool(self.rng.random() < share)

    def powers(self, share):
        """The chance of something that does work."""
        return self.chance(share) and self.is_powered

    def wide(self, low, high):
        return float(10 ** self.rng.uniform(low, high))

    def size(self):
        return self.scale * (self.wide(-2.5, 1) if self.chance(0.2) else self.wide(-1, -0.2))

    def vector(self, size):
        return self.rng.normal(size=3) * size

    def place(self):
        return (self.vector(0.7) + 1.5 * self.up) * self.scale

    def rotation(self):
        if self.plane:
            turn = rotations.from_rotation_vector(np.array([0, 0, self.any(0, self.rng.normal())]))
            return rotations.multiply(np.array(self.plane.rotation), turn)
        turn = self.any(np.array([1.0, 0, 0, 0]), self.rng.normal(size=4))
        return turn / np.linalg.norm(turn)


def shape(dice, nested=False):
    a, b, c = dice.size(), dice.size(), dice.size()
    if not nested and dice.chance(0.12):
        parts = [s.Part3(shape(dice, True), dice.vector(a)) for _ in range(dice.any(1, 2, 4))]
        return s.Compound3(parts)
    if dice.plane and dice.chance(0.8):
        angles = np.linspace(0, 2 * np.pi, dice.any(3, 5, 20), endpoint=False)
        polygon = s.Polygon2(np.stack([a * np.cos(angles), b * np.sin(angles)], 1))
        return dice.any(s.Circle(a), s.Box2((a, b)), s.Capsule2(a, b), polygon)
    hull = s.ConvexHull(dice.rng.normal(size=(dice.any(5, 12, 60), 3)) * (a, b, c))
    revolved = s.Capsule(a, b), s.Cylinder(a, b), s.Cone(a, b)
    return dice.any(s.Sphere(a), s.Box3((a, b, c)), hull, *revolved)


def ground(dice):
    reach, rough = 12 * dice.scale, dice.any(0, 0.2) * dice.scale
    laid = dice.plane.rotation if dice.plane else (1, 0, 0, 0)
    if dice.chance(0.4):
        block = s.Collider3(s.Box3((reach,) * 3))
        return s.ShotBody("Ground", block, position=-reach * dice.up)
    marks = np.linspace(-reach, reach, 15)
    if dice.plane:
        chain = s.Chain2(np.stack([marks, dice.rng.normal(size=15) * rough], 1))
        tiles = s.TileMap("#.......#\n#########", dice.scale, origin=(-4, -1))
        return s.ShotBody("Ground", s.Collider3(dice.any(chain, tiles)), rotation=laid)
    vertices = np.stack([*np.meshgrid(marks, marks), dice.rng.normal(size=(15, 15)) * rough], -1)
    cells = np.arange(225).reshape(15, 15)[:-1, :-1].reshape(-1, 1)
    mesh = s.MeshShape(vertices.reshape(-1, 3), (cells + np.array([0, 1, 16, 0, 16, 15])).ravel())
    return s.ShotBody("Ground", s.Collider3(mesh))


def loose_body(dice, name, frames):
    collider = s.Collider3(
        shape(dice),
        friction=dice.any(0, 0.5, 0.5, 5),
        restitution=dice.any(0, 0, 0.5, 1),
        rolling_resistance=dice.any(0, 0, 0.1),
        trigger=dice.chance(0.05),
    )
    body = s.Body3(
        dice.wide(-4, 6) if dice.chance(0.3) else None,
        velocity=dice.vector(dice.scale * dice.any(0, 0, 2, 50)),
        angular_velocity=dice.vector(dice.any(0, 0, 3, 40)),
        lock_angular=tuple(dice.rng.random(3) < 0.05),
        lock_linear=tuple(dice.rng.random(3) < 0.05),
        start_asleep=dice.chance(0.1),
        linear_damping=dice.any(0, 0, 0, 50),
    )
    place, rotation, motion = dice.place(), dice.rotation(), None
    if dice.powers(0.1):
        path = place + np.outer(np.arange(frames), dice.vector(0.1 * dice.scale))
        motion = s.Motion(path, np.tile(rotation, (frames, 1)), np.arange(frames) % 4 < 2)
    return s.ShotBody(name, collider, body, position=place, rotation=rotation, motion=motion)


def stack_clear(dice, shot):
    """Lift each body until it is clear of the ground and of those before it."""
    bodies = world_of(shot).body_properties()
    reaches, places = bodies.reach + np.linalg.norm(bodies.local_center, axis=0), []
    flat = 1 - np.eye(3)[dice.plane.depth] if dice.plane else 1
    for index, body in enumerate(shot.bodies[1:], 1):
        reach, place = reaches[index], body.position * flat
        place = place + dice.up * max(reach + dice.scale - place @ dice.up, 0)
        while any(np.linalg.norm(place - at) < reach + other for at, other in places):
            place = place + dice.up * max(reach, 0.2 * dice.scale)
        places.append((place, reach))
        shot.bodies[index] = replace(body, position=place)


def add_joint(dice, shot, candidates):
    a, b = dice.rng.choice(candidates, 2, replace=False).tolist()
    a, pivot = dice.any(None, a, a, a), shot.bodies[b].position + dice.vector(dice.size())

    def anchor(side):
        if side is None:
            return pivot
        body = shot.bodies[side]
        return rotations.rotate(rotations.inverse(body.rotation), pivot - body.position)

    common = {"a": a, "b": b, "anchor_a": anchor(a), "anchor_b": anchor(b)}
    if dice.powers(0.15):
        common |= {"anchor_b": dice.vector(dice.size()), "name": OPEN}
    common |= {
        "collide": dice.chance(0.2),
        "break_force": dice.any(np.inf, np.inf, dice.wide(0, 5)),
    }
    axis = (0, 0, 1) if dice.plane and a is not None else dice.vector(1)
    strength, stiffness = dice.any(0, dice.wide(-1, 6)), dice.wide(-1, 8)
    motor = {"motor_speed": dice.any(0, 2, 30), "motor_target": dice.any(None, None, 0.3)}
    motor = motor if dice.is_powered else {}
    modes = [s.DofMode(each) for each in dice.rng.integers(3, size=6)]
    shot.joints.append(
        dice.any(
            s.BallJoint3(**common, cone_angle=dice.any(None, 0, 0.6), twist_angle=0.4),
            s.HingeJoint3(**common, axis_a=axis, max_angle=1, max_motor_torque=strength, **motor),
            s.PrismaticJoint3(**common, min=-dice.size(), max_motor_force=strength, **motor),
            s.DistanceJoint3(**common, max=dice.any(None, dice.size() * dice.is_powered or None)),
            s.SpringJoint3(**common, stiffness=stiffness, damping=dice.any(0, 10)),
            s.FixedJoint3(**common),
            s.WheelJoint3(**common, frequency=dice.any(0, 4), max_motor_torque=strength, **motor),
            s.SixDofJoint3(**common, dof=modes, upper=[0.3] * 6, stiffness=[strength] * 6),
        )
    )


def add_ragdoll(dice, shot):
    spec = s.RagdollSpec(position=dice.place(), height=1.8 * dice.scale, mass=dice.wide(-1, 4))
    efforts = {"follow": dice.any(0, 0, 0.7), "strength": dice.any(0, 0, 1, 100)}
    efforts = efforts if dice.is_powered else {}
    limbs = [replace(limb, **efforts) for limb in s.add_limbs(shot, s.ragdoll_parts(spec))]
    shot.rigs.append(s.Rig(limbs))


def add_car(dice, shot):
    parts, roles = car_parts(mass=dice.wide(0, 5))
    first, side_on = len(shot.bodies), np.array([0.5**0.5, 0, 0, 0.5**0.5])
    for collider, body, place in parts:
        pose = {"position": rotations.rotate(side_on, place + 0.0), "rotation": side_on}
        shot.bodies.append(s.ShotBody("Car", collider, body, **pose))
    wheels = [s.Wheel(first + 1 + place, **role) for place, role in enumerate(roles)]
    spec = s.VehicleSpec(start_speed=dice.any(0, 30))
    shot.vehicles.append(s.ShotVehicle(first, wheels, spec, throttle=1, steering=dice.any(0, 1)))


def add_character(dice, shot):
    floats, scale = dice.chance(0.5), dice.scale
    standing = rotations.aligning(np.array([0, 1.0, 0]), dice.up)
    capsule = s.Collider3(s.Capsule(0.3 * scale, dice.any(0, 0.5) * scale), rotation=standing)
    if shot.characters and not np.any(shot.settings.gravity):  # The first one says which way is up.
        capsule = shot.bodies[shot.characters[0].body].collider
    body = s.Body3(dice.wide(-1, 4)) if floats else s.kinematic3()
    walk = s.FloatingWalk() if floats else s.KinematicWalk(step_height=0.3 * scale)
    unclaimed = shot.rigs and not shot.characters
    shot.characters.append(
        s.ShotCharacter(
            len(shot.bodies),
            walk,
            velocity=dice.vector(scale * dice.any(0, 2, 30)),
            jumps=scale * (dice.rng.random(shot.frame_count) < 0.1),
            rig=0 if unclaimed else None,
            release_frame=dice.any(None, 0, 2),
            release_speed=1.0,
        )
    )
    shot.bodies.append(s.ShotBody("Walker", capsule, body, position=dice.place()))


def add_machine(dice, shot, loose):
    a, b = dice.rng.choice(loose, 2, replace=False).tolist()
    sides = dice.any(None, a, a, a), b, dice.vector(dice.size()), dice.vector(dice.size())
    axis = tuple(np.eye(3)[dice.plane.depth] if dice.plane else dice.vector(1))
    for side in (a, b) if dice.chance(0.7) else ():
        shot.joints.append(s.HingeJoint3(None, side, shot.bodies[side].position, axis_a=axis))
    ratio, over = dice.wide(-2, 2), {"over_a": dice.place(), "over_b": dice.place()}
    line = dice.rng.normal(size=(dice.any(2, 5, 30), 3)).cumsum(0) * dice.size()
    # A path that starts away from its body does work as it draws the body in.
    line = shot.bodies[b].position + (line if dice.is_powered else line - line[0])
    path = {"closed": dice.chance(0.5), "align": dice.chance(0.5), "motor_speed": 3 * dice.scale}
    path = path if dice.is_powered else path | {"motor_speed": 0, "align": False}
    shot.joints.append(
        dice.any(
            s.GearJoint3(*sides, axis_a=axis, axis_b=axis, ratio=ratio * dice.any(1, -1)),
            s.RackJoint3(*sides, axle=axis, ratio=ratio * dice.size()),
            s.PulleyJoint3(*sides, ratio=ratio, **over),
            s.PathJoint3(None, b, points=line, max_motor_force=dice.any(0, 1e3), **path),
        )
    )


def add_fluid(dice, shot, _loose):
    fluid = s.Collider3(
        dice.any(s.Box3((5 * dice.scale,) * 3), s.Sphere(3 * dice.scale), shape(dice)),
        fluid_density=dice.wide(0, 4),
        fluid_drag=dice.any(0, 1, 1, 100),
        surface_velocity=dice.vector(dice.any(0, dice.scale)),
    )
    place = dice.place() - 3 * dice.scale * dice.up
    shot.bodies.append(s.ShotBody("Water", fluid, position=place, rotation=dice.rotation()))


def add_conveyor(dice, shot, loose):
    index = dice.any(0, *loose[:2])
    running = replace(shot.bodies[index].collider, surface_velocity=dice.vector(3 * dice.scale))
    shot.bodies[index] = replace(shot.bodies[index], collider=running)


def add_attractor(dice, shot, _loose):
    mesh = {
        "vertices": [dice.place() for _ in range(9)],
        "triangles": dice.rng.integers(9, size=(7, 3)),
    }
    shape_name = dice.any("surface", "points")
    kind = dice.any("force", "force", "harmonic", "vortex")
    strength = dice.wide(0, 2) * (-1 if kind == "force" else 1)
    shot.fields.append(s.ForceField(kind, strength, shape=shape_name, per_kilogram=True, **mesh))


def add_driver(dice, shot, _loose):
    for number, car in enumerate(shot.vehicles):
        spec = replace(car.spec, tracked=dice.chance(0.3), downforce=dice.any(0, 2), air_drag=0.1)
        line = dice.rng.normal(size=(dice.any(2, 6, 40), 3)).cumsum(0) * dice.any(0.3, 10)
        shot.vehicles[number] = replace(
            car,
            spec=spec,
            route=s.Route(line, dice.chance(0.5), limits_start=dice.chance(0.5)),
            marks=dice.any(None, np.array([(0, 0), (3, 0.5), (40, 0.5)])),
            speed=dice.any(-5, 0, 30),
            drift_angle=dice.any(0, 1),
            air_control=dice.any(0, 1),
        )


def soften_glue(dice, shot, _loose):
    shot.glues[:] = [
        replace(each, ductility=1, holds_weight=dice.chance(0.5)) for each in shot.glues
    ]


def add_rope(dice, shot, loose):
    way = dice.vector(dice.scale) * (1 - np.eye(3)[dice.plane.depth] if dice.plane else 1)
    end = dice.any(*loose)
    points = shot.bodies[end].position + np.outer((0, 1), way + dice.up * dice.scale)
    spec = s.RopeSpec(points, dice.any(3, 8), mass=dice.any(None, dice.wide(-3, 2)))
    s.add_rope(shot, spec, dice.any({}, {0: end}, {-1: None}, {0: end, -1: None}))


def add_wall(dice, shot, _loose):
    """Glued blocks that stand on the ground, and may be glued to it."""
    half, first, across = dice.size(), len(shot.bodies), dice.plane.right if dice.plane else 0
    block, laid = s.Collider3(s.Box3((half,) * 3)), dice.plane.rotation if dice.plane else None
    for column, row in np.ndindex(dice.any(1, 3), 3):
        place = half * (2 * column * np.eye(3)[across] + (2 * row + 1) * dice.up)
        pose = {"position": place, "rotation": laid or (1, 0, 0, 0)}
        shot.bodies.append(s.ShotBody("Block", block, s.Body3(), **pose))
    blocks = [*range(first, len(shot.bodies)), *dice.any((), (0,))]
    shot.glues.append(s.Glue(blocks, dice.any(None, dice.wide(2, 8)), ductility=dice.any(0, 0, 1)))


def add_boat(dice, shot, loose):
    index, hull = dice.any(*loose), s.ConvexHull(dice.rng.normal(size=(12, 3)) * dice.size())
    boat = replace(shot.bodies[index].body, displaces=hull)
    shot.bodies[index] = replace(shot.bodies[index], body=boat)
    add_fluid(dice, shot, loose)


def random_shot(seed, frames=6, is_powered=True):
    """Without power, nothing in it does any work but gravity."""
    dice = Dice(seed, is_powered)
    gravity = -dice.up * dice.any(9.81, 9.81, 9.81, 9.81 * dice.scale, 0, 300)
    shot = s.Shot(
        [ground(dice)],
        frame_count=frames,
        frame_rate=dice.any(24, 29.97, 60),
        settings=s.Settings3(gravity),
        plane=dice.plane and dice.plane.name,
    )
    shot.bodies += [loose_body(dice, f"Body {n}", frames) for n in range(dice.any(2, 4, 8, 16))]
    loose = list(range(1, len(shot.bodies)))
    if not is_powered and dice.chance(0.7):
        stack_clear(dice, shot)
    for _ in range(dice.any(0, 0, 1, 3, 8)):
        add_joint(dice, shot, loose)
    if dice.chance(0.15):
        shot.glues.append(s.Glue(loose, dice.wide(2, 8)))
    if dice.powers(0.2):
        kind = dice.any("force", "wind", "vortex", "turbulence", "drag", "harmonic")
        shot.fields.append(s.ForceField(kind, dice.wide(0, 2), per_kilogram=True))
    if dice.powers(0.1):
        shot.blasts.append(s.Blast(2, dice.place(), radius=6 * dice.scale))
    if dice.chance(0.15):
        add_ragdoll(dice, shot)
    if dice.powers(0.12) and shot.plane in (None, "XZ"):
        add_car(dice, shot)
    while dice.powers(0.15):
        add_character(dice, shot)
    for add in add_machine, add_fluid, add_conveyor, add_attractor, add_driver, soften_glue:
        chance = dice.chance if add in (add_machine, soften_glue) else dice.powers
        if chance(0.5 if add in (add_driver, soften_glue) else 0.12):
            add(dice, shot, loose)
    for add in add_rope, add_wall, add_boat:
        if (dice.powers if add is add_boat else dice.chance)(0.06):
            add(dice, shot, loose)
    return shot
