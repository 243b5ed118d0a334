"""Add, fit and remove a ragdoll, and edit its parts."""

from functools import partial
from typing import Any, ClassVar

import bpy
from mathutils import Quaternion

from ...solver import Layers, RagdollBone, RagdollSpec
from ..authoring.linking import select_only
from ..authoring.ragdolls.add import add_ragdoll, upright_rotation
from ..authoring.ragdolls.directing import add_pin, go_limp
from ..authoring.ragdolls.fitting.fit import fit_ragdoll
from ..authoring.ragdolls.mirroring import mirror_parts
from ..authoring.ragdolls.parts import (
    has_parts,
    remove_ragdoll,
    set_animated_colliders,
    set_ragdoll_mass,
    set_ragdoll_parts,
    why_uneditable,
)
from ..authoring.ragdolls.presets import PRESETS, set_ragdoll_preset
from ..authoring.ragdolls.selection import (
    active_bone,
    active_side,
    bones_to_fit,
    rig_of,
    select_parts,
    selected_bones,
)
from ..blender.errors import SceneError
from ..blender.scene_settings import metres_per_unit, plane_of
from ..blender.wording import counted, mass_text, speed_text
from ..properties.access import tumble_of
from ..properties.colliders import to_bits
from ..properties.declarations import (
    amount,
    choice,
    distance,
    integer,
    number,
    string,
    switch,
    vector,
)
from ..properties.ragdolls import RagdollMaterial
from ..tools.knocking_down import knock_down
from ..tools.walking import walk_with_clip
from .base import OBJECT_MODE, OBJECT_OR_POSE_MODE, TumbleOperator
from .ground import Grounding
from .selection import active_rig

_PARTS = ("pelvis", "spine", "head", "upper_arm", "forearm", "thigh", "shin")
_EXTREMITIES = ("hand", "foot")
_size = partial(distance, soft_max=100.0, step=1, precision=3)
_LENGTH = _size("Length", "The part's size from tip to tip. Zero suits it to the figure's height")
_RADIUS = _size("Radius", "Half the part's thickness. Zero suits it to the figure's height")
_KINDS = (
    ("AUTO", "Automatic", "A humanoid if the rig is one, and otherwise generic", 0),
    ("HUMANOID", "Humanoid", "Two arms and two legs, with a person's masses and joints", 1),
    ("GENERIC", "Generic", "A part for each bone of any size: an animal, a tail, a chain", 2),
)
_FACINGS = (
    ("AUTO", "Automatic", "As its feet, knees and shoulders suggest", 0),
    ("RIGHT", "Right", "Seen from the side, so that its knees point right", 1),
    ("LEFT", "Left", "Seen from the side, so that its knees point left", 2),
    ("FRONT", "Front", "Seen from the front, so that knees and elbows bend either way", 3),
)


class TUMBLE_OT_add_ragdoll(RagdollMaterial, TumbleOperator):
    bl_label = "Add Mannequin"
    bl_description = "Add a ready-made ragdoll, which falls limply from whatever pose it is given"
    modes = OBJECT_OR_POSE_MODE

    height: distance(
        "Height",
        "From the soles to the top of the head",
        default=RagdollSpec.height,
        min=1e-4,
        soft_min=0.1,
        soft_max=1000.0,
    )
    mass: number(
        "Mass (kg)",
        "Of the whole figure, shared among its parts as in a person",
        default=RagdollSpec.mass,
        min=1e-6,
        soft_min=0.1,
        soft_max=1000.0,
        step=100,
        precision=1,
    )
    extremities: switch(
        "Hands and Feet",
        "Give it hands, feet that it can stand on, and a person's ranges of movement",
        options={"SKIP_SAVE"},
    )
    location: vector(
        "Location",
        "The point between the feet. It is the 3D cursor unless set",
        subtype="TRANSLATION",
        options={"SKIP_SAVE"},
    )
    rotation: vector(
        "Rotation",
        "Turns the figure, which stands along Z and faces -Y",
        subtype="EULER",
        step=100,
        options={"SKIP_SAVE"},
    )
    pelvis_length: _LENGTH
    pelvis_radius: _RADIUS
    spine_length: _LENGTH
    spine_radius: _RADIUS
    head_length: _LENGTH
    head_radius: _RADIUS
    upper_arm_length: _LENGTH
    upper_arm_radius: _RADIUS
    forearm_length: _LENGTH
    forearm_radius: _RADIUS
    thigh_length: _LENGTH
    thigh_radius: _RADIUS
    shin_length: _LENGTH
    shin_radius: _RADIUS
    hand_length: _LENGTH
    hand_radius: _RADIUS
    foot_length: _LENGTH
    foot_radius: _RADIUS

    def run(self, context: Any) -> None:
        metres = metres_per_unit(context.scene)
        if not self.properties.is_property_set("location"):
            self.location = context.scene.cursor.location
        if not self.properties.is_property_set("rotation") and (plane := plane_of(context.scene)):
            self.rotation = Quaternion(upright_rotation(plane).tolist()).to_euler()
        if not self.properties.is_property_set("height", ghost=False):
            self.height = RagdollSpec.height / metres
        bones: dict[str, Any] = {
            part: RagdollBone(
                getattr(self, f"{part}_length") * metres or None,
                getattr(self, f"{part}_radius") * metres or None,
            )
            for part in _PARTS + _EXTREMITIES
        }
        spec = RagdollSpec(
            position=tuple(self.location * metres),
            rotation=tuple(self.rotation.to_quaternion()),
            height=self.height * metres,
            mass=self.mass,
            friction=self.friction,
            damping=self.damping,
            layers=Layers(to_bits(self.layers), to_bits(self.mask)),
            extremities=self.extremities,
            **bones,
        )
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        select_only(add_ragdoll(context.scene, spec))

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        for name in (
            "height",
            "mass",
            "extremities",
            "friction",
            "damping",
            "location",
            "rotation",
        ):
            layout.prop(self, name)
        if _draw_section(layout, "Part Lengths and Radii"):
            for part in _PARTS + _EXTREMITIES * self.extremities:
                split = layout.split(factor=0.4)
                split.use_property_split = False
                split.label(text=part.replace("_", " ").title())
                row = split.row(align=True)
                row.prop(self, f"{part}_length", text="")
                row.prop(self, f"{part}_radius", text="")
        if _draw_section(layout, "Collision Layers"):
            layout.use_property_split = False
            layout.prop(self, "layers")
            layout.prop(self, "mask")


def _draw_section(layout: Any, title: str) -> bool:
    """Draw a folding header, and say whether it is open."""
    header, body = layout.panel(f"tumble {title}", default_closed=True)
    header.label(text=title)
    return body is not None


class TUMBLE_OT_fit_ragdoll(TumbleOperator):
    bl_label = "Make Ragdoll"
    bl_description = (
        "Turn your own rig into a ragdoll. Its bones get shapes, masses and joints that suit its "
        "skin, in place of any that they have"
    )

    kind: choice("Kind", "What to take the rig for", items=_KINDS, options={"SKIP_SAVE"})
    use_mapping: switch(
        "Use Mapping",
        "Keep the bones that the Mapping names. Turn it off to find them all afresh",
        default=True,
        options={"SKIP_SAVE"},
    )
    selected_only: switch(
        "Selected Bones Only",
        "Simulate only the selected bones. The rest keep to their animation",
        options={"SKIP_SAVE"},
    )
    facing: choice(
        "Facing", "Which way a cut-out humanoid looks", items=_FACINGS, options={"SKIP_SAVE"}
    )
    mass: amount(
        "Mass (kg)",
        "Of all the parts together. Zero suits it to the figure's size",
        soft_max=1000.0,
        step=100,
        precision=1,
        options={"SKIP_SAVE"},
    )

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        return why_uneditable(active_rig(context))

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        if context.mode == "POSE" and not self.properties.is_property_set("selected_only"):
            selected = len(context.selected_pose_bones_from_active_object or ())
            shown = sum(bone.id_data == context.object for bone in context.visible_pose_bones or ())
            self.selected_only = 0 < selected < shown
        return self.execute(context)

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        for name in ("kind", "facing", "use_mapping", "selected_only", "mass"):
            if name != "facing" or plane_of(context.scene) is not None:
                layout.prop(self, name)

    def run(self, context: Any) -> None:
        armature = active_rig(context)
        report = fit_ragdoll(
            armature,
            kind=self.kind,
            use_mapping=self.use_mapping,
            bones=bones_to_fit(armature) if self.selected_only else None,
            mass=self.mass,
            facing=self.facing,
        )
        what = "the selected bones" if self.selected_only else f"a {report.kind.lower()} ragdoll"
        parts = counted(len(report.parts), "part")
        self.inform(f"Fitted {what}: {parts}, {mass_text(report.mass)}", report.warnings)


_EDITABLE_RIG = {
    "Select an armature": lambda context: context.object and context.object.type == "ARMATURE",
    "It is linked. Make a library override of it": lambda context: not context.object.library,
    "Leave Edit Mode": lambda context: context.object.mode != "EDIT",
}


class RigOperator(TumbleOperator):
    needs = {**_EDITABLE_RIG, "Press Make Ragdoll first": lambda context: has_parts(context.object)}


class FallOperator(Grounding, TumbleOperator):
    fell: ClassVar[Any]
    """Keys the fall of a rig, and returns any warnings."""

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        return why_uneditable(active_rig(context))

    def run(self, context: Any) -> None:
        rig = active_rig(context)
        self.warn(self.fell(rig))
        frame, ground = context.scene.frame_current, self.ground([rig])
        self.inform(f"It falls from frame {frame}{ground}. Bake to see it")


class TUMBLE_OT_go_limp(FallOperator):
    bl_label = "Go Limp"
    bl_description = (
        "Key the rig to follow its animation up to this frame, and to fall from it. "
        "A rig that is not a ragdoll yet becomes one"
    )
    fell = staticmethod(go_limp)


class TUMBLE_OT_knock_down(FallOperator):
    bl_label = "Knock Down"
    bl_description = (
        "Key the rig to follow its animation up to this frame, when a blow to the chest fells it. "
        "A rig that is not a ragdoll yet becomes one"
    )
    fell = staticmethod(knock_down)


class TUMBLE_OT_walk_with_clip(Grounding, TumbleOperator):
    bl_label = "Walk or Run"
    bl_description = "Repeat this clip, and move the figure along at the pace of its feet"
    modes = OBJECT_OR_POSE_MODE

    clip: string("Clip", "The action to repeat", options={"HIDDEN"})

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        reason = why_uneditable(rig := active_rig(context))
        return reason or ("Clear the bake first" if tumble_of(rig).stash.is_set else None)

    def run(self, context: Any) -> None:
        if (action := bpy.data.actions.get(self.clip)) is None:
            raise SceneError(f'There is no clip "{self.clip}" in this file. Choose an action')
        rig = active_rig(context)
        speed = speed_text(walk_with_clip(rig, action) * metres_per_unit(context.scene))
        self.inform(f'"{rig.name}" goes at {speed}{self.ground([rig])}')


def _chosen_rigs(context: Any) -> list[Any]:
    """The selected ones, and those of the selected meshes. With none, the active one."""
    objects = context.selected_objects or filter(None, [context.object])
    return [rig for obj in objects if (rig := rig_of(obj) or obj).type == "ARMATURE"]


class TUMBLE_OT_set_ragdoll_preset(TumbleOperator):
    bl_label = "Set Ragdoll Preset"
    bl_description = "Choose how alive the selected figures are. Each gets a seed of its own"
    needs = {"Select a rig": _chosen_rigs}

    preset: choice(
        "Preset",
        "Sets Strength, Reflexes and Balance",
        items=[(name, name.title(), each.description) for name, each in PRESETS.items()],
        default="BRACING",
    )
    seed: integer("Seed", "Another number makes them all fall in other ways", min=0)

    def run(self, context: Any) -> None:
        self.warn(set_ragdoll_preset(_chosen_rigs(context), self.preset, self.seed))


class TUMBLE_OT_add_pin(RigOperator):
    bl_idname = "tumble.add_pin"
    bl_label = "Pin to New Empty"
    bl_description = "Pin the active part to a new Empty where it now is, for you to move and key"

    def run(self, context: Any) -> None:
        if (bone := active_bone(context.object)) is None:
            raise SceneError("No bone is active. Choose one under Parts", context.object)
        add_pin(context.object, bone.name)


class TUMBLE_OT_set_ragdoll_parts(RigOperator):
    bl_description = "Make bones parts of the ragdoll, or leave them to their animation"
    bl_label = "Set Ragdoll Parts"
    needs = _EDITABLE_RIG

    enabled: switch("Ragdoll Part", "Simulate the bones", default=True)
    bone: string("Bone", "Empty means the selected bones", options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        which = "this bone" if properties.bone else "the selected bones"
        if properties.enabled:
            return f"Simulate {which}. A new part gets a shape, a mass and a joint to suit it"
        return f"Stop simulating {which}. The settings are kept"

    def run(self, context: Any) -> None:
        bones = [self.bone] if self.bone else selected_bones(context.object)
        set_ragdoll_parts(context.object, bones, enabled=self.enabled)


class TUMBLE_OT_set_animated_colliders(RigOperator):
    bl_label = "Set Animated Colliders"
    bl_description = "Let the parts land on a bone that stays on its animation, or pass through it"

    enabled: switch("Animated Collider", "Let the parts land on the bones", default=True)
    bone: string("Bone", "Empty means the selected bones", options={"HIDDEN", "SKIP_SAVE"})

    def run(self, context: Any) -> None:
        bones = [self.bone] if self.bone else selected_bones(context.object)
        set_animated_colliders(context.object, bones, enabled=self.enabled)


class TUMBLE_OT_set_ragdoll_mass(RigOperator):
    bl_label = "Set Total Mass"
    bl_description = "Scale every part's mass to a new total"

    mass: number(
        "Mass (kg)", "Of all the parts together", default=70, min=1e-6, soft_max=1000, step=100
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.mass = tumble_of(context.object).ragdoll.mass
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Any) -> None:
        set_ragdoll_mass(context.object, self.mass)


class TUMBLE_OT_mirror_parts(RigOperator):
    bl_label = "Mirror Parts"
    bl_description = "Copy parts' mass, shape, joint and limits to the opposite bones"

    source: choice(
        "Copy",
        "Which side is kept, and overwrites the other",
        items=(
            ("SELECTED", "Selected to Opposite", "Where both are selected, the active side wins"),
            ("LEFT", "Left to Right", "Every part of the figure's left side"),
            ("RIGHT", "Right to Left", "Every part of the figure's right side"),
        ),
    )

    def run(self, context: Any) -> None:
        obj = context.object
        if self.source == "SELECTED":
            changed = mirror_parts(obj, selected_bones(obj), side=active_side(obj))
        else:
            changed = mirror_parts(obj, side=self.source)
        self.inform(f"Mirrored {counted(len(changed), 'part')}")


class TUMBLE_OT_select_ragdoll_parts(RigOperator):
    bl_label = "Select Parts"
    bl_description = "Show and select the simulated bones, in Pose Mode"
    needs = {
        **RigOperator.needs,
        "Unhide the armature": lambda context: context.object.visible_get(),
    }

    def run(self, context: Any) -> None:
        bpy.ops.object.mode_set(mode="POSE")
        select_parts(context.object)


class TUMBLE_OT_select_rig(TumbleOperator):
    bl_label = "Select Armature"
    bl_description = "Go to the armature that moves this mesh, which is where its ragdoll is"
    modes = OBJECT_MODE

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        rig = rig_of(context.object) if context.object else None
        if rig is None:
            return "Select a mesh that an armature moves"
        if rig.name not in context.view_layer.objects:
            return f'"{rig.name}" is not in this view layer'
        return None

    def run(self, context: Any) -> None:
        rig = rig_of(context.object)
        rig.hide_viewport = False
        rig.hide_set(False)
        select_only(rig)


class TUMBLE_OT_remove_ragdoll(RigOperator):
    bl_label = "Remove Ragdoll"
    bl_description = "Forget this ragdoll's parts and settings. The armature and its keys stay"
    needs = _EDITABLE_RIG

    def run(self, context: Any) -> None:
        remove_ragdoll(context.object)
        if tumble_of(context.object).stash.is_set:
            self.inform("Its bake plays until you clear it or bake again")
