"""What no shot may do: blow up, lose a body through the ground, or make energy."""

from itertools import chain

import numpy as np

from random_shots import OPEN, random_shot
from tumble.solver import PLANES, BlownUp, Box3, Chain2, MeshShape, PathJoint3
from tumble.solver.algebra.tolerances import PUSH_SPEED
from tumble.solver.shots.run import Run

FRAMES = 12


def fault_of(seed):
    """In words, or None. Odd seeds have no power, so their energy must not rise."""
    shot = random_shot(seed, FRAMES, is_powered=seed % 2 == 0)
    run, energies = Run(shot), []
    overlap = -run.first_frame().near_pairs(0.0).gap.clip(max=0).sum()
    try:
        for _ in run.frames(lambda: energies.append(_energy(run))):
            energies.append(_energy(run))
    except BlownUp as error:
        return f"numbers: {error}"
    recording = run.recording(FRAMES)
    if not np.isfinite(recording.positions).all():
        return "numbers: a position is not finite"
    if abs(np.linalg.norm(recording.rotations, axis=2) - 1).max() > 1e-6:
        return "numbers: a rotation is not of unit length"
    if overlap:  # What slants through a mesh lies deeper than it overlaps any one triangle.
        overlap = max(overlap, recording.faults["overlap"][1])
    return _escape(run, recording.positions) or (
        _gain(run, energies, overlap) if seed % 2 else None
    )


def _energy(run):
    """Kinetic and potential."""
    state = run.core.state
    column = state.bodies.column
    moves = np.isfinite(column("mass")) & (column("proxy_count") > 0)
    masses, velocity = column("mass")[moves], column("velocity")[:, moves]
    spin = np.einsum("ijn,jn->in", column("axes")[..., moves], velocity[3:])
    spin = np.einsum("ijn,jn->in", column("principal")[..., moves], spin)
    kinetic = masses @ (velocity[:3] ** 2).sum(0) + (column("moments")[:, moves] * spin**2).sum()
    return kinetic / 2, -run.world.gravity @ column("position")[:, moves] @ masses, masses.sum()


def _gain(run, energies, overlap):
    """Bodies that start in each other are pushed apart, which may lift them by their `overlap`."""
    kinetic, potential, (mass, *_) = np.array(energies).T
    total, gravity = kinetic + potential, np.linalg.norm(run.world.gravity)
    speed = PUSH_SPEED * run.core.state.metre
    parting = gravity * overlap + speed**2
    allowed = 0.05 * (total[0] - potential.min()) + mass * (parting + 0.002 * gravity)
    gained = (total - total[0]).max()
    return f"energy: {gained / allowed:.3g} times what is allowed" if gained > allowed else None


def _escape(run, positions):
    """A body that began clear of the ground ends wholly under it, and never came near its edge.

    An animation, a path or a joint that starts open may rightly take a body there.
    """
    shot, bodies = run.shot, run.world.body_properties()
    plane, ground = PLANES.get(shot.plane), shot.bodies[0].collider.shape
    if isinstance(ground, Box3):
        edge, heights = ground.half[0], np.zeros(1)
    elif isinstance(ground, MeshShape | Chain2):
        points = np.asarray(ground.vertices if isinstance(ground, MeshShape) else ground.points)
        edge, heights = points[:, 0].max(), points[:, -1]
    else:
        return None
    up, sideways = (plane.up, [plane.right]) if plane else (2, [0, 1])
    reach = (bodies.reach + np.linalg.norm(bodies.local_center, axis=0))[: len(shot.bodies)]
    is_under = positions[..., up] + reach < heights.min()
    was_clear = positions[0, :, up] - reach > heights.max()
    stayed = (abs(positions[..., sideways]).max(2) < edge - reach).all(0)
    for index in np.flatnonzero(is_under[-1] & was_clear & stayed):
        body, joined = shot.bodies[index], run.world.joined_to(index)
        is_solid = bodies.is_dynamic[index] and body.collider and not body.collider.trigger
        if is_solid and not _is_taken(run, joined):
            return f'escape: "{body.name}" on frame {is_under[:, index].argmax()}'
    return None


def _is_taken(run, bodies):
    shot = run.shot
    joints = [each for each in shot.joints if {each.a, each.b} & set(bodies)]
    glued = [each.bodies for each in shot.glues if set(each.bodies) & set(bodies)]
    held = {*bodies, *chain(*glued), *(side for each in joints for side in (each.a, each.b))}
    worn = [shot.rigs[each.rig] for each in shot.characters if each.rig is not None]
    is_animated = any(shot.bodies[each].motion for each in held - {None})
    is_animated |= any(limb.body in held for rig in worn for limb in rig.limbs)
    return is_animated or any(each.name == OPEN or isinstance(each, PathJoint3) for each in joints)
