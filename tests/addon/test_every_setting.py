"""No setting is offered that does nothing. The list comes from Blender, so a new one is tried too.

A setting must change the shot, or the other outcome that its showcase names. One that changes a
bake must also outdate it, and if it can be keyed, its keys must count.
"""

import re
from pathlib import Path

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import overlay_reader
import tumble.addon
from scene_builder import add, configure, joint, path_to, ragdoll, shot
from showcases import SHOWCASES, the_bake, the_shot
from tumble.addon.overlay.draw_cache import DrawCache
from tumble.addon.properties.bone_aliases import alias_path
from tumble.addon.tools.bake_status.fingerprints import fingerprint
from tumble.solver.shots.files.digests import shot_digest
from vehicle_builder import curve

NOTES = re.compile(
    r"Tumble(Stashed\w+|\w+Stash|Extra|Readings|Status|Report|ReportRow|Marker|IdleModifier"
    r"|Clip|Fracture|Separation|KnownTransform)\.\w+|TumbleMount\.(chassis|body_type|moved|parent\w*)|Tumble\w+\.version"
    r"|Tumble\w+\.known_\w+|TumbleConcave\.pieces|TumbleOutput\.events"
)
"""What Tumble writes down for itself. None of it is the artist's to set."""


def stored(kind, prefix="tumble"):
    """The names of the plain values in a type and in all groups below it, as (type, name)."""
    for each in kind.properties:
        if each.is_runtime and each.identifier.startswith(prefix) and each.identifier != "name":
            inner = getattr(each, "fixed_type", None)
            if inner is not None and inner.identifier.startswith("Tumble"):
                yield from stored(inner, "")
            else:
                yield kind.identifier, each.identifier


def everything():
    return {pair for root in tumble.addon.properties.ROOTS for pair in stored(root.bl_rna)}


def settings():
    return {pair for pair in everything() if not NOTES.fullmatch(".".join(pair))}


def another_value(group, described):
    value = getattr(group, described.identifier)
    if described.type == "POINTER":
        return None
    if described.type == "STRING":
        return "head"
    if described.type == "ENUM":
        return next(
            each.identifier for each in described.enum_items[:][::-1] if each.identifier != value
        )
    step = {"BOOLEAN": None, "INT": 1, "FLOAT": 0.25}[described.type]

    def change(old):
        if step is None:
            return not old
        return old + step if old + step <= described.hard_max else old - step

    return [change(old) for old in value] if described.array_length else change(value)


def is_drawn_as_if_afresh(scene):
    fresh = DrawCache()
    fresh.refresh(scene, bpy.context.evaluated_depsgraph_get())
    kept, wanted = overlay_reader.lines(), overlay_reader.lines(fresh)
    return kept.keys() == wanted.keys() and all(np.array_equal(kept[n], wanted[n]) for n in kept)


def works(scene, trial, name, before):
    group, described = trial.group, trial.group.bl_rna.properties[name]
    old, noted = getattr(group, name), fingerprint(scene)
    old = tuple(old) if getattr(described, "array_length", 0) else old
    new = trial.values[name] if name in trial.values else another_value(group, described)
    setattr(group, name, new)
    found = trial.outcome() != before
    if found and trial.outcome in (the_shot, the_bake):
        # Selected Only is there to bake a part of what is out of date.
        assert fingerprint(scene) != noted or name == "use_selected", f"{name} outdates no bake"
        assert is_drawn_as_if_afresh(scene), f"the overlay misses {name}"
    if found and described.is_animatable:
        path = alias_path(path_to(group, name))  # Blender 4.3 keys a bone's by this path only.
        for frame, value in ((2, new), (1, old)):
            setattr(group, name, value)
            assert group.id_data.keyframe_insert(path, frame=frame)
        assert trial.outcome() != before, f"the keys of {name} do nothing"
        for frame in (1, 2):
            group.id_data.keyframe_delete(path, frame=frame)
    setattr(group, name, old)
    assert trial.outcome() == before, f"{name} cannot be taken back"
    if found and trial.outcome is the_shot:
        overlay_reader.refreshed_cache()
    return found


def test_every_group_of_settings_has_a_showcase():
    assert {kind for kind, _ in settings()} == set(SHOWCASES)


@pytest.mark.parametrize("kind", sorted(SHOWCASES))
def test_every_setting_does_something(scene, kind):
    scene.frame_end = 3
    idle = {name for owner, name in settings() if owner == kind}
    for trial in SHOWCASES[kind](scene):
        assert trial.group.bl_rna.identifier == kind
        before = trial.outcome()
        names = sorted(idle.intersection(trial.only.split() or idle))
        idle -= {name for name in names if works(scene, trial, name, before)}
    assert idle == set()


def test_every_kind_of_joint_and_shape_gives_a_shot_of_its_own(scene):
    scene.frame_end = 1
    collider = add("monkey", "PASSIVE", location=(5, 0, 0)).tumble.collider
    a, b = add(), add(location=(0, 3, 0))
    for kind, body in (("HINGE", a), ("HINGE", b), ("SLIDER", b)):
        joint(kind, None, body, body.location)
    site = joint("BALL", a, b, (0, 0, 2), path=curve([(0, 0), (0, -9)])).tumble.joint
    # When passive, those two collide as the mesh.
    for group, name, alike in ((site, "type", ()), (collider, "shape", ("AUTO", "CONCAVE"))):
        kinds = set(group.bl_rna.properties[name].enum_items.keys()).difference(alike)
        shots = set()
        for kind in kinds:
            setattr(group, name, kind)
            shots.add(shot_digest(shot()))
        assert len(shots) == len(kinds)


def test_what_tumble_notes_for_itself_is_used():
    files = Path(tumble.addon.__file__).parent.rglob("*.py")
    source = "".join(path.read_text(encoding="utf-8") for path in files)
    used = set(re.findall(r"[.\"](\w+)", source))
    assert [pair for pair in everything() - settings() if pair[1] not in used] == []


def test_a_hulls_corners_are_stretched_by_its_size():
    collider = configure(
        ragdoll().pose.bones["pelvis"].tumble.collider, shape="HULL", size=(1, 2, 3)
    )
    corners = np.vstack([np.eye(3), np.zeros(3)]) - 0.5
    for corner in corners:
        collider.points.add().co = corner
    assert_allclose(shot().bodies[0].collider.shape.points, corners * (1, 2, 3), atol=1e-6)
