"""Empties that carry skewed bodies.

Location, rotation and scale cannot hold a skew, but an unevenly scaled parent with a turned child
can, and every exporter keeps those two as they are.
"""

import bpy
import numpy as np
from bpy.types import Scene

from ...solver.algebra.arrays import Floats
from ..capture.nodes import Node
from . import extras
from .angles import rotation_values
from .channels import Channels


def add_carriers(scene: Scene, channels: list[Channels]) -> list[Channels]:
    """Make one for each object that needs it, and return their keys."""
    return [_add(scene, keys, *keys.carrier) for keys in channels if keys.carrier is not None]


def _add(scene: Scene, carried: Channels, poses: Floats, scale: Floats) -> Channels:
    source = carried.node.obj
    carrier = bpy.data.objects.new("Carrier", None)
    carrier.rotation_mode, carrier.scale = "QUATERNION", scale.tolist()
    carrier.empty_display_size, carrier.hide_select = 0.1, True
    extras.adopt(scene, carrier, source, f"{source.name} Carrier")
    carried.parent = Node(carrier)
    carried.values = {name: values[:1] for name, values in carried.values.items()}
    rotations = rotation_values("QUATERNION", poses[:, :3, :3], np.eye(4)[0])
    return Channels(Node(carrier), {"location": poses[:, :3, 3], "rotation_quaternion": rotations})
