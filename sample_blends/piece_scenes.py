"""The sample of an object that is in pieces."""

import math
from typing import Any

import bpy
from mathutils import Matrix
from scenery import Nodes, dress, finish, floor, light_and_film, material

COLOURS = {
    "Cherry": (0.8, 0.03, 0.04),
    "Orange": (0.95, 0.3, 0.02),
    "Lemon": (0.95, 0.75, 0.03),
    "Lime": (0.1, 0.55, 0.08),
    "Plum": (0.25, 0.06, 0.55),
}


def tumbler() -> None:
    outline = [(0, 0), (0.036, 0), (0.046, 0.1), (0.043, 0.1), (0.0335, 0.008), (0, 0.008)]
    mesh = bpy.data.meshes.new("Glass")
    mesh.from_pydata([(x, 0, z) for x, z in outline], [(n, n + 1) for n in range(5)], [])
    clear = material("Glass", (1, 1, 1))
    clear.diffuse_color, clear.surface_render_method = (0.8, 0.9, 1, 0.2), "BLENDED"
    inputs = clear.node_tree.nodes["Principled BSDF"].inputs
    inputs["Roughness"].default_value, inputs["Metallic"].default_value = 0.1, 0.6
    inputs["Alpha"].default_value = 0.14
    mesh.materials.append(clear)
    glass = bpy.data.objects.new("Glass", mesh)
    bpy.context.scene.collection.objects.link(glass)
    turn = glass.modifiers.new("Screw", "SCREW")
    turn.steps = turn.render_steps = 48
    turn.use_merge_vertices, turn.merge_threshold = True, 1e-4
    glass.modifiers.new("Edge Split", "EDGE_SPLIT")
    glass.tumble.body.type = "PASSIVE"


def flavours() -> Any:
    """A collection that is in no scene, with a sweet of each colour."""
    kinds = bpy.data.collections.new("Flavours")
    for name, colour in COLOURS.items():
        bpy.ops.mesh.primitive_uv_sphere_add(radius=0.007, segments=16, ring_count=8)
        bpy.ops.object.shade_smooth()
        glaze = material(name, colour)
        glaze.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value = 0.25
        sweet = dress(name, glaze, "NONE")
        sweet.data.transform(Matrix.Diagonal((1, 1, 0.6, 1)))
        bpy.context.scene.collection.objects.unlink(sweet)
        kinds.objects.link(sweet)
    return kinds


def sweets() -> None:
    """Nodes make a ring of sweets on each frame, and an attribute says on which."""
    floor()
    tumbler()
    frames, each = 75, 4
    source = bpy.data.objects.new("Sweets", bpy.data.meshes.new("Sweets"))
    bpy.context.scene.collection.objects.link(source)
    source.location, source.rotation_euler.y = (-0.022, 0, 0.16), -0.5
    source.tumble.body.type, source.tumble.body.density = "ACTIVE", 1400
    source.tumble.collider.friction = 0.2

    node = Nodes(source, "Pour")
    ring = node("MeshCircle", Vertices=each, Radius=0.011)[0]
    rings = node("DuplicateElements", Geometry=ring, Amount=frames)
    first_frame = node("ShaderNodeMath", Value=rings["Duplicate Index"])
    first_frame[0].node.inputs[1].default_value = 1
    points = node(
        "StoreNamedAttribute", Geometry=rings[0], Name="first_frame", Value=first_frame[0]
    )
    stored = {"data_type": "FLOAT_VECTOR"}
    points = node(
        "StoreNamedAttribute", stored, Geometry=points[0], Name="velocity", Value=(0, 0, -0.5)
    )
    turn = node("FunctionNodeRandomValue", stored, Max=(math.tau,) * 3, Seed=1)
    spread = node("FunctionNodeRandomValue", stored, Min=(0, 0, -0.012), Max=(0, 0, 0.012))
    points = node("SetPosition", Geometry=points[0], Offset=spread["Value"])
    flavour = node("FunctionNodeRandomValue", {"data_type": "INT"}, Seed=2)
    kinds = node(
        "CollectionInfo", Collection=flavours(), Separate_Children=True, Reset_Children=True
    )
    poured = node(
        "InstanceOnPoints",
        Points=points[0],
        Instance=kinds[0],
        Pick_Instance=True,
        Instance_Index=flavour["Value"],
        Rotation=turn["Value"],
    )
    node("NodeGroupOutput", Geometry=poured[0])

    light_and_film(eye=(0.1, -0.52, 0.22), target=(0, 0, 0.075))
    bpy.context.scene.camera.data.clip_start = 0.01
    bpy.context.scene.camera.data.display_size = 0.05
    bpy.context.scene.render.use_motion_blur = True
    finish(100, source)
