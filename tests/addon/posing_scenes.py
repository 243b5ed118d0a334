"""Sets to pose things in."""

import bpy

from scene_builder import add, floor, ragdoll


def block(size, at, body="PASSIVE", name="Block"):
    return add("cube", body, scale=size, location=at, name=name)


def chair(body="PASSIVE"):
    """Behind a figure that stands at the origin. Its seat is 45 cm high."""
    block((0.55, 0.5, 0.45), (0, 0.5, 0.225), body, "Seat")
    block((0.55, 0.08, 0.6), (0, 0.78, 0.72), body, "Back").rotation_euler.x = -0.2


def figure_by_chair():
    floor()
    chair()
    return ragdoll(extremities=True)


def books(count, rows=1):
    """On shelves 40 cm apart, each 3 cm thick with 1 mm to the next, from the origin along X."""
    first, found = block((0.03, 0.16, 0.24), (0, 0, 0), "ACTIVE", "Book"), []
    for row in range(rows):
        block((count * 0.031 + 1, 0.4, 0.02), (count * 0.0155, 0, 0.4 * row - 0.01), name="Shelf")
        for place in range(count):
            found.append(book := first.copy() if found else first)
            book.location = 0.031 * place, 0, 0.4 * row + 0.12
    for book in found[1:]:
        bpy.context.scene.collection.objects.link(book)
    return found
