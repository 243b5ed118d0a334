"""Whether a scene's bake still belongs to it. Finding out changes nothing, not even the frame."""

import hashlib
from typing import Any, Literal

from bpy.types import Action, Collection, Object, Scene

from ....solver import Recording, Take
from ...bake.artist_state import ownership
from ...bake.artist_state.edits import read_edits
from ...bake.current_recording import CurrentRecording, set_current_recording
from ...bake.takes import chosen_take
from ...blender.actions import animated_paths
from ...blender.dependencies import Dependencies
from ...blender.evaluation import view_layer_of
from ...blender.scene_settings import baked_frames, frame_rate, metres_per_unit
from ...blender.steps import Steps, run_to_end, stepwise
from ...capture.scene import scene_inputs
from ...capture.selected_only import group_by_owner
from ...capture.shot_builder import ShotBuilder
from ...properties.access import has_collider, tumble_of
from . import block_inputs
from .block_inputs import BlockInputs, input_texts

BakeStatus = Literal["NOT_BAKED", "BAKED", "OUT_OF_DATE"]


def bake_status(scene: Scene) -> BakeStatus:
    return run_to_end(find_status(scene))


def find_status(scene: Scene) -> Steps[BakeStatus]:
    if not ownership.is_baked(scene):
        return "NOT_BAKED"
    noted = tumble_of(scene).status
    # Another scene may have baked or cleared an object that is in both. Older bakes do not say.
    marks = [tumble_of(obj).stash.baked_for for obj in ownership.baked_objects(scene)]
    is_whole = {*marks} <= {"", noted.fingerprint} and len(marks) >= noted.baked_count
    if stale_count(scene) or not is_whole:
        return "OUT_OF_DATE"
    is_same = not noted.fingerprint or noted.fingerprint == (yield from fingerprint.steps(scene))
    return "BAKED" if is_same else "OUT_OF_DATE"


def stale_count(scene: Scene) -> int:
    """How many objects were out of date when a bake of the selected left them alone."""
    return tumble_of(scene).status.left_stale


def shown_frames(scene: Scene) -> range:
    """Those of the bake, or if there is none, those that it would have."""
    noted = tumble_of(scene).status
    if noted.fingerprint and ownership.is_baked(scene):
        return range(noted.frame_start, noted.frame_end + 1)
    return baked_frames(scene)


@stepwise
def fingerprint(scene: Scene, take: Take | None = None) -> Steps[str]:
    """Of all that a bake reads from the scene, for its own take unless another is given."""
    found = yield from read_edits.steps(scene, ownership.baked_objects(scene))
    inputs = (each.inputs for each in found)
    edits = [(place, each) for place, each in enumerate(inputs) if each]
    plain = yield from _fingerprint(scene, take or chosen_take(scene), {})
    return _digest([plain, edits]) if edits else plain


@stepwise
def scene_signature(scene: Scene) -> Steps[Any]:
    """Equal for as long as a draft of the scene holds true. Unlike the fingerprint, it tells an
    object from its copy, and sees new names and hidden props."""
    layer, cast = view_layer_of(scene), scene_inputs(scene)
    names = [(obj.session_uid, obj.name, obj.pose and obj.pose.bones.keys()) for obj in cast]
    extras = (obj for obj in cast if obj.type != "ARMATURE" and not has_collider(obj))
    shown = [
        (obj.hide_render, obj.visible_get(view_layer=layer))
        for obj in extras
        if not any(path.startswith("hide_") for path in animated_paths(obj))
    ]
    chosen = layer.objects.selected if tumble_of(scene).output.use_selected else ()
    uids = [obj.session_uid for obj in chosen]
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
    cast = list(dict.fromkeys(scene_inputs(scene)))
    places = {obj: place for place, obj in enumerate(cast)}
    others = Dependencies().sources(cast).difference(cast)
    digests: dict[Any, str] = {}
    for block in (scene, *cast, *others):
        if not isinstance(block, Action | Collection):
            digests[block] = _block_digest(block, places, known)
            yield
    return _digest(
        [
            (baked_frames(scene), frame_rate(scene), metres_per_unit(scene), digests[scene]),
            [(digests[obj], digests.get(obj.data), digests.get(obj.parent)) for obj in cast],
            sorted({digests[block] for block in others if block in digests}),
            *([] if take.is_unchanged else [take]),
            *sorted(
                digests[obj] for obj in _deleted_objects({*cast, *others}.difference(scene.objects))
            ),
        ]
    )


def _deleted_objects(blocks: set[Any]) -> list[Object]:
    """A deleted path or target lives on, unchanged, in the setting that names it."""
    local = (block for block in blocks if isinstance(block, Object) and block.library is None)
    return [obj for obj in local if not obj.users_collection]


def _own_fingerprints(scene: Scene, known: dict[Any, str]) -> Steps[dict[Object, str]]:
    """For each thing that is baked as a whole: of itself, the scene and the scenery. What else is
    simulated does not count, since Selected Only is there to change that."""
    cast, reliance = set(scene_inputs(scene)), Dependencies()
    groups = group_by_owner(scene, cast)

    def digest(members: list[Object]) -> str:
        blocks = [*members, *reliance.sources(members).difference(cast)]
        read = (block for block in blocks if not isinstance(block, Action | Collection))
        return _digest(sorted(_block_digest(block, {}, known) for block in read))

    world = [
        baked_frames(scene),
        frame_rate(scene),
        metres_per_unit(scene),
        *BlockInputs(scene, {}),
    ]
    shared = _digest([world, digest(groups.pop(None, []))])
    found = {}
    for obj in filter(None, groups):
        found[obj] = _digest([shared, digest(groups[obj])])
        yield
    return found


def up_to_date_objects(scene: Scene, wholes: list[Object]) -> Steps[set[Object]]:
    """Those of these bodies, ragdolls and vehicles that are as they were baked, keys and all."""
    fingerprints = yield from _own_fingerprints(scene, {})
    groups = group_by_owner(scene, ownership.baked_objects(scene))
    baked = [obj for whole in wholes for obj in groups.get(whole, ())]
    edits = yield from read_edits.steps(scene, baked)
    edited = {each.obj for each in edits if not each.are_none}
    same = (obj for obj in wholes if tumble_of(obj).stash.fingerprint == fingerprints[obj])
    return {obj for obj in same if edited.isdisjoint(groups[obj])}


def record_fingerprints(scene: Scene, builder: ShotBuilder, recording: Recording) -> Steps[None]:
    noted, frames = tumble_of(scene).status, builder.samples.frames
    if not builder.alone:
        block_inputs.forget_digests()
    known: dict[Any, str] = {}
    baked, before = ownership.baked_objects(scene), noted.fingerprint
    edits = yield from read_edits.steps(scene, [obj for obj in baked if obj in builder.alone])
    edited = {each.obj for each in edits if each.inputs}
    whole = yield from _fingerprint(scene, chosen_take(scene), known)
    fingerprints = yield from _own_fingerprints(scene, known)
    noted.fingerprint, noted.left_stale = whole, 0
    noted.baked_count = len(baked)
    for obj in baked:
        kept, own = tumble_of(obj).stash, fingerprints.get(obj, "")
        if obj not in builder.alone or kept.baked_for == before:
            kept.baked_for = noted.fingerprint
        if obj not in builder.alone:
            kept.fingerprint = own
        elif obj in edited or kept.fingerprint not in ("", own):
            noted.left_stale += 1
    noted.frame_start, noted.frame_end = frames[0], frames[-1]
    set_current_recording(
        scene, CurrentRecording(recording, frames, builder.samples.steps, body_names(builder))
    )


def body_names(builder: ShotBuilder) -> list[tuple[str, str]]:
    return [(node.obj.name_full, node.bone) for node in builder.nodes]


def _digest(values: list[Any]) -> str:
    return _text_digest(repr(values))


def _text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
