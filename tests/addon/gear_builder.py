"""Extruded outlines, and pairs of gears that just clear each other."""

import math

import bmesh
import bpy
import numpy as np
from mathutils import Euler

from scene_builder import configure, joint

MODULE = 0.05
_PRESSURE = math.radians(20)


def flank(kind, teeth):
    """Radii, and a tooth's half width at each as an angle. Its play is 2% of its width or more."""
    pitch = MODULE * teeth / 2
    if kind == "involute":
        radii = np.linspace(pitch - 1.25 * MODULE, pitch + MODULE, 9)
        angles = np.arccos(np.minimum(pitch * math.cos(_PRESSURE) / radii, 1))
        involute = np.tan(angles) - angles - (math.tan(_PRESSURE) - _PRESSURE)
        undercut = 0.1 * np.maximum(1 - radii / pitch / math.cos(_PRESSURE), 0)
        return radii, 0.98 * math.pi / 2 / teeth - involute - undercut
    heights, widths = {
        "trapezoid": ((-1.25, 0, 0.9), (0.8, 0.68, 0.25)),
        "square": ((-1.25, 0.8), (0.42, 0.42)),
        "pointed": ((-1.25, 1.0), (1.05, 0.01)),
        "round": (
            np.linspace(-1.25, 0.9, 12),
            0.66 * np.sqrt(1.001 - np.linspace(-0.58, 1, 12).clip(0) ** 2),
        ),
    }[kind]
    radii = pitch + MODULE * np.array(heights)
    return radii, MODULE * np.array(widths) / radii


def gear_outline(kind, teeth):
    radii, half = flank(kind, teeth)
    tooth = np.concatenate([radii * np.exp(-1j * half), (radii * np.exp(1j * half))[::-1]])
    return np.outer(np.exp(1j * math.tau * np.arange(teeth) / teeth), tooth).ravel()


def circle(radius, middle=0, count=48):
    return middle + radius * np.exp(1j * math.tau * np.arange(count) / count)


def extruded(loops, depth=0.2, *, bevel=0, twist=0, hub=0, tilt=(0, 0, 0)):
    """A concave body. `twist` is in radians, and `tilt` is applied to the mesh."""
    curve = configure(bpy.data.curves.new("Outline", "CURVE"), dimensions="2D", fill_mode="BOTH")
    curve.extrude = depth / 2
    for loop in loops:
        spline = configure(curve.splines.new("POLY"), use_cyclic_u=True)
        spline.points.add(len(loop) - 1)
        spline.points.foreach_set("co", [x for at in loop for x in (at.real, at.imag, 0, 1)])
    source = bpy.data.objects.new("Outline", curve)
    mesh = bmesh.new()
    mesh.from_mesh(source.to_mesh())
    bpy.data.objects.remove(source)
    bmesh.ops.remove_doubles(mesh, verts=mesh.verts, dist=1e-6)
    if twist:
        for height in np.linspace(-depth / 2, depth / 2, 9)[1:-1]:
            geometry = [*mesh.verts, *mesh.edges, *mesh.faces]
            bmesh.ops.bisect_plane(mesh, geom=geometry, plane_co=(0, 0, height), plane_no=(0, 0, 1))
        for vertex in mesh.verts:
            vertex.co.rotate(Euler((0, 0, twist * vertex.co.z / depth)))
    if hub:
        boss = bmesh.ops.create_cone(
            mesh, cap_ends=True, segments=24, radius1=hub, radius2=hub, depth=depth
        )
        bmesh.ops.translate(mesh, verts=boss["verts"], vec=(0, 0, depth * 0.9))
    for vertex in mesh.verts:
        vertex.co.rotate(Euler(tilt))
    obj = bpy.data.objects.new("Gear", bpy.data.meshes.new("Gear"))
    bmesh.ops.dissolve_limit(mesh, angle_limit=1e-3, verts=mesh.verts, edges=mesh.edges)
    mesh.to_mesh(obj.data)
    bpy.context.scene.collection.objects.link(obj)
    if bevel:
        configure(
            obj.modifiers.new("Bevel", "BEVEL"),
            width=bevel,
            segments=3,
            use_clamp_overlap=False,
            angle_limit=1.5,
        )
    obj.tumble.body.type, obj.tumble.collider.shape = "ACTIVE", "CONCAVE"
    return obj


def gear_pair(kind, teeth, *, holes=False, twist=0, speed=6, **options):
    """On hinges, with a motor on the first. Returns the two hinges."""
    hinges, apart = [], MODULE * sum(teeth) / 2
    for count, x, sign in zip(teeth, (0, apart), (1, -1), strict=True):
        radius = MODULE * (count / 2 - 1.25)
        bores = [
            circle(0.2 * radius),
            *(circle(0.2 * radius, at) for at in circle(0.6 * radius, count=5)),
        ]
        outline = gear_outline(kind, count) * (-np.exp(1j * math.pi / count) if x else 1)
        gear = extruded([outline, *bores * holes], twist=sign * twist / count, **options)
        tilt = Euler(options.get("tilt", (0, 0, 0)))
        gear.location.x = x
        gear.location.rotate(tilt)
        hinges.append(joint("HINGE", None, gear, gear.location, tilt))
    configure(hinges[0].tumble.joint, use_motor=True, motor_speed=speed)
    return hinges
