"""Build small 2D scenes, on the front plane unless another is chosen."""

import math

import bpy
import numpy as np
from mathutils import Quaternion

from scene_builder import configure, shot_body
from tumble.solver import PLANES, Compound3

UPRIGHT = (math.pi / 2, 0, 0)
CUP = [(-1, 0), (1, 0), (1, 1), (0.8, 1), (0.8, 0.2), (-0.8, 0.2), (-0.8, 1), (-1, 1)]


def flatten(plane="XZ"):
    configure(bpy.context.scene.tumble, dimensions="2D", plane=plane)
    return PLANES[plane]


def placed(data, body="ACTIVE", at=(0, 0), depth=0.0, **properties):
    """An object whose X and Y lie in the scene's plane."""
    plane = PLANES[bpy.context.scene.tumble.plane]
    obj = bpy.data.objects.new("Subject", data)
    bpy.context.scene.collection.objects.link(obj)
    obj.location[plane.right], obj.location[plane.up], obj.location[plane.depth] = *at, depth
    obj.rotation_euler = Quaternion(plane.rotation).to_euler()
    obj.tumble.body.type = body
    return configure(obj, **properties)


def face(corners, *arguments, **properties):
    mesh = bpy.data.meshes.new("Face")
    mesh.from_pydata([(*corner, 0) for corner in corners], [], [range(len(corners))])
    return placed(mesh, *arguments, **properties)


def box(width, height, *arguments, **properties):
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width / 2, height / 2)
    return face(corners, *arguments, **properties)


def disc(radius, *arguments, **properties):
    angles = np.linspace(0, math.tau, 32, endpoint=False)
    return face(
        radius * np.column_stack([np.cos(angles), np.sin(angles)]), *arguments, **properties
    )


def ground():
    return box(40, 1, "PASSIVE", (0, -0.5), name="Ground")


def curve(points, *arguments, closed=False, filled=False, **properties):
    data = bpy.data.curves.new("Curve", "CURVE")
    spline = data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, place in zip(spline.points, points, strict=True):
        point.co = (*place, 0, 1)
    spline.use_cyclic_u = closed or filled
    if filled:
        data.dimensions, data.fill_mode = "2D", "BOTH"
    return placed(data, *arguments, **properties)


def text(body, *arguments, **properties):
    return placed(
        configure(bpy.data.curves.new("Text", "FONT"), body=body), *arguments, **properties
    )


def image(alpha):
    """From (rows, columns), bottom row first."""
    made = bpy.data.images.new("Picture", alpha.shape[1], alpha.shape[0], alpha=True)
    made.pixels = np.dstack([np.zeros((*alpha.shape, 3)), alpha]).ravel().tolist()
    return made


def picture_plane(picture, *arguments, **properties):
    obj = box(2, 2, *arguments, **properties)
    obj.data.uv_layers.new().data.foreach_set("uv", [0, 0, 1, 0, 1, 1, 0, 1])
    material = bpy.data.materials.new("Picture")
    material.use_nodes = True
    tree = material.node_tree
    node = configure(tree.nodes.new("ShaderNodeTexImage"), image=picture)
    tree.links.new(node.outputs["Alpha"], tree.nodes["Principled BSDF"].inputs["Alpha"])
    obj.data.materials.append(material)
    return obj


def pencil(points, *arguments, filled=False, radius=0.05, **properties):
    is_old = bpy.app.version < (4, 3)
    data = getattr(bpy.data, "grease_pencils_v3", bpy.data.grease_pencils).new("Drawing")
    material = bpy.data.materials.new("Ink")
    bpy.data.materials.create_gpencil_data(material)
    configure(material.grease_pencil, show_fill=filled, show_stroke=not filled)
    data.materials.append(material)
    frame = data.layers.new("Layer").frames.new(1)
    if is_old:
        stroke = configure(frame.strokes.new(), line_width=round(2000 * radius))
        stroke.points.add(len(points))
    else:
        frame.drawing.add_strokes([len(points)])
        stroke = frame.drawing.strokes[0]
        if hasattr(stroke, "fill_id"):
            stroke.fill_id, stroke.hide_stroke = int(filled), filled
    for point, place in zip(stroke.points, points, strict=True):
        if is_old:
            point.co, point.pressure = (*place, 0), 1
        else:
            point.position, point.radius = (*place, 0), radius
    return placed(data, *arguments, **properties)


def shapes_of(obj):
    def leaves(shape):
        if not isinstance(shape, Compound3):
            return [shape]
        return [leaf for part in shape.parts for leaf in leaves(part.shape)]

    return leaves(shot_body(obj).collider.shape)


def kinds_of(obj):
    return [type(shape).__name__ for shape in shapes_of(obj)]
