"""Solve a sparse, symmetric, positive system of 6 x 6 blocks, as UᵀU.

Nodes are eliminated in order of least degree, so that a tree of joints gains no new blocks.
Call `begin`, `connect` and `arrange` once for a graph; then `reset`, add to the blocks, `factor`.
Those last steps take a range of the graph's connected components, which share nothing.
"""

from __future__ import annotations

import math
from typing import Annotated

from ..compiling import Array, Table, inline, kernel, record
from .vec import AXES, STILL, TINY, ZERO, Spatial, Vec, X, Y, Z, component, greater, inner, row


@record
class Square:
    rows: Annotated[Array[Spatial], 6]


@record
class Node:
    first_link: int = -1
    degree: int
    mark: int = -1
    place: int = -1
    """In the order of elimination."""
    component: int = -1


@record
class Link:
    node: int
    following: int


@record
class Cholesky:
    """Once arranged, nodes go by their places."""

    nodes: Table[Node]
    links: Table[Link]
    starts: Table[int]
    """Where each place's blocks begin: its diagonal one, and then those to its right."""
    columns: Table[int]
    components: Table[int]
    """The first place of each, and then the end of the last."""
    found: Table[int]
    squares: Table[Square]
    vector: Table[Spatial]


@kernel
def begin(system: Cholesky, count: int) -> None:
    system.nodes.clear()
    system.links.clear()
    for _ in range(count):
        system.nodes.append()


@kernel
def _link(system: Cholesky, node: int, other: int) -> None:
    own, link = system.nodes[node], system.links.append()
    link.node, link.following = other, own.first_link
    own.first_link = len(system.links) - 1
    own.degree += 1


@kernel
def connect(system: Cholesky, a: int, b: int) -> None:
    if system.nodes[a].degree > system.nodes[b].degree:
        a, b = b, a
    link = system.nodes[a].first_link
    while link >= 0 and system.links[link].node != b:
        link = system.links[link].following
    if link < 0:
        _link(system, a, b)
        _link(system, b, a)


@kernel
def arrange(system: Cholesky) -> None:
    nodes, starts, columns = system.nodes, system.starts, system.columns
    starts.clear()
    columns.clear()
    system.components.clear()
    for index in range(len(nodes)):
        if nodes[index].place < 0:
            _eliminate_component(system, index)
    system.components.push(len(starts))
    starts.push(len(columns))
    for place in range(len(nodes)):
        for start in range(starts[place], starts[place + 1]):
            column, entry = nodes[columns[start]].place, start
            while entry > starts[place] and columns[entry - 1] > column:
                columns[entry] = columns[entry - 1]
                entry -= 1
            columns[entry] = column
    system.squares.resize(len(columns) + len(system.components))  # One each to work in.
    system.vector.resize(len(nodes))


@kernel
def _eliminate_component(system: Cholesky, first: int) -> None:
    nodes, links, found = system.nodes, system.links, system.found
    found.clear()
    found.push(first)
    nodes[first].component, done = len(system.components), 0
    while done < len(found):
        link, done = nodes[found[done]].first_link, done + 1
        while link >= 0:
            if nodes[links[link].node].component < 0:
                nodes[links[link].node].component = len(system.components)
                found.push(links[link].node)
            link = links[link].following
    system.components.push(len(system.starts))
    most, end = 1, len(system.starts) + len(found)
    while len(system.starts) < end:
        least = len(nodes)
        for place in range(len(found) - 1, -1, -1):
            node = nodes[found[place]]
            if node.place < 0 and node.degree <= most:
                _eliminate(system, found[place])
            elif node.place < 0 and node.degree < least:
                least = node.degree
        most = least + 1


@kernel
def _eliminate(system: Cholesky, index: int) -> None:
    """Its neighbours become each other's."""
    nodes, links, columns = system.nodes, system.links, system.columns
    nodes[index].place = len(system.starts)
    system.starts.push(len(columns))
    columns.push(index)
    first, link = len(columns), nodes[index].first_link
    while link >= 0:
        other = nodes[links[link].node]
        if other.place < 0:
            other.degree -= 1
            columns.push(links[link].node)
        link = links[link].following
    for entry in range(first, len(columns) - 1):
        node = columns[entry]
        link = nodes[node].first_link
        while link >= 0:
            nodes[links[link].node].mark = node
            link = links[link].following
        for later in range(entry + 1, len(columns)):
            if nodes[columns[later]].mark != node:
                _link(system, node, columns[later])
                _link(system, columns[later], node)


@inline
def component_count(system: Cholesky) -> int:
    return len(system.components) - 1


@inline
def entry_at(system: Cholesky, place: int, column: int) -> int:
    entry = system.starts[place]
    while system.columns[entry] != column:
        entry += 1
    return entry


@kernel
def reset(system: Cholesky, low: int, high: int) -> None:
    """To the identity, and the vector to zero."""
    first, end = system.components[low], system.components[high]
    for entry in range(system.starts[first], system.starts[end]):
        for index in range(6):
            system.squares[entry].rows[index] = STILL
    for place in range(first, end):
        rows = system.squares[system.starts[place]].rows
        rows[0], rows[1], rows[2] = Spatial(X, ZERO), Spatial(Y, ZERO), Spatial(Z, ZERO)
        rows[3], rows[4], rows[5] = Spatial(ZERO, X), Spatial(ZERO, Y), Spatial(ZERO, Z)
        system.vector[place] = STILL


@inline
def add_outer(square: Square, left: Spatial, right: Spatial) -> None:
    rows = square.rows
    rows[0] += right * left.linear.x
    rows[1] += right * left.linear.y
    rows[2] += right * left.linear.z
    rows[3] += right * left.angular.x
    rows[4] += right * left.angular.y
    rows[5] += right * left.angular.z


@inline
def _entry(line: Spatial, index: int) -> float:
    return component(line.linear, index) if index < 3 else component(line.angular, index - 3)


@inline
def _mixed(square: Square, shares: Spatial) -> Spatial:
    """The transpose times the shares."""
    rows, a, b = square.rows, shares.linear, shares.angular
    return (rows[0] * a.x + rows[1] * a.y + rows[2] * a.z) + (
        rows[3] * b.x + rows[4] * b.y + rows[5] * b.z
    )


@inline
def _times(square: Square, vector: Spatial) -> Spatial:
    rows = square.rows
    return Spatial(
        Vec(inner(rows[0], vector), inner(rows[1], vector), inner(rows[2], vector)),
        Vec(inner(rows[3], vector), inner(rows[4], vector), inner(rows[5], vector)),
    )


@inline
def _column(square: Square, index: int) -> Spatial:
    rows = square.rows
    return Spatial(
        Vec(_entry(rows[0], index), _entry(rows[1], index), _entry(rows[2], index)),
        Vec(_entry(rows[3], index), _entry(rows[4], index), _entry(rows[5], index)),
    )


@inline
def _unit(index: int) -> Spatial:
    return Spatial(row(AXES, index), ZERO) if index < 3 else Spatial(ZERO, row(AXES, index - 3))


@kernel
def _factor_diagonal(square: Square, work: Square) -> None:
    """Replaces it by the inverse of its lower factor."""
    rows, upper = square.rows, work.rows
    for index in range(6):
        upper[index], rows[index] = rows[index], _unit(index)
    for index in range(6):
        factor = 1.0 / math.sqrt(greater(_entry(upper[index], index), TINY))
        pivot, inverse = upper[index] * factor, rows[index] * factor
        rows[index] = inverse
        for later in range(index + 1, 6):
            upper[later] -= pivot * _entry(pivot, later)
            rows[later] -= inverse * _entry(pivot, later)


@kernel
def factor(system: Cholesky, low: int, high: int) -> None:
    starts, columns, squares = system.starts, system.columns, system.squares
    work = squares[len(columns) + low]
    for place in range(system.components[low], system.components[high]):
        first, end = starts[place], starts[place + 1]
        _factor_diagonal(squares[first], work)
        for entry in range(first + 1, end):
            for index in range(5, -1, -1):  # Each row needs only itself and those above.
                squares[entry].rows[index] = _mixed(squares[entry], squares[first].rows[index])
        for entry in range(first + 1, end):
            for index in range(6):
                work.rows[index] = _column(squares[entry], index)
            target = starts[columns[entry]]
            for later in range(entry, end):
                while columns[target] != columns[later]:
                    target += 1
                _subtract_product(squares[target], work, squares[later])


@inline
def _subtract_product(target: Square, left: Square, right: Square) -> None:
    a = _mixed(right, left.rows[0])
    b = _mixed(right, left.rows[1])
    c = _mixed(right, left.rows[2])
    d = _mixed(right, left.rows[3])
    e = _mixed(right, left.rows[4])
    f = _mixed(right, left.rows[5])
    rows = target.rows
    rows[0], rows[1], rows[2] = rows[0] - a, rows[1] - b, rows[2] - c
    rows[3], rows[4], rows[5] = rows[3] - d, rows[4] - e, rows[5] - f


@kernel
def substitute(system: Cholesky, low: int, high: int) -> None:
    """Replaces the vector by the solution."""
    starts = system.starts
    columns = system.columns
    squares = system.squares
    vector = system.vector
    first, end = system.components[low], system.components[high]
    for place in range(first, end):
        vector[place] = own = _times(squares[starts[place]], vector[place])
        for entry in range(starts[place] + 1, starts[place + 1]):
            vector[columns[entry]] -= _mixed(squares[entry], own)
    for place in range(end - 1, first - 1, -1):
        own = vector[place]
        for entry in range(starts[place] + 1, starts[place + 1]):
            own -= _times(squares[entry], vector[columns[entry]])
        vector[place] = _mixed(squares[starts[place]], own)
