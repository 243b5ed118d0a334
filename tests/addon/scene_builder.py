"""Build small scenes, and read back what Blender plays."""

import bpy
import numpy as np
from mathutils import Quaternion

from tumble.addon import api
from tumble.addon.bake.pipeline import write_bake
from tumble.addon.bake.scene_check import read_scene
from tumble.addon.blender import actions, matrices
from tumble.addon.properties.bone_aliases import alias_path
from tumble.solver import Recording


def add(primitive="cube", body="ACTIVE", *, make=None, **properties):
    """A primitive one unit across, unless `make` passes other arguments to its operator."""
    sizes = {"cube": {"size": 1}, "plane": {"size": 1}, "uv_sphere": {"radius": 0.5}}
    getattr(bpy.ops.mesh, f"primitive_{primitive}_add")(**(make or sizes.get(primitive, {})))
    obj = bpy.context.object
    obj.tumble.body.type = body
    return configure(obj, **properties)


def empty(**properties):
    obj = bpy.data.objects.new("Empty", None)
    bpy.context.scene.collection.objects.link(obj)
    return configure(obj, **properties)


def configure(target, /, **properties):
    for name, value in properties.items():
        setattr(target, name, value)
    return target


def floor():
    return add("plane", "PASSIVE", make={"size": 40})


def joint(kind, a, b, location=(0, 0, 0), rotation=(0, 0, 0), **settings):
    obj = empty(location=location, rotation_euler=rotation)
    configure(obj.tumble.joint, type=kind, a=a, b=b, **settings)
    return obj


def ragdoll(**arguments):
    bpy.ops.tumble.add_ragdoll(**arguments)
    return bpy.context.object


def key(owner, name, values):
    """Linear keys from a {frame: value} mapping."""
    path = path_to(owner, name)
    # Blender 4.3 plays keys on a bone's full path, but inserts none there.
    inserted = alias_path(path) if bpy.app.version[:2] == (4, 3) else path
    for frame, value in values.items():
        setattr(owner, name, value)
        owner.id_data.keyframe_insert(inserted, frame=frame)
    for curve in curves(owner.id_data):
        if curve.data_path == inserted != path:
            curve.data_path = path
        if curve.data_path == path and not isinstance(value, bool):
            for point in curve.keyframe_points:
                point.interpolation = "LINEAR"


def path_to(owner, name):
    """Blender cannot find the way to a group of settings on a bone by itself."""
    pose = getattr(owner.id_data, "pose", None)
    for bone in pose.bones if pose else ():
        for group in ("tumble", "tumble.body"):
            if bone.path_resolve(group) == owner:
                return f"{bone.path_from_id()}.{group}.{name}"
    return owner.path_from_id(name)


def curves(obj):
    return actions.played_fcurves(obj.animation_data)


def keys_of(obj):
    return {
        (curve.data_path, curve.array_index): [
            (tuple(point.co), tuple(point.handle_left), point.interpolation)
            for point in curve.keyframe_points
        ]
        for curve in curves(obj)
    }


def world(item):
    """The world matrix of an object or a pose bone."""
    bpy.context.view_layer.update()
    if isinstance(item, bpy.types.PoseBone):
        return np.array(item.id_data.matrix_world @ item.matrix)
    return np.array(item.matrix_world)


def play(*items):
    """(frames, items, 4, 4) world matrices over the scene's range."""
    scene, result = bpy.context.scene, []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        result.append([world(item) for item in items])
    scene.frame_set(scene.frame_start)
    return np.array(result)


def shot():
    return read_scene(bpy.context.scene).shot


def shot_body(obj):
    return next(body for body in shot().bodies if body.name == obj.name)


def sole_shape(body):
    """One that weighs as its mesh does is the only part of a compound."""
    shape = body.collider.shape
    (part,) = getattr(shape, "parts", [body.collider])
    return part.shape


def bake_spin(spin=(0.11, 0.31, 0.07), *, together=False, led=False):
    """Bake a made-up recording, so that keys can be checked against a motion that is known.

    Every body drifts and turns by `spin` a frame, each in its own way or all `together`.
    Returns, by body name, the (frames, 4, 4) motion in scene units to apply to its first pose,
    or with `led` to its animation.
    """
    scene = bpy.context.scene
    builder = read_scene(scene)
    moves, poses = {}, []
    for index, body in enumerate(builder.shot.bodies):
        pace = 1 if together else 1 + index / 7
        steps = np.arange(builder.shot.frame_count)[:, None] * pace
        turns = np.array([Quaternion(step * np.array(spin)) for step in steps], dtype=float)
        move = matrices.compose(
            matrices.from_quaternions(matrices.unit(turns)), steps * (0.02, -0.01, 0.03)
        )
        rotation, position = body.rotation, body.position
        if led and body.motion:
            rotation, position = body.motion.rotations, body.motion.positions
        poses.append(move @ matrices.compose(matrices.from_quaternions(rotation), position))
        move[:, :3, 3] /= builder.samples.metres
        moves[body.name] = move
    poses = np.stack(poses, axis=1)
    recording = Recording(
        list(moves), builder.shot.frame_rate, poses[..., :3, 3], matrices.to_quaternions(poses)
    )
    write_bake(scene, builder, recording)
    return moves


def reload(folder):
    path = str(folder / "saved.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    return bpy.context.scene


def skin_points(obj):
    """The evaluated vertices in world space."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.empty(len(evaluated.data.vertices) * 3, dtype=np.float32)
    evaluated.data.vertices.foreach_get("co", points)
    matrix = np.array(evaluated.matrix_world)
    return points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]


def weight(mass, primitive="cube", **properties):
    obj = add(primitive, **properties)
    configure(obj.tumble.body, use_density=False, mass=mass)
    return obj


def baked_path(obj):
    """Bake, and return the object's (frames, 3) world positions."""
    api.bake(bpy.context.scene)
    return play(obj)[:, 0, :3, 3]


def tracks():
    return {track.setting: track.values for track in shot().tracks}
