"""Render the manual's pictures of baked samples and of its own examples into docs/images.

Usage: manual_pictures.py [NAME ...]. The pictures of panels are taken in Blender's window instead.
"""

from __future__ import annotations

import contextlib
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image, ImageDraw, ImageFont

from tumble import addon
from tumble.addon import api
from tumble.cli import blender
from tumble.cli.console import Console

if TYPE_CHECKING:
    from .contact_sheet import prepare, render_tile
else:  # This runs as a script.
    from contact_sheet import prepare, render_tile

ROOT = Path(__file__).resolve().parents[1]
WIDTH = 900
GAP = 3
GREY, ORANGE, BLUE, RED = (0.5, 0.5, 0.52), (0.9, 0.4, 0.05), (0.05, 0.25, 0.8), (0.7, 0.06, 0.04)

Triple = tuple[float, float, float]
Tiles = Iterator[Image.Image]


def current_scene() -> Any:
    return bpy.context.scene


def sample_path(name: str) -> Path:
    return ROOT / "sample_blends" / f"{name}.blend"


def bake(frames: int) -> None:
    scene = current_scene()
    scene.frame_end = frames
    api.bake(scene)


def bake_sample(name: str, frames: int) -> None:
    blender.load(sample_path(name))
    bake(frames)


def run_examples(page: str, before: str) -> dict[str, Any]:
    """The names that a page's examples leave, up to these words of it."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    text = text[: text.index(before)] + "```"  # The words may be within an example.
    names: dict[str, Any] = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    return names


def light_as_the_samples() -> None:
    scene = current_scene()
    libraries: Any = bpy.data.libraries
    with libraries.load(str(sample_path("glued_wall"))) as (source, taken):
        taken.objects, taken.worlds = ["Sun", "Camera"], source.worlds
    for obj in taken.objects:
        scene.collection.objects.link(obj)
    scene.camera, scene.world = taken.objects[-1], taken.worlds[0]


def paint(obj: Any, colour: Triple) -> None:
    material: Any = bpy.data.materials.new("Paint")
    material.use_nodes = True
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*colour, 1)
    obj.data.materials.append(material)


def add(shape: str, kind: str, colour: Triple, at: Triple, size: Triple | float) -> Any:
    """A primitive whose bounds are `size`."""
    getattr(bpy.ops.mesh, f"primitive_{shape}_add")(location=at)
    obj: Any = bpy.context.object
    obj.scale = np.broadcast_to(size, 3) / 2
    obj.tumble.body.type = kind
    paint(obj, colour)
    bpy.ops.object.shade_smooth_by_angle()
    return obj


def empty_stage() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    light_as_the_samples()
    add("plane", "PASSIVE", (0.1, 0.13, 0.17), (0, 0, 0), 200)


def aim(eye: Triple, target: Triple, lens: float = 50) -> None:
    camera = current_scene().camera
    camera.constraints.clear()
    camera.parent, camera.location, camera.data.lens = None, eye, lens
    camera.rotation_euler = (Vector(target) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()


def captioned(picture: Image.Image, caption: str) -> Image.Image:
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(14)
    pen.rectangle((0, 0, pen.textlength(caption, font) + 14, 23), (30, 34, 40))
    pen.text((7, 3), caption, "white", font)
    return picture


def tile(frame: int, caption: str, across: int, shape: float = 3 / 4) -> Image.Image:
    """One of `across` in a row, whose height is `shape` of its width."""
    scene = current_scene()
    prepare(scene)
    render = scene.render
    render.resolution_x = WIDTH // across
    render.resolution_y = round(render.resolution_x * shape)
    render.dither_intensity = 0
    if scene.view_settings.view_transform == "AgX":
        scene.view_settings.look = "AgX - Medium High Contrast"
    pixels = render_tile(scene, frame, Path.cwd())[::-1, :, :3]
    return captioned(Image.fromarray(np.rint(pixels * 255).astype(np.uint8)), caption)


def sheet(tiles: Iterable[Image.Image]) -> Image.Image:
    pictures = list(tiles)
    across = max(WIDTH // pictures[0].width, 1)
    width, height = (side + GAP for side in pictures[0].size)
    size = across * width - GAP, math.ceil(len(pictures) / across) * height - GAP
    whole = Image.new("RGB", size, "white")
    for place, picture in enumerate(pictures):
        whole.paste(picture, (place % across * width, place // across * height))
    return whole


def with_palette(picture: Image.Image) -> Image.Image:
    """Half the colours go to the most pixels, against banding, and half to the rarest hues."""
    methods = Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE
    halves = [np.asarray(picture.quantize(128, method).convert("RGB")) for method in methods]
    colours = np.unique(np.vstack(halves).reshape(-1, 3), axis=0)
    pixels, places = np.unique(np.asarray(picture).reshape(-1, 3), axis=0, return_inverse=True)
    # Pillow's own search for the nearest colour drops two bits of each channel, which shows.
    nearest = np.square(pixels[:, None].astype(np.int32) - colours).sum(axis=2).argmin(axis=1)
    result = Image.fromarray(nearest[places].reshape(picture.height, -1).astype(np.uint8))
    result.putpalette(colours.tobytes())
    return result


def samples() -> Tiles:
    moments = {"ragdoll_stairs": 26, "hit_and_recovery": 30, "ragdoll_heap": 36, "crash": 29}
    moments |= {"wrecking_ball": 50, "domino_run": 60, "machine": 30, "planar_pit": 50}
    for name, frame in moments.items():
        bake_sample(name, frame)
        camera = current_scene().camera
        camera.data.lens *= 1.6 if name == "crash" else 1.2
        yield tile(frame, name, 4)


def bodies() -> Tiles:
    empty_stage()
    add("cube", "PASSIVE", GREY, (-1.9, 0, 0.8), (2.2, 1.2, 0.1)).rotation_euler.y = 0.45
    add("uv_sphere", "ACTIVE", ORANGE, (-2.6, 0, 1.9), 0.6)
    top = add("cube", "ACTIVE", ORANGE, (1.2, 0, 1.9), (1.8, 1.4, 0.1))
    for x, y in ((0.45, -0.58), (0.45, 0.58), (1.95, -0.58), (1.95, 0.58)):
        leg = add("cube", "PART", BLUE, (x, y, 1.35), (0.12, 0.12, 1))
        leg.parent, leg.matrix_parent_inverse = top, top.matrix_world.inverted()
    bake(41)
    aim((-2.2, -8.2, 3), (-0.3, 0, 1.05))
    yield tile(1, "Active is orange, Passive grey, and a Part blue", 2, 0.6)
    yield tile(41, "The legs hold the table up, and the ball rolls between them", 2, 0.6)


def concave() -> Tiles:
    for shape, caption in (("AUTO", "Automatic: the hull has a lid"), ("CONCAVE", "Concave")):
        empty_stage()
        ring = add("torus", "ACTIVE", ORANGE, (0, 0, 0.35), 2.8)
        ring.tumble.collider.shape = shape
        for x, y in ((-0.4, -0.1), (0.4, -0.2), (0.05, 0.5)):
            add("uv_sphere", "ACTIVE", BLUE, (x, y, 1.3), 0.65)
        bake(24)
        aim((0, -6, 3), (0, 0, 0.4))
        yield tile(24, caption, 3)
    bake_sample("rings_in_wind", 10)
    aim((4.5, -8.5, 3.2), (0.1, 0, 2.4), lens=95)
    yield tile(10, "Rings that hang in one another", 3)


def fields() -> Tiles:
    empty_stage()
    for turn in np.linspace(0, math.tau, 10, endpoint=False):
        for level in range(3):
            at = 1.5 * math.cos(turn), 1.5 * math.sin(turn), 0.25 + level / 2
            add("cube", "ACTIVE", ORANGE, at, 0.5).rotation_euler.z = turn + level / 2
    api.add_blast(current_scene(), (0, 0, 0.3), 2)
    bake(10)
    aim((0, -12, 6), (0, 0, 1.2))
    yield tile(1, "A blast among crates", 3)
    yield tile(10, "A third of a second later", 3)
    bake_sample("rings_in_wind", 30)
    aim((4.5, -8.5, 3.2), (0.8, 0, 2.5), lens=75)
    yield tile(30, "Rings in the wind", 3)


def fracture() -> Tiles:
    bake_sample("shattered_statue", 60)
    aim((0, -4.6, 1.9), (0.4, 0, 0.9))
    yield tile(1, "80 pieces that look whole", 3)
    yield tile(22, "Finest where the ball hits", 3)
    yield tile(60, "The inside has its own material", 3)


def glue() -> Tiles:
    bake_sample("glued_wall", 60)
    aim((7, 7, 3), (0, 0.3, 1.4))
    bpy.data.objects["Sun"].rotation_euler = (0.9, 0, 3.6)  # Onto the side that the ball leaves.
    yield tile(1, "300 glued bricks", 3)
    yield tile(23, "The blow breaks the bonds around it", 3)
    yield tile(60, "The rest stands", 3)


def pieces() -> Tiles:
    bake_sample("sweets", 100)
    aim((0.1, -0.52, 0.26), (0, 0, 0.085), lens=70)
    current_scene().camera.data.clip_start = 0.01
    yield tile(12, "One object with Geometry Nodes", 3)
    yield tile(50, "An attribute says when each appears", 3)
    yield tile(100, "300 sweets share five meshes", 3)


def pillar() -> Tiles:
    empty_stage()
    column = add("cylinder", "NONE", GREY, (0, 0, 2), (0.8, 0.8, 4))
    api.set_material(api.shatter([column], 80, frame=20), "STONE")
    bake(70)
    aim((3, -10.5, 3.6), (0, 0, 2.1))
    for frame in (19, 26, 70):
        yield tile(frame, f"Frame {frame}", 3, 1)


def die() -> Tiles:
    bake_sample("dice", 72)
    scene = current_scene()
    api.lock_bake(scene, [obj for obj in scene.objects if obj.tumble.aim.target])
    for level in range(8):
        add("cylinder", "ACTIVE", BLUE, (1.3, 0.3, 0.12 + 0.04 * level), (0.2, 0.2, 0.04))
    bake(72)
    api.retime(scene)
    aim((5, -0.6, 3.4), (1.1, 0, 0.2), lens=60)
    yield tile(30, "Aimed and locked", 3)
    yield tile(72, "Chips that were added later", 3)
    yield tile(scene.frame_end, "Still all sixes", 3)


def reflexes() -> Tiles:
    bake_sample("limp_and_living", 40)
    bpy.data.objects["Sun"].rotation_euler = (0.65, 0, 0.2)  # Onto the side that they fall to.
    falls = {
        "Ledge": ("Off a ledge", (17, 25, 38)),
        "Stairs": ("Down stairs", (17, 25, 31)),
        "Shove": ("After a shove", (15, 20, 30)),
    }
    for fall, (caption, frames) in falls.items():
        pair: list[Any] = [bpy.data.objects[f"{fall} {kind}"] for kind in ("Limp", "Living")]
        for frame in frames:
            current_scene().frame_set(frame)
            hips = [rig.matrix_world @ rig.pose.bones["spine"].head for rig in pair]
            x, y, z = (hips[0] + hips[1]) / 2
            aim((x + 3, y - 4.4, z + 1.3), (x + 0.15, y, z - 0.1), lens=58)
            yield tile(frame, f"{caption}, frame {frame}", 3, 0.7)


def vehicles() -> Tiles:
    bake_sample("crate_jump", 33)
    yield tile(33, "A jump through a wall of crates", 2, 0.6)
    bake_sample("drift", 72)
    yield tile(72, "A drift along a path, with skid marks", 2, 0.6)


def characters() -> Tiles:
    bake_sample("obstacle_course", 148)
    moments = (21, -3.7, "Stairs"), (46, -2.2, "A keyed jump"), (80, 0, "A slope")
    for frame, x, caption in (*moments, (148, 3.8, "Released by a hit")):
        aim((x + 2.2, -5.6, 2.4), (x, 0, 1.45))
        yield tile(frame, caption, 4, 1.15)


def key_run(figure: Any) -> Any:
    """One cycle on the spot, for the mannequin."""
    for frame in range(17):
        for side, shift in (("L", 0), ("R", math.pi)):
            phase = math.tau * frame / 16 + shift
            ahead, lifted = math.sin(phase), max(-math.cos(phase), 0)
            bends = {"thigh": 0.6 * ahead - 0.4 * lifted, "shin": 0.1 + 1.5 * lifted}
            for name, angle in (bends | {"upper_arm": -0.7 * ahead, "forearm": -1.4}).items():
                bone = figure.pose.bones[f"{name}.{side}"]
                bone.rotation_mode, bone.rotation_euler = "XYZ", (angle, 0, 0)
                bone.keyframe_insert("rotation_euler", frame=frame)
    return figure.animation_data.action


def runner() -> Tiles:
    empty_stage()
    operators: Any = bpy.ops
    operators.tumble.add_ragdoll(extremities=True)
    figure: Any = bpy.context.object
    api.walk_with_clip(figure, key_run(figure))
    api.knock_down(figure, 36)
    bake(90)
    for frame in (36, 42, 50, 90):
        current_scene().frame_set(frame)
        _, y, _ = figure.matrix_world @ figure.pose.bones["spine"].head
        aim((3.8, y - 1.4, 1.6), (0, y, 0.8))
        yield tile(frame, f"Frame {frame}", 4, 1.1)


def lap() -> Tiles:
    blender.load(sample_path("drift"))
    car: Any = bpy.data.objects["Car"]
    car.animation_data_clear()
    car.tumble.vehicle.drift_angle, car.tumble.vehicle.speed = 0, 14
    bpy.data.batch_remove([bpy.data.objects["Path"], bpy.data.objects["Island"]])
    bpy.ops.curve.primitive_bezier_circle_add(radius=14, location=(14, 0, 0.01))
    road: Any = bpy.context.object
    road.data.extrude = 3.5
    for point in road.data.splines[0].bezier_points:
        point.co.y, point.tilt = 1.7 * point.co.y, math.pi / 2
    bpy.ops.object.convert(target="MESH")
    paint(road, (0.03, 0.03, 0.035))
    api.make_ground([car])
    api.add_lap(car)
    api.bake(current_scene())
    for frame in (40, 120, 220):
        aim((44, -38, 26), (14, -3, -2), lens=38)
        yield tile(frame, f"Frame {frame}", 3)


def flat() -> Tiles:
    bake_sample("falling_letters", 60)
    yield tile(10, "Text falls into a tile map", 2, 0.6)
    yield tile(60, "Each letter collides by its outline", 2, 0.6)


def scripting() -> Tiles:
    run_examples("scripting.md", before="With the extension enabled")
    light_as_the_samples()
    paint(bpy.data.objects["Plane"], (0.1, 0.13, 0.17))
    paint(bpy.data.objects["Cube"], RED)
    aim((5.6, -2.6, 2.2), (0, 0.1, 0.75))
    for frame in (5, 13, 22):
        yield tile(frame, f"Frame {frame}", 3)


def command() -> Tiles:
    for words in (
        ("bake", str(sample_path("wrecking_ball")), "--frames", "1-80", "--out", "shot.tumble"),
        ("run", "shot.tumble"),
        ("view", "shot.npz", "--out", "sheet.png", "--count", "6", "--width", "300"),
    ):
        subprocess.run([sys.executable, "-m", "tumble.cli", *words], check=True)
    yield Image.open("sheet.png").convert("RGB")


def solver() -> Tiles:
    lines = run_examples("solver.md", before="world.step(2)\nassert doll")["world"].debug_lines()
    fine = 3  # Pillow's lines are jagged, so they are drawn large and then reduced.
    picture = Image.new("RGB", (WIDTH * fine, 300 * fine), (43, 48, 56))
    right, up = (0.99, 0.14, 0), (-0.06, 0.42, 0.9)

    def draw(segment: Any, colour: Any) -> None:
        ends = segment @ np.array([right, up]).T * (88, -88) + (520, 225)
        ink = tuple(round(255 * share) for share in colour[:3])
        ImageDraw.Draw(picture).line((ends * fine).ravel().tolist(), ink, fine + 1)

    for metre in range(-10, 11):
        line = np.array([(metre, -10, 0), (metre, 10, 0)])
        for segment in (line, line[:, [1, 0, 2]]):
            draw(segment, (0.22, 0.25, 0.3))
    for segment, colour in zip(lines.segments, lines.colors, strict=True):
        draw(segment, colour)
    yield captioned(picture.reduce(fine), "world.debug_lines() on a grid of metres. Grey is asleep")


PICTURES: dict[str, Callable[[], Tiles]] = {"2d": flat} | {
    make.__name__: make
    for make in (
        *(samples, bodies, concave, fields, fracture, glue, pieces, reflexes, vehicles, characters),
        *(runner, lap, pillar, die, scripting, command, solver),
    )
}


def main(names: list[str]) -> None:
    addon.register()
    with (
        Console.exclusive() as console,
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
    ):
        for name in names or PICTURES:
            path = ROOT / "docs" / "images" / f"{name}.png"
            with_palette(sheet(PICTURES[name]())).save(path, optimize=True)
            console.result(f"Rendered {path}")


if __name__ == "__main__":
    main(sys.argv[1:])
    blender.leave(0)
