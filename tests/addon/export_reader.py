"""Import a file again, and measure what a scene shows."""

import json
import shutil
import subprocess
from pathlib import Path

import bpy
import numpy as np
from mathutils.kdtree import KDTree

import tumble.addon
from scene_builder import configure
from tumble.addon.blender.actions import channelbags_by_slot
from tumble.addon.blender.meshes import points_and_triangles

VALIDATOR = Path(__file__).parents[2] / "build/gltf-validator/node_modules/gltf-validator"
CAN_VALIDATE = VALIDATOR.is_dir() and shutil.which("node")
_VALIDATE = """
const [validator, ...files] = process.argv.slice(1);
const read = (file) => new Uint8Array(require("fs").readFileSync(file));
Promise.all(files.map((file) => require(validator).validateBytes(read(file))))
    .then((reports) => console.log(JSON.stringify(reports.map((report) => report.issues))));
"""


def gltf_errors(*paths):
    command = ["node", "-e", _VALIDATE, VALIDATOR, *paths]
    reports = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [each for report in reports for each in report["messages"] if each["severity"] == 0]


def import_gltf(path, first=1):
    """With the clip's start on the frame `first`."""
    before = set(bpy.data.actions)
    bpy.ops.import_scene.gltf(filepath=str(path))
    for action in set(bpy.data.actions) - before:
        for _, curves in channelbags_by_slot(action):
            for curve in curves.fcurves:
                for point in curve.keyframe_points:
                    point.co.x += first
                curve.update()


def load(path, fps=24, fps_base=1, first=1):
    tumble.addon.unregister()
    bpy.ops.wm.read_homefile(use_empty=True)
    configure(bpy.context.scene.render, fps=fps, fps_base=fps_base)
    if path.suffix in (".glb", ".gltf"):
        import_gltf(path, first)
    elif path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=first)
    elif path.suffix == ".abc":
        bpy.ops.wm.alembic_import(filepath=str(path), as_background_job=False)
    else:
        bpy.ops.wm.usd_import(filepath=str(path))
    return bpy.context.scene


def rendered(frame):
    """The (triangles, 3, 3) corners that a render shows, by the name of their material."""
    bpy.context.scene.frame_set(frame)
    found = {}
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        obj, source = each.object, each.object.original
        if obj.type != "MESH" or not each.show_self or not _renders(each, source):
            continue
        points, triangles = points_and_triangles(obj.data)
        matrix = np.array(each.matrix_world)
        corners = (points @ matrix[:3, :3].T + matrix[:3, 3])[triangles]
        slots = np.array([face.material_index for face in obj.data.loop_triangles])
        names = [slot.material and slot.material.name for slot in obj.material_slots] or [None]
        for slot, name in enumerate(names):
            faces = corners[(slots == slot) & (_areas(corners) > 1e-9)]
            if len(faces):
                found.setdefault(name if name in ("Red", "Blue") else None, []).append(faces)
    return {name: np.concatenate(faces) for name, faces in found.items()}


def _renders(instance, source):
    owner = instance.parent.original if instance.is_instance else source
    if any(each.hide_render for each in (owner, source, *owner.users_collection)):
        return False
    return not (owner.parent and owner.parent.instance_type in ("VERTS", "FACES"))


def _areas(corners):
    sides = corners[:, 1:] - corners[:, :1]
    return np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / 2


def difference(ours, theirs, *, materials=True):
    """The farthest that a vertex is from any of the other's. Infinite if faces are missing."""
    if not materials:
        ours, theirs = ({None: np.concatenate(list(each.values()))} for each in (ours, theirs))
    counts = [{name: len(faces) for name, faces in each.items()} for each in (ours, theirs)]
    if counts[0] != counts[1]:
        print(counts)
        return np.inf
    pairs = ((a[name], b[name]) for a, b in ((ours, theirs), (theirs, ours)) for name in ours)
    return max(
        farthest(*(np.unique(each.reshape(-1, 3), axis=0) for each in pair)) for pair in pairs
    )


def farthest(points, others):
    tree = KDTree(len(others))
    for index, point in enumerate(others.tolist()):
        tree.insert(point, index)
    tree.balance()
    return max(tree.find(point)[2] for point in points.tolist())
