"""What the samples are built from."""

from typing import Any

import bpy
from mathutils import Matrix, Vector

from tumble.addon import api

Triple = tuple[float, float, float]


def material(name: str, colour: Triple) -> Any:
    result = bpy.data.materials.new(name)
    result.diffuse_color = (*colour, 1)
    result.use_nodes = True
    shader = result.node_tree.nodes["Principled BSDF"]
    shader.inputs["Base Color"].default_value = (*colour, 1)
    shader.inputs["Roughness"].default_value = 0.7
    return result


def dress(name: str, surface: Any, kind: str) -> Any:
    """Finish the object that was just added."""
    obj = bpy.context.object
    obj.name = name
    obj.data.materials.append(surface)
    obj.tumble.body.type = kind
    return obj


def block(name: str, centre: Triple, size: Triple, surface: Any, kind: str = "PASSIVE") -> Any:
    bpy.ops.mesh.primitive_cube_add(size=1, location=centre)
    bpy.context.object.data.transform(Matrix.Diagonal((*size, 1)))
    return dress(name, surface, kind)


def ball(name: str, centre: Triple, radius: float, surface: Any) -> Any:
    bpy.ops.mesh.primitive_uv_sphere_add(radius=radius, location=centre)
    bpy.ops.object.shade_smooth()
    return dress(name, surface, "ACTIVE")


def repeat(original: Any, centre: Any) -> Any:
    """A copy that shares the original's mesh."""
    obj = original.copy()
    obj.location = centre
    bpy.context.scene.collection.objects.link(obj)
    return obj


def attach(child: Any, parent: Any) -> None:
    bpy.context.view_layer.update()
    child.parent, child.matrix_parent_inverse = parent, parent.matrix_world.inverted()


def join(name: str, kind: str, a: Any, b: Any, at: Any, axis: Triple = (0, 0, 1)) -> Any:
    empty = api.add_joint(bpy.context.scene, a, b, kind)
    empty.name, empty.location = name, at
    empty.rotation_euler = Vector(axis).to_track_quat("Z", "Y").to_euler()
    return empty.tumble.joint


def key(owner: Any, name: str, values: dict[int, Any]) -> None:
    for frame, value in values.items():
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


class Nodes:
    """A new Geometry Nodes modifier. Calling it adds a node, and gives that node's outputs."""

    def __init__(self, obj: Any, name: str) -> None:
        self._tree = tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        self._modifier = obj.modifiers.new(name, "NODES")

    def __call__(self, kind: str, settings: dict[str, str] | None = None, **inputs: Any) -> Any:
        tree = self._tree
        made = tree.nodes.new(kind if "Node" in kind else f"GeometryNode{kind}")
        made.location.x = 200 * len(tree.nodes)
        if hasattr(made, "transform_space"):
            made.transform_space = "RELATIVE"
        for name, value in (settings or {}).items():
            setattr(made, name, value)
        for name, value in inputs.items():
            socket = made.inputs[name.replace("_", " ")]
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, socket)
            else:
                socket.default_value = value
        if kind == "NodeGroupOutput":
            self._modifier.node_group = tree
        return made.outputs


def floor() -> None:
    block("Floor", (0, 0, -0.25), (100, 100, 0.5), material("Floor", (0.1, 0.13, 0.17)))


def finish(frames: int, star: Any) -> None:
    bpy.context.scene.frame_end = frames
    bpy.ops.object.select_all(action="DESELECT")
    star.select_set(True)
    bpy.context.view_layer.objects.active = star


def light_and_film(eye: Triple, target: Triple) -> None:
    scene = bpy.context.scene
    aim = (Vector(target) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
    bpy.ops.object.camera_add(location=eye, rotation=aim)
    scene.camera = bpy.context.object
    bpy.ops.object.light_add(type="SUN", location=(3, -3, 7), rotation=(0.3, -0.5, 0))
    bpy.context.object.data.energy = 4
    bpy.context.object.data.angle = 0.15
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.25, 0.3, 0.4, 1)
    scene.render.resolution_x, scene.render.resolution_y = 1280, 720
    scene.cycles.samples = 32
