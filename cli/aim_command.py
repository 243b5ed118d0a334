"""`tumble aim`: from a shot to one whose throws end where they should."""

import argparse
import math
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..solver import Aim, Attempt, Shot, load_shot, save_shot, with_throws
from ..solver.shots.aiming.throws import rig_of
from ..solver.shots.files.limits import explained
from ..solver.shots.takes.take import LARGEST, body_index
from . import arguments, file_access
from .aim_searches import Request, search
from .console import Console, counted
from .errors import CommandError, UsageError
from .file_access import reading

SUMMARY = "find the throw that brings a body of a .tumble shot to rest at a target"
_AXES = dict(zip(("x", "y", "z", "-x", "-y", "-z"), np.r_[np.eye(3), -np.eye(3)], strict=True))
_FACES = {"front": 1.0, "back": -1.0}
_UNITS = {
    "velocity": " m/s",
    "start_speed": " m/s",
    "speed": " m/s",
    "angular_velocity": " rad/s",
    "impulse": " N s",
    "angular_impulse": " N m s",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Search for the smallest change to a throw that meets a target, and write the shot with "
        "it. To aim several bodies together, give --body and --target once for each."
    )
    add = parser.add_argument
    add("shot", type=Path, metavar="SHOT", help="a .tumble file")
    add("--body", action="append", required=True, metavar="NAME", help="what is thrown")
    add(
        "--target",
        action="append",
        required=True,
        type=arguments.point_or_name,
        metavar="X,Y,Z|NAME",
        help="where it should end: a point in metres, or another body",
    )
    add(
        "--up",
        action="append",
        type=_side,
        metavar="SIDE",
        help="its own side that should end up: x, y, z, -x, -y, -z, X,Y,Z, a humanoid's front or "
        "back, or any (the default)",
    )
    add(
        "--tolerance",
        action="append",
        type=arguments.positive_number,
        metavar="METRES",
        help="default: 0.02 for a body, 0.18 for a ragdoll, 0.5 for a vehicle",
    )
    add(
        "--seconds",
        type=arguments.positive_number,
        default=60.0,
        help="the longest that it searches (default: 60)",
    )
    add(
        "--seed",
        type=arguments.whole_number(0, LARGEST),
        default=0,
        help="another tries other throws (default: 0)",
    )
    add(
        "--unit-scale",
        type=arguments.positive_number,
        default=1.0,
        metavar="METRES",
        help="that of the Blender scene that is to take the answer (default: 1)",
    )
    add("--out", metavar="FILE", help="the .tumble to write (default: SHOT_aimed.tumble)")
    add("--accept-miss", action="store_true", help="write the nearest miss, if none hits")
    arguments.add_scale(parser, "searches")
    parser.set_defaults(command=run)


def run(options: argparse.Namespace, console: Console) -> None:
    began, source = time.perf_counter(), options.shot
    out = (
        source.parent / f"{source.stem}_aimed.tumble" if options.out is None else Path(options.out)
    )
    if out.suffix.lower() != ".tumble":
        raise UsageError("--out must end in .tumble")
    wishes = [_for_each_body(options, name) for name in ("body", "target", "up", "tolerance")]
    with reading(source, ".tumble"):
        shot = load_shot(source)
        with explained("read", source):
            data = source.read_bytes()
    aims = tuple(_aim_of(shot, *each) for each in zip(*wishes, strict=True))
    file_access.check_writable(out)
    metres = float(np.float32(options.unit_scale))  # As Blender holds it.
    best, trials = search(data, Request(aims, metres), options, console)
    console.facts |= {"shot": str(source), "hit": best.hit, "change": best.change, "trials": trials}
    console.facts["seconds"] = seconds = round(time.perf_counter() - began, 3)
    _describe(best, dict(zip((each.body for each in aims), options.body, strict=True)), console)
    if not (best.hit or options.accept_miss):
        raise CommandError(
            f"none of {counted(trials, 'throw')} hits, and nothing is written. "
            "Give it more --seconds or --tolerance, or use --accept-miss"
        )
    save_shot(with_throws(shot, best.throws) if best.change else shot, out)
    console.facts["out"] = str(out)
    console.result(
        f"Changed the throw by {best.change:.3g} m/s, after {counted(trials, 'trial')} in "
        f"{seconds:.1f} s: {out}"
    )


def _for_each_body(options: argparse.Namespace, name: str) -> list[Any]:
    given, count = getattr(options, name) or [None], len(options.body)
    if len(given) not in (1, count):
        raise UsageError(f"give --{name} once, or once for each --body")
    return given * (count // len(given))


def _aim_of(shot: Shot, name: str, target: Any, up: Any, tolerance: float | None) -> Aim:
    names = [each.name for each in shot.bodies]
    body = body_index(names, name)
    if isinstance(target, str):
        mark = shot.bodies[arguments.target_index(names, target)]
        target = mark.position if mark.motion is None else mark.motion.positions[-1]
    if isinstance(up, str):
        up = _FACES[up] * _front_of(shot, body)
    up = None if up is None else tuple(map(float, up))
    return Aim(body, tuple(map(float, target)), up=up, tolerance=tolerance)


def _front_of(shot: Shot, body: int) -> Any:
    """In the pelvis's own frame, going by where the hips and the spine are joined to it. A limb
    with no role goes by its name, as in the mannequin of an older file."""
    rig = rig_of(shot, body)
    joints = {
        limb.role
        or shot.bodies[limb.body].name.rpartition("/")[2].lower().replace(".", "_"): shot.joints[
            limb.joint
        ]
        for limb in (rig.limbs if rig else ())
        if limb.joint is not None
    }
    found = [joints.get(role) for role in ("thigh_l", "thigh_r", "spine")]
    anchors = [np.array(each.anchor_a) for each in found if each and each.a == body]
    if len(anchors) < 3:
        name = shot.bodies[body].name
        raise CommandError(f'"{name}" is not the pelvis of a humanoid. Give --up as an axis')
    left, right, spine = anchors
    return np.cross(left - right, spine - (left + right) / 2)


def _describe(best: Attempt, names: dict[int, str], console: Console) -> None:
    rows = console.facts["aims"] = []
    for (body, name), ending in zip(names.items(), best.endings, strict=True):
        tilt = f", tilted {math.degrees(ending.angle):.0f} degrees" if ending.angle else ""
        verdict = "hits" if ending.hit else "misses"
        moving = ", still moving" if ending.speed > ending.distance else ""
        console.result(f'"{name}" {verdict}: {ending.distance:.3f} m off{tilt}{moving}')
        throws = [each for each in best.throws if each.body == body]
        for throw in throws:
            values = ", ".join(f"{each:.9g}" for each in throw.value)
            when = f" on frame {throw.frame + 1}" if throw.setting.endswith("impulse") else ""
            console.result(f"  {throw.setting}: {values}{_UNITS.get(throw.setting, '')}{when}")
        facts = {key: value for key, value in asdict(ending).items() if key != "path"}
        listed = [{"setting": t.setting, "frame": t.frame + 1, "value": t.value} for t in throws]
        rows.append({"body": name, **facts, "throws": listed})


def _side(text: str) -> Any:
    side = arguments.point_or_name(text.lower())
    if not isinstance(side, str) or side in _FACES:
        return side
    if side != "any" and side not in _AXES:
        raise argparse.ArgumentTypeError(f"{text!r} is not a side such as z, -x, front or 0,1,1")
    return _AXES.get(side)
