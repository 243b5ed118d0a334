"""Where an animation jumps, put its body there at once, with all that hangs from it.

Cuts that come close together are the steps of a stepped animation. Those also take along what lies
on the body, and move aside what they land in.
"""

from __future__ import annotations

from ..algebra.vec import (
    Pose,
    Spatial,
    at_lever,
    dot,
    from_turn,
    inverse,
    is_zero,
    masked,
    normalized,
    reject,
    rotate,
    to_turn,
)
from ..compiling import Table, inline, kernel, record, value
from ..dynamics.bodies import carry_riders, place_proxies, share_velocity, turn_to, wake_neighbours
from ..dynamics.state import Mode, State, is_movable, is_working, next_joint, other_side
from ..joints.coordinates import is_angular
from .motions import MotionTracks, on_parent
from .pose_tracks import PoseTracks, centred, last_cut, pose_at, velocity_per_frame
from .timeline import Timeline, within


@value
class Jump:
    """The pose and the velocity of a centre of mass, on each side of a cut."""

    before: Pose
    after: Pose
    old: Spatial
    new: Spatial


@record
class Cut:
    frame: int
    body: int
    track: int
    motion: int
    is_step: bool
    is_void: bool
    """A blow has taken its body off the animation."""
    returns: bool
    """It takes a free body back to its animation."""
    jump: Jump


@record
class Moved:
    host: int
    cut: int


@record
class Cuts:
    cuts: Table[Cut]
    """In the order of their frames."""
    made: int
    moved: Table[Moved]
    """In the last tick."""
    marks: Table[int]
    """By body: the frame up to which it was last moved, or its negative if it had to stay."""
    neighbours: Table[int]


@kernel
def make_cuts(
    state: State, cuts: Cuts, motions: MotionTracks, timeline: Timeline, start: float, end: float
) -> None:
    """For the tick between those two frames."""
    moved, reached, pace = cuts.moved, within(timeline, end), (end - start) / state.duration
    pose_tracks = motions.pose_tracks
    moved.clear()
    while cuts.made < len(cuts.cuts) and cuts.cuts[cuts.made].frame <= reached:
        cut, cuts.made = cuts.cuts[cuts.made], cuts.made + 1
        body = state.bodies[cut.body]
        can_jump = body.host == cut.body and (body.mode == Mode.KINEMATIC or is_movable(body))
        if (
            can_jump
            and not cut.is_void
            and cut.frame == last_cut(pose_tracks, cut.track, pose_tracks.reached, reached)
        ):
            _add_moved(cuts, cut.body, cuts.made - 1, reached)
            pose, velocity = Pose(body.position, body.rotation), body.velocity
            cut.returns = body.mode == Mode.DYNAMIC and motions.followed[cut.track + reached]
            if body.mode == Mode.DYNAMIC and not cut.returns:
                # It keeps its distance from the animation that draws it.
                pose = _centre_at(state, motions, timeline, cut, start)
                velocity = velocity_per_frame(pose_tracks, timeline, cut.track, start, body) * pace
            cut.jump = Jump(pose, pose, velocity, velocity)
    pose_tracks.reached = reached
    for place in range(len(moved)):
        cut = cuts.cuts[moved[place].cut]
        body = state.bodies[cut.body]
        after = _centre_at(state, motions, timeline, cut, start)
        new = velocity_per_frame(pose_tracks, timeline, cut.track, start, body) * pace
        cut.jump = Jump(cut.jump.before, after, cut.jump.old, new)
    for by_touch in range(2):
        for place in range(len(moved)):
            if cuts.cuts[moved[place].cut].is_step or not by_touch:
                _take_along(state, cuts, place, by_touch == 1, reached)
    for place in range(len(moved)):
        _move(state, moved[place].host, cuts.cuts[moved[place].cut])


@kernel
def _centre_at(
    state: State, motions: MotionTracks, timeline: Timeline, cut: Cut, frame: float
) -> Pose:
    pose = pose_at(motions.pose_tracks, timeline, cut.track, frame)
    return centred(on_parent(state, motions.bodies[cut.motion], pose, 0.0), state.bodies[cut.body])


@kernel
def _add_moved(cuts: Cuts, host: int, cut: int, mark: int) -> None:
    entry = cuts.moved.append()
    entry.host, entry.cut, cuts.marks[host] = host, cut, mark


@kernel
def _take_along(state: State, cuts: Cuts, place: int, by_touch: bool, mark: int) -> None:
    """Each group of bodies that hangs from this one, unless something that stays holds it too."""
    moved, neighbours, cut = cuts.moved, cuts.neighbours, cuts.moved[place].cut
    neighbours.clear()
    _add_neighbours(state, moved[place].host, by_touch, neighbours)
    count = len(neighbours)
    for number in range(count):
        host, first, is_held = neighbours[number], len(moved), False
        if is_movable(state.bodies[host]) and abs(cuts.marks[host]) != mark:
            _add_moved(cuts, host, cut, mark)
        member = first
        while member < len(moved):
            neighbours.resize(count)
            _add_neighbours(state, moved[member].host, by_touch, neighbours)
            member += 1
            for each in range(count, len(neighbours)):
                other = neighbours[each]
                if is_movable(state.bodies[other]) and abs(cuts.marks[other]) != mark:
                    _add_moved(cuts, other, cut, mark)
                is_held |= cuts.marks[other] != mark
        if is_held:
            for member in range(first, len(moved)):
                cuts.marks[moved[member].host] = -mark
            moved.resize(first)


@kernel
def _add_neighbours(state: State, index: int, by_touch: bool, found: Table[int]) -> None:
    """The hosts that are joined to this one or its riders, or perhaps touch them."""
    colliders = state.colliders
    while index >= 0:
        body = state.bodies[index]
        edge = body.first_joint
        while edge >= 0:
            joint = state.joints[edge >> 1]
            # One that only turns a body, as a rider's balance does, holds it to no place.
            only_turns = joint.row_count == 0 or is_angular(
                state.joint_rows[joint.first_row].coordinate
            )
            if is_working(state, joint) and not only_turns:
                found.push(state.bodies[other_side(state, edge)].host)
            edge = next_joint(state, edge)
        for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
            edge = colliders.proxies[number].first_edge if by_touch else -1
            while edge >= 0:
                pair, side = colliders.pairs[edge >> 1], edge & 1
                if pair.touching and pair.first_manifold >= 0:
                    found.push(state.bodies[colliders.proxies[pair.proxies[1 - side]].body].host)
                edge = pair.following[side]
        index = body.next_rider


@kernel
def _carried(state: State, before: Pose, after: Pose, pose: Pose) -> Pose:
    """In 2D it keeps its depth, and turns only in the plane."""
    turn, depth = after.rotation * inverse(before.rotation), state.depth
    way = after.position + rotate(turn, pose.position - before.position) - pose.position
    if not is_zero(depth):
        turn = from_turn(depth * dot(to_turn(turn), depth))
    return Pose(pose.position + reject(way, depth), normalized(turn * pose.rotation))


@inline
def _velocity_after(jump: Jump, velocity: Spatial, start: Pose, end: Pose) -> Spatial:
    """It keeps its speed against what jumps."""
    turn = end.rotation * inverse(start.rotation)
    own = velocity.linear - at_lever(jump.old, start.position - jump.before.position)
    return Spatial(
        rotate(turn, own) + at_lever(jump.new, end.position - jump.after.position),
        rotate(turn, velocity.angular - jump.old.angular) + jump.new.angular,
    )


@kernel
def _move(state: State, index: int, cut: Cut) -> None:
    body, jump = state.bodies[index], cut.jump
    start, end, velocity = Pose(body.position, body.rotation), jump.after, jump.new
    if body.mode == Mode.DYNAMIC:
        end = _carried(state, jump.before, jump.after, start)
        velocity = masked(_velocity_after(jump, body.velocity, start, end), body.free)
    _disturb_riders(state, index)
    body.position, body.velocity, body.coasting = end.position, velocity, velocity
    body.has_stepped, state.stale = cut.is_step, True
    turn_to(body, end.rotation)
    carry_riders(state, index)
    share_velocity(state, index)
    place_proxies(state, index, True)
    _disturb_riders(state, index)


@kernel
def _disturb_riders(state: State, index: int) -> None:
    while index >= 0:
        wake_neighbours(state, index)
        index = state.bodies[index].next_rider


@kernel
def show_before_cuts(
    state: State,
    cuts: Cuts,
    pose_tracks: PoseTracks,
    timeline: Timeline,
    frame: int,
    poses: Table[Pose],
) -> None:
    """A frame that shares its tick with a later cut shows the bodies where they were before it."""
    for place in range(len(cuts.moved)):
        cut, index = cuts.cuts[cuts.moved[place].cut], cuts.moved[place].host
        while index >= 0 and frame < cut.frame:
            if index < len(poses):
                played = pose_at(pose_tracks, timeline, cut.track, float(frame))
                shown = pose_tracks.poses[pose_tracks.places[cut.track + frame]]
                if cut.returns:
                    played, shown = cut.jump.after, cut.jump.before
                poses[index] = _carried(state, played, shown, poses[index])
            index = state.bodies[index].next_rider
