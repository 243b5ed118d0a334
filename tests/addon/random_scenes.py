"""Seeded scenes with every shape, joint and rig, and odd scales, parents and names."""

import math

import bpy
import numpy as np
from mathutils import Matrix

import rig_builder
import vehicle_builder
import walkers
from scene_builder import add, configure, empty, joint, key, ragdoll
from tumble.addon import api
from tumble.addon.properties.access import pose_bones

_PRIMITIVES = ("cube", "ico_sphere", "cylinder", "cone", "torus", "monkey")
_SHAPES = ("AUTO", "BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE", "HULL", "CONCAVE", "MESH")
_JOINTS = ("BALL", "HINGE", "SLIDER", "WHEEL", "DISTANCE", "SPRING", "FIXED", "SIX_DOF")
_JOINT_SWITCHES = ("limit", "cone", "motor", "spring", "rope", "length", "break_force")
_FIELDS = ("FORCE", "WIND", "VORTEX", "TURBULENCE", "DRAG", "HARMONIC")
_MODES = ("XYZ", "ZXY", "YZX", "QUATERNION", "AXIS_ANGLE")
_NAMES = ('Say "a"', "back\\slash", "箱", "a/b", "{0} %s", '"]', "=1+1", " ", "é" * 40, "a.001")
_LEFT_ALONE = (
    "rna_type",
    "stash",
    "known_transform",
    "readings",
    "report",
    "status",
    "use_frame_range",
    "pre_roll",
)
"""What a bake writes, and what would only make it long."""
_FRAMES = 5


class RandomScene:
    """Fills the open scene. Every third seed is in 2D."""

    def __init__(self, seed):
        self.random, self.scene = np.random.default_rng(seed), bpy.context.scene
        self.is_flat = seed % 3 == 2
        self.bodies, self.rigs = [], []
        self._settings()
        walkers.slab((-60, -60, -1), (60, 60, 0))
        for build in (self._ragdoll, self._vehicle, self._character):
            if self.chance(0.4):
                build()
        for _ in range(self.random.integers(3, 8)):
            self._body()
        for build in (self._joint, self._joint, self._joint, self._field, self._blast, self._wall):
            if self.chance(0.5):
                build()
        for obj in self.scene.objects[:]:
            if self.chance(0.4):
                obj.name = self.pick(_NAMES)
        self.scene.frame_set(self.first + self.pick((0, 0, 2, 50)))
        self._hide([obj for obj in self.bodies if self.chance(0.1)])

    def _hide(self, objects):
        """Blender does not play what is hidden, so each is brought up to date first."""
        for obj in objects:
            obj.hide_viewport = False
        self.scene.frame_set(self.scene.frame_current)
        for obj in objects:
            obj.hide_viewport = True

    def meddle(self):
        """Change settings, sizes and parents at will, which may well leave it unfit to bake."""
        objects = self.scene.objects[:]
        bones = [bone for obj in objects for bone in pose_bones(obj)]
        for owner in (self.scene, *objects, *bones):
            self._meddle_with(owner.tumble, objects, 0.01 if owner in bones else 0.05)
        for obj in objects:
            if self.chance(0.1):
                obj.scale *= self.pick((1e-3, 0.03, 30, 0))
            if self.chance(0.1):
                obj.scale[self.pick(range(3))] *= self.pick((1e-3, 30, -1, 0))
            parent = self.pick(objects)
            if self.chance(0.1) and parent not in (obj, *obj.children_recursive):
                obj.parent = parent
                if parent.type == "MESH":
                    obj.parent_type = self.pick(("OBJECT", "OBJECT", "VERTEX", "VERTEX_3"))
            obj.select_set(self.chance(0.5))
        self.scene.tumble.output.use_selected = self.chance(0.2)
        self.scene.tumble.output.use_reduction = self.chance(0.3)
        self._hide([obj for obj in objects if obj.hide_viewport])

    def _meddle_with(self, group, objects, share):
        for setting in group.bl_rna.properties:
            name = setting.identifier
            if name in _LEFT_ALONE or setting.is_hidden:
                continue
            if isinstance(inner := getattr(group, name), bpy.types.PropertyGroup):
                self._meddle_with(inner, objects, share)
            elif not setting.is_readonly and self.chance(share):
                size = getattr(setting, "array_length", 0)
                values = [self._value(setting, objects) for _ in range(size or 1)]
                if None not in values:
                    setattr(group, name, values if size else values[0])

    def _value(self, setting, objects):
        match setting.type:
            case "BOOLEAN":
                return self.chance(0.6)
            case "ENUM":
                return self.pick(setting.enum_items.keys() or [None])
            case "FLOAT":
                low, high = max(setting.soft_min, -20), min(setting.soft_max, 20)
                return self.pick((0.0, low, high, low + (high - low) * self.random.random()))
            case "POINTER" if setting.fixed_type.identifier == "Object":
                return self.pick(objects)
        return None

    def chance(self, share):
        return bool(self.random.random() < share)

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def vector(self, reach):
        return self.random.uniform(-reach, reach, 3)

    def place(self):
        return self.vector(3) + np.array([0, 0, 4])

    def _settings(self):
        scene, output = self.scene, self.scene.tumble.output
        self.first = self.pick((1, 1, 0, 1001))
        self.last = self.first + _FRAMES - 1
        configure(scene, frame_end=self.last, frame_start=self.first, frame_current=self.first)
        scene.render.fps = self.pick((24, 30, 60))
        scene.unit_settings.scale_length = self.pick((1, 1, 1, 0.5, 2))
        scene.tumble.dimensions = "2D" if self.is_flat else "3D"
        scene.tumble.time_scale = self.pick((1, 1, 1, 0.25))
        configure(output, subframes=self.pick((0, 0, 1)), use_markers=self.chance(0.5))

    def _scale(self):
        scale = 10 ** self.random.uniform(-0.8, 0.2) * np.ones(3)
        if self.chance(0.5):
            scale *= self.random.uniform(0.4, 1.5, 3)
        return scale * np.where(self.random.random(3) < 0.15, -1, 1)

    def _pose(self, obj):
        configure(obj, location=self.place(), rotation_euler=self.vector(4), scale=self._scale())
        if self.chance(0.2):
            configure(obj, delta_location=self.vector(1), delta_rotation_euler=self.vector(1))
            obj.delta_scale = self.random.uniform(0.7, 1.3, 3)
        obj.rotation_mode = self.pick(_MODES)
        return obj

    def _move(self, obj):
        start = np.array(obj.location)
        key(obj, "location", {self.first: start, self.last: start + self.vector(0.4)})

    def _hang(self, obj):
        """From an Empty, a body or a bone, where it now stands."""
        parent = self.pick([None, None, *self.bodies, *self.rigs])
        if parent is None:
            parent = self._pose(empty())
            if self.chance(0.5):
                self._move(parent)
        bpy.context.view_layer.update()
        obj.parent, space = parent, parent.matrix_world
        if parent.pose:
            bone = self.pick(parent.pose.bones)
            obj.parent_type, obj.parent_bone = "BONE", bone.name
            space = space @ bone.matrix @ Matrix.Translation((0, bone.length, 0))
        if self.chance(0.8):
            obj.matrix_parent_inverse = space.inverted()

    def _body(self):
        shape = self.pick(_SHAPES)
        # A convex mesh needs no cutting, which would take seconds.
        primitive = self.pick(_PRIMITIVES[:4] if shape == "CONCAVE" else _PRIMITIVES)
        kind = self.pick(("ACTIVE", "ACTIVE", "PASSIVE", "PART")) if self.bodies else "ACTIVE"
        obj = self._pose(add(primitive, kind))
        body, collider = obj.tumble.body, obj.tumble.collider
        configure(collider, shape=shape, friction=self.random.random())
        configure(collider, restitution=self.pick((0, 0.9)), use_size=self.chance(0.15))
        if self.chance(0.2):
            configure(collider, offset=self.vector(0.3), rotation=self.vector(2))
        if self.chance(0.3):
            obj.data.transform(Matrix.Translation(self.vector(2)))
        configure(body, use_density=self.chance(0.6), mass=10 ** self.random.uniform(-2, 4))
        configure(body, velocity=self.vector(5), angular_velocity=self.vector(8))
        if kind == "PART":
            obj.parent, obj.location = self.pick(self.bodies), self.vector(1)
            return
        if self.chance(0.4):
            self._hang(obj)
        self._animate(obj)
        collider.trigger = kind == "PASSIVE" and self.chance(0.2)
        self.bodies.append(obj)

    def _animate(self, obj):
        body, middle = obj.tumble.body, self.first + 2
        if self.chance(0.4):
            self._move(obj)
            if self.chance(0.3):
                played = obj.animation_data
                played.nla_tracks.new().strips.new("Move", self.first, played.action)
                played.action = None
            key(body, "animated", {self.first: (led := self.chance(0.7)), middle: not led})
        if self.chance(0.15):
            key(obj, "scale", {self.first: obj.scale.copy(), self.last: obj.scale * 1.2})
        if self.chance(0.15):
            key(body, "enabled", {self.first: (there := self.chance(0.5)), middle: not there})
        if self.chance(0.15):
            key(body, "impulse", {middle: self.vector(0.05)})
        if self.chance(0.1):
            configure(obj.constraints.new("LIMIT_LOCATION"), use_min_z=True, min_z=3)
        if self.chance(0.1):
            obj.driver_add("location", 0).driver.expression = f"(frame - {self.first}) / 20"

    def _joint(self):
        active = [obj for obj in self.bodies if obj.tumble.body.type == "ACTIVE"]
        b = self.pick(active)
        # What is passive and hangs under a body is that body.
        others = [obj for obj in self.bodies if obj != b and (obj in active or not obj.parent)]
        switches = {f"use_{name}": self.chance(0.3) for name in _JOINT_SWITCHES}
        a, kind = self.pick([None, *others, *self.rigs]), self.pick(_JOINTS)
        site = self._pose(joint(kind, *((a, b) if self.chance(0.5) else (b, a)), **switches))
        for name in (f"{motion}_{axis}" for motion in ("linear", "angular") for axis in "xyz"):
            setattr(site.tumble.joint, name, self.pick(("LOCKED", "LIMITED", "FREE")))
        if self.chance(0.3):
            self._hang(site)

    def _stand(self, rig, x):
        size = self.random.uniform(0.6, 1.5) * np.array([self.pick((1, 1, -1)), 1, 1])
        rig.location.x, rig.scale = x, np.array(rig.scale) * size
        rig.rotation_euler.z = math.pi / 2 if self.is_flat else self.random.uniform(-3, 3)

    def _ragdoll(self):
        if self.chance(0.5):
            rig = ragdoll()
        else:
            build = self.pick((rig_builder.humanoid, rig_builder.quadruped, rig_builder.chain))
            api.fit_ragdoll(rig := build(rolled=self.chance(0.5)))
        self._stand(rig, 6)
        for bone in rig.pose.bones:
            bone.rotation_mode = self.pick(_MODES)
            if self.chance(0.3):
                key(bone, "rotation_euler", {self.first: (0, 0, 0), self.last: self.vector(0.3)})
            if self.chance(0.2):
                bone.name = self.pick(_NAMES)
        settings = configure(rig.tumble.ragdoll, strength=self.pick((0, 0, 1)))
        if self.chance(0.4):
            key(settings, "follow", {self.first + 1: 1.0, self.first + 2: 0.0})
        if self.chance(0.3):
            self._move(rig)
        self.rigs.append(rig)

    def _vehicle(self):
        is_car = self.chance(0.7)
        chassis, wheels = (
            vehicle_builder.model()
            if is_car
            else vehicle_builder.model(vehicle_builder.BIKE, width=0.12, size=(0.3, 1.0, 0.6))
        )
        turn = math.pi / 2 if self.is_flat else self.random.uniform(-3, 3)
        place = Matrix.Translation((-12, 0, 0)) @ Matrix.Rotation(turn, 4, "Z")
        for obj in (chassis, *wheels):
            obj.matrix_basis = place @ obj.matrix_basis
            obj.rotation_mode = self.pick(_MODES)
        vehicle = vehicle_builder.make(chassis, *wheels).tumble.vehicle
        configure(vehicle, start_speed=self.pick((0, 5, 40)), handbrake=self.pick((0, 1)))
        configure(vehicle, throttle=self.random.random(), steering=self.random.uniform(-1, 1))
        configure(vehicle, use_armature=self.chance(0.4), use_skid_marks=self.chance(0.5))
        if self.chance(0.3):
            configure(vehicle, path=vehicle_builder.curve([(-12, 0), (-4, 3), (9, 0)]), speed=6)
        self.bodies.append(chassis)

    def _character(self):
        kind = self.pick(walkers.KINDS)
        obj = walkers.mannequin(kind) if self.chance(0.5) else walkers.dummy(kind)
        self._stand(obj, -6)
        walk = configure(obj.tumble.character, velocity=self.vector(2), release_frame=self.last - 2)
        walk.use_release_frame = self.chance(0.5)
        if self.chance(0.3):
            walk.target = empty(location=self.place())
        if self.chance(0.3):
            key(walk, "jump", {self.first + 1: 3.0})

    def _field(self):
        bpy.ops.object.effector_add(type=self.pick(_FIELDS))
        obj = self._pose(bpy.context.object)
        obj.field.strength = self.random.uniform(0, 2)
        if self.chance(0.3):
            self._hang(obj)

    def _blast(self):
        obj = api.add_blast(self.scene, self.place(), self.first + 1)
        if self.chance(0.3):
            self._hang(obj)

    def _wall(self):
        bricks = [add(location=(12, 0, 0.5 + level)) for level in range(3)]
        api.glue(bricks, strength=self.pick((0.01, 100)))
