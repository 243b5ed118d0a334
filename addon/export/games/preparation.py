"""Read the figures and their clips, and set up a scene of stand-ins for an exporter."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Scene

from ...bake.artist_state.authored import authored_state
from ...bake.artist_state.ownership import baked_objects, is_generated
from ...bake.clips import baked_clips
from ...bake.keyframes import ACTION_NAME
from ...blender.dependencies import hide_unrelated, modifiers_of
from ...blender.evaluation import scene_context
from ...blender.modes import temporary_scene
from ...blender.scene_settings import baked_frames, frame_rate
from ...blender.temporary_changes import discard_new_data, restore_later
from ...blender.wording import length_text, names_text
from ...capture.nodes import MovingNodes, Node
from ...properties.access import armatures_of, is_simulated, is_vehicle
from ..preparation import enter_scene
from ..stand_ins import give_up_names
from .channels import TOLERANCE, Channels, to_channels
from .clips import Clip, find_clips, playing
from .figures import Figure
from .model import Model, ModelNode
from .sampling import Samples, anchors_of, sample
from .stand_ins import build

_MOVING_MODIFIERS = frozenset(
    {"CLOTH", "CURVE", "HOOK", "LATTICE", "MESH_CACHE", "MESH_DEFORM", "MESH_SEQUENCE_CACHE"}
    | {"SOFT_BODY", "SURFACE_DEFORM", "WAVE"}
)


class GameContent(NamedTuple):
    """What a format's writer is given."""

    scene: Scene
    """A scene of one frame, in metres, that holds only the stand-ins."""
    name: str
    clips: list[Channels]
    warnings: list[str]


@contextmanager
def prepare_figures(
    scene: Scene, figures: list[Figure], *, use_root_motion: bool, armature_name: str = ""
) -> Iterator[GameContent]:
    """With `armature_name`, a lone armature is called that."""
    members = [obj for figure in figures for obj in figure.members]
    with ExitStack() as stack:
        enter_scene(stack, scene)
        names = stack.enter_context(ExitStack())  # They go back once the stand-ins are gone.
        discard_new_data(stack)
        scene.frame_set(baked_frames(scene).start)
        with scene_context(scene, members):
            models = [Model(scene, each, use_root_motion=use_root_motion) for each in figures]
        clips, errors = to_channels(models, _sample_clips(scene, models), frame_rate(scene))
        warnings = list(_warnings(scene, models, errors))

        nodes = [node for model in models for node in model.nodes]
        rigs = [node for node in nodes if node.is_armature]
        if armature_name and len(rigs) == 1:
            rigs[0].name = armature_name
        give_up_names(names, _namesakes(nodes))
        bare: Any = stack.enter_context(temporary_scene())
        if window := bpy.context.window:
            restore_later(stack, window, "scene")  # The glTF exporter switches it.
        bare.render.fps, bare.render.fps_base = scene.render.fps, scene.render.fps_base
        bare.frame_end = bare.frame_start
        for model in models:
            build(model, bare.collection)
        bare.view_layers[0].update()
        yield GameContent(bare, scene.name, clips, warnings)


def _namesakes(nodes: list[ModelNode]) -> list[Any]:
    """The objects and meshes that have a name which a stand-in is to get."""
    names = {node.name for node in nodes if not node.rig}
    own = {node.mesh.data for node in nodes if node.mesh}
    blocks = (*bpy.data.objects, *bpy.data.meshes)
    return [block for block in blocks if block.name in names and block not in own]


def _sample_clips(scene: Scene, models: list[Model]) -> list[Samples]:
    figures = [model.figure for model in models]
    with _evaluating(scene, models):
        anchors = anchors_of(models)
    found = []
    if rigged := [each for each in figures if not all(map(is_generated, each.rigs))]:
        with authored_state(scene) as restorer, _evaluating(scene, models):
            for clip in find_clips(rigged, restorer.originals):
                with playing(clip):
                    found.append(sample(scene, clip, models, anchors))
    is_baked = any(_is_baked(scene, figure) for figure in figures)
    in_clips = [figure for each in found for figure in each.clip.figures]
    if is_baked or any(each not in in_clips or _is_carried(each) for each in figures):
        frames = baked_frames(scene)
        name = ACTION_NAME if is_baked else scene.name
        while name in (each.clip.name for each in found):
            name += "_"
        with _evaluating(scene, models):
            whole = sample(scene, Clip(name, frames[0], frames[-1], figures), models, anchors)
        played = (*whole.poses.values(), *whole.shapes.values())
        if is_baked or any(np.ptp(each, axis=0).any() for each in played):
            found.append(whole)
    return found


@contextmanager
def _evaluating(scene: Scene, models: list[Model]) -> Iterator[None]:
    """Only what is sampled, so no skin is deformed unless its shape keys are wanted."""
    nodes = [node for model in models for node in model.nodes]
    read = (node for node in nodes if node.moves or (node.mesh and node.mesh.shapes))
    needed = list({node.source.obj for node in read})
    with hide_unrelated(scene, needed), scene_context(scene, needed):
        yield


def _is_baked(scene: Scene, figure: Figure) -> bool:
    above = (node.obj for node in Node(figure.head).lineage())
    return not {*figure.members, *above}.isdisjoint(baked_objects(scene))


def _is_carried(figure: Figure) -> bool:
    """Whether more than its rig's actions may move it through the scene."""
    head, parent = figure.head, Node(figure.head).parent
    return not head.pose or bool(head.constraints) or bool(parent and parent in MovingNodes())


def _warnings(scene: Scene, models: list[Model], errors: dict[ModelNode, float]) -> Iterator[str]:
    waiting = [model.figure.head for model in models if not _is_baked(scene, model.figure)]
    waiting = [obj for obj in waiting if not baked_clips(obj)]
    if names := [obj.name for obj in waiting if is_simulated(obj) or is_vehicle(obj)]:
        yield f"The file has no simulation of {names_text(names, 3)}. Bake first to get one"
    meshes = [(node, node.mesh) for model in models for node in model.nodes if node.mesh]
    if names := [node.name for node, _ in meshes if _is_deformed_otherwise(node)]:
        yield (
            f"Only one armature's vertex groups and shape keys can deform {names_text(names, 3)} "
            "in this file. Export the whole scene to keep what other modifiers do"
        )
    if names := list(dict.fromkeys(name for node, _ in meshes for name in _bendy_bones(node))):
        yield (
            f"The file cannot hold Bendy Bones, so the skin bends differently at "
            f"{names_text(names, 3)}. Set their Segments to 1 to see what the game will show"
        )
    if names := [name for _, mesh in meshes for name in mesh.lost_shapes]:
        yield (
            f"The file lacks the shape keys {names_text(names, 3)}, as modifiers give them another "
            "number of vertices. Apply or turn off those that merge or remove vertices"
        )
    if (error := max(errors.values(), default=0.0)) > 2 * TOLERANCE:
        yield (
            f'"{max(errors, key=errors.__getitem__).name}" is skewed, which no file can hold, so '
            f"it is up to {length_text(error)} off. Scale what it hangs from evenly"
        )


def _bendy_bones(skin: ModelNode) -> list[str]:
    sources = (node.source for node in skin.groups.values())
    return [each.bone for each in sources if each.bone and each.owner.bone.bbone_segments > 1]


def _is_deformed_otherwise(node: ModelNode) -> bool:
    obj: Any = node.source.obj
    has_envelopes = any(getattr(each, "use_bone_envelopes", False) for each in obj.modifiers)
    is_moved = bool(modifiers_of(obj) & _MOVING_MODIFIERS)
    return has_envelopes or is_moved or len(set(armatures_of(obj))) > 1
