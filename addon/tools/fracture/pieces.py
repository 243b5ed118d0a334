"""Give pieces what the original had: its place, its look and its body."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object, Scene
from mathutils import Matrix

from ....solver.algebra.arrays import Floats
from ...authoring.copy_settings import copy_settings
from ...authoring.glue import is_glued
from ...authoring.linking import homes_of
from ...blender import actions, matrices
from ...blender.fcurves import copy_keys
from ...blender.meshes import read_array
from ...properties.access import tumble_of

_SHARED_OUT = ("mass", "force", "torque", "impulse", "angular_impulse")
_OF_THE_WHOLE = {
    "body": ("pieces", "use_center_of_mass", "center_of_mass", "use_inertia", "inertia"),
    "collider": ("offset", "rotation", "use_size", "size"),
}
_LOOK = ("color", "pass_index", "is_holdout", "is_shadow_catcher", "hide_render", "visible_")


def _nodes(tree: Any) -> list[Any]:
    own = list(tree.nodes) if tree else []
    return own + [node for each in own for node in _nodes(getattr(each, "node_tree", None))]


def needs_own_origin(materials: list[Material | None]) -> bool:
    """Whether a texture is laid out from the object's origin, which the pieces must then keep."""
    return any(
        node.type == "TEX_COORD" and node.outputs["Object"].is_linked and not node.object
        for material in filter(None, materials)
        for node in _nodes(material.node_tree)
    )


def inside_material(outside: Any) -> Material:
    """Stone or glass is the same within. A picture of the outside is not."""
    name = f"{outside.name} Inside" if outside else "Inside"
    if found := bpy.data.materials.get((name, None)):
        return found
    if not outside or any(node.type == "TEX_IMAGE" for node in _nodes(outside.node_tree)):
        return bpy.data.materials.new(name)
    made = outside.copy()
    made.name = name
    return made


def collection_for(scene: Scene, original: Object) -> Any:
    made = bpy.data.collections.new(f"{original.name} Pieces")
    for home in homes_of(scene, original):
        home.children.link(made)
    return made


def place(piece: Any, original: Any, origin: Floats) -> None:
    """`origin` is the piece's, in the original's own space."""
    if original.constraints or actions.animated_settings(original, "location|rotation|scale|delta"):
        piece.parent, piece.location = original, origin
    else:
        for name in ("parent", "parent_type", "parent_bone", "parent_vertices"):
            setattr(piece, name, getattr(original, name))
        piece.matrix_parent_inverse = original.matrix_parent_inverse
        piece.matrix_basis = original.matrix_basis @ Matrix.Translation(origin.tolist())
    for name in (each.identifier for each in original.bl_rna.properties):
        if name.startswith(_LOOK):
            setattr(piece, name, getattr(original, name))
    if hasattr(original.data, "texspace_size"):  # Generated coordinates go by this.
        piece.data.use_auto_texspace = False
        piece.data.texspace_location = np.array(original.data.texspace_location) - origin
        piece.data.texspace_size = original.data.texspace_size


def inherit_body(original: Object, pieces: list[Object], centres: Floats, shares: Floats) -> None:
    """Together they weigh, move and are pushed as it was. `centres` are in its own space."""
    whole, group = tumble_of(original).body, tumble_of(pieces[0]).glue.group
    copy_settings(original, pieces)
    middle = np.array(whole.center_of_mass) if whole.use_center_of_mass else shares @ centres
    arms = (centres - middle) @ np.array(original.matrix_world)[:3, :3].T
    for piece, arm, share in zip(pieces, arms, shares, strict=True):
        own = tumble_of(piece)
        for name, settings in _OF_THE_WHOLE.items():
            for setting in settings:
                getattr(own, name).property_unset(setting)
        own.collider.shape, own.body.use_mesh_volume = "HULL", True
        own.body.velocity = np.array(whole.velocity) + matrices.cross(
            np.array(whole.angular_velocity), arm
        )
        for name in _SHARED_OUT:
            setattr(own.body, name, np.array(getattr(whole, name)) * share)
        if not is_glued(original):
            own.glue.enabled, own.glue.group = True, group
        _inherit_keys(original, piece, share)


def _inherit_keys(original: Object, piece: Any, share: float) -> None:
    keyed = [
        curve
        for (path, _), curve in actions.active_curves(original).items()
        if path.startswith("tumble.")
    ]
    if not keyed:
        return
    action = bpy.data.actions.new(piece.name)
    curves, handle = actions.ensure_slot(action, piece)
    for source in keyed:
        copy = copy_keys(source, curves)
        if source.data_path.removeprefix("tumble.body.") in _SHARED_OUT:
            for name in ("co", "handle_left", "handle_right"):
                scaled = read_array(copy.keyframe_points, name, 2) * (1, share)
                copy.keyframe_points.foreach_set(name, scaled.ravel())
    actions.assign(piece.animation_data_create(), action, handle)
