"""The Bake button, with all that moves as instances of one object. It must have one shape."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from tumble.solver import Shot

from ..geometry import starting_poses
from ..meter import Meter
from . import Poses
from .bake import baked, staged


def play(shot: Shot, meter: Meter) -> Poses:
    fixed = [each for each in shot.bodies if each.body is None]
    moving = [each for each in shot.bodies if each.body is not None]
    objects = staged(replace(shot, bodies=[*fixed, moving[0]]))
    source, poses = objects.bodies[-1], starting_poses(replace(shot, bodies=moving))
    template, points = bpy.data.objects.new("Template", source.data), _points(poses)
    source.matrix_basis.identity()
    source.data, source.modifiers.new("Nodes", "NODES").node_group = points, _nodes(template)
    baked(meter)
    objects.replace_last([note.made for note in objects.scene.tumble.extras])
    return objects.played


def _points(poses: Any) -> Any:
    mesh: Any = bpy.data.meshes.new("Points")
    mesh.from_pydata(poses[:, :3].tolist(), [], [])
    turns = mesh.attributes.new("turn", "QUATERNION", "POINT")
    turns.data.foreach_set("value", np.ravel(poses[:, 3:]))
    return mesh


def _nodes(template: Any) -> Any:
    data: Any = bpy.data
    tree = data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("ObjectInfo", "InputNamedAttribute", "InstanceOnPoints")
    shown, turn, scatter = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    shown.inputs["Object"].default_value = template
    turn.data_type, turn.inputs["Name"].default_value = "QUATERNION", "turn"
    tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], scatter.inputs["Points"])
    tree.links.new(shown.outputs["Geometry"], scatter.inputs["Instance"])
    tree.links.new(turn.outputs["Attribute"], scatter.inputs["Rotation"])
    tree.links.new(scatter.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    return tree
