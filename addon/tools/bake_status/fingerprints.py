"""Digests of all that a bake reads from a scene. Taking one changes nothing, not even the frame."""

import hashlib
from collections.abc import Iterable
from typing import Any

from bpy.types import Action, Collection, Object, Scene

from ....solver import Recording, Take
from ...bake.artist_state import ownership
from ...bake.artist_state.edits import read_edits
from ...bake.artist_state.retimed import is_retimed
from ...blender.actions import animated_paths
from ...blender.dependencies import Dependencies
from ...blender.evaluation import view_layer_of
from ...blender.scene_settings import baked_frames, frame_rate, metres_per_unit
from ...blender.time_slicing import Steps, stepwise
from ...capture.inputs import scene_inputs
from ...capture.locks import is_locked
from ...capture.selected_only import group_by_owner
from ...capture.shot_builder import ShotBuilder
from ...capture.takes import chosen_take
from ...properties.access import has_collider, piece_objects_of, tumble_of
from ..live.current_recording import CurrentRecording, set_current_recording
from . import datablock_inputs
from .datablock_inputs import BlockInputs, input_texts


@stepwise
def fingerprint(scene: Scene, take: Take | None = None) -> Steps[str]:
    """Of all that a bake reads from the scene, for its own take unless another is given."""
    found = yield from read_edits.steps(scene, ownership.baked_objects(scene))
    plain = yield from _fingerprint(scene, take or chosen_take(scene), {})
    return _with_edits(plain, [each.inputs for each in found])


def _with_edits(plain: str, inputs: list[Any]) -> str:
    """`inputs` are those of each baked object."""
    edits = [(place, each) for place, each in enumerate(inputs) if each]
    return _digest([plain, edits]) if edits else plain


@stepwise
def scene_signature(scene: Scene) -> Steps[Any]:
    """Equal for as long as a capture of the scene holds true. Unlike the fingerprint, it tells an
    object from its copy, and sees new names and hidden props."""
    layer, objects = view_layer_of(scene), scene_inputs(scene)
    names = [(obj.session_uid, obj.name, obj.pose and obj.pose.bones.keys()) for obj in objects]
    extras = (obj for obj in objects if obj.type != "ARMATURE" and not has_collider(obj))
    shown = [
        (obj.hide_render, obj.visible_get(view_layer=layer))
        for obj in extras
        if not any(path.startswith("hide_") for path in animated_paths(obj))
    ]
    chosen = layer.objects.selected if tumble_of(scene).output.use_selected else ()
    uids = [obj.session_uid for obj in (*chosen, *filter(is_locked, scene.objects))]
    return (yield from fingerprint.steps(scene)), names, shown, uids


def _block_digest(block: Any, places: dict[Any, int], known: dict[Any, str]) -> str:
    """`known` keeps the digests with no places."""
    if places or block not in known:
        placed, plain = input_texts(block, places)
        known[block] = _text_digest(plain)
        if placed != plain:
            return _text_digest(placed)
    return known[block]


def _fingerprint(scene: Scene, take: Take, known: dict[Any, str]) -> Steps[str]:
    objects = list(dict.fromkeys(scene_inputs(scene)))
    places = {obj: place for place, obj in enumerate(objects)}
    others = _dependencies(objects).sources(objects).difference(objects)
    digests: dict[Any, str] = {}
    for block in (scene, *objects, *others):
        if not isinstance(block, Action | Collection):
            digests[block] = _block_digest(block, places, known)
            yield
    deleted = filter(_is_deleted, {*objects, *others}.difference(scene.objects))
    return _digest(
        [
            (*_time_and_units(scene), digests[scene]),
            [(digests[obj], digests.get(obj.data), digests.get(obj.parent)) for obj in objects],
            sorted({digests[block] for block in others if block in digests}),
            *([] if take.is_unchanged else [take]),
            *sorted(digests[obj] for obj in deleted),
        ]
    )


def _dependencies(objects: Iterable[Object]) -> Dependencies:
    """A target that is only aimed at changes no bake."""
    dependencies = Dependencies()
    for obj in objects:
        if (target := tumble_of(obj).aim.target) and len({*input_texts(obj, {target: 0})}) == 1:
            dependencies.ignore(obj, target)
    return dependencies


def _is_deleted(block: Any) -> bool:
    """A deleted path or target lives on, unchanged, in the setting that names it."""
    return isinstance(block, Object) and block.library is None and not block.users_collection


def _time_and_units(scene: Scene) -> tuple[range, float, float]:
    return baked_frames(scene), frame_rate(scene), metres_per_unit(scene)


def _own_fingerprints(scene: Scene, known: dict[Any, str]) -> Steps[dict[Object, str]]:
    """For each thing that is baked as a whole: of itself, the scene and the scenery. What else is
    simulated does not count, since Selected Only is there to change that."""
    dependencies = _dependencies(objects := set(scene_inputs(scene)))
    groups = group_by_owner(scene, objects)

    def digest(members: list[Object]) -> str:
        blocks = [*members, *dependencies.sources(members).difference(objects)]
        read = (block for block in blocks if not isinstance(block, Action | Collection))
        return _digest(sorted(_block_digest(block, {}, known) for block in read))

    world = [*_time_and_units(scene), *BlockInputs(scene, {})]
    shared = _digest([world, digest(groups.pop(None, []))])
    found = {}
    for obj in filter(None, groups):
        found[obj] = _digest([shared, digest(groups[obj])])
        yield
    return found


def up_to_date_objects(scene: Scene, owners: list[Object]) -> Steps[set[Object]]:
    """Those of these bodies, ragdolls and vehicles that are as they were baked, keys and all."""
    fingerprints = yield from _own_fingerprints(scene, {})
    groups = group_by_owner(scene, ownership.baked_objects(scene))
    baked = [obj for owner in owners for obj in groups.get(owner, ())]
    edits = yield from read_edits.steps(scene, baked)
    edited = {each.obj for each in edits if not each.are_none}
    same = (obj for obj in owners if tumble_of(obj).stash.fingerprint == fingerprints[obj])
    return {obj for obj in same if edited.isdisjoint(groups[obj])}


def record_fingerprints(scene: Scene, builder: ShotBuilder, recording: Recording) -> Steps[None]:
    noted, frames = tumble_of(scene).status, builder.samples.frames
    if not builder.alone:
        datablock_inputs.forget_digests()
    known: dict[Any, str] = {}
    baked, before = ownership.baked_objects(scene), noted.fingerprint
    held, led, is_retime = builder.kept, builder.led, is_retimed(scene)
    edits = yield from read_edits.steps(scene, [obj for obj in baked if obj in held])
    edited = {each.obj: each.inputs for each in edits if each.inputs}
    plain = yield from _fingerprint(scene, chosen_take(scene), known)
    # The keys of what is locked are taken as they are.
    whole = _with_edits(plain, [(is_retime or is_locked(obj)) and edited.get(obj) for obj in baked])
    fingerprints = yield from _own_fingerprints(scene, known)
    noted.fingerprint = whole
    noted.baked_count, sources = len(baked), piece_objects_of(scene)
    for obj in baked:
        kept, own = tumble_of(obj).stash, fingerprints.get(sources.get(obj, obj), "")
        if obj not in builder.alone or is_locked(obj) or kept.baked_for == before:
            kept.baked_for = noted.fingerprint
        if obj not in led:
            kept.fingerprint, kept.is_stale = own, False
        elif not is_retime:
            kept.is_stale = is_locked(obj) or obj in edited or kept.fingerprint not in ("", own)
    count_stale(scene)
    noted.frame_start, noted.frame_end = frames[0], frames[-1]
    set_current_recording(
        scene, CurrentRecording(recording, frames, builder.samples.steps, body_names(builder))
    )


def count_stale(scene: Scene) -> None:
    """What is locked is never out of date."""
    stashes = (tumble_of(obj).stash for obj in ownership.baked_objects(scene))
    tumble_of(scene).status.left_stale = sum(
        each.is_stale and not each.is_locked for each in stashes
    )


def body_names(builder: ShotBuilder) -> list[tuple[str, str]]:
    return [(node.obj.name_full, node.bone) for node in builder.nodes]


def _digest(values: list[Any]) -> str:
    return _text_digest(repr(values))


def _text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
