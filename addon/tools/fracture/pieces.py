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
from ...blender.texture_spaces import copy_texture_space, shader_nodes
from ...capture.colliders.mass import mass_of
from ...capture.pieces.modes import may_split
from ...properties.access import compound_children, is_active, tumble_of

_SAME_MASS = 0.005
_SHARED_OUT = ("mass", "force", "torque", "impulse", "angular_impulse")
_OF_THE_WHOLE = {
    "body": ("pieces", "use_center_of_mass", "center_of_mass", "use_inertia", "inertia"),
    "collider": ("offset", "rotation", "use_size", "size"),
}
_LOOK = ("color", "pass_index", "is_holdout", "is_shadow_catcher", "hide_render", "visible_")


def inside_material(outside: Any) -> Material:
    """Stone or glass is the same within. A picture of the outside is not."""
    name = f"{outside.name} Inside" if outside else "Inside"
    if found := bpy.data.materials.get((name, None)):
        return found
    if not outside or any(node.type == "TEX_IMAGE" for node in shader_nodes([outside])):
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
    if hasattr(original.data, "texspace_size"):
        copy_texture_space(original.data, piece.data, origin)


def mass_to_share(original: Object, volume: float) -> float | None:
    """What it weighs, if pieces of its density and this `volume` in m³ would not: as a ball
    weighs as a true sphere, or a statue as its Box."""
    body = tumble_of(original).body
    if not (is_active(original) and body.use_density):
        return None
    if may_split(original) or compound_children(original):
        return None
    mass = mass_of(original)
    return mass if abs(mass - body.density * volume) > _SAME_MASS * mass else None


def inherit_body(
    original: Object, pieces: list[Object], centres: Floats, shares: Floats, mass: float | None
) -> None:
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
        if mass is not None:
            own.body.use_density, own.body.mass = False, mass * share
        if not is_glued(original):
            own.glue.enabled, own.glue.group = True, group
        _inherit_keys(original, piece, share)


def _inherit_keys(original: Object, piece: Any, share: float) -> None:
    keyed = [
        curve
        for (path, _), curve in actions.active_curves(original).items()
        if path.startswith(("tumble.", "hide_render", "hide_viewport"))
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
