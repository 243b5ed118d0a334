"""Objects that show instances, of each kind."""

import bpy

from export_scenes import Nodes, painted, scenery, shelved
from scene_builder import add, configure, empty, shot


def points(places, body="ACTIVE", **attributes):
    """A mesh of only vertices, with a number or a vector on each for each attribute."""
    mesh = bpy.data.meshes.new("Points")
    mesh.from_pydata(places, [], [])
    for name, values in attributes.items():
        is_vector = hasattr(values[0], "__len__")
        data = mesh.attributes.new(name, "FLOAT_VECTOR" if is_vector else "FLOAT", "POINT").data
        for each, value in zip(data, values, strict=True):
            setattr(each, "vector" if is_vector else "value", value)
    obj = bpy.data.objects.new("Source", mesh)
    bpy.context.scene.collection.objects.link(obj)
    obj.tumble.body.type = body
    return obj


def row(count=3, body="ACTIVE", **attributes):
    return points([(3 * x, 0, 2) for x in range(count)], body, **attributes)


def bricks(obj=None, **inputs):
    nodes = Nodes(obj := obj or row())
    nodes.show(nodes.bricks(**inputs))
    return obj


def cone(colour="Red", **properties):
    size = {"vertices": 5, "radius1": 0.3, "depth": 0.5}
    return painted(scenery("cone", make=size, **properties), colour)


def kit():
    return shelved(cone(rotation_euler=(0.3, 0, 0)), cone("Blue", location=(0, 0.7, 0.1)))


def plain_geometry():
    return bricks(Rotation=(0.1, 0.2, 0.3)), 3


def uneven_and_mirrored():
    return bricks(Rotation=(0.1, 0.2, 0.3), Scale=(1, -2, 0.5)), 3


def skewed():
    obj = bricks(Rotation=(0.5, 0.2, 0.3), Scale=(1, -1, 1))
    return configure(obj, scale=(1, 2, 0.7), rotation_euler=(0, 0, 1), location=(1, 2, 3)), 3


def nested():
    nodes = Nodes(obj := row())
    line = nodes("MeshLine", Count=2, Offset=(0, 1, 0))
    nodes.show(nodes("InstanceOnPoints", Points=line, Instance=nodes.bricks()))
    return obj, 6


def beside_realized():
    nodes = Nodes(obj := row())
    nodes.show(nodes("JoinGeometry", Geometry=[nodes.bricks(), nodes("MeshCube")]))
    return obj, 4


def of_an_object():
    nodes, shown = Nodes(obj := row()), cone()
    shelved(shown)
    shown.modifiers.new("Bevel", "BEVEL").width = 0.02
    configure(shown.material_slots[0], link="OBJECT", material=bpy.data.materials.new("Blue"))
    info = nodes("ObjectInfo", "Geometry", Object=shown, As_Instance=True)
    nodes.show(nodes("InstanceOnPoints", Points=nodes.given, Instance=info))
    return obj, 3


def of_a_collection(obj=None):
    nodes = Nodes(obj := obj or row())
    info = nodes("CollectionInfo", Collection=kit())
    nodes.show(nodes("InstanceOnPoints", Points=nodes.given, Instance=info, Scale=(1, 1.5, -1)))
    return obj, 3


def picked_from_a_collection():
    nodes = Nodes(obj := row(4))
    info = nodes("CollectionInfo", Collection=kit(), Separate_Children=True, Reset_Children=True)
    nodes.show(nodes("InstanceOnPoints", Points=nodes.given, Instance=info, Pick_Instance=True))
    return obj, 4


def on_vertices(obj=None):
    obj = configure(obj or row(), instance_type="VERTS")
    cone(parent=obj).tumble.body.type = "ACTIVE"  # As after Select All.
    return obj, len(obj.data.vertices)


def sheet(body="ACTIVE"):
    make = {"size": 4, "x_subdivisions": 2, "y_subdivisions": 2}
    return painted(add("grid", body, make=make, name="Source", location=(0, 0, 3)), "Blue")


def on_faces():
    obj = configure(sheet(), instance_type="FACES")
    empty(parent=obj, instance_type="COLLECTION", instance_collection=kit())
    return obj, 4


def particles(body="ACTIVE", **settings):
    obj, grain = sheet(body), cone()
    shelved(grain)
    system = obj.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system
    configure(system.settings, count=4, use_rotations=True, particle_size=1, frame_end=1, userjit=1)
    configure(system.settings, render_type="OBJECT", instance_object=grain, use_emit_random=False)
    configure(system.settings, **settings)
    return obj, 4


def hair():
    return particles(type="HAIR", hair_length=1)


def array():
    obj = painted(add(name="Source", location=(0, 0, 2)), "Red")
    obj.modifiers.new("Array", "ARRAY").count = 4
    obj.tumble.body.pieces = "LOOSE_PARTS"
    return obj, 4


def text(words="Hij: A%\nV!", extrude=0.1):
    bpy.ops.object.text_add(location=(0, 0, 2))
    obj = painted(bpy.context.object, "Red")
    configure(obj.data, body=words, extrude=extrude, resolution_u=2)
    configure(obj.tumble.body, type="ACTIVE", pieces="LOOSE_PARTS")
    return obj, len("".join(words.split()))


KINDS = (
    *(plain_geometry, uneven_and_mirrored, skewed, nested, beside_realized, of_an_object),
    *(of_a_collection, picked_from_a_collection, on_vertices, on_faces, particles, hair),
    *(array, text),
)


def pieces(source="Source"):
    found = bpy.data.collections[f"{source} Pieces"].objects
    return sorted((o for o in found if "Piece" in o.name), key=lambda o: o.name)


def contents():
    kinds = ("objects", "meshes", "collections", "actions", "node_groups", "materials")
    names = {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}
    bpy.context.view_layer.update()
    objects = bpy.context.view_layer.objects
    return names, [(o.hide_render, o.hide_viewport, o.hide_get(), o.select_get()) for o in objects]


def dynamic():
    return [each for each in shot().bodies if each.body]
