"""Scenes that Blender's exporters get wrong by themselves."""

import bpy

from scene_builder import add, configure, empty, key, ragdoll

LAST = 8


def painted(obj, name):
    obj.data.materials.append(bpy.data.materials.get(name) or bpy.data.materials.new(name))
    return obj


def scenery(primitive="cube", **properties):
    return add(primitive, "NONE", **properties)


def sheet(**properties):
    size = {"size": 4, "x_subdivisions": 6, "y_subdivisions": 6}
    return painted(add("grid", "PASSIVE", make=size, name="Sheet", **properties), "Blue")


def tumbling(obj):
    configure(obj.tumble.body, type="ACTIVE", pieces="WHOLE", angular_velocity=(1, 2, 3))
    return obj


def shelved(*objects):
    """In a collection that is in no scene."""
    collection = bpy.data.collections.new("Shelf")
    for obj in objects:
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    return collection


class Nodes:
    def __init__(self, obj):
        self.tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
        for way in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
        obj.modifiers.new("Nodes", "NODES").node_group = self.tree
        self.given = self.tree.nodes.new("NodeGroupInput").outputs[0]

    def __call__(self, kind, output=0, /, **inputs):
        node = self.tree.nodes.new(f"GeometryNode{kind}")
        for name, value in inputs.items():
            socket = node.inputs[name.replace("_", " ")]
            for each in value if isinstance(value, list) else [value]:
                if isinstance(each, bpy.types.NodeSocket):
                    self.tree.links.new(each, socket)
                else:
                    socket.default_value = each
        return node.outputs[output]

    def show(self, geometry):
        self.tree.links.new(geometry, self.tree.nodes.new("NodeGroupOutput").inputs[0])

    def bricks(self, **inputs):
        cube = self("MeshCube", Size=(0.3, 0.4, 0.5))
        red = self("SetMaterial", Geometry=cube, Material=bpy.data.materials.new("Red"))
        return self("InstanceOnPoints", Points=self.given, Instance=red, **inputs)


def switch(obj, name, frame, *, hidden):
    key(obj, name, {1: not hidden, frame: hidden})
    return obj


def bulge(obj, name="Bulge"):
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis")
    block = obj.shape_key_add(name=name, from_mix=False)
    for point in list(block.data)[:: 1 + len(obj.data.shape_keys.key_blocks)]:
        point.co.z += 0.6
    key(block, "value", {1: 0.2, 5: 1, LAST: 0.4})
    return block


def rigged(obj, segments=1, **settings):
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    for name, x in (("Left", -2), ("Right", 2)):
        bone = configure(rig.data.edit_bones.new(name), tail=(x, 0, 0), bbone_segments=segments)
        bone.envelope_distance = 3
    bpy.ops.object.mode_set(mode="OBJECT")
    left, right = (obj.vertex_groups.new(name=name) for name in ("Left", "Right"))
    for vertex in obj.data.vertices:
        share = min(max(vertex.co.x / 4 + 0.5, 0), 1)
        left.add([vertex.index], 1 - share, "REPLACE")
        right.add([vertex.index], share, "REPLACE")
    configure(obj.modifiers.new("Armature", "ARMATURE"), object=rig, **settings)
    bone = configure(rig.pose.bones["Right"], rotation_mode="XYZ")
    key(bone, "rotation_euler", {1: (0.1, 0, 0), LAST: (0.9, 0.5, 0)})
    key(bone, "bbone_curveinx", {1: 0, LAST: 1})
    return rig


def node_instances():
    body = tumbling(add(name="Bricks", location=(0, 0, 3), scale=(1, 2, 1)))
    nodes = Nodes(body)
    nodes.show(nodes.bricks())
    painted(scenery("cone", name="Flag", parent=body, location=(0, 0, 2)), "Blue")


def skewed_instances_beside_own_faces():
    body = painted(tumbling(add(name="Bricks", location=(0, 0, 3))), "Blue")
    nodes = Nodes(body)
    bricks = nodes("Transform", Geometry=nodes.bricks(Rotation=(0.3, 0.5, 0)), Scale=(2, 1, -1))
    nodes.show(nodes("JoinGeometry", Geometry=[bricks, nodes.given]))


def moving_instances():
    nodes = Nodes(sheet())
    time = nodes("InputSceneTime", "Seconds")
    nodes.show(nodes("TranslateInstances", Instances=nodes.bricks(), Translation=time))


def collections():
    inner = shelved(painted(scenery("cone", location=(1, 0, 0)), "Red"))
    nested = empty(instance_type="COLLECTION", instance_collection=inner, location=(0, 2, 0))
    box = scenery(location=(0, 0, 1))
    box.modifiers.new("Bevel", "BEVEL")
    box.data.materials.append(None)
    configure(box.material_slots[0], link="OBJECT", material=bpy.data.materials.new("Blue"))
    outer = shelved(nested, box, scenery(name="Cutter", hide_render=True, scale=(3, 3, 3)))
    outer.instance_offset = (0, 0, 1)
    for x in (0, 9):
        tumbling(empty(instance_type="COLLECTION", instance_collection=outer, location=(x, 0, 5)))


def a_collection_that_plays():
    waving, box = sheet(), switch(scenery(location=(0, 0, 2)), "hide_render", 4, hidden=True)
    waving.tumble.body.type = "NONE"
    waving.modifiers.new("Wave", "WAVE")
    key(box, "location", {1: (0, 0, 2), LAST: (1, 0, 2)})
    empty(instance_type="COLLECTION", instance_collection=shelved(waving, box), scale=(2, 2, 2))


def vertices_and_faces():
    for x, kind in ((0, "VERTS"), (5, "FACES")):
        body = tumbling(add(location=(x, 0, 3), instance_type=kind))
        body.show_instancer_for_render = body.show_instancer_for_viewport = kind == "FACES"
        painted(scenery("cone", parent=body, scale=(0.2, 0.2, 0.2)), "Red")


def particles():
    grain = painted(scenery("cone"), "Red")
    shelved(grain)
    for x, kind in ((0, "HAIR"), (5, "EMITTER")):
        # From an emitter that moves, Blender's particles differ from one playing to the next.
        body = add(location=(x, 0, 3), scale=(1, 2, 1))
        configure(body.tumble.body, type="ACTIVE" if kind == "HAIR" else "PASSIVE", pieces="WHOLE")
        settings = body.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
        configure(settings, type=kind, count=6, particle_size=0.1)
        configure(settings, frame_start=1.2, frame_end=4.7, lifetime=3.3)
        configure(settings, render_type="OBJECT", instance_object=grain)


def text_curves_and_metaballs():
    bpy.ops.object.text_add(location=(0, 0, 3))
    configure(painted(tumbling(bpy.context.object), "Red").data, extrude=0.1, resolution_u=2)
    bpy.ops.curve.primitive_bezier_curve_add(location=(4, 0, 3))
    key(painted(bpy.context.object, "Blue").data, "bevel_depth", {1: 0.1, LAST: 0.3})
    for x in (8, 9):
        bpy.ops.object.metaball_add(location=(x, 0, 3), radius=1)


def shards(name="hide_render"):
    whole = switch(
        painted(tumbling(add(name="Whole", location=(0, 0, 3))), "Red"), name, 4, hidden=True
    )
    for x in (-2, 2):
        shard = painted(tumbling(add("cone", name="Shard", location=(x, 0, 6))), "Blue")
        switch(shard, name, 4, hidden=False)
    return whole


def shards_in_the_viewport():
    shards("hide_viewport")


def children_of_what_is_hidden():
    whole = shards()
    scenery(name="Lid", parent=whole, location=(0, 0, 2))
    scenery("cone", name="Pin", parent=whole, parent_type="VERTEX_3", parent_vertices=(0, 1, 2))
    pivot = switch(empty(), "hide_viewport", 3, hidden=True)
    key(pivot, "location", {1: (9, 0, 0), LAST: (9, 2, 0)})
    scenery(name="Arm", parent=pivot)


def never_rendered():
    proxy = tumbling(add(name="Proxy", location=(0, 0, 3), hide_render=True))
    scenery("cone", name="Look", parent=proxy)
    collection = shelved(scenery(name="Cutter", location=(4, 0, 0)))
    bpy.context.scene.collection.children.link(configure(collection, hide_render=True))


def hidden_instances_and_skin():
    node_instances()
    switch(bpy.data.objects["Bricks"], "hide_viewport", 4, hidden=False)
    rigged(switch(sheet(), "hide_render", 6, hidden=True))


def shape_keys():
    bulge(sheet())


def masked_shape_keys():
    obj = sheet()
    obj.vertex_groups.new(name="Half").add(range(20), 0.5, "REPLACE")
    first = configure(bulge(obj), vertex_group="Half")
    bulge(obj, "More").relative_key = first


def subdivided_shape_keys():
    obj = sheet()
    bulge(obj)
    obj.modifiers.new("Subdivision", "SUBSURF").render_levels = 1


def subdivided_still_shape_keys():
    subdivided_shape_keys()
    bpy.data.objects["Sheet"].data.shape_keys.animation_data_clear()
    scenery(location=(5, 0, 0)).modifiers.new("Subdivision", "SUBSURF").render_levels = 1


def wave():
    obj = sheet(rotation_euler=(0.1, 0, 0.4))
    obj.modifiers.new("Wave", "WAVE")
    key(obj, "location", {1: (0, 0, 0), LAST: (1, 0, 0)})
    scenery("cone", name="Buoy", parent=obj, parent_type="VERTEX", parent_vertices=(24, 0, 0))


def moving_nodes():
    nodes = Nodes(sheet())
    nodes.show(nodes("SetPosition", Geometry=nodes.given, Offset=nodes("InputSceneTime")))


def changing_faces():
    sheet().modifiers.new("Build", "BUILD").frame_duration = LAST - 2


def hook_and_cloth():
    hook = empty()
    modifier = configure(sheet().modifiers.new("Hook", "HOOK"), object=hook)
    modifier.vertex_indices_set(range(10))
    key(hook, "location", {1: (0, 0, 0), LAST: (0, 0, 1)})
    scenery("plane", location=(6, 0, 0)).modifiers.new("Cloth", "CLOTH")


def cloth_that_vanishes():
    switch(scenery("plane"), "hide_render", 7, hidden=True).modifiers.new("Cloth", "CLOTH")


def armature():
    rigged(sheet())


def armature_and_shape_keys():
    obj = sheet()
    bulge(obj)
    obj.parent = rigged(obj)


def bendy_bones():
    rigged(sheet(), segments=4)


def envelopes():
    rigged(sheet(), use_vertex_groups=False, use_bone_envelopes=True)


def subdivided_armature():
    obj = sheet()
    rigged(obj, use_deform_preserve_volume=True)
    obj.modifiers.new("Subdivision", "SUBSURF").render_levels = 1


def a_ragdoll_with_a_face():
    configure(ragdoll(), rotation_euler=(0.9, 0.2, 0))
    skin = bpy.data.objects["Mannequin"]
    bulge(skin)
    skin.modifiers.new("Triangulate", "TRIANGULATE").quad_method = "FIXED"


def ragdolls_that_share_a_mesh():
    for x in (0, 3):
        configure(ragdoll(), location=(x, 0, 0), rotation_euler=(0.9, x, 0))
    bpy.data.objects["Mannequin.001"].data = bpy.data.objects["Mannequin"].data


def a_ragdoll_that_appears():
    configure(ragdoll(), rotation_euler=(0.9, 0.2, 0))
    switch(bpy.data.objects["Mannequin"], "hide_render", 4, hidden=False)


def a_skin_that_goes_and_a_prop_that_stays():
    rig = rigged(switch(sheet(), "hide_render", 6, hidden=True))
    scenery("cone", parent=rig, parent_type="BONE", parent_bone="Right")
    nodes = Nodes(scenery(parent=rig, parent_type="BONE", parent_bone="Right", location=(0, 3, 0)))
    nodes.show(nodes.bricks())


def drivers_and_strips():
    scenery().driver_add("hide_render").driver.expression = "frame > 3"
    animation = switch(scenery("cone"), "hide_render", 5, hidden=False).animation_data
    animation.nla_tracks.new().strips.new("Strip", 1, animation.action)
    animation.action = None
    obj = sheet()
    bulge(obj)
    obj.data.shape_keys.animation_data_clear()
    obj.data.shape_keys.key_blocks[1].driver_add("value").driver.expression = "frame / 8"


def parents_that_deform_and_lead():
    bpy.ops.object.add(type="LATTICE", radius=3)
    lattice = bpy.context.object
    configure(sheet(), parent=lattice, parent_type="LATTICE")
    lattice.shape_key_add()
    block = lattice.shape_key_add()
    block.data[0].co.z -= 1
    key(block, "value", {1: 0, LAST: 1})
    bpy.ops.curve.primitive_bezier_circle_add(radius=5)
    path = bpy.context.object
    configure(path.data, bevel_depth=0.1, use_path=True, resolution_u=3)
    key(path.data, "eval_time", {1: 0, LAST: 50})
    scenery("cone", parent=path)


def a_parent_in_an_excluded_collection():
    parent = scenery(name="Parent")
    key(parent, "location", {1: (0, 0, 0), LAST: (3, 0, 0)})
    scenery("cone", parent=parent, location=(0, 0, 2))
    bpy.context.scene.collection.children.link(shelved(parent, scenery(name="Spare")))
    bpy.context.view_layer.layer_collection.children["Shelf"].exclude = True


def instances_that_come_and_go():
    nodes = Nodes(sheet())
    line = nodes("MeshLine", Count=nodes("InputSceneTime", "Frame"))
    nodes.given = line
    nodes.show(nodes.bricks())


def a_curve_that_grows():
    bpy.ops.curve.primitive_bezier_curve_add()
    curve = configure(bpy.context.object.data, bevel_depth=0.1)
    key(curve, "bevel_factor_end", {1: 0, LAST: 1})


def a_material_from_nodes():
    nodes = Nodes(scenery())
    nodes.show(nodes("SetMaterial", Geometry=nodes.given, Material=bpy.data.materials.new("Red")))


def a_simulation_zone():
    nodes = Nodes(sheet())
    start, end = (
        nodes.tree.nodes.new(f"GeometryNodeSimulation{way}") for way in ("Input", "Output")
    )
    start.pair_with_output(end)
    nodes.tree.links.new(nodes.given, start.inputs["Geometry"])
    moved = nodes("SetPosition", Geometry=start.outputs["Geometry"], Offset=(0, 0, 0.1))
    nodes.tree.links.new(moved, end.inputs["Geometry"])
    nodes.show(end.outputs["Geometry"])


SCENES = (
    *(node_instances, skewed_instances_beside_own_faces, moving_instances, collections),
    *(a_collection_that_plays, vertices_and_faces, particles, text_curves_and_metaballs),
    *(shards, shards_in_the_viewport, children_of_what_is_hidden, never_rendered),
    *(hidden_instances_and_skin, shape_keys, masked_shape_keys, subdivided_shape_keys),
    *(subdivided_still_shape_keys, wave, moving_nodes, changing_faces, hook_and_cloth),
    *(armature, armature_and_shape_keys, bendy_bones, envelopes, subdivided_armature),
    *(a_ragdoll_with_a_face, a_ragdoll_that_appears, a_skin_that_goes_and_a_prop_that_stays),
    *(drivers_and_strips, parents_that_deform_and_lead, a_parent_in_an_excluded_collection),
    *(instances_that_come_and_go, a_material_from_nodes, a_simulation_zone, a_curve_that_grows),
    ragdolls_that_share_a_mesh,
)
