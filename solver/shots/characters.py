"""Check a shot's characters, and lay out what they are told and the ragdolls that they carry."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..algebra import checks, rotations
from ..algebra.arrays import Flags, Floats
from ..algebra.conversion import array_of
from ..algebra.errors import PhysicsError, naming
from ..algebra.vectors import TINY, clamp, dot, length
from ..controllers.characters.input_tracks import CharacterTrack, CharacterTracks
from ..controllers.characters.setup import capsule_center
from ..rigs.characters.character import Character3
from ..rigs.vehicles.spec import Route
from ..world.world3 import World3
from .motions import Motions
from .ragdolls.limbs import Limbs
from .shot import Shot, ShotCharacter


class Characters:
    def __init__(
        self,
        shot: Shot,
        world: World3,
        limbs: Limbs,
        motions: Motions,
        character_tracks: CharacterTracks,
    ) -> None:
        self._tracks, self._world, self._frames = character_tracks, world, shot.frame_count
        self._handles = [
            Character3(world, each.body, each.walk, forward=each.forward)
            for each in shot.characters
        ]
        free = set(range(len(shot.rigs)))
        for record, handle in zip(shot.characters, self._handles, strict=True):
            with naming(handle.label, handle.entity.name):
                if shot.bodies[handle.entity.index].motion is not None:
                    raise PhysicsError("it cannot also follow a motion")
                self._direct(track := character_tracks.characters.append(), record, handle)
                if record.rig is not None:
                    if record.rig not in free:
                        raise PhysicsError(f"rig {record.rig} does not exist, or is another's")
                    free.remove(record.rig)
                    self._arm(track, record)
                    self._carry(
                        track, handle, limbs.body[limbs.ragdoll == record.rig].tolist(), motions
                    )

    def _keyed(self, value: Any, what: str, *shape: int) -> Floats:
        each_frame = np.ndim(value) > len(shape)
        values = checks.coordinates(value, what, (self._frames, *shape) if each_frame else shape)
        return np.broadcast_to(values, (self._frames, *shape))

    def _direct(self, track: CharacterTrack, record: ShotCharacter, handle: Character3) -> None:
        velocity = self._keyed(record.velocity, "velocity", 3)
        facing = self._keyed(record.facing, "facing", 3)
        speed = self._keyed(record.speed, "speed")
        jumps = np.zeros(self._frames)
        goal = 0 * velocity
        if record.jumps is not None:
            jumps = checks.coordinates(record.jumps, "jumps", (self._frames,))
            checks.number(jumps.min(), "a jump's height", 0)
        track.stop_distance = checks.number(record.stop_distance, "stop_distance", 0)
        track.seeks = record.target is not None
        track.faces_travel = bool(record.face_travel)
        if record.route is not None and record.target is not None:
            raise PhysicsError("it cannot have both a route and a target")
        if record.route is not None:
            self._give_route(track, record.route, handle)
        elif isinstance(record.target, int | np.integer):
            track.target_body = self._world.entity(int(record.target)).index
            if record.target == record.body:
                raise PhysicsError("it cannot be its own target")
        elif record.target is not None:
            goal = self._keyed(record.target, "target", 3)
        track.first_direction = self._tracks.directions.extend(
            np.c_[velocity, facing, goal, speed, jumps]
        )

    def _give_route(self, track: CharacterTrack, route: Route, handle: Character3) -> None:
        """It joins the route at the nearest point, and where there are several, at the first."""
        world = self._world
        depth = np.zeros(3) if world.plane is None else np.eye(3)[world.plane.depth]
        points = checks.coordinates(route.points, "the path's points", (-1, 3)).T
        points = np.append(points, points[:, :1], 1) if route.closed else points
        place = array_of(capsule_center(world.core.state, handle.row))
        level = steps = np.diff(points)
        for axis in (array_of(handle.up)[:, None], depth[:, None]):
            level = level - axis * dot(level, axis)
        along = np.append(0.0, length(level).cumsum())
        offsets = place[:, None] - points[:, :-1]
        if along[-1] < 1e-6:
            raise PhysicsError("the path has no length along the ground")
        share = clamp(dot(offsets, steps) / (dot(steps, steps) + TINY), 0.0, 1.0)
        away = length(offsets - steps * share)
        near = (away < away.min() + 1e-3).argmax()
        track.mark = along[near] + share[near] * np.diff(along)[near]
        track.closed = bool(route.closed)
        track.first_waypoint = self._tracks.waypoints.extend(np.c_[points.T, along])
        track.waypoint_count = len(along)

    def _arm(self, track: CharacterTrack, record: ShotCharacter) -> None:
        if record.release_frame is not None:
            track.release_frame = checks.number(record.release_frame, "release_frame")
        if record.release_speed is not None:
            track.release_speed = checks.positive(record.release_speed, "release_speed")

    def _carry(
        self, track: CharacterTrack, handle: Character3, limbs: list[int], motions: Motions
    ) -> None:
        root = handle.entity.position[:, None]
        back = rotations.inverse(handle.entity.rotation)[:, None]
        track.first_limb, track.limb_count = self._tracks.limbs.extend(limbs), len(limbs)
        for index in limbs:
            poses = motions.pose_track(index)
            origins, turns = np.split(poses.poses[poses.is_own].T, [3])
            self._tracks.limb_cuts.extend(np.isin(np.arange(self._frames), poses.cuts))
            seen = rotations.rotate(back, origins - root), rotations.multiply(back, turns)
            self._tracks.limb_poses.extend(np.concatenate(seen).T)
            self._world.entity(index).present = False

    def overwrite(self, positions: Floats, turns: Floats, moments: Floats, absent: Flags) -> None:
        """In a recording (moment, body, ...), put the limbs where they were carried."""
        poses = self._tracks.limb_poses.array.reshape(-1, self._frames, 7)
        for number, handle in enumerate(self._handles):
            track, root = self._tracks.characters[number], handle.entity.index
            own = slice(track.first_limb, track.first_limb + track.limb_count)
            limbs = self._tracks.limbs.array[own]
            # It may be let go at any time before its first free frame.
            is_held = (moments <= track.first_free - 1) | absent[:, limbs].all(1)
            held = int((is_held & (moments < track.first_free)).sum())
            place = positions[:held, root].T[..., None]
            turn = turns[:held, root].T[..., None]
            seen = _at_moments(poses[own].T, moments[:held])
            positions[:held, limbs] = np.moveaxis(place + rotations.rotate(turn, seen[:3]), 0, -1)
            turns[:held, limbs] = np.moveaxis(rotations.multiply(turn, seen[3:]), 0, -1)


def _at_moments(poses: Floats, moments: Floats) -> Floats:
    """(7, frames, limbs) to (7, moments, limbs)."""
    found, between = poses[:, moments.astype(int)], np.flatnonzero(moments % 1)
    start, end = found[:, between], poses[:, moments[between].astype(int) + 1]
    shares = moments[between, None] % 1
    found[:3, between] += shares * (end[:3] - start[:3])
    found[3:, between] = rotations.turned(
        start[3:], shares * rotations.turn_between(start[3:], end[3:])
    )
    return found
